//! Finds aim snaps from what any server sees: how far an aim turned, whether the gun fired, and where the enemies are.

use bevy::prelude::*;

use super::{Penalty, Punishment, SECOND, Tick, combat::Gun, moderation::Kicked};
use crate::{Angle, Member, PLAYER_RADIUS, Player, to_units};

/// No hand turns this far in one tick and stops on a target.
const SNAP_MIN: i32 = Angle::steps_in(45);
/// One snap could be luck, so a ban takes this many within the window.
const SNAPS_TO_BAN: usize = 4;
const WINDOW_TICKS: u64 = 90 * SECOND;
/// Long enough for a spectator to see what the last snap did.
const KICK_TICKS: u64 = SECOND;

/// An aim snap that the detector has found.
#[derive(Message, Clone, Debug)]
pub(crate) struct Snap {
    pub member: Member,
    pub degrees: i32,
}

/// The ticks of a player's recent snaps.
#[derive(Component, Default)]
pub(super) struct Suspicion(Vec<u64>);

pub(super) fn watch(
    mut commands: Commands,
    tick: Res<Tick>,
    mut watched: Query<(Entity, &Member, &Player, &Gun, &mut Suspicion), Without<Kicked>>,
    players: Query<&Player>,
    mut snaps: MessageWriter<Snap>,
    mut punishments: MessageWriter<Punishment>,
) {
    for (entity, member, player, gun, mut suspicion) in &mut watched {
        let snapped = gun.fired_at == Some(tick.0) && gun.turned.abs() >= SNAP_MIN;
        if !snapped || !players.iter().any(|other| is_aiming_at(player, other)) {
            continue;
        }
        snaps.write(Snap { member: member.clone(), degrees: gun.turned.abs() * 360 / Angle::TURN });
        suspicion.0.retain(|earlier| tick.0 - earlier < WINDOW_TICKS);
        suspicion.0.push(tick.0);
        if suspicion.0.len() >= SNAPS_TO_BAN {
            let reason = format!("{} aim snaps", suspicion.0.len());
            punishments.write(Punishment { member: member.clone(), penalty: Penalty::Ban, reason });
            commands.entity(entity).insert(Kicked { at: tick.0 + KICK_TICKS, penalty: Penalty::Ban });
        }
    }
}

fn is_aiming_at(player: &Player, other: &Player) -> bool {
    let (aim, offset) = (player.pose.aim.direction(), to_units(other.pose.position - player.pose.position));
    let on_line = aim.dot(offset) > 0.0 && aim.perp_dot(offset).abs() <= PLAYER_RADIUS;
    other.team != player.team && other.is_alive() && on_line
}
