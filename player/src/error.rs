//! The player's error.

use std::{
    fmt, io,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
};

use tickreel_format::raw::Fault;

use crate::part::name_of;

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io,
    /// The source does not have the bytes yet. Try again.
    NotReady,
    /// The file is not a demo.
    NotADemo,
    /// The demo needs a later version of this library.
    NewerFormat,
    /// The demo ends inside its header, so there is nothing to read.
    Unfinished,
    /// The demo's bytes break the format or its hashes.
    Damaged,
    /// Another build of the game recorded the demo.
    BuildMismatch,
    /// The demo holds none of the ticks that were asked for.
    OutOfRange,
    /// A payload is not the value that was asked for.
    Payload,
    /// The call takes one file, and was given a match of several parts.
    SeveralParts,
}

/// Why a demo could not be read, and where.
///
/// If an [`io::Error`] caused it, [`source`](std::error::Error::source) gives that. Two errors are equal if their kind,
/// cause, tick and offset are, so the same damage in two copies of a file compares equal.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

/// Boxed, so that the result that comes with every record fits in registers.
#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    tick: Option<u64>,
    offset: Option<u64>,
    path: Option<PathBuf>,
    /// The `Arc` keeps the error `Clone`. It stays unwind safe too, since nothing here changes the I/O error.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, cause: cause.into(), tick: None, offset: None, path: None, source: None }))
    }

    /// An [`ErrorKind::Payload`], for a game that cannot use what it finds at this tick.
    pub fn payload(cause: impl Into<String>, tick: Option<u64>) -> Self {
        let mut error = Self::new(ErrorKind::Payload, cause);
        error.0.tick = tick;
        error
    }

    pub(crate) fn fault(fault: Fault, tick: Option<u64>, offset: u64) -> Self {
        let mut error = match fault.newer {
            true => Self::new(ErrorKind::NewerFormat, fault.message),
            false => Self::new(ErrorKind::Damaged, fault.message).at_offset(offset),
        };
        error.0.tick = tick;
        error
    }

    /// `doing` completes "cannot ...".
    pub(crate) fn io(doing: &str, source: io::Error) -> Self {
        let kind = if source.kind() == io::ErrorKind::WouldBlock { ErrorKind::NotReady } else { ErrorKind::Io };
        let mut error = Self::new(kind, format!("cannot {doing}: {source}"));
        error.0.source = Some(Arc::new(AssertUnwindSafe(source)));
        error
    }

    /// Whether the source failed to give the bytes. Such an error says nothing about what the file holds.
    pub(crate) fn is_read_failure(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Io | ErrorKind::NotReady)
    }

    pub(crate) fn no_parts() -> Self {
        Self::new(ErrorKind::NotADemo, "no part was given")
    }

    /// Notes the file, and names it in the message: in a match of several parts, the offset means nothing without it.
    pub(crate) fn in_part(mut self, path: &Path) -> Self {
        self.0.cause = format!("{}, in {}", self.0.cause, name_of(path));
        self.in_file(path)
    }

    /// Notes the file, unless one is noted already. An empty path stands for a source without a name.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        if self.0.path.is_none() && !path.as_os_str().is_empty() {
            self.0.path = Some(path.into());
        }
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

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// The tick that the error concerns. For damage, this is the first tick that may be affected: as a rule the start of
    /// a segment, since a changed chunk may show only at the segment's end.
    pub fn tick(&self) -> Option<u64> {
        self.0.tick
    }

    /// The place in the file, in bytes.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The file that the error concerns, if that was given by its path or as a [`PartSource`](crate::PartSource) of a
    /// match.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind(), self.cause(), self.tick(), self.offset())
            == (other.kind(), other.cause(), other.tick(), other.offset())
    }
}

impl Eq for Error {}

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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0.source.as_ref()?.0)
    }
}
