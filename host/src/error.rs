//! The host's error.

use std::{fmt, io, path::Path};

use tickreel_player::printable;

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown or out of range, or the config or key file cannot be used.
    Config,
    /// The storage or the operating system failed.
    Io,
    /// There is no such demo or hold.
    NotFound,
    /// Nothing is being recorded, or the recorder could not make the clip.
    Recording,
}

/// Why the host could not do something. It prints on one line, which is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: printable(&message.to_string()).into_owned() }
    }

    /// For `map_err`. `doing` completes "cannot ...".
    pub(crate) fn io<'a>(doing: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Self::new(ErrorKind::Io, format_args!("{}: cannot {doing}: {error}", path.display()))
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
