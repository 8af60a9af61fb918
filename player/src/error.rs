//! The player's error.

use std::{fmt, io, path::Path};

use tickreel_format::raw::Fault;

use crate::part::name_of;

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io,
    /// The source does not have the bytes yet. Try again.
    NotReady,
    /// It is not a demo.
    NotADemo,
    /// It needs a later version of this library.
    NewerFormat,
    /// It ends inside its header, so there is nothing to read.
    Unfinished,
    /// Its bytes break the format or its hashes.
    Damaged,
    /// Another build of the game recorded it.
    BuildMismatch,
    /// The demo holds none of the ticks that were asked for.
    OutOfRange,
    /// A payload is not the value that was asked for.
    Payload,
    /// It takes one file, and was given a match of several parts.
    SeveralParts,
}

/// Why a demo could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

/// Boxed, so that the result that comes with every record fits in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    cause: String,
    tick: Option<u64>,
    offset: Option<u64>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, cause: cause.into(), tick: None, offset: None }))
    }

    /// An [`ErrorKind::Payload`], for a game that cannot use what it finds at this tick.
    pub fn payload(cause: impl Into<String>, tick: Option<u64>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Payload, cause: cause.into(), tick, offset: None }))
    }

    pub(crate) fn fault(fault: Fault, tick: Option<u64>, offset: u64) -> Self {
        let kind = if fault.newer { ErrorKind::NewerFormat } else { ErrorKind::Damaged };
        Self(Box::new(Details {
            kind,
            cause: fault.message.into_owned(),
            tick,
            offset: (!fault.newer).then_some(offset),
        }))
    }

    /// `doing` completes "cannot ...".
    pub(crate) fn io(doing: &str, error: &io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::WouldBlock { ErrorKind::NotReady } else { ErrorKind::Io };
        Self::new(kind, format!("cannot {doing}: {error}"))
    }

    pub(crate) fn no_parts() -> Self {
        Self::new(ErrorKind::NotADemo, "no part was given")
    }

    /// Names the file that the offset counts in.
    pub(crate) fn in_part(mut self, path: &Path) -> Self {
        self.0.cause = format!("{}, in {}", self.0.cause, name_of(path));
        self
    }

    pub(crate) fn at_tick(mut self, tick: u64) -> Self {
        self.0.tick = Some(tick);
        self
    }

    pub(crate) fn at_offset(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// The tick that it concerns; for damage, the first that is in doubt.
    pub fn tick(&self) -> Option<u64> {
        self.0.tick
    }

    /// The place in the file, in bytes.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.kind == ErrorKind::Damaged {
            f.write_str("the demo is damaged: ")?;
        }
        f.write_str(&self.0.cause)?;
        match (self.0.tick, self.0.offset) {
            (Some(tick), Some(offset)) => write!(f, " (tick {tick}, byte {offset})"),
            (Some(tick), None) => write!(f, " (tick {tick})"),
            (None, Some(offset)) => write!(f, " (byte {offset})"),
            (None, None) => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
