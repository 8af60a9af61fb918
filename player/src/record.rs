//! One record of a demo.

use std::{fmt, sync::Arc};

use serde::{Deserialize, de::IgnoredAny};
use tickreel_format::{
    ChannelSpec, Encoding,
    raw::{
        chunk::KeyframeKind,
        decoder::{DecodedChunk, Entry},
    },
};

use crate::{Error, ErrorKind, printable, readable};

/// How deep a MessagePack value may nest, which is also serde_json's limit for JSON.
pub(crate) const DEPTH_MAX: usize = 128;

/// Decodes MessagePack that may come from anyone: a value that nests over 128 deep is refused.
pub fn from_msgpack<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    let deserializer = || {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
        deserializer.set_max_depth(DEPTH_MAX);
        deserializer
    };
    // rmp-serde's depth limit does not count enums. A first pass without types sees each enum as a map, and counts it.
    let nesting = if bytes.len() > DEPTH_MAX { IgnoredAny::deserialize(&mut deserializer()) } else { Ok(IgnoredAny) };
    let value = nesting.and_then(|_| T::deserialize(&mut deserializer()));
    value.map_err(|error| Error::new(ErrorKind::Payload, printable(&error.to_string())))
}

/// A record or a keyframe part. It shares its chunk's memory, so it is cheap to clone and keeps that chunk alive.
#[derive(Clone)]
pub struct Record {
    pub(crate) chunk: Arc<DecodedChunk>,
    /// The record's index among the chunk's entries.
    pub(crate) number: usize,
}

impl Record {
    /// A record that is in no demo. JavaScript keeps copies of payloads, and has them decoded through this.
    #[doc(hidden)]
    pub fn detached(tick: u64, channel: ChannelSpec, is_keyframe: bool, payload: Vec<u8>) -> Self {
        Self { chunk: Arc::new(DecodedChunk::of_one(tick, channel, is_keyframe, payload)), number: 0 }
    }

    #[inline]
    fn entry(&self) -> &Entry {
        &self.chunk.entries[self.number]
    }

    /// The tick on which the record was made.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.entry().tick
    }

    /// The record's channel.
    #[inline]
    pub fn channel(&self) -> &ChannelSpec {
        &self.chunk.group(self.entry()).channel
    }

    /// The bytes that the game recorded.
    #[inline]
    pub fn payload(&self) -> &[u8] {
        self.chunk.payload(self.entry())
    }

    /// Whether the record is part of a keyframe: the state before its tick's records.
    #[inline]
    pub fn is_keyframe(&self) -> bool {
        self.chunk.group(self.entry()).keyframe
    }

    /// Whether the record is part of a reset keyframe, which linear playback applies too.
    pub fn is_reset(&self) -> bool {
        self.chunk.keyframe == Some(KeyframeKind::Reset) && self.is_keyframe()
    }

    /// The payload, if it is UTF-8. Pass it through [`printable`] before showing it.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.payload()).ok()
    }

    /// Decodes the payload: as JSON on a JSON channel, and otherwise as MessagePack.
    pub fn value<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        let value = if self.channel().encoding() == Encoding::Json {
            serde_json::from_slice(self.payload()).map_err(|error| error.to_string())
        } else {
            from_msgpack(self.payload()).map_err(|error| error.cause().to_owned())
        };
        value.map_err(|cause| {
            let cause = format!("a record on {:?} cannot be decoded: {}", self.channel().name(), printable(&cause));
            Error::new(ErrorKind::Payload, cause).at_tick(self.tick())
        })
    }

    /// The payload as JSON, if it is one valid value of up to 1 MiB on a MessagePack channel.
    ///
    /// This is for showing and searching: binary fields become hex strings, and keys become strings.
    pub fn msgpack_as_json(&self) -> Option<String> {
        (self.channel().encoding() == Encoding::Msgpack).then(|| readable::msgpack_as_json(self.payload())).flatten()
    }

    /// The payload on one line that is safe for a terminal: an [activity](Self::activity), text, JSON (also for positions), or its size and
    /// first bytes in hex.
    pub fn readable(&self) -> String {
        if let Some(activity) = self.activity() {
            return activity.to_string();
        }
        if let Some((json, positions)) = self.positions_as_json().zip(self.positions()) {
            return match positions.left_out() {
                0 => printable(&json).into_owned(),
                count => format!("[{count} left out] {}", printable(&json)),
            };
        }
        let shown = match self.channel().encoding() {
            Encoding::Text | Encoding::Json => self.text().map(|text| printable(text).into_owned()),
            _ => self.msgpack_as_json().map(|json| printable(&json).into_owned()),
        };
        shown.unwrap_or_else(|| readable::preview(self.payload()))
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("tick", &self.tick())
            .field("channel", &self.channel().name())
            .field("keyframe", &self.is_keyframe())
            .field("payload", &readable::preview(self.payload()))
            .finish()
    }
}
