//! Measures in real time how long ticks wait to reach a match file. Counting ticks would not do: a game may skip many at
//! once, or run faster than real time.

use std::{collections::VecDeque, time::Duration};

/// The precision of the measure.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// A minute's samples. A longer wait is still measured from the oldest.
const SAMPLES_MAX: usize = 240;
/// The most that one look adds to a wait. While the game is frozen its chunk stays open, which is not the disk's fault.
const STEP_MAX: Duration = Duration::from_secs(1);

pub(super) struct Lag {
    /// Ticks, each with the time on `clock` by which all ticks before it were over. It never grows, so it never allocates.
    samples: VecDeque<(u64, Duration)>,
    clock: Duration,
    last_look: Duration,
    /// The current tick, and when it was first seen.
    tick: Option<(u64, Duration)>,
}

impl Lag {
    pub fn new() -> Self {
        let samples = VecDeque::with_capacity(SAMPLES_MAX);
        Self { samples, clock: Duration::ZERO, last_look: Duration::ZERO, tick: None }
    }

    /// The next recording counts its ticks afresh.
    pub fn recording_ended(&mut self) {
        self.samples.clear();
        self.tick = None;
    }

    /// Returns how long `first_unwritten_tick` has been over.
    pub fn look(&mut self, tick: Option<u64>, first_unwritten_tick: Option<u64>, time: Duration) -> Duration {
        self.clock += time.saturating_sub(self.last_look).min(STEP_MAX);
        self.last_look = time;
        if tick != self.tick.map(|(tick, _)| tick) {
            self.tick = tick.map(|tick| (tick, time));
        }
        let is_due = self.samples.back().is_none_or(|(_, taken)| self.clock - *taken >= SAMPLE_INTERVAL);
        if let Some(tick) = tick.filter(|_| is_due && self.samples.len() < SAMPLES_MAX) {
            self.samples.push_back((tick, self.clock));
        }
        while self.samples.front().is_some_and(|(tick, _)| first_unwritten_tick.is_none_or(|first| first >= *tick)) {
            self.samples.pop_front();
        }
        self.samples.front().map_or(Duration::ZERO, |(_, taken)| self.clock - *taken)
    }

    /// The current tick, and when it was first seen.
    pub fn tick(&self) -> Option<(u64, Duration)> {
        self.tick
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_time_that_a_finished_tick_waits_counts() {
        let mut lag = Lag::new();
        let mut look = |tick, first, seconds| lag.look(Some(tick), Some(first), Duration::from_secs(seconds)).as_secs();
        assert_eq!([look(10, 10, 1), look(10, 10, 2)], [0, 0], "the current tick is not over");
        assert_eq!(look(1_000_000, 10, 3), 0, "a jump is no wait");
        assert_eq!([look(1_000_001, 10, 4), look(1_000_002, 10, 5)], [1, 2]);
        assert_eq!(look(1_000_003, 1_000_001, 6), 1, "the disk has caught up in part");
        assert_eq!(look(1_000_003, 1_000_001, 60), 2, "the game was frozen");
        assert_eq!(look(1_000_004, 1_000_004, 61), 0);
    }
}
