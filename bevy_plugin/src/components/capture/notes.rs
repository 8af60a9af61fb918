//! What observers see between two captures that change detection would not show: spawns, removals, messages and events.

use std::ops::Range;

use bevy::{
    ecs::{
        archetype::Archetypes,
        component::ComponentIdFor,
        entity::{Entities, EntityLocation},
        system::SystemParam,
    },
    prelude::*,
};
use serde::Serialize;

use crate::{RecordChannel, Recorded, Recording};

/// What has been noted since the last capture.
#[derive(Resource, Default)]
pub struct Noted {
    /// The entities that gained `Recorded`.
    pub spawned: Vec<Entity>,
    /// For each tap, the recorded entities that lost the tap's component.
    pub removed: Vec<Vec<Entity>>,
    /// The messages and events in order, each with its range in `payloads` or why it did not serialise.
    messages: Vec<(RecordChannel, Result<Range<usize>, String>)>,
    payloads: Vec<u8>,
}

impl Noted {
    pub fn message(&mut self, channel: RecordChannel, value: &impl Serialize) {
        let start = self.payloads.len();
        let written = rmp_serde::encode::write_named(&mut self.payloads, value);
        self.messages.push((channel, written.map(|()| start..self.payloads.len()).map_err(|error| error.to_string())));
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
        let entities: usize = self.removed.iter().chain([&self.spawned]).map(|list| size_of_val(&list[..])).sum();
        entities + size_of_val(&self.messages[..]) + self.payloads.len()
    }

    pub fn clear_entities(&mut self) {
        self.removed.iter_mut().chain([&mut self.spawned]).for_each(Vec::clear);
    }

    pub fn clear(&mut self) {
        self.clear_entities();
        self.messages.clear();
        self.payloads.clear();
    }
}

/// Lets an observer add to [`Noted`]. It notes nothing while there is no recording.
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
        if self.is_recording() {
            self.noted.spawned.push(entity);
        }
    }

    pub fn removal(&mut self, tap: usize, entity: Entity) {
        let is_recorded = |place: EntityLocation| self.archetypes[place.archetype_id].contains(*self.marker);
        if self.is_recording() && self.entities.get_spawned(entity).is_ok_and(is_recorded) {
            self.noted.removed[tap].push(entity);
        }
    }

    pub fn message(&mut self, channel: RecordChannel, value: &impl Serialize) {
        if self.is_recording() {
            self.noted.message(channel, value);
        }
    }

    fn is_recording(&self) -> bool {
        self.recording.as_ref().is_some_and(|recording| recording.is_active())
    }
}
