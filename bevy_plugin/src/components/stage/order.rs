//! Keeps the order of a relationship's lists through a seek that leaves equal values alone.
//!
//! Bevy appends a source to its target's list when the relationship is inserted. Values are shown in the order that the
//! lists must have, so an equal value is in its place only if it was inserted after the one that was shown before it.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::model::IdMap;

/// The order in which playback has inserted the values of one relationship.
#[derive(Default)]
pub struct Insertions {
    /// The number of each source's last insertion.
    numbers: EntityHashMap<u64>,
    count: u64,
    /// For each target, the number of the source that this pass over the values has shown last.
    list_ends: IdMap<u64>,
}

impl Insertions {
    pub fn begin_pass(&mut self) {
        self.list_ends = IdMap::default();
    }

    /// Whether `source` comes after all the sources of `target` that this pass has shown.
    pub fn is_in_order(&self, source: Entity, target: Option<u64>) -> bool {
        self.numbers.get(&source) > target.and_then(|target| self.list_ends.get(&target))
    }

    pub fn note_inserted(&mut self, source: Entity) {
        self.count += 1;
        self.numbers.insert(source, self.count);
    }

    pub fn note_shown(&mut self, source: Entity, target: Option<u64>) {
        if let Some((target, number)) = target.zip(self.numbers.get(&source)) {
            self.list_ends.insert(target, *number);
        }
    }

    pub fn forget(&mut self, source: Entity) {
        self.numbers.remove(&source);
    }
}
