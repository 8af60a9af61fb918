//! The shooter itself. It knows nothing of recording: it changes components and writes messages.

mod aimbot;
mod anticheat;
mod bots;
mod chat;
mod combat;
mod guests;
mod handles;
mod map;
mod matches;
mod moderation;
mod movement;
mod navigation;
mod rng;
mod roster;
mod rounds;

use std::ops::RangeInclusive;

use bevy::prelude::*;

pub(crate) use self::{
    anticheat::Snap,
    map::{MAP_NAME, Map},
    matches::{is_match_over, next_match},
    roster::Lineup,
};
pub use self::{
    chat::Said,
    guests::{admit, dismiss},
    matches::MatchLength,
    moderation::{Penalty, Punishment},
};
use self::{navigation::Routes, rng::Rng};
use crate::{Angle, Feed, Kill, RosterEvent, Round, RoundEvent, SharpTurn};

/// Ticks per second.
pub const TICK_HZ: u32 = 64;

/// A second, in ticks.
const SECOND: u64 = TICK_HZ as u64;

/// What decides a match. The same settings give the same match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How many bots play at once, held within [`Settings::BOTS`]. One of them cheats.
    pub bots: u32,
    /// Seeds every choice that the bots and the server make.
    pub seed: u64,
}

impl Settings {
    /// How many bots the map takes.
    pub const BOTS: RangeInclusive<u32> = 2..=64;

    /// The account of the bot that will cheat. The server's detector is not told.
    pub fn cheater(&self) -> String {
        let lineup = Lineup::draw(self);
        lineup.members[lineup.cheater].account.clone()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { bots: 16, seed: 1 }
    }
}

/// The tick that is running, or between ticks the next one.
#[derive(Resource, Default)]
pub struct Tick(pub u64);

/// What a player asks for on this tick. It may come from a client, so the server cannot trust it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// At most of length one, which is full speed.
    pub walk: Vec2,
    /// Where to point the gun.
    pub aim: Angle,
    /// Whether to shoot as soon as the gun is ready.
    pub fire: bool,
}

/// All of the game's systems, in `FixedUpdate`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GameSystems;

/// Runs a match between bots.
pub(crate) struct GamePlugin(pub Settings);

impl Plugin for GamePlugin {
    fn build(&self, app: &mut App) {
        let map = Map::new();
        let mut rng = Rng::new(self.0.seed);
        roster::seat(app.world_mut(), Lineup::draw(&self.0), &mut rng);

        // One chain, so that every run draws its random numbers in the same order. For that, too, what only some
        // players have is in sparse sets: the order of several tables in a query depends on the app's other plugins.
        let systems = (
            roster::come_and_go,
            rounds::run_rounds,
            bots::think,
            movement::walk,
            combat::fly_and_hit,
            aimbot::cheat,
            combat::aim_and_fire,
            anticheat::watch,
            chat::talk,
        );
        app.insert_resource(Time::<Fixed>::from_hz(TICK_HZ.into()))
            .insert_resource(Routes::new(&map))
            .insert_resource(map)
            .insert_resource(rng)
            .init_resource::<Tick>()
            .init_resource::<Round>()
            .init_resource::<Feed>()
            .add_message::<RosterEvent>()
            .add_message::<RoundEvent>()
            .add_message::<Kill>()
            .add_message::<SharpTurn>()
            .add_message::<Said>()
            .add_message::<Snap>()
            .add_message::<Punishment>()
            .add_systems(FixedUpdate, systems.chain().in_set(GameSystems))
            .add_systems(FixedLast, |mut tick: ResMut<Tick>| tick.0 += 1);
    }
}
