//! What observers see between two captures that change detection would not show: spawns, removals, the last values of
//! despawned entities, messages and events.

use std::ops::Range;

use bevy::{
    ecs::{
        archetype::Archetypes,
        component::ComponentIdFor,
        entity::{Entities, EntityLocation},
        system::SystemParam,
        world::DeferredWorld,
    },
    prelude::*,
};
use tickreel_recorder::Mark;

use crate::{RecordChannel, Recorded, Recording};

/// What has been noted since the last capture.
#[derive(Resource, Default)]
pub struct Noted {
    /// The entities that gained `Recorded`.
    pub spawned: Vec<Entity>,
    /// The recorded entities that got a parent.
    pub adopted: Vec<Entity>,
    /// For each tap, the recorded entities on which the tap's component was removed or replaced.
    pub removed: Vec<Vec<Entity>>,
    /// The entity that is being despawned. That it loses its components need not be noted.
    pub despawning: Option<Entity>,
    /// The values that despawned entities had changed to, each with its tap and its range in `payloads`.
    pub last_values: Vec<(usize, Entity, Range<usize>)>,
    /// The messages and events in order, each with its range in `payloads` or why it did not serialise.
    messages: Vec<(RecordChannel, Result<Range<usize>, String>)>,
    pub payloads: Vec<u8>,
    pub marks: Vec<Mark>,
}

impl Noted {
    /// Lets an observer read the world while it adds to the notes. It does nothing while there is no recording.
    pub fn add(world: &mut DeferredWorld, add: impl FnOnce(&mut Self, &World)) {
        if world.get_resource::<Recording>().is_some_and(Recording::is_active) {
            let mut noted = std::mem::take(&mut *world.resource_mut::<Self>());
            add(&mut noted, world);
            *world.resource_mut::<Self>() = noted;
        }
    }

    pub fn message(&mut self, channel: RecordChannel, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) {
        let start = self.payloads.len();
        let written = write(&mut self.payloads);
        self.messages.push((channel, written.map(|()| start..self.payloads.len())));
    }

    pub fn failure(&mut self, channel: RecordChannel, cause: String) {
        self.messages.push((channel, Err(cause)));
    }

    pub fn messages(&self) -> impl Iterator<Item = (RecordChannel, Result<&[u8], &String>)> {
        let payload = |range: &Range<usize>| &self.payloads[range.clone()];
        self.messages.iter().map(move |(channel, place)| (*channel, place.as_ref().map(payload)))
    }

    /// The entities that lost `Recorded`, which is the first tap's component.
    pub fn despawned(&self) -> &[Entity] {
        self.removed.first().map_or(&[], Vec::as_slice)
    }

    /// Sorts each list of entities, and removes duplicates from it.
    pub fn sort_and_dedup(&mut self) {
        for entities in self.removed.iter_mut().chain([&mut self.spawned]) {
            entities.sort_unstable();
            entities.dedup();
        }
    }

    pub fn bytes(&self) -> usize {
        let lists = self.removed.iter().chain([&self.spawned, &self.adopted]);
        let entities: usize = lists.map(|list| size_of_val(&list[..])).sum();
        let entries = size_of_val(&self.messages[..]) + size_of_val(&self.last_values[..]);
        entities + entries + size_of_val(&self.marks[..]) + self.payloads.len()
    }

    pub fn clear_entities(&mut self) {
        self.removed.iter_mut().chain([&mut self.spawned, &mut self.adopted]).for_each(Vec::clear);
        self.last_values.clear();
    }

    pub fn clear(&mut self) {
        self.clear_entities();
        self.messages.clear();
        self.payloads.clear();
        self.marks.clear();
    }
}

/// Lets an observer add entities to [`Noted`]. It notes nothing while there is no recording.
#[derive(SystemParam)]
pub struct Notes<'w, 's> {
    noted: ResMut<'w, Noted>,
    recording: Option<Res<'w, Recording>>,
    // Not a query, which would miss entities that a game's own disabling component hides.
    entities: &'w Entities,
    archetypes: &'w Archetypes,
    marker: ComponentIdFor<'s, Recorded>,
}

impl Notes<'_, '_> {
    pub fn spawn(&mut self, entity: Entity) {
        if self.is_recorded(entity) {
            self.noted.spawned.push(entity);
        }
    }

    pub fn adoption(&mut self, entity: Entity) {
        if self.is_recorded(entity) {
            self.noted.adopted.push(entity);
        }
    }

    pub fn removal(&mut self, tap: usize, entity: Entity) {
        if (tap == 0 || self.noted.despawning != Some(entity)) && self.is_recorded(entity) {
            self.noted.removed[tap].push(entity);
        }
    }

    /// Whether there is a recording, and the entity is marked for it.
    fn is_recorded(&self, entity: Entity) -> bool {
        let is_marked = |place: EntityLocation| self.archetypes[place.archetype_id].contains(*self.marker);
        self.recording.as_ref().is_some_and(|recording| recording.is_active())
            && self.entities.get_spawned(entity).is_ok_and(is_marked)
    }
}
