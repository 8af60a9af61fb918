//! The viewer's side: keeps the recorded values as bytes, and shows them as entities at the end of each tick.
//!
//! A seek shows only its last tick. So what exists on both sides of it is never despawned, what lives only on the way
//! is never spawned, and values that are overwritten on the way are never decoded.

mod blend;
mod hierarchy;
mod model;
mod roles;
mod show;

use std::any::TypeId;

use bevy::{
    ecs::{component::Mutable, entity_disabling::Disabled},
    platform::collections::HashMap,
    prelude::*,
};
pub(super) use roles::{Mapping, Role};
use tickreel_player::{Record, printable};

use self::{
    blend::{Blend, Motions},
    hierarchy::Hierarchy,
    model::{IdMap, Model},
};
use super::wire::{self, Decoded};
use crate::{Playback, RecordChannel, TypeSkipped};

/// The number of the kind that `Disabled` is.
const DISABLED: usize = 2;
/// A demo that names more unknown types gets no more warnings.
const WARNINGS_MAX: usize = 256;

#[derive(Resource)]
pub(crate) struct Stage {
    /// Each has the table of the same number in the model. The entities are the first.
    kinds: Vec<(RecordChannel, Role)>,
    numbers: HashMap<&'static str, usize>,
    model: Model,
    /// The local entity for each id.
    shown: IdMap<Entity>,
    hierarchy: Hierarchy,
    blends: HashMap<TypeId, Box<dyn Blend>>,
    /// What is shown next does not follow from what was shown last.
    has_jumped: bool,
    is_seeking: bool,
    tick: u64,
    warned: Vec<String>,
    warnings: Vec<TypeSkipped>,
}

impl Default for Stage {
    fn default() -> Self {
        let mut stage = Self {
            kinds: Vec::new(),
            numbers: HashMap::new(),
            model: Model::default(),
            shown: IdMap::default(),
            hierarchy: Hierarchy::default(),
            blends: HashMap::new(),
            has_jumped: false,
            is_seeking: false,
            tick: 0,
            warned: Vec::new(),
            warnings: Vec::new(),
        };
        stage.add(wire::ENTITIES, Role::Entities);
        stage.add(wire::PARENTS, Role::Parents);
        stage.add(wire::DISABLED, Role::marker::<Disabled>());
        stage
    }
}

pub(super) fn add(world: &mut World, channel: RecordChannel, role: Role) {
    world.resource_mut::<Stage>().add(channel, role);
}

pub(super) fn add_blend<C: Component<Mutability = Mutable> + Clone>(world: &mut World, blend: fn(&C, &C, f32) -> C) {
    world.get_resource_or_init::<Stage>().blends.insert(TypeId::of::<C>(), Box::new(Motions::new(blend)));
}

pub(crate) fn reset(world: &mut World) {
    if let Some(mut stage) = world.get_resource_mut::<Stage>() {
        stage.has_jumped = true;
        stage.model.reset();
    }
}

pub(crate) fn take(world: &mut World, record: &Record) {
    if let Some(mut stage) = world.get_resource_mut::<Stage>() {
        stage.take(record);
    }
}

/// A tick is over.
pub(crate) fn end_tick(world: &mut World, is_seeking: bool, is_shown: bool) {
    let Some(stage) = world.get_resource::<Stage>() else { return };
    // Most ticks of a seek, which is why they must be cheap.
    if stage.is_seeking && is_seeking && !is_shown && !stage.model.has_messages() {
        return;
    }
    with_stage(world, |stage, world| {
        if is_seeking && !stage.is_seeking {
            stage.forget_messages(world);
        }
        (stage.is_seeking, stage.has_jumped) = (is_seeking, stage.has_jumped || is_seeking);
        if is_shown { stage.show(world) } else { stage.deliver(world) }
    });
}

pub(crate) fn arrive(world: &mut World) {
    // A seek may have been turned to a tick that it had reached and not shown.
    end_tick(world, true, true);
    if let Some(mut stage) = world.get_resource_mut::<Stage>() {
        stage.is_seeking = false;
    }
}

/// Blends by this fraction of a tick, or for `None` shows the tick itself.
pub(crate) fn blend(world: &mut World, fraction: Option<f32>) {
    if world.get_resource::<Stage>().is_some_and(|stage| stage.blends.values().any(|blend| blend.is_moving())) {
        with_stage(world, |stage, world| {
            for blend in stage.blends.values_mut() {
                match fraction {
                    Some(fraction) => blend.show(world, fraction),
                    None => blend.settle(world),
                }
            }
        });
    }
}

/// Takes away all that came from a demo that has been closed.
pub(crate) fn clear_closed(world: &mut World) {
    with_stage(world, |_, _| {});
}

fn with_stage(world: &mut World, work: impl FnOnce(&mut Stage, &mut World)) {
    let warnings = world.try_resource_scope(|world, mut stage: Mut<Stage>| {
        work(&mut stage, world);
        // Also by one of the game's observers, while this had the stage.
        while world.resource_mut::<Playback>().take_closed() {
            stage.has_jumped = true;
            stage.model.reset();
            stage.forget_messages(world);
            stage.show(world);
            stage.warned.clear();
        }
        std::mem::take(&mut stage.warnings)
    });
    for warning in warnings.into_iter().flatten() {
        warn!("{:?} is skipped at tick {}: {}", warning.name, warning.tick, warning.cause);
        world.trigger(warning);
    }
}

impl Stage {
    fn add(&mut self, channel: RecordChannel, role: Role) {
        self.numbers.insert(channel.name(), self.kinds.len());
        self.kinds.push((channel, role));
        self.model.add_table();
    }

    fn take(&mut self, record: &Record) {
        let channel = record.channel();
        let Some(schema) = channel.schema().filter(|schema| schema.starts_with(wire::SCHEMA_FAMILY)) else { return };
        self.tick = record.tick();
        let taken = match self.numbers.get(channel.name()) {
            Some(&number) if self.kinds[number].0.schema() == schema => self.store(number, record.payload()),
            Some(_) => Err("it is registered as another kind of thing than it was recorded as".into()),
            None => Err("no type is registered under this name".into()),
        };
        if let Err(cause) = taken {
            self.warn(channel.name(), &cause);
        }
    }

    fn store(&mut self, number: usize, payload: &[u8]) -> Decoded<()> {
        let model = &mut self.model;
        model.hear(number);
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
            Role::Resource(_) => model.set_resource(number, Some(payload).filter(|payload| !payload.is_empty())),
            Role::Message(_) => model.post(number, payload),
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
