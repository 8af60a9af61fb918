//! Honest bots: they roam, notice enemies late, turn no faster than a hand can, and miss.

use bevy::prelude::*;

use super::{Controls, Map, SECOND, Tick, combat::SHOT_SPEED, movement::Velocity, navigation::Routes, rng::Rng};
use crate::{Angle, PLAYER_RADIUS, Player, PlayerId, Round, Team, geometry::to_steps, to_units};

/// How far a bot sees, in units.
const SIGHT: f32 = 430.0;
/// Bots take turns to look around, since lines of sight are the dearest thing in a tick.
const LOOK_TICKS: u64 = 8;
/// The distance at which a bot likes to fight, in units.
const FIGHT_RANGE: f32 = 220.0;
/// The fastest turn in one tick: 384 degrees a second.
const TURN_MAX: i32 = Angle::steps_in(6);

#[derive(Component)]
pub(super) struct Brain {
    /// The most that its aim strays, in steps.
    sloppiness: f32,
    stray: i32,
    post: usize,
    rethink_at: u64,
    target: Option<PlayerId>,
    reacts_at: u64,
    /// Which way it circles its target: 1 or -1.
    strafe: f32,
    strafe_until: u64,
    /// Away from whoever stands too close.
    elbow_room: Vec2,
}

/// A living player, as others see them.
pub(super) struct Sighting {
    id: PlayerId,
    team: Team,
    position: IVec2,
    velocity: Vec2,
}

impl Brain {
    pub fn new(rng: &mut Rng) -> Self {
        Self {
            sloppiness: rng.between(4.0, 11.0) * Angle::TURN as f32 / 360.0,
            stray: 0,
            post: 0,
            rethink_at: 0,
            target: None,
            reacts_at: 0,
            strafe: 1.0,
            strafe_until: 0,
            elbow_room: Vec2::ZERO,
        }
    }

    pub fn target(&self) -> Option<PlayerId> {
        self.target
    }

    fn look(&mut self, me: &Sighting, everyone: &[Sighting], map: &Map, tick: u64, rng: &mut Rng) {
        let mut best = (SIGHT, None);
        self.elbow_room = Vec2::ZERO;
        for other in everyone.iter().filter(|other| other.id != me.id) {
            let offset = to_units(other.position - me.position);
            let distance = offset.length();
            self.elbow_room -= offset.normalize_or_zero() * (1.0 - distance / (5.0 * PLAYER_RADIUS)).max(0.0);
            // The present target counts as nearer, or the aim would waver between two.
            let distance = if self.target == Some(other.id) { distance * 0.7 } else { distance };
            if other.team != me.team && distance < best.0 && map.is_clear(me.position, other.position) {
                best = (distance, Some(other.id));
            }
        }
        if best.1 != self.target {
            (self.target, self.reacts_at) = (best.1, tick + rng.within(10..24));
        }
        if rng.one_in(3) {
            self.stray = rng.between(-self.sloppiness, self.sloppiness) as i32;
        }
    }

    fn roam(&mut self, me: &Sighting, everyone: &[Sighting], routes: &Routes, tick: u64, rng: &mut Rng) -> Vec2 {
        if let Some(heading) = routes.heading(self.post, me.position).filter(|_| tick < self.rethink_at) {
            return heading;
        }
        let enemies: Vec<_> = everyone.iter().filter(|other| other.team != me.team).collect();
        // Mostly it follows the noise; sometimes it tries another way round.
        self.post = match rng.pick(&enemies) {
            Some(enemy) if !rng.one_in(3) => routes.nearest(enemy.position),
            _ => rng.index(routes.count()),
        };
        self.rethink_at = tick + rng.within(3 * SECOND..6 * SECOND);
        routes.heading(self.post, me.position).unwrap_or_default()
    }

    fn circle(&mut self, me: &Sighting, offset: Vec2, map: &Map, tick: u64, rng: &mut Rng) -> Vec2 {
        let towards = offset.normalize_or_zero();
        let has_room = |side: f32| map.has_room(me.position + to_steps(towards.perp() * side * 2.0 * PLAYER_RADIUS));
        if (tick >= self.strafe_until || !has_room(self.strafe)) && has_room(-self.strafe) {
            (self.strafe, self.strafe_until) = (-self.strafe, tick + rng.within(40..110));
        }
        let close_in = ((offset.length() - FIGHT_RANGE) / FIGHT_RANGE).clamp(-0.6, 0.7);
        towards * close_in + towards.perp() * self.strafe * 0.6
    }
}

/// Turns part of the way to `wanted`, easing in as a hand does.
pub(super) fn turn_by_hand(aim: Angle, wanted: Angle) -> Angle {
    aim.turned((aim.turn_to(wanted) / 4).clamp(-TURN_MAX, TURN_MAX))
}

/// Where to aim so that a shot meets someone who is at `offset` and keeps their velocity.
pub(super) fn lead(offset: Vec2, velocity: Vec2) -> Angle {
    Angle::of(offset + velocity * offset.length() / SHOT_SPEED)
}

pub(super) fn think(
    tick: Res<Tick>,
    round: Res<Round>,
    map: Res<Map>,
    routes: Res<Routes>,
    mut rng: ResMut<Rng>,
    mut bots: Query<(&PlayerId, &Player, &Velocity, Option<&mut Brain>, &mut Controls)>,
    mut everyone: Local<Vec<Sighting>>,
) {
    let (tick, rng) = (tick.0, &mut *rng);
    let sighting = |id: &PlayerId, player: &Player, velocity: &Velocity| Sighting {
        id: *id,
        team: player.team,
        position: player.pose.position,
        velocity: velocity.0,
    };
    everyone.clear();
    let living = bots.iter().filter(|(_, player, ..)| player.is_alive());
    everyone.extend(living.map(|(id, player, velocity, ..)| sighting(id, player, velocity)));

    for (id, player, velocity, brain, mut controls) in &mut bots {
        let Some(mut brain) = brain else { continue };
        let (me, aim) = (sighting(id, player, velocity), player.pose.aim);
        if !player.is_alive() || !round.live {
            (brain.target, brain.rethink_at) = (None, 0);
            *controls = Controls { aim, ..default() };
            continue;
        }
        if (tick + u64::from(id.0)).is_multiple_of(LOOK_TICKS) {
            brain.look(&me, &everyone, &map, tick, rng);
        }
        let noticed = brain.target.filter(|_| tick >= brain.reacts_at);
        let (walk, wanted, fire) = match noticed.and_then(|id| everyone.iter().find(|other| other.id == id)) {
            Some(enemy) => {
                let offset = to_units(enemy.position - me.position);
                let wanted = lead(offset, enemy.velocity).turned(brain.stray);
                (brain.circle(&me, offset, &map, tick, rng), wanted, aim.turn_to(wanted).abs() < Angle::steps_in(6))
            }
            None => {
                let ahead = if me.velocity.length() > 0.5 { Angle::of(me.velocity) } else { aim };
                (brain.roam(&me, &everyone, &routes, tick, rng), ahead, false)
            }
        };
        *controls = Controls { walk: walk + brain.elbow_room, aim: turn_by_hand(aim, wanted), fire };
    }
}
