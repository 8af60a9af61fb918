//! Rounds and respawns.

use std::cmp::Ordering;

use bevy::prelude::*;

use super::{SECOND, Tick, map::spawn_pose, movement::Velocity, rng::Rng};
use crate::{HEALTH_MAX, Player, Round, RoundEvent, Team};

const ROUND_TICKS: u64 = 47 * SECOND;
const BREAK_TICKS: u64 = 3 * SECOND;

/// The tick on which a dead player comes back.
#[derive(Component, Default)]
pub(super) struct Respawn(pub u64);

pub(super) fn run_rounds(
    tick: Res<Tick>,
    mut round: ResMut<Round>,
    mut rng: ResMut<Rng>,
    mut players: Query<(&mut Player, &mut Velocity, &Respawn)>,
    mut events: MessageWriter<RoundEvent>,
) {
    let starts = round.number == 0 || tick.0 == round.ends_at + BREAK_TICKS;
    let event = if starts {
        Some(RoundEvent::Started { number: round.number + 1, ends_at: tick.0 + ROUND_TICKS })
    } else {
        (tick.0 == round.ends_at).then(|| RoundEvent::Ended { number: round.number, winner: leader(&round) })
    };
    if let Some(event) = event {
        round.apply(&event);
        events.write(event);
    }
    for (mut player, mut velocity, respawn) in &mut players {
        if starts || (round.live && !player.is_alive() && tick.0 >= respawn.0) {
            *player = Player { pose: spawn_pose(player.team, &mut rng), health: HEALTH_MAX, ..*player };
            velocity.0 = Vec2::ZERO;
        }
    }
}

fn leader(round: &Round) -> Option<Team> {
    match round.points[Team::Red.index()].cmp(&round.points[Team::Blue.index()]) {
        Ordering::Greater => Some(Team::Red),
        Ordering::Less => Some(Team::Blue),
        Ordering::Equal => None,
    }
}
