//! The demo's channel for each of replicon's channels.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_tickreel::{
    KeyframeParts,
    recorder::{ChannelId, ChannelSpec, Recorder, RecordingId},
};

use crate::stream::{CONNECT, MESSAGES, OUTLINE, OUTLINE_SCHEMA, PIECE_SCHEMA, REPLICATION, SCHEMA};

/// A longer message is split into pieces of this size, since a whole world can be one message. It is a quarter of the
/// recorder's default limit for a record.
const PIECE_BYTES: usize = 256 << 10;

/// Declares the channels on first use. In each call, `channel` is replicon's channel number, or `None` for the channels
/// that record a new connection and the protocol's outline.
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

    pub fn record_outline(&mut self, recorder: &mut Recorder, outline: &[u8]) {
        let id = self.id(recorder, None, OUTLINE_SCHEMA);
        recorder.record(id, outline);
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
            let unnumbered = if schema == OUTLINE_SCHEMA { OUTLINE } else { CONNECT };
            let spec = ChannelSpec::bytes(&channel.map_or(unnumbered.into(), numbered));
            let declared = recorder.channel(spec.with_schema(schema).with_audience(self.audience));
            // Records on an invalid channel leave gaps, so the loss shows in the demo.
            declared.inspect_err(|error| warn!("{error}")).unwrap_or(ChannelId::INVALID)
        })
    }
}
