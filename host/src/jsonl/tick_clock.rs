//! A wall clock that is moved by the input's ticks, for importing a match that was played earlier.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::SystemTime,
};

use tickreel_format::raw::{from_unix_ms, to_unix_ms};
use tickreel_recorder::TickRate;

#[derive(Default)]
pub(super) struct TickClock {
    first_tick: Option<u64>,
    /// Shared with the recorder, which owns its clock. It reads that on the thread that feeds it.
    ticks_passed: Arc<AtomicU64>,
}

impl TickClock {
    /// Moves the clock to `tick`. Call it before the recorder begins that tick.
    pub fn reach(&mut self, tick: u64) {
        self.ticks_passed.store(tick.saturating_sub(*self.first_tick.get_or_insert(tick)), Relaxed);
    }

    /// A function that tells the time, given that the first tick ran at `start`.
    pub fn reader(&self, start: SystemTime, rate: TickRate) -> impl Fn() -> SystemTime + Send + Sync + use<> {
        let ticks_passed = self.ticks_passed.clone();
        move || {
            let passed_ms = rate.duration_of(ticks_passed.load(Relaxed)).as_millis().try_into().unwrap_or(u64::MAX);
            from_unix_ms(to_unix_ms(start).saturating_add(passed_ms))
        }
    }
}
