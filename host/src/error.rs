//! The host's error.

use std::{
    fmt, io,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
};

use tickreel_player::printable;

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown or out of range, or the config or key file cannot be used.
    Config,
    /// The storage or the operating system failed.
    Io,
    /// There is no such demo, hold or case, or no match fits a report.
    NotFound,
    /// Nothing is being recorded, or the recorder could not make the clip.
    Recording,
    /// A request cannot be carried out as it stands, such as a case under a name that is taken.
    Invalid,
    /// The demo is held, or a server is writing it.
    InUse,
}

/// Why the host could not do something. It prints on one line, which is safe for a terminal.
///
/// Its [`source`](std::error::Error::source) is the underlying error, such as an [`io::Error`], if there is one. Two
/// errors are equal if they have the same kind and message.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    /// Never changed once it is set, so a panic cannot leave it half updated.
    source: Option<Arc<AssertUnwindSafe<Source>>>,
}

type Source = Box<dyn std::error::Error + Send + Sync>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: printable(&message.to_string()).into_owned(), path: None, source: None }
    }

    /// Makes the argument for `map_err` on a file operation. `doing` completes "cannot ...".
    pub(crate) fn io<'a>(doing: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| {
            let message = format!("{}: cannot {doing}: {error}", path.display());
            Self::new(ErrorKind::Io, message).with_path(path).with_source(error)
        }
    }

    /// For a file that the recorder could not write.
    pub(crate) fn of_file(error: tickreel_recorder::Error) -> Self {
        Self { path: error.path().map(Into::into), ..Self::new(ErrorKind::Io, &error) }.with_source(error)
    }

    /// The message is not changed, so it should name the path itself.
    pub(crate) fn with_path(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Puts what the error has led to in front of its message.
    pub(crate) fn prefixed(self, outcome: &str) -> Self {
        Self { message: format!("{}: {}", printable(outcome), self.message), ..self }
    }

    pub(crate) fn with_source(self, source: impl Into<Source>) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(source.into()))), ..self }
    }

    /// Whether the cause is that a disk or a quota has no bytes or inodes left.
    pub(crate) fn is_disk_full(&self) -> bool {
        let cause = self.source.as_ref().and_then(|source| source.0.downcast_ref::<io::Error>());
        cause.is_some_and(|cause| matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or folder that the error concerns, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.source.as_ref()?.0)
    }
}
