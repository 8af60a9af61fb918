//! The system's ways of asking a process to stop.

use std::process::{Child, Command};

/// The names of signals.
#[cfg(unix)]
pub fn requests() -> &'static [&'static str] {
    &["TERM", "INT"]
}

#[cfg(unix)]
pub fn send(request: &str, child: &Child) {
    let kill = format!("kill -{request} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Names the program that was compiled from `tests/console_event.c`, as `.ci/windows` does.
#[cfg(windows)]
const SENDER: &str = "REEL_CONSOLE_EVENT";

/// The numbers of Ctrl-C, Ctrl-Break, a closing console, logoff and shutdown; none if nothing can send them.
#[cfg(windows)]
pub fn requests() -> &'static [&'static str] {
    if std::env::var_os(SENDER).is_none() {
        tickreel_suite::left_out(&format!("console events, since {SENDER} is not set"));
        return &[];
    }
    &["0", "1", "2", "5", "6"]
}

#[cfg(windows)]
pub fn send(request: &str, child: &Child) {
    let mut sender = Command::new(std::env::var_os(SENDER).unwrap());
    assert!(sender.args([&child.id().to_string(), request]).status().unwrap().success());
}
