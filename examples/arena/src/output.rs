//! The command's output.

use std::{
    env,
    fmt::Display,
    io::{self, ErrorKind, IsTerminal, Write},
    path::Path,
};

use arena::Error;

/// Prints a line. If the reader has gone, the run still finishes its files and its exit code still counts.
pub fn line(text: impl Display) -> Result<(), Error> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print: {error}").into()),
        _ => Ok(()),
    }
}

/// Prints a line under a heading, which may be empty to go on under the last.
pub fn step(heading: &str, text: impl Display) -> Result<(), Error> {
    let styled = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
    let (on, off) = if styled { ("\x1b[1;32m", "\x1b[0m") } else { ("", "") };
    line(format_args!("{on}{heading:>10}{off}  {text}"))
}

/// Game time as minutes and seconds.
pub fn clock(seconds: u64) -> String {
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

pub fn size(bytes: u64) -> String {
    match bytes.div_ceil(1024) {
        kib @ ..1024 => format!("{kib} KiB"),
        kib => format!("{:.1} MiB", kib as f64 / 1024.0),
    }
}

/// A path as one word of a command line that can be pasted.
pub fn argument(path: &Path) -> String {
    let text = path.display().to_string();
    let text = if text.starts_with('-') { format!("./{text}") } else { text };
    if text.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c) || c == std::path::MAIN_SEPARATOR) {
        text
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
