//! The convention for positions, which `docs/positions.md` specifies.

mod fault;
mod label;
pub(crate) mod listed;

use std::f64::consts::TAU;

use serde::Serialize;

pub use self::{fault::PositionFault, label::Label};
use crate::limits;

/// Where a player, or a thing such as a ball, is on one tick.
///
/// `x` and `y` are the ground and `z` is height, in the game's own units. Seen from above, +x is right and +y is up.
///
/// ```
/// # use tickreel_format::Position;
/// let ada = Position::new("7", 1.5, -3.0).with_yaw(0.7).with_team("red").with_health(80);
/// let ball = Position::new(1001, 0.0, 0.0).with_z(2.5).with_kind("ball");
/// assert_eq!((ada.team(), ball.id()), (Some("red"), "1001"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Position<'a> {
    pub(crate) id: Label<'a>,
    pub(crate) x: f64,
    pub(crate) y: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) z: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) yaw: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pitch: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) health: Option<f64>,
    /// Empty if there is no team.
    #[serde(skip_serializing_if = "Label::is_empty")]
    pub(crate) team: Label<'a>,
    /// Empty for a player.
    #[serde(skip_serializing_if = "Label::is_empty")]
    pub(crate) kind: Label<'a>,
}

impl<'a> Position<'a> {
    /// A position on the ground. A player's `id` is the one in the roster, as text or as a number.
    #[inline]
    pub fn new(id: impl Into<Label<'a>>, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        Self {
            id: id.into(),
            x: x.into(),
            y: y.into(),
            z: None,
            yaw: None,
            pitch: None,
            health: None,
            team: Label::EMPTY,
            kind: Label::EMPTY,
        }
    }

    /// Replaces the id.
    #[must_use]
    pub fn with_id(self, id: impl Into<Label<'a>>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Sets the height.
    #[must_use]
    pub fn with_z(self, z: impl Into<f64>) -> Self {
        Self { z: Some(z.into()), ..self }
    }

    /// Sets the facing, in radians anticlockwise from +x.
    #[must_use]
    pub fn with_yaw(self, yaw: impl Into<f64>) -> Self {
        Self { yaw: Some(yaw.into()), ..self }
    }

    /// Sets how far up the player looks, in radians above the horizon.
    #[must_use]
    pub fn with_pitch(self, pitch: impl Into<f64>) -> Self {
        Self { pitch: Some(pitch.into()), ..self }
    }

    /// Sets the health, on the game's own scale.
    #[must_use]
    pub fn with_health(self, health: impl Into<f64>) -> Self {
        Self { health: Some(health.into()), ..self }
    }

    /// Sets the team's name or number. An empty name means no team.
    #[must_use]
    pub fn with_team(self, team: impl Into<Label<'a>>) -> Self {
        Self { team: team.into(), ..self }
    }

    /// Says that this is not a player but, say, a `ball` or a `flag`. An empty kind means a player.
    #[must_use]
    pub fn with_kind(self, kind: impl Into<Label<'a>>) -> Self {
        Self { kind: kind.into(), ..self }
    }

    /// The player's id in the roster, or the id that the game gave a thing.
    #[inline]
    pub fn id(&self) -> &str {
        self.id.as_str()
    }

    /// The first ground coordinate.
    #[inline]
    pub fn x(&self) -> f64 {
        self.x
    }

    /// The second ground coordinate.
    #[inline]
    pub fn y(&self) -> f64 {
        self.y
    }

    /// The height.
    #[inline]
    pub fn z(&self) -> Option<f64> {
        self.z
    }

    /// The facing, in radians anticlockwise from +x. It may lie outside one turn.
    #[inline]
    pub fn yaw(&self) -> Option<f64> {
        self.yaw
    }

    /// How far up the player looks, in radians above the horizon.
    #[inline]
    pub fn pitch(&self) -> Option<f64> {
        self.pitch
    }

    /// The health, on the game's own scale.
    #[inline]
    pub fn health(&self) -> Option<f64> {
        self.health
    }

    /// The team's name or number.
    #[inline]
    pub fn team(&self) -> Option<&str> {
        Some(self.team.as_str()).filter(|team| !team.is_empty())
    }

    /// What this is, such as `ball`; `None` for a player.
    #[inline]
    pub fn kind(&self) -> Option<&str> {
        Some(self.kind.as_str()).filter(|kind| !kind.is_empty())
    }

    /// The same position with its own copy of its text, so that it can outlive the record that it was read from.
    pub fn into_owned(self) -> Position<'static> {
        let Self { id, x, y, z, yaw, pitch, health, team, kind } = self;
        Position { id: id.into_owned(), x, y, z, yaw, pitch, health, team: team.into_owned(), kind: kind.into_owned() }
    }

    /// Brings the position within the limits, and tells `report` what that changed. Gives `None` if it has no usable
    /// place on the ground.
    #[inline]
    pub(crate) fn within_limits(mut self, report: &mut impl FnMut(PositionFault)) -> Option<Self> {
        if !is_in_range(self.x) || !is_in_range(self.y) {
            report(PositionFault::BadPlace);
            return None;
        }
        // An angle that a game has added to for ever still means a direction.
        for angle in [&mut self.yaw, &mut self.pitch].into_iter().flatten().filter(|angle| !is_in_range(**angle)) {
            *angle %= TAU;
        }
        for value in [&mut self.z, &mut self.yaw, &mut self.pitch, &mut self.health] {
            if value.take_if(|value| !is_in_range(*value)).is_some() {
                report(PositionFault::BadValue);
            }
        }
        for (label, bytes_max) in [
            (&mut self.id, limits::POSITION_ID_BYTES),
            (&mut self.team, limits::POSITION_LABEL_BYTES),
            (&mut self.kind, limits::POSITION_LABEL_BYTES),
        ] {
            if label.cut_to(bytes_max) {
                report(PositionFault::LongText);
            }
        }
        Some(self)
    }
}

/// Whether a position or an outline can hold this number. NaN is not in range.
#[inline]
pub(crate) fn is_in_range(value: f64) -> bool {
    value.abs() <= limits::POSITION_VALUE
}
