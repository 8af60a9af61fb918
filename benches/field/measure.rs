//! Clocks and statistics.

use std::time::Instant;

use rustix::time::{ClockId, clock_gettime};

use crate::Outcome;

/// The CPU time of all this process's threads so far, ended ones included, in user space and the kernel.
pub fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// The wall-clock seconds that `work` takes, and its result.
pub fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}

/// The least that `measure` gives for each rival. They take turns, so that all meet the same noise.
pub fn best_of<T, const N: usize>(
    runs: usize,
    rivals: &[T; N],
    mut measure: impl FnMut(&T) -> Outcome<f64>,
) -> Outcome<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..runs {
        for (rival, best) in rivals.iter().zip(&mut best) {
            *best = best.min(measure(rival)?);
        }
    }
    Ok(best)
}

/// The value that `share` of the samples are at or under; `None` without any.
pub fn percentile(samples: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    Some(samples[(samples.len().checked_sub(1)? as f64 * share).round() as usize])
}

pub fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}
