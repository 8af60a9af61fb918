//! What the stream has put on one entity.

use bevy::{ecs::change_detection::Tick, prelude::*};
use bevy_replicon::{client::confirm_history::ConfirmHistory, prelude::*};

use crate::playback::types::{Type, Types};

/// On each entity that the stream has written to.
#[derive(Component, Default)]
pub struct Tracked {
    /// Whether the entity itself is stale.
    pub is_absent: bool,
    /// The components that the stream has written since the last keyframe that was played.
    fresh: Vec<Type>,
    stale: Vec<Type>,
    /// The watched components as the game last saw them, while they may be written over with those of another time.
    seen: Vec<Seen>,
}

struct Seen {
    of: Type,
    /// When the component was added. If that changes, the game's observers have run by themselves.
    added: Tick,
    value: Vec<u8>,
}

impl Tracked {
    pub fn new(written: Vec<Type>) -> Self {
        Self { fresh: written, ..default() }
    }

    pub fn all(&self) -> Vec<Type> {
        [&self.fresh[..], &self.stale[..]].concat()
    }
}

/// Makes the entity and its components stale.
pub fn expire(world: &mut World, entity: Entity) {
    let Some(mut tracked) = world.get_mut::<Tracked>(entity).map(|mut it| std::mem::take(&mut *it)) else { return };
    tracked.is_absent = true;
    tracked.stale.append(&mut tracked.fresh);
    tracked.stale.retain(|it| added(world, entity, *it).is_some());
    tracked.seen.retain(|seen| added(world, entity, seen.of) == Some(seen.added));
    for &of in tracked.stale.iter().filter(|it| it.is_watched) {
        if tracked.seen.iter().all(|seen| seen.of != of)
            && let Some((added, value)) = added(world, entity, of).zip(of.read(world, entity))
        {
            tracked.seen.push(Seen { of, added, value });
        }
    }
    if let Some(mut slot) = world.get_mut(entity) {
        *slot = tracked;
    }
}

/// Gets an absent entity ready for an update of this tick, which may be older than the last that it had.
pub fn revive(world: &mut World, entity: Entity, tick: u32) {
    world.resource_mut::<ReplicationStorage>().entities.remove(&entity);
    if let Some(mut history) = world.get_mut::<ConfirmHistory>(entity) {
        *history = ConfirmHistory::new(RepliconTick::new(tick));
    }
    if let Some(mut tracked) = world.get_mut::<Tracked>(entity) {
        tracked.is_absent = false;
    }
}

/// The components that replicon has written to the entity after `since`.
///
/// Replicon writes them on the same change tick as `ConfirmHistory`. Each observer then moves that tick on, so what the
/// game's observers insert is not counted.
pub fn written(world: &World, types: &Types, entity: Entity, since: Tick) -> Vec<Type> {
    let Ok(entity) = world.get_entity(entity) else { return Vec::new() };
    let confirmed = entity.get_change_ticks::<ConfirmHistory>().map(|ticks| ticks.changed);
    let stale = entity.get::<Tracked>().map_or(&[][..], |it| &it.stale);
    let is_written = |it: &Type| {
        entity.get_change_ticks_by_id(it.id).is_some_and(|ticks| {
            [Some(ticks.added), Some(ticks.changed)].contains(&confirmed)
                || (stale.contains(it) && ticks.is_changed(since, world.read_change_tick()))
        })
    };
    types.of(entity).filter(is_written).collect()
}

pub fn mark_fresh(world: &mut World, entity: Entity, written: &[Type]) {
    let Some(mut tracked) = world.get_mut::<Tracked>(entity) else { return };
    tracked.stale.retain(|it| !written.contains(it));
    tracked.fresh.retain(|it| !written.contains(it));
    tracked.fresh.extend(written);
}

/// The stale components, apart from those that another of the entity's components requires.
pub fn removable(world: &World, entity: Entity) -> Vec<Type> {
    let Some(Tracked { stale, .. }) = world.get::<Tracked>(entity) else { return Vec::new() };
    let entity = world.entity(entity);
    let is_required = |it: &Type| {
        let staying = entity.archetype().iter_components().filter(|id| stale.iter().all(|it| it.id != *id));
        let infos = staying.filter_map(|id| world.components().get_info(id));
        infos.flat_map(|info| info.required_components().iter_ids()).any(|id| id == it.id)
    };
    stale.iter().copied().filter(|it| entity.contains_id(it.id) && !is_required(it)).collect()
}

/// Removes the stale components, and tells the game's observers of watched ones that now have another value.
pub fn refresh(world: &mut World, entity: Entity) {
    removable(world, entity).into_iter().for_each(|it| it.remove(world, entity));
    let Some(mut tracked) = world.get_mut::<Tracked>(entity) else { return };
    let Tracked { fresh, stale, seen, .. } = &mut *tracked;
    fresh.append(stale);
    for seen in std::mem::take(seen) {
        if added(world, entity, seen.of) == Some(seen.added) && seen.of.read(world, entity) != Some(seen.value) {
            seen.of.announce(world, entity);
        }
    }
}

fn added(world: &World, entity: Entity, of: Type) -> Option<Tick> {
    Some(world.get_entity(entity).ok()?.get_change_ticks_by_id(of.id)?.added)
}
