//! A `tracing` subscriber that turns the libraries' log events into lines, for the command and the C library.

use std::fmt;

use tracing::{
    Event, Level, Metadata, Subscriber,
    field::Field,
    span::{Attributes, Id, Record},
};

/// Calls `write` with each line that tickreel's own crates log, and with whether it is a warning or an error.
pub fn install(write: impl Fn(bool, String) + Send + Sync + 'static) {
    // This fails only if there is a subscriber already.
    let _ = tracing::subscriber::set_global_default(Log(write));
}

struct Log<F>(F);

impl<F: Fn(bool, String) + Send + Sync + 'static> Subscriber for Log<F> {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::INFO && metadata.target().starts_with("tickreel")
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                message = format!("{value:?}");
            }
        });
        let prefix = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        self.0(!prefix.is_empty(), format!("{prefix}{message}"));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
