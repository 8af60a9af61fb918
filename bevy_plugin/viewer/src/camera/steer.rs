//! What dragging, the wheel and the flight keys do in each mode.

use bevy::prelude::*;

use super::{
    shot::{Home, Space},
    state::ViewerCamera,
};
use crate::camera_view::{CameraMode, CameraView};

/// A drag across a window 1280 pixels wide turns the camera nearly once around.
const DEGREES_PER_PIXEL: f32 = 0.25;
const FACTOR_PER_LINE: f32 = 1.2;
/// One line of the wheel moves the free camera as far as flying for this long.
const SECONDS_PER_LINE: f32 = 0.2;
/// In 2D the keys pan by this many pixels a second, and Q and E turn by this many degrees.
const PIXELS_PER_SECOND: f32 = 600.0;
const DEGREES_PER_SECOND: f32 = 90.0;

impl ViewerCamera {
    /// Switches to free flight from the present view, and lets `change` move its position, direction and zoom.
    fn move_freely(&mut self, change: impl FnOnce(&Home, &mut Vec3, &mut Vec2, &mut f32)) {
        let Some(home) = self.home else { return };
        self.set_mode(CameraMode::Free);
        let mut position = self.view.position.unwrap_or(home.position);
        let mut direction = self.view.direction.unwrap_or(home.direction_of(home.rotation));
        let mut zoom = self.view.zoom.unwrap_or(1.0);
        change(&home, &mut position, &mut direction, &mut zoom);
        // The map's edge may come as far as the middle, so that the map stays under the pointer in a drag or a zoom.
        let view = CameraView::new(CameraMode::Free).with_position(home.on_map(position, Vec2::ZERO));
        let zoom = Some(zoom).filter(|zoom| *zoom != 1.0);
        self.view = CameraView { direction: Some(direction), zoom, ..view }.tidied();
    }

    /// The pointer has moved by so many pixels with a button down.
    pub(super) fn drag(&mut self, pixels: Vec2) {
        let Some(home) = self.home else { return };
        let turn = -pixels * DEGREES_PER_PIXEL;
        match (self.view.mode, home.space) {
            (CameraMode::Orbit, Space::Flat { .. }) if self.shot.is_some() => self.turn(&home, turn.with_y(0.0)),
            (_, Space::Flat { .. }) => self.move_freely(|home, position, direction, zoom| {
                *position -= across_picture(home, pixels, *direction) / *zoom;
            }),
            (CameraMode::Free, _) => self.move_freely(|_, _, direction, _| *direction += turn),
            (CameraMode::Orbit | CameraMode::Follow, _) if self.shot.is_some() => self.turn(&home, turn),
            _ => {}
        }
    }

    fn turn(&mut self, home: &Home, degrees: Vec2) {
        let direction = self.view.direction.unwrap_or(home.first_direction(self.view.mode)) + degrees;
        self.view = CameraView { direction: Some(direction), ..self.view.clone() }.tidied();
    }

    /// The wheel has turned away from the user by so many lines, with the pointer here.
    pub(super) fn wheel(&mut self, lines: f32, pointer: Vec2) {
        let Some((home, shot)) = self.shown() else { return };
        let factor = FACTOR_PER_LINE.powf(lines.clamp(-50.0, 50.0));
        let zoomed = |zoom: f32| (zoom * factor).clamp(home.zooms.0, home.zooms.1);
        let is_watching = self.view.mode.watches_player() && self.shot.is_some();
        match (self.view.mode, home.space) {
            (CameraMode::Free, _) if self.is_flying && !home.is_flat() => {
                self.speed = self.speed.map(|speed| (speed * factor).clamp(1e-4, 1e9));
            }
            (CameraMode::Free, Space::Perspective) => self.fly(Vec3::NEG_Z, lines * SECONDS_PER_LINE),
            (CameraMode::Free, Space::Orthographic { .. }) => self.move_freely(|_, _, _, zoom| *zoom = zoomed(*zoom)),
            (CameraMode::Orbit | CameraMode::Follow, Space::Perspective) if is_watching => {
                self.view.distance = Some(self.view.distance.unwrap_or(shot.distance) / factor);
            }
            _ if is_watching => self.view.zoom = Some(zoomed(self.view.zoom.unwrap_or(shot.zoom))),
            // What is under the pointer stays there.
            (_, Space::Flat { .. }) => self.move_freely(|home, position, direction, zoom| {
                let offset = across_picture(home, pointer - home.area.center(), *direction);
                *position += offset / *zoom - offset / zoomed(*zoom);
                *zoom = zoomed(*zoom);
            }),
            _ => {}
        }
        self.view = self.view.clone().tidied();
    }

    /// Flies for so many seconds. `wish` is to the right, up and backwards.
    pub(super) fn fly(&mut self, wish: Vec3, seconds: f32) {
        let speed = self.speed.unwrap_or_default();
        self.move_freely(|home, position, direction, zoom| {
            if home.is_flat() {
                *position += across_picture(home, wish.xz() * PIXELS_PER_SECOND * seconds, *direction) / *zoom;
                direction.x -= wish.y * DEGREES_PER_SECOND * seconds;
                return;
            }
            // Moving along an orthographic camera's axis would change nothing in its picture, so it keeps its height.
            let heading = if let Space::Perspective = home.space { *direction } else { direction.with_y(0.0) };
            *position += (home.rotation_of(heading) * wish.with_y(0.0) + home.up * wish.y) * speed * seconds;
        });
    }
}

/// Converts a move in pixels, to the right and down, to a move in a 2D world, at a zoom of 1.
fn across_picture(home: &Home, pixels: Vec2, direction: Vec2) -> Vec3 {
    let Space::Flat { pixel } = home.space else { return Vec3::ZERO };
    home.rotation_of(direction) * (Vec2::new(pixels.x, -pixels.y) * pixel).extend(0.0)
}
