//! The log on standard error.

use std::{
    fmt,
    time::{Duration, Instant},
};

use tickreel_player::printable;
use tracing::{
    Event, Level, Metadata, Subscriber,
    field::Field,
    span::{Attributes, Id, Record},
};

use super::outbox::{Outbox, Worth};

const QUIET_TIME: Duration = Duration::from_secs(60);

/// Sends what is logged through `tracing` to `outbox`.
pub fn install(outbox: Outbox) {
    // It fails only if there is a subscriber already.
    let _ = tracing::subscriber::set_global_default(Log(outbox));
}

struct Log(Outbox);

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                message = format!("{value:?}");
            }
        });
        let (prefix, worth) = match *event.metadata().level() {
            Level::ERROR => ("error: ", Worth::News),
            Level::WARN => ("warning: ", Worth::News),
            _ => ("", Worth::Reply),
        };
        self.0.push(worth, format!("{prefix}{}\n", printable(&message)));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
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
