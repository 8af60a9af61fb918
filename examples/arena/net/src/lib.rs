//! The arena over UDP, with bevy_replicon and renet.
//!
//! [`DedicatedPlugin`] serves the game and records it twice over: on the arena's own channels, and as the stream that a
//! spectator would be sent. [`PlayerPlugin`] is a client without a window, with a killcam from the server's ring, and
//! [`StreamReplayPlugin`] plays the recorded stream through that client's code.

mod client;
mod protocol;
mod server;
mod transport;

pub use client::{Killcam, Live, Me, PlayerPlugin, StreamReplayPlugin};
pub use protocol::Wish;
pub use server::{DedicatedPlugin, KillcamOwed};
pub use transport::{ADDRESS, connect, listen};
