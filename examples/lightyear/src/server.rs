//! The dedicated server: it gives each client a player, drops coins, and decides who collects them.

use std::net::{Ipv4Addr, SocketAddr};

use bevy::prelude::*;
use lightyear::prelude::{server::*, *};

use crate::protocol::{self, Coin, Collected, News, Player, Position, Score, TICK};

/// How near a player must come to collect a coin.
const REACH: f32 = 2.0;

/// How far from the middle coins appear.
const RING_RADIUS: f32 = 20.0;

/// Adds lightyear's server and the game's rules. The app needs `MinimalPlugins` and `StatesPlugin`.
pub fn plugin(app: &mut App) {
    app.add_plugins((ServerPlugins { tick_duration: TICK }, protocol::plugin))
        .add_observer(seat_player)
        .add_systems(FixedUpdate, (drop_coin, collect, announce).chain().after(protocol::walk));
}

/// Listens on a UDP port, or on any free one for 0, and returns the server's entity.
///
/// It listens on loopback only, since it uses netcode's default key, with which anyone can connect as anyone.
pub fn listen(world: &mut World, port: u16) -> Entity {
    let address = LocalAddr(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    let entity = world.spawn((NetcodeServer::new(NetcodeConfig::default()), ServerUdpIo::default(), address)).id();
    world.trigger(Start { entity });
    world.flush();
    entity
}

/// Spawns a player for a new client. lightyear despawns the player when that client leaves.
fn seat_player(connected: On<Add, Connected>, clients: Query<&RemoteId, With<ClientOf>>, mut commands: Commands) {
    let Ok(&RemoteId(peer)) = clients.get(connected.entity) else { return };
    commands.entity(connected.entity).insert(ReplicationSender);
    commands.spawn((
        (Player(peer.to_bits()), Position::default(), Score::default()),
        Replicate::to_clients(NetworkTarget::All),
        PredictionTarget::to_clients(NetworkTarget::Single(peer)),
        ControlledBy { owner: connected.entity, lifetime: Lifetime::SessionBased },
    ));
}

fn drop_coin(coins: Query<&Coin>, mut dropped: Local<u32>, mut commands: Commands) {
    if coins.is_empty() {
        *dropped += 1;
        let position = Position(Vec2::from_angle(*dropped as f32) * RING_RADIUS);
        commands.spawn((Coin(*dropped), position, Replicate::to_clients(NetworkTarget::All)));
    }
}

/// Clients do not predict this, so each coin makes its collector's client roll back.
fn collect(
    coins: Query<(Entity, &Coin, &Position), Without<Player>>,
    mut players: Query<(&Player, &mut Position, &mut Score)>,
    mut collected: MessageWriter<Collected>,
    mut commands: Commands,
) {
    for (entity, &coin, place) in &coins {
        let winner = players.iter_mut().find(|(_, position, _)| position.0.distance(place.0) < REACH);
        if let Some((&player, mut position, mut score)) = winner {
            *position = Position::default();
            score.0 += 1;
            collected.write(Collected { player, coin });
            commands.entity(entity).despawn();
        }
    }
}

fn announce(
    mut collected: MessageReader<Collected>,
    mut clients: Query<&mut MessageSender<Collected>, With<Connected>>,
) {
    for message in collected.read() {
        for mut client in &mut clients {
            client.send::<News>(*message);
        }
    }
}
