//! Spares the tick thread the system call that wakes the encoder, which costs far more than the rest of a hand-over.
//!
//! Chunks come at a steady pace, so each says when to look for the next. The tick rings only for one that is off that
//! pace or cannot wait. An encoder that looks and finds nothing sleeps until it is rung, so an idle one never polls.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

/// The longest that a chunk is left waiting, on top of the second that a crash loses anyway.
const DELAY_MAX: Duration = Duration::from_millis(100);

/// When to look for the next chunk, and whether the last can wait until the look before.
pub(crate) struct Timetable {
    last_sent: Instant,
    last_interval: Duration,
    look: Instant,
}

impl Timetable {
    pub fn new(now: Instant) -> Self {
        Self { last_sent: now, last_interval: Duration::ZERO, look: now }
    }

    /// Notes a chunk that is sent at `now`. Gives the time of the look that will find it, if that is soon enough, and
    /// the time of the look for the one after.
    pub fn next(&mut self, now: Instant) -> (Option<Instant>, Instant) {
        let interval = now.duration_since(self.last_sent);
        // In proportion too, so that a caller who waits for each chunk is not held to a pace that it set by waiting.
        let found_at = Some(self.look).filter(|look| look.duration_since(now) <= DELAY_MAX.min(interval / 3));
        // A keyframe cuts one chunk short, and the next is of the usual length again.
        let pace = interval.max(self.last_interval);
        *self = Self { last_sent: now, last_interval: interval, look: now + pace + (pace / 8).min(DELAY_MAX / 2) };
        (found_at, self.look)
    }
}

pub(crate) struct Bell(Sender<()>);

pub(crate) struct Sleeper(Receiver<()>);

pub(crate) fn bell() -> (Bell, Sleeper) {
    let (sender, receiver) = bounded(1);
    (Bell(sender), Sleeper(receiver))
}

impl Bell {
    pub fn ring(&self) {
        // Full means that it has been rung already.
        let _ = self.0.try_send(());
    }
}

impl Sleeper {
    /// Sleeps until `ready`, which it asks at `look` and when it is rung, or until the bell is gone.
    pub fn sleep_until(&self, mut look: Option<Instant>, ready: impl Fn() -> bool) {
        while !ready() {
            let woken = match look {
                Some(look) => self.0.recv_deadline(look),
                None => self.0.recv().map_err(RecvTimeoutError::from),
            };
            match woken {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) => look = None,
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For chunks that take these milliseconds, how long each waits; `None` where the encoder must be rung.
    fn delays(intervals: &[u64]) -> Vec<Option<u128>> {
        let mut now = Instant::now();
        let mut timetable = Timetable::new(now);
        let delay = |interval: &u64| {
            now += Duration::from_millis(*interval);
            timetable.next(now).0.filter(|look| *look > now).map(|look| (look - now).as_millis())
        };
        intervals.iter().map(delay).collect()
    }

    #[test]
    fn a_steady_server_rings_only_for_its_first_chunk() {
        assert_eq!(delays(&[1000, 1000, 1016, 984]), [None, Some(50), Some(34), Some(82)]);
    }

    #[test]
    fn an_early_or_late_chunk_is_rung_for_and_the_pace_is_found_again() {
        assert_eq!(delays(&[1000, 400, 1000]), [None, None, Some(50)]);
        assert_eq!(delays(&[1000, 60_000, 1000, 1000, 1000]), [None, None, None, None, Some(50)]);
    }
}
