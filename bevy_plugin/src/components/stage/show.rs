//! Showing the model: updating the world until it matches.

use bevy::{ecs::component::ComponentInfo, prelude::*};

use super::{
    DISABLED, Scene, Stage, hierarchy,
    links::{self, Played},
    roles::{ComponentRole, Role},
    states::StateRole,
};
use crate::{
    components::{
        RecordedId,
        wire::{Decoded, Place, read_value},
    },
    replay,
};

impl Stage {
    /// Brings the world up to date with the model, and then enters the demo's states.
    pub(super) fn show(&mut self, world: &mut World) {
        self.states().for_each(|state| state.remember(world));
        self.show_changes(world, true);
        // `OnEnter` sees the tick's world, as it did on the server. But it may reset what the demo has set.
        if self.enter_states(world) {
            self.model.touch_all();
            self.has_jumped = true;
            self.show_changes(world, true);
        }
    }

    /// Despawns the entities of a demo that has been closed, and leaves its resources and states for `give_back`.
    pub(super) fn clear_entities(&mut self, world: &mut World) {
        self.has_jumped = true;
        self.model.reset();
        self.forget_messages(world);
        for (_, role) in &mut self.kinds {
            if let Role::Component(role) = role {
                role.is_inserted = false;
            }
        }
        self.show_changes(world, false);
    }

    /// Returns to the game's own states, and then to its own resources, which `OnEnter` must not reset.
    pub(super) fn give_back(&mut self, world: &mut World) {
        self.states().for_each(|state| state.hold_own(world));
        self.enter_states(world);
        self.states().for_each(|state| state.release(world));
        self.show_changes(world, true);
    }

    pub(super) fn states(&mut self) -> impl Iterator<Item = &mut Box<dyn StateRole>> {
        self.kinds.iter_mut().filter_map(|(_, role)| match role {
            Role::State(state) => Some(state),
            _ => None,
        })
    }

    /// Makes the transitions to the held states. Returns whether there were any.
    fn enter_states(&mut self, world: &mut World) -> bool {
        if !self.states().any(|state| state.is_pending(world)) {
            return false;
        }
        replay::during_demo_transition(world, |world| _ = world.try_run_schedule(StateTransition));
        true
    }

