//! This crate's error.

use std::{
    error::Error as StdError,
    fmt, io,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A URL, token, address or AWS variable cannot be used.
    Config,
    /// A file on this machine cannot be read or written.
    Io,
    /// A server cannot be reached, or has refused. Trying later may help.
    Remote,
    /// The destination holds other bytes under the same name.
    Conflict,
}

/// Why something could not be read, served or uploaded.
///
/// The message is complete by itself, and [`source`](StdError::source) gives the underlying error if there is one.
/// Neither holds a token, a key or a URL's query. Two errors are equal if their kinds and messages are.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    /// `Arc` keeps the error `Clone`, and `AssertUnwindSafe` keeps it unwind safe: the source is only ever read.
    source: Option<Arc<AssertUnwindSafe<Box<dyn StdError + Send + Sync>>>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), path: None, source: None }
    }

    pub(crate) fn config(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    #[cfg(feature = "push")]
    pub(crate) fn remote(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Remote, message)
    }

    /// An error with the message and source `source`, which must hold no secret: see [`root_cause`].
    pub(crate) fn caused_by(kind: ErrorKind, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let source = source.into();
        Self { kind, message: source.to_string(), path: None, source: Some(Arc::new(AssertUnwindSafe(source))) }
    }

    /// Puts `what_failed` and a colon in front of the message.
    pub(crate) fn context(self, what_failed: impl fmt::Display) -> Self {
        Self { message: format!("{what_failed}: {}", self.message), ..self }
    }

    /// Records the path or URL, and leaves the message as it is.
    pub(crate) fn at(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    #[cfg(any(feature = "push", feature = "serve"))]
    pub(crate) fn unreadable_folder(folder: &Path, source: io::Error) -> Self {
        Self::caused_by(ErrorKind::Config, source)
            .context("cannot read this folder")
            .context(folder.display())
            .at(folder)
    }

    /// The category of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file, folder or URL that the error is about, if there is one. A URL is given without its query.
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

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some(self.source.as_ref()?.0.as_ref())
    }
}

/// The message of the innermost cause of an HTTP or S3 library's error.
///
/// Only this text may be kept. The outer errors say only that a request failed, and repeat its URL, which may be signed.
pub(crate) fn root_cause(mut error: &dyn StdError) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}

/// The error for a remote file that was replaced while it was being read.
pub(crate) fn changed() -> io::Error {
    io::Error::other("it has changed on the server since it was opened")
}
