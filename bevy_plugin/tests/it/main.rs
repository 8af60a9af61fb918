//! The plugins, in headless apps whose clocks the tests turn.

mod apps;
mod playback;
mod record;
