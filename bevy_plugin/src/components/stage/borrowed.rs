//! Registered types on one of the game's own entities, which a netcode has matched with one of the demo's.

use bevy::prelude::*;

use super::{Scene, Stage, roles::Role};

/// Marks a [`Streamed`](super::Streamed) entity that belongs to the game. It gets its own values of the registered
/// types back when playback is done with it.
#[derive(Component, Default)]
pub struct Borrowed {
    /// Each value that the entity had, with its type's index. `Some` while the demo's values are on the entity.
    own: Option<Vec<(usize, Vec<u8>)>>,
}

impl Stage {
    /// Saves a borrowed entity's values before this id plays on it, and removes those that the demo does not have.
    pub(super) fn save_own(&mut self, world: &mut World, id: u64, entity: Entity) {
        if world.get::<Borrowed>(entity).is_none_or(|borrowed| borrowed.own.is_some()) {
            return;
        }
        let mut own = Vec::new();
        for (number, (_, role)) in self.kinds.iter().enumerate() {
            let Role::Component(role) = role else { continue };
            let Some(value) = role.values.save(world, entity) else { continue };
            own.push((number, value));
            if self.model.lacks(number, id) {
                (role.remove)(world, entity);
            }
        }
        if let Some(mut borrowed) = world.get_mut::<Borrowed>(entity) {
            borrowed.own = Some(own);
        }
    }

    /// Undoes what playback has done to a borrowed entity since [`save_own`](Self::save_own).
    pub(super) fn restore_own(&mut self, world: &mut World, entity: Entity) {
        let Some(own) = world.get_mut::<Borrowed>(entity).and_then(|mut borrowed| borrowed.own.take()) else { return };
        let mut scene = Scene::new(world, &mut self.shown, &mut self.model);
        scene.ids.are_own = true;
        for (number, (_, role)) in self.kinds.iter().enumerate() {
            let Role::Component(role) = role else { continue };
            match own.iter().find(|(saved, _)| *saved == number) {
                // A value that cannot be read again stays as the demo left it.
                Some((_, value)) if role.values.save(scene.world, entity).as_ref() != Some(value) => {
                    let _ = role.values.set(&mut scene, entity, value, false);
                }
                None if role.values.save(scene.world, entity).is_some() => (role.remove)(scene.world, entity),
                _ => {}
            }
        }
    }
}
