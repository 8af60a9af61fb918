//! Showing the model: updating the world until it matches.

use bevy::{ecs::component::ComponentInfo, prelude::*};

use super::{
    DISABLED, Stage, hierarchy,
    roles::{ComponentRole, Role, Scene},
};
use crate::components::{
    RecordedId,
    wire::{Decoded, Place, read_value},
};

impl Stage {
    /// Applies the model's changes to the world: spawns, then values, then messages and events, then despawns.
    pub(super) fn show(&mut self, world: &mut World) {
        self.blends.values_mut().for_each(|blend| blend.settle(world));
        let (mut spawned, mut despawned) = (Vec::new(), Vec::new());
        for id in self.model.take_changed(0) {
            let entity = self.shown.get(&id).and_then(|entity| world.get_entity(*entity).ok());
            match entity.map(|entity| (entity.id(), entity.contains::<RecordedId>())) {
                _ if !self.model.exists(id) => despawned.push(id),
                Some((_, true)) => continue,
                Some((entity, false)) => spawned.push((id, entity)),
                None => spawned.push((id, world.spawn_empty().id())),
            }
            self.model.touch_holders_of(id);
        }
        self.shown.extend(spawned.iter().copied());

        self.hierarchy.moved.clear();
        (1..self.kinds.len()).filter(|number| *number != DISABLED).for_each(|number| self.show_kind(world, number));
        for (id, entity) in spawned {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(RecordedId(id));
            }
        }
        // Disable entities only now, or the queries in the game's observers would miss a new entity.
        self.show_kind(world, DISABLED);
        self.deliver(world);
        // Despawn last, once the children that stay have been moved to other parents.
        let despawned: Vec<_> = despawned.iter().filter_map(|id| self.shown.remove(id)).collect();
        self.despawn(world, &despawned);
        self.has_jumped = false;
    }

    fn despawn(&mut self, world: &mut World, despawned: &[Entity]) {
        if despawned.is_empty() {
            return;
        }
        // Remove relationships first. Bevy despawns linked entities by recursion, and only chains of parents are known
        // to be short.
        for (_, role) in self.components(world, |info| info.relationship_accessor().is_some()) {
            for entity in despawned {
                (role.remove)(world, *entity);
            }
        }
        for entity in hierarchy::removal_order(world, despawned) {
            self.hierarchy.forget(entity);
            let _ = world.try_despawn(entity);
        }
    }

    /// The registered components for which `is_chosen` is true, with their indexes.
    fn components(&self, world: &World, is_chosen: impl Fn(&ComponentInfo) -> bool) -> Vec<(usize, ComponentRole)> {
        let chosen = |(number, (_, role)): (usize, &(_, Role))| match role {
            Role::Component(role) => info_of(world, role).is_some_and(&is_chosen).then_some((number, *role)),
            _ => None,
        };
        self.kinds.iter().enumerate().filter_map(chosen).collect()
    }

    fn show_kind(&mut self, world: &mut World, number: usize) {
        if let Err(cause) = self.show_table(world, number) {
            self.warn(self.kinds[number].0.name(), &cause);
        }
    }

    /// Applies one table's changes to the world. A value that cannot be decoded counts as absent; the rest are still
    /// applied, and the first error is returned.
    fn show_table(&mut self, world: &mut World, number: usize) -> Decoded<()> {
        let changed = self.model.take_changed(number);
        if changed.is_empty() {
            return Ok(());
        }
        // Inserting a component also inserts those that it requires, which the server may have removed again.
        let required = match &self.kinds[number].1 {
            Role::Component(role) => info_of(world, role).map(ComponentInfo::required_components),
            _ => None,
        };
        let required = required.filter(|all| all.iter_ids().next().is_some());
        let required =
            required.map_or(Vec::new(), |all| self.components(world, |info| all.iter_ids().any(|id| id == info.id())));
        let role = &mut self.kinds[number].1;
        let mut blend = match role {
            Role::Component(role) if !self.has_jumped => self.blends.get_mut(&role.type_id),
            _ => None,
        };
        let (shown, model) = (&mut self.shown, &mut self.model);
        let mut scene = Scene { world, shown, model, maps_despawned: false, targets: Vec::new() };
        let (mut result, mut places, mut buffer) = (Ok(()), Vec::new(), Vec::new());
        for id in changed {
            let bytes = scene.model.value(number, id).map(|bytes| {
                bytes.clone_into(&mut buffer);
                &buffer[..]
            });
            let entity = scene.shown.get(&id).copied().filter(|_| scene.model.exists(id));
            let shown = match (&mut *role, entity) {
                (Role::Resource(set), _) => set(&mut scene, bytes),
                (Role::Component(role), Some(entity)) => {
                    // Do not interpolate across a change of parent, since a transform is relative to its parent.
                    if let Some(blend) = blend.as_mut().filter(|_| !self.hierarchy.moved.contains(&entity)) {
                        blend.note_start(scene.world, entity);
                    }
                    let inserted = bytes.map(|bytes| (role.insert)(&mut scene, entity, bytes)).transpose();
                    // Remove the required components that the server's entity lacks, and this one if it is absent or
                    // bad.
                    let lacking =
                        required.iter().filter(|(number, _)| scene.model.lacks(*number, id)).map(|(_, role)| role);
                    for role in lacking.chain(matches!(inserted, Ok(None) | Err(_)).then_some(&*role)) {
                        (role.remove)(scene.world, entity);
                    }
                    inserted.map(drop)
                }
                (Role::Parents, Some(entity)) => {
                    let place = bytes.map(read_value::<Place>).transpose();
                    let known = place.as_ref().ok().copied().flatten();
                    places.push((entity, known.and_then(|(parent, rank)| Some((scene.entity(parent)?, rank)))));
                    place.map(drop)
                }
                _ => Ok(()),
            };
            result = result.and(shown);
            scene.model.set_targets(number, id, &scene.targets);
            scene.targets.clear();
        }
        if let Some(blend) = blend {
            blend.note_ends(world);
        }
        result.and(self.hierarchy.arrange(world, &places))
    }

    /// Writes the tick's messages and triggers its events.
    pub(super) fn deliver(&mut self, world: &mut World) {
        for (number, payload) in self.model.take_messages() {
            let (channel, Role::Message(role)) = &self.kinds[number] else { continue };
            let (shown, model) = (&mut self.shown, &mut self.model);
            let mut scene = Scene { world, shown, model, maps_despawned: true, targets: Vec::new() };
            if (role.in_seeks || !self.is_seeking)
                && let Err(cause) = (role.deliver)(&mut scene, &payload)
            {
                self.warn(channel.name(), &cause);
            }
        }
    }

    /// Drops unread messages, since a message from before a seek must not be read after it.
    pub(super) fn forget_messages(&self, world: &mut World) {
        for (_, role) in &self.kinds {
            if let Role::Message(role) = role {
                (role.forget)(world);
            }
        }
    }
}

fn info_of<'w>(world: &'w World, role: &ComponentRole) -> Option<&'w ComponentInfo> {
    world.components().get_info(world.components().get_id(role.type_id)?)
}
