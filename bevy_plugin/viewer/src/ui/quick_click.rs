//! Completes the clicks on a game's HUD on the stage that Bevy drops: those in the same frame as the move onto the
//! button, as a quick click is on a slow machine.

use std::time::Duration;

use bevy::{
    picking::{
        hover::PreviousHoverMap,
        pointer::{PointerId, PointerLocation, PointerPress},
    },
    prelude::*,
};

use crate::{schedule::ViewerSystems, state::ViewerStage};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, complete.before(ViewerSystems::Input));
}

fn complete(
    mut presses: MessageReader<Pointer<Press>>,
    pointers: Query<(&PointerId, &PointerLocation, &PointerPress)>,
    hovered_before: Res<PreviousHoverMap>,
    stage: Single<Entity, With<ViewerStage>>,
    parents: Query<&ChildOf>,
    mut commands: Commands,
) {
    for press in presses.read().filter(|press| press.button == PointerButton::Primary) {
        let released_there = pointers.iter().any(|(id, place, buttons)| {
            *id == press.pointer_id
                && place.location() == Some(&press.pointer_location)
                && !buttons.is_primary_pressed()
        });
        let dropped = hovered_before.get(&press.pointer_id).is_none_or(|hits| !hits.contains_key(&press.entity));
        if released_there && dropped && parents.iter_ancestors(press.entity).any(|node| node == *stage) {
            let Press { button, hit, count } = press.event.clone();
            let click = Click { button, hit, count, duration: Duration::ZERO };
            commands.trigger(Pointer::new(press.pointer_id, press.pointer_location.clone(), click, press.entity));
        }
    }
}
