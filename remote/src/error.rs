//! This crate's error.

use std::{fmt, io};

/// What sort of [`Error`] it is.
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

/// Why something could not be read, served or uploaded. It never holds a token or a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn config(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn remote(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Remote, message)
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The innermost cause. The outer ones say only that a request failed, and repeat its URL, which may be signed.
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}

pub(crate) fn changed() -> io::Error {
    io::Error::other("it has changed on the server since it was opened")
}
