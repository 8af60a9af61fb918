//! Spares the tick thread the system call that wakes the encoder, which costs far more than the rest of a handover.
//!
//! Chunks come at a steady pace, so each batch tells the encoder when to poll the queue for the next one. The tick
//! thread wakes the encoder only for a chunk that is off that pace or cannot wait. An encoder that polls and finds
//! nothing wakes once more to note a pause, and then sleeps until it is woken, so an idle recorder uses no CPU.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::shared::Shared;

/// The longest that a chunk waits for the encoder's poll. A crash loses this much on top of the open chunk.
const DELAY_MAX: Duration = Duration::from_millis(100);

/// Predicts when the next chunk will be sent, from the intervals between the last ones. Times are the
/// recorder's [steady time](crate::mode::Mode::now).
#[derive(Default)]
pub(crate) struct PollSchedule {
    last_sent: Duration,
    last_interval: Duration,
    poll_at: Duration,
}

impl PollSchedule {
    /// Notes a chunk that is sent at `now`. Returns the time of the poll that will find this chunk, if that is soon
    /// enough, and the time at which to poll for the next chunk.
    pub fn next(&mut self, now: Duration) -> (Option<Duration>, Duration) {
        let interval = now.saturating_sub(self.last_sent);
        // The delay is also limited to a third of the interval. Otherwise a caller who waits for each chunk would be
        // held to the pace that its own waiting set.
        let found_at = Some(self.poll_at).filter(|poll_at| poll_at.saturating_sub(now) <= DELAY_MAX.min(interval / 3));
        // A keyframe cuts one chunk short, and the next is of the usual length again.
        let pace = interval.max(self.last_interval);
        // Poll a little after the chunk is expected, so that one which is slightly late is still found.
        *self = Self { last_sent: now, last_interval: interval, poll_at: now + pace + (pace / 8).min(DELAY_MAX / 2) };
        (found_at, self.poll_at)
    }
}

pub(crate) struct Waker(Sender<()>);

pub(crate) struct Sleeper(Receiver<()>);

pub(crate) fn wake_channel() -> (Waker, Sleeper) {
    let (sender, receiver) = bounded(1);
    (Waker(sender), Sleeper(receiver))
}

impl Waker {
    pub fn wake(&self) {
        // A full channel means that a wake-up is already waiting.
        let _ = self.0.try_send(());
    }
}

impl Sleeper {
    /// Sleeps until `ready` holds or the [`Waker`] is dropped. It checks `ready` at `poll_at` and at each wake-up, and
    /// meanwhile watches for a pause of the game.
    pub fn sleep_until(&self, shared: &Shared, mut poll_at: Option<Duration>, ready: impl Fn() -> bool) {
        loop {
            // The clock is read first: a poll that is over by then has been made by the check that follows.
            let now = shared.mode.now();
            if ready() {
                return;
            }
            poll_at = poll_at.filter(|poll_at| *poll_at > now);
            let woken = match [poll_at, shared.pauses.look(now)].into_iter().flatten().min() {
                Some(wake_at) => self.0.recv_timeout(wake_at - now),
                None => self.0.recv().map_err(RecvTimeoutError::from),
            };
            if woken == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For chunks that come at these intervals, the milliseconds that each waits; `None` where the encoder must be
    /// woken.
    fn delays(intervals: &[u64]) -> Vec<Option<u128>> {
        let mut now = Duration::ZERO;
        let mut schedule = PollSchedule::default();
        let delay = |interval: &u64| {
            now += Duration::from_millis(*interval);
            schedule.next(now).0.filter(|poll_at| *poll_at > now).map(|poll_at| (poll_at - now).as_millis())
        };
        intervals.iter().map(delay).collect()
    }

    #[test]
    fn a_steady_server_wakes_the_encoder_only_for_its_first_chunk() {
        assert_eq!(delays(&[1000, 1000, 1016, 984]), [None, Some(50), Some(34), Some(82)]);
    }

    #[test]
    fn an_early_or_late_chunk_wakes_the_encoder_and_the_pace_is_found_again() {
        assert_eq!(delays(&[1000, 400, 1000]), [None, None, Some(50)]);
        assert_eq!(delays(&[1000, 60_000, 1000, 1000, 1000]), [None, None, None, None, Some(50)]);
    }
}
