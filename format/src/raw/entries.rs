//! Entries (records, keyframe parts and marks) as the tick thread collects them.
//!
//! Payloads go into one buffer and their ticks, slots and lengths into another, so adding an entry only copies.

use crate::{Audience, ChannelSpec};

/// The most bytes that an entry's tick, code, length, place and rank take in a section.
const ROW_WEIGHT: usize = 24;

/// What an entry is recorded on. An encoder numbers slots in the order of their declaration.
#[derive(Clone, Debug)]
pub enum Slot {
    /// A channel's records and keyframe parts.
    Channel(ChannelSpec),
    /// An audience's marks.
    Marks(Audience),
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
