//! The payloads of registered types. `docs/bevy-types.md` specifies them.

mod read;
mod remark;

use bevy::ecs::entity_disabling::Disabled;
use rmp::Marker;
use serde::Serialize;

#[cfg(feature = "reflect")]
pub use self::read::take_value;
pub use self::{
    read::{Decoded, read_list, read_value},
    remark::{IDS_MAX, Pace, Remark},
};
use crate::{Codec, RecordChannel};

/// The prefix of all the schema labels below.
pub const SCHEMA_FAMILY: &str = "tickreel.bevy.";
pub const COMPONENT_SCHEMA: &str = "tickreel.bevy.component/1";
pub const RESOURCE_SCHEMA: &str = "tickreel.bevy.resource/1";
pub const MESSAGE_SCHEMA: &str = "tickreel.bevy.message/1";

pub const ENTITIES: RecordChannel = RecordChannel::msgpack("entities").with_schema("tickreel.bevy.entities/1");
pub const PARENTS: RecordChannel = RecordChannel::msgpack("entity-parents").with_schema(COMPONENT_SCHEMA);
pub const DISABLED: RecordChannel = RecordChannel::msgpack("entity-disabled").with_schema(COMPONENT_SCHEMA);
/// Its label is outside the family, so that a viewer that does not know remarks ignores them without a warning.
pub const REMARKS: RecordChannel = RecordChannel::msgpack("entity-remarks").with_schema("tickreel.bevy-remarks/1");

/// A list continues in another record once it has this size, which is far below the recorder's default limit.
const RECORD_BYTES: usize = 64 << 10;

/// An entity's place in the hierarchy: its parent's id, and a rank by which siblings are sorted.
pub type Place = (u64, u64);

pub fn disabled_codec() -> Codec<Disabled> {
    Codec::proxy(|_| (), |()| Disabled)
}

/// Appends a value as MessagePack with field names.
#[inline]
pub fn write_value(value: &impl Serialize, out: &mut Vec<u8>) -> Result<(), String> {
    rmp_serde::encode::write_named(out, value).map_err(|error| error.to_string())
}

/// Emits the remarks on one type's channel. They have its audience, since they show which entities have the type.
pub fn write_remarks(about: RecordChannel, remarks: Vec<Remark>, mut emit: impl FnMut(RecordChannel, &[u8])) {
    for remark in remarks {
        let mut payload = Vec::new();
        if write_value(&Remark { name: about.name().into(), ..remark }, &mut payload).is_ok() {
            emit(REMARKS.for_audience(about.audience()), &payload);
        }
    }
}

/// Writes lists of values or of removals, each as one record or several.
///
/// A list starts with a three-byte MessagePack map or array header, whose count is filled in when the record is
/// emitted.
pub struct Writer<'a> {
    buffer: &'a mut Vec<u8>,
    /// The number of items in the buffer's list.
    count: u16,
    emit: &'a mut dyn FnMut(&[u8]),
    /// Why the first value that could not be written was left out.
    pub failure: Option<String>,
    /// The remarks on what has been written, without their type's name yet.
    pub remarks: Vec<Remark>,
}

impl<'a> Writer<'a> {
    pub fn new(buffer: &'a mut Vec<u8>, emit: &'a mut dyn FnMut(&[u8])) -> Self {
        buffer.clear();
        Self { buffer, count: 0, emit, failure: None, remarks: Vec::new() }
    }

    /// Writes a record that is whatever `write` appends, which may be nothing.
    pub fn whole(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) {
        if self.append(write, 0) {
            (self.emit)(self.buffer);
        }
        self.buffer.clear();
    }

    /// Adds an entry to a map from ids to values. Call `end_list` before writing anything else.
    #[inline]
    pub fn set(&mut self, id: u64, value: &impl Serialize) {
        self.set_with(id, |bytes| write_value(value, bytes));
    }

    /// Does what [`set`](Self::set) does, with the one value that `write` appends.
    #[inline]
    pub fn set_with(&mut self, id: u64, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) {
        let start = self.begin_item(Marker::Map16, id);
        if !self.append(write, start) {
            return;
        }
        // The recorder may refuse a value this large. Emit the earlier values first, so that they are not refused with
        // it.
        if self.buffer.len() - start > RECORD_BYTES {
            self.emit_up_to(start);
            self.buffer.drain(3..start);
        }
        self.end_item();
    }

    /// Writes an array of ids, which playback removes.
    pub fn remove(&mut self, ids: impl IntoIterator<Item = u64>) {
        for id in ids {
            self.begin_item(Marker::Array16, id);
            self.end_item();
        }
        self.end_list();
    }

    pub fn end_list(&mut self) {
        self.emit_up_to(self.buffer.len());
        self.buffer.clear();
    }

    /// Writes an empty list, which tells playback that the channel is present.
    pub fn empty_list(&mut self) {
        (self.emit)(&[Marker::FixMap(0).to_u8()]);
    }

    fn emit_up_to(&mut self, end: usize) {
        if self.count > 0 {
            self.buffer[1..3].copy_from_slice(&std::mem::take(&mut self.count).to_be_bytes());
            (self.emit)(&self.buffer[..end]);
        }
    }

    /// Starts an item with its id, after the list's header if it is the first. Returns where the item starts.
    #[inline]
    fn begin_item(&mut self, list: Marker, id: u64) -> usize {
        if self.buffer.is_empty() {
            self.buffer.extend([list.to_u8(), 0, 0]);
        }
        let start = self.buffer.len();
        // An id always takes nine bytes, so that rows keep one width for the recorder's transforms.
        let mut item = [Marker::U64.to_u8(); 9];
        item[1..].copy_from_slice(&id.to_be_bytes());
        self.buffer.extend_from_slice(&item);
        start
    }

    #[inline]
    fn end_item(&mut self) {
        self.count += 1;
        if self.buffer.len() >= RECORD_BYTES {
            self.end_list();
        }
    }

    /// Appends a value. If it does not serialise, this cuts the buffer back to `start` and returns false.
    #[inline]
    fn append(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>, start: usize) -> bool {
        let Err(cause) = write(self.buffer) else { return true };
        self.buffer.truncate(start);
        self.failure.get_or_insert(cause);
        false
    }
}
