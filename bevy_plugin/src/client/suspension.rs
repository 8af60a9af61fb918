//! Decides in which frames inputs and screenshots are left out.

use std::{fmt, time::Duration};

/// How long a suspension outlasts its cause. The last keys of a password come in the frame that closes its field, a dialog
/// takes a moment to fade, and a system of the fixed schedule does not run in every frame.
const AFTERMATH: Duration = Duration::from_millis(500);

/// Why inputs and screenshots are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Game,
    TextField,
    Replay,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::Game => "the game has suspended them",
            Self::TextField => "a text field has the focus",
            Self::Replay => "a replay is being watched",
        };
        write!(f, "(no inputs or screenshots: {cause})")
    }
}

#[derive(Default)]
pub(super) struct Suspension {
    /// The last cause, and when it last held.
    last: Option<(Cause, Duration)>,
    /// Whether a cause held in the previous frame. One frame can be longer than the whole aftermath.
    held_before: bool,
}

impl Suspension {
    /// Why the last frame was suspended, if it was.
    pub fn cause(&self) -> Option<Cause> {
        self.last.map(|(cause, _)| cause)
    }

    /// Moves on to a frame in which this cause holds.
    pub fn update(&mut self, cause: Option<Cause>, now: Duration) {
        let held_before = std::mem::replace(&mut self.held_before, cause.is_some());
        match cause {
            Some(cause) => self.last = Some((cause, now)),
            None => _ = self.last.take_if(|(_, at)| !held_before && now.saturating_sub(*at) >= AFTERMATH),
        }
    }
}
