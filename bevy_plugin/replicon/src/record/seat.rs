//! A place for a virtual client.

use std::hash::{BuildHasher, RandomState};

use bevy::prelude::*;
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};

use super::VirtualClient;

/// No packet has to hold its mutations, and each message is a pass through the viewer's client.
const MESSAGE_BYTES: usize = 64 << 10;

/// Its entity is used again and again. Real clients are sent the server's entity ids, which one more spawn would shift.
pub struct Seat {
    entity: Entity,
    /// Backends expect one. It is random, since a client that may choose its own could take any that is known.
    id: NetworkId,
}

impl Seat {
    pub fn new(world: &mut World) -> Self {
        Self { entity: world.spawn_empty().id(), id: NetworkId::new(RandomState::new().hash_one(())) }
    }

    pub fn entity(&self) -> Entity {
        self.entity
    }

    pub fn take(&mut self, commands: &mut Commands) {
        // Replicon despawns all clients when the server stops.
        if commands.get_spawned_entity(self.entity).is_err() {
            self.entity = commands.spawn_empty().id();
        }
        let client = ConnectedClient { max_size: MESSAGE_BYTES };
        commands.entity(self.entity).try_insert((VirtualClient, client, AuthorizedClient, self.id));
    }

    pub fn leave(&self, commands: &mut Commands) {
        if let Ok(mut entity) = commands.get_spawned_entity(self.entity) {
            entity.queue_silenced(|mut entity: EntityWorldMut| _ = entity.clear());
        }
    }
}
