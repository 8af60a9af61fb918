//! All that the server does to be recorded: a header, records, marks, keyframe parts and a clip for each ban.

use std::{path::PathBuf, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{
    prelude::*,
    recorder::{Clip, Evidence, Header, Mark, Pending, TickRate},
};

use crate::{
    Feed, Field, Kill, Member, Player, PlayerId, Projectile, ProjectileId, RosterEvent, Round, RoundEvent, Settings,
    SharpTurn, TICK_HZ,
    channels::{CHAT, KILLS, ROSTER, ROUNDS, TEAM_CHAT, TURNS, WORLD},
    game::{Finding, GameSystems, Lineup, MAP_NAME, Map, Said, Tick},
    wire,
};

/// The build that the header names. A viewer of another build could misread the `world` channel.
pub const BUILD: &str = concat!("arena-", env!("CARGO_PKG_VERSION"));

const BAN_CLIP: Clip = Clip::last(Duration::from_secs(15)).and_next(Duration::from_secs(4));

impl Settings {
    /// The header for a recording of this match.
    pub fn header(&self) -> Header {
        let header = Header::new("arena", MAP_NAME, TickRate::hz(TICK_HZ))
            .with_build(BUILD)
            .with_server("arena-local")
            .with_metadata("seed", &self.seed.to_string());
        let members = Lineup::draw(self).members;
        members.iter().fold(header, |header, member| header.with_player(&member.account, &member.name))
    }
}

/// A ban that the server made.
#[derive(Clone, Debug)]
pub struct Ban {
    /// Who was banned.
    pub member: Member,
    /// When.
    pub tick: u64,
    /// How many aim snaps it took.
    pub snaps: usize,
    /// The clip's evidence, which comes after the post-roll. `None` if the server has no folder for clips.
    pub clip: Option<Pending<Evidence>>,
    /// Evidence for the match through the ban, which comes on the next tick and needs no disk.
    pub receipt: Option<Pending<Evidence>>,
}

#[derive(Resource)]
pub(crate) struct Bans {
    clip_folder: Option<PathBuf>,
    pub made: Vec<Ban>,
}

/// Records the game into whatever recorder is given to [`Recording::start`].
pub(crate) struct RecordMatchPlugin {
    pub clip_folder: Option<PathBuf>,
}

impl Plugin for RecordMatchPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(RecordPlugin::default())
            .init_resource::<LastRecorded>()
            .insert_resource(Bans { clip_folder: self.clip_folder.clone(), made: Vec::new() })
            .add_systems(FixedUpdate, (record_world, record_events, record_findings).chain().after(GameSystems))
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
        match said {
            Said::ToAll(line) => recording.record_value(CHAT, line),
            Said::ToTeam(line) => recording.record_value(TEAM_CHAT, line),
        }
    }
}

fn record_findings(
    tick: Res<Tick>,
    mut findings: MessageReader<Finding>,
    mut bans: ResMut<Bans>,
    mut recording: ResMut<Recording>,
) {
    for finding in findings.read() {
        match finding {
            Finding::Snap { member, degrees } => {
                let label = format!("{} turned {degrees} degrees in one tick and fired", member.name);
                recording.mark(&Mark::new("suspect", &label).with_subject(&member.account));
            }
            Finding::Ban { member, snaps } => {
                let label = format!("{} banned after {snaps} aim snaps", member.name);
                recording.mark(&Mark::new("ban", &label).with_subject(&member.account));
                // Named by the account, which the server chose. A player's name is no safe file name.
                let path = bans.clip_folder.as_ref().map(|folder| folder.join(format!("ban-{}.reel", member.account)));
                let clip = path.and_then(|path| recording.save_clip(path, BAN_CLIP));
                let receipt = recording.recorder_mut().and_then(|recorder| recorder.receipt().ok());
                bans.made.push(Ban { member: member.clone(), tick: tick.0, snaps: *snaps, clip, receipt });
            }
        }
    }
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
