//! The game's whole state, in parts.

use std::time::Instant;

use serde::Serialize;
use tickreel_format::{limits, raw::entries::Entries};

use crate::{ChannelId, Refusal, mode::RecorderId};

/// The game's whole state **before** any record of a tick, as parts on channels.
///
/// Seeks and clips start from a keyframe. One without parts is ignored, though a part may be empty. If one part is
/// refused, all are, since an incomplete state is a wrong state.
#[derive(Debug, Default)]
pub struct Keyframe {
    pub(crate) parts: Entries,
    pub(crate) reset: bool,
    /// How many parts were put, including refused ones.
    pub(crate) offered: u64,
    /// When the game began to make the keyframe, as far as can be told. `None` for a recorder without threads.
    pub(crate) began: Option<Instant>,
    recorder: Option<RecorderId>,
    refusal: Option<Refusal>,
}

impl Keyframe {
    /// A keyframe with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a part.
    pub fn put(&mut self, channel: ChannelId, state: impl AsRef<[u8]>) {
        let state = state.as_ref();
        self.start_timing(channel);
        if self.admit(channel, self.parts.bytes.len() + state.len()) {
            self.parts.push(0, channel.slot, state);
        }
    }

    /// Adds a part as MessagePack with field names.
    pub fn put_value<T: Serialize + ?Sized>(&mut self, channel: ChannelId, state: &T) {
        self.start_timing(channel);
        // Written in place, so that a keyframe whose buffers have grown allocates nothing.
        let start = self.parts.bytes.len();
        if rmp_serde::encode::write_named(&mut self.parts.bytes, state).is_err() {
            self.note_lost_part(Refusal::NotSerializable);
        } else if self.admit(channel, self.parts.bytes.len()) {
            return self.parts.push_appended(0, channel.slot, start);
        }
        self.parts.bytes.truncate(start);
        self.parts.bytes.shrink_to_fit();
    }

    /// Counts a part with which the keyframe would have `bytes` in all, and says whether it can be taken.
    fn admit(&mut self, channel: ChannelId, bytes: usize) -> bool {
        self.offered += 1;
        if *self.recorder.get_or_insert(channel.recorder) != channel.recorder {
            self.refusal = Some(Refusal::ForeignChannel);
        } else if bytes > limits::KEYFRAME_BYTES || self.parts.rows.len() == limits::KEYFRAME_PARTS {
            self.refusal = Some(Refusal::TooLarge);
        } else {
            return true;
        }
        false
    }

    /// Notes that a part is lost, because the caller could not make it. The recorder then refuses the whole keyframe,
    /// and a [`Notice::KeyframesRefused`](crate::Notice::KeyframesRefused) gives `reason`.
    pub fn note_lost_part(&mut self, reason: Refusal) {
        self.offered += 1;
        self.refusal = Some(reason);
    }

    /// Makes this a reset keyframe, which linear playback applies too, and not only seeks. Use it for a state that the
    /// records before it do not lead to, as after a map change.
    pub fn set_reset(&mut self) {
        self.reset = true;
    }

    /// Whether no part was put.
    pub fn is_empty(&self) -> bool {
        self.offered == 0
    }

    fn start_timing(&mut self, channel: ChannelId) {
        if channel.recorder.has_threads() {
            self.began.get_or_insert_with(Instant::now);
        }
    }

    /// Why a recorder with this id and size limit must refuse the keyframe; `None` if it can take it.
    pub(crate) fn refusal(&self, recorder: RecorderId, bytes_max: usize) -> Option<Refusal> {
        let foreign = (self.recorder != Some(recorder)).then_some(Refusal::ForeignChannel);
        self.refusal.or(foreign).or((self.parts.bytes.len() > bytes_max).then_some(Refusal::TooLarge))
    }

    /// An empty keyframe that fills these buffers.
    pub(crate) fn reusing(mut parts: Entries, began: Option<Instant>) -> Self {
        parts.clear();
        Self { parts, began, ..Self::default() }
    }
}
