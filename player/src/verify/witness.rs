//! Works out which ticks each check vouches for.
//!
//! A signature, a key's tag and the end link of a piece of evidence each pin one link of the hash chain. A link hashes
//! everything before it, so pinning it vouches for all earlier chunks, back to the last break in the chain. It says
//! nothing about later chunks, which anyone could have appended.
//!
//! The verifier holds one chunk at a time, so the [`Witness`] is shown each chunk as it passes. For each kind of check
//! it keeps the ranges of ticks that are vouched for so far. A tick can span chunks and counts only if all of them are
//! vouched for, so each new chunk first takes its own first tick out of those ranges. After the scan,
//! [`Witness::judge`] combines the ranges with the seals, and leaves out what this copy withholds.

use std::ops::{Range, RangeInclusive};

use tickreel_format::{
    Digest, Evidence, PublicKey, SecretKey,
    raw::{
        Fault,
        chunk::Fields,
        index::{Segment, stretch},
        preamble::Preamble,
        seal::Seal,
    },
};

use crate::{Check, CheckFailure, CheckKind, Checks, Error, absent, scan::Scanned};

type Outcome = Result<Vec<RangeInclusive<u64>>, CheckFailure>;

/// What the scan of the files found.
#[derive(Default)]
pub(crate) struct Findings {
    /// The segments of all files, in order.
    pub segments: Vec<Segment>,
    /// One file, or the parts of a match.
    pub files: Vec<File>,
    pub is_damaged: bool,
}

pub(crate) struct File {
    /// Which of all the segments are in this file.
    pub segments: Range<usize>,
    /// The file's seal, if it matches the chunks.
    pub seal: Option<Seal>,
    pub damage: Option<Error>,
}

impl Findings {
    /// Whether this segment does not chain on from the one before it.
    pub fn has_break_at(&self, segment: usize) -> bool {
        segment < self.segments.len() && absent::break_before(&self.segments, segment).is_some()
    }

    /// Each seal, with the segments that it covers.
    fn sealed(&self) -> impl Iterator<Item = (&Seal, Range<usize>)> {
        self.files.iter().filter_map(|file| Some((file.seal.as_ref()?, file.segments.clone())))
    }

    /// The ticks that the segments `own` hold, without a first or last tick that they share with another segment.
    fn ticks_only_in(&self, own: Range<usize>) -> Vec<RangeInclusive<u64>> {
        let first = self.segments[..own.start].last().map_or(Some(0), |before| before.last_tick.checked_add(1));
        let last = self.segments.get(own.end).map_or(Some(u64::MAX), |after| after.first_tick.checked_sub(1));
        present(first.zip(last).map(|(first, last)| first..=last).as_slice(), &self.segments[own])
    }
}

/// Ticks of which every chunk in the file is vouched for.
#[derive(Default)]
struct Vouched(Vec<RangeInclusive<u64>>);

impl Vouched {
    /// The unbroken chain that starts at `first` is vouched for up to and including `last`.
    fn extend(&mut self, first: u64, last: u64) {
        self.0.pop_if(|run| *run.start() == first);
        self.0.push(first..=last);
    }

    /// A chunk that is not vouched for, or not yet, starts on `tick`, so that tick no longer counts.
    fn exclude_from(&mut self, tick: u64) {
        if let Some(run) = self.0.pop_if(|run| *run.end() >= tick)
            && tick > 0
        {
            self.0.push(*run.start()..=tick - 1);
        }
    }
}

pub(crate) struct Witness {
    checks: Checks,
    pub preamble: Preamble,
    /// Whether to check tags: the caller's secret key is the one that the header names, and no tag has been wrong yet.
    checks_tags: bool,
    /// The link after the last chunk.
    link: Option<Digest>,
    /// The first and the last tick of the unbroken chain so far.
    run: Option<(u64, u64)>,
    /// The ticks that signatures vouch for, which the public key checks.
    signed: Vouched,
    /// The ticks that tags vouch for, which the secret key checks.
    tagged: Vouched,
    /// The ticks that the evidence vouches for.
    evidenced: Vouched,
    /// The first tick after the evidence's start link, while the chain from it is unbroken.
    evidence_from: Option<u64>,
    /// The ticks from the evidence's start link to its end link.
    evidence_found: Option<RangeInclusive<u64>>,
    /// The first chunk with a wrong tag, until the end of its file.
    wrong_tag: Option<Error>,
}

impl Witness {
    pub fn new(checks: Checks, preamble: Preamble) -> Self {
        Self {
            checks_tags: checks.key.as_ref().is_some_and(|key| Some(key.public_key()) == preamble.header.signer()),
            checks,
            preamble,
            link: None,
            run: None,
            signed: Vouched::default(),
            tagged: Vouched::default(),
            evidenced: Vouched::default(),
            evidence_from: None,
            evidence_found: None,
            wrong_tag: None,
        }
    }

