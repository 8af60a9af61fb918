//! A wall clock that is moved by the input's ticks, for importing a match that was played earlier.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use tickreel_recorder::TickRate;

/// Ten thousand years, which every platform's clock can add to a date of today.
const PASSED_MAX: Duration = Duration::from_secs(10_000 * 366 * 86_400);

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
            // A tick can be beyond any calendar. Readers show such a time as the year 9999.
            let passed = rate.duration_of(ticks_passed.load(Relaxed)).min(PASSED_MAX);
            start.checked_add(passed).unwrap_or(start)
        }
    }
}
