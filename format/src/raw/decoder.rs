//! Turns a segment's chunks back into entries, in the order of recording.

use std::{collections::BTreeMap, ops::Range};

use super::{
    Fault, bounds,
    chunk::Chunk,
    section::{Content, Section},
    stream::Inflater,
    unpack::{Allowance, Unpacked, unpack},
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Mark, limits, mark::read_mark};

/// What an entry is.
#[derive(Clone, Debug)]
pub enum Body {
    /// A record or keyframe part: its group, and where its payload lies in that group's buffer.
    Record(u32, Range<u32>),
    /// The mark with this number.
    Mark(u32),
}

/// A record, keyframe part or mark.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its tick.
    pub tick: u64,
    /// What it is.
    pub body: Body,
}

/// The records, or the keyframe parts, of one channel in one chunk.
#[derive(Debug)]
pub struct Group {
    /// The channel.
    pub channel: ChannelSpec,
    /// They are keyframe parts.
    pub keyframe: bool,
    /// Which buffer holds their payloads.
    pub buffer: usize,
}

/// A chunk's marks, and its records on the channels that were wanted.
#[derive(Debug, Default)]
pub struct DecodedChunk {
    /// In the order of recording.
    pub entries: Vec<Entry>,
    /// What records refer to.
    pub groups: Vec<Group>,
    /// What marks refer to, of all audiences.
    pub marks: Vec<Mark>,
    /// What groups refer to.
    pub buffers: Vec<Vec<u8>>,
}

/// One audience's history in the segment.
#[derive(Default)]
struct Lane {
    main: Inflater,
    bulk: Inflater,
    channels: Vec<ChannelSpec>,
    /// The chunk and section numbers of bulk pieces that nobody has wanted so far.
    skipped_bulk: Vec<(usize, usize)>,
}

/// Where an entry sorts: place, non-public first, tick, rank.
type OrderKey = (u32, bool, u64, u32);

/// What the order rules need to know of an entry, and the entry if it is wanted.
struct Placed {
    key: OrderKey,
    keyframe: bool,
    body: Option<Body>,
}

/// Decodes the chunks of a segment in order. They must have passed their hashes and the segment's rules.
pub struct ChunkDecoder {
    lanes: BTreeMap<Audience, Lane>,
    allowance: Allowance,
    next_chunk: usize,
}

/// How a decoder reads bulk streams.
#[derive(Clone, Copy)]
pub enum Bulk<'a> {
    /// Decode them all. The caller has checked their hashes.
    Checked,
    /// Hash and decode them only once a channel in them is wanted. This gives the segment's chunks and their bodies by
    /// number, to catch up on the history.
    Lazy(&'a dyn Fn(usize) -> (&'a Chunk, &'a [u8])),
    /// Leave out every record in them.
    Skip,
}

impl Default for ChunkDecoder {
    fn default() -> Self {
        let allowance = Allowance { channels: limits::CHANNELS, entries: bounds::SEGMENT_ENTRIES };
        Self { lanes: BTreeMap::new(), allowance, next_chunk: 0 }
    }
}

impl ChunkDecoder {
    /// Decodes the next chunk of a segment, or the first of any.
    ///
    /// After an error, only a segment's first chunk can follow.
    pub fn decode(
        &mut self,
        chunk: &Chunk,
        body: &[u8],
        bulk: Bulk<'_>,
        wanted: &dyn Fn(&ChannelSpec) -> bool,
    ) -> Result<DecodedChunk, Fault> {
        if chunk.fields.start.is_some() {
            self.restart();
        }
        let mut decoded = DecodedChunk::default();
        let mut placed = Vec::new();
        let mut public_count = 0;
        for (number, section) in chunk.sections.iter().enumerate() {
            let Some(content) = &section.content else { continue };
            let lane = self.lanes.entry(section.audience.clone()).or_default();
            let main = lane.main.load(&body[content.main.stored.clone()], content.main.inflated_len)?;
            let layout = unpack(&main, &chunk.fields, &section.audience, &mut lane.channels, &mut self.allowance)?;
            let declared_bulk = content.bulk.as_ref().map(|(piece, _)| piece.decoded_len());
            Fault::unless(layout.bulk_len == declared_bulk, "a bulk stream does not match its payloads' lengths")?;
            if section.audience.is_public() {
                public_count = layout.cells.len();
            }

            let groups = lane.select(&layout, &mut decoded, |channel, in_bulk| {
                wanted(channel) && !(in_bulk && matches!(bulk, Bulk::Skip))
            });
            let needs_bulk = layout.groups.iter().zip(&groups).any(|(group, kept)| group.in_bulk && kept.is_some());
            let bulk_bytes = lane.load_bulk(section, body, bulk, needs_bulk, (self.next_chunk, number))?;
            place(&layout, &groups, &main, &section.audience, &mut decoded.marks, &mut placed)?;
            decoded.buffers.extend([main, bulk_bytes]);
        }
        self.next_chunk += 1;
        if chunk.sections.iter().any(|section| !section.audience.is_public()) {
            placed.sort_by_key(|entry| entry.key);
        }
        check_order(chunk, &placed, public_count)?;
        let entries = placed.into_iter().filter_map(|entry| Some(Entry { tick: entry.key.2, body: entry.body? }));
        decoded.entries = entries.collect();
        Ok(decoded)
    }

