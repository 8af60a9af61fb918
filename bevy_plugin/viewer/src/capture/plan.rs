//! Which moments of a demo get a picture. All of it is in whole numbers, so that nothing drifts.

use std::{ops::RangeInclusive, time::Duration};

use bevy_tickreel::player::{DemoPlayer, Moment, TickRate};

const NANOS_PER_SECOND: u128 = 1_000_000_000;
/// The player keeps its speed in thousandths.
const SPEED_UNITS: u128 = 1000;

/// A picture at the start of the first tick, and one more for each frame time that starts before the last tick's end.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub ticks: RangeInclusive<u64>,
    pub fps: u32,
    pub speed: f64,
    rate: TickRate,
}

impl Plan {
    /// Pictures of these ticks, at the player's present speed.
    pub fn new(ticks: RangeInclusive<u64>, fps: u32, player: &DemoPlayer) -> Self {
        Self { ticks, fps, speed: player.speed(), rate: player.demo().header().tick_rate() }
    }

    /// Pictures from `--at` through `--to`. An `--at` outside the demo is an error and is not clamped, so that a picture
    /// of another moment cannot pass for the one asked for. Without `--at` they start at the playhead, which the game may
    /// have moved when the demo opened.
    pub fn of_flags(at: Option<Moment>, to: Option<Moment>, fps: u32, player: &DemoPlayer) -> Result<Self, String> {
        let demo = player.demo();
        let (start, end) = demo.ticks().unwrap_or(0..=0).into_inner();
        let first = at.map_or(player.target(), |at| at.tick_in(demo));
        if !(start..=end).contains(&first) {
            return Err(format!("--at is tick {first}, and the demo has ticks {start} to {end}"));
        }
        let last = to.map_or(end, |to| to.tick_in(demo).min(end));
        if last < first {
            return Err("--to is before --at".into());
        }
        Ok(Self::new(first..=last, fps, player))
    }

    /// Keeps only the first picture.
    pub fn first_only(self) -> Self {
        // At this pace the second picture would be a whole tick later.
        Self { ticks: *self.ticks.start()..=*self.ticks.start(), fps: 1, speed: 1.0, rate: TickRate::hz(1) }
    }

    /// When a picture is shown, counted from the first. It is rounded up, or a picture on a tick's very start would
    /// fall into the tick before.
    pub fn time_of(&self, picture: u64) -> Duration {
        let nanos = (u128::from(picture) * NANOS_PER_SECOND).div_ceil(self.fps.into());
        Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// How many whole ticks play between the first picture and this one.
    pub fn ticks_before(&self, picture: u64) -> u64 {
        let (ticks, seconds) = self.pace();
        (self.time_of(picture).as_nanos() * ticks / (seconds * NANOS_PER_SECOND)).try_into().unwrap_or(u64::MAX)
    }

    /// How many pictures there are, unless playback skips a stretch that holds no ticks.
    pub fn count(&self) -> u64 {
        let (ticks, seconds) = self.pace();
        let length = u128::from(self.ticks.end() - self.ticks.start()) + 1;
        (length * seconds).saturating_mul(self.fps.into()).div_ceil(ticks).try_into().unwrap_or(u64::MAX)
    }

    /// The ticks that play in a second of the video, as a fraction: ticks over seconds.
    fn pace(&self) -> (u128, u128) {
        let (ticks, seconds) = self.rate.ratio();
        let speed = (self.speed * SPEED_UNITS as f64).round() as u128;
        (u128::from(ticks) * speed, u128::from(seconds) * SPEED_UNITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_is_of_the_pictures_that_fall_on_the_ticks() {
        for (hz, fps) in [1, 20, 60, 64, 128].into_iter().flat_map(|hz| [1, 24, 30, 60, 1000].map(|fps| (hz, fps))) {
            for (speed, length) in [(1.0, 1), (1.0, 60), (0.25, 7), (1.5, 128), (8.0, 100_000)] {
                let plan = Plan { ticks: 50..=49 + length, fps, speed, rate: TickRate::hz(hz) };
                assert!(plan.ticks_before(plan.count() - 1) < length, "{plan:?}");
                assert!(plan.ticks_before(plan.count()) >= length, "{plan:?}");
                assert_eq!(plan.first_only().count(), 1);
            }
        }
    }
}
