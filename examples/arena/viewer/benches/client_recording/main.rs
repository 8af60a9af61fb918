//! What a client's recording costs the arena's client, in a window of 1280x720 that plays against a server on loopback.
//!
//! It needs a display. An argument sets the seconds to play, 60 by default. Costs are CPU time of the main thread.
//!
//! - The plugin's schedule, and Bevy's delivery of each picture, are run from here between two readings of the clock.
//! - Bevy's extraction and rendering do much else, so their share is the difference between frames with and without a shot.
//! - The replicon plugin's systems can run on any thread. Their cost is the difference between two clients without windows.

fn main() {
    #[cfg(unix)]
    bench::run();
    #[cfg(not(unix))]
    eprintln!("this benchmark needs a thread's CPU clock, which it reads only on Unix");
}

#[cfg(unix)]
mod bench;
#[cfg(unix)]
mod peers;
