//! The payloads of registered types. `docs/bevy-guide.md` specifies them.

mod read;

use rmp::{Marker, encode};
use serde::Serialize;

pub use self::read::{Decoded, read_list, read_value};
use crate::RecordChannel;

/// What all the schema labels below start with.
pub const SCHEMA_FAMILY: &str = "tickreel.bevy.";
pub const COMPONENT_SCHEMA: &str = "tickreel.bevy.component/1";
pub const RESOURCE_SCHEMA: &str = "tickreel.bevy.resource/1";
pub const MESSAGE_SCHEMA: &str = "tickreel.bevy.message/1";

pub const ENTITIES: RecordChannel = RecordChannel::msgpack("entities").with_schema("tickreel.bevy.entities/1");
pub const PARENTS: RecordChannel = RecordChannel::msgpack("entity-parents").with_schema(COMPONENT_SCHEMA);
pub const DISABLED: RecordChannel = RecordChannel::msgpack("entity-disabled").with_schema(COMPONENT_SCHEMA);

/// A list goes on in another record from this size, far below the recorder's default limit.
const RECORD_BYTES: usize = 64 << 10;

/// Where an entity hangs: its parent's id, and a number by which siblings are sorted.
pub type Place = (u64, u64);

/// Writes lists of values or of removals, each as one record or several.
pub struct Writer<'a> {
    buffer: &'a mut Vec<u8>,
    count: u16,
    emit: &'a mut dyn FnMut(&[u8]),
    /// Why the first value that could not be written was left out.
    pub failure: Option<String>,
}

impl<'a> Writer<'a> {
    pub fn new(buffer: &'a mut Vec<u8>, emit: &'a mut dyn FnMut(&[u8])) -> Self {
        buffer.clear();
        Self { buffer, count: 0, emit, failure: None }
    }

    /// A record that is one value, or for `None` empty.
    pub fn whole(&mut self, value: Option<&impl Serialize>) {
        if value.is_none_or(|value| self.append(value, 0)) {
            (self.emit)(self.buffer);
        }
        self.buffer.clear();
    }

    /// Adds to a map from ids to values. End it with `end_list` before writing anything else.
    #[inline]
    pub fn set(&mut self, id: u64, value: &impl Serialize) {
        let start = self.begin_item(Marker::Map16, id);
        if !self.append(value, start) {
            return;
        }
        // The recorder may refuse a value this large, and must not refuse the others with it.
        if self.buffer.len() - start > RECORD_BYTES {
            self.emit_up_to(start);
            self.buffer.drain(3..start);
        }
        self.end_item();
    }

    /// An array of ids.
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

    /// A list of no values, which tells playback that the channel is there.
    pub fn empty_list(&mut self) {
        (self.emit)(&[Marker::FixMap(0).to_u8()]);
    }

    fn emit_up_to(&mut self, end: usize) {
        if self.count > 0 {
            self.buffer[1..3].copy_from_slice(&std::mem::take(&mut self.count).to_be_bytes());
            (self.emit)(&self.buffer[..end]);
        }
    }

    #[inline]
    fn begin_item(&mut self, list: Marker, id: u64) -> usize {
        if self.buffer.is_empty() {
            self.buffer.extend([list.to_u8(), 0, 0]);
        }
        let start = self.buffer.len();
        // Always nine bytes, which keeps rows of one width for the recorder's transforms. A vector takes any write.
        let _ = encode::write_u64(self.buffer, id);
        start
    }

    #[inline]
    fn end_item(&mut self) {
        self.count += 1;
        if self.buffer.len() >= RECORD_BYTES {
            self.end_list();
        }
    }

    #[inline]
    fn append(&mut self, value: &impl Serialize, start: usize) -> bool {
        let Err(error) = rmp_serde::encode::write_named(self.buffer, value) else { return true };
        self.buffer.truncate(start);
        self.failure.get_or_insert_with(|| error.to_string());
        false
    }
}
