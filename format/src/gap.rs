//! Gaps: a demo's notes of records that were lost.

use std::{fmt, ops::RangeInclusive};

use crate::raw::{
    Fault,
    wire::{Put, Reader},
};

/// Why records are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GapCause {
    /// The game recorded faster than the recorder could encode.
    QueueFull = 1,
    /// The recorder refused the records, for instance because they were too large.
    Refused = 2,
    /// The file was damaged there, and this is a recovered copy.
    Damage = 3,
}

impl GapCause {
    /// The cause's name in JSON: `queue_full`, `refused` or `damage`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::QueueFull => "queue_full",
            Self::Refused => "refused",
            Self::Damage => "damage",
        }
    }
}

impl fmt::Display for GapCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::QueueFull => "the recorder could not keep up",
            Self::Refused => "the recorder refused them",
            Self::Damage => "the file was damaged there",
        })
    }
}

/// Ticks on which some or all records are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    first_tick: u64,
    last_tick: u64,
    records: u64,
    cause: GapCause,
}

impl Gap {
    #[doc(hidden)]
    pub fn new(ticks: RangeInclusive<u64>, records: u64, cause: GapCause) -> Self {
        Self { first_tick: *ticks.start(), last_tick: *ticks.end(), records, cause }
    }

    /// The ticks on which records are missing.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.first_tick..=self.last_tick
    }

    /// How many records, keyframe parts and marks are missing; `None` for damage, where the number is unknown.
    pub fn records(&self) -> Option<u64> {
        (self.cause != GapCause::Damage).then_some(self.records)
    }

    /// Why the records are missing.
    pub fn cause(&self) -> GapCause {
        self.cause
    }

    /// Extends this gap over a later one, and adds up their lost records.
    #[doc(hidden)]
    pub fn absorb(&mut self, later: &Self) {
        self.last_tick = self.last_tick.max(later.last_tick);
        self.records = self.records.saturating_add(later.records);
    }
}

/// Appends a list of gaps, with ticks relative to `first_tick`.
pub(crate) fn put_gaps(out: &mut Vec<u8>, gaps: &[Gap], first_tick: u64) {
    out.put_varint(gaps.len() as u64);
    for gap in gaps {
        out.put_varint(gap.first_tick - first_tick);
        out.put_varint(gap.last_tick - gap.first_tick);
        out.put_varint(gap.records);
        out.push(gap.cause as u8);
    }
}

/// Reads up to `max` gaps, which must lie within `ticks`.
pub(crate) fn read_gaps(reader: &mut Reader<'_>, ticks: RangeInclusive<u64>, max: usize) -> Result<Vec<Gap>, Fault> {
    let count = reader.count(max, "gaps")?;
    let gap = |_| {
        let first_tick = reader.tick_after(*ticks.start())?;
        let last_tick = reader.tick_after(first_tick)?;
        let records = reader.varint()?;
        let cause = match reader.u8()? {
            1 => GapCause::QueueFull,
            2 => GapCause::Refused,
            other => return Err(Fault::new(format!("a gap has the unknown cause {other}"))),
        };
        Fault::unless(last_tick <= *ticks.end(), "a gap lies outside the ticks that hold it")?;
        Ok(Gap { first_tick, last_tick, records, cause })
    };
    (0..count).map(gap).collect()
}
