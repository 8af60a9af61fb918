//! Walks a demo's chain from the front, and builds the index that a seal would hold.

use std::ops::Range;

use tickreel_format::{
    Digest,
    raw::{
        Fault,
        block::{self, BlockKind},
        chunk::{Chunk, Tip},
        decoder::{Bulk, ChunkDecoder, Request},
        dictionary::{Dictionary, DictionaryBlock},
        index::{IndexLoad, Segment, SegmentRules},
        preamble::Preamble,
        seal::Seal,
    },
};

use crate::{
    Error,
    input::{Input, Stop},
};

/// How closely chunks are looked at. Both hash everything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Decode only what it takes to find the marks.
    Index,
    /// Decode everything and check signatures.
    Full,
}

pub(crate) enum Step {
    Chunk(Box<Scanned>),
    /// A seal that passes its own checks, and the index in it.
    Seal(Seal, Vec<Segment>),
}

pub(crate) struct Scanned {
    pub chunk: Chunk,
    /// Where its block lies.
    pub block: Range<u64>,
    /// Where the dictionary block lies that it is the first to name.
    pub dictionary: Option<Range<u64>>,
    /// It bears a valid signature of the header's key.
    pub signed: bool,
    /// It does not chain from the chunk before it.
    pub after_break: bool,
}

/// Whether the next chunk chains from the last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    Chained,
    /// A break block says that it does not.
    Broken,
    /// Recovery has skipped ahead.
    Unknown,
}

pub(crate) struct Scanner<'a> {
    pub input: Input<'a>,
    /// Where the next block starts.
    pub offset: u64,
    pub chain: Chain<'a>,
}

/// The chunks accepted so far.
pub(crate) struct Chain<'a> {
    pub segments: Vec<Segment>,
    preamble: &'a Preamble,
    depth: Depth,
    joint: Joint,
    rules: SegmentRules,
    decoder: ChunkDecoder,
    load: IndexLoad,
    dictionary: Option<Dictionary>,
    /// Where that dictionary's block lies, until a chunk has named it.
    unnamed: Option<Range<u64>>,
}

impl<'a> Scanner<'a> {
    pub fn new(mut input: Input<'a>, preamble: &'a Preamble, depth: Depth) -> Self {
        input.read_ahead();
        let chain = Chain {
            segments: Vec::new(),
            preamble,
            depth,
            joint: Joint::Chained,
            rules: SegmentRules::default(),
            decoder: ChunkDecoder::default(),
            load: IndexLoad::default(),
            dictionary: None,
            unnamed: None,
        };
        Self { input, offset: preamble.bytes.len() as u64, chain }
    }

