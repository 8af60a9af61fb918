//! The time as the host's state machines are given it. They never read a clock themselves.

use std::time::Duration;

use tickreel_recorder::TickRate;

/// One moment, in game time and in real time.
#[derive(Clone, Copy)]
pub(super) struct Now {
    /// The demo's current tick; `None` before a recording's first.
    pub tick: Option<u64>,
    pub rate: TickRate,
    /// Steady time since the host started. Setting the system's clock does not move it.
    pub time: Duration,
}

/// The end of a wait. It is reached by game time or by real time, whichever comes first, so that it works both for a
/// server that has stopped ticking and for one that runs faster than real time.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    tick: u64,
    time: Duration,
}

impl Now {
    pub fn after(self, wait: Duration) -> Deadline {
        Deadline {
            tick: self.tick.unwrap_or(0).saturating_add(self.rate.ticks_in(wait)),
            time: self.time.saturating_add(wait),
        }
    }

    pub fn has_reached(self, deadline: Deadline) -> bool {
        self.tick >= Some(deadline.tick) || self.time >= deadline.time
    }
}
