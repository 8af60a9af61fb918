//! The entity and network id of a virtual client.

use std::hash::{BuildHasher, RandomState};

use bevy::prelude::*;
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};

use super::{
    VirtualClient,
    hidden::{self, Connection},
};

/// The virtual clients' maximum message size. It can be large because no packet has to hold a message, and fewer
/// messages mean fewer runs of the viewer's client.
const MESSAGE_BYTES: usize = 64 << 10;

/// A virtual client, connected or not. It reuses one entity, because real clients are sent the server's entity ids, and
/// an extra spawn would change those.
pub struct ClientSlot {
    entity: Entity,
    /// The entity that replicon sends to, if the client is hidden.
    socket: Entity,
    /// Backends expect every client to have an id. This one is random, since a real client that may choose its own id
    /// could take a known one.
    id: NetworkId,
}

impl ClientSlot {
    pub fn new(world: &mut World) -> Self {
        let id = NetworkId::new(RandomState::new().hash_one(()));
        Self { entity: world.spawn_empty().id(), socket: world.spawn_empty().id(), id }
    }

    pub fn entity(&self) -> Entity {
        self.entity
    }

    pub fn connection(&self) -> Connection {
        Connection { client: self.entity, socket: self.socket }
    }

    /// Whether a message to `client` is meant for this one.
    pub fn is(&self, client: Entity) -> bool {
        client == self.entity || client == self.socket
    }

    pub fn connect(&mut self, commands: &mut Commands) {
        // Replicon despawns all clients when the server stops, and a game may despawn whatever it did not expect.
        for entity in [&mut self.entity, &mut self.socket] {
            if commands.get_spawned_entity(*entity).is_err() {
                *entity = commands.spawn_empty().id();
            }
        }
        let (connection, id) = (self.connection(), self.id);
        commands.queue(move |world: &mut World| {
            let connected = ConnectedClient { max_size: MESSAGE_BYTES };
            if hidden::is_set_up(world) {
                connection.open(world, connected);
            } else if let Ok(mut client) = world.get_entity_mut(connection.client) {
                client.insert((VirtualClient, connected, AuthorizedClient, id));
            }
        });
    }

    pub fn disconnect(&self, commands: &mut Commands) {
        if let Ok(mut entity) = commands.get_spawned_entity(self.entity) {
            entity.queue_silenced(|mut entity: EntityWorldMut| _ = entity.clear());
        }
    }
}
