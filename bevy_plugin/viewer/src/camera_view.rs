//! What a spectator has chosen to see: a mode, a player and a pose.

use bevy::prelude::*;

/// How the spectator's camera moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CameraMode {
    /// The game's own camera, which the viewer leaves alone.
    #[default]
    Game,
    /// Flies anywhere. In 2D it pans and zooms.
    Free,
    /// Looks at a player from a fixed direction, which dragging changes.
    Orbit,
    /// Stays behind a player as they turn. In 2D it keeps them in the middle of an upright picture.
    Follow,
    /// Looks out of a player's eye. In 2D it turns the picture so that they face up.
    FirstPerson,
}

impl CameraMode {
    /// The modes in the order in which a key steps through them.
    pub(crate) const ALL: [Self; 5] = [Self::Game, Self::Free, Self::Orbit, Self::Follow, Self::FirstPerson];

    pub(crate) fn watches_player(self) -> bool {
        !matches!(self, Self::Game | Self::Free)
    }

    /// The mode's value for `--camera`.
    pub(crate) fn flag_value(self) -> &'static str {
        match self {
            Self::Game => "game",
            Self::Free => "free",
            Self::Orbit => "orbit",
            Self::Follow => "follow",
            Self::FirstPerson => "first-person",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Game => "Game's camera",
            Self::Free => "Free",
            Self::Orbit => "Orbit",
            Self::Follow => "Follow",
            Self::FirstPerson => "First person",
        }
    }
}

/// A camera's mode, player and pose: what the `--camera` flags say. A part that is `None` takes its default.
///
/// ```
/// # use bevy_tickreel_viewer::{CameraMode, CameraView, ViewerArgs};
/// let view = CameraView::new(CameraMode::Orbit).with_player("Ada").with_direction(90.0, -30.0).with_distance(8.0);
/// let args = ViewerArgs::default().with_camera(view);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CameraView {
    /// How the camera moves.
    pub mode: CameraMode,
    /// The id or name of the player to watch. The default is the first player.
    pub player: Option<String>,
    /// Where the free camera is. In 2D, x and y are the middle of the picture. The default is the game's.
    pub position: Option<Vec3>,
    /// The yaw (to the left) and the pitch (up), in degrees. While following, the yaw counts from the player's. In 2D
    /// the yaw turns the camera anticlockwise, and there is no pitch.
    pub direction: Option<Vec2>,
    /// How far a 3D camera is from the player whom it orbits or follows, in world units.
    pub distance: Option<f32>,
    /// How many times larger things look than through the game's own projection.
    pub zoom: Option<f32>,
}

impl CameraView {
    /// The least and the greatest zoom.
    pub(crate) const ZOOMS: (f32, f32) = (1e-3, 1e3);
    /// The least and the greatest distance. The greatest also bounds each coordinate of a position.
    pub(crate) const DISTANCES: (f32, f32) = (1e-4, 1e9);

    /// This mode, with the default player and pose.
    pub fn new(mode: CameraMode) -> Self {
        Self { mode, ..default() }
    }

    /// Watches the player with this id or name, as `--watch` does.
    #[must_use]
    pub fn with_player(self, id_or_name: impl Into<String>) -> Self {
        Self { player: Some(id_or_name.into()), ..self }
    }

    /// Puts the free camera here, as `--camera-position` does.
    #[must_use]
    pub fn with_position(self, position: Vec3) -> Self {
        Self { position: Some(position), ..self }
    }

    /// Turns the camera by these degrees, as `--camera-direction` does.
    #[must_use]
    pub fn with_direction(self, yaw: f32, pitch: f32) -> Self {
        Self { direction: Some(Vec2::new(yaw, pitch)), ..self }
    }

    /// Keeps this far from the player, as `--camera-distance` does.
    #[must_use]
    pub fn with_distance(self, distance: f32) -> Self {
        Self { distance: Some(distance), ..self }
    }

    /// Magnifies the picture, as `--camera-zoom` does.
    #[must_use]
    pub fn with_zoom(self, zoom: f32) -> Self {
        Self { zoom: Some(zoom), ..self }
    }

    /// This view with its numbers kept in range, and without those that are not finite or that its mode does not use.
    pub(crate) fn tidied(self) -> Self {
        use CameraMode::*;

        let within = |value: Option<f32>, (min, max)| value.filter(|it| it.is_finite()).map(|it| it.clamp(min, max));
        let (mode, reach) = (self.mode, Vec3::splat(Self::DISTANCES.1));
        let direction = self.direction.filter(|it| it.is_finite() && !matches!(mode, Game | FirstPerson));
        Self {
            mode,
            player: self.player.filter(|_| mode.watches_player()),
            position: self.position.filter(|it| it.is_finite() && mode == Free).map(|it| it.clamp(-reach, reach)),
            direction: direction.map(|it| Vec2::new(it.x % 360.0, it.y.clamp(-90.0, 90.0))),
            distance: within(self.distance, Self::DISTANCES).filter(|_| matches!(mode, Orbit | Follow)),
            zoom: within(self.zoom, Self::ZOOMS).filter(|_| mode != Game),
        }
    }
}
