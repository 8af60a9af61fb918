//! Copies the game's log into the client's recording.

use std::{
    fmt::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::{
    log::{
        BoxedLayer, Level,
        tracing::{
            self, Subscriber,
            field::{Field, Visit},
        },
        tracing_subscriber::{Layer, layer::Context},
    },
    prelude::*,
};

use super::lines::{LINE_BYTES_MAX, Lines};

/// The layer that copies the log into the client's recording: `LogPlugin { custom_layer: log_layer, ..default() }`.
///
/// It copies what passes the log's filter at the levels `INFO`, `WARN` and `ERROR`. It never copies `DEBUG` or `TRACE`, at
/// which libraries log keystrokes and packets. To keep more out, wrap it with `Layer::with_filter`. To use it beside a
/// layer of your own, return both in a `Vec`.
pub fn log_layer(app: &mut App) -> Option<BoxedLayer> {
    Some(Box::new(app.world_mut().get_resource_or_init::<LogTap>().clone()))
}

/// The lines that any thread has logged since the last frame. As a resource, it shows that the layer is installed.
#[derive(Resource, Clone, Default)]
pub(super) struct LogTap(Arc<Mutex<Lines>>);

impl LogTap {
    /// Nothing may be logged while the guard is held.
    pub fn lines(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Subscriber> Layer<S> for LogTap {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let (level, target) = (*event.metadata().level(), event.metadata().target());
        if level > Level::INFO || !self.lines().admit(level < Level::INFO) {
            return;
        }
        // The lock is not held here, since a value may log while it is formatted.
        let mut fields = Fields::default();
        event.record(&mut fields);
        let Fields { target: own_target, message, rest } = fields;
        let target = own_target.as_deref().unwrap_or(target);
        self.lines().push(format!("{level} {target}: {}{}", message.0, rest.0));
    }
}

#[derive(Default)]
struct Fields {
    /// The target of a line that has come through the `log` crate.
    target: Option<String>,
    message: Bounded,
    rest: Bounded,
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "log.target" => self.target = Some(value.into()),
            "message" => self.record_debug(field, &format_args!("{value}")),
            _ => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // An error here only means that the line is cut.
        let _ = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name if name.starts_with("log.") => Ok(()),
            name => write!(self.rest, " {name}={value:?}"),
        };
    }
}

/// Text that stops its formatter once it is longer than a line may be, so that a huge value costs little.
#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = LINE_BYTES_MAX.saturating_sub(self.0.len());
        self.0.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() <= room { Ok(()) } else { Err(fmt::Error) }
    }
}
