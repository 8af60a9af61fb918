//! Turns collected entries into chunks on a hash chain.
//!
//! Each audience has a lane: its own compression history and channel numbering, which restart with every segment. Lanes
//! share nothing, so that an audience can be withheld from a copy and the others still decode. Lane 0 is the public
//! one.

mod slots;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::Arc,
};

use self::slots::Slots;
use super::{
    Stretch, bounds,
    chunk::{ChunkBuilder, Fields, KeyframeKind, SegmentStart, Tip},
    dictionary::DictionaryBlock,
    entries::{Declarations, Entries, Slot},
    pack::{self, Item, LaneInput, Packer},
    part_mark::PartMark,
    patcher::{self, Patcher},
    preamble::Preamble,
    stream::Compressor,
    transform,
    wire::Reader,
};
use crate::{
    Audience, Digest, Gap, Mark, SecretKey, limits,
    mark::{put_mark, read_mark},
};

/// A keyframe of fewer bytes is never compressed against a dictionary.
pub const PATCHED_KEYFRAME_BYTES_MIN: usize = patcher::KEYFRAME_BYTES_MIN;
/// A segment ends at this [`Entries::weight`] of records, which bounds a reader's memory and the work of a seek.
const SEGMENT_WEIGHT: usize = 8 << 20;
/// The packer's buffers are freed once a large keyframe has grown them past this size.
const KEPT_BUFFER_BYTES: usize = 1 << 20;
/// The most bytes that a chunk takes beside its sections.
const FIELDS_BYTES: usize = 256;

/// What goes into one chunk. The caller keeps it within the format's limits.
pub struct ChunkInput<'a> {
    /// The chunk's first tick.
    pub first_tick: u64,
    /// The chunk's last tick.
    pub last_tick: u64,
    /// Whether the last tick continues in the next chunk.
    pub continues: bool,
    /// The server's clock at the first tick, in milliseconds since 1970.
    pub wall_ms: u64,
    /// The records that were lost on the chunk's ticks.
    pub gaps: &'a [Gap],
    /// The keyframe of the first tick, if any. It has at least one part.
    pub keyframe: Option<(KeyframeKind, &'a Entries)>,
    /// The chunk's records and marks.
    pub entries: &'a Entries,
    /// A part mark to add after the entries.
    pub part: Option<PartMark>,
}

/// An encoded chunk, which can be written to any demo of its recording.
#[derive(Debug)]
pub struct EncodedChunk {
    /// The chunk's whole block.
    pub block: Vec<u8>,
    /// The chunk's ticks, flags and gaps.
    pub fields: Fields,
    /// Whether the chunk before has the beginning of this one's first tick.
    pub starts_mid_tick: bool,
    /// The chain's link after the chunk.
    pub link: Digest,
    /// The chunk's public marks, for the index.
    pub marks: Vec<Mark>,
    /// The bytes that the chunk adds to the seal of a redacted copy, which lists each segment's withheld audiences.
    pub withheld_bytes: usize,
    /// The dictionary that the chunk's keyframe is compressed against.
    pub dictionary: Option<Arc<DictionaryBlock>>,
}

impl EncodedChunk {
    /// The dictionary block to write before this chunk, unless the demo has it already. `last` is the hash of the
    /// demo's last dictionary, and is updated.
    pub fn dictionary_after(&self, last: &mut Option<Digest>) -> Option<&[u8]> {
        let dictionary = self.dictionary.as_ref()?;
        (last.replace(dictionary.hash) != Some(dictionary.hash)).then_some(&dictionary.bytes)
    }
}

/// One audience's compression history and channel numbering.
#[derive(Default)]
struct Lane {
    main: Compressor,
    bulk: Compressor,
    channel_count: u32,
}

/// Encodes one recording's chunks, and keeps the end of its hash chain.
pub struct ChunkEncoder {
    preamble: Arc<Preamble>,
    key: Option<SecretKey>,
    level: Option<i32>,
    tip: Tip,
    first_tick: Option<u64>,
    slots: Slots,
    /// The open segment's lanes, and then spare ones from the segment before.
    lanes: Vec<Lane>,
    /// The lane of each audience in the open segment.
    lane_numbers: BTreeMap<Audience, usize>,
    patcher: Patcher,
    packer: Packer,
    segment_chunks: usize,
    segment_weight: usize,
}

impl ChunkEncoder {
    /// Starts a chain. `level` is the zstd level, or `None` to store records as they are.
    pub fn new(preamble: Arc<Preamble>, key: Option<SecretKey>, level: Option<i32>) -> Self {
        Self {
            tip: Tip { link: preamble.root, last_tick: 0, continues: false },
            preamble,
            key,
            level,
            first_tick: None,
            slots: Slots::default(),
            lanes: vec![Lane::default()],
            lane_numbers: BTreeMap::from([(Audience::PUBLIC, 0)]),
            patcher: Patcher::default(),
            packer: Packer::default(),
            segment_chunks: 0,
            segment_weight: 0,
        }
    }

