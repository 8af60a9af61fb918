//! What the recorder does in a browser, where the standard library panics if it is asked for a thread or the time.

use std::{io, sync::OnceLock};

use crate::{Error, Recorder, RecorderBuilder};

/// Whether this is a build for WebAssembly without an operating system.
pub(crate) const IS_TARGET: bool = cfg!(all(target_family = "wasm", target_os = "unknown"));

type Start = fn(RecorderBuilder) -> Result<Recorder, Error>;

static START: OnceLock<Start> = OnceLock::new();

/// Sets what [`RecorderBuilder::start`] does in a browser, so that a Bevy game needs no other code there. Only the first
/// call counts.
pub fn set_browser_start(start: Start) {
    START.get_or_init(|| start);
}

pub(crate) fn start(builder: RecorderBuilder) -> Result<Recorder, Error> {
    let message = "a browser has no threads: start the recorder with tickreel_browser::storage::start or, in Bevy, \
                   after RecordPlugin has been added";
    START.get().ok_or_else(|| Error::invalid(message))?(builder)
}

pub(crate) fn no_clock() -> Error {
    Error::invalid("a browser has no system clock: set RecorderBuilder::clock, or use tickreel_browser::storage::start")
}

pub(crate) fn no_disk() -> io::Error {
    let message = "a browser has no disk: set RecorderBuilder::storage, or use tickreel_browser::storage::start";
    io::Error::new(io::ErrorKind::Unsupported, message)
}
