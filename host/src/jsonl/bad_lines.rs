//! Logs bad lines without flooding the log.

use std::time::Instant;

use tickreel_text::printable;

use crate::event::QUIET_TIME;

/// Logs the first bad line, and then one a minute with a count.
pub(super) struct BadLines {
    /// What was done with these lines, such as "skipped".
    fate: &'static str,
    logged_at: Option<Instant>,
    suppressed: u64,
    /// The number of the last bad line, and what is wrong with it.
    last: (u64, String),
}

impl BadLines {
    pub fn new(fate: &'static str) -> Self {
        Self { fate, logged_at: None, suppressed: 0, last: (0, String::new()) }
    }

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
        let Self { fate, last: (number, cause), .. } = &*self;
        match self.suppressed {
            0 => return,
            1 => tracing::warn!(target: "tickreel", "line {number} is {fate}: {cause}"),
            count => {
                tracing::warn!(target: "tickreel", "{count} more lines are {fate}; the last is line {number}: {cause}")
            }
        }
        self.suppressed = 0;
        self.logged_at = Some(Instant::now());
    }
}
