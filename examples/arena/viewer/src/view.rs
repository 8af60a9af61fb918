//! Where the spectator or the player looks.

use arena::PlayerId;
use bevy::prelude::*;
use bevy_tickreel_viewer::{MapCamera, ViewerCamera};

use crate::{layout::Layout, scene::Scene};

/// Following someone zooms in at least this far.
pub const FOLLOW_ZOOM: f32 = 1.8;
/// The margin around the fitted map, in logical pixels.
const MARGIN: f32 = 8.0;
/// The map's bounds in a demo whose walls are filtered out.
const BOUNDS: Rect = Rect { min: Vec2::new(-960.0, -540.0), max: Vec2::new(960.0, 540.0) };

/// What the map is drawn by. In the viewer it comes from tickreel's cameras, and in the client it follows a player.
#[derive(Resource, Clone, Debug, PartialEq)]
pub struct View {
    /// Whom the client follows.
    subject: Option<PlayerId>,
    pub(crate) wants_dock: bool,
    /// Whether the game, and not the spectator, chooses whom to follow.
    pub(crate) is_fixed: bool,
    zoom: f32,
    centre: Vec2,
    /// How far the camera is turned anticlockwise, in radians.
    turn: f32,
    following: Option<PlayerId>,
    /// Where `centre` is in the window.
    anchor: Vec2,
    /// Logical pixels for each unit of the map.
    scale: f32,
}

impl View {
    pub(crate) fn new(subject: Option<PlayerId>) -> Self {
        Self {
            subject,
            wants_dock: true,
            is_fixed: false,
            zoom: 1.0,
            centre: Vec2::ZERO,
            turn: 0.0,
            following: None,
            anchor: Vec2::ZERO,
            scale: 1.0,
        }
    }

    /// The zoom factor: 1 fits the map, and more is closer. While the player to follow is not in the match, the whole map is
    /// shown.
    pub fn zoom(&self) -> f32 {
        self.zoom
    }

    /// The point of the map that is in the middle of its area, in units.
    pub fn centre(&self) -> Vec2 {
        self.centre
    }

    /// The player who is being followed, if they are in the match.
    pub fn following(&self) -> Option<PlayerId> {
        self.following
    }

    /// Where a point of the map is in the window, in logical pixels from its top left.
    pub fn to_window(&self, units: Vec2) -> Vec2 {
        let offset = Vec2::from_angle(-self.turn).rotate(units - self.centre) * self.scale;
        self.anchor + Vec2::new(offset.x, -offset.y)
    }

    /// The angle on screen of an angle on the map.
    pub(crate) fn on_screen(&self, radians: f32) -> f32 {
        radians - self.turn
    }

    pub(crate) fn scale(&self) -> f32 {
        self.scale
    }

    /// Has the client's view follow this player.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn follow(&mut self, player: PlayerId) {
        self.subject = Some(player);
    }
}

/// The map's bounds in units, and the part of the window that they are fitted into.
pub(crate) fn frame(scene: &Scene, layout: &Layout) -> (Rect, Rect) {
    let area = layout.map_in_window();
    let room = (area.size() - 2.0 * MARGIN).max(Vec2::ONE);
    (scene.bounds().unwrap_or(BOUNDS), Rect::from_center_size(area.center(), room))
}

pub(crate) fn aim(
    (scene, layout): (Res<Scene>, Res<Layout>),
    (map, camera): (Option<Res<MapCamera>>, Option<Res<ViewerCamera>>),
    players: Query<&PlayerId>,
    mut view: ResMut<View>,
) {
    let (bounds, area) = frame(&scene, &layout);
    let mut aimed = View { anchor: area.center(), ..view.clone() };
    if let Some((map, camera)) = map.zip(camera) {
        let following = camera.watched().and_then(|entity| players.get(entity).ok()).copied();
        aimed =
            View { centre: map.centre(), zoom: map.zoom(), scale: map.scale(), turn: map.turn(), following, ..aimed };
    } else {
        // The client's view stops at the map's edges, so a player near an edge is off centre.
        let followed = view.subject.and_then(|id| scene.replay.player(id));
        aimed.following = followed.map(|player| player.id);
        aimed.zoom = if followed.is_some() { FOLLOW_ZOOM } else { 1.0 };
        aimed.scale = (area.size() / bounds.size().max(Vec2::ONE)).min_element() * aimed.zoom;
        let slack = (bounds.half_size() - area.half_size() / aimed.scale).max(Vec2::ZERO);
        let wanted = followed.map_or(bounds.center(), |player| player.position_at(scene.blend));
        aimed.centre = wanted.clamp(bounds.center() - slack, bounds.center() + slack);
    }
    view.set_if_neq(aimed);
}
