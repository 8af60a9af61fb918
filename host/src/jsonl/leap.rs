//! Holds back the lines of a tick that is far ahead, until the next tick shows whether the server really leapt there.
//!
//! A demo's ticks cannot go back. So one stray line with a high tick would add hours to the demo, and empty the ring.

use std::time::{Duration, Instant};

use tickreel_recorder::TickRate;

use super::parse::Line;
use crate::host::TICK_MAX;

/// A tick is far ahead if it gains more than this on real time. A server that catches up after a hitch gains less.
const LEAP_TIME: Duration = Duration::from_secs(10);
/// The lines are held for at most this long, and up to this size. A server that ticks names its next tick well within both.
const HOLD_TIME: Duration = Duration::from_secs(1);
const HELD_BYTES_MAX: usize = 1 << 20;

pub(super) struct LeapGuard {
    /// The input's tick when the guard was last tended, and the time at which it first saw that tick.
    seen: (Option<u64>, Instant),
    held: Option<Held>,
}

/// The lines from the first one with a doubtful tick on.
pub(super) struct Held {
    pub tick: u64,
    /// The input's tick before.
    pub from: u64,
    /// Each line's number and text.
    pub lines: Vec<(u64, Vec<u8>)>,
    bytes: usize,
    since: Instant,
}

pub(super) enum Decision {
    /// Act on the line.
    Pass,
    /// The guard has kept the line.
    Hold,
    /// Act on the held lines as they are, and then judge this line again.
    Leap(Held),
    /// Act on the held lines without their tick, and then judge this line again.
    Stray(Held),
}

impl LeapGuard {
    pub fn new() -> Self {
        Self { seen: (None, Instant::now()), held: None }
    }

    /// Whether lines are waiting for the next tick.
    #[inline]
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// Judges a line. `current` is the input's tick so far.
    #[inline]
    pub fn judge(&mut self, number: u64, text: &[u8], line: &Line<'_>, current: u64, rate: TickRate) -> Decision {
        // A keyframe or a header is deliberate, and not to be kept waiting.
        let is_deliberate = match line {
            Line::Record(record) => record.keyframe,
            Line::Other(name, _) => name == "header",
            _ => false,
        };
        // A tick that is over the limit gets its line refused, whatever follows.
        let tick = named_tick(line).filter(|tick| *tick <= TICK_MAX);
        let Some(held) = &mut self.held else {
            let Some(tick) = tick.filter(|tick| !is_deliberate && self.is_leap(*tick, current, rate)) else {
                return Decision::Pass;
            };
            let lines = vec![(number, text.into())];
            self.held = Some(Held { tick, from: current, lines, bytes: text.len(), since: Instant::now() });
            return Decision::Hold;
        };
        let next_tick = tick.filter(|tick| *tick != held.tick && !(*tick < held.tick && may_name_the_past(line)));
        // An empty line takes memory too.
        held.bytes += text.len() + size_of::<(u64, Vec<u8>)>();
        if next_tick.is_none() && !is_deliberate && held.bytes <= HELD_BYTES_MAX {
            held.lines.push((number, text.into()));
            return Decision::Hold;
        }
        let is_stray = next_tick.is_some_and(|next| {
            let is_restart = held.from.saturating_sub(next) > rate.ticks_in(LEAP_TIME);
            !is_restart && next.abs_diff(held.from) < next.abs_diff(held.tick)
        });
        self.held.take().map_or(Decision::Pass, if is_stray { Decision::Stray } else { Decision::Leap })
    }

    #[inline]
    fn is_leap(&self, tick: u64, current: u64, rate: TickRate) -> bool {
        if tick <= current.saturating_add(1) {
            return false;
        }
        let waited = if self.seen.0 == Some(current) { self.seen.1.elapsed() } else { Duration::ZERO };
        rate.duration_of(tick - current) > waited + LEAP_TIME
    }

    /// Gives the held lines once they have waited long enough to count as a leap.
    pub fn tend(&mut self, current: Option<u64>) -> Option<Held> {
        if self.seen.0 != current {
            self.seen = (current, Instant::now());
        }
        self.held.take_if(|held| held.since.elapsed() >= HOLD_TIME)
    }

    /// Gives the held lines, since no more input will come.
    pub fn finish(&mut self) -> Option<Held> {
        self.held.take()
    }
}

fn named_tick(line: &Line<'_>) -> Option<u64> {
    match line {
        Line::Blank => None,
        Line::Record(record) => Some(record.tick),
        Line::Mark { tick, .. } | Line::Tick(tick) => Some(*tick),
        Line::Other(_, fields) => fields.tick().ok(),
    }
}

/// Whether an earlier tick on this line says nothing about where the server's count is.
fn may_name_the_past(line: &Line<'_>) -> bool {
    matches!(line, Line::Other(name, _) if matches!(&**name, "ban" | "clip" | "receipt" | "console"))
}
