//! Shots, damage and kills.

use bevy::prelude::*;

use super::{Controls, Map, SECOND, Tick, rounds::Respawn};
use crate::{
    Feed, Kill, Member, PLAYER_RADIUS, Player, PlayerId, Projectile, ProjectileId, Round, RoundEvent, SharpTurn, Team,
    geometry::to_steps, state::push_line, to_units,
};

/// In units a tick: less than a wall is thick, so that no shot jumps one.
pub(super) const SHOT_SPEED: f32 = 22.0;
const SHOT_TICKS: u64 = 32;
const RELOAD_TICKS: u64 = 16;
const DAMAGE: u8 = 20;
const RESPAWN_TICKS: u64 = 5 * SECOND / 2;

#[derive(Component, Default)]
pub(super) struct Gun {
    pub fired_at: Option<u64>,
    /// How far the aim turned on the latest tick, in steps.
    pub turned: i32,
}

impl Gun {
    pub fn is_ready(&self, tick: u64) -> bool {
        self.fired_at.is_none_or(|fired_at| tick >= fired_at + RELOAD_TICKS)
    }
}

/// The tick on which a shot that has hit nothing falls.
#[derive(Component)]
pub(super) struct Spent(u64);

pub(super) fn aim_and_fire(
    mut commands: Commands,
    tick: Res<Tick>,
    mut players: Query<(&PlayerId, &mut Player, &mut Gun, &Controls)>,
    mut feed: ResMut<Feed>,
    mut turns: MessageWriter<SharpTurn>,
    mut fired: Local<u32>,
) {
    for (id, mut player, mut gun, controls) in &mut players {
        if !player.is_alive() {
            continue;
        }
        gun.turned = player.pose.aim.turn_to(controls.aim);
        if gun.turned.abs() >= SharpTurn::STEPS_MIN {
            let (position, from) = (player.pose.position.into(), player.pose.aim);
            let turn = SharpTurn { tick: tick.0, player: *id, position, from, to: controls.aim };
            push_line(&mut feed.turns, turn);
            turns.write(turn);
        }
        player.pose.aim = controls.aim;
        if controls.fire && gun.is_ready(tick.0) {
            gun.fired_at = Some(tick.0);
            *fired += 1;
            // It flies on the tick that it is fired, like every other.
            let velocity = to_steps(controls.aim.direction() * SHOT_SPEED);
            let position = player.pose.position + velocity;
            let projectile = Projectile { owner: *id, team: player.team, position, velocity };
            commands.spawn((ProjectileId(*fired), projectile, Spent(tick.0 + SHOT_TICKS)));
        }
    }
}

/// Judges each shot's last step before it takes the next, so a spectator sees it reach what it hits.
pub(super) fn fly_and_hit(
    mut commands: Commands,
    tick: Res<Tick>,
    map: Res<Map>,
    mut round: ResMut<Round>,
    mut feed: ResMut<Feed>,
    mut projectiles: Query<(Entity, &mut Projectile, &Spent)>,
    mut players: Query<(Entity, &Member, &mut Player, &mut Respawn)>,
    mut kills: MessageWriter<Kill>,
    mut points: MessageWriter<RoundEvent>,
    mut living: Local<Vec<(Entity, Team, IVec2)>>,
) {
    living.clear();
    if round.live {
        let alive = players.iter().filter(|(_, _, player, _)| player.is_alive());
        living.extend(alive.map(|(entity, _, player, _)| (entity, player.team, player.pose.position)));
    }
    for (entity, mut projectile, spent) in &mut projectiles {
        let shot = *projectile;
        let Some(hit) = living.iter().position(|(_, team, position)| *team != shot.team && touches(&shot, *position))
        else {
            if tick.0 >= spent.0 || map.is_wall(shot.position) {
                commands.entity(entity).despawn();
            } else {
                projectile.position += shot.velocity;
            }
            continue;
        };
        commands.entity(entity).despawn();

        // The shot of someone who has left does no harm.
        let shooter = players.iter().find(|(_, member, ..)| member.id == shot.owner).map(|(entity, ..)| entity);
        let pair = shooter.and_then(|shooter| players.get_many_mut([shooter, living[hit].0]).ok());
        let Some([(_, killer, mut shooter, _), (_, victim, mut target, mut respawn)]) = pair else { continue };
        target.health = target.health.saturating_sub(DAMAGE);
        if target.is_alive() {
            continue;
        }
        living.swap_remove(hit);
        shooter.kills += 1;
        target.deaths += 1;
        respawn.0 = tick.0 + RESPAWN_TICKS;

        let kill = Kill { tick: tick.0, killer: killer.name.clone(), victim: victim.name.clone(), team: shot.team };
        push_line(&mut feed.kills, kill.clone());
        kills.write(kill);
        let point = RoundEvent::Point(shot.team);
        round.apply(&point);
        points.write(point);
    }
}

/// Whether the shot's last step passed through a player who stands at `centre`.
fn touches(shot: &Projectile, centre: IVec2) -> bool {
    let offset = to_units(centre - shot.position);
    if offset.length_squared() > (SHOT_SPEED + PLAYER_RADIUS).powi(2) {
        return false;
    }
    let back = -to_units(shot.velocity);
    let nearest = back * (offset.dot(back) / back.length_squared()).clamp(0.0, 1.0);
    offset.distance(nearest) <= PLAYER_RADIUS
}
