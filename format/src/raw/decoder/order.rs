//! Merges a chunk's sections into the order of recording, and checks that order's rules.
//!
//! A public section says nothing of other audiences. So each non-public entry stores its place, which is the number of
//! public entries before it, and its rank among the non-public entries with the same place and tick.

use super::Entry;
use crate::{
    Audience,
    raw::{Fault, chunk::Chunk, unpack::Layout},
};

/// An entry's sort key: its place, whether it is public (non-public sorts first), its tick and its rank.
type OrderKey = (u32, bool, u64, u32);

struct Placed {
    key: OrderKey,
    keyframe: bool,
    /// The entry's index among the wanted entries of all sections; `None` if it is filtered out.
    wanted: Option<u32>,
}

pub(super) struct Order<'a> {
    chunk: &'a Chunk,
    /// Whether the chunk has a non-public section. Most have none, and are then in order already.
    mixed: bool,
    placed: Vec<Placed>,
    public_count: usize,
    wanted_count: u32,
}

impl<'a> Order<'a> {
    pub fn new(chunk: &'a Chunk) -> Self {
        let mixed = chunk.sections.iter().any(|section| !section.audience.is_public());
        Self { chunk, mixed, placed: Vec::new(), public_count: 0, wanted_count: 0 }
    }

    /// Adds the next section. `wanted` says which of its groups, by index, the reader keeps.
    pub fn add(&mut self, layout: &Layout, audience: &Audience, wanted: impl Fn(usize) -> bool) {
        if audience.is_public() {
            self.public_count = layout.entries.len();
        }
        // Without other audiences or keyframe parts, there is nothing to sort or check.
        if !self.mixed && !layout.groups.iter().any(|group| group.keyframe) {
            return;
        }
        self.placed.reserve(layout.entries.len());
        for (number, entry) in layout.entries.iter().enumerate() {
            let (place, rank) = layout.places.get(number).copied().unwrap_or((number as u32, 0));
            let wanted = wanted(entry.group as usize).then_some(self.wanted_count);
            self.wanted_count += u32::from(wanted.is_some());
            let keyframe = layout.groups[entry.group as usize].keyframe;
            self.placed.push(Placed { key: (place, audience.is_public(), entry.tick, rank), keyframe, wanted });
        }
    }

    /// Puts the sections' wanted `entries` in order.
    pub fn finish(mut self, entries: &mut Vec<Entry>) -> Result<(), Fault> {
        if self.mixed {
            self.placed.sort_by_key(|entry| entry.key);
            *entries = self.placed.iter().filter_map(|entry| Some(entries[entry.wanted? as usize].clone())).collect();
        }
        let Self { chunk, placed, public_count, .. } = self;
        let in_order = placed.is_sorted_by_key(|entry| entry.key.2)
            && placed.last().is_none_or(|entry| entry.key.0 as usize <= public_count);
        Fault::unless(in_order, "a chunk's records are out of order")?;
        // Keyframe parts must come first, on the first tick of a chunk that is flagged as a keyframe.
        let flagged = chunk.fields.keyframe().is_some();
        let leads = |entry: &&Placed| flagged && entry.keyframe && entry.key.2 == chunk.fields.first_tick;
        let parts = placed.iter().take_while(leads).count();
        Fault::unless(placed[parts..].iter().all(|entry| !entry.keyframe), "a keyframe part is out of place")?;
        let withholds = chunk.stub || chunk.sections.iter().any(|section| section.content.is_none());
        Fault::unless(!flagged || parts > 0 || withholds, "a keyframe has no parts")
    }
}
