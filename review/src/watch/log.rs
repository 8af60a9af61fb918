//! A whole match's lines, and how busy each channel was over time.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tickreel_player::Entry;

use super::{
    View,
    line::{self, Kind, Line},
};

/// The log's limits, in memory. A channel that reaches one is shown only near the playhead from then on.
const BYTES_MAX: usize = 16 << 20;
/// Chat and marks are what a moderator searches, so one busy channel of another kind must leave room for them.
const OTHER_CHANNEL_BYTES_MAX: usize = 1 << 20;
const OTHER_BYTES_MAX: usize = BYTES_MAX / 2;
const CHANNELS_MAX: usize = 1024;
/// A page ends with the tick on which it has this many lines.
const PAGE_LINES: usize = 1000;
/// A lane has at most this many counts, about one for every two pixels.
const LANE_COUNTS_MAX: u64 = 512;
/// How many marks the timeline has. The log has the rest.
const MARKS_MAX: usize = 2000;

#[derive(Clone, Debug)]
pub(super) struct Log {
    lines: Vec<Line>,
    bytes: usize,
    channels: BTreeMap<String, Channel>,
    lane_ticks: u64,
}

#[derive(Clone, Debug, Serialize)]
struct Channel {
    name: String,
    kind: &'static str,
    /// Whether the public sees none of its records.
    private: bool,
    records: u64,
    /// The last tick whose lines are all in the log, once some are not. It is -1 if there is no such tick.
    logged_to: Option<i128>,
    lane: Vec<u32>,
    #[serde(skip)]
    bytes: usize,
}

/// The log's part of the timeline.
#[derive(Serialize)]
pub(super) struct Lanes<'a> {
    lane_ticks: u64,
    channels: Vec<&'a Channel>,
    marks: Vec<&'a Line>,
}

#[derive(Serialize)]
pub(super) struct Page<'a> {
    lines: &'a [Line],
    through: Option<u64>,
    next: usize,
}

impl Log {
    pub fn new(view: &View) -> Self {
        Self { lines: Vec::new(), bytes: 0, channels: BTreeMap::new(), lane_ticks: view.ticks_in(1).div_ceil(4) }
    }

    pub fn see(&mut self, view: &View, tick: u64, entry: &Entry) {
        let Some((name, is_text)) = line::channel_of(entry) else { return };
        while tick / self.lane_ticks >= LANE_COUNTS_MAX {
            self.widen_lanes();
        }
        if !self.channels.contains_key(name) && self.channels.len() < CHANNELS_MAX {
            let (kind, logged_to) = if is_text { ("text", None) } else { ("bytes", Some(-1)) };
            let channel =
                Channel { name: name.into(), kind, private: true, records: 0, logged_to, lane: Vec::new(), bytes: 0 };
            self.channels.insert(name.into(), channel);
        }
        let Some(channel) = self.channels.get_mut(name) else { return };
        channel.records += 1;
        channel.private &= match entry {
            Entry::Record(record) => !record.channel().audience().is_public(),
            _ => matches!(entry, Entry::Mark(mark) if !mark.audience().is_public()),
        };
        let place = (tick / self.lane_ticks) as usize;
        channel.lane.resize(channel.lane.len().max(place + 1), 0);
        channel.lane[place] = channel.lane[place].saturating_add(1);

        let Some(line) = (is_text && channel.logged_to.is_none()).then(|| Line::of(view, entry)).flatten() else {
            return;
        };
        let is_full = match line.kind {
            Kind::Chat | Kind::Mark => self.bytes >= BYTES_MAX,
            _ => self.bytes >= OTHER_BYTES_MAX || channel.bytes >= OTHER_CHANNEL_BYTES_MAX,
        };
        if is_full {
            channel.logged_to = Some(i128::from(tick) - 1);
            return;
        }
        channel.bytes += line.bytes();
        self.bytes += line.bytes();
        self.lines.push(line);
    }

    fn widen_lanes(&mut self) {
        self.lane_ticks *= 2;
        for channel in self.channels.values_mut() {
            let sum = |pair: &[u32]| pair.iter().copied().fold(0, u32::saturating_add);
            channel.lane = channel.lane.chunks(2).map(sum).collect();
        }
    }

    pub fn lanes(&self) -> Lanes<'_> {
        Lanes { lane_ticks: self.lane_ticks, channels: self.channels.values().collect(), marks: self.timeline_marks() }
    }

    /// The marks in order. If there are too many, each kind gets an equal share, so that kills do not crowd out a ban.
    fn timeline_marks(&self) -> Vec<&Line> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        // For each mark: how many of its kind there are up to it, and its place in the log.
        let mut ranked = Vec::new();
        for (place, line) in self.lines.iter().enumerate() {
            if let Some(kind) = &line.mark {
                let count = counts.entry(kind).or_default();
                *count += 1;
                ranked.push((*count, place));
            }
        }
        ranked.sort_unstable();
        ranked.truncate(MARKS_MAX);
        ranked.sort_unstable_by_key(|(_, place)| *place);
        ranked.into_iter().map(|(_, place)| &self.lines[place]).collect()
    }

    /// The lines from the one numbered `first` on, of the ticks up to `read_to`.
    pub fn page(&self, first: usize, read_to: Option<u64>) -> Page<'_> {
        let whole_ticks = &self.lines[..self.lines.partition_point(|line| Some(line.tick) <= read_to)];
        let rest = whole_ticks.get(first..).unwrap_or_default();
        let through = rest.get(PAGE_LINES - 1).map(|line| line.tick).or(read_to);
        let lines = &rest[..rest.partition_point(|line| Some(line.tick) <= through)];
        Page { lines, through, next: first.saturating_add(lines.len()) }
    }
}
