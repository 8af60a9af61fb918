//! The viewer's side: rebuilds the registered types in the world.
//!
//! Records only update the [`Model`], which holds the recorded values as bytes. At the end of a tick, the stage shows
//! the model: it decodes the values that have changed, and applies them to the world.
//!
//! A seek shows only its last tick. So an entity that exists before and after the seek is never despawned, one that
//! exists only in between is never spawned, and values that are overwritten in between are never decoded.

mod blend;
mod borrowed;
mod hierarchy;
mod links;
mod model;
mod order;
mod remarks;
mod roles;
mod scene;
mod show;
mod states;
mod unmapped;
mod values;

use std::any::TypeId;

use bevy::{
    ecs::component::Mutable,
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
pub use borrowed::Borrowed;
pub(crate) use links::Played;
pub use links::Streamed;
pub(super) use roles::Role;
pub(super) use scene::Scene;
use tickreel_player::{Record, printable};

use self::{
    blend::Blends,
    hierarchy::Hierarchy,
    links::Links,
    model::{IdMap, Model},
    order::Insertions,
    remarks::Remarks,
    unmapped::Unmapped,
};
use super::wire::{self, Decoded, Remark};
use crate::{Playback, RecordChannel, TypeSkipped, replay, warning::warn_once};

/// The index of `Disabled` in [`Stage::kinds`].
const DISABLED: usize = 2;
/// The most names that get a warning in one demo.
const WARNINGS_MAX: usize = 256;

/// Playback's state for the registered types.
#[derive(Resource, Default)]
pub(crate) struct Stage {
    /// The registered types. Each has the model's table with the same index. The entities are at index 0.
    kinds: Vec<(RecordChannel, Role)>,
    /// Each channel name's index in `kinds`.
    numbers: HashMap<&'static str, usize>,
    model: Model,
    /// The viewer's entity for each recorded id.
    shown: IdMap<Entity>,
    hierarchy: Hierarchy,
    /// For each relationship's index, the order in which its values were inserted.
    insertions: HashMap<usize, Insertions>,
    /// The component types that are recorded only on some entities.
    filtered: HashSet<TypeId>,
    remarks: Remarks,
    blends: Blends,
    unmapped: Unmapped,
    /// Whether there has been a reset or a seek since the last tick was shown, so that the next must not be
    /// interpolated.
    has_jumped: bool,
    is_seeking: bool,
    tick: u64,
    /// The channel names that have had a warning.
    warned: Vec<String>,
    /// The warnings that are still to be logged and triggered.
    warnings: Vec<TypeSkipped>,
}

/// The world's stage, which is created with the built-in kinds on first use.
pub(crate) fn get_or_init(world: &mut World) -> Mut<'_, Stage> {
    world.init_resource::<Links>();
    world.get_resource_or_insert_with(|| {
        let mut stage = Stage::default();
        stage.add(wire::ENTITIES, Role::Entities);
        stage.add(wire::PARENTS, Role::Parents);
        stage.add(wire::DISABLED, Role::component(wire::disabled_codec()));
        stage
    })
}

pub(super) fn add(world: &mut World, channel: RecordChannel, role: Role) {
    get_or_init(world).add(channel, role);
}

/// Gives the component that is registered as `old` another channel and role.
pub(super) fn replace(world: &mut World, old: &str, channel: RecordChannel, role: Role) {
    let stage = get_or_init(world).into_inner();
    if let Some(number) = stage.numbers.remove(old) {
        stage.numbers.insert(channel.name(), number);
        stage.kinds[number] = (channel, role);
    }
}

pub(super) fn add_blend<C: Component<Mutability = Mutable> + Clone>(world: &mut World, blend: fn(&C, &C, f32) -> C) {
    let mut blends = std::mem::take(&mut get_or_init(world).blends);
    blends.add(world, blend);
    get_or_init(world).blends = blends;
}

pub(super) fn is_interpolated<C: Component>(world: &World) -> bool {
    world.get_resource::<Stage>().is_some_and(|stage| stage.blends.contains(TypeId::of::<C>()))
}

pub(super) fn add_filtered<C: Component>(world: &mut World) {
    get_or_init(world).filtered.insert(TypeId::of::<C>());
}

/// Whether the world has entities from a demo's registered types.
pub(crate) fn has_entities(world: &World) -> bool {
    world.get_resource::<Stage>().is_some_and(|stage| !stage.shown.is_empty())
}

/// Empties the model. The world stays as it is until the next tick is shown.
pub(crate) fn reset(world: &mut World) {
    world.try_resource_scope(|world, mut stage: Mut<Stage>| {
        // The game may change its states in answer to the first records, as on entering a netcode's connected state.
        stage.states().for_each(|state| state.remember(world));
        stage.has_jumped = true;
        stage.model.reset();
    });
}

/// Applies a record to the model, if it is of a registered type.
pub(crate) fn apply(world: &mut World, record: &Record) {
    let Some(mut stage) = world.get_resource_mut::<Stage>() else { return };
    stage.apply(record);
    if stage.blends.awaits_records() {
        world.resource_scope(|world, mut stage: Mut<Stage>| stage.blends.begin_records(world));
    }
}

/// Ends a tick. If `is_shown`, it updates the world from the model; otherwise it only delivers messages and events.
pub(crate) fn end_tick(world: &mut World, is_seeking: bool, is_shown: bool) {
    let Some(stage) = world.get_resource::<Stage>() else { return };
    // Most ticks of a seek return here, which keeps them cheap.
    if stage.is_seeking && is_seeking && !is_shown && !stage.model.has_messages() {
        return;
    }
    with_stage(world, |stage, world| {
        stage.tick = world.resource::<Playback>().tick().unwrap_or(stage.tick);
        if is_seeking && !stage.is_seeking {
            stage.forget_messages(world);
        }
        stage.is_seeking = is_seeking;
        stage.has_jumped |= is_seeking;
        if is_shown { stage.show(world) } else { stage.deliver(world) }
    });
}

