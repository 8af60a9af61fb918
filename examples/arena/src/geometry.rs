//! Positions and angles. Both are whole numbers, so a replay can equal the server exactly on any machine.

use std::f32::consts::TAU;

use bevy::math::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

/// Positions count in steps, and this many make one unit. The map is 1920 by 1080 units around the origin, with y up.
pub const STEPS_PER_UNIT: i32 = 16;

/// A player's radius, in units.
pub const PLAYER_RADIUS: f32 = 12.0;

/// Turns a position or a velocity from steps into units.
pub fn to_units(steps: IVec2) -> Vec2 {
    steps.as_vec2() / STEPS_PER_UNIT as f32
}

pub(crate) fn to_steps(units: Vec2) -> IVec2 {
    (units * STEPS_PER_UNIT as f32).round().as_ivec2()
}

/// A direction, anticlockwise from the x axis, in 4096ths of a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Angle(u16);

impl Angle {
    /// The steps in a whole turn.
    pub const TURN: i32 = 4096;

    /// The steps in so many degrees.
    pub const fn steps_in(degrees: i32) -> i32 {
        degrees * Self::TURN / 360
    }

    /// The angle nearest to `direction`.
    pub fn of(direction: Vec2) -> Self {
        Self::default().turned((direction.to_angle() / TAU * Self::TURN as f32).round() as i32)
    }

    /// This angle after turning anticlockwise by `steps`.
    #[must_use]
    pub fn turned(self, steps: i32) -> Self {
        Self(i32::from(self.0).wrapping_add(steps).rem_euclid(Self::TURN) as u16)
    }

    /// The shorter turn from here to `other`, in steps.
    pub fn turn_to(self, other: Self) -> i32 {
        (i32::from(other.0) - i32::from(self.0) + Self::TURN / 2).rem_euclid(Self::TURN) - Self::TURN / 2
    }

    /// In radians.
    pub fn radians(self) -> f32 {
        f32::from(self.0) * TAU / Self::TURN as f32
    }

    /// As a vector of length one.
    pub fn direction(self) -> Vec2 {
        Vec2::from_angle(self.radians())
    }
}
