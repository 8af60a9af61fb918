//! Turns a segment's chunks back into entries, in the order of recording.
//!
//! Compression, channel numbers and transforms all carry history from one chunk to the next, so a segment must be
//! decoded from its first chunk on. Each audience has its own history, called its lane.

mod lane;
mod order;

use std::{collections::BTreeMap, ops::Range};

use self::{lane::Lane, order::Order};
use super::{
    Fault,
    chunk::{Chunk, KeyframeKind},
    dictionary::Dictionary,
    pack::Location,
    part_mark::PartMark,
    transform::Transformer,
    unpack::{Layout, Quota},
    wire::Reader,
};
use crate::{Audience, ChannelSpec, Mark, limits, mark::read_mark};

/// A record, keyframe part or mark.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The entry's tick.
    pub tick: u64,
    /// The index of the entry's group, or [`MARKS`].
    pub(super) group: u32,
    /// Where the payload lies, relative to the start of its group's payloads.
    pub(super) payload: Range<u32>,
}

/// The `group` of a decoded mark. Such an entry's `payload.start` is its index in [`DecodedChunk::marks`].
const MARKS: u32 = u32::MAX;

impl Entry {
    /// The entry's index in [`DecodedChunk::marks`], if it is a mark.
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
    /// Whether the group holds keyframe parts, and not records.
    pub keyframe: bool,
    /// The index of the buffer that holds the group's payloads.
    buffer: u32,
    /// Where the payloads start in that buffer.
    start: u32,
}

/// A chunk's marks, and its records on the channels that were wanted.
#[derive(Debug, Default)]
pub struct DecodedChunk {
    /// The records, keyframe parts and marks, in the order of recording.
    pub entries: Vec<Entry>,
    /// The marks of all audiences.
    pub marks: Vec<Mark>,
    /// The keyframe that the chunk starts with.
    pub keyframe: Option<KeyframeKind>,
    groups: Vec<Group>,
    buffers: Vec<Vec<u8>>,
}

impl DecodedChunk {
    /// A chunk that holds only this record or keyframe part.
    pub fn of_one(tick: u64, channel: ChannelSpec, keyframe: bool, payload: Vec<u8>) -> Self {
        Self {
            entries: vec![Entry { tick, group: 0, payload: 0..u32::try_from(payload.len()).unwrap_or(u32::MAX) }],
            groups: vec![Group { channel, keyframe, buffer: 0, start: 0 }],
            buffers: vec![payload],
            ..Self::default()
        }
    }

    /// The group of one of the chunk's entries, which must not be a mark.
    #[inline]
    pub fn group(&self, entry: &Entry) -> &Group {
        &self.groups[entry.group as usize]
    }

    /// The payload of one of the chunk's entries, which must not be a mark.
    #[inline]
    pub fn payload(&self, entry: &Entry) -> &[u8] {
        let group = self.group(entry);
        payload(&self.buffers[group.buffer as usize], group.start, entry)
    }
}

/// How a decoder reads bulk streams.
#[derive(Clone, Copy)]
pub enum Bulk<'a> {
    /// Decode every bulk stream. The caller has checked their hashes.
    Checked,
    /// Hash and decode a bulk stream only once a channel in it is wanted. The function returns an earlier chunk of the
    /// segment and its body by number, since the pieces that were skipped must then be decompressed first.
    Lazy(&'a dyn Fn(usize) -> (&'a Chunk, &'a [u8])),
    /// No channel is wanted, so skip the bulk streams.
    Skip,
}

/// What a reader wants of a chunk. `channels` must stay the same through a segment, since transforms have a history.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Whether a channel's records and keyframe parts are wanted.
    pub channels: &'a dyn Fn(&ChannelSpec) -> bool,
    /// How to get at the bulk streams.
    pub bulk: Bulk<'a>,
    /// The last dictionary before the chunk. Without one, the keyframe parts that need it are left out.
    pub dictionary: Option<&'a Dictionary>,
}

/// Whether `dictionary` holds nothing but the keyframe of this chunk, which names it. The caller must have checked the
/// chunk's hashes and the segment's rules.
pub fn is_own_dictionary(chunk: &Chunk, body: &[u8], dictionary: &Dictionary) -> Result<bool, Fault> {
    let Some(named) = chunk.fields.dictionary() else { return Ok(false) };
    let request = Request { channels: &|_| true, bulk: Bulk::Checked, dictionary: Some(dictionary) };
    let decoded = ChunkDecoder::default().decode(chunk, body, request)?;
    // One of the buffers is the expanded patch, which has the parts in the order that a dictionary has them.
    let content = dictionary.content(&named)?;
    Ok(decoded.buffers.iter().any(|buffer| buffer == content))
}

/// Decodes the chunks of a segment in order. The caller must have checked their hashes and the segment's rules.
#[derive(Default)]
pub struct ChunkDecoder {
    lanes: BTreeMap<Audience, Lane>,
    quota: Quota,
    /// The number, within the segment, of the chunk that comes next.
    next_chunk: usize,
    /// The layout of the section that is being decoded.
    layout: Layout,
    transformer: Transformer,
    /// What the decoder does with each of the layout's groups.
    actions: Vec<Action>,
}

/// What the decoder does with one group of a section.
#[derive(Clone, Copy)]
enum Action {
    /// Its channel is filtered out, or it needs a dictionary that is missing.
    Unwanted,
    /// The group holds marks, whose payloads start at this offset in the main stream.
    Marks(u32),
    /// The group is kept, at this index in the decoded chunk's groups.
    Kept(u32),
}

