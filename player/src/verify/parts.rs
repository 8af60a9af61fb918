//! Decides which files are parts of the match that is being verified, and which parts are missing.

use tickreel_format::{
    SealReason,
    raw::{index::Segment, preamble::Preamble},
};

use super::{Report, verifier::Verifier};
use crate::{
    Error, ErrorKind, Part, PartSource, StrayFile,
    input::{Input, Stop},
    part,
    scan::{Depth, Scanner, Step},
};

/// The files that have been sorted so far.
#[derive(Default)]
pub(super) struct MatchParts {
    parts: Vec<Part>,
    strays: Vec<StrayFile>,
    stage: Stage,
}

/// How far the current file is. A later file must pass three tests before it is verified, because the witness cannot
/// forget a chunk that it has seen. The first file needs none.
#[derive(Default)]
enum Stage {
    TestHeader,
    TestSeal,
    TestFirstChunk(Box<Scanner>),
    #[default]
    Verify,
}

impl MatchParts {
    /// Does one step in a file, and says whether that file is finished.
    pub fn step(&mut self, verifier: &mut Verifier, source: &PartSource, input: &mut Input<'_>) -> Result<bool, Error> {
        if matches!(self.stage, Stage::Verify) {
            if !verifier.step(input)? {
                return Ok(false);
            }
            self.add_verified(verifier, source);
        } else if let Some(witness) = &verifier.witness {
            let has_ended = self.parts.last().is_some_and(Part::ends_match);
            match self.test(input, &witness.preamble, verifier.findings.segments.last()) {
                Ok(None) if has_ended && matches!(self.stage, Stage::Verify) => {
                    self.strays.push(StrayFile::new(source, part::AFTER_THE_END));
                }
                Ok(None) => return Ok(false),
                Ok(Some(cause)) => self.strays.push(StrayFile::new(source, cause)),
                Err(error) => match error.kind() {
                    ErrorKind::NotReady => return Err(error),
                    ErrorKind::Io if !has_ended => return Err(error.in_part(source.path())),
                    ErrorKind::Damaged if !has_ended => self.parts.push(Part::new(source, &[], None, Some(error))),
                    _ => self.strays.push(StrayFile::new(source, error)),
                },
            }
        } else {
            self.strays.push(StrayFile::new(source, "the first part's header cannot be read"));
        }
        self.stage = Stage::TestHeader;
        Ok(true)
    }

    /// Does one step of the tests. If the file fails one, it returns why the file cannot follow the segment `last`.
    fn test(
        &mut self,
        input: &mut Input<'_>,
        preamble: &Preamble,
        last: Option<&Segment>,
    ) -> Result<Option<&'static str>, Error> {
        self.stage = match &mut self.stage {
            Stage::TestHeader if input.preamble().map_err(Stop::into_error)?.root != preamble.root => {
                return Ok(Some(part::OTHER_RECORDING));
            }
            Stage::TestHeader => Stage::TestSeal,
            Stage::TestSeal => match input.seal_at_end(preamble)? {
                Some(end) if !part::can_follow(Some(&end.seal), &end.index) => return Ok(Some(part::NO_PART)),
                _ => Stage::TestFirstChunk(Box::new(Scanner::new(preamble, Depth::Index))),
            },
            Stage::TestFirstChunk(scanner) => match (scanner.step(input), last) {
                (Err(error), _) if error.is_read_failure() => return Err(error),
                (Ok(Step::Prelude), _) => return Ok(None),
                (Ok(Step::Chunk(first)), Some(last)) => {
                    let fields = &first.chunk.fields;
                    let is_in_order = match last.end_link == first.chunk.previous {
                        true => last.tip().admits(fields.first_tick, fields.keyframe().is_some()).is_ok(),
                        false => fields.first_tick >= last.last_tick,
                    };
                    if !is_in_order {
                        return Ok(Some(part::OUT_OF_ORDER));
                    }
                    Stage::Verify
                }
                // Whatever is wrong with the first chunk shows when the file is verified.
                _ => Stage::Verify,
            },
            Stage::Verify => Stage::Verify,
        };
        Ok(None)
    }

    /// Lists the file that the verifier has just finished.
    fn add_verified(&mut self, verifier: &Verifier, source: &PartSource) {
        let findings = &verifier.findings;
        let Some(file) = findings.files.last() else { return };
        let segments = &findings.segments[file.segments.clone()];
        let mut part = Part::new(source, segments, file.seal.as_ref(), file.damage.clone());
        part.after_break = if file.segments.start > 0 && !segments.is_empty() {
            findings.has_break_at(file.segments.start)
        } else {
            // There are no links to compare, so the names decide.
            self.parts.last().is_some_and(|before| source.number().saturating_sub(before.number()) > 1)
        };
        self.parts.push(part);
    }

    /// The verifier's report, with what is known of the parts. It fails if no file was given.
    pub fn report(&self, verifier: &Verifier) -> Result<Report, Error> {
        let Self { parts, strays, .. } = self;
        let last = parts.last().ok_or_else(Error::no_parts)?;
        let damage = parts.iter().find_map(|part| {
            part.damage().cloned().map(|damage| if parts.len() > 1 { damage.in_part(part.path()) } else { damage })
        });
        let report = Report { damage, strays: strays.clone(), ..verifier.report() };
        if report.header.is_none() {
            return Ok(report);
        }
        let is_alone = parts.len() == 1 && strays.is_empty();
        let is_asked_for = is_alone && last.final_hash().is_some_and(|hash| verifier.checks.names(hash));
        let lacks_next = last.seal_reason() == Some(SealReason::SizeCap) && !is_asked_for;
        let holes = parts.windows(2).filter(|pair| pair[1].after_break);
        // Pruning deletes the oldest parts first, and the names of the others show that. A later part under an earlier
        // part's name hides it.
        let renamed = report.later_part.filter(|later| later.number() > parts[0].number() && !is_asked_for);
        let mut missing_parts = Vec::from_iter(renamed.map(|later| 1..=later.number() - 1));
        missing_parts.extend(holes.map(|pair| pair[0].number().saturating_add(1)..=pair[1].number() - 1));
        if lacks_next && let Some(next) = last.number().checked_add(1) {
            missing_parts.push(next..=next);
        }
        missing_parts.retain(|numbers| !numbers.is_empty());
        let lacks_between = parts.windows(2).any(|pair| pair[1].after_break || pair[0].seal_reason().is_none());
        Ok(Report {
            seal: last.final_hash().zip(last.seal_reason()),
            lacks_parts: lacks_next || lacks_between || renamed.is_some(),
            missing_parts,
            parts: parts.clone(),
            ..report
        })
    }
}
