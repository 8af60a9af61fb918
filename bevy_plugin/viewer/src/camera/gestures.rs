//! Reads the mouse, and the keys that fly while its right button is held.

use bevy::{
    camera::primitives::Aabb,
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
    window::WindowEvent,
};
use bevy_tickreel::PlaybackSystems;

use super::{map::MapCamera, state::ViewerCamera};
use crate::{args::ViewerArgs, camera_view::CameraMode, schedule::ViewerSystems, state::ViewerState};

/// A press that moves fewer pixels is a click, and is left to the game.
const DRAG_MIN: f32 = 4.0;
/// How far a touchpad scrolls for one line of a wheel.
const PIXELS_PER_LINE: f32 = 40.0;
const SHIFT_FACTOR: f32 = 4.0;
/// A longer frame is a stall, in which the camera should not fly out of sight.
const FRAME_SECONDS_MAX: f32 = 0.5;
/// At first, free flight takes this long to cover the median distance to the scene's meshes.
const SECONDS_TO_SCENE: f32 = 2.0;

#[derive(Default)]
struct Mouse {
    pointer: Vec2,
    grip: Option<Grip>,
}

/// A button that went down on the picture.
struct Grip {
    button: MouseButton,
    /// Where the pointer was when the camera last moved with it.
    at: Vec2,
    has_dragged: bool,
}

pub(super) fn plugin(app: &mut App) {
    // No one steers while a script takes pictures.
    let is_interactive = |args: Res<ViewerArgs>| args.output.is_none();
    let systems = (measure_speed, read_mouse, read_flight_keys).chain().run_if(is_interactive);
    app.add_systems(Update, systems.after(ViewerSystems::Input).before(PlaybackSystems));
}

/// Takes the speed of flight from how far away things are, so that it suits a world of any scale.
fn measure_speed(
    (buttons, wheel): (Res<ButtonInput<MouseButton>>, Res<AccumulatedMouseScroll>),
    meshes: Query<(&Aabb, &GlobalTransform), With<Mesh3d>>,
    mut camera: ResMut<ViewerCamera>,
) {
    // Not before the user steers, since the scene may still be loading.
    let is_steered = buttons.just_pressed(MouseButton::Right) || wheel.delta != Vec2::ZERO;
    let needs_speed = is_steered && camera.speed.is_none() && camera.mode() != CameraMode::Game;
    let Some((_, shot)) = camera.shown().filter(|_| needs_speed) else { return };
    let distances =
        meshes.iter().map(|(bounds, place)| place.transform_point(bounds.center.into()).distance(shot.position));
    let mut distances: Vec<f32> = distances.filter(|distance| distance.is_normal()).collect();
    distances.sort_unstable_by(f32::total_cmp);
    let typical = distances.get(distances.len() / 2).copied().unwrap_or(shot.position.length().max(1.0));
    camera.speed = Some(typical / SECONDS_TO_SCENE);
}

/// Reads the window's events in their order, since a slow frame may hold a whole drag.
fn read_mouse(
    mut events: MessageReader<WindowEvent>,
    state: Res<ViewerState>,
    map: Option<Res<MapCamera>>,
    mut camera: ResMut<ViewerCamera>,
    mut mouse: Local<Mouse>,
) {
    let Mouse { pointer, grip } = &mut *mouse;
    // The mouse is the game's while its own camera shows, unless the game has handed over its map.
    let area = camera.home.filter(|_| map.is_some() || camera.mode() != CameraMode::Game).map(|home| home.area);
    let area = area.filter(|_| state.sheet.is_none());
    let is_on_picture = |pointer: Vec2| state.pointer_is_free() && area.is_some_and(|area| area.contains(pointer));
    let flies = |grip: &Option<Grip>| grip.as_ref().is_some_and(|grip| grip.button == MouseButton::Right);
    grip.take_if(|_| area.is_none());
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => {
                *pointer = moved.position;
                if let Some(grip) = grip.as_mut().filter(|it| it.has_dragged || it.at.distance(*pointer) >= DRAG_MIN) {
                    camera.drag(*pointer - grip.at);
                    grip.at = *pointer;
                    grip.has_dragged = true;
                }
            }
            WindowEvent::MouseButtonInput(input) if !input.state.is_pressed() => {
                grip.take_if(|grip| grip.button == input.button);
            }
            WindowEvent::MouseButtonInput(input) if is_on_picture(*pointer) && !flies(grip) => {
                *grip = Some(Grip { button: input.button, at: *pointer, has_dragged: false });
            }
            WindowEvent::MouseWheel(wheel) if grip.is_some() || is_on_picture(*pointer) => {
                let lines = if wheel.unit == MouseScrollUnit::Line { wheel.y } else { wheel.y / PIXELS_PER_LINE };
                camera.is_flying = flies(grip);
                camera.wheel(lines, *pointer);
            }
            // The release may never come.
            WindowEvent::KeyboardFocusLost(_) => *grip = None,
            _ => {}
        }
    }
    camera.map_unchanged(|camera| &mut camera.is_flying).set_if_neq(flies(grip));
}

/// The keys go by their place, so they are the same cluster on every layout.
fn read_flight_keys(keys: Res<ButtonInput<KeyCode>>, time: Res<Time<Real>>, mut camera: ResMut<ViewerCamera>) {
    use KeyCode::{KeyA, KeyD, KeyE, KeyQ, KeyS, KeyW, ShiftLeft, ShiftRight};

    // A tap can begin and end within one frame.
    let down = |key| f32::from(keys.pressed(key) || keys.just_pressed(key));
    let wish = Vec3::new(down(KeyD) - down(KeyA), down(KeyE) - down(KeyQ), down(KeyS) - down(KeyW));
    if camera.is_flying && wish != Vec3::ZERO {
        let factor = if keys.any_pressed([ShiftLeft, ShiftRight]) { SHIFT_FACTOR } else { 1.0 };
        camera.fly(wish.normalize(), time.delta_secs().min(FRAME_SECONDS_MAX) * factor);
    }
}
