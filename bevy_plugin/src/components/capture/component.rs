//! The tap of a registered component.

use std::any::Any;

use bevy::{
    ecs::{change_detection::Tick, component::ComponentMutability},
    prelude::*,
};

use super::{
    frames::Pacing,
    notes::Noted,
    only::Only,
    order::Ranks,
    repeats::Repeats,
    strays::Strays,
    taps::{Pass, Tap, unfiltered},
};
use crate::{
    Codec, Recorded,
    components::{
        stage,
        wire::{IDS_MAX, Remark, Writer},
    },
};

pub struct ComponentTap<C: Component> {
    query: QueryState<(Entity, Ref<'static, C>), With<Recorded>>,
    codec: Codec<C>,
    /// The entities on which the type is recorded, if the game has given a filter.
    only: Option<Only<C>>,
    /// For `Transform`, the entities whose parent is not recorded.
    strays: Option<Strays>,
    /// For a relationship, the highest rank that has been written.
    written_rank: u64,
    /// Whether the game has ever replaced a value by inserting another.
    is_inserted: bool,
    is_interpolated: bool,
    /// For the usual visuals, except the interpolated ones, the values that were last recorded.
    repeats: Option<Repeats>,
}

impl<C: Component> ComponentTap<C> {
    pub fn new(world: &mut World, codec: Codec<C>) -> Self {
        Self {
            query: unfiltered(world),
            codec,
            only: None,
            strays: Strays::for_type::<C>(world),
            written_rank: 0,
            is_inserted: false,
            is_interpolated: false,
            repeats: None,
        }
    }

    fn is_chosen(&self, entity: Entity) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(entity))
    }

    /// The value to record in place of the entity's own, with when it last changed.
    #[inline]
    fn stand_in(&self, entity: Entity) -> Option<(&C, Tick)> {
        let (place, changed) = self.strays.as_ref()?.place(entity)?;
        Some(((place as &dyn Any).downcast_ref()?, changed))
    }

    /// Writes an entity's value, unless the filter leaves it out. Returns when the written value last changed.
    #[inline]
    fn write(&self, world: &World, entity: Entity, value: &Ref<C>, out: &mut Writer) -> Option<Tick> {
        if !self.is_chosen(entity) {
            return None;
        }
        let (value, changed) = self.stand_in(entity).unwrap_or((value, value.last_changed()));
        out.set_with(entity.to_bits(), |bytes| self.codec.write(value, world, bytes));
        Some(changed)
    }

    /// Writes the values of a relationship from this rank on, in the order of their ranks. Playback moves each to the
    /// end of its target's list.
    fn write_ranked(&mut self, world: &World, ranks: &Ranks<C>, least: u64, out: &mut Writer) {
        let values = self.query.iter_manual(world).map(|(entity, value)| (ranks.of(entity), entity, value));
        let mut values: Vec<_> = values.filter(|(rank, ..)| *rank >= least).collect();
        values.sort_by_key(|(rank, ..)| *rank);
        for (_, entity, value) in &values {
            self.write(world, *entity, value, out);
        }
    }

    /// The entities whose recorded value may differ though change detection does not report it: those that are newly
    /// marked, that the filter has taken in or left out, and whose unrecorded parent has moved.
    fn take_touched(&mut self, noted: &Noted) -> Vec<Entity> {
        let mut touched = noted.spawned.clone();
        if let Some(only) = &mut self.only {
            touched.append(&mut only.flipped);
        }
        if let Some(strays) = &mut self.strays {
            touched.append(&mut strays.moved);
        }
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    fn write_removals(&mut self, pass: &Pass, out: &mut Writer) {
        let still_recorded = pass.removed.iter().copied().filter(|entity| pass.is_recorded(*entity));
        let (replaced, mut lost): (Vec<_>, Vec<_>) =
            still_recorded.partition(|entity| pass.world.get::<C>(*entity).is_some());
        if let Some(only) = &self.only {
            lost.extend(only.flipped.iter().filter(|entity| !only.contains(**entity) && pass.is_recorded(**entity)));
        }
        out.remove(lost.iter().map(|entity| entity.to_bits()));

        // Playback inserts an immutable component anyway, and every component of a new entity.
        let is_remarked = |entity: &&Entity| {
            C::Mutability::MUTABLE && self.is_chosen(**entity) && pass.noted.spawned.binary_search(entity).is_err()
        };
        let replaced: Vec<_> = replaced.iter().filter(is_remarked).map(|entity| entity.to_bits()).collect();
        for ids in replaced.chunks(IDS_MAX) {
            self.is_inserted = true;
            out.remarks.push(Remark { inserted: Some(ids.to_vec()), ..default() });
        }
    }

    /// Calls `each` with every value that has changed or is among the `touched`.
    #[inline]
    fn for_each_changed(&self, pass: &Pass, touched: &[Entity], mut each: impl FnMut(Entity, &Ref<C>)) {
        // Copies, which stay in registers while the loop passes over the many values that have not changed.
        let (since, now) = (pass.since, pass.now);
        self.query.iter_manual(pass.world).for_each(|(entity, value)| {
            if value.last_changed().is_newer_than(since, now) {
                each(entity, &value);
            }
        });
        self.for_each_touched(pass, touched, each);
    }

    /// Calls `each` with every value among the `touched` that has not changed.
    fn for_each_touched(&self, pass: &Pass, touched: &[Entity], mut each: impl FnMut(Entity, &Ref<C>)) {
        for entity in touched {
            if let Ok((_, value)) = self.query.get_manual(pass.world, *entity)
                && !pass.is_changed(&value)
            {
                each(*entity, &value);
            }
        }
    }

    fn write_changed(&mut self, pass: &Pass, touched: &[Entity], out: &mut Writer) {
        if let Some(mut repeats) = self.repeats.take() {
            [pass.removed, pass.noted.despawned(), touched].into_iter().for_each(|entities| repeats.forget(entities));
            self.for_each_changed(pass, touched, |entity, value| {
                if self.is_chosen(entity) {
                    repeats.write(entity, out, |bytes| self.codec.write(value, pass.world, bytes));
                }
            });
            self.repeats = Some(repeats);
        } else if let Some(frame) = pass.frame.filter(|_| self.is_interpolated) {
            let mut pacing = Pacing::new(frame, pass.now);
            self.for_each_changed(pass, touched, |entity, value| {
                // A new value is not interpolated, so it does not matter when it was made.
                if let Some(changed) = self.write(pass.world, entity, value, out)
                    && !value.added().is_newer_than(pass.since, pass.now)
                {
                    pacing.note(entity, changed);
                }
            });
            out.remarks.extend(pacing.into_remarks());
        } else if self.write_changed_in_tables(pass, out) {
            self.for_each_touched(pass, touched, |entity, value| _ = self.write(pass.world, entity, value, out));
        } else {
            self.for_each_changed(pass, touched, |entity, value| _ = self.write(pass.world, entity, value, out));
        }
    }

    /// The usual case, made fast: it scans each table's change ticks as one slice. Returns false and writes nothing if
    /// the type is not stored in tables, or if each value needs a check.
    fn write_changed_in_tables(&self, pass: &Pass, out: &mut Writer) -> bool {
        let is_plain = self.only.is_none() && self.strays.as_ref().is_none_or(Strays::is_empty);
        let tables = self.query.query_manual(pass.world).contiguous_iter_inner();
        let Some(tables) = tables.ok().filter(|_| is_plain) else { return false };
        let (since, now) = (pass.since, pass.now);
        for (entities, values) in tables {
            for (row, changed) in values.changed_ticks_slice().iter().enumerate() {
                if changed.is_newer_than(since, now) {
                    out.set_with(entities[row].to_bits(), |bytes| self.codec.write(&values[row], pass.world, bytes));
                }
            }
        }
        true
    }
}

