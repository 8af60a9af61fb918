//! Converts between ticks and positions along the time axis.

use std::ops::RangeInclusive;

/// The position of `tick` in `ticks`, as a fraction from 0 to 1.
pub(crate) fn share(ticks: &RangeInclusive<u64>, tick: u64) -> f64 {
    (tick.saturating_sub(*ticks.start()) as f64 / (ticks.end() - ticks.start()).max(1) as f64).min(1.0)
}

/// The tick that lies at the fraction `share` of `ticks`.
pub(crate) fn tick_at(ticks: &RangeInclusive<u64>, share: f64) -> u64 {
    let span = ticks.end() - ticks.start();
    ticks.start() + span.min((share.clamp(0.0, 1.0) * span as f64).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_and_ticks_map_both_ways_at_the_extremes() {
        for ticks in [7..=7, 100..=900, 0..=u64::MAX] {
            for tick in [*ticks.start(), *ticks.end()] {
                assert_eq!(tick_at(&ticks, share(&ticks, tick)), tick);
            }
            assert_eq!((tick_at(&ticks, -3.0), tick_at(&ticks, 9.0)), (*ticks.start(), *ticks.end()));
        }
    }
}
