//! The viewer's world as a value sees it while it is decoded: with the viewer's entity for each of the server's.

use bevy::{ecs::entity::EntityMapper, prelude::*};

use super::{
    links::Played,
    model::{IdMap, Model},
};

/// The world, with the map from the demo's ids to its entities.
pub struct Scene<'a> {
    pub world: &'a mut World,
    pub ids: Ids<'a>,
    /// Whether playback has jumped here, so that a value which is the same as before must be left alone.
    pub is_jump: bool,
}

/// Maps the server's entities to those that the viewer has already.
pub struct Ids<'a> {
    pub(super) shown: &'a mut IdMap<Entity>,
    pub(super) model: &'a mut Model,
    /// Whether ids map to entities that are despawned on this tick. A message may refer to one, but a value that stays
    /// in the world must not.
    pub(super) maps_despawned: bool,
    /// Whether the value was saved in this world, so that its entities need no mapping.
    pub(super) are_own: bool,
    /// The ids that have been mapped, which are the entities that the current value refers to.
    pub(super) targets: Vec<u64>,
}

impl<'a> Scene<'a> {
    pub(super) fn new(world: &'a mut World, shown: &'a mut IdMap<Entity>, model: &'a mut Model) -> Self {
        Self {
            world,
            ids: Ids { shown, model, maps_despawned: false, are_own: false, targets: Vec::new() },
            is_jump: false,
        }
    }

    /// The viewer's entity for a recorded id.
    pub(super) fn entity(&mut self, id: u64) -> Option<Entity> {
        if self.ids.model.exists(id) && !self.ids.are_own {
            // The entity is missing only for a message during a seek. The seek's end then fills it in or despawns it.
            self.ids.shown.entry(id).or_insert_with(|| self.world.spawn(Played).id());
        }
        self.ids.entity(id)
    }

    /// Whether every entity that the current value refers to is in the world.
    pub(super) fn has_all_targets(&self) -> bool {
        self.ids
            .targets
            .iter()
            .all(|id| self.ids.shown(*id).is_some_and(|entity| self.world.get_entity(entity).is_ok()))
    }
}

impl Ids<'_> {
    fn entity(&mut self, id: u64) -> Option<Entity> {
        if self.are_own {
            return Entity::try_from_bits(id);
        }
        self.targets.push(id);
        self.shown(id)
    }

    fn shown(&self, id: u64) -> Option<Entity> {
        self.shown.get(&id).copied().filter(|_| self.maps_despawned || self.model.exists(id))
    }
}

impl EntityMapper for Scene<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.entity(source.to_bits()).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

impl EntityMapper for Ids<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.entity(source.to_bits()).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