    /// Applies the model's changes to the world: spawns, then values, then messages and events, then despawns.
    /// `shows_globals` says whether that includes resources and states.
    fn show_changes(&mut self, world: &mut World, shows_globals: bool) {
        self.blends.begin_tick(world, self.tick, self.has_jumped);
        if self.has_jumped {
            self.model.touch_for_jump();
        }
        let mut leavers = self.follow_links(world);
        let (spawned, despawned) = self.spawn(world);
        spawned.iter().for_each(|(id, entity)| self.save_own(world, *id, *entity));

        self.hierarchy.moved.clear();
        for is_late in [false, true] {
            for number in (1..self.kinds.len()).filter(|number| *number != DISABLED) {
                let is_due = match &self.kinds[number].1 {
                    Role::Component(role) => role.is_shown_late == is_late,
                    Role::Resource(_) | Role::State(_) => shows_globals && !is_late,
                    _ => !is_late,
                };
                if is_due {
                    self.show_kind(world, number);
                }
            }
        }
        self.blends.end_tick(world, self.has_jumped);
        for (id, entity) in spawned {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(RecordedId(id));
            }
        }
        // Disable entities only now, or the queries in the game's observers would miss a new entity.
        self.show_kind(world, DISABLED);
        self.show_last_values(world);
        self.deliver(world);
        // Despawn last, once the children that stay have been moved to other parents.
        leavers.extend(despawned.iter().filter_map(|id| self.shown.remove(id)));
        leavers.iter().for_each(|entity| self.restore_own(world, *entity));
        leavers.retain(|entity| !links::hand_back(world, *entity));
        self.despawn(world, &leavers);
        self.remarks.clear();
        self.has_jumped = false;
    }

    /// Gives each new id an entity. Returns those, and the ids that are gone.
    fn spawn(&mut self, world: &mut World) -> (Vec<(u64, Entity)>, Vec<u64>) {
        let (mut spawned, mut despawned, mut respawned) = (Vec::new(), Vec::new(), Vec::new());
        for id in self.model.take_changed(0) {
            let known = self.shown.get(&id).map(|entity| world.get_entity(*entity).ok());
            match known.flatten().map(|entity| (entity.id(), entity.contains::<RecordedId>())) {
                _ if !self.model.exists(id) => despawned.push(id),
                Some((_, true)) => continue,
                Some((entity, false)) => spawned.push((id, entity)),
                None => {
                    if known.is_some() {
                        respawned.push(id);
                    }
                    spawned.push((id, links::streamed(world, id).unwrap_or_else(|| world.spawn(Played).id())));
                }
            }
            self.model.touch_holders_of(id);
        }
        // The game or the netcode has despawned these, so their new entities need every value.
        respawned.into_iter().for_each(|id| self.model.touch_values_of(id));
        self.shown.extend(spawned.iter().copied());
        (spawned, despawned)
    }

    fn despawn(&mut self, world: &mut World, despawned: &[Entity]) {
        if despawned.is_empty() {
            return;
        }
        // Remove relationships first. Bevy despawns linked entities by recursion, and only chains of parents are known
        // to be short.
        for (_, remove) in self.components(world, |role, _| role.is_relationship) {
            for entity in despawned {
                remove(world, *entity);
            }
        }
        for entity in hierarchy::removal_order(world, despawned) {
            self.hierarchy.forget(entity);
            let _ = world.try_despawn(entity);
        }
    }

    /// The registered components for which `is_chosen` is true: their indexes, and the functions that remove them.
    pub(super) fn components(
        &self,
        world: &World,
        is_chosen: impl Fn(&ComponentRole, &ComponentInfo) -> bool,
    ) -> Vec<(usize, fn(&mut World, Entity))> {
        let chosen = |(number, (_, role)): (usize, &(_, Role))| match role {
            Role::Component(role) => {
                info_of(world, role).is_some_and(|info| is_chosen(role, info)).then_some((number, role.remove))
            }
            _ => None,
        };
        self.kinds.iter().enumerate().filter_map(chosen).collect()
    }

    /// Applies one table's changes to the world. A value that cannot be decoded counts as absent; the rest are still
    /// applied, and the first error gets a warning.
    fn show_kind(&mut self, world: &mut World, number: usize) {
        let changed = self.model.take_changed(number);
        if changed.is_empty() {
            return;
        }
        let result = match self.kinds[number].1 {
            Role::Component(_) => self.show_components(world, number, &changed),
            _ => self.show_others(world, number, &changed),
        };
        if let Err(cause) = result {
            self.warn(self.kinds[number].0.name(), &cause);
        }
    }

    fn show_others(&mut self, world: &mut World, number: usize, changed: &[u64]) -> Decoded<()> {
        let mut scene = Scene { is_jump: self.has_jumped, ..Scene::new(world, &mut self.shown, &mut self.model) };
        let (mut result, mut places, mut buffer) = (Ok(()), Vec::new(), Vec::new());
        for id in changed.iter().copied() {
            let bytes = scene.ids.model.copy_value(number, id, &mut buffer);
            let entity = scene.ids.shown.get(&id).copied().filter(|_| scene.ids.model.exists(id));
            let shown = match (&mut self.kinds[number].1, entity) {
                (Role::Resource(set), _) => {
                    let shown = set(&mut scene, bytes);
                    self.unmapped.check(number, bytes, &scene.ids);
                    shown
                }
                (Role::Table(set), _) => set(&mut scene, id, bytes),
                (Role::State(state), _) => state.hold(&mut scene, bytes),
                (Role::Parents, Some(entity)) => {
                    let place = bytes.map(read_value::<Place>).transpose();
                    let known = place.as_ref().ok().copied().flatten();
                    places.push((entity, known.and_then(|(parent, rank)| Some((scene.entity(parent)?, rank)))));
                    place.map(drop)
                }
                _ => Ok(()),
            };
            result = result.and(shown);
            scene.ids.model.set_targets(number, id, &scene.ids.targets);
            scene.ids.targets.clear();
        }
        result.and(self.hierarchy.arrange(world, &places))
    }

    /// Writes the tick's messages and triggers its events.
    pub(super) fn deliver(&mut self, world: &mut World) {
        for (number, payload) in self.model.take_messages() {
            let (channel, Role::Message(role)) = &self.kinds[number] else { continue };
            if self.is_seeking && !role.in_seeks {
                continue;
            }
            let mut scene = Scene::new(world, &mut self.shown, &mut self.model);
            scene.ids.maps_despawned = true;
            let delivered = (role.deliver)(&mut scene, &payload);
            self.unmapped.check(number, Some(&payload), &scene.ids);
            if let Err(cause) = delivered {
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

pub(super) fn info_of<'w>(world: &'w World, role: &ComponentRole) -> Option<&'w ComponentInfo> {
    world.components().get_info(world.components().get_id(role.type_id)?)
}
