//! Tells clients which tick of the server's recording they show, for their own recordings.
//!
//! A message type of its own would change replicon's protocol hash and channels, and older clients and demos would no longer
//! match the game. So the server sends an [`Anchor`] as an update message that holds only user data, which any client can
//! read. Replicon's ticks and the demo's usually advance together, so an anchor is needed only when they do not.

#[cfg(all(feature = "client_recording", not(target_family = "wasm")))]
pub mod receive;
#[cfg(feature = "server")]
pub mod send;

use bevy_replicon::prelude::*;
use bevy_tickreel::ServerTick;

/// The flags of an update message that has only user data. That layout is private to replicon, so a test checks it.
const ONLY_USERDATA: u8 = 1;
/// The start of an anchor's user data, which tells it from a game's own.
const MAGIC: [u8; 8] = *b"tickreel";

/// Ties one of replicon's ticks to a tick of the server's recording.
#[derive(Clone, Copy)]
struct Anchor {
    sent: RepliconTick,
    /// `None` if the server has stopped recording.
    recorded: Option<ServerTick>,
    /// Whether the client is sent no mutations on this tick, and so has the tick's state once it has this message.
    is_complete: bool,
}

impl Anchor {
    /// The recording's tick on a later tick of replicon's, if both have advanced together.
    fn extend_to(self, later: RepliconTick) -> Option<ServerTick> {
        let ticks = later.get().wrapping_sub(self.sent.get());
        self.recorded.map(|recorded| ServerTick { tick: recorded.tick.saturating_add(ticks.into()), ..recorded })
    }
}
