//! The crate's error.

use std::fmt;

use tickreel_player::printable;

/// Whatever a game's own code fails with.
pub type GameError = Box<dyn std::error::Error + Send + Sync>;

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The replayed game did something other than the recorded one.
    Diverged,
    /// A keyframe gives a different state than playing the records before it.
    WrongKeyframe,
    /// Another build of the game recorded the demo.
    BuildMismatch,
    /// The demo lacks what the call needs: a seed, a start, a tape, keyframes, or ticks that are lost or withheld.
    Missing,
    /// A demo or a folder cannot be read, or a demo holds data that no recorder writes.
    Unreadable,
    /// The game could not save its state, or could not use what the demo holds.
    Game,
    /// Some demos failed in [`replay_folder`](crate::replay_folder).
    Regressions,
}

/// What went wrong, and on which tick. `{:?}` prints the same as `{}`, so that `unwrap` in a test reads well.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    tick: Option<u64>,
    parts: Vec<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), tick: None, parts: Vec::new() }))
    }

    pub(crate) fn at(kind: ErrorKind, tick: u64, cause: impl fmt::Display) -> Self {
        let message = format!("at tick {}, {}", Count(tick), printable(&cause.to_string()));
        Self(Box::new(Details { kind, message, tick: Some(tick), parts: Vec::new() }))
    }

    /// An error whose message is `start`, the tick, and the names of the first few `parts` that differ.
    pub(crate) fn in_parts(kind: ErrorKind, start: &str, tick: u64, parts: Vec<String>) -> Self {
        let names: Vec<_> = parts.iter().take(8).map(|part| format!("\"{}\"", printable(part))).collect();
        let more = if parts.len() > names.len() { " and more" } else { "" };
        let message = format!("{start} at tick {} in {}{more}", Count(tick), names.join(", "));
        Self(Box::new(Details { kind, message, tick: Some(tick), parts }))
    }

    /// Wraps an error from the game's code. An [`Error`] that the game only passed on is returned as it is.
    pub(crate) fn of_game(tick: u64, error: GameError) -> Self {
        error.downcast().map_or_else(|error| Self::at(ErrorKind::Game, tick, error), |ours| *ours)
    }

    /// Appends `more` to the message.
    pub(crate) fn and(mut self, more: impl fmt::Display) -> Self {
        self.0.message += &more.to_string();
        self
    }

    /// The error's category.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first tick that the error concerns.
    pub fn tick(&self) -> Option<u64> {
        self.0.tick
    }

    /// The names of the state parts that differ, or the name of the tape's input or output.
    pub fn parts(&self) -> &[String] {
        &self.0.parts
    }
}

impl From<tickreel_player::Error> for Error {
    fn from(error: tickreel_player::Error) -> Self {
        let is_build = error.kind() == tickreel_player::ErrorKind::BuildMismatch;
        let mut ours =
            Self::new(if is_build { ErrorKind::BuildMismatch } else { ErrorKind::Unreadable }, error.to_string());
        ours.0.tick = error.tick();
        ours
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A number that prints with thousands separators, as `1,842`.
pub(crate) struct Count(pub u64);

impl Count {
    /// The number with its noun: `1 tick`, `2 ticks`.
    pub fn of(self, noun: &str) -> String {
        format!("{self} {noun}{}", if self.0 == 1 { "" } else { "s" })
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => write!(f, "{}", self.0),
            number => write!(f, "{},{:03}", Count(number / 1000), number % 1000),
        }
    }
}
