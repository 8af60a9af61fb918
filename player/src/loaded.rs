//! One segment's stored bytes, hashed against the index, and the dictionary that it names.

use std::ops::Range;

use tickreel_format::raw::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    chunk::Chunk,
    dictionary::{Dictionary, DictionaryBlock},
    index::{Segment, SegmentRules},
};

use crate::{Demo, Error, Source, source};

pub(crate) struct Loaded {
    bytes: Vec<u8>,
    /// Each chunk, and where its body lies.
    pub chunks: Vec<(Chunk, Range<usize>)>,
}

impl Loaded {
    /// Whether these bytes are the whole segment. In a live demo, the segment may have grown since it was loaded.
    pub fn is_all_of(&self, entry: &Segment) -> bool {
        self.bytes.len() as u64 == entry.len
    }

    /// Each chunk with its whole block.
    pub fn blocks(&self) -> impl Iterator<Item = (&Chunk, &[u8])> {
        self.chunks.iter().map(|(chunk, body)| (chunk, &self.bytes[body.start - HEAD_BYTES..body.end]))
    }

    /// A chunk and its body.
    pub fn chunk(&self, number: usize) -> (&Chunk, &[u8]) {
        let (chunk, body) = &self.chunks[number];
        (chunk, &self.bytes[body.clone()])
    }
}

/// Reads a segment and hashes it against the index. Nothing is decompressed yet.
///
/// Bulk streams are hashed only `with_bulk`. Without it, the decoder hashes one when it first needs it.
pub(crate) fn load(demo: &Demo, number: usize, with_bulk: bool) -> Result<Loaded, Error> {
    let entry = &demo.segments()[number];
    let bytes = source::read(demo.source_of(number), entry.offset, entry.len as usize)
        .map_err(|error| error.at_tick(entry.first_tick))?;
    let mut rules = SegmentRules::default();
    let mut chunks = Vec::new();
    let mut found: Option<Segment> = None;
    let mut at = 0;
    let mut read_all = || {
        while at < bytes.len() {
            let overrun = || Fault::new("a block runs past the end of its segment");
            let (kind, len) = block::read_head(bytes[at..].first_chunk().ok_or_else(overrun)?)?;
            let span = at + HEAD_BYTES..at + HEAD_BYTES + len;
            let body = bytes.get(span.clone()).ok_or_else(overrun)?;
            let chunk = Chunk::parse(kind, body, demo.preamble(), found.as_ref().map(Segment::tip).as_ref())?;
            if with_bulk {
                chunk.check_bulk(body)?;
            }
            rules.admit(&chunk, span.end - at)?;
            if let Some(start) = chunk.fields.start {
                Fault::unless(found.is_none(), "the seal's index disagrees with the chunks")?;
                found = Some(Segment::new(start, chunk.fields.first_tick, entry.offset));
            }
            if let Some(found) = &mut found {
                found.extend_read(&chunk, span.end - at);
            }
            at = span.end;
            chunks.push((chunk, span));
        }
        // A mismatch with the index is reported at the segment's start.
        at = 0;
        found.as_ref().ok_or_else(|| Fault::new("the seal's index lists an empty segment"))?.check_entry(entry)
    };
    read_all().map_err(|fault| Error::fault(fault, Some(entry.first_tick), entry.offset + at as u64))?;
    Ok(Loaded { bytes, chunks })
}

/// The dictionary that was read last, and in which part and where it lay. Many segments in a row name the same one.
#[derive(Default)]
pub(crate) struct LastDictionary(Option<((usize, Option<Range<u64>>), Dictionary)>);

impl LastDictionary {
    /// Whether [`before`](Self::before) has nothing to read.
    pub fn has(&self, demo: &Demo, segment: usize) -> bool {
        self.0.as_ref().is_some_and(|(known, _)| *known == (demo.part_of(segment), demo.dictionary_before(segment)))
    }

    /// The last dictionary before a segment. A damaged or missing dictionary is no error here, but
    /// when a keyframe uses it.
    pub fn before(&mut self, demo: &Demo, segment: usize) -> Result<&Dictionary, Error> {
        let place = (demo.part_of(segment), demo.dictionary_before(segment));
        let known = self.0.take().filter(|(known, _)| *known == place);
        let read = || {
            let dictionary = read_dictionary(demo.source_of(segment), place.1.clone());
            dictionary
                .map(|dictionary| (place, dictionary))
                .map_err(|error| error.at_tick(demo.segments()[segment].first_tick))
        };
        Ok(&self.0.insert(known.map_or_else(read, Ok)?).1)
    }
}

impl Demo {
    /// The content of each dictionary in the demo: the public parts of a keyframe, which may be older than
    /// the demo's first tick. It is for searching all that a file holds.
    #[doc(hidden)]
    pub fn dictionary_contents(&self) -> impl Iterator<Item = Result<Vec<u8>, Error>> {
        self.segments().iter().enumerate().filter(|(_, segment)| segment.dictionary_len > 0).map(|(number, segment)| {
            let dictionary = read_dictionary(self.source_of(number), segment.dictionary_place())?;
            let content = dictionary.unchecked_content().map(<[u8]>::to_vec);
            content.map_err(|fault| Error::fault(fault, Some(segment.first_tick), segment.offset))
        })
    }
}

pub(crate) fn read_dictionary(source: &dyn Source, place: Option<Range<u64>>) -> Result<Dictionary, Error> {
    let bytes = place.map(|at| source::read(source, at.start, (at.end - at.start) as usize)).transpose()?;
    Ok(Dictionary::new(parse_dictionary(&bytes.unwrap_or_default())))
}

fn parse_dictionary(block: &[u8]) -> Result<DictionaryBlock, Fault> {
    let missing = || Fault::new("a keyframe's dictionary is not where the seal says");
    let (head, body) = block.split_first_chunk().ok_or_else(missing)?;
    if block::read_head(head)? == (BlockKind::Dictionary, body.len()) {
        DictionaryBlock::parse(body)
    } else {
        Err(missing())
    }
}
