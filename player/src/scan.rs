//! Walks a source's chain from the front.

pub(crate) use tickreel_format::raw::scan::{Depth, Scanned, Step};
use tickreel_format::raw::{Fault, block::BlockKind, index::Segment, preamble::Preamble, scan::Chain};

use crate::{
    Error,
    input::{Input, Stop},
};

pub(crate) struct Scanner<'a> {
    pub input: Input<'a>,
    /// Where the next block starts.
    pub offset: u64,
    pub chain: Chain,
}

impl<'a> Scanner<'a> {
    pub fn new(input: Input<'a>, preamble: &Preamble, depth: Depth) -> Self {
        Self::resume(input, Chain::new(preamble.clone(), depth), preamble.bytes.len() as u64)
    }

    /// Goes on with a chain whose next block is at `offset`.
    pub fn resume(mut input: Input<'a>, chain: Chain, offset: u64) -> Self {
        input.read_ahead();
        Self { input, offset, chain }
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
        self.offset = offset;
        self.chain.skip_ahead();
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
