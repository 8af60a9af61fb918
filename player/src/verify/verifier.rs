//! Scans one file, or one part after another, in full, and collects what a report needs.

use super::{
    Check, CheckFailure, Checks, Report,
    witness::{File, Findings, Witness, covered_moment},
};
use crate::{
    CheckKind, Error, LaterPart, absent,
    input::Input,
    scan::{Depth, End, Scanner, Step},
};

pub(super) struct Verifier {
    pub checks: Checks,
    /// `None` until the first file's header has been read, and for good if that header is damaged or cut short.
    pub witness: Option<Witness>,
    /// A witness of its own for the claim, so that what it finds can never count as vouched for.
    claim_witness: Option<Witness>,
    /// The scan of the current file.
    scanner: Option<Scanner>,
    /// What the finished files hold.
    pub findings: Findings,
}

impl Verifier {
    pub fn new(checks: Checks) -> Self {
        Self { checks, witness: None, claim_witness: None, scanner: None, findings: Findings::default() }
    }

    /// Does one step in a file, and says whether that file is finished.
    ///
    /// The next call then starts on another file, whose header the caller has found to equal the first file's.
    pub fn step(&mut self, input: &mut Input<'_>) -> Result<bool, Error> {
        let Some(witness) = &mut self.witness else { return self.read_header(input) };
        let scanner = self.scanner.get_or_insert_with(|| Scanner::new(&witness.preamble, Depth::Full));
        let End { seal, damage, .. } = match scanner.step(input)? {
            Step::End(end) => *end,
            Step::Chunk(scanned) => {
                witness.see(&scanned);
                if let Some(claim_witness) = &mut self.claim_witness {
                    claim_witness.see(&scanned);
                }
                return Ok(false);
            }
            Step::Prelude => return Ok(false),
        };
        // A wrong tag comes before whatever ended the scan.
        let damage = witness.end_file(seal.is_some()).or(damage);
        let Findings { segments, files, is_damaged } = &mut self.findings;
        let start = segments.len();
        segments.append(&mut scanner.chain.segments);
        *is_damaged |= damage.is_some();
        files.push(File { segments: start..segments.len(), seal, damage });
        self.scanner = None;
        Ok(true)
    }

    fn read_header(&mut self, input: &mut Input<'_>) -> Result<bool, Error> {
        match input.preamble() {
            Ok(preamble) => {
                let claimed = self.checks.claim.clone().map(|claim| Checks::new().evidence(claim));
                self.claim_witness = claimed.map(|claimed| Witness::new(claimed, preamble.clone()));
                self.witness = Some(Witness::new(self.checks.clone(), preamble));
            }
            Err(stop) => self.findings.files.push(File { segments: 0..0, seal: None, damage: stop.into_damage()? }),
        }
        Ok(self.witness.is_none())
    }

    /// How far the current file has been scanned.
    pub fn offset(&self) -> u64 {
        self.scanner.as_ref().map_or(0, |scanner| scanner.offset)
    }

    /// The report on the finished files, without anything about parts.
    pub fn report(&self) -> Report {
        let mut report = self.report_without_claim();
        if let Some(failure) = self.claim_failure() {
            report.checks.push(Check { kind: CheckKind::Claim, outcome: Err(failure) });
        }
        report
    }

    fn claim_failure(&self) -> Option<CheckFailure> {
        self.checks.claim.as_ref()?;
        let Some(witness) = &self.claim_witness else { return Some(CheckFailure::ShorterThanEvidence) };
        let failure = witness.judge(&self.findings).iter().find_map(Check::failure);
        failure.or(self.checks.claim_contradicts_evidence().then_some(CheckFailure::OtherClaim))
    }

    fn report_without_claim(&self) -> Report {
        let Findings { segments, files, .. } = &self.findings;
        let bare = Report::without_header(files.iter().find_map(|file| file.damage.clone()), &self.checks);
        let Some(witness) = &self.witness else { return bare };
        // What is lost between parts is a missing part and not a gap, so each unbroken run of files is taken alone.
        let starts = files.iter().map(|file| file.segments.start);
        let breaks = starts.filter(|start| self.findings.has_break_at(*start));
        let bounds: Vec<_> = [0].into_iter().chain(breaks).chain([segments.len()]).collect();
        let runs = || bounds.windows(2).map(|pair| &segments[pair[0]..pair[1]]);
        let seal = files.last().and_then(|file| file.seal.as_ref());
        let checks = witness.judge(&self.findings);
        let evidence_holds = checks.iter().any(|check| check.kind == CheckKind::Evidence && check.outcome.is_ok());
        let moment = self.checks.evidence.as_ref().filter(|_| evidence_holds).and_then(covered_moment);
        Report {
            header: Some(witness.preamble.header.clone()),
            ticks: absent::present_ticks(segments),
            starts_late: segments.first().is_some_and(|first| first.start_link != witness.preamble.root),
            later_part: LaterPart::of(segments, seal.map(|seal| seal.reason)),
            shows_moment: moment.is_some_and(|moment| !absent::withholds(segments, moment)),
            seal: seal.map(|seal| (seal.final_hash, seal.reason)),
            gaps: runs().flat_map(absent::gaps).collect(),
            withheld: runs().flat_map(absent::withheld).collect(),
            checks,
            ..bare
        }
    }
}
