//! Panning, zooming and choosing a player.

use arena::{PLAYER_RADIUS, PlayerId};
use bevy::{
    input::{ButtonState, mouse::MouseScrollUnit},
    prelude::*,
    window::WindowEvent,
};
use bevy_tickreel_viewer::{ViewerKeys, ViewerState};

use crate::{View, scene::Scene};

/// A press that moves fewer pixels is a click.
const DRAG_MIN: f32 = 4.0;
/// A click this many pixels beside a player still picks them.
const PICK_MARGIN: f32 = 12.0;
const ZOOM_PER_LINE: f32 = 1.2;
const PIXELS_PER_LINE: f32 = 40.0;

#[derive(Default)]
pub struct Gesture {
    pointer: Vec2,
    /// While the button is down: the pointer's last position, and whether the map has been dragged since the press.
    grip: Option<(Vec2, bool)>,
}

pub fn describe(mut keys: ResMut<ViewerKeys>) {
    keys.describe("Drag", "Pan");
    keys.describe("Wheel", "Zoom");
    keys.describe("Click", "Follow a player");
    keys.describe("R", "Show the whole map");
    keys.describe("S", "Scoreboard and chat");
}

/// How many lines a wheel has turned.
pub fn lines(unit: MouseScrollUnit, amount: f32) -> f32 {
    if unit == MouseScrollUnit::Line { amount } else { amount / PIXELS_PER_LINE }
}

/// Reads the window's events in their order, since a slow frame may hold a whole drag.
pub fn steer(
    mut events: MessageReader<WindowEvent>,
    keys: Res<ButtonInput<KeyCode>>,
    state: Res<ViewerState>,
    scene: Res<Scene>,
    mut view: ResMut<View>,
    mut gesture: Local<Gesture>,
) {
    let Gesture { pointer, grip } = &mut *gesture;
    let on_map = |pointer: Vec2| state.pointer_is_free() && state.stage().contains(pointer);
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => {
                *pointer = moved.position;
                if let Some((held, dragged)) = grip
                    && (*dragged || held.distance(*pointer) >= DRAG_MIN)
                {
                    view.pan(*pointer - *held);
                    *held = *pointer;
                    *dragged = true;
                }
            }
            WindowEvent::MouseButtonInput(input) if input.button == MouseButton::Left => {
                if input.state == ButtonState::Pressed {
                    *grip = on_map(*pointer).then_some((*pointer, false));
                } else if let Some((held, false)) = grip.take()
                    && let Some(player) = player_at(held, &scene, &view)
                {
                    view.follow(player);
                }
            }
            WindowEvent::MouseWheel(wheel) if on_map(*pointer) => {
                view.zoom_by(ZOOM_PER_LINE.powf(lines(wheel.unit, wheel.y)), *pointer);
            }
            _ => {}
        }
    }
    if !state.is_typing() {
        if keys.just_pressed(KeyCode::KeyR) {
            view.fit();
        }
        if keys.just_pressed(KeyCode::KeyS) {
            view.wants_dock = !view.wants_dock;
        }
    }
}

fn player_at(pointer: Vec2, scene: &Scene, view: &View) -> Option<PlayerId> {
    let players = scene.replay.players();
    let distances =
        players.map(|player| (view.to_window(player.position_at(scene.blend)).distance(pointer), player.id));
    let (distance, nearest) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (distance <= PLAYER_RADIUS * view.scale() + PICK_MARGIN).then_some(nearest)
}
