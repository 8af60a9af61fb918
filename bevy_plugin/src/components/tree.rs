//! Marking a whole hierarchy for recording.

use bevy::{ecs::world::DeferredWorld, prelude::*};

use crate::Recorded;

/// Marks an entity as [`Recorded`], with all its descendants, including those that it gains later.
///
/// Each descendant gets this marker too, and keeps it when it leaves the hierarchy, so that a dropped item stays in the
/// demo.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Recorded)]
pub struct RecordedTree;

pub(super) fn add_observers(world: &mut World) {
    world.add_observer(|added: On<Add, RecordedTree>, mut world: DeferredWorld| {
        let children = world.get::<Children>(added.entity).map_or(Vec::new(), |children| children.to_vec());
        for child in children {
            world.commands().entity(child).try_insert_if_new(RecordedTree);
        }
    });
    world.add_observer(|inserted: On<Insert, ChildOf>, mut world: DeferredWorld| {
        let parent = world.get::<ChildOf>(inserted.entity).map(ChildOf::parent);
        if parent.is_some_and(|parent| world.get::<RecordedTree>(parent).is_some()) {
            world.commands().entity(inserted.entity).try_insert_if_new(RecordedTree);
        }
    });
}
