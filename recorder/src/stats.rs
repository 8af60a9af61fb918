//! The recorder's counters.

use std::ops::RangeInclusive;

/// A recorder's counters at one moment, from [`Recorder::stats`](crate::Recorder::stats).
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub(crate) records: u64,
    pub(crate) records_lost: u64,
    pub(crate) keyframes: u64,
    pub(crate) queued_bytes: usize,
    pub(crate) ring_bytes: usize,
    pub(crate) ring_ticks: Option<RangeInclusive<u64>>,
    pub(crate) written_bytes: u64,
    pub(crate) written_tick: Option<u64>,
    pub(crate) open_files: usize,
    pub(crate) failed_files: u64,
}

impl Stats {
    /// Records and marks taken from the game, also those that were dropped later.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// What the gap notes add up to.
    pub fn records_lost(&self) -> u64 {
        self.records_lost
    }

    /// Keyframes taken from the game.
    pub fn keyframes(&self) -> u64 {
        self.keyframes
    }

    /// Bytes that wait to be encoded.
    pub fn queued_bytes(&self) -> usize {
        self.queued_bytes
    }

    /// Bytes in the ring.
    pub fn ring_bytes(&self) -> usize {
        self.ring_bytes
    }

    /// The ticks in the ring.
    pub fn ring_ticks(&self) -> Option<RangeInclusive<u64>> {
        self.ring_ticks.clone()
    }

    /// Bytes that the storage has taken, for all files.
    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// The last tick of which the storage has taken records for a match file.
    pub fn written_tick(&self) -> Option<u64> {
        self.written_tick
    }

    /// Files that are being written.
    pub fn open_files(&self) -> usize {
        self.open_files
    }

    /// Files that ended in an error.
    pub fn failed_files(&self) -> u64 {
        self.failed_files
    }
}
