//! The plugins, in headless apps whose clocks the tests turn.

mod apps;
#[cfg(feature = "client_recording")]
mod client;
mod components;
#[cfg(feature = "host")]
mod host;
mod live;
mod parts;
mod playback;
mod positions;
mod record;
#[cfg(feature = "determinism")]
mod simulation;