    fn restart(&mut self) {
        // Contexts are costly to make, so lanes are kept, but never more than one segment could need.
        let mut lanes = std::mem::take(self).lanes;
        if lanes.len() > limits::AUDIENCES {
            lanes.clear();
        }
        for lane in lanes.values_mut() {
            lane.main.restart();
            lane.bulk.restart();
            lane.channels.clear();
            lane.skipped_bulk.clear();
        }
        self.lanes = lanes;
    }
}

impl Lane {
    /// Adds the wanted groups to `decoded`, and gives each group's number there.
    fn select(
        &self,
        layout: &Unpacked,
        decoded: &mut DecodedChunk,
        wanted: impl Fn(&ChannelSpec, bool) -> bool,
    ) -> Vec<Option<u32>> {
        let groups = layout.groups.iter().map(|group| {
            let channel = Some(&self.channels[group.channel?]).filter(|channel| wanted(channel, group.in_bulk))?;
            let buffer = decoded.buffers.len() + usize::from(group.in_bulk);
            decoded.groups.push(Group { channel: channel.clone(), keyframe: group.keyframe, buffer });
            Some(decoded.groups.len() as u32 - 1)
        });
        groups.collect()
    }

    fn load_bulk(
        &mut self,
        section: &Section,
        body: &[u8],
        bulk: Bulk<'_>,
        needed: bool,
        position: (usize, usize),
    ) -> Result<Vec<u8>, Fault> {
        let inflater = &mut self.bulk;
        let mut load = |section: &Section, body: &[u8]| match &section.content {
            Some(Content { bulk: Some((piece, _)), .. }) => {
                inflater.load(&body[piece.stored.clone()], piece.inflated_len)
            }
            _ => Ok(Vec::new()),
        };
        match bulk {
            Bulk::Checked => load(section, body),
            Bulk::Lazy(chunk_at) if needed => {
                for (chunk_number, section_number) in self.skipped_bulk.drain(..) {
                    let (chunk, body) = chunk_at(chunk_number);
                    chunk.sections[section_number].check_bulk(body)?;
                    load(&chunk.sections[section_number], body)?;
                }
                section.check_bulk(body)?;
                load(section, body)
            }
            Bulk::Lazy(_) => {
                self.skipped_bulk.push(position);
                Ok(Vec::new())
            }
            Bulk::Skip => Ok(Vec::new()),
        }
    }
}

/// Gives each of a section's entries its sort key, and reads its marks.
fn place(
    layout: &Unpacked,
    kept_groups: &[Option<u32>],
    main: &[u8],
    audience: &Audience,
    marks: &mut Vec<Mark>,
    placed: &mut Vec<Placed>,
) -> Result<(), Fault> {
    placed.reserve(layout.cells.len());
    for (number, cell) in layout.cells.iter().enumerate() {
        let group = &layout.groups[cell.group as usize];
        let base = if group.in_bulk { 0 } else { layout.payloads_at };
        let payload = base + cell.payload.start..base + cell.payload.end;
        let body = if group.channel.is_some() {
            kept_groups[cell.group as usize].map(|group| Body::Record(group, payload))
        } else {
            let mut reader = Reader::new(&main[payload.start as usize..payload.end as usize]);
            marks.push(read_mark(&mut reader, cell.tick, audience)?);
            reader.finish()?;
            Some(Body::Mark(marks.len() as u32 - 1))
        };
        let (place, rank) = layout.places.get(number).copied().unwrap_or((number as u32, 0));
        placed.push(Placed { key: (place, audience.is_public(), cell.tick, rank), keyframe: group.keyframe, body });
    }
    Ok(())
}

fn check_order(chunk: &Chunk, placed: &[Placed], public_count: usize) -> Result<(), Fault> {
    let in_order = placed.is_sorted_by_key(|entry| entry.key.2)
        && placed.last().is_none_or(|entry| entry.key.0 as usize <= public_count);
    Fault::unless(in_order, "a chunk's records are out of order")?;
    let flagged = chunk.fields.keyframe().is_some();
    let leads = |entry: &&Placed| flagged && entry.keyframe && entry.key.2 == chunk.fields.first_tick;
    let parts = placed.iter().take_while(leads).count();
    Fault::unless(placed[parts..].iter().all(|entry| !entry.keyframe), "a keyframe part is out of place")?;
    let withholds = chunk.stub || chunk.sections.iter().any(|section| section.content.is_none());
    Fault::unless(!flagged || parts > 0 || withholds, "a keyframe has no parts")
}