impl ChunkDecoder {
    /// Decodes the next chunk of the current segment, or the first chunk of any segment.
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
            order.add(&self.layout, &section.audience, |group| !matches!(self.actions[group], Action::Unwanted));
            self.add_entries(main, &section.audience, &mut decoded)?;
        }
        self.next_chunk += 1;
        order.finish(&mut decoded.entries)?;
        // A part mark is for the index, and is no entry of the game's.
        let DecodedChunk { entries, marks, .. } = &mut decoded;
        if marks.iter().any(|mark| PartMark::parse(mark).is_some()) {
            entries.retain(|entry| entry.mark().is_none_or(|number| PartMark::parse(&marks[number]).is_none()));
        }
        Ok(decoded)
    }

    /// Forgets all history, for a new segment.
    fn restart(&mut self) {
        self.quota = Quota::default();
        self.next_chunk = 0;
        // zstd contexts are costly to make, so lanes are reused. But a file must not pile up more than a segment can
        // use.
        if self.lanes.len() > limits::AUDIENCES {
            self.lanes.clear();
        }
        self.lanes.values_mut().for_each(Lane::restart);
    }

    /// Reads a section's layout, and adds its wanted groups and their buffers to `decoded`. Returns the index of the
    /// buffer that holds its main stream.
    fn decode_payloads(
        &mut self,
        chunk: &Chunk,
        number: usize,
        body: &[u8],
        request: Request<'_>,
        decoded: &mut DecodedChunk,
    ) -> Result<usize, Fault> {
        let Self { layout, actions, .. } = self;
        let section = &chunk.sections[number];
        let lane = self.lanes.entry(section.audience.clone()).or_default();
        let main = lane.load_main(section, body)?;
        layout.read(&main, &chunk.fields, &section.audience, &mut lane.channels, &mut self.quota)?;
        let bulk_len = section.bulk().map(|piece| piece.decoded_len());
        Fault::unless(layout.len(Location::Bulk) == bulk_len, "a bulk stream does not match its payloads' lengths")?;

        // Choose the groups. Each section adds three buffers, in the order of `Location`: main, bulk and patch.
        actions.clear();
        decoded.groups.reserve(layout.groups.len());
        let mut needed = [false; 3];
        for group in &layout.groups {
            let reachable = group.location != Location::Patch || request.dictionary.is_some();
            let start = group.stored.start + if group.location == Location::Main { layout.payloads_at } else { 0 };
            actions.push(match group.channel.map(|channel| &lane.channels[channel]) {
                None => Action::Marks(start as u32),
                Some(channel) if reachable && (request.channels)(channel) => {
                    needed[group.location as usize] = true;
                    let (buffer, start) = (decoded.buffers.len() as u32 + group.location as u32, start as u32);
                    decoded.groups.push(Group { channel: channel.clone(), keyframe: group.keyframe, buffer, start });
                    Action::Kept(decoded.groups.len() as u32 - 1)
                }
                Some(_) => Action::Unwanted,
            });
        }
        // Decompress the bulk stream and the patch, where they are needed.
        let bulk =
            lane.load_bulk(section, body, request.bulk, needed[Location::Bulk as usize], (self.next_chunk, number))?;
        let mut patched = Vec::new();
        if let Some((dictionary, named)) = request.dictionary.zip(chunk.fields.dictionary())
            && needed[Location::Patch as usize]
        {
            let patch = &main[layout.payloads_at + layout.len(Location::Main).unwrap_or(0)..];
            patched = dictionary.expand(&named, patch, layout.len(Location::Patch).unwrap_or(0))?;
        }
        let main_number = decoded.buffers.len();
        decoded.buffers.reserve(3 + layout.groups.len());
        decoded.buffers.extend([main, bulk, patched]);

        // Undo the transforms. Each transformed group gets a buffer of its own for its payloads.
        for (group, action) in layout.groups.iter().zip(actions) {
            let (Some(plan), Some(channel), Action::Kept(kept)) = (group.plan, group.channel, action) else {
                continue;
            };
            let Group { buffer, start, .. } = &mut decoded.groups[*kept as usize];
            let stored = &decoded.buffers[*buffer as usize][*start as usize..][..group.stored.len()];
            let payloads = self.transformer.undo(plan, lane.history(channel), layout.records(group), stored)?;
            *buffer = decoded.buffers.len() as u32;
            *start = 0;
            decoded.buffers.push(payloads);
        }
        Ok(main_number)
    }

    /// Adds the section's marks and wanted entries to `decoded`, in the section's own order.
    fn add_entries(&mut self, main: usize, audience: &Audience, decoded: &mut DecodedChunk) -> Result<(), Fault> {
        let DecodedChunk { entries, marks, buffers, .. } = decoded;
        let stored_entries = &mut self.layout.entries;
        if main == 0 && self.actions.iter().all(|action| matches!(action, Action::Kept(_))) {
            // The usual case: this is the first section and every group is kept, so the entries need no renumbering.
            std::mem::swap(entries, stored_entries);
            return Ok(());
        }
        for entry in stored_entries {
            match self.actions[entry.group as usize] {
                Action::Kept(group) => entries.push(Entry { group, ..entry.clone() }),
                Action::Unwanted => {}
                Action::Marks(start) => {
                    let mut reader = Reader::new(payload(&buffers[main], start, entry));
                    entries.push(Entry { tick: entry.tick, group: MARKS, payload: marks.len() as u32..0 });
                    marks.push(read_mark(&mut reader, entry.tick, audience)?);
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