    /// Takes in the next chunk.
    pub fn see(&mut self, Scanned { chunk, block, signed, .. }: &Scanned) {
        let Fields { first_tick, last_tick, .. } = chunk.fields;
        // The scanner knows only of breaks inside one file. This also finds those between parts.
        let after_break = self.link.is_some_and(|link| link != chunk.previous);
        self.link = Some(chunk.link);
        let run_start = match self.run {
            Some((start, _)) if !after_break => start,
            // A chunk before the break may share this tick, and no link after the break covers that chunk.
            Some((_, before)) => first_tick.max(before.saturating_add(1)),
            None => first_tick,
        };
        self.run = Some((run_start, last_tick));
        for vouched in [&mut self.signed, &mut self.tagged, &mut self.evidenced] {
            vouched.exclude_from(first_tick);
        }
        if *signed {
            self.signed.extend(run_start, last_tick);
        }
        if self.checks_tags && self.checks.key.as_ref().is_some_and(|key| chunk.is_tagged_by(key)) {
            self.tagged.extend(run_start, last_tick);
        } else if self.checks_tags {
            self.checks_tags = false;
            let fault = Fault::new("a chunk does not bear the tag of the key that the header names");
            self.wrong_tag = Some(Error::fault(fault, Some(first_tick), block.start));
        }
        if let Some(evidence) = &self.checks.evidence {
            if after_break {
                self.evidence_from = None;
            }
            if chunk.previous == evidence.start_link() {
                self.evidence_from = Some(first_tick);
            }
            if let Some(from) = self.evidence_from.filter(|_| chunk.link == evidence.end_link()) {
                self.evidence_found = Some(from..=last_tick);
                self.evidenced.extend(from.max(run_start), last_tick);
            }
        }
    }

    /// Notes the end of a file, and returns the wrong tag that it had, if any.
    pub fn end_file(&mut self, is_sealed: bool) -> Option<Error> {
        // A keyed demo's seal is signed, and pins the last link.
        if is_sealed && let Some((first, last)) = self.run {
            self.signed.extend(first, last);
        }
        self.wrong_tag.take()
    }

    /// The ticks of these `segments`, which it has seen, that no signature covers.
    pub fn unsigned_ticks(&self, segments: &[Segment]) -> Vec<RangeInclusive<u64>> {
        let signed = self.signed.0.iter().filter(|ticks| !ticks.is_empty());
        let firsts = [Some(0)].into_iter().chain(signed.clone().map(|ticks| ticks.end().checked_add(1)));
        let lasts = signed.map(|ticks| ticks.start().checked_sub(1)).chain([Some(u64::MAX)]);
        let between: Vec<_> = firsts.zip(lasts).filter_map(|(first, last)| Some(first?..=last?)).collect();
        // Run by run, since the ticks that are lost at a break are not in the copy.
        let in_run = |run: &[Segment]| {
            let first = between.partition_point(|ticks| *ticks.end() < run[0].first_tick);
            let end = between.partition_point(|ticks| *ticks.start() <= run[run.len() - 1].last_tick);
            present(&between[first..end.max(first)], run)
        };
        segments.chunk_by(|a, b| a.end_link == b.start_link).flat_map(in_run).collect()
    }

    /// The outcome of each requested check.
    pub fn judge(&self, findings: &Findings) -> Vec<Check> {
        let checks = &self.checks;
        let key = checks.key.as_ref().map(SecretKey::public_key);
        let outcome = |kind| match kind {
            CheckKind::FinalHash => self.judge_hash(findings),
            CheckKind::Evidence | CheckKind::Claim => checks
                .evidence
                .as_ref()
                .map_or(Err(CheckFailure::NothingVouched), |evidence| self.judge_evidence(evidence, findings)),
            // With the header's own key, only a wrong tag stops the checking of tags.
            CheckKind::Key if key == self.preamble.header.signer() && !self.checks_tags => Err(CheckFailure::Damaged),
            CheckKind::Key => self.judge_key(key.as_slice(), &self.tagged, findings),
            CheckKind::PublicKey => self.judge_key(&checks.public_keys, &self.signed, findings),
        };
        checks.kinds().map(|kind| Check { kind, outcome: outcome(kind) }).collect()
    }

    fn judge_hash(&self, findings: &Findings) -> Outcome {
        match findings.sealed().find(|(seal, _)| Some(seal.final_hash) == self.checks.final_hash) {
            Some((_, segments)) => Ok(findings.ticks_only_in(segments)),
            None if findings.is_damaged && findings.files.iter().any(|file| file.seal.is_none()) => {
                Err(CheckFailure::Damaged)
            }
            None if findings.sealed().next().is_some() => Err(CheckFailure::OtherHash),
            None => Err(CheckFailure::NoSeal),
        }
    }

