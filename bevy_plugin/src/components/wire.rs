//! The payloads of registered types. `docs/bevy-guide.md` specifies them.

use rmp::{Marker, decode, encode};
use serde::{Serialize, de::DeserializeOwned};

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

pub type Decoded<T> = Result<T, String>;

/// Calls `each` with every id in a list, and with its value unless it is removed.
pub fn read_list(mut bytes: &[u8], mut each: impl FnMut(u64, Option<&[u8]>) -> Decoded<()>) -> Decoded<()> {
    let broken = || "a record is not a list of ids or of ids and values".to_owned();
    let is_map =
        matches!(bytes.first().copied().map(Marker::from_u8), Some(Marker::FixMap(_) | Marker::Map16 | Marker::Map32));
    let count = if is_map { decode::read_map_len(&mut bytes) } else { decode::read_array_len(&mut bytes) };
    for _ in 0..count.map_err(|_| broken())? {
        let id = decode::read_int(&mut bytes).map_err(|_| broken())?;
        let value = if is_map { Some(take_value(&mut bytes).ok_or_else(broken)?) } else { None };
        each(id, value)?;
    }
    if bytes.is_empty() { Ok(()) } else { Err(broken()) }
}

pub fn read_value<T: DeserializeOwned>(bytes: &[u8]) -> Decoded<T> {
    tickreel_player::from_msgpack(bytes).map_err(|error| format!("a value does not fit its type: {error}"))
}

/// Splits off one value without decoding it. `rmp::decode::MessageLen` would, but it panics on an extension.
fn take_value<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (mut rest, mut owed) = (*bytes, 1_u64);
    while owed > 0 {
        let marker = Marker::from_u8(*rest.split_off_first()?);
        let mut length = |width| Some(rest.split_off(..width)?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)));
        let (data, items) = match marker {
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => (0, 0),
            Marker::U8 | Marker::I8 => (1, 0),
            Marker::U16 | Marker::I16 | Marker::FixExt1 => (2, 0),
            Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
            Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
            Marker::FixStr(len) => (len.into(), 0),
            Marker::Str8 | Marker::Bin8 => (length(1)?, 0),
            Marker::Str16 | Marker::Bin16 => (length(2)?, 0),
            Marker::Str32 | Marker::Bin32 => (length(4)?, 0),
            Marker::FixArray(len) => (0, len.into()),
            Marker::Array16 => (0, length(2)?),
            Marker::Array32 => (0, length(4)?),
            Marker::FixMap(len) => (0, 2 * u64::from(len)),
            Marker::Map16 => (0, 2 * length(2)?),
            Marker::Map32 => (0, 2 * length(4)?),
            Marker::FixExt2 => (3, 0),
            Marker::FixExt4 => (5, 0),
            Marker::FixExt8 => (9, 0),
            Marker::FixExt16 => (17, 0),
            Marker::Ext8 => (1 + length(1)?, 0),
            Marker::Ext16 => (1 + length(2)?, 0),
            Marker::Ext32 => (1 + length(4)?, 0),
            Marker::Reserved => return None,
        };
        rest = rest.get(usize::try_from(data).ok()?..)?;
        owed = owed - 1 + items;
    }
    bytes.split_off(..bytes.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_value_of_any_kind_is_split_off_whole_or_not_at_all() {
        let map = |len: u32| (0..len).map(|key| (key, ())).collect::<BTreeMap<_, _>>();
        let numbers = (-1, -100, -1000, -100_000, i64::MIN, 200, 1000, 100_000, u64::MAX, 0.5_f32, 0.5, true);
        let texts = [1, 40, 300, 70_000].map(|len| "x".repeat(len));
        let lists = (vec![1; 20], vec![1; 70_000], map(2), map(20), map(70_000));
        let mut values = vec![rmp_serde::to_vec(&(numbers, texts, lists)).unwrap()];
        for len in [1, 2, 3, 4, 8, 16, 300, 70_000] {
            let (mut binary, mut extension) = (Vec::new(), Vec::new());
            encode::write_bin(&mut binary, &vec![0xc1; len]).unwrap();
            encode::write_ext_meta(&mut extension, len as u32, 7).unwrap();
            values.extend([binary, [extension, vec![0xc1; len]].concat()]);
        }
        for value in values {
            let followed = [&value[..], b"\x01"].concat();
            assert_eq!(take_value(&mut &followed[..]), Some(&value[..]));
            assert_eq!(take_value(&mut &value[..value.len() - 1]), None);
        }
    }
}
