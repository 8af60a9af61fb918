//! What the public may know of a folder's status: which kinds of trouble there are, and no name, count or time.
//!
//! Some trouble only comes while a match is running or when it ends, such as a loss or a failed upload. The public learns
//! of its start and of its end one delay late.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use serde::Serialize;
use tickreel_host::status::Problem;

#[derive(Serialize)]
pub(super) struct PublicView {
    well: bool,
    problems: BTreeSet<Kind>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kind {
    kind: &'static str,
}

impl PublicView {
    pub fn is_well(&self) -> bool {
        self.well
    }

    pub fn has(&self, kind: &'static str) -> bool {
        self.problems.contains(&Kind { kind })
    }
}

/// Makes the public's view of each reading.
pub(super) struct Censor {
    delay: Duration,
    /// The delayed kinds that the public is shown, each with the time at which it was found to be over.
    shown: BTreeMap<&'static str, Option<Instant>>,
}

impl Censor {
    pub fn new(delay: Duration) -> Self {
        Self { delay, shown: BTreeMap::new() }
    }

    pub fn view(&mut self, problems: &[Problem], now: Instant) -> PublicView {
        let (delayed, at_once): (Vec<_>, Vec<_>) = problems.iter().partition(|problem| problem.tells_of_play());
        let released = delayed.into_iter().filter(|problem| problem.age() >= self.delay).map(Problem::kind);
        self.update(&released.collect::<Vec<_>>(), now);
        let kinds = self.shown.keys().copied().chain(at_once.into_iter().map(Problem::kind));
        let problems: BTreeSet<_> = kinds.map(|kind| Kind { kind }).collect();
        PublicView { well: problems.is_empty(), problems }
    }

    /// `released` has the delayed kinds that have lasted for the delay.
    fn update(&mut self, released: &[&'static str], now: Instant) {
        self.shown.retain(|_, over_since| now.duration_since(*over_since.get_or_insert(now)) < self.delay);
        self.shown.extend(released.iter().map(|kind| (*kind, None)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_delayed_trouble_shows_one_delay_after_it_was_found() {
        let start = Instant::now();
        let shown = |censor: &mut Censor, released: &[&'static str], seconds| {
            censor.update(released, start + Duration::from_secs(seconds));
            censor.shown.keys().copied().collect::<Vec<_>>()
        };
        let mut censor = Censor::new(Duration::from_secs(60));
        assert_eq!(shown(&mut censor, &["paused"], 0), ["paused"]);
        assert_eq!(shown(&mut censor, &["paused"], 100), ["paused"]);
        assert_eq!(shown(&mut censor, &[], 500), ["paused"], "it may have ended a moment ago");
        assert_eq!(shown(&mut censor, &[], 559), ["paused"]);
        assert!(shown(&mut censor, &[], 560).is_empty());

        let mut undelayed = Censor::new(Duration::ZERO);
        assert_eq!(shown(&mut undelayed, &["loss"], 0), ["loss"]);
        assert!(shown(&mut undelayed, &[], 0).is_empty());
    }
}
