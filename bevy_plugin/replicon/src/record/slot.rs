//! The entity and network id of a virtual client.

use std::hash::{BuildHasher, RandomState};

use bevy::prelude::*;
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};

use super::VirtualClient;

/// The virtual clients' maximum message size. It can be large because no packet has to hold a message, and fewer
/// messages mean fewer runs of the viewer's client.
const MESSAGE_BYTES: usize = 64 << 10;

/// A virtual client, connected or not. It reuses one entity, because real clients are sent the server's entity ids, and
/// an extra spawn would change those.
pub struct ClientSlot {
    entity: Entity,
    /// Backends expect every client to have an id. This one is random, since a real client that may choose its own id
    /// could take a known one.
    id: NetworkId,
}

impl ClientSlot {
    pub fn new(world: &mut World) -> Self {
        Self { entity: world.spawn_empty().id(), id: NetworkId::new(RandomState::new().hash_one(())) }
    }

    pub fn entity(&self) -> Entity {
        self.entity
    }

    pub fn connect(&mut self, commands: &mut Commands) {
        // Replicon despawns all clients when the server stops.
        if commands.get_spawned_entity(self.entity).is_err() {
            self.entity = commands.spawn_empty().id();
        }
        let client = ConnectedClient { max_size: MESSAGE_BYTES };
        commands.entity(self.entity).try_insert((VirtualClient, client, AuthorizedClient, self.id));
    }

    pub fn disconnect(&self, commands: &mut Commands) {
        if let Ok(mut entity) = commands.get_spawned_entity(self.entity) {
            entity.queue_silenced(|mut entity: EntityWorldMut| _ = entity.clear());
        }
    }
}
