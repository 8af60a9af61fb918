//! The facts of a demo at a glance.

mod maps;
mod stored;
mod survey;

use std::{collections::HashSet, hash::Hash, ops::RangeInclusive, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tickreel_player::{Demo, Digest, Participant, RecordingId, SealReason};

pub use self::{maps::MapHistory, survey::Survey};
use crate::clock;

/// How many bytes of a player's name or id, or of a map's name, are kept. It bounds what a hostile demo can cost.
pub(crate) const TEXT_BYTES_MAX: usize = 1024;

/// Who played, on which maps, when, and how the demo ends. This is what the demo says of itself, unverified.
///
/// Its serialised form is for caches, and may change in any release. The commands' JSON is in [`json`](crate::json).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// The id that all files of one recording share.
    pub recording_id: RecordingId,
    /// The final hash that the seal claims.
    pub final_hash: Option<Digest>,
    /// The game's name.
    pub game: String,
    /// The server's name.
    pub server: String,
    /// The maps, in order of appearance.
    pub maps: Vec<String>,
    /// Everyone known to be in the demo, in order of appearance. A player who changes name is listed under each.
    pub players: Vec<Participant>,
    /// Whether the map is known only from a header that may be out of date. See [`Summary::DOUBT`].
    pub map_is_doubtful: bool,
    /// How many of the first `players` are taken from a header that may be out of date. See [`Summary::DOUBT`].
    pub doubtful_players: usize,
    /// The server's clock at the first tick.
    #[serde(with = "stored::timestamp")]
    pub start: Timestamp,
    /// How long the ticks take.
    pub duration: Duration,
    /// The first and last tick; `None` if the demo is empty.
    pub ticks: Option<RangeInclusive<u64>>,
    /// How the demo ends.
    pub ending: Ending,
}

impl Summary {
    /// What to say beside a doubtful map or list of players.
    pub const DOUBT: &str =
        "as at the start of the recording; this demo starts later, and does not say if that changed";

    /// Reads all of a demo and sums it up.
    pub fn read(demo: &Demo) -> Self {
        let mut survey = Survey::default();
        survey.read(demo, 0..=u64::MAX, |_| {});
        Self::new(demo, &survey)
    }

    /// Sums up a demo, with the players and maps that `survey` has found in it so far.
    pub fn new(demo: &Demo, survey: &Survey) -> Self {
        let header = demo.header();
        // A keyframe would repeat the map and the roster if they had changed.
        let header_may_be_old = !demo.holds_recording_start() && demo.keyframe_ticks().next().is_none();
        Self {
            recording_id: header.recording_id(),
            final_hash: demo.final_hash(),
            game: header.game().into(),
            server: header.server().into(),
            maps: survey.maps.all(demo),
            players: survey.players(demo),
            map_is_doubtful: header_may_be_old && survey.maps.is_empty() && !header.map().is_empty(),
            doubtful_players: if header_may_be_old && !survey.has_roster() { header.players().len() } else { 0 },
            start: clock::start_of(demo),
            duration: demo.duration(),
            ticks: demo.ticks(),
            ending: Ending::of(demo),
        }
    }

    /// Whether the match continues in the file that `next` sums up, as far as summaries can tell. Only opening the files
    /// as one demo shows whether their hashes chain.
    pub fn goes_on_in(&self, next: &Self) -> bool {
        self.recording_id == next.recording_id
            && self.ending == Ending::Sealed(SealReason::SizeCap)
            && next.ending != Ending::Sealed(SealReason::Clip)
    }

    /// Extends the summary by that of the match's next part.
    pub fn append(&mut self, next: &Self) {
        fn new_in<'a, T: Clone, Key: Eq + Hash>(known: &'a [T], more: &'a [T], key: fn(&'a T) -> Key) -> Vec<T> {
            let known: HashSet<Key> = known.iter().map(key).collect();
            more.iter().filter(|item| !known.contains(&key(item))).cloned().collect()
        }
        // The earlier parts know better than a header does.
        if !next.map_is_doubtful {
            self.maps.extend(new_in(&self.maps, &next.maps, String::as_str));
        }
        let certain = next.players.get(next.doubtful_players..).unwrap_or_default();
        self.players.extend(new_in(&self.players, certain, |player| (player.id(), player.name())));
        self.ticks = match (self.ticks.take(), next.ticks.clone()) {
            (Some(own), Some(next)) => Some(*own.start()..=*next.end()),
            (own, next) => own.or(next),
        };
        self.duration = self.duration.saturating_add(next.duration);
        self.final_hash = next.final_hash;
        self.ending = next.ending;
    }

    /// The map that the demo starts on; empty if it names none.
    pub fn first_map(&self) -> &str {
        self.maps.first().map_or("", String::as_str)
    }
}

/// How a demo ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The match is still being recorded.
    Live,
    /// The demo has no seal, and nothing is wrong with what is there.
    Unfinished,
    /// Damage was found before any seal.
    Damaged,
    /// The recorder sealed the demo, for this reason.
    Sealed(#[serde(with = "stored::seal_reason")] SealReason),
}

impl Ending {
    /// How `demo` ends, as far as opening it shows.
    pub fn of(demo: &Demo) -> Self {
        match demo.seal_reason() {
            _ if demo.is_live() => Self::Live,
            Some(reason) => Self::Sealed(reason),
            None if demo.damage().is_some() => Self::Damaged,
            None => Self::Unfinished,
        }
    }

    /// The seal's reason as JSON gives it; `None` without a seal.
    pub fn seal_name(self) -> Option<&'static str> {
        if let Self::Sealed(reason) = self { Some(reason.name()) } else { None }
    }

    /// One word for a spectator.
    pub fn badge(self) -> &'static str {
        match self {
            Self::Live => "LIVE",
            Self::Unfinished => "Unfinished",
            Self::Damaged => "Damaged",
            Self::Sealed(SealReason::Clip) => "Clip",
            Self::Sealed(_) => "Finished",
        }
    }

    /// The ending, explained in a clause.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Live => "live: the match is still being recorded",
            Self::Unfinished => {
                "unfinished: it has no seal, so its recorder is still running or was killed, or its end was cut off"
            }
            Self::Damaged => "no seal can be read",
            Self::Sealed(SealReason::Finished) => "sealed when the recording finished",
            Self::Sealed(SealReason::Clip) => "sealed as a clip",
            Self::Sealed(SealReason::SizeCap) => {
                "sealed at a limit of size or time; the match goes on in the next part"
            }
            Self::Sealed(SealReason::Dropped) => "sealed when the game dropped its recorder",
            Self::Sealed(_) => "sealed",
        }
    }
}

pub(crate) fn capped(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_BYTES_MAX)]
}
