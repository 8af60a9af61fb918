//! The one scanner, which opening, following, verifying, recovering and the redacted view all use.
//!
//! It reads a file's blocks from the front, one per step, and has the format's [`Chain`] check each. A step that fails
//! to read loses nothing, so the scan can be resumed when the source is ready or the file has grown.

pub(crate) use tickreel_format::raw::scan::{Depth, Scanned};
use tickreel_format::raw::{
    Fault,
    block::{BlockKind, HEAD_BYTES},
    index::Segment,
    preamble::Preamble,
    scan::{Accepted, Chain},
    seal::Seal,
};

use crate::{
    Error,
    input::{EndSeal, Input, Stop},
};

pub(crate) struct Scanner {
    /// Where the next block starts. After damage, this is where the damaged block starts.
    pub offset: u64,
    pub chain: Chain,
    /// What is wrong with the block at `offset`, where that block ends, and the tick to name in the error.
    ///
    /// Telling damage from a crash takes further reads, which may fail. The fault is kept for the retry because the
    /// chain must not be given the same block twice.
    rejected: Option<(Fault, u64, Option<u64>)>,
    dating: Dating,
}

/// How far the first damage of a scan has been dated. Later damage, which only recovery meets, keeps its own tick.
enum Dating {
    NoDamage,
    /// Dating reads the seal, which may fail, so the damage is kept for the retry.
    Due(Error),
    Done,
}

/// What one step of a scan found.
pub(crate) enum Step {
    Chunk(Box<Scanned>),
    /// A dictionary or a break, which belongs to the chunk that follows it.
    Prelude,
    End(Box<End>),
}

/// How a scan ended. With no field set, the file is unfinished: it stops as a crashed or running recorder leaves it.
#[derive(Default)]
pub(crate) struct End {
    /// The seal, if it matches the chunks before it.
    pub seal: Option<Seal>,
    /// The index in the seal, whether or not it matches.
    pub index: Option<Vec<Segment>>,
    /// Together with a seal, this is about bytes that follow the seal.
    pub damage: Option<Error>,
}

impl Scanner {
    pub fn new(preamble: &Preamble, depth: Depth) -> Self {
        let chain = Chain::new(preamble.clone(), depth);
        Self { offset: preamble.bytes.len() as u64, chain, rejected: None, dating: Dating::NoDamage }
    }

    /// Reads one block. An error is a failure to read or a newer format, and never damage.
    pub fn step(&mut self, input: &mut Input<'_>) -> Result<Step, Error> {
        input.start_reading_ahead();
        let mut damage = match &self.dating {
            Dating::Due(damage) => Some(damage.clone()),
            _ => match self.read_block(input) {
                Ok(step) => return Ok(step),
                Err(stop) => stop.into_damage()?,
            },
        };
        self.rejected = None;
        if let Some(found) = damage.take_if(|_| !matches!(self.dating, Dating::Done)) {
            self.dating = Dating::Due(found.clone());
            damage = Some(match self.first_doubtful_tick(input)? {
                Some(tick) => found.at_tick(tick),
                None => found,
            });
            self.dating = Dating::Done;
        }
        Ok(Step::End(Box::new(End { damage, ..End::default() })))
    }

    /// The tick to date damage from: the start of the first segment whose end nothing confirms.
    ///
    /// Anyone can give a changed chunk a correct check, so the change may show only chunks later, where the chain meets
    /// a link that is stated again. Playing a sealed demo finds damage by the seal's index, and so gives the same tick.
    fn first_doubtful_tick(&self, input: &mut Input<'_>) -> Result<Option<u64>, Error> {
        let found = &self.chain.segments;
        let Some(EndSeal { index, .. }) = input.seal_at_end(self.chain.preamble())? else {
            return Ok(found.last().map(|last| last.first_tick));
        };
        let confirmed =
            found.iter().zip(&index).take_while(|(segment, entry)| segment.end_link == entry.end_link).count();
        Ok(found.get(confirmed).into_iter().chain(index.get(confirmed)).map(|segment| segment.first_tick).min())
    }

    fn read_block(&mut self, input: &mut Input<'_>) -> Result<Step, Stop> {
        if let Some((fault, end, tick)) = self.rejected.clone() {
            return Err(input.classify_fault(fault, self.offset..end, tick));
        }
        let tick = self.chain.next_tick();
        let (kind, body) = input.block(self.offset, tick)?;
        let block = self.offset..body.end;
        let step = match self.chain.accept(kind, &input.bytes(block.clone())?[HEAD_BYTES..], block.clone()) {
            Ok(Accepted::Chunk(scanned)) => Step::Chunk(scanned),
            Ok(Accepted::Prelude) => Step::Prelude,
            Ok(Accepted::Seal(seal, index)) => {
                Step::End(Box::new(self.end_at_seal(seal, index, block.end, input.size)))
            }
            Err(fault) => {
                // A seal has no tick of its own.
                let tick = tick.filter(|_| kind != BlockKind::Seal);
                self.rejected = Some((fault.clone(), block.end, tick));
                return Err(input.classify_fault(fault, block, tick));
            }
        };
        self.offset = block.end;
        Ok(step)
    }

    /// Continues at a block that may start a segment, skipping whatever lies before it.
    pub fn resume_at(&mut self, offset: u64) {
        self.offset = offset;
        self.chain.skip_ahead();
    }

    fn end_at_seal(&self, seal: Seal, index: Vec<Segment>, seal_end: u64, size: u64) -> End {
        if let Err(mismatch) = self.check_index(&index) {
            return End { seal: None, index: Some(index), damage: Some(mismatch) };
        }
        let extra = size - seal_end;
        let damage =
            (extra > 0).then(|| Error::fault(Fault::new(format!("{extra} byte(s) follow the seal")), None, seal_end));
        End { seal: Some(seal), index: Some(index), damage }
    }

    /// Compares a seal's index with the segments that the scan found.
    fn check_index(&self, index: &[Segment]) -> Result<(), Error> {
        let found = &self.chain.segments;
        for (segment, entry) in found.iter().zip(index) {
            let marks_agree = self.chain.depth == Depth::Links || segment.marks == entry.marks;
            let marks = Fault::unless(marks_agree, "the seal's marks disagree with the chunks");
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
}
