//! Rebuilds a match from its demo. It draws nothing: a viewer only has to show the [`Replay`].

use std::collections::{BTreeMap, VecDeque};

use bevy::prelude::*;
use bevy_tickreel::{player::Record, prelude::*};
use serde::de::DeserializeOwned;

use crate::{
    Error, MatchState, Member, Player, PlayerId, Pose, RosterEvent,
    channels::{CHAT, KILLS, ROSTER, ROUNDS, TEAM_CHAT, TURNS, WORLD},
    state::push_line,
    to_units, wire,
};

/// Several times the largest roster. It bounds the text that a hostile demo can make a replay hold.
const VALUE_BYTES_MAX: usize = 64 << 10;
const ERRORS_KEPT: usize = 8;
/// Nobody walks this many units in a tick, so a longer step is a respawn.
const STEP_MAX: f32 = 8.0;

/// Keeps the [`Replay`] and [`PayloadErrors`] resources up to date. The app also needs a [`PlaybackPlugin`].
#[derive(Debug, Default)]
pub struct ReplayPlugin;

/// In [`PlaybackTick`]: completes the tick. A system that reads the [`Replay`] in that schedule goes after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReplaySystems;

impl Plugin for ReplayPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Replay>()
            .init_resource::<PayloadErrors>()
            .add_observer(|_: On<DemoOpened>, mut errors: ResMut<PayloadErrors>| *errors = default())
            .add_observer(|_: On<StateReset>, mut replay: ResMut<Replay>| *replay = default())
            .add_observer(apply_record)
            .add_systems(PlaybackTick, end_tick.in_set(ReplaySystems));
    }
}

/// The match at the playback position. The part of a channel that is filtered out or withheld stays empty.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct Replay {
    /// The tick that `state` is at the end of; `None` before the first.
    pub tick: Option<u64>,
    /// The match.
    pub state: MatchState,
    /// The players' poses a tick earlier. They are exact after a seek too, since a keyframe is the state before its tick.
    pub previous: BTreeMap<PlayerId, Pose>,
    /// The poses from before the records that are being applied.
    settled: BTreeMap<PlayerId, Pose>,
}

impl Replay {
    /// The players in the order in which they joined, each with all that is needed to draw them.
    pub fn players(&self) -> impl Iterator<Item = PlayerView<'_>> {
        self.state.field.players.keys().filter_map(|id| self.player(*id))
    }

    /// One player, if they are in the match.
    pub fn player(&self, id: PlayerId) -> Option<PlayerView<'_>> {
        let player = self.state.field.players.get(&id)?;
        let walked = |from: &&Pose| to_units(player.pose.position - from.position).length() <= STEP_MAX;
        let previous = *self.previous.get(&id).filter(walked).unwrap_or(&player.pose);
        Some(PlayerView { id, member: self.state.roster.get(&id), player, previous })
    }

    /// Goes on to a state that has come whole, as from a server. What could not be drawn is left out.
    pub fn advance_to(&mut self, tick: u64, mut state: MatchState) {
        wire::keep_within_limits(&mut state.field);
        let before = std::mem::replace(&mut self.state, state);
        (self.tick, self.previous) = (Some(tick), before.field.poses());
    }

    fn apply(&mut self, record: &Record) -> Result<(), Error> {
        let MatchState { field, roster, round, feed } = &mut self.state;
        match (record.channel().name(), record.is_keyframe()) {
            (name, true) if name == WORLD.name() => {
                wire::read_keyframe(record.payload(), field)?;
                self.settled = field.poses();
            }
            (name, false) if name == WORLD.name() => wire::read_delta(record.payload(), field)?,
            (name, true) if name == ROSTER.name() => {
                roster.clear();
                value::<Vec<Member>>(record)?.into_iter().try_for_each(|member| join(roster, member))?;
            }
            (name, false) if name == ROSTER.name() => match value(record)? {
                RosterEvent::Joined(member) => join(roster, member)?,
                RosterEvent::Left(member) | RosterEvent::Banned(member) => {
                    roster.remove(&member.id).ok_or("an unknown player leaves")?;
                }
            },
            (name, true) if name == ROUNDS.name() => *round = value(record)?,
            (name, false) if name == ROUNDS.name() => round.apply(&value(record)?),
            (name, _) if name == KILLS.name() => add_lines(&mut feed.kills, record)?,
            (name, _) if name == TURNS.name() => add_lines(&mut feed.turns, record)?,
            (name, _) if name == CHAT.name() => add_lines(&mut feed.chat, record)?,
            (name, _) if name == TEAM_CHAT.name() => add_lines(&mut feed.team_chat, record)?,
            // Another plugin's channel, such as `positions`, or the host's `map` and `outline`.
            _ => {}
        }
        Ok(())
    }
}

