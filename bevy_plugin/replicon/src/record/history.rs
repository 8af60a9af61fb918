//! The messages that bring an empty client to the spectator's state.
//!
//! Replicon makes a snapshot only when it sends, but a keyframe can be due on any tick. So a keyframe is the latest
//! snapshot, followed by all that the spectator was sent since (the tail). The tail is next to nothing if the keyframe
//! was foreseen.

use bevy_replicon::{bytes::Bytes, shared::backend::channels::ServerChannel};

use crate::stream::REPLICATION;

// A tail that exceeds either of these triggers a new snapshot.
const TAIL_BYTES_MAX: usize = 8 << 20;
const TAIL_MESSAGES_MAX: usize = 8192;

#[derive(Default)]
pub struct History {
    messages: Vec<(usize, Bytes)>,
    tail_bytes: usize,
}

impl History {
    /// Adds a message to the tail, if it is an update or a mutation. Events are not part of the state.
    pub fn push(&mut self, channel: usize, message: Bytes) {
        if channel < REPLICATION.len() {
            self.tail_bytes += message.len();
            self.messages.push((channel, message));
        }
    }

    /// Starts again from a new snapshot, which is `None` if the world is empty.
    pub fn start_over(&mut self, snapshot: Option<Bytes>) {
        let updates = ServerChannel::Updates.into();
        // For an empty world, keep the last update, which only despawns. Events wait for that update's tick, so the
        // client must still receive it.
        let last_update = || self.messages.iter().rfind(|(channel, _)| *channel == updates).map(|(_, it)| it.clone());
        let first = snapshot.or_else(last_update);
        self.clear();
        self.messages.extend(first.map(|message| (updates, message)));
    }

    pub fn clear(&mut self) {
        self.messages.clear();
        self.tail_bytes = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// Whether any entity has been sent. Some netcode sends mutate messages even if there are none.
    pub fn has_update(&self) -> bool {
        self.messages.iter().any(|(channel, _)| *channel == usize::from(ServerChannel::Updates))
    }

    pub fn is_long(&self) -> bool {
        self.tail_bytes > TAIL_BYTES_MAX || self.messages.len() > TAIL_MESSAGES_MAX
    }

    pub fn messages(&self) -> &[(usize, Bytes)] {
        &self.messages
    }
}
