//! Records as the tick thread collects them: bytes in one buffer, facts in another.

use crate::{Audience, ChannelSpec};

/// The most that an entry's tick, code, length, place and rank take in a section.
const ROW_WEIGHT: usize = 24;

/// Where entries go. An encoder numbers slots in the order of their declaration.
#[derive(Clone, Debug)]
pub enum Slot {
    /// A channel's records and keyframe parts.
    Channel(ChannelSpec),
    /// An audience's marks.
    Marks(Audience),
}

/// The facts of one entry.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its tick. Keyframe parts take their chunk's first tick instead.
    pub tick: u64,
    /// Its slot.
    pub slot: u32,
    /// Its payload's length.
    pub len: u32,
}

/// Entries in call order.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// One for each entry.
    pub rows: Vec<Row>,
    /// Their payloads, end to end.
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

    /// A bound on both their memory and their decoded size, declarations aside.
    #[inline]
    pub fn weight(&self) -> usize {
        self.bytes.len() + self.rows.len() * ROW_WEIGHT
    }

    /// Empties it and keeps its buffers.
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
