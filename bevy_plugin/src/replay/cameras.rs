//! Warns of a replay that shows nothing, because the game's camera is set aside with the entity that carries it.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{ReplayState, aside::SetAside};
use crate::{
    Playback,
    warning::{NO_CAMERA, warn_once},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Last, check_cameras.run_if(in_state(ReplayState::On)).ambiguous_with_all());
}

fn check_cameras(
    playback: Res<Playback>,
    hidden: Query<&Camera, (With<SetAside>, Allow<Disabled>)>,
    shown: Query<&Camera>,
    mut commands: Commands,
) {
    // A camera of a higher order only draws over the picture, as one for the viewer's controls does.
    let has_successor = |old: &Camera| shown.iter().any(|new| new.is_active && new.order <= old.order);
    if playback.tick().is_some() && hidden.iter().any(|old| old.is_active && !has_successor(old)) {
        commands.queue(|world: &mut World| warn_once(world, NO_CAMERA));
    }
}
