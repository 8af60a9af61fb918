//! Translates between a Bevy camera's transform and projection, and the viewer's poses.

use bevy::prelude::*;

use super::shot::{Home, Shot, Space, Target};
use crate::camera_view::CameraView;

/// The narrowest and the widest field of view that zooming reaches, in radians.
const FIELDS_OF_VIEW: (f32, f32) = (0.01, 2.8);
/// The near plane is at most this share of the watched player's size away, and the far plane at least this many times
/// the camera's distance.
const NEAR_IN_SIZES: f32 = 0.2;
const FAR_IN_DISTANCES: f32 = 10.0;

/// One of the game's cameras, as the game has left it.
pub(super) struct Lens<'a> {
    pub place: GlobalTransform,
    pub projection: &'a Projection,
    pub is_2d: bool,
}

impl Lens<'_> {
    /// The camera's scale. Only that of y is negative if it is mirrored.
    fn scale(&self) -> Vec3 {
        let axes = self.place.affine().matrix3;
        Vec3::new(axes.x_axis.length(), axes.y_axis.length().copysign(axes.determinant()), axes.z_axis.length())
    }

    /// What a 2D camera shows, in its own coordinates. The middle is not zero if the game has moved the origin.
    fn picture(&self) -> Rect {
        let clip = self.projection.get_clip_from_view();
        let depth = if self.projection.is_perspective() { self.place.translation().z.abs() } else { 1.0 };
        let half = depth / Vec2::new(clip.x_axis.x, clip.y_axis.y);
        Rect { min: (-clip.w_axis.xy() - 1.0) * half, max: (-clip.w_axis.xy() + 1.0) * half }
    }

    /// The game's own view. `None` if the camera has no extent, as in a minimised window.
    pub fn home(&self, area: Rect, up: Dir3) -> Option<Home> {
        let (scale, axes) = (self.scale(), self.place.affine().matrix3);
        let (space, position, rotation) = if self.is_2d {
            let pixel = self.picture().size() * scale.truncate() / area.size();
            let centre = self.place.transform_point(self.picture().center().extend(0.0));
            let space = Some(Space::Flat { pixel }).filter(|_| (pixel.x * pixel.y).is_normal())?;
            (space, centre, Quat::from_rotation_z(axes.x_axis.truncate().to_angle()))
        } else {
            let space = match self.projection {
                Projection::Orthographic(own) => {
                    Space::Orthographic { height: (own.area.height() * scale.y).abs(), far: own.far * scale.z }
                }
                _ => Space::Perspective,
            };
            let gaze = Transform::IDENTITY.looking_to(Vec3::from(-axes.z_axis), Vec3::from(axes.y_axis));
            (space, self.place.translation(), gaze.rotation)
        };
        let home =
            Home { space, position, rotation, up, area, bounds: None, zooms: CameraView::ZOOMS, watch_zoom: 1.0 };
        (position.is_finite() && rotation.is_finite()).then_some(home)
    }

    /// The transform that shows a pose. A 2D camera zooms by its scale, and keeps its depth.
    pub fn place_for(&self, shot: &Shot, is_first_person: bool) -> GlobalTransform {
        let mut place = Transform::from_translation(shot.position).with_rotation(shot.rotation);
        if self.is_2d {
            place.scale = self.scale() / Vec3::new(shot.zoom, shot.zoom, 1.0);
            place.translation -= shot.rotation * (self.picture().center().extend(0.0) * place.scale);
            place.translation.z = self.place.translation().z;
        } else if !self.projection.is_perspective() && !is_first_person {
            place.scale = self.scale();
        }
        place.into()
    }

    /// The projection that a 3D camera needs for a pose, unless the game's will do.
    pub fn projection_for(&self, shot: &Shot, target: Option<Target>, is_first_person: bool) -> Option<Projection> {
        let own = match self.projection {
            _ if self.is_2d => return None,
            Projection::Perspective(own) => own.clone(),
            // Without perspective, looking along the ground shows nothing of it.
            Projection::Orthographic(own) if is_first_person => {
                PerspectiveProjection { far: own.far * self.scale().z, ..default() }
            }
            Projection::Orthographic(own) => {
                let zoomed = OrthographicProjection { scale: own.scale / shot.zoom, ..own.clone() };
                return (shot.zoom != 1.0).then_some(zoomed.into());
            }
            Projection::Custom(_) => return None,
        };
        let zoomed = || (2.0 * ((own.fov / 2.0).tan() / shot.zoom).atan()).clamp(FIELDS_OF_VIEW.0, FIELDS_OF_VIEW.1);
        let fov = if shot.zoom == 1.0 { own.fov } else { zoomed() };
        let near = target.map_or(own.near, |target| own.near.min(target.size * NEAR_IN_SIZES));
        let far = own.far.max(shot.distance * FAR_IN_DISTANCES);
        let differs = (fov, near, far) != (own.fov, own.near, own.far) || !self.projection.is_perspective();
        differs.then_some(PerspectiveProjection { fov, near, far, ..own }.into())
    }
}

/// Takes the viewer's changes out of a projection that was `own` and became `lent`. Whatever the game has set since stays.
pub(super) fn give_back(projection: &mut Projection, own: Projection, lent: &Projection) {
    use Projection::{Orthographic, Perspective};

    let undo = |now: &mut f32, own: f32, lent: f32| *now = if *now == lent { own } else { *now };
    match (projection, own, lent) {
        (Perspective(now), Perspective(own), Perspective(lent)) => {
            undo(&mut now.fov, own.fov, lent.fov);
            undo(&mut now.near, own.near, lent.near);
            undo(&mut now.far, own.far, lent.far);
        }
        (Orthographic(now), Orthographic(own), Orthographic(lent)) => {
            undo(&mut now.scale, own.scale, lent.scale);
            now.area = own.area;
        }
        (now @ Perspective(_), own @ Orthographic(_), Perspective(_)) => *now = own,
        _ => {}
    }
}
