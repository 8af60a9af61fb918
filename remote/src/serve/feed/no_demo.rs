//! Tells a file that is no server's demo from one that is missing. The public gets "not found" for both.

use std::{fmt, io};

use tickreel_player::{Error, ErrorKind, Header, client::is_client};

/// The cause of a `NotFound` error for a file that could be read, and is not served. Trying it again is of no use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoDemo {
    /// A player's own recording, which is private and must not pass for a server's match.
    Client,
    Other,
}

impl NoDemo {
    /// What to make of a failure to open a file as a demo.
    pub fn unless_unreadable(error: Error) -> io::Error {
        match error.kind() {
            ErrorKind::Io | ErrorKind::NotReady => io::Error::other(error),
            _ => io::Error::new(io::ErrorKind::NotFound, Self::Other),
        }
    }

    /// Fails for a client's recording. Whatever opens a served file as a demo must call this.
    pub fn check(header: &Header) -> io::Result<()> {
        if is_client(header) { Err(io::Error::new(io::ErrorKind::NotFound, Self::Client)) } else { Ok(()) }
    }

    pub fn cause_of(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

impl fmt::Display for NoDemo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "it is a client's recording, and not a server's match",
            Self::Other => "it is not a demo",
        })
    }
}

impl std::error::Error for NoDemo {}
