//! Interpolation: what the latest tick changed moves there over the length of a tick.

use bevy::{ecs::component::Mutable, prelude::*};

pub trait Blend: Send + Sync {
    /// The tick is about to change this entity's component.
    fn note_start(&mut self, world: &World, entity: Entity);

    /// It has made all its changes.
    fn note_ends(&mut self, world: &World);

    fn is_moving(&self) -> bool;

    fn show(&self, world: &mut World, fraction: f32);

    /// Shows the ends and forgets the starts, so that playing on from a pause begins with no step back.
    fn settle(&mut self, world: &mut World);
}

pub struct Motions<C> {
    blend: fn(&C, &C, f32) -> C,
    starts: Vec<(Entity, C)>,
    motions: Vec<(Entity, C, C)>,
}

impl<C> Motions<C> {
    pub fn new(blend: fn(&C, &C, f32) -> C) -> Self {
        Self { blend, starts: Vec::new(), motions: Vec::new() }
    }
}

impl<C: Component<Mutability = Mutable> + Clone> Blend for Motions<C> {
    fn note_start(&mut self, world: &World, entity: Entity) {
        // A new one may have a default, as another component's requirement, but it has not come from there.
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
