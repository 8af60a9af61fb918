//! What the server and its clients share: the replicated types, and the movement that clients predict.

use std::time::Duration;

use bevy::{ecs::entity::MapEntities, prelude::*};
use lightyear::prelude::{input::native::*, *};
use serde::{Deserialize, Serialize};

/// Ticks a second.
pub const HZ: u32 = 64;

/// The length of a tick.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / HZ as u64);

/// A player, with the id of its client.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player(pub u64);

/// A coin, numbered in the order in which coins appear.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coin(pub u32);

/// Where a player or a coin is. Each client predicts its own player's.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position(pub Vec2);

/// How many coins a player has collected.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u32);

/// A player's input: the direction to move in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities, Serialize, Deserialize)]
pub struct Stick(pub Vec2);

/// A player has collected a coin. It is a Bevy message on both sides, and a lightyear message between them.
#[derive(Message, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collected {
    /// Who collected the coin.
    pub player: Player,
    /// Which coin it was.
    pub coin: Coin,
}

/// The reliable channel that carries [`Collected`].
pub struct News;

/// Registers the protocol and adds movement. It must come after lightyear's own plugins.
pub fn plugin(app: &mut App) {
    app.component::<Player>().replicate();
    app.component::<Coin>().replicate();
    app.component::<Score>().replicate();
    app.component::<Position>().replicate().predict();

    let mode = ChannelMode::OrderedReliable(ReliableSettings::default());
    app.add_channel::<News>(ChannelSettings { mode, ..default() }).add_direction(NetworkDirection::ServerToClient);
    app.register_message::<Collected>().add_direction(NetworkDirection::ServerToClient);

    app.add_plugins(InputPlugin::<Stick>::default()).add_message::<Collected>().add_systems(FixedUpdate, walk);
}

/// Moves each player that has an input: all of them on the server, and its own on a client.
pub(crate) fn walk(mut players: Query<(&ActionState<Stick>, &mut Position)>) {
    for (stick, mut position) in &mut players {
        // A client can send any numbers, and this makes them a step of at most one unit.
        position.0 += stick.0.0.normalize_or_zero();
    }
}
