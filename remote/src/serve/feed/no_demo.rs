//! Tells a file that is no demo from one that is missing. A visitor gets "not found" for both.

use std::{fmt, io};

use tickreel_player::{Error, ErrorKind};

/// The cause of a `NotFound` error for a file that could be read, and is no demo. Trying it again is of no use.
#[derive(Debug)]
pub struct NoDemo;

impl NoDemo {
    /// What to make of a failure to open a file as a demo.
    pub fn unless_unreadable(error: Error) -> io::Error {
        match error.kind() {
            ErrorKind::Io | ErrorKind::NotReady => io::Error::other(error),
            _ => io::Error::new(io::ErrorKind::NotFound, Self),
        }
    }

    pub fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

impl fmt::Display for NoDemo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is not a demo")
    }
}

impl std::error::Error for NoDemo {}
