//! A demo's channel for each of replicon's.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_tickreel::{
    KeyframeParts,
    recorder::{ChannelId, ChannelSpec, Recorder, RecordingId},
};

use crate::stream::{CONNECT, MESSAGES, PIECE_SCHEMA, REPLICATION, SCHEMA};

/// A quarter of the recorder's default limit for a record. A whole world can be one message.
const PIECE_BYTES: usize = 256 << 10;

/// In each call, `channel` is replicon's number, or `None` for connecting.
pub struct Channels {
    audience: &'static str,
    recording: Option<RecordingId>,
    ids: HashMap<(Option<usize>, &'static str), ChannelId>,
}

impl Channels {
    pub fn new(audience: &'static str) -> Self {
        Self { audience, recording: None, ids: HashMap::new() }
    }

    pub fn record(&mut self, recorder: &mut Recorder, channel: Option<usize>, mut message: &[u8]) {
        loop {
            let (piece, rest) = message.split_at(message.len().min(PIECE_BYTES));
            let id = self.id(recorder, channel, if rest.is_empty() { SCHEMA } else { PIECE_SCHEMA });
            recorder.record(id, piece);
            if rest.is_empty() {
                return;
            }
            message = rest;
        }
    }

    pub fn put(&mut self, parts: &mut KeyframeParts, channel: Option<usize>, message: &[u8]) {
        let id = parts.recorder_mut().map(|recorder| self.id(recorder, channel, SCHEMA));
        if let Some((id, keyframe)) = id.zip(parts.keyframe_mut()) {
            keyframe.put(id, message);
        }
    }

    fn id(&mut self, recorder: &mut Recorder, channel: Option<usize>, schema: &'static str) -> ChannelId {
        let recording = recorder.header().recording_id();
        if self.recording.replace(recording) != Some(recording) {
            self.ids.clear();
        }
        *self.ids.entry((channel, schema)).or_insert_with(|| {
            let numbered = |number: usize| {
                REPLICATION.get(number).map_or_else(|| format!("{MESSAGES}{number}"), |&name| name.into())
            };
            let spec = ChannelSpec::bytes(&channel.map_or(CONNECT.into(), numbered));
            let declared = recorder.channel(spec.with_schema(schema).with_audience(self.audience));
            // Its records then leave gaps.
            declared.inspect_err(|error| warn!("{error}")).unwrap_or(ChannelId::INVALID)
        })
    }
}
