//! Interpolation: a component that the latest tick changed moves from its old value to its new one.
//!
//! What the tick itself changed moves over the length of one tick. What the server changed once a frame, or what netcode
//! sent only now and then, follows a [`Paths`] instead, which runs a little behind.

mod paths;

use std::any::TypeId;

use bevy::{
    ecs::{change_detection::Tick, component::Mutable, entity::EntityHashMap},
    platform::collections::HashMap,
    prelude::*,
};

use self::paths::Paths;
use super::links::Streamed;
use crate::components::{capture::unfiltered, wire::Pace};

/// Netcode that sends less often than this is taken to have had nothing to send in between.
const SEND_GAP_TICKS_MAX: u64 = 16;

/// The interpolation of all component types.
#[derive(Default)]
pub struct Blends {
    types: HashMap<TypeId, Box<dyn Blend>>,
    /// The tick that was shown last.
    tick: u64,
    /// Whether the world holds interpolated values, and not the exact ones.
    is_blended: bool,
    /// Bevy's change tick before the first record of the tick that is playing, once there has been one.
    records_since: Option<Tick>,
}

impl Blends {
    pub fn add<C: Component<Mutability = Mutable> + Clone>(&mut self, world: &mut World, blend: fn(&C, &C, f32) -> C) {
        self.types.insert(TypeId::of::<C>(), Box::new(Motions::new(world, blend)));
    }

    pub fn of(&mut self, type_id: TypeId) -> Option<&mut Box<dyn Blend>> {
        self.types.get_mut(&type_id)
    }

    pub fn contains(&self, type_id: TypeId) -> bool {
        self.types.contains_key(&type_id)
    }

    /// Whether [`begin_records`](Self::begin_records) has anything to do.
    pub fn awaits_records(&self) -> bool {
        self.records_since.is_none() && !self.types.is_empty()
    }

    /// Restores the exact values before a tick's first record, since netcode applies its changes to them.
    pub fn begin_records(&mut self, world: &mut World) {
        self.settle(world);
        self.records_since = Some(world.increment_change_tick());
    }

    pub fn begin_tick(&mut self, world: &mut World, tick: u64, is_jump: bool) {
        self.tick = tick;
        if is_jump {
            self.stop(world)
        } else {
            self.settle(world)
        }
        self.types.values_mut().for_each(|blend| blend.end_motions());
    }

    /// Notes where the tick's changes have left the components.
    pub fn end_tick(&mut self, world: &World, is_jump: bool) {
        let since = self.records_since.take();
        for blend in self.types.values_mut() {
            blend.note_ends(world, self.tick);
            if is_jump || since.is_some() {
                blend.note_streamed(world, self.tick, since.filter(|_| !is_jump));
            }
        }
    }

    pub fn is_moving(&self) -> bool {
        self.types.values().any(|blend| blend.is_moving())
    }

    /// Sets each moving component to its value at this fraction of the tick.
    pub fn show(&mut self, world: &mut World, fraction: f32) {
        self.is_blended = true;
        self.types.values_mut().for_each(|blend| blend.show(world, self.tick, fraction));
    }

    /// Restores the exact values and stops all movement, so that playing on from a pause does not step back.
    pub fn stop(&mut self, world: &mut World) {
        self.settle(world);
        self.types.values_mut().for_each(|blend| blend.stop());
    }

    fn settle(&mut self, world: &mut World) {
        if std::mem::take(&mut self.is_blended) {
            self.types.values().for_each(|blend| blend.settle(world));
        }
    }
}

/// The interpolation of one component type.
pub trait Blend: Send + Sync {
    /// Remembers the entity's value, just before the tick changes it. `pace` is that of the frame that made the change.
    fn note_start(&mut self, world: &World, entity: Entity, pace: Option<Pace>);

    /// Lets the entity jump to its next value.
    fn forget(&mut self, entity: Entity);

    /// Remembers the new values, once the tick has made all its changes.
    fn note_ends(&mut self, world: &World, tick: u64);

    /// Remembers what has changed on streamed entities after `since`, or for `None` only where they all are.
    fn note_streamed(&mut self, world: &World, tick: u64, since: Option<Tick>);

    fn is_moving(&self) -> bool;

    fn show(&mut self, world: &mut World, tick: u64, fraction: f32);

    /// Sets each moving component to its newest value.
    fn settle(&self, world: &mut World);

    /// Ends the movements that took one tick.
    fn end_motions(&mut self);

