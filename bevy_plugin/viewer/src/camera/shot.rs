//! Works out a camera's pose. Nothing here depends on an earlier frame.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use crate::camera_view::{CameraMode, CameraView};

/// A 3D camera starts this many of the player's sizes away, at which Bevy's default lens shows them half as tall as the
/// picture or less.
const DISTANCE_IN_SIZES: f32 = 5.0;
/// An orthographic camera stands back this many heights of its picture, so that it does not cut into the ground.
const DISTANCE_IN_HEIGHTS: f32 = 2.0;
/// How far down orbit and follow look at first, in degrees.
const PITCH: f32 = -20.0;

/// How a camera maps the world to its picture.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Space {
    /// A 2D camera, with the world units in one pixel. Their y is negative if the game's y points down.
    Flat {
        pixel: Vec2,
    },
    Perspective,
    /// An orthographic 3D camera, with its picture's height in world units and the depth that it can show.
    Orthographic {
        height: f32,
        far: f32,
    },
}

/// The game's own view, and what the viewer must know of the game to move it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Home {
    pub space: Space,
    /// The camera's place, or in 2D the middle of its picture.
    pub position: Vec3,
    pub rotation: Quat,
    pub up: Dir3,
    /// The picture's part of the window, in logical pixels.
    pub area: Rect,
    /// The edges of a 2D map, which the camera does not leave.
    pub bounds: Option<Rect>,
    /// The least and the greatest zoom that the wheel reaches.
    pub zooms: (f32, f32),
    /// The zoom at which watching a player starts.
    pub watch_zoom: f32,
}

/// The watched player, in world coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub eye: Vec3,
    pub facing: Vec3,
    pub up: Vec3,
    pub size: f32,
}

/// A camera's pose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shot {
    /// The camera's place, or in 2D the middle of its picture.
    pub position: Vec3,
    pub rotation: Quat,
    pub zoom: f32,
    /// How far the camera is from the player, or zero if it is not looking at one from outside.
    pub distance: f32,
}

impl Home {
    pub fn is_flat(&self) -> bool {
        matches!(self.space, Space::Flat { .. })
    }

    pub fn shot(&self) -> Shot {
        Shot { position: self.position, rotation: self.rotation, zoom: 1.0, distance: 0.0 }
    }

    /// The rotation for a yaw and a pitch in degrees.
    pub fn rotation_of(&self, direction: Vec2) -> Quat {
        let (yaw, pitch) = (direction.x.to_radians(), direction.y.to_radians());
        if self.is_flat() {
            return Quat::from_rotation_z(yaw);
        }
        Quat::from_rotation_arc(Vec3::Y, *self.up) * Quat::from_euler(EulerRot::YXZ, yaw, pitch, 0.0)
    }

    /// The yaw and the pitch of a rotation, in degrees.
    pub fn direction_of(&self, rotation: Quat) -> Vec2 {
        if self.is_flat() {
            return Vec2::new((rotation * Vec3::X).truncate().to_angle().to_degrees(), 0.0);
        }
        let upright = Quat::from_rotation_arc(*self.up, Vec3::Y) * rotation;
        let forward = upright * Vec3::NEG_Z;
        // Looking straight down or up, only the top of the picture tells the yaw.
        let ahead = if forward.xz().length() < 1e-3 { upright * Vec3::Y * -forward.y } else { forward };
        Vec2::new((-ahead.x).atan2(-ahead.z).to_degrees(), forward.y.atan2(forward.xz().length()).to_degrees())
    }

    /// The direction that orbit and follow have until the user changes it.
    pub fn first_direction(&self, mode: CameraMode) -> Vec2 {
        match self.space {
            Space::Flat { .. } => Vec2::ZERO,
            // An isometric game's art is made for one direction.
            Space::Orthographic { .. } if mode == CameraMode::Orbit => self.direction_of(self.rotation),
            _ => Vec2::new(0.0, PITCH),
        }
    }

    /// The nearest point to `centre` that keeps `margin` from the map's edges.
    pub fn on_map(&self, centre: Vec3, margin: Vec2) -> Vec3 {
        let Some(bounds) = self.bounds else { return centre };
        let slack = (bounds.half_size() - margin).max(Vec2::ZERO);
        centre.truncate().max(bounds.center() - slack).min(bounds.center() + slack).extend(centre.z)
    }

