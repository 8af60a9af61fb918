//! The server's side.

use std::time::Duration;

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_replicon::{
    postcard_utils, prelude::*, server::server_tick::ServerTick, shared::backend::channels::ServerChannel,
};
use bevy_tickreel::Recording;

use super::{Anchor, MAGIC, ONLY_USERDATA};
use crate::{VirtualClient, record::Collect};

/// How often a client is told the tick while nothing changes for it. Its marks are then early by up to this much.
const QUIET_INTERVAL: Duration = Duration::from_millis(100);

/// Tells each client the id and the ticks of this server's recording, for `RepliconReceiveTickPlugin`.
///
/// It changes neither replicon's protocol nor the demo. A client without that plugin ignores the messages, except that its
/// observers of `UserdataReceived` get bytes that start with `tickreel`.
#[derive(Debug, Default)]
pub struct RepliconSendTickPlugin;

impl Plugin for RepliconSendTickPlugin {
    fn build(&self, app: &mut App) {
        let send = send.run_if(resource_changed::<ServerTick>).run_if(in_state(ServerState::Running));
        app.add_systems(PostUpdate, send.after(ServerSystems::Send).after(Collect).before(ServerSystems::SendPackets));
    }
}

fn send(
    recording: Option<Res<Recording>>,
    tick: Res<ServerTick>,
    time: Res<Time<Real>>,
    clients: Query<Entity, (With<ConnectedClient>, With<AuthorizedClient>, Without<VirtualClient>)>,
    mut messages: ResMut<ServerMessages>,
    // Each client's last anchor, and when it was sent.
    mut anchors: Local<EntityHashMap<(Anchor, Duration)>>,
    mut mutated: Local<EntityHashSet>,
) {
    let (sent, recorded, now) = (**tick, recording.and_then(|recording| recording.server_tick()), time.elapsed());
    anchors.retain(|client, _| clients.contains(*client));
    mutated.clear();
    let mutations = messages.iter_sent().filter(|(_, channel, _)| *channel == usize::from(ServerChannel::Mutations));
    mutated.extend(mutations.map(|(client, ..)| client));
    for client in &clients {
        let anchor = Anchor { sent, recorded, is_complete: !mutated.contains(&client) };
        let is_due = anchors.get(&client).map_or(recorded.is_some(), |(last, sent_at)| {
            let is_quiet = anchor.is_complete && recorded.is_some() && now.saturating_sub(*sent_at) >= QUIET_INTERVAL;
            is_quiet || last.extend_to(sent) != recorded
        });
        if is_due {
            messages.send(client, ServerChannel::Updates, to_message(anchor));
            anchors.insert(client, (anchor, now));
        }
    }
}

fn to_message(anchor: Anchor) -> Vec<u8> {
    let (mut userdata, mut message) = (Vec::new(), Vec::new());
    // Writing to a `Vec` cannot fail.
    let _ = postcard_utils::to_extend_mut(&(MAGIC, anchor.recorded, anchor.is_complete), &mut userdata);
    let _ = postcard_utils::to_extend_mut(&(ONLY_USERDATA, anchor.sent, userdata), &mut message);
    message
}