    fn stop(&mut self);
}

struct Motions<C: Component> {
    blend: fn(&C, &C, f32) -> C,
    starts: Vec<(Entity, C, Option<Pace>)>,
    /// Each entity that the tick itself has moved, with its old and its new value.
    motions: Vec<(Entity, C, C)>,
    by_frames: Paths<C>,
    by_stream: Paths<C>,
    streamed: QueryState<(Entity, Ref<'static, C>, Option<Ref<'static, ChildOf>>), With<Streamed>>,
    /// The newest value of each streamed entity, since netcode gives no notice before it changes one.
    known: EntityHashMap<C>,
    /// The last two ticks on which a streamed value changed, the later one first.
    sent: [u64; 2],
}

impl<C: Component> Motions<C> {
    fn new(world: &mut World, blend: fn(&C, &C, f32) -> C) -> Self {
        Self {
            blend,
            starts: Vec::new(),
            motions: Vec::new(),
            by_frames: Paths::default(),
            by_stream: Paths::default(),
            streamed: unfiltered(world),
            known: default(),
            sent: [0; 2],
        }
    }
}

impl<C: Component<Mutability = Mutable> + Clone> Blend for Motions<C> {
    fn note_start(&mut self, world: &World, entity: Entity, pace: Option<Pace>) {
        self.starts.extend(world.get::<C>(entity).map(|start| (entity, start.clone(), pace)));
    }

    fn forget(&mut self, entity: Entity) {
        self.by_frames.remove(entity);
    }

    fn note_ends(&mut self, world: &World, tick: u64) {
        for (entity, start, pace) in self.starts.drain(..) {
            let Some(end) = world.get::<C>(entity).cloned() else { continue };
            if let Some(pace) = pace {
                self.by_frames.add(entity, start, end, tick, pace);
            } else {
                self.by_frames.remove(entity);
                self.motions.push((entity, start, end));
            }
        }
    }

    fn note_streamed(&mut self, world: &World, tick: u64, since: Option<Tick>) {
        let now = world.read_change_tick();
        let [last, before] = self.sent;
        let gap = tick.saturating_sub(last);
        let is_steady = gap.max(last.saturating_sub(before)) <= SEND_GAP_TICKS_MAX;
        let pace = Pace::new(0.0, if is_steady { gap.max(1) as f64 } else { 1.0 });
        let mut count = 0;
        for (entity, value, parent) in self.streamed.iter(world) {
            count += 1;
            let is_changed = |changed: Tick| since.is_none_or(|since| changed.is_newer_than(since, now));
            if !is_changed(value.last_changed()) {
                continue;
            }
            let start = self.known.insert(entity, C::clone(&value));
            let is_continuous =
                !is_changed(value.added()) && parent.is_none_or(|parent| !is_changed(parent.last_changed()));
            self.by_frames.remove(entity);
            match start.filter(|_| is_continuous) {
                Some(start) => {
                    self.sent = [tick, last];
                    self.by_stream.add(entity, start, C::clone(&value), tick, pace);
                }
                None => self.by_stream.remove(entity),
            }
        }
        if self.known.len() > count {
            self.known.retain(|entity, _| self.streamed.get_manual(world, *entity).is_ok());
        }
    }

    fn is_moving(&self) -> bool {
        !self.motions.is_empty() || !self.by_frames.is_empty() || !self.by_stream.is_empty()
    }

    fn show(&mut self, world: &mut World, tick: u64, fraction: f32) {
        for (entity, start, end) in &self.motions {
            set(world, *entity, (self.blend)(start, end, fraction));
        }
        for paths in [&mut self.by_frames, &mut self.by_stream] {
            paths.show(tick, fraction, self.blend, |entity, value| set(world, entity, value));
        }
    }

    fn settle(&self, world: &mut World) {
        let ends = self.motions.iter().map(|(entity, _, end)| (*entity, end));
        for (entity, end) in ends.chain(self.by_frames.ends()).chain(self.by_stream.ends()) {
            set(world, entity, end.clone());
        }
    }

    fn end_motions(&mut self) {
        self.motions.clear();
    }

    fn stop(&mut self) {
        self.motions.clear();
        self.by_frames.clear();
        self.by_stream.clear();
    }
}

fn set<C: Component<Mutability = Mutable>>(world: &mut World, entity: Entity, new: C) {
    if let Some(mut value) = world.get_mut::<C>(entity) {
        *value = new;
    }
}