impl<C: Component> Tap for ComponentTap<C> {
    fn prepare(&mut self, world: &mut World, noted: &Noted, is_first: bool) {
        // The game may make these calls before or after it registers the type.
        if is_first {
            self.only = world.remove_resource().or(self.only.take());
            self.is_interpolated = stage::is_interpolated::<C>(world);
            self.repeats = (self.codec.is_default && !self.is_interpolated).then(Repeats::default);
        }
        self.query.update_archetypes(world);
        if let Some(only) = &mut self.only {
            only.refresh(world, is_first);
        }
        if let Some(strays) = &mut self.strays {
            strays.refresh(world, noted, is_first);
        }
        if C::relationship_accessor().is_some() {
            Ranks::<C>::refresh(world);
        }
    }

    fn state(&mut self, world: &World, is_first: bool, out: &mut Writer) {
        if let Some(repeats) = &mut self.repeats {
            repeats.clear();
        }
        // A game uses few of the usual visuals, and the others need no channel.
        if !self.codec.is_default && !self.query.iter_manual(world).any(|(entity, _)| self.is_chosen(entity)) {
            out.empty_list();
        }
        if let Some(ranks) = world.get_resource::<Ranks<C>>() {
            self.write_ranked(world, ranks, 0, out);
            if is_first {
                self.written_rank = ranks.highest();
            }
        } else {
            self.query.iter_manual(world).for_each(|(entity, value)| _ = self.write(world, entity, &value, out));
        }
        out.end_list();
        if self.is_inserted {
            out.remarks.push(Remark { inserted: Some(Vec::new()), ..default() });
        }
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        self.write_removals(pass, out);
        let touched = self.take_touched(pass.noted);
        if let Some(ranks) = pass.world.get_resource::<Ranks<C>>() {
            let has_it = touched.iter().filter(|entity| pass.world.get::<C>(**entity).is_some());
            let least = has_it.map(|entity| ranks.of(*entity)).fold(self.written_rank + 1, u64::min);
            if least <= ranks.highest() {
                self.write_ranked(pass.world, ranks, least, out);
            }
            self.written_rank = ranks.highest();
        } else {
            self.write_changed(pass, &touched, out);
        }
        out.end_list();
    }

    fn last_value(
        &self,
        world: &World,
        entity: Entity,
        since: Tick,
        bytes: &mut Vec<u8>,
    ) -> Option<Result<(), String>> {
        let value = world.get_entity(entity).ok()?.get_ref::<C>()?;
        let is_changed = value.last_changed().is_newer_than(since, world.read_change_tick());
        if !is_changed || !self.is_chosen(entity) {
            return None;
        }
        let in_world = self.strays.as_ref().and_then(|_| Strays::place_now(world, entity));
        let stand_in = in_world.as_ref().and_then(|(place, _)| (place as &dyn Any).downcast_ref());
        Some(self.codec.write(stand_in.unwrap_or(&value), world, bytes))
    }

    fn is_on_any_entity(&self, world: &World) -> bool {
        let has_it = |id| world.archetypes().iter().any(|archetype| !archetype.is_empty() && archetype.contains(id));
        world.component_id::<C>().is_some_and(has_it)
    }
}
