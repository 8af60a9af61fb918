//! Finding the changes of one type.
//!
//! A keyframe is taken between two captures, so the changes that follow it must lead to the same state from the
//! keyframe as from the capture before it. That is why a removal is written even if its insertion never was.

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
    /// Writes everything. If that is the first that the recording has of it, the next changes count from here.
    fn state(&mut self, world: &World, is_first: bool, out: &mut Writer);

    fn changes(&mut self, pass: &Pass, out: &mut Writer);
}

/// One capture.
pub struct Pass<'a> {
    pub world: &'a World,
    pub since: Tick,
    pub now: Tick,
    pub noted: &'a Noted,
    /// Those that lost the tap's component.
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

/// A query that sees disabled entities too, whichever component disables them.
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
        // A world without entities is a state too.
        out.empty_list();
        self.0.iter(world).for_each(|entity| out.set(entity.to_bits(), &()));
        out.end_list();
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        // One that lost its marker and has it again is in both lists, and so starts afresh.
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
        // What an entity had before it was marked.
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
    /// A record or a keyframe may have left playback with one.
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
