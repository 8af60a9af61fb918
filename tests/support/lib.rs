//! What the workspace's tests and benchmarks share.

pub mod awkward;
pub mod client;
pub mod game;
pub mod golden;
pub mod growing;
pub mod http;
mod memory;
pub mod moves;
pub mod parts;
pub mod scripted;
pub mod shapes;
mod traces;

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

pub use memory::{CountingSource, Fault, Memory};
pub use traces::{Trace, TraceEntry, traces};

/// Waits until `condition` holds.
///
/// # Panics
///
/// After a minute, which only a hang takes.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::yield_now();
    }
}

/// Says that a test does not run here. It gets past the test harness, which would swallow `eprintln!`.
pub fn left_out(why: &str) {
    let _ = io::stderr().write_all(format!("left out: {why}\n").as_bytes());
}

/// Bytes that do not compress, the same for the same seed.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let words = (0..len.div_ceil(8) as u64).flat_map(|i| mix(mix(seed).wrapping_add(i)).to_le_bytes());
    words.take(len).collect()
}

/// Scrambles a number, by SplitMix64's finaliser.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}
