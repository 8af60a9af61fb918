//! Turns a demo's records into connections and messages.

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*, shared::backend::channels::ServerChannel};
use bevy_tickreel::{
    adapter::is_replay_on,
    player::{Record, limits},
};

use super::{compatible::Compatibility, live, mirror::Mirror};
use crate::stream::{CONNECT, MESSAGES, PIECE_SCHEMA, REPLICATION, SCHEMA};

/// The most messages that the client may hold back. In a stream without losses it holds back none.
const WAITING_MAX: usize = 1024;

/// Feeds a demo's records to the client.
#[derive(Resource)]
pub struct Feed {
    mirror: Mirror,
    compatibility: Compatibility,
    /// Whether the client has received every message since its connection began.
    is_in_step: bool,
    /// The pieces so far of a message that was split over several records.
    pieces: Vec<u8>,
    /// The messages that the client is holding back, because they depend on an update that it has not had.
    waiting: Vec<Bytes>,
}

impl Feed {
    pub fn new(mirror: Mirror, compatibility: Compatibility) -> Self {
        Self { mirror, compatibility, is_in_step: false, pieces: Vec::new(), waiting: Vec::new() }
    }

    /// Whether it is a demo that has put replicon's client into `ClientState::Connected`.
    pub fn is_connected(&self) -> bool {
        self.mirror.client.is_connected()
    }

    pub fn is_broken(&self) -> bool {
        self.mirror.client.check().is_err()
    }

    pub fn is_unsettled(&self) -> bool {
        self.mirror.is_unsettled()
    }

    pub fn settle(&mut self, world: &mut World) {
        self.mirror.settle(world);
    }

    pub fn reset(&mut self, world: &mut World) {
        self.is_in_step = false;
        self.pieces.clear();
        if self.mirror.stays_connected { self.mirror.start_over(world) } else { self.mirror.clear(world) }
    }

    pub fn close(&mut self, world: &mut World) {
        self.is_in_step = false;
        self.pieces.clear();
        self.compatibility.forget_demo();
        self.mirror.clear(world);
        let was_connected = self.is_connected();
        self.mirror.client.disconnect(world);
        if was_connected && is_replay_on(world) && !self.is_broken() {
            // Games answer a disconnect by changing their state. Let that happen while the demo still holds the recorded
            // states, or it would undo their return to the game's own.
            let _ = world.try_run_schedule(StateTransition);
        }
        // A replay gives the server back when it ends, together with the live game's entities.
        if !is_replay_on(world) {
            live::resume_server(world);
        }
    }

    pub fn apply(&mut self, world: &mut World, record: &Record, catching_up: bool) -> Result<(), String> {
        let (name, schema) = (record.channel().name(), record.channel().schema().unwrap_or_default());
        if schema != SCHEMA && schema != PIECE_SCHEMA {
            return Err(format!("it holds a stream of {schema}, and this viewer has {SCHEMA}"));
        }
        if name == CONNECT {
            return self.connect(world, record.payload());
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
        live::suspend_server(world);
        if channel == usize::from(ServerChannel::Updates) {
            self.mirror.update(world, message)?;
        } else {
            self.mirror.client.receive(world, channel, message)?;
        }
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

    fn connect(&mut self, world: &mut World, hash: &[u8]) -> Result<(), String> {
        self.mirror.client.check()?;
        live::check(world, self.is_connected())?;
        self.compatibility.check(world, hash)?;
        self.is_in_step = true;
        if self.mirror.stays_connected && *world.resource::<State<ClientState>>() == ClientState::Connected {
            self.mirror.start_over(world);
            return Ok(());
        }
        self.mirror.connect(world);
        if self.mirror.stays_connected {
            // A live client has a round trip's time before its first message. Games use it to enter a state of their
            // own, in which they spawn the entities that replicon is to match.
            let _ = world.try_run_schedule(StateTransition);
        }
        Ok(())
    }
}
