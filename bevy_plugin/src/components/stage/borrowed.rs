//! Registered types on one of the game's own entities, which a netcode has matched with one of the demo's.

use bevy::prelude::*;

use super::{
    Scene, Stage,
    roles::{Role, Saved},
};

/// Marks a [`Streamed`](super::Streamed) entity that belongs to the game. It gets its own values of the registered
/// types back when playback is done with it.
#[derive(Component, Default)]
pub struct Borrowed {
    /// Each value that the entity had, with its type's index. `Some` while the demo's values are on the entity.
    own: Option<Vec<(usize, Saved)>>,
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
        let mut own = own.into_iter().peekable();
        for (number, (_, role)) in self.kinds.iter().enumerate() {
            let Role::Component(role) = role else { continue };
            let saved = own.next_if(|(saved, _)| *saved == number).map(|(_, value)| value);
            role.values.restore(&mut scene, entity, saved);
        }
    }
}