/// One player of a [`Replay`].
#[derive(Clone, Copy, Debug)]
pub struct PlayerView<'a> {
    /// Their id.
    pub id: PlayerId,
    /// Their name and account; `None` without the `roster` channel.
    pub member: Option<&'a Member>,
    /// Their team, pose, health, kills and deaths.
    pub player: &'a Player,
    /// Their pose a tick ago, or the present one if they have just spawned.
    pub previous: Pose,
}

impl PlayerView<'_> {
    /// Their position in units, from the previous tick's at 0 to this tick's at 1.
    pub fn position_at(&self, fraction: f32) -> Vec2 {
        to_units(self.previous.position).lerp(to_units(self.player.pose.position), fraction)
    }

    /// Their aim in radians, likewise.
    pub fn aim_at(&self, fraction: f32) -> f32 {
        let turn = self.previous.aim.turn_to(self.player.pose.aim) as f32 / crate::Angle::TURN as f32;
        self.previous.aim.radians() + turn * fraction * std::f32::consts::TAU
    }
}

/// Records of the open demo that made no sense. The [`Replay`] may be wrong from one of them until the next reset.
#[derive(Resource, Clone, Debug, Default)]
pub struct PayloadErrors {
    /// How often one was played.
    pub count: u64,
    /// What was wrong with the first few, with their channels and ticks. These are also logged.
    pub first: Vec<String>,
}

fn apply_record(played: On<RecordPlayed>, mut replay: ResMut<Replay>, mut errors: ResMut<PayloadErrors>) {
    let record = &played.record;
    let Err(cause) = replay.apply(record) else { return };
    errors.count += 1;
    if errors.first.len() < ERRORS_KEPT {
        let message = format!("bad {} record at tick {}: {cause}", record.channel().name(), record.tick());
        warn!("{message}");
        errors.first.push(message);
    }
}

fn end_tick(playback: Res<Playback>, mut replay: ResMut<Replay>) {
    let Replay { tick, state, previous, settled } = &mut *replay;
    *tick = playback.tick();
    std::mem::swap(previous, settled);
    // A seek runs this hundreds of times, and players seldom come or go, so the old map is used again.
    let players = &state.field.players;
    if settled.keys().eq(players.keys()) {
        settled.values_mut().zip(players.values()).for_each(|(pose, player)| *pose = player.pose);
    } else {
        *settled = state.field.poses();
    }
    state.field.projectiles.retain(|_, shot| {
        shot.position += shot.velocity;
        // The server removes every shot, but that record may be lost or filtered out.
        wire::is_in_range(shot.position)
    });
}

fn value<T: DeserializeOwned>(record: &Record) -> Result<T, Error> {
    if record.payload().len() > VALUE_BYTES_MAX {
        return Err("it is too large".into());
    }
    Ok(record.value()?)
}

fn join(roster: &mut BTreeMap<PlayerId, Member>, member: Member) -> Result<(), Error> {
    if roster.len() == wire::PLAYERS_MAX {
        return Err("too many players".into());
    }
    roster.insert(member.id, member).map_or(Ok(()), |_| Err("a player joins twice".into()))
}

fn add_lines<T: DeserializeOwned>(lines: &mut VecDeque<T>, record: &Record) -> Result<(), Error> {
    let new = if record.is_keyframe() { value(record)? } else { vec![value(record)?] };
    new.into_iter().for_each(|line| push_line(lines, line));
    Ok(())
}
