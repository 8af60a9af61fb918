//! A match as plain data, and the events that change it. Each part has a channel of its own and needs no other, so any
//! of them can be filtered out or withheld.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
};

use bevy::{math::IRect, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{Angle, conventions::RosterRecord};

/// A player's health on spawning.
pub const HEALTH_MAX: u8 = 100;

/// How many kills, turns or chat lines a [`Feed`] keeps of each kind.
pub const FEED_LINES: usize = 6;

/// Names a player for one stay in the match. It is never used again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u32);

/// Names a projectile. It is never used again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProjectileId(pub u32);

/// One of the two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Team {
    /// Spawns on the left.
    Red,
    /// Spawns on the right.
    Blue,
}

impl Team {
    /// Its place in [`Round::points`] and [`Round::wins`].
    pub fn index(self) -> usize {
        self as usize
    }

    /// `Red` or `Blue`.
    pub fn name(self) -> &'static str {
        ["Red", "Blue"][self.index()]
    }
}

impl fmt::Display for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Everything that a spectator can know of a match at the end of one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchState {
    /// What is on the map.
    pub field: Field,
    /// Who the players are.
    pub roster: BTreeMap<PlayerId, Member>,
    /// The round and the score.
    pub round: Round,
    /// The latest kills, sharp turns and chat.
    pub feed: Feed,
}

/// What is on the map. Positions are in steps: see [`to_units`](crate::to_units).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    /// The walls, with the four around the map.
    pub walls: Vec<IRect>,
    /// The players, living or dead.
    pub players: BTreeMap<PlayerId, Player>,
    /// The shots in flight.
    pub projectiles: BTreeMap<ProjectileId, Projectile>,
}

impl Field {
    /// Where each player is and aims.
    pub fn poses(&self) -> BTreeMap<PlayerId, Pose> {
        self.players.iter().map(|(id, player)| (*id, player.pose)).collect()
    }
}

/// Where a player is and aims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pose {
    /// The centre, in steps.
    pub position: IVec2,
    /// Where the gun points.
    pub aim: Angle,
}

/// A player on the map.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Player {
    /// Their side.
    pub team: Team,
    /// Where they are and aim. The dead stay where they fell.
    pub pose: Pose,
    /// Up to [`HEALTH_MAX`]; zero while dead.
    pub health: u8,
    /// Their kills since they joined.
    pub kills: u32,
    /// Their deaths since they joined.
    pub deaths: u32,
}

impl Player {
    /// Whether they have any health.
    pub fn is_alive(&self) -> bool {
        self.health > 0
    }
}

/// A shot in flight.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Projectile {
    /// Who fired it.
    pub owner: PlayerId,
    /// Their side, which it passes through.
    pub team: Team,
    /// In steps.
    pub position: IVec2,
    /// In steps a tick. It never changes, so a tick ago the shot was at `position - velocity`.
    pub velocity: IVec2,
}

/// Who a player is.
#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// Their id in this match.
    pub id: PlayerId,
    /// Their account, which marks name as their subject.
    pub account: String,
    /// Their handle.
    pub name: String,
    /// Their side.
    pub team: Team,
}

/// A change to the roster.
#[derive(Message, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "RosterRecord", into = "RosterRecord")]
pub enum RosterEvent {
    /// Someone came.
    Joined(Member),
    /// Someone went of their own accord, or was kicked.
    Left(Member),
    /// Someone was banned.
    Banned(Member),
}

/// The round and the score.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Round {
    /// From 1; zero before the first.
    pub number: u32,
    /// The tick on which it ends.
    pub ends_at: u64,
    /// False in the break after it.
    pub live: bool,
    /// Each team's kills in it.
    pub points: [u32; 2],
    /// The rounds that each team has won.
    pub wins: [u32; 2],
}

impl Round {
    pub(crate) fn apply(&mut self, event: &RoundEvent) {
        let count = |counts: &mut [u32; 2], team: Team| counts[team.index()] = counts[team.index()].saturating_add(1);
        match *event {
            RoundEvent::Started { number, ends_at } => {
                *self = Self { number, ends_at, live: true, points: [0; 2], wins: self.wins };
            }
            RoundEvent::Point(team) => count(&mut self.points, team),
            RoundEvent::Ended { winner, .. } => {
                self.live = false;
                if let Some(team) = winner {
                    count(&mut self.wins, team);
                }
            }
        }
    }
}

/// A change to the [`Round`].
#[derive(Message, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RoundEvent {
    /// A round began.
    Started {
        /// From 1.
        number: u32,
        /// The tick on which it will end.
        ends_at: u64,
    },
    /// A team scored.
    Point(Team),
    /// A round's time ran out.
    Ended {
        /// From 1.
        number: u32,
        /// `None` for a draw.
        winner: Option<Team>,
    },
}

/// A kill. It carries the names, so that it still reads well after a player has left.
#[derive(Message, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kill {
    /// When it happened.
    pub tick: u64,
    /// The killer's name.
    pub killer: String,
    /// The victim's name.
    pub victim: String,
    /// The killer's side.
    pub team: Team,
}

/// A large turn of anyone's aim within one tick. It is gone too soon to be seen, so a viewer leaves a trace of it.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SharpTurn {
    /// When it happened.
    pub tick: u64,
    /// Who turned.
    pub player: PlayerId,
    /// Where they stood, in steps.
    pub position: [i32; 2],
    /// Their aim before it.
    pub from: Angle,
    /// Their aim after it.
    pub to: Angle,
}

impl SharpTurn {
    /// The least turn that counts, in an [`Angle`]'s steps.
    pub const STEPS_MIN: i32 = Angle::steps_in(30);

    /// How far it went, in whole degrees.
    pub fn degrees(&self) -> i32 {
        self.from.turn_to(self.to).abs() * 360 / Angle::TURN
    }
}

/// Something that a player said.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChatLine {
    /// When they said it.
    pub tick: u64,
    /// Their name.
    #[serde(rename = "name", alias = "from")]
    pub from: String,
    /// Their side.
    pub team: Team,
    /// What they said.
    pub text: String,
}

/// The last [`FEED_LINES`] of each kind, oldest first.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Feed {
    /// Kills.
    pub kills: VecDeque<Kill>,
    /// Sharp turns.
    pub turns: VecDeque<SharpTurn>,
    /// What was said to everyone.
    pub chat: VecDeque<ChatLine>,
    /// What was said within a team. A copy that withholds the `staff` audience has none.
    pub team_chat: VecDeque<ChatLine>,
}

pub(crate) fn push_line<T>(lines: &mut VecDeque<T>, line: T) {
    if lines.len() == FEED_LINES {
        lines.pop_front();
    }
    lines.push_back(line);
}
