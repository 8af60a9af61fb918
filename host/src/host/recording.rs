//! What a host knows of one recording, while it runs and until its files are closed.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
};

use tickreel_recorder::{Audience, ChannelId, ChannelSpec, Evidence, LateNotices, Pending, Recorder, TickRate};

use super::{
    counter::Counter, coverage::Coverage, history::History, parts::Parts, people::People, roster::Repeated, time::Now,
};
use crate::{Config, Trouble, config::Key, event::Reporter};

pub(super) struct Recording {
    pub recorder: Recorder,
    pub counter: Counter,
    pub history: History,
    pub people: People,
    pub coverage: Coverage,
    /// The channels of private chat, events and positions that the host has declared.
    pub private_channels: HashSet<ChannelId>,
    /// The channel of each audience's positions.
    pub positions_channels: HashMap<Audience, ChannelId>,
    /// The channel of each [`Repeated`], once it is declared.
    pub repeated_channels: [Option<ChannelId>; Repeated::COUNT],
    /// Reused for the roster's JSON.
    pub roster_json: Vec<u8>,
    /// The map has changed since the current tick began.
    pub has_new_map: bool,
    /// How many records there were when the next keyframe could last have stood for all of the current tick's.
    pub repeatable_records: u64,
    /// The tick on which the host next looks at its background work.
    pub next_look: u64,
    /// The tick that the host saw when it was last tended, and the time at which it first saw it.
    pub last_seen: Now,
    /// What had been written when the keeper was last asked to prune.
    pub swept_at_bytes: u64,
}

/// A recording that has ended, and whose files may still be open.
pub(super) struct Ended {
    pub notices: LateNotices,
    pub result: Pending<Evidence>,
    pub coverage: Coverage,
}

impl Recording {
    pub fn new(recorder: Recorder, parts: Parts, now: Now) -> Self {
        let header = recorder.header();
        Self {
            counter: Counter::new(header.tick_rate()),
            history: History::default(),
            people: People::new(header),
            coverage: Coverage::new(header.recording_id(), parts),
            private_channels: HashSet::new(),
            positions_channels: HashMap::new(),
            repeated_channels: [None; Repeated::COUNT],
            roster_json: Vec::new(),
            has_new_map: false,
            repeatable_records: 0,
            next_look: 0,
            last_seen: now,
            swept_at_bytes: 0,
            recorder,
        }
    }

    pub fn rate(&self) -> TickRate {
        self.recorder.header().tick_rate()
    }

    /// The first tick that a new file could take from the ring; `None` if the ring is off.
    pub fn ring_start(&self, config: &Config) -> Option<u64> {
        let is_on = config.number(Key::RingSeconds) * config.number(Key::RingMib) > 0.0;
        // A ring that is on is empty until the encoder has had its first chunk, and for a moment after a chunk that
        // was too large for it.
        self.recorder.stats().ring_ticks().map(|ticks| *ticks.start()).or(is_on.then_some(0))
    }

    /// The stretch of ticks that are still on their way to a match file, with the account that follows them.
    pub fn unwritten_ticks(&self) -> Option<(&Coverage, RangeInclusive<u64>)> {
        Some((
            &self.coverage,
            self.coverage.first_unwritten_tick()?..=self.coverage.last_owed_tick(self.recorder.tick()?)?,
        ))
    }

    /// Declares a channel of the game's, or reports why that is not possible.
    pub fn channel(&mut self, spec: ChannelSpec, reporter: &Reporter) -> ChannelId {
        self.recorder.channel(spec).unwrap_or_else(|error| {
            reporter.trouble(Trouble::Loss, error);
            ChannelId::INVALID
        })
    }

    /// Seals every file after the current tick.
    pub fn end(mut self) -> Ended {
        let tick = self.recorder.tick();
        let notices = self.recorder.late_notices();
        let result = self.recorder.finish();
        self.coverage.owe_no_more(tick);
        self.coverage.file_stopped(tick.unwrap_or(0), result.clone());
        Ended { notices, result, coverage: self.coverage }
    }
}

impl Ended {
    /// Whether nothing more can happen to it.
    pub fn is_closed(&self) -> bool {
        self.result.result().is_some() && !self.coverage.has_open_files() && !self.coverage.parts.has_pins()
    }
}
