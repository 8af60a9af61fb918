//! The recorder's counters.

use std::{ops::RangeInclusive, time::Duration};

/// A recorder's counters at one moment, from [`Recorder::stats`](crate::Recorder::stats).
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub(crate) records: u64,
    pub(crate) records_lost: u64,
    pub(crate) keyframes: u64,
    pub(crate) keyframe_bytes: usize,
    pub(crate) keyframe_bytes_peak: usize,
    pub(crate) keyframe_time: Duration,
    pub(crate) keyframe_time_peak: Duration,
    pub(crate) queued_bytes: usize,
    pub(crate) queued_chunks: usize,
    pub(crate) ring_bytes: usize,
    pub(crate) ring_ticks: Option<RangeInclusive<u64>>,
    pub(crate) written_bytes: u64,
    pub(crate) written_ticks: u64,
    pub(crate) last_written_tick: Option<u64>,
    pub(crate) open_files: usize,
    pub(crate) failed_files: u64,
}

impl Stats {
    /// Records and marks taken from the game, also those that were dropped later.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// Records, marks and keyframe parts that were refused or dropped: the sum of the demo's gap notes.
    pub fn records_lost(&self) -> u64 {
        self.records_lost
    }

    /// Keyframes taken from the game.
    pub fn keyframes(&self) -> u64 {
        self.keyframes
    }

    /// The payload bytes of the last keyframe.
    pub fn keyframe_bytes(&self) -> usize {
        self.keyframe_bytes
    }

    /// The payload bytes of the largest keyframe.
    pub fn keyframe_bytes_peak(&self) -> usize {
        self.keyframe_bytes_peak
    }

    /// How long the game took to make the last keyframe: the callback of [`advance`](crate::Recorder::advance), or the
    /// time since [`new_keyframe`](crate::Recorder::new_keyframe). For a keyframe that was made in another way, or that
    /// follows one which was left empty, the time counts from its first part. Zero for a recorder without threads.
    pub fn keyframe_time(&self) -> Duration {
        self.keyframe_time
    }

    /// The longest time that the game took to make a keyframe.
    pub fn keyframe_time_peak(&self) -> Duration {
        self.keyframe_time_peak
    }

    /// Chunks that wait for the encoder to start on them.
    pub fn queued_chunks(&self) -> usize {
        self.queued_chunks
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

    /// The whole ticks in the chunks that the storage has taken for match files. Dropped ticks do not count.
    pub fn written_ticks(&self) -> u64 {
        self.written_ticks
    }

    /// The last tick that the storage has taken for a match file, even if that tick is only covered by a gap note.
    pub fn last_written_tick(&self) -> Option<u64> {
        self.last_written_tick
    }

    /// Files that are being written.
    pub fn open_files(&self) -> usize {
        self.open_files
    }

    /// Files that ended in an error.
    pub fn failed_files(&self) -> u64 {
        self.failed_files
    }

    pub(crate) fn add_keyframe(&mut self, bytes: usize, time: Duration) {
        self.keyframes += 1;
        self.keyframe_bytes = bytes;
        self.keyframe_bytes_peak = self.keyframe_bytes_peak.max(bytes);
        self.keyframe_time = time;
        self.keyframe_time_peak = self.keyframe_time_peak.max(time);
    }
}
