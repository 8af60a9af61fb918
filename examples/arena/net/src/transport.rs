//! The sockets. Nothing is encrypted and nobody has to prove who they are.

use std::{
    hash::{BuildHasher, RandomState},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    time::SystemTime,
};

use arena::Error;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{
    RenetChannelsExt, RenetClient, RenetServer,
    netcode::{
        ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication, ServerConfig,
    },
    renet::ConnectionConfig,
};

/// Where a server listens and a client connects, unless told otherwise.
pub const ADDRESS: &str = "127.0.0.1:5000";

const PROTOCOL_ID: u64 = u64::from_be_bytes(*b"arena\0\0\0");
const CLIENTS_MAX: usize = 32;

/// Has an app with a [`DedicatedPlugin`](crate::DedicatedPlugin) take clients, and gives the address that it has.
pub fn listen(world: &mut World, address: SocketAddr) -> Result<SocketAddr, Error> {
    let socket = UdpSocket::bind(address).map_err(|error| format!("cannot listen on {address}: {error}"))?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        max_clients: CLIENTS_MAX,
        protocol_id: PROTOCOL_ID,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Unsecure,
    };
    world.insert_resource(NetcodeServerTransport::new(config, socket)?);
    world.insert_resource(RenetServer::new(channels(world)));
    Ok(address)
}

/// Has an app with a [`PlayerPlugin`](crate::PlayerPlugin) connect to a server.
pub fn connect(world: &mut World, server: SocketAddr) -> Result<(), Error> {
    let own: IpAddr = match server.ip() {
        ip if ip.is_loopback() => ip,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((own, 0)).map_err(|error| format!("cannot open a socket: {error}"))?;
    let client_id = RandomState::new().hash_one(());
    let login =
        ClientAuthentication::Unsecure { protocol_id: PROTOCOL_ID, client_id, server_addr: server, user_data: None };
    world.insert_resource(NetcodeClientTransport::new(SystemTime::UNIX_EPOCH.elapsed()?, login, socket)?);
    world.insert_resource(RenetClient::new(channels(world)));
    Ok(())
}

fn channels(world: &World) -> ConnectionConfig {
    let channels = world.resource::<RepliconChannels>();
    let (server_channels_config, client_channels_config) = (channels.server_configs(), channels.client_configs());
    ConnectionConfig { server_channels_config, client_channels_config, ..default() }
}
