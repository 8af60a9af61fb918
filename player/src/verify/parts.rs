//! Verifies the parts of a match as one chain.

use tickreel_format::{
    SealReason,
    raw::{index::Segment, preamble::Preamble},
};

use super::{
    Checks, Report, read_through, verify,
    witness::{File, Findings, Witness},
};
use crate::{
    Error, ErrorKind, Part, PartSource, StrayFile, absent,
    demo::seal_at_end,
    input::{Input, Stop},
    part,
    scan::{Depth, Scanner, Step},
};

/// Like [`verify`], for the parts of a match, given in order. The report also lists each [part](Report::parts).
///
/// - It goes on past a missing or damaged part. A match that [lacks parts](Report::lacks_parts) after the first one
///   given is incomplete. A lone part is not, if the hash or the evidence is that of its own seal.
/// - A final hash holds if a part has it, and vouches only for that part. Evidence may reach across joints.
/// - A file that is no part of the first one's match is a [stray](Report::strays), and is not checked.
///
/// ```no_run
/// use tickreel_player::{Checks, PartSource, verify_match};
///
/// let report = verify_match(&PartSource::find("match.reel"), &Checks::new())?;
/// println!("{}, in {} parts", report.verdict().name(), report.parts().len());
/// # Ok::<(), tickreel_player::Error>(())
/// ```
pub fn verify_match(sources: &[PartSource], checks: &Checks) -> Result<Report, Error> {
    let (first, later) = sources.split_first().ok_or_else(Error::no_parts)?;
    let mut input = Input::new(first)?;
    let Ok(preamble) = input.preamble() else {
        let strays = later.iter().map(|source| StrayFile::new(source, "the first part's header cannot be read"));
        return Ok(Report { strays: strays.collect(), ..verify(first, checks)? });
    };
    let mut chain = MatchChain::new(&preamble, checks);
    chain.add(first, input)?;
    for source in later {
        let ended = chain.parts.last().is_some_and(Part::ends_match);
        match chain.refusal(source) {
            Ok(None) if !ended => chain.add(source, Input::new(source)?)?,
            Ok(cause) => chain.strays.push(StrayFile::new(source, cause.unwrap_or(part::AFTER_THE_END))),
            Err(error) if error.kind() == ErrorKind::NotReady => return Err(error),
            Err(error) if error.kind() == ErrorKind::Damaged && !ended => {
                chain.parts.push(Part::new(source, &[], None, Some(error)));
            }
            Err(error) => chain.strays.push(StrayFile::new(source, error)),
        }
    }
    Ok(chain.into_report(checks, later.is_empty()))
}

/// The parts that have been read.
struct MatchChain<'a> {
    preamble: &'a Preamble,
    witness: Witness<'a>,
    segments: Vec<Segment>,
    /// The segments that start a part after a break.
    breaks: Vec<usize>,
    files: Vec<File>,
    parts: Vec<Part>,
    strays: Vec<StrayFile>,
}

impl<'a> MatchChain<'a> {
    fn new(preamble: &'a Preamble, checks: &'a Checks) -> Self {
        let (segments, breaks, files, parts, strays) = Default::default();
        Self { preamble, witness: Witness::new(checks, preamble), segments, breaks, files, parts, strays }
    }

    /// Why a file is no later part. This comes first, since the witness cannot forget a chunk that it has seen.
    fn refusal(&self, source: &PartSource) -> Result<Option<&'static str>, Error> {
        let mut input = Input::new(source)?;
        if input.preamble().map_err(Stop::into_error)?.root != self.preamble.root {
            return Ok(Some(part::OTHER_RECORDING));
        }
        if seal_at_end(&mut input, self.preamble)?
            .is_some_and(|(seal, index, _)| !part::can_follow(Some(&seal), &index))
        {
            return Ok(Some(part::NO_PART));
        }
        // Whatever is wrong with its first chunk shows when it is read through.
        let first = Scanner::new(input, self.preamble, Depth::Index).step();
        let (Some(last), Ok(Step::Chunk(first))) = (self.segments.last(), first) else { return Ok(None) };
        let fields = &first.chunk.fields;
        let in_order = match last.end_link == first.chunk.previous {
            true => last.tip().admits(fields.first_tick, fields.keyframe().is_some()).is_ok(),
            false => fields.first_tick >= last.last_tick,
        };
        Ok((!in_order).then_some(part::OUT_OF_ORDER))
    }

    fn add(&mut self, source: &PartSource, input: Input<'_>) -> Result<(), Error> {
        let tip = self.segments.last().map(|last| last.end_link);
        let had_wrong_tag = self.witness.wrong_tag.is_some();
        let (mut segments, seal, damage) = read_through(input, self.preamble, &mut self.witness, tip)?;
        let damage = self.witness.wrong_tag.clone().filter(|_| !had_wrong_tag).or(damage);
        let mut part = Part::new(source, &segments, seal.as_ref(), damage);
        part.after_break = match tip.zip(segments.first()) {
            Some((tip, first)) => tip != first.start_link,
            None => self.parts.last().is_some_and(|before| source.number().saturating_sub(before.number()) > 1),
        };
        if seal.is_some() {
            self.witness.see_seal();
        }
        let start = self.segments.len();
        self.breaks.extend(part.after_break.then_some(start));
        self.segments.append(&mut segments);
        self.files.push(File { segments: start..self.segments.len(), seal });
        self.parts.push(part);
        Ok(())
    }

    fn into_report(self, checks: &Checks, alone: bool) -> Report {
        let Self { preamble, witness, segments, breaks, files, parts, strays } = self;
        let damage = parts.iter().find_map(|part| {
            part.damage().cloned().map(|damage| if parts.len() > 1 { damage.in_part(part.path()) } else { damage })
        });
        let last = &parts[parts.len() - 1];
        let asked_for = alone && last.final_hash().is_some_and(|hash| checks.names(hash));
        let lacks_next = last.seal_reason() == Some(SealReason::SizeCap) && !asked_for;
        let holes = parts.windows(2).filter(|pair| pair[1].after_break);
        let mut missing_parts: Vec<_> =
            holes.map(|pair| pair[0].number().saturating_add(1)..=pair[1].number() - 1).collect();
        missing_parts.extend(last.number().checked_add(1).filter(|_| lacks_next).map(|next| next..=next));
        missing_parts.retain(|numbers| !numbers.is_empty());
        // What is lost between parts is not a gap inside one.
        let bounds: Vec<_> = [0].into_iter().chain(breaks).chain([segments.len()]).collect();
        let runs = || bounds.windows(2).map(|pair| &segments[pair[0]..pair[1]]);
        Report {
            header: Some(preamble.header.clone()),
            ticks: absent::present_ticks(&segments),
            starts_late: segments.first().is_some_and(|first| first.start_link != preamble.root),
            seal: last.final_hash().zip(last.seal_reason()),
            gaps: runs().flat_map(absent::gaps).collect(),
            withheld: runs().flat_map(absent::withheld).collect(),
            checks: witness.judge(&Findings { segments: &segments, files: &files, damaged: damage.is_some() }),
            damage,
            lacks_parts: lacks_next
                || parts.windows(2).any(|pair| pair[1].after_break || pair[0].seal_reason().is_none()),
            missing_parts,
            parts,
            strays,
        }
    }
}
