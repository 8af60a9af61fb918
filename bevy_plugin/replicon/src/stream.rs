//! The channels of a recorded stream. `docs/netcode.md` specifies them.

use bevy_replicon::{postcard_utils, prelude::*};

/// The payloads are replicon's own, so their label names its version.
pub const SCHEMA: &str = "bevy_replicon/0.44";
/// For the start of a message that goes on in the channel's next record.
pub const PIECE_SCHEMA: &str = "bevy_replicon/0.44/piece";

/// A record of it says that the client connects afresh, and holds the protocol's hash.
pub const CONNECT: &str = "replicon-connect";
/// The names of replicon's first two channels. Each later one carries a type of message or event.
pub const REPLICATION: [&str; 2] = ["replicon-updates", "replicon-mutations"];
/// Followed by the channel's number.
pub const MESSAGES: &str = "replicon-messages-";

pub fn connect_payload(protocol: &ProtocolHash) -> Vec<u8> {
    let mut bytes = Vec::new();
    // A vector takes any number.
    let _ = postcard_utils::to_extend_mut(protocol, &mut bytes);
    bytes
}
