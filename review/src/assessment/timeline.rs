//! Turns ticks into the times that a viewer shows.

use std::ops::RangeInclusive;

use tickreel_player::{Report, TickRate, Timecode};

use crate::words;

/// Times in a verified demo. They count from the first tick that the demo holds.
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

    /// The times of the first and last of these ticks around `separator`, or one time if both are in the same second.
    pub fn times(&self, ticks: &RangeInclusive<u64>, separator: &str) -> String {
        match [ticks.start(), ticks.end()].map(|tick| self.at(*tick).to_string()) {
            [from, to] if from == to => from,
            [from, to] => format!("{from}{separator}{to}"),
        }
    }

    /// Times and ticks: `0:10 to 0:20 (ticks 100 to 200)`. Ticks before the demo's first have no time in it.
    pub fn span(&self, ticks: &RangeInclusive<u64>) -> String {
        let named = words::ticks(ticks.clone());
        let Some(held) = &self.held else { return named };
        if ticks.end() < held.start() {
            format!("a time before 0:00 ({named})")
        } else if ticks.start() < held.start() {
            format!("a time before 0:00 to {} ({named})", self.at(*ticks.end()))
        } else {
            format!("{} ({named})", self.times(ticks, " to "))
        }
    }

    fn time_of(&self, ticks: u64) -> Timecode {
        Timecode::new(self.rate.map(|rate| rate.duration_of(ticks)).unwrap_or_default())
    }
}
