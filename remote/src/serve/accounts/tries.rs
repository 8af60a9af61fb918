//! The limits on trying passwords. The time is an argument, so that tests need no sleeps.
//!
//! Nothing is counted by address, because behind a proxy everyone has the same one. A browser in which the account has
//! signed in before has an allowance of its own, which a stranger cannot use up.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// Whose allowance a try is taken from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tryer {
    /// Anyone who gives this name, in lower case. It counts the same whether or not there is such an account.
    Stranger(String),
    /// A browser in which this account has signed in before.
    KnownBrowser(String),
    /// A session of this account, which is changing its password.
    SignedIn(String),
}

/// An allowance of `burst` tries, of which one comes back in each `interval`.
struct Rate {
    burst: u32,
    interval: Duration,
}

/// Enough for a person's typing errors, and about 1,440 guesses a day.
const EACH: Rate = Rate { burst: 5, interval: Duration::from_secs(60) };
/// A hash takes some tens of milliseconds, so strangers get a small part of one core. This also bounds the table: a name
/// stays in it for at most 5 minutes, in which strangers can bring 630.
const ALL_STRANGERS: Rate = Rate { burst: 30, interval: Duration::from_millis(500) };

impl Rate {
    /// For an allowance that is full again at `full_at`: when it will be after one more try, or how long to wait.
    fn take(&self, full_at: Option<Instant>, now: Instant) -> Result<Instant, Duration> {
        let full_at = full_at.map_or(now, |full_at| full_at.max(now)) + self.interval;
        let wait = (full_at - now).saturating_sub(self.interval * self.burst);
        if wait.is_zero() { Ok(full_at) } else { Err(wait) }
    }
}

/// When each allowance that has been drawn on will be full again.
#[derive(Default)]
pub(super) struct Tries {
    each: HashMap<Tryer, Instant>,
    all_strangers: Option<Instant>,
}

impl Tries {
    /// Takes one try, or tells how long to wait. It is taken before the password is checked, so that requests which are
    /// sent together cannot exceed the limit.
    pub fn take(&mut self, tryer: &Tryer, now: Instant) -> Result<(), Duration> {
        self.each.retain(|_, full_at| *full_at > now);
        let full_at = EACH.take(self.each.get(tryer).copied(), now)?;
        if matches!(tryer, Tryer::Stranger(_)) {
            self.all_strangers = Some(ALL_STRANGERS.take(self.all_strangers, now)?);
        }
        self.each.insert(tryer.clone(), full_at);
        Ok(())
    }

    /// Returns a try that had the right password.
    pub fn give_back(&mut self, tryer: &Tryer) {
        if let Some(full_at) = self.each.get_mut(tryer) {
            *full_at = full_at.checked_sub(EACH.interval).unwrap_or(*full_at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn five_tries_are_free_and_then_one_comes_back_each_minute() {
        let (mut tries, start, maria) = (Tries::default(), Instant::now(), Tryer::Stranger("maria".into()));
        assert!((0..5).all(|_| tries.take(&maria, start).is_ok()));
        // Refused tries do not make the wait longer.
        assert_eq!(
            [0, 1, 59].map(|at| tries.take(&maria, start + seconds(at))),
            [60, 59, 1].map(|it| Err(seconds(it)))
        );
        assert_eq!([60, 60].map(|at| tries.take(&maria, start + seconds(at))), [Ok(()), Err(seconds(60))]);
        tries.give_back(&maria);
        assert_eq!([60, 60].map(|at| tries.take(&maria, start + seconds(at))), [Ok(()), Err(seconds(60))]);
        // A long rest saves up no more than five.
        assert_eq!((0..9).filter(|_| tries.take(&maria, start + seconds(9000)).is_ok()).count(), 5);
    }

    #[test]
    fn a_flood_of_names_gets_two_hashes_a_second_and_leaves_known_browsers_alone() {
        let (mut tries, start) = (Tries::default(), Instant::now());
        let mut allowed = 0;
        for tenth in 0..=6000 {
            let now = start + Duration::from_millis(100 * tenth);
            allowed += u32::from(tries.take(&Tryer::Stranger(tenth.to_string()), now).is_ok());
            assert!(tries.each.len() <= 630);
        }
        assert_eq!(allowed, 30 + 2 * 600);
        let end = start + seconds(600);
        assert!(tries.take(&Tryer::Stranger("maria".into()), end).is_err());
        assert!(tries.take(&Tryer::KnownBrowser("maria".into()), end).is_ok());
    }
}
