//! Entries (records, keyframe parts and marks) as the tick thread collects them.
//!
//! Payloads go into one buffer and their ticks, slots and lengths into another, so adding an entry only copies.

use crate::{Audience, ChannelSpec};

/// The most bytes that an entry's tick, code, length, place and rank take in a section.
const ROW_WEIGHT: usize = 24;

/// What an entry is recorded on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A channel's records and keyframe parts.
    Channel(ChannelSpec),
    /// An audience's marks.
    Marks(Audience),
}

impl Slot {
    /// Who may see the slot's entries.
    pub fn audience(&self) -> &Audience {
        match self {
            Self::Channel(spec) => spec.audience(),
            Self::Marks(audience) => audience,
        }
    }
}

/// The slots that an encoder must know before it encodes a chunk.
#[derive(Debug, Default)]
pub struct Declarations {
    /// Each slot with its number. A number that was declared before now stands for this slot.
    pub slots: Vec<(u32, Slot)>,
    /// Whether `slots` has all that the chunk uses, as it then must for every later chunk. The encoder can then forget
    /// idle slots. Until then, all the slots that were declared must together fit one segment.
    pub is_complete: bool,
}

impl Declarations {
    /// An upper bound on the bytes that these declarations add to a queued chunk's memory. It is 0 for those that are
    /// made only once, since the recorder keeps their names anyway.
    pub fn weight(&self) -> usize {
        let weight = |(_, slot): &(u32, Slot)| match slot {
            Slot::Channel(spec) => size_of::<(u32, Slot)>() + spec.name().len() + spec.schema().map_or(0, str::len),
            Slot::Marks(audience) => size_of::<(u32, Slot)>() + audience.label().len(),
        };
        if self.is_complete { self.slots.iter().map(weight).sum() } else { 0 }
    }
}

/// One entry without its payload.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The entry's tick. Keyframe parts take their chunk's first tick instead.
    pub tick: u64,
    /// The number of the entry's [`Slot`].
    pub slot: u32,
    /// The payload's length.
    pub len: u32,
}

/// Entries in the order in which the game recorded them.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// One row for each entry.
    pub rows: Vec<Row>,
    /// The entries' payloads, concatenated.
    pub bytes: Vec<u8>,
}

impl Entries {
    /// Adds an entry whose payload is within the format's limits.
    #[inline]
    pub fn push(&mut self, tick: u64, slot: u32, payload: &[u8]) {
        self.rows.push(Row { tick, slot, len: payload.len() as u32 });
        self.bytes.extend_from_slice(payload);
    }

    /// Adds the entry whose payload was appended to `bytes` from `start` on.
    #[inline]
    pub fn push_appended(&mut self, tick: u64, slot: u32, start: usize) {
        self.rows.push(Row { tick, slot, len: (self.bytes.len() - start) as u32 });
    }

    /// An upper bound on the entries' size in bytes, both in memory and in a decoded section. It leaves out the
    /// channels' declarations.
    #[inline]
    pub fn weight(&self) -> usize {
        self.bytes.len() + self.rows.len() * ROW_WEIGHT
    }

    /// Removes all entries, and keeps the buffers for reuse.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.bytes.clear();
    }

    /// Each row with its payload.
    pub fn iter(&self) -> impl Iterator<Item = (Row, &[u8])> {
        self.rows.iter().scan(0, |at: &mut usize, row| {
            let start = *at;
            *at += row.len as usize;
            Some((*row, &self.bytes[start..*at]))
        })
    }
}
