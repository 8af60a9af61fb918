//! Leaves out a value that is the same as the one last recorded.
//!
//! Games set a text or a sprite on every frame whether it differs or not, and Bevy marks text as changed whenever a font
//! loads.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::components::wire::Writer;

/// The last recorded value of one component, for each entity on which that has changed since the last keyframe.
#[derive(Default)]
pub struct Repeats {
    last: EntityHashMap<Vec<u8>>,
    scratch: Vec<u8>,
}

impl Repeats {
    /// Writes the entity's value, which `write` appends, unless it is a repeat.
    pub fn write(&mut self, entity: Entity, out: &mut Writer, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) {
        self.scratch.clear();
        let written = write(&mut self.scratch);
        let last = self.last.entry(entity).or_default();
        if written.is_ok() {
            if *last == self.scratch {
                return;
            }
            last.clone_from(&self.scratch);
        }
        out.set_with(entity.to_bits(), |bytes| written.map(|()| bytes.extend_from_slice(&self.scratch)));
    }

    /// Forgets the values of entities that playback may not have, or may have otherwise.
    pub fn forget(&mut self, entities: &[Entity]) {
        if !self.last.is_empty() {
            entities.iter().for_each(|entity| _ = self.last.remove(entity));
        }
    }

    /// Forgets all values, since a keyframe may hold others.
    pub fn clear(&mut self) {
        self.last.clear();
    }
}
