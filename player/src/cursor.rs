//! Goes through a demo a chunk at a time, holding one segment.

use std::{
    io,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use tickreel_format::{
    ChannelSpec, Gap, GapCause,
    raw::{
        block::HEAD_BYTES,
        chunk::KeyframeKind,
        decoder::{Bulk, ChunkDecoder, DecodedChunk, Request},
        dictionary::Dictionary,
        index::Segment,
    },
};

use crate::{
    ChannelFilter, Demo, Entry, Error, Record, Source, absent,
    activity::Schema,
    loaded::{LastDictionary, Loaded, load},
};

/// Segments that are fetched ahead of the one that plays.
const SEGMENTS_AHEAD: usize = 2;

/// A chunk, decoded.
pub(crate) struct ChunkView {
    pub first_tick: u64,
    pub last_tick: u64,
    pub continues: bool,
    pub keyframe: Option<KeyframeKind>,
    /// Chunks before it are withheld or lost.
    pub after_hole: bool,
    /// Its gaps that have not been taken, last first.
    gaps: Vec<Gap>,
    decoded: Arc<DecodedChunk>,
    taken: usize,
}

impl ChunkView {
    /// Leaves out the break before it if it has a keyframe, since a state that starts here lacks nothing.
    pub fn without_healed_break(mut self) -> Self {
        self.gaps.pop_if(|gap| gap.cause() == GapCause::Damage && self.keyframe.is_some());
        self
    }

    /// The first tick of the gap or entry that comes next.
    #[inline]
    pub fn next_tick(&self) -> Option<u64> {
        let entry = self.decoded.entries.get(self.taken).map(|entry| entry.tick);
        self.gaps.last().map(|gap| *gap.ticks().start()).into_iter().chain(entry).min()
    }

    /// Takes the next gap or entry. A gap comes before the entries of its first tick, but after a keyframe.
    #[inline]
    pub fn take(&mut self) -> Option<Entry> {
        let entry = self.decoded.entries.get(self.taken);
        let gap_is_next = |gap: &mut Gap| {
            entry.is_none_or(|entry| {
                let keyframe = entry.mark().is_none() && self.decoded.group(entry).keyframe;
                *gap.ticks().start() < entry.tick || (*gap.ticks().start() == entry.tick && !keyframe)
            })
        };
        if let Some(gap) = self.gaps.pop_if(gap_is_next) {
            return Some(Entry::Gap(gap));
        }
        let mark = entry?.mark();
        self.taken += 1;
        Some(match mark {
            Some(number) => Entry::Mark(self.decoded.marks[number].clone()),
            None => Entry::Record(Record { chunk: self.decoded.clone(), number: self.taken - 1 }),
        })
    }

    /// Takes the next record on one of these ticks, and all that comes before it.
    #[inline]
    pub fn take_record(&mut self, ticks: &RangeInclusive<u64>) -> Option<Record> {
        while let Some(entry) = self.decoded.entries.get(self.taken) {
            self.taken += 1;
            if entry.mark().is_none() && ticks.contains(&entry.tick) {
                return Some(Record { chunk: self.decoded.clone(), number: self.taken - 1 });
            }
        }
        None
    }
}

/// The segment that a cursor is in.
struct Current {
    number: usize,
    loaded: Loaded,
    /// The chunks decoded so far, if the cursor keeps them.
    decoded: Vec<Arc<DecodedChunk>>,
}

pub(crate) struct Cursor {
    demo: Demo,
    filter: ChannelFilter,
    /// Channels with an activity schema pass whatever the filter says.
    activity: bool,
    /// It is a player's. It keeps a segment's decoded chunks, so that scrubbing inside it decodes nothing twice, and
    /// never waits for its source.
    plays: bool,
    /// The last segment whose successors have been asked for.
    fetched_after: Option<usize>,
    decoder: ChunkDecoder,
    dictionary: LastDictionary,
    current: Option<Current>,
    segment: usize,
    chunk: usize,
    passed_stubs: bool,
}

impl Cursor {
    pub fn new(demo: Demo, filter: ChannelFilter, plays: bool) -> Self {
        Self {
            demo,
            filter,
            activity: false,
            plays,
            fetched_after: None,
            decoder: ChunkDecoder::default(),
            dictionary: LastDictionary::default(),
            current: None,
            segment: 0,
            chunk: 0,
            passed_stubs: false,
        }
    }

    pub fn demo(&self) -> &Demo {
        &self.demo
    }

    pub fn filter(&self) -> &ChannelFilter {
        &self.filter
    }

    /// Goes to the start of a segment.
    pub fn jump(&mut self, segment: usize) {
        (self.segment, self.chunk, self.passed_stubs) = (segment, 0, false);
        self.current.take_if(|_| !self.plays);
    }

    /// Goes on in a longer copy of its demo.
    pub fn extend(&mut self, demo: Demo) -> Result<(), Error> {
        demo.check_extends(&self.demo)?;
        (self.demo, self.fetched_after) = (demo, None);
        Ok(())
    }

    /// Has the source fetch what plays next.
    pub fn fetch_ahead(&mut self) {
        if self.fetched_after.replace(self.segment) == Some(self.segment) {
            return;
        }
        for (number, entry) in self.demo.segments().iter().enumerate().skip(self.segment + 1).take(SEGMENTS_AHEAD) {
            // A failure counts once the segment is needed.
            let _ = self.demo.source_of(number).prefetch(entry.offset - entry.dictionary_len..entry.offset + entry.len);
        }
    }

    /// Fails with "not ready" if a player would have to wait for the segment or its dictionary.
    fn check_ready(&self, entry: &Segment) -> Result<(), Error> {
        let is_there = |bytes: Range<u64>| self.demo.source_of(self.segment).prefetch(bytes);
        let check = || {
            let dictionary = self.demo.dictionary_before(self.segment);
            let dictionary =
                dictionary.filter(|_| entry.has_keyframe() && !self.dictionary.has(&self.demo, self.segment));
            // Both are asked for at once.
            let are_there =
                is_there(entry.offset..entry.offset + entry.len)? & dictionary.map_or(Ok(true), is_there)?;
            if are_there { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
        };
        if self.plays { check().map_err(|error| Error::io("read it", error).at_tick(entry.first_tick)) } else { Ok(()) }
    }

    fn load(&self) -> Result<Loaded, Error> {
        self.check_ready(&self.demo.segments()[self.segment])?;
        load(&self.demo, self.segment, self.filter.is_all())
    }

    /// Gives up on the segment that it is in.
    pub fn skip_segment(&mut self) {
        self.jump(self.segment + 1);
    }

    /// Changes the filter. Jump afterwards.
    pub fn set_filter(&mut self, filter: ChannelFilter) {
        (self.filter, self.current) = (filter, None);
    }

    /// Lets activity pass the filter. Jump afterwards.
    pub fn add_activity(&mut self) {
        (self.activity, self.current) = (true, None);
    }

    /// The next chunk, unless it starts after `last_tick`. After "not ready" it can be asked again.
    pub fn next(&mut self, last_tick: u64) -> Result<Option<ChunkView>, Error> {
        self.read_next(last_tick).map_err(|error| self.demo.locate(self.segment, error))
    }

    fn read_next(&mut self, last_tick: u64) -> Result<Option<ChunkView>, Error> {
        let segments = self.demo.segments();
        let used_up =
            self.current.as_ref().filter(|at| at.number == self.segment && at.loaded.chunks.len() == self.chunk);
        match used_up.map(|at| at.loaded.is_all_of(&segments[self.segment])) {
            // It stays in the last segment, which may grow.
            Some(true) if self.segment + 1 == segments.len() => return Ok(None),
            Some(true) => (self.segment, self.chunk) = (self.segment + 1, 0),
            Some(false) => {
                let loaded = self.load()?;
                if loaded.chunks.len() <= self.chunk {
                    return Err(Error::io("follow it", io::Error::other("it has changed")));
                }
                self.current = self.current.take().map(|current| Current { loaded, ..current });
            }
            None => {}
        }
        while segments.get(self.segment).is_some_and(Segment::is_stub) {
            (self.segment, self.passed_stubs) = (self.segment + 1, true);
        }
        let Some(entry) = segments.get(self.segment) else { return Ok(None) };
        let lost = absent::break_before(segments, self.segment).filter(|_| self.chunk == 0);
        if lost.map_or(entry.first_tick, |gap| *gap.ticks().start()) > last_tick {
            return Ok(None);
        }
        let mut current = match self.current.take().filter(|current| current.number == self.segment) {
            Some(current) => current,
            None => Current { number: self.segment, loaded: self.load()?, decoded: Vec::new() },
        };
        let decoded = match current.decoded.get(self.chunk) {
            Some(decoded) => decoded.clone(),
            None => {
                let names_one = current.loaded.chunk(self.chunk).0.fields.dictionary().is_some();
                let dictionary =
                    (names_one && !entry.lacks_dictionary).then(|| self.dictionary.before(&self.demo, self.segment));
                let decoded = decode(
                    &mut self.decoder,
                    &current.loaded,
                    self.chunk,
                    &self.filter,
                    self.activity,
                    dictionary.transpose()?,
                    entry,
                );
                let decoded = Arc::new(decoded?);
                current.decoded.extend(self.plays.then(|| decoded.clone()));
                decoded
            }
        };
        let fields = &self.current.insert(current).loaded.chunks[self.chunk].0.fields;
        let lost_keyframe = absent::lost_keyframe(entry).filter(|_| self.chunk == 0);
        self.chunk += 1;
        Ok((lost.is_some() || fields.first_tick <= last_tick).then(|| ChunkView {
            first_tick: fields.first_tick,
            last_tick: fields.last_tick,
            continues: fields.continues,
            keyframe: fields.keyframe().filter(|_| lost_keyframe.is_none()),
            after_hole: std::mem::take(&mut self.passed_stubs) || lost.or(lost_keyframe).is_some(),
            gaps: fields.gaps.iter().rev().copied().chain(lost_keyframe).chain(lost).collect(),
            decoded,
            taken: 0,
        }))
    }
}

fn decode(
    decoder: &mut ChunkDecoder,
    loaded: &Loaded,
    number: usize,
    filter: &ChannelFilter,
    activity: bool,
    dictionary: Option<&Dictionary>,
    entry: &Segment,
) -> Result<DecodedChunk, Error> {
    let chunk_at = |number: usize| loaded.chunk(number);
    let (chunk, body) = chunk_at(number);
    let bulk = if filter.is_all() { Bulk::Checked } else { Bulk::Lazy(&chunk_at) };
    let channels =
        &|channel: &ChannelSpec| filter.allows(channel.name()) || (activity && Schema::of(channel).is_some());
    let request = Request { channels, bulk, dictionary };
    decoder.decode(chunk, body, request).map_err(|fault| {
        let offset = entry.offset + (loaded.chunks[number].1.start - HEAD_BYTES) as u64;
        Error::fault(fault, Some(chunk.fields.first_tick), offset)
    })
}
