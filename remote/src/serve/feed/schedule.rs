//! Holds each new end of the public's copy back until the delay has passed.

use std::{
    collections::VecDeque,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

/// How far a viewer may read. With the default, the viewer may not even know that the demo exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    pub size: u64,
    /// The number of whole segments within `size`.
    pub segments: usize,
    /// `None` while the demo is live.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    pub is_sealed: bool,
    /// For the ETag: it tells this file from any other, and is the same on every server that has the file.
    pub check: u64,
}

pub(super) struct Schedule {
    released: Edge,
    waiting: VecDeque<(Instant, Edge)>,
}

impl Schedule {
    pub fn new(due: Instant, header: Edge) -> Self {
        Self { released: Edge::default(), waiting: [(due, header)].into() }
    }

    pub fn add(&mut self, due: Instant, edge: Edge) {
        self.waiting.pop_back_if(|(last, _)| *last == due);
        self.waiting.push_back((due, edge));
    }

    /// Releases the edges that are due, and returns the latest. It goes in order, so that no edge overtakes an earlier
    /// one.
    pub fn release(&mut self, now: Instant) -> Edge {
        while let Some((_, edge)) = self.waiting.pop_front_if(|(due, _)| *due <= now) {
            self.released = edge;
        }
        self.released
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.waiting.front().map(|(due, _)| *due)
    }
}

/// When the public may have bytes that, going by their file's date, were written at `written`.
pub fn due_after(written: SystemTime, delay: Duration) -> Instant {
    // File systems round dates down: to a timer tick, or the old ones to as much as two seconds.
    let is_coarse = written.duration_since(UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
    let rounding = Duration::from_millis(if is_coarse { 2000 } else { 20 });
    let age = written.elapsed().unwrap_or_default().saturating_sub(rounding);
    Instant::now() + delay.saturating_sub(age)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_released_early_or_out_of_order() {
        let (start, edge) = (Instant::now(), |size| Edge { size, ..Edge::default() });
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut schedule = Schedule::new(at(10), edge(1));
        [(12, 2), (12, 3), (11, 4), (20, 5)].into_iter().for_each(|(due, size)| schedule.add(at(due), edge(size)));
        assert_eq!([9, 10, 11, 12, 19, 20].map(|now| schedule.release(at(now)).size), [0, 1, 1, 4, 4, 5]);
    }

    #[test]
    fn a_date_can_only_hold_bytes_back() {
        let (start, hour, now) = (Instant::now(), Duration::from_secs(3600), SystemTime::now());
        assert!(due_after(now - hour / 2, hour) >= start + hour / 2);
        assert!(due_after(now + hour, hour) >= start + hour);
        assert!(due_after(now - hour * 2, hour) <= Instant::now());
    }
}
