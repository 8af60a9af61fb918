//! Takes an entity that is set aside out of Bevy's render world, and puts it back.
//!
//! The renderer keeps its copy of a light or a camera until it sees the original change, and it does not see a disabled
//! entity. So a light would shine on through the replay, and a camera would draw on.

use bevy::{
    prelude::*,
    render::sync_world::{RenderEntity, SyncToRenderWorld},
};

/// On an entity whose copy in the render world was despawned.
#[derive(Component)]
struct Withdrawn;

/// Despawns the entity's copy. Call this before disabling the entity, or Bevy's observer will not find the copy.
pub(super) fn withdraw(entity: &mut EntityWorldMut) {
    if entity.contains::<RenderEntity>() {
        entity.remove::<SyncToRenderWorld>().remove::<RenderEntity>().insert(Withdrawn);
    }
}

/// Has Bevy make a new copy, which it fills from the components that are marked as changed.
pub(super) fn restore(entity: &mut EntityWorldMut) {
    if entity.take::<Withdrawn>().is_some() {
        entity.insert(SyncToRenderWorld);
    }
}
