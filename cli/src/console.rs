//! The standard streams. `println!` and `eprintln!` are not used, since they panic on a closed pipe.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufWriter, StdoutLock, Write},
    path::Path,
};

use serde::Serialize;
use tickreel_player::printable;

use crate::{failure::Failure, progress};

pub type Stdout = BufWriter<StdoutLock<'static>>;

/// Buffered standard output. Flush it, or a failed write goes unnoticed.
pub fn stdout() -> Stdout {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Prints a command's result. A broken pipe is passed over, so that the command keeps its own exit code.
pub fn print(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = stdout();
    match write(&mut out).and_then(|()| out.flush()).map_err(Failure::stdout) {
        Err(failure) if !failure.is_broken_pipe() => Err(failure),
        _ => Ok(()),
    }
}

/// Prints lines for people, each made safe for a terminal.
pub fn print_lines(lines: &[String]) -> Result<(), Failure> {
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))
}

/// Prints a value as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    print(|out| tickreel_text::json::write_line(out, value))
}

/// Writes one line to standard error, made safe for a terminal.
pub fn note(message: impl Display) {
    let line = format!("{}\n", printable(&message.to_string()));
    // There is nowhere left to say that this failed.
    let _ = progress::suspend(|| io::stderr().write_all(line.as_bytes()));
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Warns about a file.
pub fn warn_of(path: &Path, message: impl Display) {
    warn(format_args!("{}: {message}", path.display()));
}

/// The size of what a standard stream is redirected to, if that is a regular file.
#[cfg(not(windows))]
pub fn file_size(stream: impl std::os::fd::AsFd) -> Option<u64> {
    regular_size(&stream.as_fd().try_clone_to_owned().ok()?.into())
}

/// The size of what a standard stream is redirected to, if that is a regular file.
#[cfg(windows)]
pub fn file_size(stream: impl std::os::windows::io::AsHandle) -> Option<u64> {
    regular_size(&stream.as_handle().try_clone_to_owned().ok()?.into())
}

fn regular_size(file: &File) -> Option<u64> {
    file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len())
}
