//! Keeps a demo's clock times right when the ticks do not keep pace with the wall clock.
//!
//! A demo stores the wall time only at the start of each segment, and readers count ticks from there. A pause, a slow
//! server, skipped ticks or a stepped clock make that count wrong. So the tick thread compares it with the clock about
//! once a second, and starts a new segment when the two differ.
//!
//! A second of ticks can span a pause of any length, and the tick thread cannot notice that without reading a clock on
//! every tick. The encoder, or the pump, notices for it: see [`PauseWatch`].

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use tickreel_format::{TickRate, raw::to_unix_ms};

use crate::{builder::Clock, mode::AtomicTime};

/// How much game time passes between two readings of the clock. It is the default chunk time, and a chunk needs a
/// reading anyway.
const READ_INTERVAL: Duration = Duration::from_secs(1);
/// After this much real time without a reading, the game is paused or slow. A steady server never gets there.
const PAUSE_TIME: Duration = Duration::from_millis(1250);
/// How far the count of ticks may be off the clock. Times are shown in whole seconds, and with a keyframe every ten
/// seconds a server must be 5% slow to need more segments.
const DRIFT_MS_MAX: i128 = 500;
/// Ticks that come this many times quicker than their rate are an import or a catch-up. Their times are wrong however
/// many segments there are, so they get none.
const QUICK_FACTOR: i128 = 2;
/// How long ticks must not have been quick to count as a live game. It is more than one reading's interval, so that a
/// hiccup in an import does not count.
const LIVE_MS: i128 = 1500;

/// What the clock said as a tick began.
#[derive(Clone, Copy, Default)]
struct Reading {
    tick: u64,
    unix_ms: u64,
}

impl Reading {
    /// Negative if the clock was set back.
    fn ms_since(self, earlier: Self) -> i128 {
        i128::from(self.unix_ms) - i128::from(earlier.unix_ms)
    }
}

/// The tick thread's wall clock.
pub(crate) struct WallClock {
    clock: Clock,
    rate: TickRate,
    /// The reading that readers count ticks from: the last that is known to start a segment. The encoder may start
    /// other segments, each with a later reading.
    segment_start: Reading,
    last: Reading,
    /// The reading since which the ticks have not been quick, and have needed no new segment.
    paced_since: Reading,
    next_read_tick: u64,
}

impl WallClock {
    pub fn new(clock: Clock, rate: TickRate) -> Self {
        let none = Reading::default();
        Self { clock, rate, segment_start: none, last: none, paced_since: none, next_read_tick: 0 }
    }

    /// Reads the clock as the recording's first tick begins.
    pub fn start(&mut self, tick: u64) {
        self.read(tick);
        self.segment_start = self.last;
        self.paced_since = self.last;
    }

    #[inline]
    pub fn is_due(&self, tick: u64) -> bool {
        tick >= self.next_read_tick
    }

    /// Reads the clock as `tick` begins. Returns whether a segment must start on this tick.
    pub fn check(&mut self, tick: u64) -> bool {
        let previous = self.last;
        self.read(tick);
        let now = self.last;
        // Judged before this reading too, since a skip makes a live game look quick.
        let was_live = previous.ms_since(self.paced_since) >= LIVE_MS;
        if self.game_ms(self.paced_since, tick) > QUICK_FACTOR * now.ms_since(self.paced_since) {
            self.paced_since = now;
        }
        let is_live = was_live || now.ms_since(self.paced_since) >= LIVE_MS;
        let was_set_back = now.ms_since(previous) < -DRIFT_MS_MAX;
        let drift_ms = now.ms_since(self.segment_start) - self.game_ms(self.segment_start, tick);
        let needs_segment = drift_ms > DRIFT_MS_MAX || (drift_ms < -DRIFT_MS_MAX && is_live) || was_set_back;
        if needs_segment {
            self.segment_start = now;
            self.paced_since = now;
        }
        needs_segment
    }

    /// Notes that a segment starts on the tick of the last reading.
    pub fn note_segment(&mut self) {
        self.segment_start = self.last;
    }

    /// The time of the last reading, in milliseconds since 1970.
    pub fn last_ms(&self) -> u64 {
        self.last.unix_ms
    }

    /// The time at which the current tick began, for a chunk that opens in the middle of it. The clock alone would be
    /// too late by however long the game has been paused, and the count of ticks alone if the input is quick.
    pub fn estimate_ms(&self, tick: u64) -> u64 {
        let counted = i128::from(self.last.unix_ms) + self.game_ms(self.last, tick);
        to_unix_ms((self.clock)()).min(counted.try_into().unwrap_or(u64::MAX))
    }

    fn read(&mut self, tick: u64) {
        self.last = Reading { tick, unix_ms: to_unix_ms((self.clock)()) };
        self.next_read_tick = tick.saturating_add(self.rate.ticks_in(READ_INTERVAL));
    }

    /// The game time from a reading to a later tick.
    fn game_ms(&self, from: Reading, tick: u64) -> i128 {
        // A duration has at most 74 bits of milliseconds.
        self.rate.duration_of(tick - from.tick).as_millis() as i128
    }
}

/// Tells the tick thread that it has not read the clock for a long time, so that the first tick after a pause does.
#[derive(Default)]
pub(crate) struct PauseWatch {
    /// The steady time of the tick thread's last reading.
    last_read: AtomicTime,
    is_overdue: AtomicBool,
}

impl PauseWatch {
    /// Looks for a pause, for the encoder or the pump. Returns the steady time at which to look again, or `None` if
    /// there is a pause now.
    pub fn look(&self, now: Duration) -> Option<Duration> {
        let due = self.last_read.get() + PAUSE_TIME;
        if due <= now {
            self.is_overdue.store(true, Relaxed);
        }
        (due > now).then_some(due)
    }

    #[inline]
    pub fn is_overdue(&self) -> bool {
        self.is_overdue.load(Relaxed)
    }

    /// Notes that the tick thread has read the clock. Returns whether that ends a pause, during which the encoder has
    /// stopped looking.
    pub fn note_reading(&self, now: Duration) -> bool {
        self.last_read.set(now);
        self.is_overdue.swap(false, Relaxed)
    }
}
