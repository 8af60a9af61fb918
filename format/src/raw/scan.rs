//! Takes a demo's blocks from the front, checks the chain, and builds the index that a seal would hold.

use std::ops::Range;

use super::{
    Fault,
    block::{self, BlockKind},
    chunk::{Chunk, Tip},
    decoder::{Bulk, ChunkDecoder, Request},
    dictionary::{Dictionary, DictionaryBlock},
    index::{IndexLoad, Segment, SegmentRules},
    preamble::Preamble,
    seal::Seal,
};
use crate::Digest;

/// How much of each chunk is decoded. Every depth hashes all the bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Decode nothing, and so find no marks.
    Links,
    /// Decode only what it takes to find the marks.
    Index,
    /// Decode everything and check signatures.
    Full,
}

/// What an accepted block was.
pub enum Accepted {
    /// A dictionary or a break, which belongs to the chunk that follows it.
    Prelude,
    /// The next chunk.
    Chunk(Box<Scanned>),
    /// A seal that passes its own checks, and the index in it.
    Seal(Seal, Vec<Segment>),
}

/// A chunk that has been accepted.
pub struct Scanned {
    /// The chunk.
    pub chunk: Chunk,
    /// Where its block lies.
    pub block: Range<u64>,
    /// Where the dictionary block lies that this chunk is the first to name.
    pub dictionary: Option<Range<u64>>,
    /// Whether the chunk bears a valid signature of the header's key.
    pub signed: bool,
    /// Whether the chunk does not chain from the chunk before it.
    pub after_break: bool,
}

/// Whether the next chunk must chain from the last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Linkage {
    Chained,
    /// A break block says that the next chunk does not chain on.
    Broken,
    /// Recovery has skipped ahead, so the next chunk may chain on or not.
    Unknown,
}

/// The chunks accepted so far.
pub struct Chain {
    /// The index of the accepted chunks.
    pub segments: Vec<Segment>,
    /// How much of each chunk is decoded.
    pub depth: Depth,
    preamble: Preamble,
    linkage: Linkage,
    rules: SegmentRules,
    decoder: ChunkDecoder,
    load: IndexLoad,
    dictionary: Option<Dictionary>,
    /// Where that dictionary's block lies, until a chunk has named it.
    unnamed: Option<Range<u64>>,
}

impl Chain {
    /// A chain that has seen only the header.
    pub fn new(preamble: Preamble, depth: Depth) -> Self {
        Self {
            segments: Vec::new(),
            preamble,
            depth,
            linkage: Linkage::Chained,
            rules: SegmentRules::default(),
            decoder: ChunkDecoder::default(),
            load: IndexLoad::default(),
            dictionary: None,
            unnamed: None,
        }
    }

    /// The header that the chain starts from.
    pub fn preamble(&self) -> &Preamble {
        &self.preamble
    }

    /// Continues after these whole segments as if they had been read. `dictionary` is the last one among them.
    pub fn start_after(&mut self, segments: Vec<Segment>, dictionary: Option<Dictionary>) {
        self.segments = segments;
        self.dictionary = dictionary;
    }

    /// Lets the next chunk start a segment anywhere later in the recording.
    pub fn skip_ahead(&mut self) {
        self.linkage = Linkage::Unknown;
    }

    fn tip(&self) -> Option<Tip> {
        self.segments.last().map(Segment::tip)
    }

    /// The first tick that is not wholly there.
    pub fn next_tick(&self) -> Option<u64> {
        self.tip().map(|tip| tip.last_tick.saturating_add((!tip.continues).into()))
    }

