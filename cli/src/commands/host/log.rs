//! The log on standard error.

use std::time::{Duration, Instant};

use tickreel_player::printable;

use super::outbox::{Outbox, Worth};

const QUIET_TIME: Duration = Duration::from_secs(60);

/// Sends what is logged through `tracing` to `outbox`.
pub fn install(outbox: Outbox) {
    crate::log::install(move |is_trouble, line| {
        outbox.push(if is_trouble { Worth::News } else { Worth::Reply }, format!("{}\n", printable(&line)));
    });
}

/// Logs the first bad line, and then one a minute with a count.
#[derive(Default)]
pub struct BadLines {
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
            1 => tracing::warn!("line {number} is skipped: {cause}"),
            count => tracing::warn!("{count} more lines are skipped; the last is line {number}: {cause}"),
        }
        self.told_at = Some(Instant::now());
    }
}
