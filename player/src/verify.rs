//! Reads all of a demo and says what holds.

mod check;
mod parts;
mod report;
mod witness;

pub use check::{Check, CheckFailure, CheckKind, Checks};
pub use parts::verify_match;
pub use report::{Report, Verdict};
use tickreel_format::{
    Digest,
    raw::{index::Segment, preamble::Preamble, seal::Seal},
};

use self::witness::{File, Findings, Witness};
use crate::{
    Error, Source, absent,
    input::Input,
    scan::{Depth, Scanner, Step},
};

/// Hashes and decodes everything, compares the seal with what is really there, and makes the requested checks.
///
/// Damage is a finding in the report. An error means that the source could not be read, is no demo, or is of a newer
/// format. It holds one chunk and the index in memory.
///
/// ```no_run
/// use tickreel_player::{Checks, Evidence, FileSource, Verdict, verify};
///
/// let evidence = Evidence::parse(std::fs::read("ban-4711.json")?)?;
/// let report = verify(&FileSource::open("match.reel")?, &Checks::new().evidence(evidence))?;
/// assert_eq!(report.verdict(), Verdict::Whole);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(source: &dyn Source, checks: &Checks) -> Result<Report, Error> {
    let mut input = Input::new(source)?;
    let preamble = match input.preamble() {
        Ok(preamble) => preamble,
        Err(stop) => return Ok(Report::without_header(stop.into_damage()?, checks)),
    };
    let mut witness = Witness::new(checks, &preamble);
    let (segments, seal, damage) = read_through(input, &preamble, &mut witness, None)?;
    let damage = witness.wrong_tag.clone().or(damage);
    let files = [File { segments: 0..segments.len(), seal }];
    Ok(Report {
        ticks: absent::present_ticks(&segments),
        starts_late: segments.first().is_some_and(|first| first.start_link != preamble.root),
        seal: files[0].seal.as_ref().map(|seal| (seal.final_hash, seal.reason)),
        gaps: absent::gaps(&segments),
        withheld: absent::withheld(&segments),
        checks: witness.judge(&Findings { segments: &segments, files: &files, damaged: damage.is_some() }),
        header: Some(preamble.header.clone()),
        ..Report::without_header(damage, checks)
    })
}

/// Shows the witness a file's chunks, and gives its segments, its seal if they lead to it, and its damage.
///
/// `tip` is the link that the part before it ends in.
fn read_through(
    input: Input<'_>,
    preamble: &Preamble,
    witness: &mut Witness<'_>,
    mut tip: Option<Digest>,
) -> Result<(Vec<Segment>, Option<Seal>, Option<Error>), Error> {
    let mut scanner = Scanner::new(input, preamble, Depth::Full);
    let (seal, damage) = loop {
        match scanner.step() {
            Ok(Step::Chunk(mut scanned)) => {
                scanned.after_break |= tip.take().is_some_and(|tip| tip != scanned.chunk.previous);
                witness.see(&scanned);
            }
            Ok(Step::Seal(seal, index)) => match scanner.check_index(&index) {
                Ok(()) => break (Some(seal), scanner.check_end().err()),
                Err(mismatch) => break (None, Some(mismatch)),
            },
            Err(stop) => break (None, stop.into_damage()?),
        }
    };
    Ok((scanner.chain.segments, seal, damage))
}
