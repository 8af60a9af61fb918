//! Keeps the user's keys and mouse from the game and the controls while pictures are taken.
//!
//! Releases still pass, so that nothing is stuck afterwards. Picking has read its input by then, so the button that
//! cancels a video still works.

use bevy::{
    ecs::message::MessageCursor,
    input::{
        keyboard::{Key, KeyboardInput},
        mouse::{MouseButtonInput, MouseMotion, MouseWheel},
        touch::{TouchInput, TouchPhase},
    },
    picking::PickingSystems,
    prelude::*,
    window::{FileDragAndDrop, Ime, WindowEvent},
};

use super::clock::HeldClock;
use crate::{action::ViewerAction, keys::ViewerKeys};

pub(super) fn plugin(app: &mut App) {
    let sifters = (
        (cancel_on_key, sift(|key: &KeyboardInput| !key.state.is_pressed())).chain(),
        sift(|button: &MouseButtonInput| !button.state.is_pressed()),
        sift(|touch: &TouchInput| matches!(touch.phase, TouchPhase::Ended | TouchPhase::Canceled)),
        sift(|_: &MouseMotion| false),
        sift(|_: &MouseWheel| false),
        sift(|_: &CursorMoved| false),
        sift(|_: &Ime| false),
        sift(|_: &FileDragAndDrop| false),
        sift(|event: &WindowEvent| !is_input(event)),
        let_go.run_if(resource_added::<HeldClock>),
    );
    app.add_systems(First, sifters.after(PickingSystems::Input).after(bevy::ecs::message::MessageUpdateSystems));
}

fn is_input(event: &WindowEvent) -> bool {
    use WindowEvent::*;

    matches!(event, KeyboardInput(_) | Ime(_) | FileDragAndDrop(_) | TouchInput(_))
        || matches!(event, CursorMoved(_) | MouseButtonInput(_) | MouseMotion(_) | MouseWheel(_))
        || matches!(event, PinchGesture(_) | RotationGesture(_) | DoubleTapGesture(_) | PanGesture(_))
}

/// A system that, while the clock is held, removes the new messages that `passes` refuses.
fn sift<M: Message + Clone>(
    passes: fn(&M) -> bool,
) -> impl FnMut(Option<Res<HeldClock>>, Option<ResMut<Messages<M>>>, Local<MessageCursor<M>>) {
    move |held, messages, mut seen| {
        let Some(mut messages) = messages else { return };
        if held.is_some() {
            let new: Vec<M> = seen.read(&messages).cloned().collect();
            if !new.iter().all(passes) {
                messages.clear();
                messages.write_batch(new.into_iter().filter(passes));
            }
        }
        seen.clear(&messages);
    }
}

fn cancel_on_key(
    held: Option<Res<HeldClock>>,
    keys: Res<ViewerKeys>,
    mut inputs: MessageReader<KeyboardInput>,
    mut commands: Commands,
) {
    for input in inputs.read().filter(|input| held.is_some() && input.state.is_pressed()) {
        if matches!(keys.action_for(input), Some(ViewerAction::Dismiss | ViewerAction::CancelSave)) {
            commands.trigger(ViewerAction::CancelSave);
        }
    }
}

/// A key that is already down would go on moving a camera.
fn let_go(
    mut codes: ResMut<ButtonInput<KeyCode>>,
    mut keys: ResMut<ButtonInput<Key>>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
) {
    codes.reset_all();
    keys.reset_all();
    buttons.reset_all();
}
