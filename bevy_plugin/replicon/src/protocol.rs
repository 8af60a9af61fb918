//! Describes the part of a protocol that decides how a server's messages are read.
//!
//! Replicon's own hash also covers what clients send, which no demo holds. It cannot be computed again without those
//! registrations, so the server records this outline beside it.

use std::fmt::Write;

use bevy::{prelude::*, utils::prelude::DebugName};
use bevy_replicon::{prelude::*, shared::replication::rules::ReplicationRules};
use xxhash_rust::xxh3::xxh3_64;

/// What [`outline`] returns, as the demo stores it: three numbers of eight bytes, the least significant byte first.
pub type Outline = [[u8; 8]; 3];

/// The number of client channels, a hash of the rules and server channels, and a hash of their types' names.
///
/// Bevy keeps the names only with its `debug` feature. Without it, the last number is 0.
pub fn outline(world: &World) -> Outline {
    let channels = world.resource::<RepliconChannels>();
    let (mut shape, mut names) = (format!("{:?}", channels.server_channels()), String::new());
    // Writing to a `String` cannot fail.
    for rule in world.resource::<ReplicationRules>().iter() {
        let _ = write!(shape, "|{} {}", rule.priority, rule.filters.len());
        for component in &rule.components {
            let Some(info) = world.components().get_info(component.id) else { continue };
            let (size, align) = (info.layout().size(), info.layout().align());
            let _ = write!(shape, ";{:?} {:?} {size} {align} {}", component.fns_id, component.mode, info.mutable());
            let _ = write!(names, "{};", info.name());
        }
    }
    // Replicon adds one private queue for each type of server message or event.
    for info in world.components().iter_registered().filter(|info| info.name().contains("::MessageQueue<")) {
        let _ = write!(names, "{};", info.name());
    }
    let has_names = &*DebugName::type_name::<u8>() == "u8";
    let names = if has_names { xxh3_64(names.as_bytes()) } else { 0 };
    [channels.client_channels().len() as u64, xxh3_64(shape.as_bytes()), names].map(u64::to_le_bytes)
}
