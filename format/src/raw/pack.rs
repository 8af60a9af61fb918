//! Lays one audience's entries out in columns and groups, ready to compress.
//!
//! Like values compress better side by side. So the main stream has all the entries' ticks, then all their codes, and
//! then the payloads in groups. A code stands for one channel's records, one channel's keyframe parts, or the marks,
//! and a group is the payloads with one code. Each group is stored in one [`Location`].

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

/// A group of this size or more goes to the bulk stream. That stream's 32-byte hash then adds at most 0.2% to it.
const BULK_BYTES: usize = 16 * 1024;
/// A keyframe group under this size, such as a roster, stays out of the patch, and so is readable without the
/// dictionary.
const PATCHED_BYTES: usize = 256;

/// Where a group's payloads are stored. The values are the low bits of the group's storage byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// In the main stream, after the columns.
    Main = 0,
    /// In the bulk stream, which a reader can skip.
    Bulk = 1,
    /// In the patch, which is compressed against the dictionary.
    Patch = 2,
}

/// The code of a record or keyframe part on a segment's `channel`th channel.
pub(super) fn code(channel: u32, keyframe: bool) -> u32 {
    1 + 2 * channel + u32::from(keyframe)
}

/// Whether `code` is that of a keyframe part.
pub(super) fn is_keyframe(code: u32) -> bool {
    code != MARK && code.is_multiple_of(2)
}

/// One entry on its way into a section.
pub(super) struct Item<'a> {
    pub tick: u64,
    pub code: u32,
    /// The index of the [`Model`] for the entry's slot.
    pub model: u32,
    /// The number of public entries before this one in the chunk.
    pub place: u32,
    /// The entry's order among non-public entries of the same place and tick.
    pub rank: u32,
    pub payload: &'a [u8],
}

/// One audience's entries for a chunk.
#[derive(Default)]
pub(super) struct LaneInput<'a> {
    /// The channels that the segment uses for the first time in this chunk.
    pub declared: Vec<ChannelSpec>,
    pub items: Vec<Item<'a>>,
    /// The zstd frame that replaces the [`patchable`](Self::patchable) payloads, if a dictionary is used.
    pub patch: Option<Vec<u8>>,
}

impl<'a> LaneInput<'a> {
    /// The keyframe payloads that a patch would hold, in the order in which it would hold them.
    pub fn patchable(&self) -> Vec<&'a [u8]> {
        let mut parts: Vec<&Item<'a>> = self.items.iter().take_while(|item| is_keyframe(item.code)).collect();
        parts.sort_by_key(|item| item.code);
        let is_large =
            |group: &&[&Item<'_>]| group.iter().map(|item| item.payload.len()).sum::<usize>() >= PATCHED_BYTES;
        parts.chunk_by(|a, b| a.code == b.code).filter(is_large).flatten().map(|item| item.payload).collect()
    }
}

/// What the encoder remembers of one channel's records, to choose and apply its transform.
#[derive(Default)]
pub(super) struct Model {
    chooser: Chooser,
    /// The transform's history, which restarts with each segment.
    history: Trail,
}

impl Model {
    /// Starts a segment.
    pub fn restart(&mut self) {
        self.history = Trail::default();
        self.chooser.restart();
    }
}

/// Builds a section's two streams, before compression. The buffers are reused from section to section.
#[derive(Default)]
pub(super) struct Packer {
    pub main: Vec<u8>,
    pub bulk: Vec<u8>,
    /// The main stream's payloads. They are appended to `main` last, after every group's storage byte and lengths.
    payloads: Vec<u8>,
    /// Indexes of the items, sorted by code and then in the order of recording.
    grouped: Vec<u32>,
    /// For each code, where its items end in `grouped`.
    group_ends: Vec<u32>,
    transformer: Transformer,
    /// One group's payloads concatenated, as the input of a transform.
    joined: Vec<u8>,
}

impl Packer {
    /// Fills `main` and `bulk`. `models` has one model for each slot; without it, nothing is transformed.
    pub fn pack(&mut self, input: &LaneInput<'_>, first_tick: u64, public: bool, mut models: Option<&mut [Model]>) {
        self.main.clear();
        self.bulk.clear();
        self.payloads.clear();
        self.main.put_varint(input.declared.len() as u64);
        for channel in &input.declared {
            self.main.put_bytes(channel.name().as_bytes());
            self.main.push(channel.encoding() as u8);
            self.main.put_bytes(channel.schema().unwrap_or_default().as_bytes());
        }
        self.put_columns(&input.items, first_tick, public);
        self.group(&input.items);
        let mut start = 0;
        for code in 0..self.group_ends.len() {
            let end = self.group_ends[code] as usize;
            if start < end {
                self.put_group(input, start..end, models.as_deref_mut());
            }
            start = end;
        }
        self.main.extend_from_slice(&self.payloads);
        self.main.extend_from_slice(input.patch.as_deref().unwrap_or_default());
    }

    /// Roughly how many bytes of memory the buffers hold.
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

    /// Fills `grouped` and `group_ends` by a counting sort of the items' codes.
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

    /// Writes one group's storage byte and lengths to `main`, and its payloads to the location that suits them.
    fn put_group(&mut self, input: &LaneInput<'_>, members: std::ops::Range<usize>, models: Option<&mut [Model]>) {
        let Self { main, bulk, payloads, grouped, transformer, joined, .. } = self;
        let first = &input.items[grouped[members.start] as usize];
        let items = || grouped[members.clone()].iter().map(|number| &input.items[*number as usize]);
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
            let Model { chooser, history } = &mut models[first.model as usize];
            Some((chooser.choose(items().map(|item| (item.tick, item.payload)), len, transformer)?, history))
        });
        let location = if let Some((plan, history)) = planned {
            joined.clear();
            join(joined);
            // The transformed size is not known yet. Write to the bulk stream, and move the result if it turns out
            // small, which is the cheap case to copy.
            let start = bulk.len();
            let records = items().map(|item| (item.tick, item.payload.len() as u32));
            transformer.apply(plan, history, records, joined, bulk).put(main);
            main.put_varint((bulk.len() - start) as u64);
            main[storage_at] |= TRANSFORMED;
            if bulk.len() - start >= BULK_BYTES {
                Location::Bulk
            } else {
                payloads.extend_from_slice(&bulk[start..]);
                bulk.truncate(start);
                Location::Main
            }
        } else if input.patch.is_some() && is_keyframe(first.code) && len >= PATCHED_BYTES {
            Location::Patch
        } else if first.code != MARK && len >= BULK_BYTES {
            join(bulk);
            Location::Bulk
        } else {
            join(payloads);
            Location::Main
        };
        main[storage_at] |= location as u8;
    }
}