    /// Takes the next chunk's declarations, and leaves their list empty.
    pub fn declare(&mut self, declared: &mut Declarations) {
        self.slots.declare(declared);
    }

    /// The most bytes that the next chunk takes, if its records and keyframe have these weights.
    pub fn bytes_max(&self, records_weight: usize, keyframe_weight: usize) -> usize {
        let records = if self.level.is_some() { transform::stored_bytes_max(records_weight) } else { records_weight };
        // The last term allows for zstd growing data that does not compress.
        FIELDS_BYTES + self.slots.overhead_bytes + records + keyframe_weight + (records + keyframe_weight) / 128
    }

    /// The dictionary that the next keyframe may name.
    pub fn dictionary(&self) -> Option<&DictionaryBlock> {
        self.patcher.dictionary()
    }

    /// Makes the next large keyframe a new dictionary. A new file must store a dictionary anyway, and a fresh one gives
    /// smaller patches.
    pub fn renew_dictionary(&mut self) {
        self.patcher.forget();
    }

    /// The whole chain so far.
    pub fn stretch(&self) -> Stretch {
        let ticks = self.first_tick.map(|first| first..=self.tip.last_tick);
        Stretch { start_link: self.preamble.root, end_link: self.tip.link, ticks }
    }

    /// Encodes the next chunk. It starts a segment if `new_segment` asks for one or the format needs one.
    ///
    /// After an error the chain cannot continue.
    pub fn encode(&mut self, input: &ChunkInput<'_>, new_segment: bool) -> io::Result<EncodedChunk> {
        let new_segment = new_segment
            || input.keyframe.is_some()
            || self.first_tick.is_none()
            || self.segment_chunks == bounds::SEGMENT_CHUNKS
            || self.segment_weight + input.entries.weight() > SEGMENT_WEIGHT
            || !self.has_room_for_new_slots();
        if new_segment {
            self.restart()?;
        }
        self.first_tick.get_or_insert(input.first_tick);
        self.segment_chunks += 1;
        self.segment_weight += input.entries.weight();

        let keyframe = input.keyframe.map(|(kind, _)| kind);
        let earlier_lanes = self.lane_numbers.len();
        let mut part_payload = Vec::new();
        let mut inputs = self.split_by_lane(input);
        if let Some(part) = input.part {
            put_mark(&mut part_payload, &part.to_mark());
            // As the chunk's last entry, it changes no other entry's place. A mark has no use for a model.
            let tick = input.last_tick;
            let place = inputs[0].items.len() as u32;
            inputs[0].items.push(Item { tick, code: pack::MARK, model: 0, place, rank: 0, payload: &part_payload });
        }
        let new_audiences = self.lane_numbers.iter().filter(|(_, lane)| **lane >= earlier_lanes);
        let withheld_bytes = new_audiences.map(|(audience, _)| 1 + audience.label().len()).sum();
        let dictionary = keyframe.map_or(Ok(None), |kind| self.patch(&mut inputs[0], kind))?;
        let named = dictionary.as_ref().map(|dictionary| dictionary.hash);
        let start = SegmentStart { previous: self.tip.link, wall_ms: input.wall_ms, keyframe, dictionary: named };
        let fields = Fields {
            start: new_segment.then_some(start),
            first_tick: input.first_tick,
            last_tick: input.last_tick,
            continues: input.continues,
            gaps: input.gaps.to_vec(),
        };
        // A transform can grow its input, and the largest chunks leave no room for that within a segment's limits.
        let transforms = self.level.is_some() && input.entries.weight() <= SEGMENT_WEIGHT;
        let mut builder = ChunkBuilder::new(&self.preamble.root, &self.tip, &fields);
        for (audience, &number) in self.lane_numbers.iter().filter(|(_, number)| !inputs[**number].items.is_empty()) {
            let (lane_input, lane, packer) = (&inputs[number], &mut self.lanes[number], &mut self.packer);
            packer.pack(
                lane_input,
                input.first_tick,
                audience.is_public(),
                transforms.then_some(&mut self.slots.models),
            );
            let bulk = (!packer.bulk.is_empty()).then(|| lane.bulk.store(&packer.bulk, self.level)).transpose()?;
            builder = builder.section(audience, lane.main.store(&packer.main, self.level)?, bulk)?;
        }
        let (block, link) = builder.finish(self.key.as_ref());
        let starts_mid_tick = self.tip.continues;
        self.tip = fields.tip(link);
        if self.packer.capacity() > KEPT_BUFFER_BYTES {
            self.packer = Packer::default();
        }
        Ok(EncodedChunk {
            block,
            fields,
            starts_mid_tick,
            link,
            marks: public_marks(&inputs[0].items)?,
            withheld_bytes,
            dictionary,
        })
    }

