//! Interpolation: a component that the latest tick changed moves from its old value to its new one over the length of a
//! tick.

use bevy::{ecs::component::Mutable, prelude::*};

/// The interpolation of one component type.
pub trait Blend: Send + Sync {
    /// Remembers the entity's value, just before the tick changes it.
    fn note_start(&mut self, world: &World, entity: Entity);

    /// Remembers the new values, once the tick has made all its changes.
    fn note_ends(&mut self, world: &World);

    fn is_moving(&self) -> bool;

    /// Sets each moving component to its value at this fraction of the tick.
    fn show(&self, world: &mut World, fraction: f32);

    /// Sets each moving component to its new value and stops it, so that playing on from a pause does not step back.
    fn settle(&mut self, world: &mut World);
}

pub struct Motions<C> {
    blend: fn(&C, &C, f32) -> C,
    starts: Vec<(Entity, C)>,
    /// Each moving entity, with its old and its new value.
    motions: Vec<(Entity, C, C)>,
}

impl<C> Motions<C> {
    pub fn new(blend: fn(&C, &C, f32) -> C) -> Self {
        Self { blend, starts: Vec::new(), motions: Vec::new() }
    }
}

impl<C: Component<Mutability = Mutable> + Clone> Blend for Motions<C> {
    fn note_start(&mut self, world: &World, entity: Entity) {
        // Skip a new entity, which has no `RecordedId` yet. It may hold a default value that another component
        // required, and must not move from there.
        if world.get::<crate::RecordedId>(entity).is_some() {
            self.starts.extend(world.get::<C>(entity).map(|start| (entity, start.clone())));
        }
    }

    fn note_ends(&mut self, world: &World) {
        let motion = |(entity, start)| Some((entity, start, world.get::<C>(entity)?.clone()));
        self.motions.extend(self.starts.drain(..).filter_map(motion));
    }

    fn is_moving(&self) -> bool {
        !self.motions.is_empty()
    }

    fn show(&self, world: &mut World, fraction: f32) {
        for (entity, start, end) in &self.motions {
            if let Some(mut value) = world.get_mut::<C>(*entity) {
                *value = (self.blend)(start, end, fraction);
            }
        }
    }

    fn settle(&mut self, world: &mut World) {
        for (entity, _, end) in self.motions.drain(..) {
            if let Some(mut value) = world.get_mut::<C>(entity) {
                *value = end;
            }
        }
    }
}
