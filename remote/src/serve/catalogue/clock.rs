//! Turns a file's ticks into times and back, without the file.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tickreel_player::Demo;

/// The server's clock is sampled this often, or less often in a file that would need more than `CLOCK_SAMPLES_MAX`.
const CLOCK_INTERVAL: Duration = Duration::from_secs(10);
const CLOCK_SAMPLES_MAX: u64 = 1024;
/// A sample is kept if the one before predicts it worse than this.
const CLOCK_DRIFT_MS: u64 = 500;

/// The server's clock during a file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Clock {
    /// A tick and its time in Unix milliseconds. From each, the time runs on at the tick rate.
    samples: Vec<(u64, i64)>,
    tick_ms: f64,
    last_tick: u64,
}

impl Clock {
    pub fn of(demo: &Demo) -> Self {
        let Some((first, last)) = demo.ticks().map(|ticks| ticks.into_inner()) else { return Self::default() };
        let rate = demo.header().tick_rate();
        let mut clock = Self { samples: Vec::new(), tick_ms: 1000.0 / rate.as_hz(), last_tick: last };
        let stride = rate.ticks_in(CLOCK_INTERVAL).max((last - first) / CLOCK_SAMPLES_MAX + 1);
        for tick in std::iter::successors(Some(first), |tick| tick.checked_add(stride).filter(|next| *next <= last)) {
            let time = demo.wall_time_of(tick).and_then(|time| Timestamp::try_from(time).ok());
            let time_ms = time.unwrap_or(Timestamp::MAX).as_millisecond();
            if clock.time_ms_of(tick).is_none_or(|expected| expected.abs_diff(time_ms) > CLOCK_DRIFT_MS) {
                clock.samples.push((tick, time_ms));
            }
        }
        clock
    }

    /// A copy with at most `count` samples, evenly spread.
    pub fn thinned(&self, count: usize) -> Self {
        let stride = self.samples.len().div_ceil(count.max(1)).max(1);
        Self { samples: self.samples.iter().copied().step_by(stride).collect(), ..*self }
    }

    /// The time of a tick, in Unix milliseconds; `None` for an empty file.
    pub fn time_ms_of(&self, tick: u64) -> Option<i64> {
        let (from, time_ms) = self.samples.get(self.samples.partition_point(|it| it.0 <= tick).saturating_sub(1))?;
        Some(time_ms.saturating_add((tick.saturating_sub(*from) as f64 * self.tick_ms).round() as i64))
    }

    /// The tick that ran at this time, or else the next one that ran; `None` if the file had ended by then.
    pub fn tick_at(&self, time_ms: i64) -> Option<u64> {
        let ends = self.samples.iter().skip(1).map(|(tick, _)| tick.saturating_sub(1)).chain([self.last_tick]);
        self.samples.iter().zip(ends).find_map(|((from, from_ms), end)| {
            let tick = from.saturating_add((time_ms.saturating_sub(*from_ms).max(0) as f64 / self.tick_ms) as u64);
            (tick <= end).then_some(tick)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_at_which_the_server_stood_still_leads_to_the_next_tick_that_ran() {
        let clock = Clock { samples: vec![(100, 5000), (200, 60_000)], tick_ms: 100.0, last_tick: 299 };
        let ticks = [0, 5000, 5250, 30_000, 61_000, 70_000].map(|time_ms| clock.tick_at(time_ms));
        assert_eq!(ticks, [Some(100), Some(100), Some(102), Some(200), Some(210), None]);
        assert_eq!([102, 210].map(|tick| clock.time_ms_of(tick)), [Some(5200), Some(61_000)]);
    }
}
