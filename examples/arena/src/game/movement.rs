//! Walking, and sliding along walls.

use bevy::prelude::*;

use super::{Controls, Map};
use crate::{Player, geometry::to_steps};

/// In units a tick.
const SPEED: f32 = 3.2;
/// The share of the way to the wanted velocity that one tick covers.
const GRIP: f32 = 0.12;

/// In units a tick.
#[derive(Component, Default)]
pub(super) struct Velocity(pub Vec2);

pub(super) fn walk(map: Res<Map>, mut players: Query<(&mut Player, &mut Velocity, &Controls)>) {
    for (mut player, mut velocity, controls) in &mut players {
        if !player.is_alive() {
            velocity.0 = Vec2::ZERO;
            continue;
        }
        velocity.0 = velocity.0.lerp(controls.walk.clamp_length_max(1.0) * SPEED, GRIP);
        // One axis at a time, so that a wall stops only the part of a step that runs into it.
        for (index, axis) in IVec2::AXES.into_iter().enumerate() {
            let moved = player.pose.position + to_steps(velocity.0) * axis;
            if map.has_room(moved) {
                player.pose.position = moved;
            } else {
                velocity.0[index] = 0.0;
            }
        }
    }
}
