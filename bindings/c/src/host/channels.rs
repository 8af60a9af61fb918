//! The channels that the game has declared, under numbers that C can keep.

use std::{collections::HashMap, ffi::c_char};

use tickreel_host::jsonl::OutOfOrder;
use tickreel_player::RecordingId;
use tickreel_recorder::{ChannelId, ChannelSpec, Encoding, Recorder};

use super::{TickreelHost, tick::out_of_order, with_host};
use crate::{arguments, status::*};

/// A channel of one host. It is never 0, and it stays valid when another "header" line begins a new recording.
pub type TickreelChannel = u32;

/// How tools should show a channel's payloads.
pub type TickreelEncoding = u32;

/// Bytes that only the game understands.
pub const TICKREEL_ENCODING_BYTES: TickreelEncoding = 0;
/// UTF-8 text.
pub const TICKREEL_ENCODING_TEXT: TickreelEncoding = 1;
/// One JSON value.
pub const TICKREEL_ENCODING_JSON: TickreelEncoding = 2;
/// One MessagePack value.
pub const TICKREEL_ENCODING_MSGPACK: TickreelEncoding = 3;
/// Positions, which `tickreel_host_positions` records.
pub const TICKREEL_ENCODING_POSITIONS: TickreelEncoding = 4;

const ENCODINGS: [(TickreelEncoding, Encoding); 4] = [
    (TICKREEL_ENCODING_BYTES, Encoding::Bytes),
    (TICKREEL_ENCODING_TEXT, Encoding::Text),
    (TICKREEL_ENCODING_JSON, Encoding::Json),
    (TICKREEL_ENCODING_MSGPACK, Encoding::Msgpack),
];

/// C's number for how a channel is encoded.
pub(crate) fn encoding_of(channel: &ChannelSpec) -> TickreelEncoding {
    if channel.is_positions() && channel.encoding() == Encoding::Bytes {
        return TICKREEL_ENCODING_POSITIONS;
    }
    let known = ENCODINGS.iter().find(|(_, encoding)| *encoding == channel.encoding());
    known.map_or(TICKREEL_ENCODING_BYTES, |(number, _)| *number)
}

/// A channel's number is its index in these lists plus one.
#[derive(Default)]
pub(super) struct Channels {
    ids: Vec<ChannelId>,
    specs: Vec<ChannelSpec>,
    numbers: HashMap<ChannelSpec, TickreelChannel>,
    /// The recording that `ids` belong to.
    recording: Option<RecordingId>,
}

impl Channels {
    #[inline(always)]
    pub fn id(&self, channel: TickreelChannel) -> Result<ChannelId, Failure> {
        self.ids.get(channel.wrapping_sub(1) as usize).copied().ok_or_else(|| unknown(channel))
    }

    /// Fails unless the channel was declared for positions.
    pub fn positions_id(&self, channel: TickreelChannel) -> Result<ChannelId, Failure> {
        let id = self.id(channel)?;
        let spec = &self.specs[channel as usize - 1];
        if encoding_of(spec) != TICKREEL_ENCODING_POSITIONS {
            let name = spec.name();
            return Err(Failure::argument(format_args!("the channel \"{name}\" lacks TICKREEL_ENCODING_POSITIONS")));
        }
        Ok(id)
    }

    /// Declares the channels again if a new recording has begun.
    pub fn follow(&mut self, recorder: Option<&mut Recorder>) {
        let Some(recorder) = recorder else { return };
        let recording = Some(recorder.header().recording_id());
        if std::mem::replace(&mut self.recording, recording) != recording {
            for (id, spec) in self.ids.iter_mut().zip(&self.specs) {
                // The recorder reports what is recorded on an invalid id as lost.
                *id = recorder.channel(spec.clone()).unwrap_or(ChannelId::INVALID);
            }
        }
    }

    fn add(&mut self, spec: ChannelSpec, id: ChannelId) -> TickreelChannel {
        *self.numbers.entry(spec).or_insert_with_key(|spec| {
            self.ids.push(id);
            self.specs.push(spec.clone());
            self.ids.len() as TickreelChannel
        })
    }
}

#[cold]
#[inline(never)]
fn unknown(channel: TickreelChannel) -> Failure {
    Failure::argument(format_args!("{channel} is not a channel that tickreel_host_channel gave for this host"))
}

/// Declares a channel, after the "header" line. The same arguments give the same channel again.
///
/// `audience` says who may see the channel, such as "staff"; null means everyone. `schema` is a label for the payloads'
/// layout, such as "my-game.move/2"; it may be null, and must be for positions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_channel(
    host: *mut TickreelHost,
    name: *const c_char,
    encoding: TickreelEncoding,
    audience: *const c_char,
    schema: *const c_char,
    channel: *mut TickreelChannel,
) -> TickreelStatus {
    // SAFETY: the crate's contract covers `channel`.
    let channel = unsafe { arguments::result(channel, 0, "channel") };
    let declare = |host: &mut TickreelHost| {
        let channel = channel?;
        // SAFETY: the crate's contract covers each pointer.
        let (name, audience, schema) = unsafe {
            let name = arguments::text(name, "name")?;
            (name, arguments::optional_text(audience, "audience")?, arguments::optional_text(schema, "schema")?)
        };
        let spec = spec(name, encoding, schema.unwrap_or_default())?.with_audience(audience.unwrap_or_default());
        let id = if host.is_on()? {
            let recorder = host.session.recorder_mut().ok_or_else(|| out_of_order(OutOfOrder::NoHeader))?;
            recorder.channel(spec.clone()).map_err(Failure::argument)?
        } else {
            ChannelId::INVALID
        };
        *channel = host.channels.add(spec, id);
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, declare) }
}

fn spec(name: &str, encoding: TickreelEncoding, schema: &str) -> Result<ChannelSpec, Failure> {
    match ENCODINGS.iter().find(|(number, _)| *number == encoding) {
        Some((_, encoding)) => Ok(ChannelSpec::new(name, *encoding).with_schema(schema)),
        None if encoding != TICKREEL_ENCODING_POSITIONS => {
            Err(Failure::argument(format_args!("{encoding} is not a TICKREEL_ENCODING_ value")))
        }
        None if schema.is_empty() => Ok(ChannelSpec::positions(name)),
        None => Err(Failure::argument("a channel of positions has a schema of its own, so give null")),
    }
}
