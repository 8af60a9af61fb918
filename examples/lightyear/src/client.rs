//! A client that predicts its own player, and steers it towards the coin.

use std::net::{Ipv4Addr, SocketAddr};

use bevy::prelude::*;
use lightyear::prelude::{
    client::{input::InputSystems, *},
    input::native::*,
    *,
};

use crate::protocol::{self, Coin, Collected, Position, Stick, TICK};

/// Adds lightyear's client, with prediction, and the bot. The app needs `MinimalPlugins` and `StatesPlugin`.
pub fn plugin(app: &mut App) {
    app.add_plugins((ClientPlugins { tick_duration: TICK }, protocol::plugin))
        .insert_resource(PredictionManager::default())
        .add_observer(take_control)
        .add_systems(FixedPreUpdate, steer.in_set(InputSystems::WriteClientInputs))
        .add_systems(Update, hear_news);
}

/// Connects to the server on this loopback port, and returns the connection's entity.
pub fn connect(world: &mut World, port: u16, client_id: u64) -> Result<Entity> {
    let server_addr = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let login = Authentication::Manual { server_addr, client_id, private_key: default(), protocol_id: 0 };
    let netcode = NetcodeClient::new(login, NetcodeConfig::default())?;
    let address = LocalAddr(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    let entity = world.spawn((netcode, UdpIo::default(), address, ReplicationReceiver)).id();
    world.trigger(Connect { entity });
    world.flush();
    Ok(entity)
}

fn take_control(own: On<Add, Controlled>, mut commands: Commands) {
    commands.entity(own.entity).insert((InputMarker::<Stick>::default(), ActionState::<Stick>::default()));
}

fn steer(
    own: Single<(&Position, &mut ActionState<Stick>), With<InputMarker<Stick>>>,
    coins: Query<&Position, With<Coin>>,
) {
    let (position, mut stick) = own.into_inner();
    stick.0 = Stick(coins.iter().next().map_or(Vec2::ZERO, |coin| coin.0 - position.0));
}

fn hear_news(mut server: Single<&mut MessageReceiver<Collected>>, mut collected: MessageWriter<Collected>) {
    collected.write_batch(server.receive());
}
