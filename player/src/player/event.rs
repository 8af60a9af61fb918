//! What a player tells the game.

use tickreel_format::{Gap, Mark};

use crate::Record;

/// One step of playback, from [`DemoPlayer::next_event`](crate::DemoPlayer::next_event).
///
/// While [`is_catching_up`](crate::DemoPlayer::is_catching_up), apply events to the state but mute their effects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PlaybackEvent {
    /// Forget the state. The parts of this tick's keyframe, if it has one, come next.
    #[non_exhaustive]
    Reset {
        /// The tick that plays next.
        tick: u64,
    },
    /// Apply a record or a keyframe part.
    Record(Record),
    /// A mark, of any audience.
    Mark(Mark),
    /// All records of this tick have been given, if it had any. A simulation steps here.
    #[non_exhaustive]
    TickEnd {
        /// The tick that has ended.
        tick: u64,
    },
    /// These ticks pass at once, without a `TickEnd`: the game skipped over a minute of them, or they are withheld or
    /// lost.
    #[non_exhaustive]
    Skipped {
        /// The first tick that is skipped.
        first_tick: u64,
        /// The last tick that is skipped.
        last_tick: u64,
    },
    /// Records are missing, so the state may be wrong until the next reset.
    Gap(Gap),
    /// A seek has arrived.
    #[non_exhaustive]
    Seeked {
        /// The state is the one after this tick.
        tick: u64,
    },
    /// The demo's last tick has played. Seeking still works.
    Finished,
}

/// What a player is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaybackStatus {
    /// Elapsed time moves the player on.
    Playing,
    /// Only commands move the player.
    Paused,
    /// The player waits for its source, and time stands still.
    Buffering,
    /// The player has played all that a live demo has so far.
    Waiting,
    /// The player is at the demo's end.
    Finished,
    /// The player has given an error, and gives nothing more until the next seek.
    Failed,
}
