//! The recorder's error.

use std::{
    fmt, io,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting, header or channel is outside its limits, or the call makes no sense now.
    Invalid,
    /// The file exists, and is left as it is.
    Exists,
    /// The storage or the operating system failed.
    Io,
    /// The storage fell so far behind that the file's queue overflowed.
    Overflow,
    /// Too many files are being written at once.
    Busy,
    /// One of the recorder's threads has died, or its pump was dropped.
    Stopped,
}

/// Why the recorder could not do something. Its [`source`](std::error::Error::source) is the underlying
/// [`io::Error`], if there is one.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    io_kind: Option<io::ErrorKind>,
    tick: Option<u64>,
    /// Never changed once it is set, so a panic cannot leave it half updated.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), path: None, io_kind: None, tick: None, source: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// The error for a failed operation on the storage or the system. `doing` completes "cannot ...".
    pub(crate) fn io(doing: &str, error: io::Error) -> Self {
        let new = match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Self::new(ErrorKind::Exists, "it already exists, and a demo is never overwritten")
            }
            _ => Self::new(ErrorKind::Io, format!("cannot {doing}: {error}")),
        };
        Self { io_kind: Some(error.kind()), ..new }.with_source(error)
    }

    pub(crate) fn with_source(self, source: io::Error) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(source))), ..self }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    pub(crate) fn at_tick(self, tick: Option<u64>) -> Self {
        Self { tick, ..self }
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file that the error concerns.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The kind of the underlying I/O error, such as [`io::ErrorKind::StorageFull`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_kind
    }

    /// The tick from which a failed file may lack records.
    pub fn tick(&self) -> Option<u64> {
        self.tick
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Quoted, since a path may hold a player's or a map's name.
        if let Some(path) = &self.path {
            write!(f, "{path:?}: ")?;
        }
        f.write_str(&self.message)?;
        self.tick.map_or(Ok(()), |tick| write!(f, " (at tick {tick})"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source.as_ref()?.0)
    }
}
