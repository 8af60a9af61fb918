//! Saves what can be read of a damaged demo.

use std::{io::Write, ops::RangeInclusive};

use tickreel_format::{
    Gap,
    raw::{
        block::{self, BlockKind, HEAD_BYTES},
        chunk::SYNC,
    },
};

use crate::{
    Checks, Error, Source, absent,
    input::{Input, Stop},
    scan::{Depth, Scanner, Step},
    source::Borrowed,
    verify::Witness,
};

/// From the start of a block to its sync marker: the head and the flags.
const SYNC_AT: u64 = HEAD_BYTES as u64 + 1;

/// What [`recover`] did.
#[derive(Clone, Debug)]
pub struct Recovery {
    ticks: Option<RangeInclusive<u64>>,
    gaps: Vec<Gap>,
    unvouched: Vec<RangeInclusive<u64>>,
    is_keyed: bool,
    skipped_bytes: u64,
    sealed: bool,
    damage: Option<Error>,
}

impl Recovery {
    /// From the copy's first tick to its last.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.ticks.clone()
    }

    /// The copy's gaps: the original's own, and what was left out between readable parts.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The copy's ticks that neither a signature nor a seal in it vouches for, so that a change to them may not show.
    /// Filed evidence or the secret key may still vouch for them.
    ///
    /// In a keyed demo, these are the ticks after the last signature before each break and before an unsealed end. In
    /// any other they are all ticks, unless the copy is sealed.
    pub fn unvouched_ticks(&self) -> &[RangeInclusive<u64>] {
        &self.unvouched
    }

    /// Whether the demo's header names a signer.
    pub fn is_keyed(&self) -> bool {
        self.is_keyed
    }

    /// How many of the original's bytes the copy lacks.
    pub fn skipped_bytes(&self) -> u64 {
        self.skipped_bytes
    }

    /// Whether the copy has the original's seal, because all that it covers was intact.
    pub fn is_sealed(&self) -> bool {
        self.sealed
    }

    /// The first damage in the original.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }
}

/// Copies the header and every chunk that can be read and chains to the start of a segment.
///
/// After damage it continues at the next sound segment, and notes a gap. A damaged
/// dictionary costs the keyframes that were stored against it, each a gap, and no record. It never makes a seal: only a
/// recorder does. It fails if the header cannot be read.
pub fn recover(source: &dyn Source, mut output: impl Write) -> Result<Recovery, Error> {
    let mut input = Input::new(Borrowed(source));
    let preamble = input.preamble().map_err(Stop::into_error)?;
    let mut scanner = Scanner::new(&preamble, Depth::Full);
    let mut witness = Witness::new(Checks::new(), preamble.clone());
    let write_failed = |error| Error::io("write the copy", error);
    output.write_all(&preamble.bytes).map_err(write_failed)?;
    let mut kept_bytes = preamble.bytes.len() as u64;
    let (mut damage, mut sealed, mut last_dictionary) = (None, false, None);
    let mut search = Search { next: 0, bytes_left: input.size.saturating_mul(4) };
    // Where the blocks start that lead up to the next chunk or the seal.
    let mut start = scanner.offset;
    while !sealed {
        let block = match scanner.step(&mut input)? {
            Step::Prelude => continue,
            Step::Chunk(scanned) => {
                witness.see(&scanned);
                if scanned.after_break {
                    let block = block::frame(BlockKind::Break, &block::break_body(&preamble.root));
                    output.write_all(&block).map_err(write_failed)?;
                    // Counts an earlier recovery's break as kept.
                    kept_bytes += scanned.dictionary.as_ref().unwrap_or(&scanned.block).start.saturating_sub(start);
                }
                // If a dictionary between two equal ones was lost, the second must not be written again.
                let named = scanned.chunk.fields.dictionary();
                if let Some(dictionary) = scanned.dictionary
                    && named != last_dictionary
                {
                    last_dictionary = named;
                    kept_bytes += dictionary.end - dictionary.start;
                    output.write_all(input.bytes(dictionary)?).map_err(write_failed)?;
                }
                scanned.block
            }
            Step::End(end) if end.index.is_some() => {
                sealed = end.seal.is_some() && damage.is_none();
                damage = damage.or(end.damage);
                if !sealed {
                    break;
                }
                start..scanner.offset
            }
            Step::End(end) => {
                damage = damage.or(end.damage);
                let Some(offset) = search.after_failure(&mut input, scanner.offset)? else { break };
                scanner.resume_at(offset);
                start = offset;
                continue;
            }
        };
        start = block.end;
        kept_bytes += block.end - block.start;
        output.write_all(input.bytes(block)?).map_err(write_failed)?;
    }
    output.flush().map_err(write_failed)?;
    let segments = &scanner.chain.segments;
    witness.end_file(sealed);
    Ok(Recovery {
        ticks: absent::present_ticks(segments),
        gaps: absent::gaps(segments),
        unvouched: witness.unsigned_ticks(segments),
        is_keyed: preamble.header.signer().is_some(),
        skipped_bytes: input.size - kept_bytes,
        sealed,
        damage,
    })
}

/// Looks for the sync marker that starts each segment's first chunk, to find where to continue after damage.
struct Search {
    /// Blocks that start before this offset have been tried.
    next: u64,
    /// How many more bytes may be hashed for markers that turn out false. Without this budget, many false blocks that
    /// overlap would take quadratic time. Once it is spent, the search jumps over each false block.
    bytes_left: u64,
}

impl Search {
    /// The next place where a segment may start, after the block at `failed` was refused. That can be the same block,
    /// if it was refused only because the chunks before it are gone.
    fn after_failure(&mut self, input: &mut Input<'_>, failed: u64) -> Result<Option<u64>, Error> {
        // The scanner has just read this block's head, so asking for it again reads nothing and hides no read error.
        if self.next > failed
            && let Ok((_, body)) = input.block(failed, None)
        {
            match self.bytes_left.checked_sub(body.end - failed) {
                Some(left) => self.bytes_left = left,
                None => self.next = body.end,
            }
        }
        let found = input.find(self.next.max(failed) + SYNC_AT, SYNC)?.map(|marker| marker - SYNC_AT);
        self.next = found.map_or(u64::MAX, |offset| offset + 1);
        Ok(found)
    }
}
