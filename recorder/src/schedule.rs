//! When a keyframe is due.

use crate::builder::Settings;

/// The most that a chunk costs the ring beside its entries, in bytes.
const CHUNK_WEIGHT: usize = 512;

pub(crate) struct KeyframeSchedule {
    interval_ticks: u64,
    /// After this many bytes of records, a keyframe is due early, so that the ring does not have to evict its only one.
    weight_max: usize,
    due_at: u64,
    /// The bytes of the chunks that were closed since the last keyframe.
    weight: usize,
    /// Whether the next keyframe must be a reset, because the records so far no longer lead to the game's state.
    reset: bool,
}

impl KeyframeSchedule {
    pub fn new(settings: &Settings) -> Self {
        // The tick thread counts uncompressed bytes itself. A request from the encoder, which knows the compressed
        // size, could come after the ring had to evict.
        let weight_max = if settings.ring_bytes == 0 { usize::MAX } else { settings.ring_bytes / 4 };
        Self { interval_ticks: settings.keyframe_ticks, weight_max, due_at: 0, weight: 0, reset: false }
    }

    #[inline]
    pub fn is_due(&self, tick: u64, open_weight: usize) -> bool {
        tick >= self.due_at || self.weight.saturating_add(open_weight) > self.weight_max
    }

    pub fn chunk_closed(&mut self, weight: usize) {
        self.weight = self.weight.saturating_add(weight + CHUNK_WEIGHT);
    }

    /// Asks for a keyframe by `tick`.
    pub fn request(&mut self, tick: u64, reset: bool) {
        self.due_at = self.due_at.min(tick);
        self.reset |= reset;
    }

    /// Notes that the game gave a keyframe. The next is due a whole interval later, even if this one is refused: making
    /// it again on every tick would hitch the game.
    pub fn offered(&mut self, tick: u64) {
        self.due_at = tick.saturating_add(self.interval_ticks);
        self.weight = 0;
    }

    /// Whether the keyframe that is being stored must be a reset.
    pub fn take_reset(&mut self) -> bool {
        std::mem::take(&mut self.reset)
    }
}
