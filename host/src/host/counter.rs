//! Follows the game's tick counter, and decides which of the demo's ticks each of the game's goes on.
//!
//! A demo's ticks only rise. A game's may repeat (rollback), come late, or start again.

#[cfg(test)]
#[path = "../../tests/unit/counter.rs"]
mod tests;

use std::time::Duration;

use tickreel_recorder::TickRate;

/// The furthest that a tick may jump ahead, and the highest tick in JSON Lines. After a wild tick, such as -1 cast to
/// unsigned, the demo's ticks would have no room to go on rising.
pub(crate) const TICK_MAX: u64 = 1 << 53;
/// A tick that is at most this far back is late. Rollback netcode goes back by a fraction of this.
const LATE_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) struct Counter {
    late_ticks: u64,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Unstarted,
    Counting(Count),
    /// The last tick was far back. The next one shows whether it was late, or the first of a new count.
    Doubting {
        count: Count,
        low_tick: u64,
    },
    /// The last tick began a new count. If the next one carries on from the `old` count, that was a stray tick.
    Restarted {
        count: Count,
        old: Count,
    },
}

/// The highest tick of a count so far, as the game and as the demo number it.
#[derive(Clone, Copy)]
struct Count {
    game: u64,
    demo: u64,
}

/// What to do with a tick of the game's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Begin this tick of the demo.
    Next(u64),
    /// Stay on the current tick, which is this one.
    Same,
    /// Stay on the current tick: this one is a little way back.
    Late,
    /// Stay on the current tick: this one is far back, and the next one will show why.
    Doubtful,
    /// Stay on the current tick: this one is too far ahead.
    Wild,
    /// From here on, the demo numbers the game's ticks in another way. `from` is the game's tick before, and `demo`
    /// what the demo calls this one, which it may have begun already.
    Renumber { from: u64, demo: u64 },
}

impl Counter {
    pub fn new(rate: TickRate) -> Self {
        Self { late_ticks: rate.ticks_in(LATE_TIME), state: State::Unstarted }
    }

    /// The tick that was far back, while it is open whether it was late.
    pub fn doubtful_tick(&self) -> Option<u64> {
        match self.state {
            State::Doubting { low_tick, .. } => Some(low_tick),
            _ => None,
        }
    }

    /// Takes the game's `tick`. `begun` is the demo's current tick, which is ahead of the game's if the host had to end
    /// a tick itself. `is_fresh` says that the tick comes with a keyframe or a map change.
    #[inline]
    pub fn step(&mut self, tick: u64, begun: u64, is_fresh: bool) -> Step {
        match self.state {
            State::Unstarted => {
                self.state = State::Counting(Count { game: tick, demo: tick });
                Step::Next(tick)
            }
            State::Counting(count) => self.follow(count, tick, begun, is_fresh),
            State::Doubting { low_tick, .. } if tick == low_tick && !is_fresh => Step::Same,
            State::Doubting { count, low_tick } => {
                let back = count.game.saturating_sub(tick);
                if back <= self.late_ticks && back < tick.abs_diff(low_tick) {
                    return self.follow(count, tick, begun, is_fresh);
                }
                // The new count began at `low_tick`, which keeps its place although its records went on the tick before.
                self.restart(count, tick, begun.saturating_add(tick.saturating_sub(low_tick)))
            }
            State::Restarted { count, .. } if tick == count.game => Step::Same,
            State::Restarted { count, old } => {
                let carries_on = tick.checked_sub(old.game).is_some_and(|ahead| ahead <= self.late_ticks);
                if !carries_on || tick.saturating_sub(count.game) <= self.late_ticks {
                    return self.follow(count, tick, begun, is_fresh);
                }
                // As a leap in the new count, this tick would add time that never passed, and empty the ring.
                let demo = old.demo.saturating_add(tick - old.game);
                self.state = State::Counting(Count { game: tick, demo });
                Step::Renumber { from: count.game, demo }
            }
        }
    }

    #[inline]
    fn follow(&mut self, count: Count, tick: u64, begun: u64, is_fresh: bool) -> Step {
        self.state = State::Counting(count);
        let Some(ahead) = tick.checked_sub(count.game) else {
            return if is_fresh {
                self.restart(count, tick, begun)
            } else if count.game - tick <= self.late_ticks {
                Step::Late
            } else {
                self.state = State::Doubting { count, low_tick: tick };
                Step::Doubtful
            };
        };
        let Some(demo) = count.demo.checked_add(ahead).filter(|_| ahead <= TICK_MAX) else { return Step::Wild };
        self.state = State::Counting(Count { game: tick, demo });
        if demo > begun {
            Step::Next(demo)
        } else if ahead == 0 || (demo == begun && !is_fresh) {
            // If the host has begun this very tick, that matters only to a keyframe, which must come first on its tick.
            Step::Same
        } else {
            self.restart(count, tick, begun)
        }
    }

    /// Begins a new count, in which `tick` comes right after the demo's tick `after`.
    #[cold]
    fn restart(&mut self, old: Count, tick: u64, after: u64) -> Step {
        let Some(demo) = after.checked_add(1) else { return Step::Wild };
        self.state = State::Restarted { count: Count { game: tick, demo }, old };
        Step::Renumber { from: old.game, demo }
    }
}
