//! Taps: each finds and writes the changes of one registered type.
//!
//! A keyframe is taken between two captures. The next capture's changes must give the right state both after that
//! keyframe and after the previous capture. So a removal is written even if its insertion never was, since the keyframe
//! may hold the value.

use bevy::{
    ecs::{
        change_detection::Tick,
        entity_disabling::DefaultQueryFilters,
        query::{QueryData, QueryFilter},
    },
    prelude::*,
};

use super::{Unsent, frames::Frame, notes::Noted};
use crate::{Codec, Recorded, components::wire::Writer};

pub trait Tap: Send + Sync {
    /// Runs before each call of `state` or `changes`, for all taps before any of them writes.
    fn prepare(&mut self, _world: &mut World, _noted: &Noted, _is_first: bool) {}

    /// Writes the type's whole state. `is_first` says that the recording has none yet, so later changes count from
    /// here.
    fn state(&mut self, world: &World, is_first: bool, out: &mut Writer);

    /// Writes what has changed since the last capture.
    fn changes(&mut self, pass: &Pass, out: &mut Writer);

    /// Appends the value of an entity that is being despawned, if it has one that has changed since the last capture.
    fn last_value(
        &self,
        _world: &World,
        _entity: Entity,
        _since: Tick,
        _bytes: &mut Vec<u8>,
    ) -> Option<Result<(), String>> {
        None
    }

    /// Whether the tap is of a component that an entity has, be that marked or not.
    fn is_on_any_entity(&self, _world: &World) -> bool {
        false
    }
}

/// What a tap needs for one capture.
pub struct Pass<'a> {
    pub world: &'a World,
    /// Bevy's change tick at the previous capture.
    pub since: Tick,
    pub now: Tick,
    /// The frame that ended before this tick, if one did.
    pub frame: Option<Frame>,
    pub noted: &'a Noted,
    /// The entities on which the tap's component was removed or replaced.
    pub removed: &'a [Entity],
}

impl Pass<'_> {
    #[inline]
    pub fn is_changed(&self, value: &impl DetectChanges) -> bool {
        value.last_changed().is_newer_than(self.since, self.now)
    }

    pub fn is_recorded(&self, entity: Entity) -> bool {
        self.world.get::<Recorded>(entity).is_some()
    }
}

/// A query that also sees disabled entities, whichever component disables them.
pub fn unfiltered<D: QueryData, F: QueryFilter>(world: &mut World) -> QueryState<D, F> {
    let filters = world.remove_resource::<DefaultQueryFilters>();
    let query = QueryState::new(world);
    if let Some(filters) = filters {
        world.insert_resource(filters);
    }
    query
}

pub struct EntityTap(QueryState<Entity, With<Recorded>>);

impl EntityTap {
    pub fn new(world: &mut World) -> Self {
        Self(unfiltered(world))
    }
}

impl Tap for EntityTap {
    fn state(&mut self, world: &World, _: bool, out: &mut Writer) {
        // Write a list even if there are no entities, so that the keyframe always has a part.
        out.empty_list();
        self.0.iter(world).for_each(|entity| out.set(entity.to_bits(), &()));
        out.end_list();
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        // An entity that lost its marker and gained it again is in both lists, so playback despawns and respawns it.
        out.remove(pass.removed.iter().map(|entity| entity.to_bits()));
        let spawned = pass.noted.spawned.iter().filter(|entity| pass.is_recorded(**entity));
        spawned.for_each(|entity| out.set(entity.to_bits(), &()));
        out.end_list();
    }
}

/// The tap of a resource, or of the state in it.
pub struct ResourceTap<R, T> {
    codec: Codec<T>,
    part: fn(&R) -> &T,
    /// Whether playback may have the resource, from a record or a keyframe, so that its removal must be recorded.
    may_exist: bool,
    /// Whether a change has been held back, as [`Unsent`] describes.
    is_owed: bool,
}

impl<R, T: 'static> ResourceTap<R, T> {
    pub fn new(codec: Codec<T>, part: fn(&R) -> &T) -> Self {
        Self { codec, part, may_exist: false, is_owed: false }
    }

    fn write(&self, world: &World, resource: Option<&R>, out: &mut Writer) {
        out.whole(|bytes| resource.map_or(Ok(()), |resource| self.codec.write((self.part)(resource), world, bytes)));
    }
}

impl<R: Resource, T: 'static> Tap for ResourceTap<R, T> {
    fn state(&mut self, world: &World, _: bool, out: &mut Writer) {
        if let Some(resource) = world.get_resource::<R>() {
            self.may_exist = true;
            self.write(world, Some(resource), out);
        }
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        let resource = pass.world.get_resource_ref::<R>();
        let is_due = resource.as_ref().map_or(self.may_exist, |resource| self.is_owed || pass.is_changed(resource));
        self.is_owed =
            is_due && resource.as_ref().is_some_and(|it| Unsent::holds_back(pass.world, it.last_changed(), pass.now));
        if is_due && !self.is_owed {
            self.write(pass.world, resource.as_deref(), out);
        }
        self.may_exist = resource.is_some();
    }
}
