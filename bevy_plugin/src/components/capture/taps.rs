//! Taps: each finds and writes the changes of one registered type.
//!
//! A keyframe is taken between two captures. The next capture's changes must give the right state both after that
//! keyframe and after the previous capture. So a removal is written even if its insertion never was, since the keyframe
//! may hold the value.

use std::marker::PhantomData;

use bevy::{
    ecs::{
        change_detection::Tick,
        entity_disabling::DefaultQueryFilters,
        query::{QueryData, QueryFilter},
    },
    prelude::*,
};
use serde::Serialize;

use super::notes::Noted;
use crate::{Recorded, components::wire::Writer};

pub trait Tap: Send + Sync {
    /// Writes the type's whole state. `is_first` says that the recording has none yet, so later changes count from
    /// here.
    fn state(&mut self, world: &World, is_first: bool, out: &mut Writer);

    /// Writes what has changed since the last capture.
    fn changes(&mut self, pass: &Pass, out: &mut Writer);
}

/// What a tap needs for one capture.
pub struct Pass<'a> {
    pub world: &'a World,
    /// Bevy's change tick at the previous capture.
    pub since: Tick,
    pub now: Tick,
    pub noted: &'a Noted,
    /// The entities that lost the tap's component.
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

pub struct ComponentTap<C: Component, W> {
    query: QueryState<(Entity, Ref<'static, C>), With<Recorded>>,
    write: W,
}

impl<C: Component, W: Fn(&mut Writer, u64, &C)> ComponentTap<C, W> {
    pub fn new(world: &mut World, write: W) -> Self {
        Self { query: unfiltered(world), write }
    }
}

impl<C: Component, W: Fn(&mut Writer, u64, &C) + Send + Sync> Tap for ComponentTap<C, W> {
    fn state(&mut self, world: &World, _: bool, out: &mut Writer) {
        if self.query.iter(world).next().is_none() {
            out.empty_list();
        }
        self.query.iter(world).for_each(|(entity, value)| (self.write)(out, entity.to_bits(), &value));
        out.end_list();
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        let has_lost_it = |entity: &&Entity| pass.is_recorded(**entity) && pass.world.get::<C>(**entity).is_none();
        out.remove(pass.removed.iter().filter(has_lost_it).map(|entity| entity.to_bits()));
        self.query.iter(pass.world).for_each(|(entity, value)| {
            if pass.is_changed(&value) {
                (self.write)(out, entity.to_bits(), &value);
            }
        });
        // A newly marked entity may have had the component for longer, in which case change detection does not report
        // it.
        for entity in &pass.noted.spawned {
            if let Ok((_, value)) = self.query.get_manual(pass.world, *entity)
                && !pass.is_changed(&value)
            {
                (self.write)(out, entity.to_bits(), &value);
            }
        }
        out.end_list();
    }
}

pub struct ResourceTap<R> {
    /// Whether playback may have the resource, from a record or a keyframe, so that its removal must be recorded.
    may_exist: bool,
    resource: PhantomData<R>,
}

impl<R> Default for ResourceTap<R> {
    fn default() -> Self {
        Self { may_exist: false, resource: PhantomData }
    }
}

impl<R: Resource + Serialize> Tap for ResourceTap<R> {
    fn state(&mut self, world: &World, _: bool, out: &mut Writer) {
        if let Some(value) = world.get_resource::<R>() {
            self.may_exist = true;
            out.whole(Some(value));
        }
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        let value = pass.world.get_resource_ref::<R>();
        if value.as_ref().map_or(self.may_exist, |value| pass.is_changed(value)) {
            out.whole(value.as_deref());
        }
        self.may_exist = value.is_some();
    }
}
