//! Recording a component only on the entities that pass a filter.

use std::marker::PhantomData;

use bevy::{
    ecs::{entity::EntityHashSet, query::QueryFilter},
    prelude::*,
};

use super::taps::unfiltered;
use crate::Recorded;

/// The entities on which `C` is recorded. It is a resource until the tap of `C` takes it.
#[derive(Resource)]
pub struct Only<C: Component> {
    find: Box<dyn FnMut(&World, &mut EntityHashSet) + Send + Sync>,
    chosen: EntityHashSet,
    /// The set before the last refresh.
    previous: EntityHashSet,
    /// The entities that have begun or ceased to pass since the last capture.
    pub flipped: Vec<Entity>,
    component: PhantomData<C>,
}

impl<C: Component> Only<C> {
    pub fn new<F: QueryFilter + 'static>(world: &mut World) -> Self {
        let mut query = unfiltered::<Entity, (With<Recorded>, F)>(world);
        let find = Box::new(move |world: &World, chosen: &mut EntityHashSet| chosen.extend(query.iter(world)));
        Self { find, chosen: default(), previous: default(), flipped: Vec::new(), component: PhantomData }
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.chosen.contains(&entity)
    }

    pub fn refresh(&mut self, world: &World, is_first: bool) {
        std::mem::swap(&mut self.chosen, &mut self.previous);
        self.chosen.clear();
        (self.find)(world, &mut self.chosen);
        if is_first {
            self.flipped.clear();
        } else {
            self.flipped.extend(self.chosen.symmetric_difference(&self.previous));
        }
    }
}