    /// Takes the next block, which lies at `block` in its file.
    pub fn accept(&mut self, kind: BlockKind, body: &[u8], block: Range<u64>) -> Result<Accepted, Fault> {
        if kind != BlockKind::Chunk {
            self.check_not_after_dictionary(&block)?;
        }
        match kind {
            BlockKind::Dictionary => {
                let new = DictionaryBlock::parse(body)?;
                Fault::unless(self.dictionary_named(&new.hash).is_none(), "a dictionary is stored twice in a row")?;
                self.dictionary = Some(Dictionary::new(Ok(new)));
                self.unnamed = Some(block);
                Ok(Accepted::Prelude)
            }
            BlockKind::Break => {
                let is_valid = self.linkage == Linkage::Chained
                    && self.tip().is_some()
                    && body == block::break_body(&self.preamble.root);
                Fault::unless(is_valid, "a break is out of place")?;
                self.linkage = Linkage::Broken;
                Ok(Accepted::Prelude)
            }
            BlockKind::Seal => {
                Fault::unless(self.linkage == Linkage::Chained, "a seal follows a break")?;
                Seal::parse(body, &self.preamble).map(|(seal, index)| Accepted::Seal(seal, index))
            }
            _ => {
                let tip = self.tip().filter(|_| self.linkage == Linkage::Chained);
                let chunk = Chunk::parse(kind, body, &self.preamble, tip.as_ref())?;
                // The chunk has passed its hash check, so it was fully written: zeros at its end are not a crash's.
                let scanned =
                    self.accept_chunk(chunk, body, block).map_err(|fault| Fault { is_fully_written: true, ..fault })?;
                Ok(Accepted::Chunk(Box::new(scanned)))
            }
        }
    }

    fn dictionary_named(&self, hash: &Digest) -> Option<&Dictionary> {
        self.dictionary.as_ref().filter(|dictionary| dictionary.block(hash).is_ok())
    }

    /// Fails if `block` follows a dictionary, where only a chunk that names it may stand.
    fn check_not_after_dictionary(&self, block: &Range<u64>) -> Result<(), Fault> {
        let follows = self.linkage != Linkage::Unknown && self.unnamed.as_ref().is_some_and(|at| at.end == block.start);
        Fault::unless(!follows, "a dictionary is not followed by a keyframe that names it")
    }

    /// Changes the index only once the chunk has passed every check.
    fn accept_chunk(&mut self, chunk: Chunk, body: &[u8], block: Range<u64>) -> Result<Scanned, Fault> {
        let tip = self.tip();
        let after_break = tip.is_some_and(|tip| tip.link != chunk.previous);
        if let Some(tip) = tip {
            if after_break {
                Fault::unless(self.linkage != Linkage::Chained, "a segment does not follow from the chunk before it")?;
                Fault::unless(chunk.fields.first_tick >= tip.last_tick, "ticks go backwards across a break")?;
            } else {
                Fault::unless(self.linkage != Linkage::Broken, "a break stands where nothing is missing")?;
                tip.admits(chunk.fields.first_tick, chunk.fields.keyframe().is_some())?;
            }
        }
        let len = (block.end - block.start) as usize;
        chunk.check_bulk(body)?;
        self.rules.admit(&chunk, len)?;
        let full = self.depth == Depth::Full;
        let signed = full && chunk.check_signature(&self.preamble)?;
        let named = chunk.fields.dictionary().filter(|_| !chunk.stub);
        let has_dictionary = named.is_some_and(|hash| self.dictionary_named(&hash).is_some());
        if !has_dictionary {
            self.check_not_after_dictionary(&block)?;
        }
        let bulk = if full { Bulk::Checked } else { Bulk::Skip };
        let request =
            Request { channels: &|_| full, bulk, dictionary: self.dictionary.as_ref().filter(|_| has_dictionary) };
        let mut marks = match self.depth {
            Depth::Links => Vec::new(),
            _ => self.decoder.decode(&chunk, body, request)?.marks,
        };
        marks.retain(|mark| mark.audience().is_public());
        let load = self.load.with(&chunk.fields, &marks);
        load.check()?;

        self.load = load;
        self.linkage = Linkage::Chained;
        let dictionary = self.unnamed.take_if(|_| has_dictionary);
        if let Some(start) = chunk.fields.start {
            self.segments.push(Segment {
                dictionary_len: dictionary.as_ref().map_or(0, |at| at.end - at.start),
                lacks_dictionary: named.is_some() && !has_dictionary,
                ..Segment::new(start, chunk.fields.first_tick, block.start)
            });
        }
        if let Some(segment) = self.segments.last_mut() {
            segment.extend_read(&chunk, len);
            segment.marks.append(&mut marks);
        }
        Ok(Scanned { chunk, block, dictionary, signed, after_break })
    }
}
