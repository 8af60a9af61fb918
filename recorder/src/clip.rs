//! Which part of a match to save.

use std::time::Duration;

/// The stretch around now that [`Recorder::save_clip`](crate::Recorder::save_clip) saves, in game time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clip {
    pub(crate) before: Duration,
    pub(crate) after: Duration,
}

impl Clip {
    /// The last `time` through the current tick, widened back to a keyframe, as far as the ring reaches.
    pub const fn last(time: Duration) -> Self {
        Self { before: time, after: Duration::ZERO }
    }

    /// Extends the clip by `time` after the current tick.
    #[must_use]
    pub const fn and_next(self, time: Duration) -> Self {
        Self { after: time, ..self }
    }
}
