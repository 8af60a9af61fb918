//! The messages that take an empty client to where the spectator is.
//!
//! Replicon makes a snapshot only when it sends, and a keyframe can be asked for at any tick. So a keyframe is the
//! latest snapshot and all that was sent since. That is next to nothing if the keyframe was foreseen.

use bevy_replicon::{bytes::Bytes, shared::backend::channels::ServerChannel};

use crate::stream::REPLICATION;

// With more than this after the snapshot, it is time for a new one.
const TAIL_BYTES_MAX: usize = 8 << 20;
const TAIL_MESSAGES_MAX: usize = 8192;

#[derive(Default)]
pub struct History {
    messages: Vec<(usize, Bytes)>,
    tail_bytes: usize,
}

impl History {
    pub fn push(&mut self, channel: usize, message: Bytes) {
        if channel < REPLICATION.len() {
            self.tail_bytes += message.len();
            self.messages.push((channel, message));
        }
    }

    /// An empty world has no snapshot.
    pub fn start_over(&mut self, snapshot: Option<Bytes>) {
        let updates = ServerChannel::Updates.into();
        // The last update only despawns then. Events wait for its tick, so the client must still be told of it.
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

    pub fn is_long(&self) -> bool {
        self.tail_bytes > TAIL_BYTES_MAX || self.messages.len() > TAIL_MESSAGES_MAX
    }

    pub fn messages(&self) -> &[(usize, Bytes)] {
        &self.messages
    }
}
