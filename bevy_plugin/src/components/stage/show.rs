//! Making the world equal the model.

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
    pub(super) fn show(&mut self, world: &mut World) {
        self.blends.values_mut().for_each(|blend| blend.settle(world));
        let (mut comers, mut leavers) = (Vec::new(), Vec::new());
        for id in self.model.take_changed(0) {
            let entity = self.shown.get(&id).and_then(|entity| world.get_entity(*entity).ok());
            match entity.map(|entity| (entity.id(), entity.contains::<RecordedId>())) {
                _ if !self.model.exists(id) => leavers.push(id),
                Some((_, true)) => continue,
                Some((entity, false)) => comers.push((id, entity)),
                None => comers.push((id, world.spawn_empty().id())),
            }
            self.model.touch_holders_of(id);
        }
        self.shown.extend(comers.iter().copied());

        self.hierarchy.moved.clear();
        (1..self.kinds.len()).filter(|number| *number != DISABLED).for_each(|number| self.show_kind(world, number));
        for (id, entity) in comers {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(RecordedId(id));
            }
        }
        // Only now, or the queries in the game's observers would overlook a new entity.
        self.show_kind(world, DISABLED);
        self.deliver(world);
        // Last, when the children that stay have left them.
        let leavers: Vec<_> = leavers.iter().filter_map(|id| self.shown.remove(id)).collect();
        self.despawn(world, &leavers);
        self.has_jumped = false;
    }

    fn despawn(&mut self, world: &mut World, leavers: &[Entity]) {
        if leavers.is_empty() {
            return;
        }
        // Bevy follows a chain of linked entities by recursion, and only that of parents is known to be short.
        for (_, role) in self.components(world, |info| info.relationship_accessor().is_some()) {
            leavers.iter().for_each(|entity| world.get_entity_mut(*entity).iter_mut().for_each(role.remove));
        }
        for entity in hierarchy::order_of_leaving(world, leavers) {
            self.hierarchy.forget(entity);
            let _ = world.try_despawn(entity);
        }
    }

    /// The registered components that are chosen, with their numbers.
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

    /// Goes on after a value that is wrong, which counts as absent, and gives the first cause.
    fn show_table(&mut self, world: &mut World, number: usize) -> Decoded<()> {
        let changed = self.model.take_changed(number);
        if changed.is_empty() {
            return Ok(());
        }
        // Inserting a component brings those that it requires, which the server may have taken off again.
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
        let mut scene = Scene { world, shown, model, reaches_leavers: false, targets: Vec::new() };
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
                    // Under another parent, a transform means something else.
                    if let Some(blend) = blend.as_mut().filter(|_| !self.hierarchy.moved.contains(&entity)) {
                        blend.note_start(scene.world, entity);
                    }
                    let inserted = bytes.map(|bytes| (role.insert)(&mut scene, entity, bytes)).transpose();
                    let lacking =
                        required.iter().filter(|(number, _)| scene.model.lacks(*number, id)).map(|(_, role)| role);
                    for role in lacking.chain(matches!(inserted, Ok(None) | Err(_)).then_some(&*role)) {
                        scene.world.get_entity_mut(entity).iter_mut().for_each(role.remove);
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
        blend.iter_mut().for_each(|blend| blend.note_ends(world));
        result.and(self.hierarchy.arrange(world, &places))
    }

    /// Writes the tick's messages and triggers its events.
    pub(super) fn deliver(&mut self, world: &mut World) {
        for (number, payload) in self.model.take_messages() {
            let (channel, Role::Message(role)) = &self.kinds[number] else { continue };
            let (shown, model) = (&mut self.shown, &mut self.model);
            let mut scene = Scene { world, shown, model, reaches_leavers: true, targets: Vec::new() };
            if (role.in_seeks || !self.is_seeking)
                && let Err(cause) = (role.deliver)(&mut scene, &payload)
            {
                self.warn(channel.name(), &cause);
            }
        }
    }

    /// A message from before a seek must not be read after it.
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
