//! The client's side.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_replicon::{
    client::{ServerUpdateTick, confirm_history::EntityReplicated, server_mutate_ticks::ServerMutateTicks},
    postcard_utils,
    prelude::*,
    shared::backend::channels::ServerChannel,
};
use bevy_tickreel::client::ClientRecording;

use super::{Anchor, MAGIC, ONLY_USERDATA};

/// How many anchors can wait for the state of their tick. They wait only while that state is lost or held back.
const ANCHORS_MAX: usize = 256;

/// Gives the client's own recording the server's tick of the newest state that replicon has applied.
///
/// The app also needs a `ClientRecordPlugin`, and the server a `RepliconSendTickPlugin`. A game that draws older state than
/// it has says so with [`ClientRecording::set_ticks_behind`].
#[derive(Debug, Default)]
pub struct RepliconReceiveTickPlugin;

impl Plugin for RepliconReceiveTickPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Link>()
            .add_systems(PreUpdate, take_anchors.after(ClientSystems::ReceivePackets).before(ClientSystems::Receive))
            .add_systems(PreUpdate, follow.after(ClientSystems::Receive))
            .add_systems(OnExit(ClientState::Connected), forget);
    }
}

/// What is known of the current connection. A demo holds no anchors, so playing one leaves this empty.
#[derive(Resource, Default)]
struct Link {
    /// The anchor that is in force, and those that are ahead of the client's state.
    anchors: VecDeque<Anchor>,
    /// The newest tick that the client has state from.
    newest: Option<RepliconTick>,
}

/// Takes the anchors out of the received messages, so that the game's observers of user data do not get them.
fn take_anchors(mut messages: ResMut<ClientMessages>, mut link: ResMut<Link>) {
    if !messages.iter_received(ServerChannel::Updates).any(|message| message.first() == Some(&ONLY_USERDATA)) {
        return;
    }
    for message in messages.drain_received(ServerChannel::Updates).collect::<Vec<_>>() {
        let Some(anchor) = parse(&message) else {
            messages.insert_received(ServerChannel::Updates, message);
            continue;
        };
        if link.anchors.len() == ANCHORS_MAX {
            link.anchors.pop_front();
        }
        link.anchors.push_back(anchor);
    }
}

fn parse(mut message: &[u8]) -> Option<Anchor> {
    let (flags, sent, _length, magic): (u8, _, usize, [u8; 8]) = postcard_utils::from_buf(&mut message).ok()?;
    if flags != ONLY_USERDATA || magic != MAGIC {
        return None;
    }
    let (recorded, is_complete) = postcard_utils::from_buf(&mut message).ok()?;
    Some(Anchor { sent, recorded, is_complete })
}

fn follow(
    mut link: ResMut<Link>,
    mut replicated: MessageReader<EntityReplicated>,
    (updated, mutated): (Res<ServerUpdateTick>, Res<ServerMutateTicks>),
    recording: Option<ResMut<ClientRecording>>,
) {
    let Link { anchors, newest } = &mut *link;
    let Some(mut recording) = recording.filter(|_| !anchors.is_empty()) else { return replicated.clear() };
    // Until the first update, replicon's tick is 0, which can count as newer on a server that has run for very long.
    let updated = Some(updated.get()).filter(|tick| *tick != 0).map(RepliconTick::new);
    let complete = anchors.iter().rfind(|anchor| anchor.is_complete).map(|anchor| anchor.sent);
    let others = [*newest, updated, mutated.last_confirmed_tick(), complete].into_iter().flatten();
    *newest = replicated.read().map(|entity| entity.tick).chain(others).max_by(|a, b| a.wrapping_cmp(*b));
    let Some(newest) = *newest else { return };
    let Some(in_force) = anchors.iter().rposition(|anchor| anchor.sent.is_older_or_eq(newest)) else { return };
    anchors.drain(..in_force);
    recording.set_live_server_tick(anchors[0].extend_to(newest));
}

fn forget(mut link: ResMut<Link>, recording: Option<ResMut<ClientRecording>>) {
    *link = default();
    if let Some(mut recording) = recording {
        recording.set_live_server_tick(None);
    }
}
