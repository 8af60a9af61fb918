//! When a keyframe is due.

use crate::builder::Settings;

/// What a chunk costs the ring beside its entries, at most.
const CHUNK_WEIGHT: usize = 512;

pub(crate) struct KeyframeSchedule {
    interval_ticks: u64,
    /// The weight of records after which the ring needs a new place to start from.
    weight_max: usize,
    due_at: u64,
    weight: usize,
    /// The records so far no longer lead to the game's state.
    reset: bool,
}

impl KeyframeSchedule {
    pub fn new(settings: &Settings) -> Self {
        // Judged here by uncompressed weight, because the encoder's word could come after the ring had to evict.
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

    /// Waits a whole interval, also after a refused keyframe: making it again on every tick would hitch the game.
    pub fn offered(&mut self, tick: u64) {
        self.due_at = tick.saturating_add(self.interval_ticks);
        self.weight = 0;
    }

    /// Whether the keyframe that is being stored must be a reset.
    pub fn take_reset(&mut self) -> bool {
        std::mem::take(&mut self.reset)
    }
}
