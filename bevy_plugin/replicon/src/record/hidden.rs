//! Hides a virtual client from the game.
//!
//! Replicon sends only to an entity with `ConnectedClient`, which is also what games watch. But it needs that component
//! only while it sends. So a hidden client is two entities:
//!
//! - The *client* has [`VirtualClient`] and replicon's bookkeeping, on which acknowledgements and visibility filters
//!   work. It is neither a `ConnectedClient` nor an `AuthorizedClient`.
//! - The *socket* has `ConnectedClient`, which it got while observers were switched off. It is disabled, except that it
//!   borrows the bookkeeping while replicon sends. Even then only replicon's systems see it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy::{
    ecs::{component::ComponentId, entity::EntityCloner, entity_disabling::Disabled, schedule::NodeId},
    prelude::*,
};
use bevy_replicon::{
    prelude::*,
    server::visibility::{client_visibility::ClientVisibility, registry::FilterRegistry},
    shared::replication::registry::ReplicationRegistry,
};

use super::VirtualClient;
use crate::mute::without_observers;

/// Hides a socket from every system that is initialized after [`set_up`]. `Disabled` hides it from the game's observers,
/// whose queries are older.
#[derive(Component)]
struct Socket;

/// The components that replicon keeps for each client, and that cannot be named from here.
#[derive(Resource)]
struct Bookkeeping(Vec<ComponentId>);

pub fn set_up(world: &mut World) {
    // Ask an empty world, since in this one the game may have made `AuthorizedClient` require more.
    let mut empty = World::new();
    let public = [empty.register_component::<ClientVisibility>(), empty.register_component::<PriorityMap>()];
    let private = with_required::<AuthorizedClient>(&mut empty).into_iter().skip(1).filter(|id| !public.contains(id));
    world.register_component::<AuthorizedClient>();
    let ids = private.filter_map(|id| world.components().get_id(empty.components().get_info(id)?.type_id()?));
    let bookkeeping = Bookkeeping(ids.collect());
    world.insert_resource(bookkeeping);

    // A query takes its default filters when its system is first initialized. So do that for replicon's sending now.
    world.schedule_scope(PostUpdate, |world, schedule| {
        let graph = schedule.graph_mut();
        let Some(set) = graph.system_sets.get_key(ServerSystems::Send.intern()) else { return };
        let members: Vec<_> = graph.hierarchy().graph().neighbors(NodeId::Set(set)).collect();
        for key in members.iter().filter_map(NodeId::as_system) {
            if let Some(system) = graph.systems.get_mut(key) {
                system.initialize(world);
            }
        }
    });
    world.register_disabling_component::<Socket>();
}

/// Whether the game has registered a visibility filter or scope.
///
/// Replicon shows their number only as the bit of the next one, so this registers a scope that is never used. That panics
/// if all 32 bits are taken.
pub fn has_filters(world: &mut World) -> bool {
    let bit = world.try_resource_scope(|world, mut filters: Mut<FilterRegistry>| {
        world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
            let register = || filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible);
            catch_unwind(AssertUnwindSafe(register)).map_or(u8::MAX, |bit| *bit)
        })
    });
    bit.is_some_and(|bit| bit > 0)
}

pub fn is_set_up(world: &World) -> bool {
    world.contains_resource::<Bookkeeping>()
}

/// The two entities of a hidden client.
#[derive(Clone, Copy)]
pub struct Connection {
    pub client: Entity,
    pub socket: Entity,
}

impl Connection {
    /// Connects as a client that has been sent nothing yet.
    pub fn open(self, world: &mut World, connected: ConnectedClient) {
        if world.get_entity([self.client, self.socket]).is_err() {
            return;
        }
        let mut watched = with_required::<ConnectedClient>(world);
        watched.extend(with_required::<AuthorizedClient>(world));
        without_observers(world, &watched, |world| {
            // Inserting `AuthorizedClient` is the only way to make the bookkeeping.
            world.entity_mut(self.socket).clear().insert((Socket, Disabled, connected, AuthorizedClient));
            move_bookkeeping(world, self.socket, self.client);
            // This also drops what the game requires of its clients, such as `Replicated`.
            let keep = [
                world.register_component::<ConnectedClient>(),
                world.register_component::<ClientVisibility>(),
                world.register_component::<PriorityMap>(),
            ];
            let extra: Vec<_> = watched.iter().copied().filter(|id| !keep.contains(id)).collect();
            for id in extra {
                world.entity_mut(self.socket).remove_by_id(id);
            }
        });
        world.entity_mut(self.client).insert((VirtualClient, ClientVisibility::default(), PriorityMap::default()));
    }

    /// Shows the socket to replicon.
    pub fn reveal(self, world: &mut World) {
        if self.swap_public(world) {
            move_bookkeeping(world, self.client, self.socket);
            world.entity_mut(self.socket).remove::<Disabled>();
        }
    }

    /// Undoes [`reveal`](Self::reveal).
    pub fn conceal(self, world: &mut World) {
        if world.get::<Disabled>(self.socket).is_none() && self.swap_public(world) {
            move_bookkeeping(world, self.socket, self.client);
            world.entity_mut(self.socket).insert(Disabled);
        }
    }

    /// Swaps the values that can be named, since inserting `ClientVisibility` would evaluate every filter again. Returns
    /// whether both entities exist.
    fn swap_public(self, world: &mut World) -> bool {
        let Ok([mut client, mut socket]) = world.get_entity_mut([self.client, self.socket]) else { return false };
        if let Some((mut one, mut other)) = client.get_mut::<ClientVisibility>().zip(socket.get_mut()) {
            std::mem::swap(&mut *one, &mut *other);
        }
        if let Some((mut one, mut other)) = client.get_mut::<PriorityMap>().zip(socket.get_mut()) {
            std::mem::swap(&mut *one, &mut *other);
        }
        true
    }
}

fn move_bookkeeping(world: &mut World, from: Entity, to: Entity) {
    let ids = world.resource::<Bookkeeping>().0.clone();
    EntityCloner::build_opt_in(world).move_components(true).allow_by_ids(ids).clone_entity(from, to);
}

/// The component's id, followed by the ids of all that it requires.
fn with_required<C: Component>(world: &mut World) -> Vec<ComponentId> {
    let id = world.register_component::<C>();
    let required = world.components().get_info(id).into_iter().flat_map(|info| info.required_components().iter_ids());
    std::iter::once(id).chain(required).collect()
}
