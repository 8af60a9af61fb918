//! Goes through a demo a chunk at a time, holding one segment. The reader and the player both sit on it.
//!
//! A segment is the unit of trust and of decoding. The index has only each segment's first and last link, so the
//! cursor reads and hashes a whole segment before it gives out any of it. Each chunk is compressed against the chunks
//! before it in its segment, so decoding always starts at a segment's first chunk, and a jump can only go there.
//!
//! The cursor passes over stubs, which are segments that the copy withholds, and tells the next chunk so. At the end of
//! the last segment it stays put, since a longer copy of a live demo may add chunks to that segment.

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

/// A decoded chunk, whose gaps and entries are taken out one at a time, in order.
pub(crate) struct ChunkView {
    pub first_tick: u64,
    pub last_tick: u64,
    pub continues: bool,
    pub keyframe: Option<KeyframeKind>,
    /// Whether chunks right before this one are withheld or lost.
    pub after_hole: bool,
    /// The gaps that have not been taken, last first.
    gaps: Vec<Gap>,
    decoded: Arc<DecodedChunk>,
    /// How many of the entries have been taken.
    taken: usize,
}

impl ChunkView {
    /// Drops the gap for damage before this chunk if the chunk has a keyframe: playback that starts here lacks nothing.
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
    /// Whether channels with an activity schema pass whatever the filter says.
    activity: bool,
    /// Whether the cursor serves a player. If so, it keeps a segment's decoded chunks, so that scrubbing inside the
    /// segment decodes nothing twice, and it never waits for its source.
    for_player: bool,
    /// The segment at which [`fetch_ahead`](Self::fetch_ahead) last prefetched, so that it does so once a segment.
    fetched_after: Option<usize>,
    decoder: ChunkDecoder,
    dictionary: LastDictionary,
    current: Option<Current>,
    /// The segment of the next chunk, and that chunk's number in it.
    segment: usize,
    chunk: usize,
    /// Whether stubs have been passed over since the last chunk was given.
    passed_stubs: bool,
}

impl Cursor {
    pub fn new(demo: Demo, filter: ChannelFilter, for_player: bool) -> Self {
        Self {
            demo,
            filter,
            activity: false,
            for_player,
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

    /// The number of the segment that the last chunk came from.
    pub fn segment(&self) -> usize {
        self.segment
    }

    /// Goes to the start of a segment.
    pub fn jump(&mut self, segment: usize) {
        self.segment = segment;
        self.chunk = 0;
        self.passed_stubs = false;
        if !self.for_player {
            self.current = None;
        }
    }

    /// Goes on in a longer copy of the same demo.
    pub fn extend(&mut self, demo: Demo) -> Result<(), Error> {
        demo.check_extends(&self.demo)?;
        self.demo = demo;
        self.fetched_after = None;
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
            // `&` and not `&&`, so that both fetches start now.
            let are_there =
                is_there(entry.offset..entry.offset + entry.len)? & dictionary.map_or(Ok(true), is_there)?;
            if are_there { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
        };
        if self.for_player {
            check().map_err(|error| Error::io("read it", error).at_tick(entry.first_tick))
        } else {
            Ok(())
        }
    }

    fn load(&self) -> Result<Loaded, Error> {
        self.check_ready(&self.demo.segments()[self.segment])?;
        load(&self.demo, self.segment, self.filter.is_all())
    }

    /// Gives up on the current segment, and goes to the next.
    pub fn skip_segment(&mut self) {
        self.jump(self.segment + 1);
    }

    /// Changes the filter. The caller must jump afterwards, since the filter cannot change inside a segment.
    pub fn set_filter(&mut self, filter: ChannelFilter) {
        self.filter = filter;
        self.current = None;
    }

    /// Lets activity pass the filter. The caller must jump afterwards, since the filter cannot change inside a segment.
    pub fn add_activity(&mut self) {
        self.activity = true;
        self.current = None;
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
            // The cursor stays in the last segment, which may grow.
            Some(true) if self.segment + 1 == segments.len() => return Ok(None),
            Some(true) => {
                self.segment += 1;
                self.chunk = 0;
            }
            // The segment has grown since it was loaded.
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
            self.segment += 1;
            self.passed_stubs = true;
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
                let names_dictionary = current.loaded.chunk(self.chunk).0.fields.dictionary().is_some();
                let dictionary = (names_dictionary && !entry.lacks_dictionary)
                    .then(|| self.dictionary.before(&self.demo, self.segment));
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
                if self.for_player {
                    current.decoded.push(decoded.clone());
                }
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
        Error::fault(fault, Some(entry.first_tick), offset)
    })
}