    /// Reads on to the next chunk or the seal. After a stop, `offset` is that of the block that failed.
    pub fn step(&mut self) -> Result<Step, Stop> {
        loop {
            let tick = self.chain.next_tick();
            let (kind, body) = self.input.block(self.offset, tick)?;
            let block = self.offset..body.end;
            let step = self.chain.accept(kind, self.input.bytes(body)?, block.clone());
            // A seal has no tick of its own.
            let step =
                step.map_err(|fault| self.input.stop(fault, block.clone(), tick.filter(|_| kind != BlockKind::Seal)))?;
            self.offset = block.end;
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    /// Goes on at a block that may start a segment.
    pub fn resume_at(&mut self, offset: u64) {
        (self.offset, self.chain.joint) = (offset, Joint::Unknown);
    }

    /// Compares the index of the seal that was just read with the chunks.
    pub fn check_index(&self, index: &[Segment]) -> Result<(), Error> {
        let found = &self.chain.segments;
        for (segment, entry) in found.iter().zip(index) {
            let marks = Fault::unless(segment.marks == entry.marks, "the seal's marks disagree with the chunks");
            let has_dictionary = !segment.lacks_dictionary && segment.dictionary_len == entry.dictionary_len;
            let dictionary = Fault::unless(has_dictionary, "a keyframe's dictionary is not where the seal says");
            let checked = dictionary.and(segment.check_entry(entry)).and(marks);
            checked
                .map_err(|fault| Error::fault(fault, Some(segment.first_tick.min(entry.first_tick)), segment.offset))?;
        }
        let (fault, tick, offset) = match (found.get(index.len()), index.get(found.len())) {
            (Some(extra), _) => ("it holds a segment that the seal does not cover", extra.first_tick, extra.offset),
            (_, Some(missing)) => ("a segment that the seal covers is missing", missing.first_tick, missing.offset),
            (None, None) => return Ok(()),
        };
        Err(Error::fault(Fault::new(fault), Some(tick), offset))
    }

    /// Fails if the file goes on after the seal that was just read.
    pub fn check_end(&self) -> Result<(), Error> {
        match self.input.size - self.offset {
            0 => Ok(()),
            extra => Err(Error::fault(Fault::new(format!("{extra} byte(s) follow the seal")), None, self.offset)),
        }
    }
}

impl Chain<'_> {
    fn tip(&self) -> Option<Tip> {
        self.segments.last().map(Segment::tip)
    }

    fn next_tick(&self) -> Option<u64> {
        self.tip().map(|tip| tip.last_tick.saturating_add((!tip.continues).into()))
    }

    fn accept(&mut self, kind: BlockKind, body: &[u8], block: Range<u64>) -> Result<Option<Step>, Fault> {
        if kind != BlockKind::Chunk {
            self.check_none_awaited(&block)?;
        }
        match kind {
            BlockKind::Dictionary => {
                let new = DictionaryBlock::parse(body)?;
                Fault::unless(self.dictionary_named(&new.hash).is_none(), "a dictionary is stored twice in a row")?;
                (self.dictionary, self.unnamed) = (Some(Dictionary::new(Ok(new))), Some(block));
                Ok(None)
            }
            BlockKind::Break => {
                let holds = self.joint == Joint::Chained
                    && self.tip().is_some()
                    && body == block::break_body(&self.preamble.root);
                Fault::unless(holds, "a break is out of place")?;
                self.joint = Joint::Broken;
                Ok(None)
            }
            BlockKind::Seal => {
                Fault::unless(self.joint == Joint::Chained, "a seal follows a break")?;
                Seal::parse(body, self.preamble).map(|(seal, index)| Some(Step::Seal(seal, index)))
            }
            _ => self.accept_chunk(kind, body, block).map(|scanned| Some(Step::Chunk(Box::new(scanned)))),
        }
    }

    fn dictionary_named(&self, hash: &Digest) -> Option<&Dictionary> {
        self.dictionary.as_ref().filter(|dictionary| dictionary.block(hash).is_ok())
    }

    /// Fails if `block` follows a dictionary, where only a chunk that names it may stand.
    fn check_none_awaited(&self, block: &Range<u64>) -> Result<(), Fault> {
        let follows = self.joint != Joint::Unknown && self.unnamed.as_ref().is_some_and(|at| at.end == block.start);
        Fault::unless(!follows, "a dictionary is not followed by a keyframe that names it")
    }

    /// Changes the index only once the chunk has passed every check.
    fn accept_chunk(&mut self, kind: BlockKind, body: &[u8], block: Range<u64>) -> Result<Scanned, Fault> {
        let tip = self.tip();
        let chunk = Chunk::parse(kind, body, self.preamble, tip.as_ref().filter(|_| self.joint == Joint::Chained))?;
        let after_break = tip.is_some_and(|tip| tip.link != chunk.previous);
        if let Some(tip) = tip {
            if after_break {
                Fault::unless(self.joint != Joint::Chained, "a segment does not follow from the chunk before it")?;
                Fault::unless(chunk.fields.first_tick >= tip.last_tick, "ticks go backwards across a break")?;
            } else {
                Fault::unless(self.joint != Joint::Broken, "a break stands where nothing is missing")?;
                tip.admits(chunk.fields.first_tick, chunk.fields.keyframe().is_some())?;
            }
        }
        let len = (block.end - block.start) as usize;
        chunk.check_bulk(body)?;
        self.rules.admit(&chunk, len)?;
        let full = self.depth == Depth::Full;
        let signed = full && chunk.check_signature(self.preamble)?;
        let named = chunk.fields.dictionary().filter(|_| !chunk.stub);
        let has_dictionary = named.is_some_and(|hash| self.dictionary_named(&hash).is_some());
        if !has_dictionary {
            self.check_none_awaited(&block)?;
        }
        let bulk = if full { Bulk::Checked } else { Bulk::Skip };
        let request =
            Request { channels: &|_| full, bulk, dictionary: self.dictionary.as_ref().filter(|_| has_dictionary) };
        let mut marks = self.decoder.decode(&chunk, body, request)?.marks;
        marks.retain(|mark| mark.audience().is_public());
        let load = self.load.with(&chunk.fields, &marks);
        load.check()?;

        (self.load, self.joint) = (load, Joint::Chained);
        let dictionary = self.unnamed.take_if(|_| has_dictionary);
        self.segments.extend(chunk.fields.start.map(|start| Segment {
            dictionary_len: dictionary.as_ref().map_or(0, |at| at.end - at.start),
            lacks_dictionary: named.is_some() && !has_dictionary,
            ..Segment::new(start, chunk.fields.first_tick, block.start)
        }));
        if let Some(segment) = self.segments.last_mut() {
            segment.extend_read(&chunk, len);
            segment.marks.append(&mut marks);
        }
        Ok(Scanned { chunk, block, dictionary, signed, after_break })
    }
}
