//! Changes an entity without the game's observers seeing it.

use bevy::{ecs::component::ComponentId, prelude::*};

/// Runs `work` while the global observers of these components are out of the world. They keep their `Local`s.
pub fn without_observers(world: &mut World, components: &[ComponentId], work: impl FnOnce(&mut World)) {
    let mut observers = world.query::<(Entity, &Observer)>();
    let watching: Vec<_> = (observers.iter(world).map(|(entity, observer)| (entity, observer.descriptor())))
        .filter(|(_, it)| it.entities().is_empty() && it.components().iter().any(|id| components.contains(id)))
        .map(|(entity, it)| (entity, it.components().to_vec()))
        .collect();
    let mut taken = Vec::new();
    for (entity, mut watched) in watching {
        // Removing an observer erases what it watches. Inserting it adds those in its signature again, so without this
        // the list would grow each time.
        watched.sort_unstable();
        watched.dedup();
        taken.extend(world.entity_mut(entity).take::<Observer>().map(|it| (entity, it.with_components(watched))));
    }
    world.flush();
    work(world);
    for (entity, observer) in taken {
        world.entity_mut(entity).insert(observer);
    }
    world.flush();
}
