//! The cameras for a 2D game that draws its map in window pixels, and so has no Bevy camera to move.

use bevy::prelude::*;
use bevy_tickreel::Playback;

use super::{
    marks::Marks,
    shot::{Home, Space},
    state::ViewerCamera,
};
use crate::{camera_view::CameraView, schedule::ViewerSystems};

/// Insert this resource if the game works out for itself where each point of its 2D map is in the window. The viewer
/// then moves no Bevy camera, and gives the pose here.
///
/// Before [`ViewerSystems::Camera`], call [`frame`](Self::frame) and place the `Watchable` entities. After it, draw by
/// [`centre`](Self::centre), [`scale`](Self::scale) and [`turn`](Self::turn). The game's own view is the whole map, and
/// dragging or the wheel leaves it at once.
#[derive(Resource, Clone, Debug)]
pub struct MapCamera {
    bounds: Rect,
    area: Rect,
    zooms: (f32, f32),
    watch_zoom: f32,
    centre: Vec2,
    zoom: f32,
    turn: f32,
}

impl Default for MapCamera {
    fn default() -> Self {
        let (bounds, area) = (Rect::default(), Rect::default());
        Self { bounds, area, zooms: CameraView::ZOOMS, watch_zoom: 2.0, centre: Vec2::ZERO, zoom: 1.0, turn: 0.0 }
    }
}

impl MapCamera {
    /// Keeps the wheel between the whole map and this zoom.
    #[must_use]
    pub fn with_zoom_max(self, zoom: f32) -> Self {
        Self { zooms: (1.0, zoom.max(1.0)), ..self }
    }

    /// Sets the zoom at which watching a player starts. The default is 2.
    #[must_use]
    pub fn with_watch_zoom(self, zoom: f32) -> Self {
        Self { watch_zoom: zoom.max(CameraView::ZOOMS.0), ..self }
    }

    /// Says what the map's edges are, in world units with y up, and which area of the window shows it, in logical pixels.
    pub fn frame(&mut self, bounds: Rect, area: Rect) {
        self.bounds = bounds;
        self.area = area;
    }

    /// The point of the map to draw in the middle of the area.
    pub fn centre(&self) -> Vec2 {
        self.centre
    }

    /// The zoom, which is 1 where the whole map just fits.
    pub fn zoom(&self) -> f32 {
        self.zoom
    }

    /// Logical pixels for each unit of the map.
    pub fn scale(&self) -> f32 {
        self.fitting_scale() * self.zoom
    }

    /// How far the camera is turned anticlockwise, in radians. Draw the map turned as far the other way.
    pub fn turn(&self) -> f32 {
        self.turn
    }

    fn fitting_scale(&self) -> f32 {
        let scale = (self.area.size() / self.bounds.size()).min_element();
        if scale.is_normal() { scale } else { 1.0 }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, aim.in_set(ViewerSystems::Camera));
}

fn aim(
    mut map: If<ResMut<MapCamera>>,
    playback: Res<Playback>,
    (marks, places): (Marks, TransformHelper),
    mut camera: ResMut<ViewerCamera>,
) {
    let home = Home {
        space: Space::Flat { pixel: Vec2::splat(map.fitting_scale().recip()) },
        position: map.bounds.center().extend(0.0),
        rotation: Quat::IDENTITY,
        up: Dir3::Y,
        area: map.area,
        bounds: Some(map.bounds),
        zooms: map.zooms,
        watch_zoom: map.watch_zoom,
    };
    camera.aim(Some(home), &playback, &marks, |entity| places.compute_global_transform(entity).ok());
    let shot = camera.shot.unwrap_or(home.shot());
    map.centre = shot.position.truncate();
    map.zoom = shot.zoom;
    map.turn = home.direction_of(shot.rotation).x.to_radians();
}
