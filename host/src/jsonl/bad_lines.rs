//! Logs skipped lines without flooding the log.

use std::time::Instant;

use tickreel_text::printable;

use crate::event::QUIET_TIME;

/// Logs the first bad line, and then one a minute with a count.
#[derive(Default)]
pub(super) struct BadLines {
    logged_at: Option<Instant>,
    suppressed: u64,
    /// The number of the last bad line, and what is wrong with it.
    last: (u64, String),
}

impl BadLines {
    pub fn add(&mut self, number: u64, cause: &str) {
        self.suppressed += 1;
        // The cause can quote the line, and so a player's text.
        self.last = (number, printable(cause).into());
        self.tend();
    }

    pub fn tend(&mut self) {
        if self.logged_at.is_none_or(|logged_at| logged_at.elapsed() >= QUIET_TIME) {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let (number, cause) = &self.last;
        match std::mem::take(&mut self.suppressed) {
            0 => return,
            1 => tracing::warn!(target: "tickreel", "line {number} is skipped: {cause}"),
            count => {
                tracing::warn!(target: "tickreel", "{count} more lines are skipped; the last is line {number}: {cause}")
            }
        }
        self.logged_at = Some(Instant::now());
    }
}
