//! Clicking a player, and the key for the dock. Panning and zooming are the cameras' own.

use arena::{PLAYER_RADIUS, PlayerId};
use bevy::{
    input::{ButtonState, mouse::MouseScrollUnit},
    prelude::*,
    window::WindowEvent,
};
use bevy_tickreel_viewer::{ViewerKeys, ViewerState};

use crate::{View, cameras::Spectator, scene::Scene};

/// A press that moves fewer pixels is a click.
const DRAG_MIN: f32 = 4.0;
/// A click this many pixels beside a player still picks them.
const PICK_MARGIN: f32 = 12.0;
const PIXELS_PER_LINE: f32 = 40.0;

#[derive(Default)]
pub struct Gesture {
    pointer: Vec2,
    /// Where the button went down, until it goes up or the pointer moves away.
    press: Option<Vec2>,
}

pub fn describe(mut keys: ResMut<ViewerKeys>) {
    keys.describe("Click", "Follow a player");
    keys.describe("S", "Scoreboard and chat");
}

/// How many lines a wheel has turned.
pub fn lines(unit: MouseScrollUnit, amount: f32) -> f32 {
    if unit == MouseScrollUnit::Line { amount } else { amount / PIXELS_PER_LINE }
}

/// Reads the window's events in their order, since a slow frame may hold a whole drag.
pub fn choose(
    mut events: MessageReader<WindowEvent>,
    keys: Res<ButtonInput<KeyCode>>,
    state: Res<ViewerState>,
    scene: Res<Scene>,
    mut view: ResMut<View>,
    mut spectator: Spectator,
    mut gesture: Local<Gesture>,
) {
    let Gesture { pointer, press } = &mut *gesture;
    let on_map = |pointer: Vec2| state.pointer_is_free() && state.stage().contains(pointer);
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => {
                *pointer = moved.position;
                press.take_if(|press| press.distance(*pointer) >= DRAG_MIN);
            }
            WindowEvent::MouseButtonInput(input) if input.button == MouseButton::Left => {
                if input.state == ButtonState::Pressed {
                    *press = on_map(*pointer).then_some(*pointer);
                } else if let Some(player) = press.take().and_then(|press| player_at(press, &scene, &view)) {
                    spectator.watch(player);
                }
            }
            _ => {}
        }
    }
    if !state.is_typing() && keys.just_pressed(KeyCode::KeyS) {
        view.wants_dock = !view.wants_dock;
    }
}

fn player_at(pointer: Vec2, scene: &Scene, view: &View) -> Option<PlayerId> {
    let players = scene.replay.players();
    let distances =
        players.map(|player| (view.to_window(player.position_at(scene.blend)).distance(pointer), player.id));
    let (distance, nearest) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (distance <= PLAYER_RADIUS * view.scale() + PICK_MARGIN).then_some(nearest)
}
