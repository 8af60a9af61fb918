//! The two ways in which a recorder runs: on threads of its own, or in calls to a [`Pump`](crate::Pump).

use std::{
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crate::Threads;

/// Who does a recorder's work, and where its steady time comes from.
pub(crate) enum Mode {
    /// The encoder and each writer have a thread, and time is the system's steady clock.
    Threads { threads: Threads, started: Instant },
    /// The caller does the work and tells the time. Nothing may wait, start a thread or read the system's clock.
    Pumped { told: AtomicTime },
}

impl Mode {
    /// The recorder's threads; `None` if it is pumped.
    pub fn threads(&self) -> Option<&Threads> {
        match self {
            Self::Threads { threads, .. } => Some(threads),
            Self::Pumped { .. } => None,
        }
    }

    pub fn has_threads(&self) -> bool {
        self.threads().is_some()
    }

    /// The steady time since the recorder started, or since it was first pumped.
    pub fn now(&self) -> Duration {
        match self {
            Self::Threads { started, .. } => started.elapsed(),
            Self::Pumped { told } => told.get(),
        }
    }

    /// Tells whoever joins the threads that they are not hung.
    pub fn note_progress(&self) {
        if let Some(threads) = self.threads() {
            threads.note_progress();
        }
    }
}

/// A steady time that threads share. It is kept in nanoseconds, and so stops at 584 years.
#[derive(Default)]
pub(crate) struct AtomicTime(AtomicU64);

impl AtomicTime {
    pub fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }

    pub fn set(&self, time: Duration) {
        self.0.store(time.as_nanos().try_into().unwrap_or(u64::MAX), Relaxed);
    }
}

/// Tells one recorder's channels from another's. Its lowest bit says whether the recorder has threads, because a
/// [`Keyframe`](crate::Keyframe) knows its recorder only by its channels, and must know whether it may read the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecorderId(u32);

impl RecorderId {
    /// The id that no recorder has.
    pub const NONE: Self = Self(0);
    /// An id that no channel has, not even an invalid one.
    pub const UNMATCHED: Self = Self(1);

    pub fn new(mode: &Mode) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(2);
        Self(NEXT.fetch_add(2, Relaxed) | u32::from(mode.has_threads()))
    }

    pub fn has_threads(self) -> bool {
        self.0 & 1 == 1
    }
}
