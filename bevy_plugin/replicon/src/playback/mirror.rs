//! Keeps the world's entities in step with the stream, across seeks.
//!
//! A keyframe is what replicon sends to a client that has nothing. Here it goes to a client that has the entities from
//! before the seek, and replicon writes over them. What the keyframe does not mention must go. So at a seek everything
//! becomes *stale*, whatever the stream then writes is fresh again, and what is still stale when the seek's last tick is
//! shown is removed. An entity that exists before and after a seek is thus never despawned.

mod apply;
mod tracked;

use bevy::{
    ecs::{
        entity::EntityHashSet,
        entity_disabling::Disabled,
        error::{self, FallbackErrorHandler},
        resource::IsResource,
    },
    platform::collections::HashMap,
    prelude::*,
};
use bevy_replicon::{prelude::*, shared::server_entity_map::ServerEntityMap};
use bevy_tickreel::{adapter::unhide, prelude::*};
pub use tracked::Tracked;

use super::{
    client::Client,
    loans::{self, Loan},
    types::{Types, all_with},
};

/// The entities that registered types play on, by the bits of the server's entity.
#[derive(Resource, Default)]
struct RecordedEntities(HashMap<u64, Entity>);

pub fn plugin(app: &mut App) {
    type Ids<'w, 's> = Query<'w, 's, &'static RecordedId, Allow<Disabled>>;
    fn add(add: On<Insert, RecordedId>, ids: Ids, mut all: ResMut<RecordedEntities>) {
        all.0.extend(ids.get(add.entity).map(|id| (id.get(), add.entity)));
    }
    fn remove(remove: On<Remove, RecordedId>, ids: Ids, mut all: ResMut<RecordedEntities>) {
        if let Ok(id) = ids.get(remove.entity)
            && all.0.get(&id.get()) == Some(&remove.entity)
        {
            all.0.remove(&id.get());
        }
    }
    app.init_resource::<RecordedEntities>().add_observer(add).add_observer(remove);
}

pub struct Mirror {
    pub client: Client,
    /// Whether a keyframe is compared with the world. Otherwise it is a new connection.
    pub stays_connected: bool,
    types: Types,
    /// Whether the demo plays inside the game, whose own replicated entities must not show.
    is_in_game: bool,
    /// The game's entities with `Signature` or `Remote` that were there before the client connected.
    earlier: EntityHashSet,
    /// Whether anything may be stale.
    is_unsettled: bool,
}

impl Mirror {
    pub fn new(client: Client, stays_connected: bool, is_in_game: bool) -> Self {
        Self { client, stays_connected, types: default(), is_in_game, earlier: default(), is_unsettled: false }
    }

    pub fn is_unsettled(&self) -> bool {
        self.is_unsettled
    }

    /// Makes a new connection, which the game sees.
    pub fn connect(&mut self, world: &mut World) {
        self.clear(world);
        self.types = Types::new(world);
        self.earlier = all_with::<Signature>(world).into_iter().chain(all_with::<Remote>(world)).collect();
        self.is_unsettled = self.is_in_game;
        self.client.connect(world);
    }

    /// Gets ready for a keyframe, without leaving the connection.
    pub fn start_over(&mut self, world: &mut World) {
        if !self.client.is_connected() {
            return;
        }
        self.client.forget_ticks(world);
        all_with::<Tracked>(world).into_iter().for_each(|entity| tracked::expire(world, entity));
        self.is_unsettled = true;
    }

    /// Removes what is still stale.
    pub fn settle(&mut self, world: &mut World) {
        self.is_unsettled = false;
        let is_absent = |entity: &Entity| world.get::<Tracked>(*entity).is_some_and(|it| it.is_absent);
        let (absent, present): (Vec<_>, Vec<_>) = all_with::<Tracked>(world).into_iter().partition(is_absent);
        present.iter().for_each(|entity| tracked::refresh(world, *entity));
        for entity in absent {
            if world.get::<Loan>(entity).is_none() {
                despawn(world, entity);
            } else if world.get::<IsResource>(entity).is_none() {
                loans::put_away(world, entity);
            }
        }
        if self.is_in_game {
            loans::set_aside_unmatched(world);
        }
        // Setting an entity aside takes its descendants along, and the demo may have some of those.
        for entity in present {
            if world.get::<Loan>(entity).is_some() {
                unhide(world, entity);
            }
        }
    }

    /// Despawns what the stream has spawned, and gives the game's own entities back.
    pub fn clear(&mut self, world: &mut World) {
        self.is_unsettled = false;
        if !self.client.is_connected() {
            return;
        }
        // An entity that the game spawned for this connection goes with it, since the game will spawn it again.
        let is_kept = |it: &Entity| self.earlier.contains(it) || world.get::<IsResource>(*it).is_some();
        let borrowed: EntityHashSet = all_with::<Loan>(world).into_iter().filter(is_kept).collect();
        let mut entities = [all_with::<Remote>(world), all_with::<Tracked>(world)].concat();
        // The entity map also has the stand-ins for entities that were only referred to.
        entities.extend(world.resource::<ServerEntityMap>().to_server().keys());
        entities.retain(|entity| !borrowed.contains(entity) && !self.earlier.contains(entity));
        entities.into_iter().for_each(|entity| despawn(world, entity));
        for entity in borrowed {
            let written = world.get::<Tracked>(entity).map(Tracked::all).unwrap_or_default();
            loans::give_back(world, &mut self.client, entity, &written);
        }
    }
}

/// Despawns an entity that the server has not despawned at this point, and perhaps never does.
fn despawn(world: &mut World, entity: Entity) {
    rescue_borrowed(world, entity);
    // The game's `Remove` observers may never have met a despawn, and queue commands for the entity. Those fail, which by
    // default is a panic.
    let games_handler = world.remove_resource::<FallbackErrorHandler>();
    world.insert_resource(FallbackErrorHandler(error::debug));
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        // The entity may be a replicated resource, and Bevy warns if one of those is despawned.
        entity.remove::<IsResource>();
        entity.despawn();
    }
    world.remove_resource::<FallbackErrorHandler>();
    if let Some(handler) = games_handler {
        world.insert_resource(handler);
    }
}

/// Detaches the game's entities that the stream has put below this one, which is about to be despawned.
fn rescue_borrowed(world: &mut World, root: Entity) {
    let Some(child_of) = world.component_id::<ChildOf>() else { return };
    let children = |world: &World, entity| world.get::<Children>(entity).map(|it| it.to_vec()).unwrap_or_default();
    let mut below = children(world, root);
    while let Some(entity) = below.pop() {
        let is_adopted = world.get::<Tracked>(entity).is_some_and(|it| it.all().iter().any(|it| it.id == child_of));
        if is_adopted && world.get::<Loan>(entity).is_some() {
            world.entity_mut(entity).remove::<ChildOf>();
        } else if entity != root {
            // An entity has one parent, so a cycle can only lead back to the root.
            below.extend(children(world, entity));
        }
    }
}
