//! A tape that records. It buffers a tick's calls until the tick ends, so that the calls need no access to the
//! recorder.

use std::ops::Range;

use tickreel_recorder::{Recorder, Refusal, limits};
use xxhash_rust::xxh3::xxh3_64;

use crate::channels::{Channels, Kind};

/// The limit for a tick's answers, and for its hashes under one name. More leaves a gap. It also stops a tape from
/// growing without bound if `end_tick` is never called.
const TICK_BYTES_MAX: usize = limits::KEYFRAME_BYTES;
/// A name's hashes are split into records of this size.
const RECORD_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Live {
    channels: Channels,
    /// Each answer's kind, its name's range in `names`, and its payload's range in `payloads`.
    answers: Vec<(Kind, Range<usize>, Range<usize>)>,
    names: String,
    payloads: Vec<u8>,
    /// Each output name with its hashes. A server has a handful of names, so a linear search is quicker than a hash
    /// map.
    outputs: Vec<(Box<str>, Vec<u8>)>,
    /// Why an answer or an output of this tick is lost, if one is.
    loss: Option<Refusal>,
}

impl Live {
    pub fn new(audience: &str) -> Self {
        let mut live = Self::default();
        live.channels.audience = audience.into();
        live
    }

    /// Buffers an answer. `write` appends its bytes, and returns whether it succeeded.
    pub fn answer(&mut self, kind: Kind, name: &str, write: impl FnOnce(&mut Vec<u8>) -> bool) {
        let (name_start, start) = (self.names.len(), self.payloads.len());
        if name_start + start + size_of_val(&self.answers[..]) > TICK_BYTES_MAX {
            self.loss = Some(Refusal::TooLarge);
            return;
        }
        if !write(&mut self.payloads) {
            self.loss = Some(Refusal::NotSerializable);
            return;
        }
        self.names.push_str(name);
        self.answers.push((kind, name_start..self.names.len(), start..self.payloads.len()));
    }

    #[inline]
    pub fn output(&mut self, name: &str, bytes: &[u8]) {
        let hash = xxh3_64(bytes).to_le_bytes();
        match self.outputs.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, hashes)) if hashes.len() < TICK_BYTES_MAX => hashes.extend_from_slice(&hash),
            Some(_) => self.loss = Some(Refusal::TooLarge),
            None => self.add_output(name, hash),
        }
    }

    #[cold]
    fn add_output(&mut self, name: &str, hash: [u8; 8]) {
        // Names may come and go with a server's clients, so drop those that this tick has not used.
        if self.outputs.len() >= 64 {
            self.outputs.retain(|(_, hashes)| !hashes.is_empty());
        }
        self.outputs.push((name.into(), hash.into()));
    }

    pub fn end_tick(&mut self, recorder: Option<&mut Recorder>) {
        if let Some(recorder) = recorder {
            self.channels.switch_to(recorder);
            let mut record = |kind, name: &str, payload: &[u8]| {
                let channel = self.channels.id(recorder, kind, name);
                recorder.record(channel, payload);
            };
            record(Kind::TapeTick, "", &[]);
            for (kind, name, payload) in &self.answers {
                record(*kind, &self.names[name.clone()], &self.payloads[payload.clone()]);
            }
            for (name, hashes) in &self.outputs {
                hashes.chunks(RECORD_BYTES).for_each(|hashes| record(Kind::Outputs, name, hashes));
            }
            if let Some(reason) = self.loss {
                recorder.note_lost_record(reason);
            }
        }
        self.answers.clear();
        self.names.clear();
        self.payloads.clear();
        self.outputs.iter_mut().for_each(|(_, hashes)| hashes.clear());
        self.loss = None;
    }
}
