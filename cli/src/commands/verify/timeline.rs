//! Ticks as the times that a player shows.

use std::ops::RangeInclusive;

use tickreel_player::{Report, TickRate, Timecode};

use crate::describe;

/// Counts from the first tick that a demo holds.
pub struct Timeline {
    rate: Option<TickRate>,
    held: Option<RangeInclusive<u64>>,
}

impl Timeline {
    pub fn of(report: &Report) -> Self {
        Self { rate: report.header().map(|header| header.tick_rate()), held: report.ticks() }
    }

    pub fn at(&self, tick: u64) -> Timecode {
        self.time_of(self.held.as_ref().map_or(0, |held| tick.saturating_sub(*held.start())))
    }

    /// How long this many ticks take: `1:30`, or `under a second`.
    pub fn length(&self, ticks: u64) -> String {
        let time = self.time_of(ticks).to_string();
        if time == "0:00" { "under a second".into() } else { time }
    }

    /// `0:10 to 0:20 (ticks 100 to 200)`. What starts before the demo has no time in it.
    pub fn span(&self, ticks: &RangeInclusive<u64>) -> String {
        let named = describe::ticks(ticks.clone());
        let Some(held) = &self.held else { return named };
        let [from, to] = [ticks.start(), ticks.end()].map(|tick| self.at(*tick).to_string());
        if ticks.end() < held.start() {
            format!("a time before 0:00 ({named})")
        } else if ticks.start() < held.start() {
            format!("a time before 0:00 to {to} ({named})")
        } else if from == to {
            format!("{from} ({named})")
        } else {
            format!("{from} to {to} ({named})")
        }
    }

    fn time_of(&self, ticks: u64) -> Timecode {
        Timecode::new(self.rate.map(|rate| rate.duration_of(ticks)).unwrap_or_default())
    }
}
