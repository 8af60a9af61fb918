//! Whether a served bucket answers.

use std::{
    io,
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::serve::lock;

/// At most one failed read is logged in this time, since an outage fails every read.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Health(Mutex<State>);

#[derive(Default)]
struct State {
    /// Whether listing fails. Reads then fail at once, so that they do not tie up the threads that read.
    is_down: bool,
    last_outage: Option<Instant>,
    last_logged: Option<Instant>,
}

/// The error that the rest of the site gets. S3's own words go only to the log, so that they cannot reach a visitor.
pub(super) fn outage() -> io::Error {
    io::Error::new(io::ErrorKind::NotConnected, "the storage does not answer")
}

impl Health {
    pub(super) fn check(&self) -> io::Result<()> {
        if lock(&self.0).is_down { Err(self.note_outage()) } else { Ok(()) }
    }

    /// Fails if the bucket is down, or anything has failed since `start` because the bucket did not answer.
    pub fn check_since(&self, start: Instant) -> io::Result<()> {
        let state = lock(&self.0);
        if state.is_down || state.last_outage.is_some_and(|last| last >= start) { Err(outage()) } else { Ok(()) }
    }

    pub(super) fn set_down(&self, is_down: bool) {
        lock(&self.0).is_down = is_down;
    }

    /// Notes that something fails for want of an answer, and returns its error.
    pub(super) fn note_outage(&self) -> io::Error {
        lock(&self.0).last_outage = Some(Instant::now());
        outage()
    }

    pub(super) fn log_failed_read(&self, url: &str, error: &io::Error) {
        let mut state = lock(&self.0);
        if state.last_logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            state.last_logged = Some(Instant::now());
            drop(state);
            tracing::warn!(target: "tickreel", "{url}: cannot read it: {error}");
        }
    }
}
