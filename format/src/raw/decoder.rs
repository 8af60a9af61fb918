//! Turns a segment's chunks back into entries, in the order of recording.

mod lane;
mod order;

use std::{collections::BTreeMap, ops::Range};

use self::{lane::Lane, order::Order};
use super::{
    Fault,
    chunk::{Chunk, KeyframeKind},
    dictionary::Dictionary,
    pack::Home,
    transform::Transformer,
    unpack::{Allowance, Layout},
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Mark, limits, mark::read_mark};

/// A record, keyframe part or mark.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its tick.
    pub tick: u64,
    pub(super) group: u32,
    /// Where its payload lies, counted from its group's first.
    pub(super) payload: Range<u32>,
}

/// The group of a decoded mark, whose number is where its payload would start.
const MARKS: u32 = u32::MAX;

impl Entry {
    /// Its number among its chunk's marks, if it is one.
    #[inline]
    pub fn mark(&self) -> Option<usize> {
        (self.group == MARKS).then_some(self.payload.start as usize)
    }
}

/// The records, or the keyframe parts, of one channel in one chunk.
#[derive(Debug)]
pub struct Group {
    /// The channel.
    pub channel: ChannelSpec,
    /// They are keyframe parts.
    pub keyframe: bool,
    /// Which buffer holds their payloads, and from where on.
    buffer: u32,
    start: u32,
}

/// A chunk's marks, and its records on the channels that were wanted.
#[derive(Debug, Default)]
pub struct DecodedChunk {
    /// In the order of recording.
    pub entries: Vec<Entry>,
    /// The marks of all audiences.
    pub marks: Vec<Mark>,
    /// The keyframe that the chunk starts with.
    pub keyframe: Option<KeyframeKind>,
    groups: Vec<Group>,
    buffers: Vec<Vec<u8>>,
}

impl DecodedChunk {
    /// The group of one of its entries that is no mark.
    #[inline]
    pub fn group(&self, entry: &Entry) -> &Group {
        &self.groups[entry.group as usize]
    }

    /// The payload of one of its entries that is no mark.
    #[inline]
    pub fn payload(&self, entry: &Entry) -> &[u8] {
        let group = self.group(entry);
        payload(&self.buffers[group.buffer as usize], group.start, entry)
    }
}

/// How a decoder reads bulk streams.
#[derive(Clone, Copy)]
pub enum Bulk<'a> {
    /// Decode them all. The caller has checked their hashes.
    Checked,
    /// Hash and decode them only once a channel in them is wanted. This gives the segment's chunks and their bodies by
    /// number, to catch up on the history.
    Lazy(&'a dyn Fn(usize) -> (&'a Chunk, &'a [u8])),
    /// No channel is wanted, so pass them over.
    Skip,
}

/// What a reader wants of a chunk. The channels stay the same through a segment, since transforms have a history.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Whether a channel's records and keyframe parts are wanted.
    pub channels: &'a dyn Fn(&ChannelSpec) -> bool,
    /// How to get at the bulk streams.
    pub bulk: Bulk<'a>,
    /// The last dictionary before the chunk. Without one, the keyframe parts that need it are left out.
    pub dictionary: Option<&'a Dictionary>,
}

/// Decodes the chunks of a segment in order. They must have passed their hashes and the segment's rules.
#[derive(Default)]
pub struct ChunkDecoder {
    lanes: BTreeMap<Audience, Lane>,
    allowance: Allowance,
    next_chunk: usize,
    layout: Layout,
    transformer: Transformer,
    /// What becomes of each of the layout's groups.
    fates: Vec<Fate>,
}

#[derive(Clone, Copy)]
enum Fate {
    Unwanted,
    /// Marks, which start here in the main stream.
    Marks(u32),
    /// It is this group of the decoded chunk.
    Kept(u32),
}

impl ChunkDecoder {
    /// Decodes the next chunk of a segment, or the first of any.
    ///
    /// After an error, only a segment's first chunk can follow.
    pub fn decode(&mut self, chunk: &Chunk, body: &[u8], request: Request<'_>) -> Result<DecodedChunk, Fault> {
        if chunk.fields.start.is_some() {
            self.restart();
        }
        let mut decoded = DecodedChunk { keyframe: chunk.fields.keyframe(), ..DecodedChunk::default() };
        let mut order = Order::new(chunk);
        for (number, section) in chunk.sections.iter().enumerate().filter(|(_, section)| section.content.is_some()) {
            let main = self.decode_payloads(chunk, number, body, request, &mut decoded)?;
            order.add(&self.layout, &section.audience, |group| !matches!(self.fates[group], Fate::Unwanted));
            self.add_entries(main, &section.audience, &mut decoded)?;
        }
        self.next_chunk += 1;
        order.finish(&mut decoded.entries)?;
        Ok(decoded)
    }

