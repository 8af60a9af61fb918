//! Who made an entity in the viewer: playback, or a netcode's client that plays a recorded stream.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    platform::{collections::HashSet, hash::RandomState},
    prelude::*,
};

use super::{Stage, model::IdMap};
use crate::RecordedId;

/// How long an entity stays away after the netcode has despawned it, if the registered types still have it. The two are
/// recorded at different points of the server's frame, so their despawns can be this far apart.
const DESPAWN_SKEW_TICKS: u64 = 4;

/// Marks an entity that playback has spawned. Unlike [`RecordedId`], it is there before any other component.
#[derive(Component)]
pub struct Played;

/// Marks the entity that a netcode's client has for this entity of the server.
///
/// Registered types play on it, its interpolated components are interpolated, and playback never despawns it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = link, on_discard = unlink)]
pub struct Streamed(u64);

impl Streamed {
    /// The marker for the server's entity with these bits.
    pub fn new(server_entity: u64) -> Self {
        Self(server_entity)
    }

    /// The bits of the server's entity.
    pub fn server_entity(self) -> u64 {
        self.0
    }
}

/// The streamed entities by id. It is apart from the stage, which is out of the world while hooks may run.
#[derive(Resource, Default)]
pub struct Links {
    entities: IdMap<Entity>,
    changed: HashSet<u64, RandomState>,
    /// The ids whose streamed entity has been despawned, each with the tick from which playback shows one of its own.
    lost: Vec<(u64, u64)>,
}

fn link(mut world: DeferredWorld, context: HookContext) {
    let id = world.get::<Streamed>(context.entity).map(|streamed| streamed.0);
    if let Some((id, mut links)) = id.zip(world.get_resource_mut::<Links>()) {
        links.entities.insert(id, context.entity);
        links.changed.insert(id);
    }
}

fn unlink(mut world: DeferredWorld, context: HookContext) {
    let id = world.get::<Streamed>(context.entity).map(|streamed| streamed.0);
    if let Some((id, mut links)) = id.zip(world.get_resource_mut::<Links>())
        && links.entities.get(&id) == Some(&context.entity)
    {
        links.entities.remove(&id);
        links.changed.insert(id);
    }
}

/// The streamed entity for an id.
pub fn streamed(world: &World, id: u64) -> Option<Entity> {
    world.resource::<Links>().entities.get(&id).copied()
}

impl Stage {
    /// Moves each id to the entity that the netcode has for it now. Returns playback's own entities that this leaves
    /// over.
    pub(super) fn follow_links(&mut self, world: &mut World) -> Vec<Entity> {
        let mut replaced = Vec::new();
        let links = world.resource::<Links>();
        if links.changed.is_empty() && links.lost.is_empty() {
            return replaced;
        }
        world.resource_scope(|world, mut links: Mut<Links>| {
            let Links { entities, changed, lost } = &mut *links;
            for id in changed.drain() {
                let Some(shown) = self.shown.get(&id).copied().filter(|_| self.model.exists(id)) else { continue };
                match entities.get(&id) {
                    Some(linked) if *linked != shown => {
                        self.shown.insert(id, *linked);
                        self.model.touch_entity(id);
                        replaced.push(shown);
                    }
                    None if world.get_entity(shown).is_err() => {
                        lost.push((id, self.tick.saturating_add(DESPAWN_SKEW_TICKS)));
                    }
                    _ => {}
                }
            }
            for (id, _) in lost.extract_if(.., |(_, due)| *due <= self.tick || self.has_jumped) {
                self.model.touch_entity(id);
            }
        });
        replaced
    }
}

/// Leaves a streamed entity, or one of the game's, to its owner. Returns false for one that playback must despawn.
pub fn hand_back(world: &mut World, entity: Entity) -> bool {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return true };
    let is_playbacks = entity.contains::<Played>() && !entity.contains::<Streamed>();
    if !is_playbacks {
        entity.remove::<RecordedId>();
    }
    !is_playbacks
}
