//! All that the server does to be recorded: a header, records, marks, keyframe parts, positions, and evidence for
//! each ban.

use bevy::prelude::*;
use bevy_tickreel::{
    RecordSystems,
    host::{Config, ConfigLayers, Offence, SavedClip},
    prelude::*,
    recorder::{Evidence, Header, Mark, Outline, Pending, TickRate},
};

use crate::{
    BUILD, Feed, Field, Kill, Member, Penalty, Player, PlayerId, Projectile, ProjectileId, Punishment, RosterEvent,
    Round, RoundEvent, Settings, SharpTurn, TICK_HZ,
    channels::{CHAT, KILLS, ROSTER, ROUNDS, TEAM_CHAT, TURNS, WORLD},
    conventions::ChatRecord,
    game::{GamePlugin, GameSystems, Lineup, MAP_NAME, Map, Said, Snap, Tick, is_match_over, next_match},
    to_units, wire,
};

/// The arena's own defaults for the host's settings.
pub fn replay_defaults() -> ConfigLayers {
    // Keyframes are small here, and with this many a seek fits one frame.
    let layers = Config::layers().set("server", "arena").set("keyframe_seconds", "3");
    layers.set("clip_seconds", "15").set("post_roll_seconds", "4")
}

impl Settings {
    /// The header for a recording of this match.
    pub fn header(&self) -> Header {
        let header = Header::new("arena", MAP_NAME, TickRate::hz(TICK_HZ))
            .with_build(BUILD)
            .with_metadata("seed", &self.seed.to_string());
        let members = Lineup::draw(self).members;
        members.iter().fold(header, |header, member| header.with_player(&member.account, &member.name))
    }
}

/// A ban or kick, with what a server would file with it.
#[derive(Clone, Debug)]
pub struct Case {
    /// Who, what and why.
    pub punishment: Punishment,
    /// When.
    pub tick: u64,
    /// Its clip, which has its evidence after the post-roll.
    pub clip: SavedClip,
    /// Evidence for the match through that tick, which comes on the next and needs no disk.
    pub receipt: Option<Pending<Evidence>>,
}

/// Stands in for a database of punishments. A server that runs for good has none, since it would only grow.
#[derive(Resource, Default)]
pub(crate) struct Cases(pub Vec<Case>);

/// Plays the game and records it. The app also needs a [`HostPlugin`], or a [`RecordPlugin`] with a recorder.
#[derive(Debug)]
pub struct ServerPlugin(pub Settings);

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        let is_recording = |recording: Res<Recording>| recording.is_active();
        let records = (record_world, place_players, record_events, record_snaps, save_evidence, note_emptiness).chain();
        let positions = PositionsPlugin::<Member>::in_2d().describe(|position, member, entity| {
            let health = entity.get::<Player>()?.health;
            Some(position.with_id(&member.account).with_team(member.team.name()).with_health(health))
        });
        app.register_required_components::<Player, Transform>()
            .add_plugins((GamePlugin(self.0), positions))
            .add_systems(Startup, set_outline)
            .init_resource::<LastRecorded>()
            // Between two ticks, so that the keyframe at the top of the next has the new match.
            .add_systems(FixedFirst, (next_match, change_map).run_if(is_match_over).before(RecordSystems::Advance))
            .add_systems(FixedUpdate, records.after(GameSystems).run_if(is_recording))
            .add_systems(RecordKeyframe, (world_part, roster_part, round_part, feed_parts).chain());
    }
}

/// The field as the demo has it so far, which the next delta counts from.
#[derive(Resource, Default)]
struct LastRecorded(Field);

type Players<'w, 's> = Query<'w, 's, (&'static PlayerId, &'static Player)>;
type Projectiles<'w, 's> = Query<'w, 's, (&'static ProjectileId, &'static Projectile)>;

/// Keyed by the game's own ids, since an `Entity` means nothing in another app.
fn moving_things(players: &Players, projectiles: &Projectiles) -> Field {
    Field {
        walls: Vec::new(),
        players: players.iter().map(|(id, player)| (*id, *player)).collect(),
        projectiles: projectiles.iter().map(|(id, projectile)| (*id, *projectile)).collect(),
    }
}

fn record_world(
    players: Players,
    projectiles: Projectiles,
    mut last: ResMut<LastRecorded>,
    mut recording: ResMut<Recording>,
    mut bytes: Local<Vec<u8>>,
) {
    let field = moving_things(&players, &projectiles);
    if field != last.0 {
        bytes.clear();
        wire::write_delta(&mut bytes, &last.0, &field);
        recording.record(WORLD, &*bytes);
        last.0 = field;
    }
}

/// The game counts in whole steps, so it keeps a `Transform` only for [`PositionsPlugin`] to read.
fn place_players(mut players: Query<(&Player, &mut Transform)>) {
    for (Player { pose, .. }, mut transform) in &mut players {
        transform.translation = to_units(pose.position).extend(0.0);
        transform.rotation = Quat::from_rotation_z(pose.aim.radians());
    }
}

