//! The dedicated server and its clients, on loopback.

mod bug_reports;
mod guests;
mod lan;
mod recording;
mod serve;

const SECOND: u64 = arena::TICK_HZ as u64;
