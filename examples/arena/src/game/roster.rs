//! Who plays: the starting line-up, and joins and leaves.

use bevy::prelude::*;

use super::{
    Controls, SECOND, Settings, Tick,
    aimbot::Aimbot,
    anticheat::Suspicion,
    bots::Brain,
    combat::Gun,
    handles::{HANDLES, OTHER_SCRIPTS},
    map::spawn_pose,
    moderation::Kicked,
    movement::Velocity,
    rng::Rng,
    rounds::Respawn,
};
use crate::{HEALTH_MAX, Member, Player, PlayerId, RosterEvent, Team};

/// Who starts a match. It follows from the settings alone, so the header can name them before the server runs.
pub(crate) struct Lineup {
    pub members: Vec<Member>,
    pub(super) cheater: usize,
}

impl Lineup {
    pub fn draw(settings: &Settings) -> Self {
        let mut rng = Rng::new(!settings.seed);
        let mut members: Vec<Member> = Vec::new();
        for index in 0..settings.bots.clamp(*Settings::BOTS.start(), *Settings::BOTS.end()) {
            let team = if index % 2 == 0 { Team::Red } else { Team::Blue };
            let name = match index {
                1 => OTHER_SCRIPTS[0],
                4 => OTHER_SCRIPTS[1],
                _ => free_handle(members.iter(), &mut rng),
            };
            members.push(enrol(PlayerId(index + 1), name, team, &mut rng));
        }
        Self { cheater: rng.index(members.len()), members }
    }
}

#[derive(Resource)]
pub(super) struct Lobby {
    last_id: PlayerId,
    next_leave: u64,
    /// Each empty seat's team, and the tick on which someone takes it.
    vacancies: Vec<(Team, u64)>,
}

impl Lobby {
    pub fn enrol(&mut self, name: &str, team: Team, rng: &mut Rng) -> Member {
        self.last_id.0 += 1;
        enrol(self.last_id, name, team, rng)
    }
}

pub(super) fn seat(world: &mut World, lineup: Lineup, rng: &mut Rng) {
    let last_id = PlayerId(lineup.members.len() as u32);
    world.insert_resource(Lobby { last_id, next_leave: rng.within(8 * SECOND..16 * SECOND), vacancies: Vec::new() });
    for (index, member) in lineup.members.into_iter().enumerate() {
        let mut entity = world.spawn(bot(member, rng));
        if index == lineup.cheater {
            entity.insert(Aimbot::new(rng));
        }
    }
}

pub(super) fn come_and_go(
    mut commands: Commands,
    tick: Res<Tick>,
    mut lobby: ResMut<Lobby>,
    mut rng: ResMut<Rng>,
    members: Query<&Member>,
    kicked: Query<(Entity, &Member, &Kicked)>,
    bots: Query<(), With<Brain>>,
    // The cheater is having too much fun to go.
    restless: Query<(Entity, &Member), (With<Brain>, Without<Aimbot>, Without<Kicked>)>,
    mut events: MessageWriter<RosterEvent>,
) {
    let (tick, rng) = (tick.0, &mut *rng);
    let mut leaving: Vec<_> = (kicked.iter().filter(|(.., kicked)| tick >= kicked.at))
        .map(|(entity, member, kicked)| (entity, member.team, kicked.event(member)))
        .collect();
    if tick == lobby.next_leave {
        lobby.next_leave += rng.within(25 * SECOND..45 * SECOND);
        if let Some(&(entity, member)) = rng.pick(&restless.iter().collect::<Vec<_>>()) {
            leaving.push((entity, member.team, RosterEvent::Left(member.clone())));
        }
    }
    for (entity, team, event) in leaving {
        commands.entity(entity).despawn();
        if bots.contains(entity) {
            lobby.vacancies.push((team, tick + rng.within(2 * SECOND..5 * SECOND)));
        }
        events.write(event);
    }

    if let Some(index) = lobby.vacancies.iter().position(|(_, at)| tick >= *at) {
        let (team, _) = lobby.vacancies.remove(index);
        let member = lobby.enrol(free_handle(members.iter(), rng), team, rng);
        events.write(RosterEvent::Joined(member.clone()));
        commands.spawn(bot(member, rng));
    }
}

fn free_handle<'a>(members: impl Iterator<Item = &'a Member>, rng: &mut Rng) -> &'static str {
    let taken: Vec<_> = members.map(|member| member.name.as_str()).collect();
    let free: Vec<_> = HANDLES.split_whitespace().filter(|handle| !taken.contains(handle)).collect();
    free[rng.index(free.len())]
}

fn enrol(id: PlayerId, name: &str, team: Team, rng: &mut Rng) -> Member {
    // Ending in the id keeps accounts apart.
    Member { id, account: format!("acct-{}{:03}", rng.within(100..1000), id.0), name: name.into(), team }
}

fn bot(member: Member, rng: &mut Rng) -> impl Bundle + use<> {
    (body(member, rng), Brain::new(rng))
}

pub(super) fn body(member: Member, rng: &mut Rng) -> impl Bundle + use<> {
    let team = member.team;
    let player = Player { team, pose: spawn_pose(team, rng), health: HEALTH_MAX, kills: 0, deaths: 0 };
    let blank = (Controls::default(), Velocity::default(), Gun::default(), Respawn::default(), Suspicion::default());
    (member.id, member, player, blank)
}
