//! Turns elapsed time into ticks, in whole numbers so that nothing drifts.

use std::time::Duration;

use tickreel_format::TickRate;

use crate::DemoPlayer;

const SPEED_UNITS: u32 = 1000;

pub(super) struct Clock {
    rate: TickRate,
    /// The speed, in thousandths of real time.
    speed: u32,
    /// Progress towards the next tick, out of `per_tick`.
    progress: u128,
}

impl Clock {
    pub fn new(rate: TickRate) -> Self {
        Self { rate, speed: SPEED_UNITS, progress: 0 }
    }

    fn per_tick(&self) -> u128 {
        Duration::from_secs(self.rate.ratio().1.into()).as_nanos() * u128::from(SPEED_UNITS)
    }

    /// The ticks that `elapsed` completes.
    pub fn advance(&mut self, elapsed: Duration) -> u64 {
        let gained = elapsed.as_nanos().saturating_mul(u128::from(self.speed) * u128::from(self.rate.ratio().0));
        let total = self.progress.saturating_add(gained);
        self.progress = total % self.per_tick();
        (total / self.per_tick()).try_into().unwrap_or(u64::MAX)
    }

    /// Goes back to the start of the tick.
    pub fn align(&mut self) {
        self.progress = 0;
    }

    pub fn fraction(&self) -> f64 {
        self.progress as f64 / self.per_tick() as f64
    }

    pub fn speed(&self) -> f64 {
        f64::from(self.speed) / f64::from(SPEED_UNITS)
    }

    pub fn set_speed(&mut self, speed: f64) {
        if !speed.is_nan() {
            self.speed =
                (speed.clamp(DemoPlayer::SPEED_MIN, DemoPlayer::SPEED_MAX) * f64::from(SPEED_UNITS)).round() as u32;
        }
    }
}