    fn judge_key(&self, trusted: &[PublicKey], vouched: &Vouched, findings: &Findings) -> Outcome {
        let signer = self.preamble.header.signer().ok_or(CheckFailure::Unsigned)?;
        if !trusted.contains(&signer) {
            return Err(CheckFailure::OtherKey);
        }
        // A keyed demo's seal is signed, and covers every chunk.
        let sealed = matches!(findings.files[..], [File { seal: Some(_), .. }]);
        let ticks = present(if sealed { &[0..=u64::MAX] } else { &vouched.0 }, &findings.segments);
        if !ticks.is_empty() || (sealed && findings.segments.is_empty()) {
            return Ok(ticks);
        }
        Err(if findings.is_damaged { CheckFailure::Damaged } else { CheckFailure::NothingVouched })
    }

    fn judge_evidence(&self, evidence: &Evidence, findings: &Findings) -> Outcome {
        let Preamble { header, root, .. } = &self.preamble;
        if evidence.signer().is_some_and(|signer| !evidence.is_signed_by(&signer)) {
            return Err(CheckFailure::EvidenceAltered);
        }
        if evidence.recording_id() != header.recording_id() {
            return Err(CheckFailure::OtherRecording);
        }
        match (header.signer(), evidence.signer()) {
            // The links hash the header, so a case's evidence pins the demo's signer without naming it.
            (_, None) if evidence.is_case() => {}
            (Some(_), None) => return Err(CheckFailure::EvidenceAltered),
            (None, Some(_)) => return Err(CheckFailure::Unsigned),
            (demo, filed) if demo != filed => return Err(CheckFailure::OtherKey),
            _ => {}
        }
        // Evidence for exactly one file's chunks may name a final hash, which those chunks must be able to have.
        for (seal, segments) in findings.sealed() {
            let own = stretch(&findings.segments[segments], *root);
            let same_stretch = (own.start_link, own.end_link) == (evidence.start_link(), evidence.end_link());
            let Some(hash) = evidence.final_hash().filter(|_| same_stretch) else { continue };
            if !seal.could_have(root, &hash) {
                return Err(CheckFailure::EvidenceAltered);
            }
            if own.ticks.is_none() && evidence.ticks().is_none() {
                return Ok(Vec::new());
            }
        }
        if self.evidence_found.is_some() {
            if self.evidence_found != evidence.ticks() {
                return Err(CheckFailure::EvidenceAltered);
            }
            let ticks = present(&self.evidenced.0, &findings.segments);
            if ticks.is_empty() {
                return Err(CheckFailure::EvidenceWithheld);
            }
            let named = covered_moment(evidence).filter(|_| evidence.is_moment_named());
            if named.is_some_and(|moment| absent::withholds(&findings.segments, moment)) {
                return Err(CheckFailure::MomentWithheld);
            }
            return Ok(ticks);
        }
        // The evidence's links were not found. The rest only chooses the reason.
        let Some(filed) = evidence.ticks() else { return Err(CheckFailure::NothingVouched) };
        let unbroken = findings.segments.is_sorted_by(|a, b| a.end_link == b.start_link);
        let ends_whole = findings.segments.last().is_some_and(|last| last.last_tick > *filed.end() || !last.continues);
        let covers = stretch(&findings.segments, *root)
            .ticks
            .is_some_and(|ticks| ticks.contains(filed.start()) && ticks.contains(filed.end()));
        Err(match (covers && unbroken && ends_whole, findings.is_damaged) {
            (true, _) => CheckFailure::OtherContent,
            (false, true) => CheckFailure::Damaged,
            (false, false) => CheckFailure::ShorterThanEvidence,
        })
    }
}

/// The moment that `evidence` names, if that is within its ticks. A ban can name a tick that its server no longer had,
/// and no copy can be asked to show that.
pub(super) fn covered_moment(evidence: &Evidence) -> Option<u64> {
    evidence.moment().filter(|moment| evidence.ticks().is_some_and(|ticks| ticks.contains(moment)))
}

/// The parts of these rising `ranges` that the file holds, leaving out stubs.
fn present(ranges: &[RangeInclusive<u64>], segments: &[Segment]) -> Vec<RangeInclusive<u64>> {
    let runs = segments.chunk_by(|a, b| a.is_stub() == b.is_stub()).filter(|run| !run[0].is_stub());
    let mut runs = runs.map(|run| run[0].first_tick..=run[run.len() - 1].last_tick).peekable();
    let mut parts = Vec::new();
    for range in ranges {
        while let Some(run) = runs.peek() {
            let part = *range.start().max(run.start())..=*range.end().min(run.end());
            if !part.is_empty() {
                parts.push(part);
            }
            if runs.next_if(|run| run.end() <= range.end()).is_none() {
                break;
            }
        }
    }
    parts
}