/// Ends a seek.
pub(crate) fn arrive(world: &mut World) {
    // Show the model now: the seek's target may have been changed to a tick that it had already played without showing.
    end_tick(world, true, true);
    if let Some(mut stage) = world.get_resource_mut::<Stage>() {
        stage.is_seeking = false;
    }
}

/// Interpolates by this fraction of a tick, or for `None` shows the tick's exact values.
pub(crate) fn blend(world: &mut World, fraction: Option<f32>) {
    if world.get_resource::<Stage>().is_some_and(|stage| stage.blends.is_moving()) {
        with_stage(world, |stage, world| match fraction {
            Some(fraction) => stage.blends.show(world, fraction),
            None => stage.blends.stop(world),
        });
    }
}

/// Removes from the world everything that came from a demo that has been closed.
pub(crate) fn clear_closed(world: &mut World) {
    with_stage(world, |_, _| {});
}

/// Returns to the game's own states and resources at the end of a replay.
pub(crate) fn give_back(world: &mut World) {
    with_stage(world, Stage::give_back);
}

/// Runs `work` with the stage taken out of the world. Then it clears a closed demo, and triggers the warnings.
fn with_stage(world: &mut World, work: impl FnOnce(&mut Stage, &mut World)) {
    let warnings = world.try_resource_scope(|world, mut stage: Mut<Stage>| {
        work(&mut stage, world);
        // Check after `work`, since one of the game's observers may have closed the demo while the stage was out of the
        // world.
        while world.resource_mut::<Playback>().take_closed() {
            stage.clear_entities(world);
            // A replay keeps the demo's resources and states until it ends, since another demo may follow.
            if !replay::is_replay_on(world) {
                stage.give_back(world);
            }
            stage.warned.clear();
        }
        let unmapped = std::mem::take(&mut stage.unmapped.found);
        let unmapped: Vec<_> = unmapped.into_iter().map(|number| stage.kinds[number].0.name()).collect();
        (std::mem::take(&mut stage.warnings), unmapped)
    });
    let (warnings, unmapped) = warnings.unwrap_or_default();
    for name in unmapped {
        let mend = "mark the field with `#[entities]`, or register the type with a `Codec` that maps it";
        warn_once(world, format!("{name:?} seems to hold an `Entity`, which will point at the wrong one; {mend}"));
    }
    for warning in warnings {
        warn!("{:?} is skipped at tick {}: {}", warning.name, warning.tick, warning.cause);
        world.trigger(warning);
    }
}

impl Stage {
    fn add(&mut self, channel: RecordChannel, role: Role) {
        self.numbers.insert(channel.name(), self.kinds.len());
        let is_global = matches!(role, Role::Resource(_) | Role::Table(_) | Role::State(_));
        self.model.add_table(is_global, matches!(&role, Role::Component(role) if role.is_relationship));
        self.kinds.push((channel, role));
    }

    fn apply(&mut self, record: &Record) {
        let channel = record.channel();
        if channel.schema() == Some(wire::REMARKS.schema()) {
            self.tick = record.tick();
            return match wire::read_value(record.payload()) {
                Ok(remark) => self.remark(remark),
                Err(cause) => self.warn(channel.name(), &cause),
            };
        }
        let Some(schema) = channel.schema().filter(|schema| schema.starts_with(wire::SCHEMA_FAMILY)) else { return };
        self.tick = record.tick();
        let name = channel.name();
        // The assets of all audiences are one table.
        #[cfg(feature = "reflect")]
        let name = if schema == super::assets::CHANNEL.schema() { super::assets::CHANNEL.name() } else { name };
        let stored = match self.numbers.get(name) {
            Some(&number) if self.kinds[number].0.schema() == schema => self.store(number, record.payload()),
            Some(_) => Err("it is registered as another kind of thing than it was recorded as".into()),
            None => Err("no type is registered under this name".into()),
        };
        if let Err(cause) = stored {
            self.warn(channel.name(), &cause);
        }
    }

    fn remark(&mut self, remark: Remark) {
        let Some(&number) = self.numbers.get(remark.name.as_str()) else { return };
        if let Role::Component(role) = &mut self.kinds[number].1 {
            role.is_inserted |= remark.inserted.is_some();
            if !self.has_jumped {
                self.remarks.add(number, remark, &self.model);
            }
        }
    }

    fn store(&mut self, number: usize, payload: &[u8]) -> Decoded<()> {
        let model = &mut self.model;
        model.mark_played(number);
        match self.kinds[number].1 {
            Role::Entities => wire::read_list(payload, |id, value| match value {
                Some(_) => model.spawn(id),
                None => {
                    model.despawn(id, self.shown.contains_key(&id));
                    Ok(())
                }
            }),
            Role::Parents | Role::Component(_) => {
                wire::read_list(
                    payload,
                    |id, value| if model.exists(id) { model.set(number, id, value) } else { Ok(()) },
                )
            }
            Role::Table(_) => wire::read_list(payload, |id, value| model.set(number, id, value)),
            Role::Resource(_) | Role::State(_) => {
                model.set_resource(number, Some(payload).filter(|payload| !payload.is_empty()))
            }
            Role::Message(_) => model.add_message(number, payload),
        }
    }

    fn warn(&mut self, name: &str, cause: &str) {
        if self.warned.len() < WARNINGS_MAX && !self.warned.iter().any(|warned| warned == name) {
            self.warned.push(name.into());
            let (name, cause) = (printable(name).into(), printable(cause).into());
            self.warnings.push(TypeSkipped { name, cause, tick: self.tick });
        }
    }
}
