//! Reads all of a demo and says what holds.

mod check;
mod report;
mod witness;

pub use check::{Check, CheckFailure, CheckKind, Checks};
pub use report::{Report, Verdict};

use self::witness::{Findings, Witness};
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
    let mut scanner = Scanner::new(input, &preamble, Depth::Full);
    let mut witness = Witness::new(checks, &preamble);
    let (seal, damage) = loop {
        match scanner.step() {
            Ok(Step::Chunk(scanned)) => witness.see(&scanned),
            Ok(Step::Seal(seal, index)) => match scanner.check_index(&index) {
                Ok(()) => break (Some(seal), scanner.check_end().err()),
                Err(mismatch) => break (None, Some(mismatch)),
            },
            Err(stop) => break (None, stop.into_damage()?),
        }
    };
    let damage = witness.wrong_tag.clone().or(damage);
    let segments = &scanner.chain.segments;
    let checks = witness.judge(&Findings { segments, seal: seal.as_ref(), damaged: damage.is_some() });
    Ok(Report {
        ticks: absent::present_ticks(segments),
        starts_late: segments.first().is_some_and(|first| first.start_link != preamble.root),
        seal: seal.map(|seal| (seal.final_hash, seal.reason)),
        damage,
        gaps: absent::gaps(segments),
        withheld: absent::withheld(segments),
        checks,
        header: Some(preamble.header.clone()),
    })
}
