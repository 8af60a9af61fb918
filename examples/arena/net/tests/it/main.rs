//! The dedicated server and its clients, on loopback.

mod guests;
mod lan;
mod recording;
mod serve;

const SECOND: u64 = arena::TICK_HZ as u64;
