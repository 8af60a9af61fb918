//! What a match's header and index say, which takes no reading of its records.

use std::time::UNIX_EPOCH;

use serde::Serialize;

use super::{Sight, Ticks, View};

/// The player asks for this much of a match at a time. Three such windows make its first picture, and at 8x it asks
/// twice a second.
const WINDOW_SECONDS: u64 = 4;
/// The server's clock is looked up this often, or less often if that would take more than [`CLOCK_READINGS_MAX`].
const CLOCK_STEP_SECONDS: u64 = 5;
const CLOCK_READINGS_MAX: u64 = 4096;
/// A reading is left out if running on from the one before it is wrong by less than this.
const CLOCK_DRIFT_MS: u128 = 500;

#[derive(Serialize)]
struct Overview {
    tick_rate: f64,
    first_tick: String,
    last_tick: Option<u64>,
    window_ticks: u64,
    live: bool,
    staff: bool,
    /// Pairs of a tick and its Unix time in milliseconds.
    clock: Vec<(u64, u128)>,
    gaps: Vec<Gap>,
    withheld: Vec<Ticks>,
}

#[derive(Serialize)]
struct Gap {
    #[serde(flatten)]
    ticks: Ticks,
    cause: String,
}

impl View {
    /// The match's length, clock, gaps and withheld stretches.
    pub fn overview(&self) -> impl Serialize + use<> {
        let gaps = self.demo.gaps().into_iter();
        let gaps =
            gaps.filter_map(|gap| Some(Gap { ticks: self.within(gap.ticks())?, cause: gap.cause().to_string() }));
        // A missing audience is no hole in the picture, and the verdict names it.
        let withheld = self.demo.withheld().into_iter().filter(|withheld| withheld.audience().is_none());
        Overview {
            tick_rate: self.demo.header().tick_rate().as_hz(),
            first_tick: self.first.to_string(),
            last_tick: self.last,
            window_ticks: self.window_ticks(),
            live: self.is_live,
            staff: self.sight == Sight::Everything,
            clock: self.clock(),
            gaps: gaps.collect(),
            withheld: withheld.filter_map(|withheld| self.within(withheld.ticks())).collect(),
        }
    }

    /// The length of a window. Stretches end where windows do, so that all viewers ask for the same ones.
    pub fn window_ticks(&self) -> u64 {
        self.ticks_in(WINDOW_SECONDS)
    }

    /// The part of the game's `ticks` that is in the view.
    fn within(&self, ticks: std::ops::RangeInclusive<u64>) -> Option<Ticks> {
        let (from, to) = (self.relative(*ticks.start()), ticks.end().checked_sub(self.first)?.min(self.last?));
        (from <= to).then_some(Ticks { from, to })
    }

    fn clock(&self) -> Vec<(u64, u128)> {
        let Some(last) = self.last else { return Vec::new() };
        let step = self.ticks_in(CLOCK_STEP_SECONDS).max(last / CLOCK_READINGS_MAX);
        let mut readings: Vec<(u64, u128)> = Vec::new();
        for tick in (0..=last / step).map(|nth| nth * step) {
            let time = self.demo.wall_time_of(self.first + tick).and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let time_ms = time.unwrap_or_default().as_millis();
            let rate = self.demo.header().tick_rate();
            let expected_ms = readings.last().map(|(known, ms)| ms + rate.duration_of(tick - known).as_millis());
            if expected_ms.is_none_or(|expected_ms| expected_ms.abs_diff(time_ms) >= CLOCK_DRIFT_MS) {
                readings.push((tick, time_ms));
            }
        }
        readings
    }
}
