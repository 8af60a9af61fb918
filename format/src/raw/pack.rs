//! Lays one audience's entries out in columns and groups, ready to compress.

use super::{
    transform::{Chooser, Trail, Transformer},
    wire::Put,
};
use crate::ChannelSpec;

/// The code of a mark.
pub(super) const MARK: u32 = 0;
/// The storage byte's flag for a group whose payloads all have one length.
pub(super) const SAME_LENGTH: u8 = 0x04;
/// The storage byte's flag for a transformed group.
pub(super) const TRANSFORMED: u8 = 0x08;

/// A group this large goes to the bulk stream, whose digest then costs it 0.2% before compression.
const BULK_BYTES: usize = 16 * 1024;
/// Smaller keyframe groups, such as a roster, stay readable without the dictionary.
const PATCHED_BYTES: usize = 256;

/// Where a group's payloads are: the low bits of its storage byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Main = 0,
    Bulk = 1,
    Patch = 2,
}

/// The code of a record or keyframe part on a segment's `channel`th channel.
pub(super) fn code(channel: u32, keyframe: bool) -> u32 {
    1 + 2 * channel + u32::from(keyframe)
}

pub(super) fn is_keyframe(code: u32) -> bool {
    code != MARK && code.is_multiple_of(2)
}

/// One entry on its way into a section.
pub(super) struct Item<'a> {
    pub tick: u64,
    pub code: u32,
    pub slot: u32,
    /// The public entries before it.
    pub place: u32,
    /// Its order among non-public entries of the same place and tick.
    pub rank: u32,
    pub payload: &'a [u8],
}

/// One audience's part of a chunk.
#[derive(Default)]
pub(super) struct Share<'a> {
    pub declared: Vec<ChannelSpec>,
    pub items: Vec<Item<'a>>,
    /// What stands for its [`patchable`](Self::patchable) payloads.
    pub patch: Option<Vec<u8>>,
}

impl<'a> Share<'a> {
    /// The payloads that a patch would hold, in its order.
    pub fn patchable(&self) -> Vec<&'a [u8]> {
        let mut parts: Vec<&Item<'a>> = self.items.iter().take_while(|item| is_keyframe(item.code)).collect();
        parts.sort_by_key(|item| item.code);
        let is_large =
            |group: &&[&Item<'_>]| group.iter().map(|item| item.payload.len()).sum::<usize>() >= PATCHED_BYTES;
        parts.chunk_by(|a, b| a.code == b.code).filter(is_large).flatten().map(|item| item.payload).collect()
    }
}

/// What is remembered of one channel's records.
#[derive(Default)]
pub(super) struct Model {
    chooser: Chooser,
    /// Of the open segment only.
    trail: Trail,
}

impl Model {
    /// Starts a segment.
    pub fn restart(&mut self) {
        self.trail = Trail::default();
        self.chooser.restart();
    }
}

/// The decoded streams of a section. The buffers are reused.
#[derive(Default)]
pub(super) struct Packer {
    pub main: Vec<u8>,
    pub bulk: Vec<u8>,
    /// The main stream's payloads, until all that goes before them is there.
    payloads: Vec<u8>,
    /// Item numbers, by code and then in order.
    grouped: Vec<u32>,
    group_ends: Vec<u32>,
    transformer: Transformer,
    joined: Vec<u8>,
}

impl Packer {
    /// Fills the streams. Without `models`, one for each slot, nothing is transformed.
    pub fn pack(&mut self, share: &Share<'_>, first_tick: u64, public: bool, mut models: Option<&mut [Model]>) {
        self.main.clear();
        self.bulk.clear();
        self.payloads.clear();
        self.main.put_varint(share.declared.len() as u64);
        for channel in &share.declared {
            self.main.put_bytes(channel.name().as_bytes());
            self.main.push(channel.encoding() as u8);
            self.main.put_bytes(channel.schema().unwrap_or_default().as_bytes());
        }
        self.put_columns(&share.items, first_tick, public);
        self.group(&share.items);
        let mut start = 0;
        for code in 0..self.group_ends.len() {
            let end = self.group_ends[code] as usize;
            if start < end {
                self.put_group(share, start..end, models.as_deref_mut());
            }
            start = end;
        }
        self.main.extend_from_slice(&self.payloads);
        self.main.extend_from_slice(share.patch.as_deref().unwrap_or_default());
    }

    /// The memory that it holds on to, near enough.
    pub fn capacity(&self) -> usize {
        self.main.capacity() + self.bulk.capacity() + self.joined.capacity()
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

    fn put_group(&mut self, share: &Share<'_>, members: std::ops::Range<usize>, models: Option<&mut [Model]>) {
        let Self { main, bulk, payloads, grouped, transformer, joined, .. } = self;
        let first = &share.items[grouped[members.start] as usize];
        let items = || grouped[members.clone()].iter().map(|number| &share.items[*number as usize]);
        let len: usize = items().map(|item| item.payload.len()).sum();
        let same_length = members.len() > 1 && items().all(|item| item.payload.len() == first.payload.len());
        let storage_at = main.len();
        main.push(if same_length { SAME_LENGTH } else { 0 });
        for item in items().take(if same_length { 1 } else { usize::MAX }) {
            main.put_varint(item.payload.len() as u64);
        }

        let join = |out: &mut Vec<u8>| items().for_each(|item| out.extend_from_slice(item.payload));
        let is_record = first.code != MARK && !is_keyframe(first.code);
        let planned = models.filter(|_| is_record).and_then(|models| {
            let Model { chooser, trail } = &mut models[first.slot as usize];
            Some((chooser.choose(items().map(|item| (item.tick, item.payload)), len, transformer)?, trail))
        });
        let home = if let Some((plan, trail)) = planned {
            joined.clear();
            join(joined);
            // Its size is not known yet, and only a small one is worth moving.
            let start = bulk.len();
            let records = items().map(|item| (item.tick, item.payload.len() as u32));
            transformer.apply(plan, trail, records, joined, bulk).put(main);
            main.put_varint((bulk.len() - start) as u64);
            main[storage_at] |= TRANSFORMED;
            if bulk.len() - start >= BULK_BYTES {
                Home::Bulk
            } else {
                payloads.extend_from_slice(&bulk[start..]);
                bulk.truncate(start);
                Home::Main
            }
        } else if share.patch.is_some() && is_keyframe(first.code) && len >= PATCHED_BYTES {
            Home::Patch
        } else if first.code != MARK && len >= BULK_BYTES {
            join(bulk);
            Home::Bulk
        } else {
            join(payloads);
            Home::Main
        };
        main[storage_at] |= home as u8;
    }
}
