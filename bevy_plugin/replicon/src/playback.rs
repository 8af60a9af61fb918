//! The viewer's plugin: a backend whose server is a demo.

mod client;

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_tickreel::{
    player::{Record, limits},
    prelude::*,
};

use self::client::Client;
use crate::stream::{self, CONNECT, MESSAGES, PIECE_SCHEMA, REPLICATION, SCHEMA};

/// In a whole stream no message waits at all.
const WAITING_MAX: usize = 1024;

/// Plays a demo into replicon's client, so that the game's client code shows it as it would a live server.
///
/// The app also needs a [`PlaybackPlugin`], and `RepliconPlugins` with the server's `AuthMethod` and registrations. A
/// demo of another protocol is refused with a [`PlaybackFailed`]. Do not open one while connected to a server.
///
/// Server messages and events arrive on their tick, before [`PlaybackTick`], and none in a seek. A seek that starts from
/// a keyframe is a new connection: it despawns what was replicated, and leaves and enters `ClientState::Connected`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct RepliconPlaybackPlugin {}

#[derive(Resource)]
struct Feed {
    client: Client,
    /// The client has all of the stream since a connection began.
    is_in_step: bool,
    /// The start of a long message.
    pieces: Vec<u8>,
    /// The messages that the client is keeping for a tick that has not come.
    waiting: Vec<Bytes>,
}

impl Plugin for RepliconPlaybackPlugin {
    fn build(&self, app: &mut App) {
        app.add_observer(reset)
            .add_observer(play)
            .add_systems(PostUpdate, discard_sent.in_set(ClientSystems::SendPackets));
    }

    // Replicon makes its systems for messages in `finish`.
    fn cleanup(&self, app: &mut App) {
        let client = Client::new(app);
        app.insert_resource(Feed { client, is_in_step: false, pieces: Vec::new(), waiting: Vec::new() });
    }
}

fn reset(reset: On<StateReset>, mut commands: Commands) {
    let is_closing = reset.tick.is_none();
    commands.queue(move |world: &mut World| {
        world.try_resource_scope(|world, mut feed: Mut<Feed>| {
            feed.is_in_step = false;
            feed.pieces.clear();
            if is_closing { feed.client.disconnect(world) } else { feed.client.despawn_all(world) }
        });
    });
}

fn play(played: On<RecordPlayed>, mut commands: Commands) {
    if !played.record.channel().schema().is_some_and(|schema| schema.starts_with("bevy_replicon/")) {
        return;
    }
    let (record, catching_up) = (played.record.clone(), played.catching_up);
    commands.queue(move |world: &mut World| {
        let fed = world.try_resource_scope(|world, mut feed: Mut<Feed>| feed.take(world, &record, catching_up));
        match fed.unwrap_or_else(|| Err("the app has not been through `finish` and `cleanup`".into())) {
            Err(cause) => PlaybackCommand::Refuse(cause).apply(world),
            // One of the game's observers has closed the demo, when `reset` could not have the feed.
            Ok(()) if world.resource::<Playback>().demo().is_none() => {
                world.resource_scope(|world, mut feed: Mut<Feed>| feed.client.disconnect(world));
            }
            Ok(()) => {}
        }
    });
}

/// There is nobody to send to.
fn discard_sent(feed: Option<Res<Feed>>, mut messages: ResMut<ClientMessages>) {
    if feed.is_some_and(|feed| feed.client.is_connected()) {
        messages.drain_sent().for_each(drop);
    }
}

impl Feed {
    fn take(&mut self, world: &mut World, record: &Record, catching_up: bool) -> Result<(), String> {
        let (name, schema) = (record.channel().name(), record.channel().schema().unwrap_or_default());
        if schema != SCHEMA && schema != PIECE_SCHEMA {
            return Err(format!("it holds a stream of {schema}, and this viewer has {SCHEMA}"));
        }
        if name == CONNECT {
            if record.payload() != stream::connect_payload(world.resource()) {
                return Err("its server had another protocol: other types, another order or another AuthMethod".into());
            }
            self.is_in_step = true;
            return self.client.connect(world);
        }
        let count = world.resource::<RepliconChannels>().server_channels().len();
        let channel =
            REPLICATION.iter().position(|known| *known == name).or_else(|| name.strip_prefix(MESSAGES)?.parse().ok());
        let channel = channel
            .filter(|channel| *channel < count)
            .ok_or_else(|| format!("the protocol has no channel {name:?}"))?;
        let is_event = channel >= REPLICATION.len();
        if !self.is_in_step || (is_event && catching_up) {
            self.pieces.clear();
            return Ok(());
        }
        if self.pieces.len() + record.payload().len() > limits::KEYFRAME_BYTES {
            return Err(format!("a message has more than {} bytes", limits::KEYFRAME_BYTES));
        }
        self.pieces.extend_from_slice(record.payload());
        if schema == PIECE_SCHEMA {
            return Ok(());
        }
        // One at a time: given several, the client skips mutations that it takes for outdated.
        let message = Bytes::from(std::mem::take(&mut self.pieces));
        self.waiting.push(message.clone());
        self.client.receive(world, channel, is_event, message)?;
        self.waiting.retain(|message| !message.is_unique());
        if self.waiting.len() > WAITING_MAX
            || self.waiting.iter().map(Bytes::len).sum::<usize>() > limits::KEYFRAME_BYTES
        {
            warn!("the stream waits for updates that are lost or filtered out, so it stands still until the next seek");
            self.is_in_step = false;
        }
        Ok(())
    }
}
