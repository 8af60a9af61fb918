//! Showing components: each change is made as the server made it, and a seek leaves alone what is equal.

use bevy::{
    ecs::{component::ComponentId, entity::EntityHashSet},
    prelude::*,
};

use super::{
    Scene, Stage,
    blend::Blend,
    links::Streamed,
    order::Insertions,
    remarks::OnType,
    roles::{ComponentRole, Role},
    show::info_of,
    unmapped::Unmapped,
};
use crate::{RecordedId, components::wire::Decoded};

impl Stage {
    /// Applies the changes of one component type, in the order of `changed`. Returns the first error.
    pub(super) fn show_components(&mut self, world: &mut World, number: usize, changed: &[u64]) -> Decoded<()> {
        let required = self.required_by(world, number);
        let Role::Component(role) = &self.kinds[number].1 else { return Ok(()) };
        let mut insertions = role.is_relationship.then(|| self.insertions.entry(number).or_default());
        if let Some(insertions) = &mut insertions {
            insertions.begin_pass();
        }
        let mut pass = Pass {
            number,
            role,
            required,
            insertions,
            remarks: self.remarks.on(number),
            blend: self.blends.of(role.type_id).filter(|_| !self.has_jumped),
            reparented: &self.hierarchy.moved,
            unmapped: &mut self.unmapped,
            recorded_id: world.register_component::<RecordedId>(),
            streamed: world.register_component::<Streamed>(),
            scene: Scene { is_jump: self.has_jumped, ..Scene::new(world, &mut self.shown, &mut self.model) },
            scratch: Vec::new(),
        };
        let (mut result, mut buffer) = (Ok(()), Vec::new());
        for id in changed.iter().copied() {
            let bytes = pass.scene.ids.model.copy_value(number, id, &mut buffer);
            result = result.and(pass.show(id, bytes));
            let ids = &mut pass.scene.ids;
            ids.model.set_targets(number, id, &ids.targets);
            ids.targets.clear();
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

/// One pass over the changed values of a component type.
struct Pass<'a> {
    number: usize,
    role: &'a ComponentRole,
    /// The result of [`Stage::required_by`].
    required: Vec<(usize, fn(&mut World, Entity))>,
    /// `Some` for a relationship.
    insertions: Option<&'a mut Insertions>,
    remarks: Option<&'a OnType>,
    /// `Some` if these changes are interpolated.
    blend: Option<&'a mut Box<dyn Blend>>,
    reparented: &'a EntityHashSet,
    unmapped: &'a mut Unmapped,
    // Looked up once, and not for each value.
    recorded_id: ComponentId,
    streamed: ComponentId,
    scene: Scene<'a>,
    scratch: Vec<u8>,
}

impl Pass<'_> {
    /// Sets one entity's value, or removes it if it is absent or does not decode.
    fn show(&mut self, id: u64, bytes: Option<&[u8]>) -> Decoded<()> {
        let Some(entity) = self.scene.ids.shown.get(&id).copied() else { return Ok(()) };
        if bytes.is_none() {
            if let Some(insertions) = &mut self.insertions {
                insertions.forget(entity);
            }
            // An entity that the demo despawns keeps its values until then, for the game's observers.
            if !self.scene.ids.model.exists(id) {
                return Ok(());
            }
        }
        // The game may have despawned the entity.
        let Ok(found) = self.scene.world.get_entity(entity) else { return Ok(()) };
        let is_new = !found.contains_id(self.recorded_id);
        // A new entity may hold a default value that another component required, and must not move from there.
        if self.blend.is_some() && !is_new && !found.contains_id(self.streamed) {
            self.begin_motion(id, entity, bytes.is_some());
        }
        let shown = bytes.map(|bytes| self.set(id, entity, bytes, is_new));
        self.unmapped.check(self.number, bytes, &self.scene.ids);
        for (_, remove) in self.required.iter().filter(|(number, _)| self.scene.ids.model.lacks(*number, id)) {
            remove(self.scene.world, entity);
        }
        if !matches!(shown, Some(Ok(()))) {
            (self.role.remove)(self.scene.world, entity);
        }
        shown.unwrap_or(Ok(()))
    }

    fn begin_motion(&mut self, id: u64, entity: Entity, has_value: bool) {
        let Some(blend) = &mut self.blend else { return };
        // Do not interpolate across a change of parent, since a transform is relative to its parent.
        if has_value && !self.reparented.contains(&entity) {
            blend.note_start(self.scene.world, entity, self.remarks.and_then(|remarks| remarks.pace_of(id)));
        } else {
            blend.forget(entity);
        }
    }

    fn set(&mut self, id: u64, entity: Entity, bytes: &[u8], is_new: bool) -> Decoded<()> {
        if is_new || !self.scene.is_jump || !self.is_shown_already(id, entity, bytes) {
            self.scene.ids.targets.clear();
            let inserts = is_new || self.was_inserted(id);
            self.role.values.set(&mut self.scene, entity, bytes, inserts)?;
            if let Some(insertions) = &mut self.insertions {
                insertions.note_inserted(entity);
            }
        }
        if let Some(insertions) = &mut self.insertions {
            insertions.note_shown(entity, self.scene.ids.targets.first().copied());
        }
        Ok(())
    }

    /// Whether the entity has this value, and for a relationship also the right place in its target's list.
    fn is_shown_already(&mut self, id: u64, entity: Entity, bytes: &[u8]) -> bool {
        let holds_entities = self.scene.ids.model.has_targets(self.number, id);
        let is_equal = self.role.values.has(&mut self.scene, entity, bytes, holds_entities, &mut self.scratch);
        let target = self.scene.ids.targets.first().copied();
        is_equal && self.insertions.as_ref().is_none_or(|insertions| insertions.is_in_order(entity, target))
    }

    /// Whether the server made this change by inserting. A seek knows only whether it has ever done so for the type.
    fn was_inserted(&self, id: u64) -> bool {
        if self.scene.is_jump {
            self.role.is_inserted
        } else {
            self.remarks.is_some_and(|remarks| remarks.is_inserted(id))
        }
    }
}