    /// The pose for a view, or `None` if the game's own camera shows.
    pub fn shoot(&self, view: &CameraView, target: Option<Target>) -> Option<Shot> {
        match (view.mode, self.space) {
            (CameraMode::Game, _) => None,
            (CameraMode::Free, _) => Some(Shot {
                position: view.position.unwrap_or(self.position),
                rotation: view.direction.map_or(self.rotation, |direction| self.rotation_of(direction)),
                zoom: view.zoom.unwrap_or(1.0),
                distance: 0.0,
            }),
            (_, Space::Flat { pixel }) => Some(self.watch_in_2d(view, target?, pixel)),
            _ => Some(self.watch_in_3d(view, target?)),
        }
    }

    fn watch_in_2d(&self, view: &CameraView, target: Target, pixel: Vec2) -> Shot {
        let zoom = view.zoom.unwrap_or(self.watch_zoom);
        let rotation = match view.mode {
            CameraMode::FirstPerson => {
                Quat::from_rotation_z(target.facing.truncate().to_angle() - FRAC_PI_2.copysign(pixel.y))
            }
            _ => self.rotation_of(view.direction.unwrap_or_default()),
        };
        let position = match view.mode {
            CameraMode::Follow => self.on_map(target.eye, self.area.half_size() * pixel.abs() / zoom),
            _ => target.eye,
        };
        Shot { position, rotation, zoom, distance: 0.0 }
    }

    fn watch_in_3d(&self, view: &CameraView, target: Target) -> Shot {
        let zoom = view.zoom.unwrap_or(1.0);
        let gaze = Transform::IDENTITY.looking_to(target.facing, target.up).rotation;
        if view.mode == CameraMode::FirstPerson {
            return Shot { position: target.eye, rotation: gaze, zoom, distance: 0.0 };
        }
        let mut direction = view.direction.unwrap_or(self.first_direction(view.mode));
        if view.mode == CameraMode::Follow {
            direction.x += self.direction_of(gaze).x;
        }
        let distance = view.distance.unwrap_or(match self.space {
            Space::Orthographic { height, far } => (DISTANCE_IN_HEIGHTS * height / zoom.min(1.0)).min(far / 2.0),
            _ => DISTANCE_IN_SIZES * target.size,
        });
        let rotation = self.rotation_of(direction);
        Shot { position: target.eye + rotation * Vec3::Z * distance, rotation, zoom, distance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home(space: Space, up: Dir3) -> Home {
        let (position, rotation, area) = (Vec3::ZERO, Quat::IDENTITY, Rect::new(0.0, 0.0, 200.0, 100.0));
        Home { space, position, rotation, up, area, bounds: None, zooms: CameraView::ZOOMS, watch_zoom: 1.0 }
    }

    #[test]
    fn a_direction_survives_its_rotation_even_straight_down() {
        for home in [Dir3::Y, Dir3::Z].map(|up| home(Space::Perspective, up)) {
            for direction in [(0.0, 0.0), (135.0, -40.0), (-60.0, -90.0), (20.0, 90.0)].map(Vec2::from) {
                let found = home.direction_of(home.rotation_of(direction));
                assert!(found.abs_diff_eq(direction, 0.01), "{direction} became {found}");
            }
        }
    }

    #[test]
    fn follow_is_behind_and_above_at_any_scale_and_with_any_up() {
        for (up, size) in [(Dir3::Y, 0.001), (Dir3::Y, 5000.0), (Dir3::Z, 1.0)] {
            let target = Target { eye: Vec3::ZERO, facing: Vec3::X, up: *up, size };
            let shot = home(Space::Perspective, up).shoot(&CameraView::new(CameraMode::Follow), Some(target)).unwrap();
            let expected = Vec3::NEG_X * 4.698 + up * 1.710;
            assert!((shot.position / size).abs_diff_eq(expected, 0.01), "{shot:?}");
        }
    }

    #[test]
    fn first_person_in_2d_faces_up_the_screen_whichever_way_y_points() {
        for y in [1.0, -1.0] {
            let target = Target { eye: Vec3::ZERO, facing: Vec3::new(-0.6, 0.8, 0.0), up: Vec3::Y, size: 1.0 };
            let home = home(Space::Flat { pixel: Vec2::new(1.0, y) }, Dir3::Y);
            let shot = home.shoot(&CameraView::new(CameraMode::FirstPerson), Some(target)).unwrap();
            assert!((shot.rotation * Vec3::Y * y).abs_diff_eq(target.facing, 1e-5));
        }
    }
}