    fn restart(&mut self) {
        (self.allowance, self.next_chunk) = (Allowance::default(), 0);
        // Contexts are costly to make, so lanes are kept, but never more than one segment could need.
        if self.lanes.len() > limits::AUDIENCES {
            self.lanes.clear();
        }
        self.lanes.values_mut().for_each(Lane::restart);
    }

    /// Reads a section's layout, adds its wanted groups and their buffers, and says which buffer is its main stream.
    fn decode_payloads(
        &mut self,
        chunk: &Chunk,
        number: usize,
        body: &[u8],
        request: Request<'_>,
        decoded: &mut DecodedChunk,
    ) -> Result<usize, Fault> {
        let Self { layout, fates, .. } = self;
        let section = &chunk.sections[number];
        let lane = self.lanes.entry(section.audience.clone()).or_default();
        let main = lane.load_main(section, body)?;
        layout.read(&main, &chunk.fields, &section.audience, &mut lane.channels, &mut self.allowance)?;
        let declared_bulk = section.bulk().map(|piece| piece.decoded_len());
        Fault::unless(layout.len(Home::Bulk) == declared_bulk, "a bulk stream does not match its payloads' lengths")?;

        fates.clear();
        decoded.groups.reserve(layout.groups.len());
        let mut needed = [false; 3];
        for group in &layout.groups {
            let reachable = group.home != Home::Patch || request.dictionary.is_some();
            let start = group.stored.start + if group.home == Home::Main { layout.payloads_at } else { 0 };
            fates.push(match group.channel.map(|channel| &lane.channels[channel]) {
                None => Fate::Marks(start as u32),
                Some(channel) if reachable && (request.channels)(channel) => {
                    needed[group.home as usize] = true;
                    let (buffer, start) = (decoded.buffers.len() as u32 + group.home as u32, start as u32);
                    decoded.groups.push(Group { channel: channel.clone(), keyframe: group.keyframe, buffer, start });
                    Fate::Kept(decoded.groups.len() as u32 - 1)
                }
                Some(_) => Fate::Unwanted,
            });
        }
        let bulk =
            lane.load_bulk(section, body, request.bulk, needed[Home::Bulk as usize], (self.next_chunk, number))?;
        let mut patched = Vec::new();
        if let Some((dictionary, named)) = request.dictionary.zip(chunk.fields.dictionary())
            && needed[Home::Patch as usize]
        {
            let patch = &main[layout.payloads_at + layout.len(Home::Main).unwrap_or(0)..];
            patched = dictionary.expand(&named, patch, layout.len(Home::Patch).unwrap_or(0))?;
        }
        let main_number = decoded.buffers.len();
        decoded.buffers.reserve(3 + layout.groups.len());
        decoded.buffers.extend([main, bulk, patched]);

        for (group, fate) in layout.groups.iter().zip(fates) {
            let (Some(plan), Some(channel), Fate::Kept(kept)) = (group.plan, group.channel, fate) else {
                continue;
            };
            let Group { buffer, start, .. } = &mut decoded.groups[*kept as usize];
            let stored = &decoded.buffers[*buffer as usize][*start as usize..][..group.stored.len()];
            let payloads = self.transformer.undo(plan, lane.past(channel), layout.records(group), stored)?;
            (*buffer, *start) = (decoded.buffers.len() as u32, 0);
            decoded.buffers.push(payloads);
        }
        Ok(main_number)
    }

    /// Adds the section's marks and wanted entries, in its own order.
    fn add_entries(&mut self, main: usize, audience: &Audience, decoded: &mut DecodedChunk) -> Result<(), Fault> {
        let DecodedChunk { entries, marks, buffers, .. } = decoded;
        let cells = &mut self.layout.cells;
        if main == 0 && self.fates.iter().all(|fate| matches!(fate, Fate::Kept(_))) {
            // The usual case, in which the groups keep their numbers.
            std::mem::swap(entries, cells);
            return Ok(());
        }
        for cell in cells {
            match self.fates[cell.group as usize] {
                Fate::Kept(group) => entries.push(Entry { group, ..cell.clone() }),
                Fate::Unwanted => {}
                Fate::Marks(start) => {
                    let mut reader = Reader::new(payload(&buffers[main], start, cell));
                    entries.push(Entry { tick: cell.tick, group: MARKS, payload: marks.len() as u32..0 });
                    marks.push(read_mark(&mut reader, cell.tick, audience)?);
                    reader.finish()?;
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn payload<'a>(buffer: &'a [u8], group_start: u32, entry: &Entry) -> &'a [u8] {
    &buffer[(group_start + entry.payload.start) as usize..(group_start + entry.payload.end) as usize]
}
