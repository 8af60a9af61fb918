//! The channels of input logs and tapes. `docs/determinism.md` specifies them.

use std::collections::HashMap;

use tickreel_player::Record;
use tickreel_recorder::{ChannelId, ChannelSpec, Encoding, Recorder, RecordingId};

/// What a channel holds. The order is that of [`KINDS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A place where a replay can begin: from the keyframe if this is a keyframe part, and from the seed if it is a
    /// record.
    Start,
    Input,
    State,
    Checksum,
    Detail,
    /// The server ran this tick.
    TapeTick,
    /// The result of a [`Tape::input`](crate::Tape::input) call.
    AnswerValue,
    /// The result of a [`Tape::input_bytes`](crate::Tape::input_bytes) call.
    AnswerBytes,
    /// The hashes of a tick's outputs under one name.
    Outputs,
}

/// Each kind's schema label, the start of its channels' names, and their encoding. The labels are short because each
/// segment of an input log repeats them.
const KINDS: [(Kind, &str, &str, Encoding); 9] = [
    (Kind::Start, "tr.start/1", "start", Encoding::Bytes),
    (Kind::Input, "tr.input/1", "input-", Encoding::Bytes),
    (Kind::State, "tr.state/1", "state-", Encoding::Bytes),
    (Kind::Checksum, "tr.sum/1", "checksum-", Encoding::Bytes),
    (Kind::Detail, "tr.detail/1", "detail", Encoding::Text),
    (Kind::TapeTick, "tr.tape/1", "tape", Encoding::Bytes),
    (Kind::AnswerValue, "tr.value/1", "tape-in-", Encoding::Msgpack),
    (Kind::AnswerBytes, "tr.bytes/1", "tape-in-", Encoding::Bytes),
    (Kind::Outputs, "tr.sent/1", "tape-out-", Encoding::Bytes),
];

/// A record's kind and its channel's name without the prefix; `None` if it belongs to no input log or tape.
pub fn classify(record: &Record) -> Option<(Kind, &str)> {
    let schema = record.channel().schema()?;
    let (kind, _, prefix, _) = KINDS.iter().find(|(_, label, ..)| *label == schema)?;
    Some((*kind, record.channel().name().strip_prefix(prefix)?))
}

/// Declares channels on first use, and again for each new recording.
#[derive(Debug, Default)]
pub struct Channels {
    pub audience: String,
    recording: Option<RecordingId>,
    ids: [HashMap<Box<str>, ChannelId>; KINDS.len()],
}

impl Channels {
    /// Switches to this recorder's recording, and returns whether that is a different one than before.
    pub fn switch_to(&mut self, recorder: &Recorder) -> bool {
        let recording = recorder.header().recording_id();
        let is_new = self.recording.replace(recording) != Some(recording);
        if is_new {
            self.ids.iter_mut().for_each(HashMap::clear);
        }
        is_new
    }

    /// The id of a channel, which is declared on first use. If it cannot be declared, the id is [`ChannelId::INVALID`],
    /// so that its records leave gaps and notices.
    pub fn id(&mut self, recorder: &mut Recorder, kind: Kind, name: &str) -> ChannelId {
        let (ids, (_, schema, prefix, encoding)) = (&mut self.ids[kind as usize], KINDS[kind as usize]);
        if let Some(id) = ids.get(name) {
            return *id;
        }
        let spec =
            ChannelSpec::new(&format!("{prefix}{name}"), encoding).with_schema(schema).with_audience(&*self.audience);
        let declared = recorder.channel(spec);
        declared.inspect(|id| _ = ids.insert(name.into(), *id)).unwrap_or(ChannelId::INVALID)
    }
}
