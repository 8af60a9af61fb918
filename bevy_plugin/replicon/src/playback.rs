//! The viewer's plugin: a replicon backend that reads a demo in place of a server.

mod client;

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_tickreel::{
    player::{Record, limits},
    prelude::*,
};

use self::client::Client;
use crate::stream::{self, CONNECT, MESSAGES, PIECE_SCHEMA, REPLICATION, SCHEMA};

/// The most messages that the client may hold back. In a stream without losses it holds back none.
const WAITING_MAX: usize = 1024;

/// Plays a demo into replicon's client, so that the game's client code shows it as it would a live server.
///
/// The app also needs a [`PlaybackPlugin`], and `RepliconPlugins` with the server's `AuthMethod` and registrations. A
/// demo of a different protocol is refused with a [`PlaybackFailed`]. Do not open a demo while connected to a server.
///
/// Server messages and events arrive on their tick, before [`PlaybackTick`], and are not delivered during a seek. A
/// seek that starts from a keyframe acts as a new connection: it despawns what was replicated, and leaves and re-enters
/// `ClientState::Connected`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct RepliconPlaybackPlugin {}

/// Feeds a demo's records to the client.
#[derive(Resource)]
struct Feed {
    client: Client,
    /// Whether the client has received every message since its connection began.
    is_in_step: bool,
    /// The pieces so far of a message that was split over several records.
    pieces: Vec<u8>,
    /// The messages that the client is holding back, because they depend on an update that it has not had.
    waiting: Vec<Bytes>,
}

impl Plugin for RepliconPlaybackPlugin {
    fn build(&self, app: &mut App) {
        app.add_observer(reset)
            .add_observer(play)
            .add_systems(PostUpdate, discard_sent.in_set(ClientSystems::SendPackets));
    }

    // Use `cleanup`, because replicon makes its systems for messages only in `finish`.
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
        let fed = world.try_resource_scope(|world, mut feed: Mut<Feed>| feed.apply(world, &record, catching_up));
        match fed.unwrap_or_else(|| Err("the app has not been through `finish` and `cleanup`".into())) {
            Err(cause) => PlaybackCommand::Refuse(cause).apply(world),
            // One of the game's observers has closed the demo while the feed was out of the world, so `reset` could not
            // disconnect.
            Ok(()) if world.resource::<Playback>().demo().is_none() => {
                world.resource_scope(|world, mut feed: Mut<Feed>| feed.client.disconnect(world));
            }
            Ok(()) => {}
        }
    });
}

/// Discards what the client sends, since there is no server.
fn discard_sent(feed: Option<Res<Feed>>, mut messages: ResMut<ClientMessages>) {
    if feed.is_some_and(|feed| feed.client.is_connected()) {
        messages.drain_sent().for_each(drop);
    }
}

impl Feed {
    fn apply(&mut self, world: &mut World, record: &Record, catching_up: bool) -> Result<(), String> {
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
        // Deliver one message at a time. Given several, the client skips mutations that it takes for outdated.
        let message = Bytes::from(std::mem::take(&mut self.pieces));
        self.waiting.push(message.clone());
        self.client.receive(world, channel, is_event, message)?;
        // A message whose buffer is still shared is one that the client is holding back.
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
