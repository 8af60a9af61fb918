//! How a command ends.

use std::{fmt::Display, io, path::Path, process::ExitCode};

use tickreel_player::{Error, ErrorKind};
use tickreel_review::export::ExportError;

use crate::console;

/// The exit codes that every command shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The demo is damaged, or a requested check fails.
    Rejected = 1,
    /// Bad usage or input, or a file that cannot be read or written.
    Unusable = 2,
    /// Only from `verify`: what is there holds, but something is missing.
    Incomplete = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command stopped early.
#[derive(Debug)]
pub struct Failure {
    exit: Exit,
    message: Option<String>,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: Some(message.to_string()) }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Exit::Unusable, message)
    }

    /// A file cannot be used.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::usage(format_args!("{}: {cause}", path.display()))
    }

    /// A function for `map_err` that makes a [`Failure::file`] of this path.
    pub fn at<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::file(path, cause)
    }

    /// A demo cannot be read, or not all of it.
    pub fn demo(path: &Path, error: &Error) -> Self {
        let exit = if error.kind() == ErrorKind::Damaged { Exit::Rejected } else { Exit::Unusable };
        Self { exit, ..Self::file(path, error) }
    }

    /// A zip cannot be opened as an export.
    pub fn export(path: &Path, error: &ExportError) -> Self {
        let exit = if matches!(error, ExportError::Damaged { .. }) { Exit::Rejected } else { Exit::Unusable };
        Self { exit, ..Self::file(path, error) }
    }

    /// The system refuses to start a thread.
    pub fn thread(error: io::Error) -> Self {
        Self::usage(format_args!("cannot start a thread: {error}"))
    }

    /// Writing the output failed. A reader that has seen enough, like `head`, ends the command quietly, with 0.
    pub fn stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self { exit: Exit::Success, message: None },
            _ => Self::usage(format_args!("cannot write to standard output: {error}")),
        }
    }

    pub fn exit(&self) -> Exit {
        self.exit
    }

    pub fn is_broken_pipe(&self) -> bool {
        self.message.is_none()
    }

    /// Prints what went wrong, and returns the exit code.
    pub fn report(self) -> Exit {
        if let Some(message) = self.message {
            console::note(format_args!("error: {message}"));
        }
        self.exit
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.as_deref().unwrap_or_default())
    }
}
