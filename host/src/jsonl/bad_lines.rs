//! Logs skipped lines without flooding the log.

use std::time::Instant;

use crate::event::QUIET_TIME;

/// Logs the first bad line, and then one a minute with a count.
#[derive(Default)]
pub(super) struct BadLines {
    told_at: Option<Instant>,
    untold: u64,
    last: (u64, String),
}

impl BadLines {
    pub fn add(&mut self, number: u64, cause: &str) {
        (self.untold, self.last) = (self.untold + 1, (number, cause.into()));
        self.tend();
    }

    pub fn tend(&mut self) {
        if self.told_at.is_none_or(|told_at| told_at.elapsed() >= QUIET_TIME) {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let (number, cause) = &self.last;
        match std::mem::take(&mut self.untold) {
            0 => return,
            1 => tracing::warn!(target: "tickreel", "line {number} is skipped: {cause}"),
            count => {
                tracing::warn!(target: "tickreel", "{count} more lines are skipped; the last is line {number}: {cause}")
            }
        }
        self.told_at = Some(Instant::now());
    }
}