    /// Whether the open segment has room for the channels and audiences that the next chunk adds to it.
    fn has_room_for_new_slots(&self) -> bool {
        let mut channel_count: usize = self.lanes.iter().map(|lane| lane.channel_count as usize).sum();
        let mut new_audiences = BTreeSet::new();
        for slot in self.slots.new_to_segment() {
            channel_count += usize::from(matches!(slot, Slot::Channel(_)));
            if !self.lane_numbers.contains_key(slot.audience()) {
                new_audiences.insert(slot.audience());
            }
        }
        channel_count <= limits::CHANNELS && self.lane_numbers.len() + new_audiences.len() <= limits::AUDIENCES
    }

    /// Compresses a large keyframe's public parts against a dictionary, and returns that dictionary.
    fn patch(&mut self, public: &mut LaneInput<'_>, kind: KeyframeKind) -> io::Result<Option<Arc<DictionaryBlock>>> {
        let parts = public.patchable();
        let is_large = parts.iter().map(|part| part.len()).sum::<usize>() >= patcher::KEYFRAME_BYTES_MIN;
        let Some(level) = self.level.filter(|_| is_large) else { return Ok(None) };
        let Some(patch) = self.patcher.patch(parts.concat(), kind == KeyframeKind::Reset, level)? else {
            return Ok(None);
        };
        public.patch = Some(patch.frame);
        Ok(Some(patch.dictionary))
    }

    /// Forgets all history, for a new segment.
    fn restart(&mut self) -> io::Result<()> {
        self.segment_chunks = 0;
        self.segment_weight = 0;
        self.slots.restart();
        // zstd contexts are large and costly to make, so as many are kept as the ending segment used.
        self.lanes.truncate(self.lane_numbers.len());
        self.lane_numbers.retain(|audience, _| audience.is_public());
        for lane in &mut self.lanes {
            lane.channel_count = 0;
            lane.main.restart()?;
            lane.bulk.restart()?;
        }
        Ok(())
    }

    /// Splits the entries by lane. Each gets a place and a rank, from which a reader restores the order across lanes.
    fn split_by_lane<'a>(&mut self, input: &ChunkInput<'a>) -> Vec<LaneInput<'a>> {
        let mut inputs: Vec<LaneInput<'a>> = self.lanes.iter().map(|_| LaneInput::default()).collect();
        inputs[0].items.reserve(input.entries.rows.len());
        let parts = input.keyframe.iter().flat_map(|(_, parts)| parts.iter()).map(|entry| (entry, true));
        let mut last_private = None;
        for ((row, payload), keyframe) in parts.chain(input.entries.iter().map(|entry| (entry, false))) {
            let tick = if keyframe { input.first_tick } else { row.tick };
            let place = inputs[0].items.len() as u32;
            let index = self.slots.index(row.slot);
            let state = &mut self.slots.states[index];
            // An audience gets its lane when a segment first uses it.
            let lane = *state.lane.get_or_insert_with(|| {
                let next_lane = self.lane_numbers.len();
                let lane = *self.lane_numbers.entry(state.slot.audience().clone()).or_insert(next_lane);
                if lane == self.lanes.len() {
                    self.lanes.push(Lane::default());
                    inputs.push(LaneInput::default());
                }
                lane
            });
            let lane_input = &mut inputs[lane];
            let code = match &state.slot {
                Slot::Marks(_) => pack::MARK,
                Slot::Channel(channel) => {
                    // A channel gets its number, and is declared, when a segment first uses it.
                    let number = *state.number.get_or_insert_with(|| {
                        let count = &mut self.lanes[lane].channel_count;
                        lane_input.declared.push(channel.clone());
                        *count += 1;
                        *count - 1
                    });
                    pack::code(number, keyframe)
                }
            };
            // Among non-public entries with the same place and tick, the rank rises at each change of lane.
            let mut rank = 0;
            if lane != 0 {
                if let Some((at, last_lane, last_rank)) = last_private
                    && at == (place, tick)
                {
                    rank = last_rank + u32::from(last_lane != lane);
                }
                last_private = Some(((place, tick), lane, rank));
            }
            lane_input.items.push(Item { tick, code, model: index as u32, place, rank, payload });
        }
        inputs
    }
}

fn public_marks(items: &[Item<'_>]) -> io::Result<Vec<Mark>> {
    let marks = items.iter().filter(|item| item.code == pack::MARK);
    let marks = marks.map(|item| read_mark(&mut Reader::new(item.payload), item.tick, &Audience::PUBLIC));
    marks.collect::<Result<_, _>>().map_err(|fault| io::Error::other(fault.message))
}
