//! Lays one audience's entries out in columns and groups, ready to compress.

use super::wire::Put;
use crate::ChannelSpec;

/// The code of a mark.
pub(super) const MARK: u32 = 0;
/// The storage byte of a group in the main stream.
pub(super) const IN_MAIN: u8 = 0;
/// The storage byte of a group in the bulk stream.
pub(super) const IN_BULK: u8 = 1;

/// A group this large goes to the bulk stream, whose digest then costs it 0.2% before compression.
const BULK_BYTES: usize = 16 * 1024;

/// The code of a record or keyframe part on a segment's `channel`th channel.
pub(super) fn code(channel: u32, keyframe: bool) -> u32 {
    1 + 2 * channel + u32::from(keyframe)
}

/// One entry on its way into a section.
pub(super) struct Item<'a> {
    pub tick: u64,
    pub code: u32,
    /// The public entries before it.
    pub place: u32,
    /// Its order among non-public entries of the same place and tick.
    pub rank: u32,
    pub payload: &'a [u8],
}

/// The decoded streams of a section. The buffers are reused.
#[derive(Default)]
pub(super) struct Packer {
    pub main: Vec<u8>,
    pub bulk: Vec<u8>,
    /// Item numbers, by code and then in order.
    grouped: Vec<u32>,
    group_ends: Vec<u32>,
}

impl Packer {
    /// Fills the streams.
    pub fn pack(&mut self, declared: &[ChannelSpec], items: &[Item<'_>], first_tick: u64, public: bool) {
        self.main.clear();
        self.bulk.clear();
        self.main.put_varint(declared.len() as u64);
        for channel in declared {
            self.main.put_bytes(channel.name().as_bytes());
            self.main.push(channel.encoding() as u8);
            self.main.put_bytes(channel.schema().unwrap_or_default().as_bytes());
        }
        self.put_columns(items, first_tick, public);
        self.group(items);
        self.put_groups(items);
    }

    fn put_columns(&mut self, items: &[Item<'_>], first_tick: u64, public: bool) {
        let out = &mut self.main;
        out.put_varint(items.len() as u64);
        let mut tick = first_tick;
        for item in items {
            out.put_varint(item.tick - tick);
            tick = item.tick;
        }
        for item in items {
            out.put_varint(item.code.into());
        }
        if !public {
            let mut place = 0;
            for item in items {
                out.put_varint((item.place - place).into());
                out.put_varint(item.rank.into());
                place = item.place;
            }
        }
    }

    /// A counting sort by code.
    fn group(&mut self, items: &[Item<'_>]) {
        let codes = items.iter().map(|item| item.code as usize + 1).max().unwrap_or(0);
        let next = &mut self.group_ends;
        next.clear();
        next.resize(codes, 0);
        for item in items {
            next[item.code as usize] += 1;
        }
        let mut total = 0;
        for count in next.iter_mut() {
            total += std::mem::replace(count, total);
        }
        self.grouped.resize(items.len(), 0);
        for (number, item) in items.iter().enumerate() {
            let at = &mut next[item.code as usize];
            self.grouped[*at as usize] = number as u32;
            *at += 1;
        }
    }

    fn put_groups(&mut self, items: &[Item<'_>]) {
        let item = |number: &u32| &items[*number as usize];
        let groups = || self.grouped.chunk_by(|a, b| item(a).code == item(b).code);
        let is_bulk = |group: &[u32]| {
            item(&group[0]).code != MARK
                && group.iter().map(|number| item(number).payload.len()).sum::<usize>() >= BULK_BYTES
        };
        for group in groups() {
            self.main.push(if is_bulk(group) { IN_BULK } else { IN_MAIN });
            for number in group {
                self.main.put_varint(item(number).payload.len() as u64);
            }
        }
        for group in groups() {
            let out = if is_bulk(group) { &mut self.bulk } else { &mut self.main };
            for number in group {
                out.extend_from_slice(item(number).payload);
            }
        }
    }
}