/// Every match is on the same map, so the host keeps this outline from one to the next.
fn set_outline(map: Res<Map>, mut recording: ResMut<Recording>) -> Result {
    let corners = |rect: IRect| [to_units(rect.min), to_units(rect.max)].map(|corner| corner.as_dvec2().to_array());
    let walls = map.walls.iter().copied();
    let [[x0, y0], [x1, y1]] = corners(walls.clone().fold(IRect::EMPTY, |all, wall| all.union(wall)));
    let boxes = walls.map(corners).map(|[[x0, y0], [x1, y1]]| [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]);
    recording.host_mut().set_outline(Outline::new([x0, y0, x1, y1], boxes)?);
    Ok(())
}

fn record_events(
    mut roster: MessageReader<RosterEvent>,
    mut kills: MessageReader<Kill>,
    mut turns: MessageReader<SharpTurn>,
    mut rounds: MessageReader<RoundEvent>,
    mut chat: MessageReader<Said>,
    members: Query<&Member>,
    mut recording: ResMut<Recording>,
) {
    for event in roster.read() {
        recording.record_value(ROSTER, event);
    }
    for kill in kills.read() {
        recording.record_value(KILLS, kill);
        let killer = members.iter().find(|member| member.name == kill.killer);
        let mark = Mark::new("kill", &format!("{} killed {}", kill.killer, kill.victim));
        recording.mark(&mark.with_subject(killer.map_or("", |member| &member.account)));
    }
    for turn in turns.read() {
        recording.record_value(TURNS, turn);
    }
    for event in rounds.read() {
        recording.record_value(ROUNDS, event);
        let label = match event {
            RoundEvent::Started { number, .. } => format!("Round {number}"),
            RoundEvent::Ended { number, winner: Some(team) } => format!("{team} wins round {number}"),
            RoundEvent::Ended { number, winner: None } => format!("Round {number} is a draw"),
            RoundEvent::Point(_) => continue,
        };
        recording.mark(&Mark::new("round", &label));
    }
    for said in chat.read() {
        let (channel, line) = match said {
            Said::ToAll(line) => (CHAT, line),
            Said::ToTeam(line) => (TEAM_CHAT, line),
        };
        let author = members.iter().find(|member| member.name == line.from);
        recording.record_value(channel, &ChatRecord::new(line, author));
    }
}

fn record_snaps(mut snaps: MessageReader<Snap>, mut recording: ResMut<Recording>) {
    for Snap { member, degrees } in snaps.read() {
        let label = format!("{} turned {degrees} degrees in one tick and fired", member.name);
        recording.mark(&Mark::new("suspect", &label).with_subject(&member.account));
    }
}

fn save_evidence(
    tick: Res<Tick>,
    mut punishments: MessageReader<Punishment>,
    mut cases: Option<ResMut<Cases>>,
    mut recording: ResMut<Recording>,
) {
    for punishment in punishments.read() {
        let Punishment { member, penalty, reason } = punishment;
        // Named by the account, which the server chose and which stays when a player takes another name.
        let offence = match penalty {
            Penalty::Ban => Offence::ban(&format!("ban-{}", member.account)),
            Penalty::Kick => Offence::kick(&format!("kick-{}", member.account)),
        };
        let clip = recording.host_mut().save_evidence(offence.with_subject(&member.account).with_reason(reason));
        if let Some(cases) = &mut cases {
            let receipt = recording.recorder_mut().and_then(|recorder| recorder.receipt().ok());
            cases.0.push(Case { punishment: punishment.clone(), tick: tick.0, clip, receipt });
        }
    }
}

/// The host's `join` and `leave` would do this too, but they write a `roster` channel, and the arena has its own.
fn note_emptiness(members: Query<&Member>, mut recording: ResMut<Recording>) {
    recording.host_mut().set_empty(members.is_empty());
}

fn change_map(mut recording: ResMut<Recording>) {
    recording.host_mut().change_map(MAP_NAME);
}

fn world_part(
    map: Res<Map>,
    players: Players,
    projectiles: Projectiles,
    mut last: ResMut<LastRecorded>,
    mut parts: KeyframeParts,
) {
    // Deltas count from here, so the first one does not add the starting players a second time.
    last.0 = moving_things(&players, &projectiles);
    let mut bytes = Vec::new();
    wire::write_keyframe(&mut bytes, &Field { walls: map.walls.clone(), ..last.0.clone() });
    parts.put(WORLD, bytes);
}

fn roster_part(members: Query<&Member>, mut parts: KeyframeParts) {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_by_key(|member| member.id);
    parts.put_value(ROSTER, &members);
}

fn round_part(round: Res<Round>, mut parts: KeyframeParts) {
    parts.put_value(ROUNDS, &*round);
}

/// One part for each channel, never the feed as a whole: a part has its channel's audience, and team chat is not public.
fn feed_parts(feed: Res<Feed>, mut parts: KeyframeParts) {
    parts.put_value(KILLS, &feed.kills);
    parts.put_value(TURNS, &feed.turns);
    parts.put_value(CHAT, &feed.chat);
    parts.put_value(TEAM_CHAT, &feed.team_chat);
}
