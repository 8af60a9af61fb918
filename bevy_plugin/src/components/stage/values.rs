//! Showing components: each change is made as the server made it, and a seek leaves alone what is equal.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{Scene, Stage, links::Streamed, model::IdMap, roles::Role, show::info_of};
use crate::{RecordedId, components::wire::Decoded};

/// When playback last inserted each entity's relationship of one type, which is the order of its target's list.
#[derive(Default)]
pub struct Insertions {
    numbers: EntityHashMap<u64>,
    count: u64,
}

impl Stage {
    /// Applies the changes of one component type, in the order of `changed`.
    pub(super) fn show_components(&mut self, world: &mut World, number: usize, changed: &[u64]) -> Decoded<()> {
        let required = self.required_by(world, number);
        let Role::Component(role) = &self.kinds[number].1 else { return Ok(()) };
        let is_jump = self.has_jumped;
        let mut blend = self.blends.of(role.type_id).filter(|_| !is_jump);
        let mut insertions = role.is_relationship.then(|| self.insertions.entry(number).or_default());
        // For each target of a relationship, the insertion of the last source so far that belongs in its list.
        let mut list_ends = IdMap::<u64>::default();
        let remarks = self.remarks.on(number);
        let mut scene = Scene::new(world, &mut self.shown, &mut self.model);
        let (mut result, mut buffer, mut scratch) = (Ok(()), Vec::new(), Vec::new());
        for id in changed.iter().copied() {
            let bytes = scene.ids.model.copy_value(number, id, &mut buffer);
            let Some(entity) = scene.ids.shown.get(&id).copied() else { continue };
            if let Some(insertions) = insertions.as_mut().filter(|_| bytes.is_none()) {
                insertions.numbers.remove(&entity);
            }
            let Some((is_new, is_streamed)) = standing(&scene, id, entity) else {
                scene.ids.model.set_targets(number, id, &[]);
                continue;
            };
            // A new entity may hold a default value that another component required, and must not move from there.
            if let Some(blend) = blend.as_mut().filter(|_| !is_new && !is_streamed) {
                // Do not interpolate across a change of parent, since a transform is relative to its parent.
                if self.hierarchy.moved.contains(&entity) || bytes.is_none() {
                    blend.forget(entity);
                } else {
                    blend.note_start(scene.world, entity, remarks.and_then(|remarks| remarks.pace_of(id)));
                }
            }
            let shown = bytes.map(|bytes| {
                let holds_entities = is_jump && scene.ids.model.has_targets(number, id);
                let is_equal =
                    is_jump && !is_new && role.values.has(&mut scene, entity, bytes, holds_entities, &mut scratch);
                // An equal relationship is inserted all the same if it comes too early in its target's list.
                let list_end = scene.ids.targets.first().and_then(|target| list_ends.get(target));
                let is_in_order =
                    insertions.as_ref().is_none_or(|insertions| insertions.numbers.get(&entity) > list_end);
                if !(is_equal && is_in_order) {
                    scene.ids.targets.clear();
                    let was_inserted =
                        if is_jump { role.is_inserted } else { remarks.is_some_and(|remarks| remarks.is_inserted(id)) };
                    role.values.set(&mut scene, entity, bytes, is_new || was_inserted)?;
                    if let Some(insertions) = &mut insertions {
                        insertions.count += 1;
                        insertions.numbers.insert(entity, insertions.count);
                    }
                }
                if let Some((insertions, target)) = insertions.as_ref().zip(scene.ids.targets.first()) {
                    list_ends.insert(*target, insertions.numbers[&entity]);
                }
                Ok(())
            });
            self.unmapped.check(number, bytes, &scene.ids);
            // Remove the required components that the server's entity lacks, and this one if it is absent or bad.
            for (_, remove) in required.iter().filter(|(number, _)| scene.ids.model.lacks(*number, id)) {
                remove(scene.world, entity);
            }
            if shown != Some(Ok(())) {
                (role.remove)(scene.world, entity);
            }
            result = result.and(shown.unwrap_or(Ok(())));
            scene.ids.model.set_targets(number, id, &scene.ids.targets);
            scene.ids.targets.clear();
        }
        result
    }

    /// The registered components that inserting this one also inserts, and that the server may have removed again. That
    /// is not known of a type with a filter, nor of one of the usual visuals: without Bevy's rendering plugins, a server's
    /// mesh does not require `Visibility`.
    fn required_by(&self, world: &World, number: usize) -> Vec<(usize, fn(&mut World, Entity))> {
        let Role::Component(role) = &self.kinds[number].1 else { return Vec::new() };
        let required = info_of(world, role).map(|info| info.required_components());
        let Some(required) = required.filter(|all| all.iter_ids().next().is_some()) else { return Vec::new() };
        self.components(world, |role, info| {
            !role.is_default && !self.filtered.contains(&role.type_id) && required.iter_ids().any(|id| id == info.id())
        })
    }

    /// Gives the entities that are despawned on this tick their last values, for the game's observers to see.
    pub(super) fn show_last_values(&mut self, world: &mut World) {
        for (number, id, bytes) in self.model.take_last_values() {
            let entity = self.shown.get(&id).copied().filter(|_| !self.has_jumped && !self.model.exists(id));
            let ((channel, Role::Component(role)), Some(entity)) = (&self.kinds[number], entity) else { continue };
            let Some(bytes) = bytes else {
                (role.remove)(world, entity);
                continue;
            };
            let mut scene = Scene::new(world, &mut self.shown, &mut self.model);
            scene.ids.maps_despawned = true;
            if let Err(cause) = role.values.set(&mut scene, entity, &bytes, false) {
                self.warn(channel.name(), &cause);
            }
        }
    }
}

/// Whether an entity is new and whether it is streamed; `None` if the demo or the game has despawned it.
fn standing(scene: &Scene, id: u64, entity: Entity) -> Option<(bool, bool)> {
    let entity = scene.world.get_entity(entity).ok().filter(|_| scene.ids.model.exists(id))?;
    Some((!entity.contains::<RecordedId>(), entity.contains::<Streamed>()))
}
