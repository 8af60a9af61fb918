//! The mark on what a spectator's camera can watch.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Marks a player, a ball or anything else that the viewer's cameras can follow, orbit and look out of.
///
/// The viewer needs the mark on the entity that it shows. Either the server records it, with `record_visuals` or
/// `record_component::<Watchable>("watchable")`, or the viewer adds it in an observer or with `#[require]`, which also
/// works for old demos.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel::prelude::*;
/// #[derive(Component)]
/// #[require(Watchable::new("Ball"))]
/// struct Ball;
///
/// let player = Watchable::new("Ada").with_id("account-7").with_eye(Vec3::Y * 1.7);
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[require(Transform)]
#[serde(default)]
#[non_exhaustive]
pub struct Watchable {
    /// The name that spectators see. If it is empty, the entity's `Name` is used. It may change, and need not be unique.
    pub name: String,
    /// What stays the same when the player is renamed or gets a new entity, such as an account. Without it, the viewer
    /// goes by the server's entity, and after a respawn by the name.
    pub id: Option<String>,
    /// The point that first person looks out of and the other cameras look at, in the entity's own coordinates.
    pub eye: Vec3,
    /// Where the player looks, in the entity's own coordinates. `None` is -z in 3D, and +x in 2D.
    pub facing: Option<Dir3>,
    /// About the player's radius in world units, which sets how far away a 3D camera starts. `None` takes it from the
    /// entity's meshes and its eye.
    pub size: Option<f32>,
    /// Whether the viewer says that the player is dead. The camera stays with them.
    pub is_dead: bool,
}

impl Watchable {
    /// A mark with this name, and its eye at the entity's origin.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..default() }
    }

    /// Sets the [`id`](Self::id), by which the viewer knows the player across renames and respawns.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets the [`eye`](Self::eye) point.
    #[must_use]
    pub fn with_eye(self, eye: Vec3) -> Self {
        Self { eye, ..self }
    }

    /// Sets where the player looks, such as `Dir3::Y` for a sprite that points up or `Dir3::Z` for a glTF model.
    #[must_use]
    pub fn with_facing(self, facing: Dir3) -> Self {
        Self { facing: Some(facing), ..self }
    }

    /// Sets the [`size`](Self::size), for a player whose meshes are a poor guide to it.
    #[must_use]
    pub fn with_size(self, size: f32) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets whether the player is dead.
    #[must_use]
    pub fn with_dead(self, is_dead: bool) -> Self {
        Self { is_dead, ..self }
    }
}
