//! What a client's recording costs the arena's client, in a window of 1280x720 that plays against a server on loopback.
//!
//! It needs a display. An argument sets the seconds to play, 60 by default. Costs are CPU time of the main thread.
//!
//! - The plugin's schedule, and Bevy's delivery of each picture, are run from here between two readings of the clock.
//!   A shot costs what it adds to those in the frame that asks for it, and in the one that delivers and records it.
//! - Bevy's extraction and rendering do much else, so their share is the difference between frames with and without a shot.
//! - The replicon plugin's systems can run on any thread. Their cost is the difference between two clients without windows.

fn main() {
    #[cfg(target_os = "linux")]
    bench::run();
    #[cfg(not(target_os = "linux"))]
    eprintln!("this benchmark reads threads' clocks and states, which it does only on Linux");
}

#[cfg(target_os = "linux")]
mod bench;
#[cfg(target_os = "linux")]
mod peers;
