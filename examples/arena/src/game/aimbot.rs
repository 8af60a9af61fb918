//! The cheat. Like a real one, it only rewrites the controls that its owner sends.

use bevy::prelude::*;

use super::{
    Controls, Map, SECOND, Tick,
    bots::{Brain, lead, turn_by_hand},
    combat::Gun,
    movement::Velocity,
    rng::Rng,
};
use crate::{Angle, Player, PlayerId, to_units};

/// It snaps only from this far off, which no spectator can miss.
const SNAP_MIN: i32 = Angle::steps_in(100);
/// After a snap it stays on the victim for this long.
const LOCK_TICKS: u64 = SECOND;
const REST_TICKS: u64 = 3 * SECOND / 2;

#[derive(Component)]
#[component(storage = "SparseSet")]
pub(super) struct Aimbot {
    armed_at: u64,
    locked_until: u64,
}

impl Aimbot {
    /// Its owner plays fair for a while, so that the ban's clip is only a part of the match.
    pub fn new(rng: &mut Rng) -> Self {
        Self { armed_at: rng.within(20 * SECOND..28 * SECOND), locked_until: 0 }
    }
}

pub(super) fn cheat(
    tick: Res<Tick>,
    map: Res<Map>,
    mut cheaters: Query<(&Player, &Brain, &Gun, &mut Aimbot, &mut Controls)>,
    players: Query<(&PlayerId, &Player, &Velocity)>,
) {
    for (me, brain, gun, mut aimbot, mut controls) in &mut cheaters {
        let target = brain.target().and_then(|target| players.iter().find(|(id, ..)| **id == target));
        let Some((_, victim, velocity)) = target.filter(|(_, victim, _)| victim.is_alive() && me.is_alive()) else {
            continue;
        };
        let offset = to_units(victim.pose.position - me.pose.position);
        let onto = Angle::of(offset);
        if tick.0 < aimbot.locked_until {
            (controls.aim, controls.fire) = (turn_by_hand(me.pose.aim, lead(offset, velocity.0)), true);
        } else if tick.0 >= aimbot.armed_at {
            let far_off = me.pose.aim.turn_to(onto).abs() >= SNAP_MIN;
            if far_off && gun.is_ready(tick.0) && map.is_clear(me.pose.position, victim.pose.position) {
                (controls.aim, controls.fire) = (onto, true);
                *aimbot = Aimbot { armed_at: tick.0 + REST_TICKS, locked_until: tick.0 + LOCK_TICKS };
            } else {
                // Its owner shows off by looking the other way first.
                (controls.aim, controls.fire) = (turn_by_hand(me.pose.aim, onto.turned(Angle::TURN / 2)), false);
            }
        }
    }
}
