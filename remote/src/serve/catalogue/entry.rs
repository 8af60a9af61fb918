//! A match as the list has it: its files joined, and its position in the list.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};
use tickreel_format::signing::Hasher;
use tickreel_review::{Ending, Summary};

use super::{
    Catalogue,
    clock::Clock,
    database::unpack,
    files,
    reading::{Facts, Line, Reading, Section, cut_to_limits},
};
use crate::serve::lock;

/// A position counts back from this time, in the year 2248. Its lowest bits order the matches of one millisecond.
const LATEST_MS: i64 = (1 << 43) - 1;
const TIE_BITS: u32 = 19;
/// Live matches are moved this far up the list, past all others.
const LIVE_LEAD: i64 = 1 << 62;
/// The most samples of the clock that the parts of a match share. A server that keeps its tick rate needs one a part.
const CLOCK_SAMPLES_MAX: usize = 16_384;

/// One file of a match, as one viewer has it.
#[derive(Clone)]
pub struct File {
    pub name: String,
    /// The part's number, going by its name.
    pub number: u32,
    pub facts: Facts,
    /// What the file is stored under; `None` if it is only in memory.
    pub key: Option<String>,
    pub reading: Option<Arc<Reading>>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The name of the match's first file.
    pub path: String,
    pub summary: Summary,
    pub is_summary_cut: bool,
    /// The first and last instant, in Unix milliseconds.
    pub first_ms: i64,
    pub last_ms: i64,
    /// Whether the public may have all that this entry tells, apart from private lines.
    pub is_public: bool,
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub clock: Clock,
    pub is_section_cut: [bool; 4],
    key: Option<String>,
    #[serde(skip)]
    reading: Option<Arc<Reading>>,
}

impl Entry {
    /// The matches that these files make up. A file that does not follow the one before starts a match of its own.
    pub fn join(files: &[File], is_public: bool) -> Vec<Self> {
        let follows = |before: &File, next: &File| {
            before.number.checked_add(1) == Some(next.number) && before.facts.summary.goes_on_in(&next.facts.summary)
        };
        files.chunk_by(follows).map(|parts| Self::of(parts, is_public)).collect()
    }

    fn of(files: &[File], is_public: bool) -> Self {
        let mut summary = files[0].facts.summary.clone();
        let mut is_summary_cut = files.iter().any(|file| file.facts.is_summary_cut);
        for next in &files[1..] {
            summary.append(&next.facts.summary);
            is_summary_cut |= cut_to_limits(&mut summary);
        }
        let periods = files.iter().map(|file| file.facts.ran());
        let part = |file: &File| Part {
            clock: file.facts.clock.thinned(CLOCK_SAMPLES_MAX / files.len()),
            is_section_cut: file.facts.is_section_cut,
            key: file.key.clone(),
            reading: file.reading.clone(),
        };
        Self {
            path: files[0].name.clone(),
            summary,
            is_summary_cut,
            first_ms: periods.clone().map(|ran| ran.first.as_millisecond()).min().unwrap_or_default(),
            last_ms: periods.map(|ran| ran.last.as_millisecond()).max().unwrap_or_default(),
            is_public,
            parts: files.iter().map(part).collect(),
        }
    }

    /// Where the match is in the list: live ones first, then the newest. It depends on no other match, so the link to
    /// a page tells nothing of those that its viewer may not see.
    pub fn position(&self) -> i64 {
        let hash = Hasher::new("position").part(self.path.as_bytes()).finish();
        let tie = u32::from_le_bytes(std::array::from_fn(|nth| hash.as_bytes()[nth])) >> (32 - TIE_BITS);
        let lead = if self.summary.ending == Ending::Live { LIVE_LEAD } else { 0 };
        first_position_at(self.first_ms) + i64::from(tie) - lead
    }

    /// The tick that ran at a time, or else the next one that ran.
    pub fn tick_at(&self, time_ms: i64) -> Option<u64> {
        let tick = self.parts.iter().find_map(|part| part.clock.tick_at(time_ms));
        tick.or(self.summary.ticks.as_ref().map(|ticks| *ticks.end()))
    }
}

/// The lowest position of a match that began at this time and has ended.
pub fn first_position_at(time_ms: i64) -> i64 {
    (LATEST_MS - time_ms.clamp(0, LATEST_MS)) << TIE_BITS
}

/// A position beyond those of the matches that began at this time, even if some had to take the next free one.
pub fn last_position_at(time_ms: i64) -> i64 {
    first_position_at(time_ms) + (2 << TIE_BITS)
}

/// When the match at this position began, if it has ended.
pub fn time_ms_at(position: i64) -> i64 {
    LATEST_MS - (position >> TIE_BITS)
}

impl Part {
    /// The lines of a section, from memory or from the database.
    pub fn lines(&self, section: Section, catalogue: &Catalogue) -> rusqlite::Result<Cow<'_, [Line]>> {
        if let Some(reading) = &self.reading {
            return Ok(reading.lines(section).into());
        }
        let key = self.key.as_deref().unwrap_or_default();
        let packed = files::packed_lines(&lock(&catalogue.contents).database.connection, key, section)?;
        Ok(packed.map(|packed| unpack::<Vec<Line>>(&packed)).transpose()?.unwrap_or_default().into())
    }
}
