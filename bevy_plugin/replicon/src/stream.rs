//! The channels of a recorded stream. `docs/netcode.md` specifies them.

use bevy_replicon::{postcard_utils, prelude::*};

/// The schema label. The payloads are in replicon's own format, so the label names its version.
pub const SCHEMA: &str = "bevy_replicon/0.44";
/// The schema label for a piece of a message that continues in the channel's next record.
pub const PIECE_SCHEMA: &str = "bevy_replicon/0.44/piece";

/// The channel whose records mean that the client connects afresh. Each holds the protocol's hash.
pub const CONNECT: &str = "replicon-connect";
/// The names of replicon's first two channels. Each later one carries a type of message or event.
pub const REPLICATION: [&str; 2] = ["replicon-updates", "replicon-mutations"];
/// The name of every later channel is this prefix and the channel's number.
pub const MESSAGES: &str = "replicon-messages-";

/// The channel with the protocol's outline, which is recorded after each keyframe.
#[cfg(feature = "server")]
pub const OUTLINE: &str = "replicon-protocol";
/// The outline's schema label. Viewers refuse unknown channels whose label starts with `bevy_replicon/`, so this one
/// does not.
pub const OUTLINE_SCHEMA: &str = "tickreel.replicon-protocol/1";

pub fn connect_payload(protocol: &ProtocolHash) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to a `Vec` cannot fail.
    let _ = postcard_utils::to_extend_mut(protocol, &mut bytes);
    bytes
}
