//! A tape that records. It holds a tick's calls until the end of the tick, so that they need no recorder at hand.

use std::ops::Range;

use tickreel_recorder::{Recorder, Refusal, limits};
use xxhash_rust::xxh3::xxh3_64;

use crate::channels::{Channels, Kind};

/// For a tick's answers, and for its hashes under one name. More leaves a gap, and so a tape that is never ended stops growing.
const TICK_BYTES_MAX: usize = limits::KEYFRAME_BYTES;
/// Hashes go on in another record from this size.
const RECORD_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Live {
    channels: Channels,
    /// Each with the places of its name and its payload in the buffers.
    answers: Vec<(Kind, Range<usize>, Range<usize>)>,
    names: String,
    payloads: Vec<u8>,
    /// A server has a handful of names, and a search through those beats hashing one.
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

    /// `write` appends the answer, and says whether it could.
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
        // Names come and go with a server's clients.
        if self.outputs.len() >= 64 {
            self.outputs.retain(|(_, hashes)| !hashes.is_empty());
        }
        self.outputs.push((name.into(), hash.into()));
    }

    pub fn end_tick(&mut self, recorder: Option<&mut Recorder>) {
        if let Some(recorder) = recorder {
            self.channels.meet(recorder);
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
