//! Decides what a demo's verification means for the nightly check, given what the folder's ledgers say.

use std::{path::Path, time::Duration};

use tickreel_player::{CheckFailure, Demo, GapCause, Mark, Part, Report};

use super::{Audit, Standing, is_believable, is_older};
use crate::names;

/// For how long after its demo was entered a loss is a finding. A loss cannot be mended, so it would otherwise fail the
/// check until the demo is pruned, and hide new findings. Two days let every nightly run see it, also a late one.
pub const LOSS_WINDOW: Duration = Duration::from_secs(48 * 3600);

/// Why a demo fails the nightly check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// The demo is damaged, or a requested check fails.
    Rejected,
    /// The demo has no seal, and is neither running nor a crash that a ledger knows.
    Unfinished,
    /// The match lacks a part that no ledger notes as deleted.
    PartMissing,
    /// The file is a cut, redacted or recovered copy, which no host writes.
    Edited,
    /// The recorder lost records within [`LOSS_WINDOW`].
    Gaps,
    /// The host marked ticks that reached no match file, within [`LOSS_WINDOW`].
    LostTicks,
}

/// What the nightly check makes of one demo or match.
#[derive(Debug, Default)]
pub struct Judgement {
    /// Sorted, and empty for a healthy demo.
    pub findings: Vec<Finding>,
    /// Whether the demo has gaps or marks of lost ticks that are older than [`LOSS_WINDOW`].
    pub has_earlier_loss: bool,
}

impl Audit {
    /// Judges the `report` on the demo or match that starts at `path`. The report must be newer than this audit.
    pub fn judge(&self, path: &Path, report: &Report) -> Judgement {
        // A file that ends inside its header has no list of parts.
        let files: Vec<(&Path, bool)> = match report.parts() {
            [] => vec![(path, report.final_hash().is_some())],
            parts => parts.iter().map(|part| (part.path(), part.final_hash().is_some())).collect(),
        };
        let may_lack_seal = |file: &Path| matches!(self.standing(file), Some(Standing::Running | Standing::Crashed));
        // Until its first chunk is written, a demo holds nothing that a key could vouch for.
        let has_just_begun = report.ticks().is_none() && files.iter().all(|(file, _)| may_lack_seal(file));
        let mut failures = report.checks().iter().filter_map(|check| check.failure());
        if report.damage().is_some() || failures.any(|it| !(has_just_begun && it == CheckFailure::NothingVouched)) {
            return Judgement { findings: vec![Finding::Rejected], has_earlier_loss: false };
        }

        let mut judgement = Judgement::default();
        if files.iter().any(|(file, is_sealed)| !is_sealed && !may_lack_seal(file)) {
            judgement.findings.push(Finding::Unfinished);
        }
        if !self.accounts_for_missing_parts(report) {
            judgement.findings.push(Finding::PartMissing);
        }
        if !report.withheld().is_empty() || report.gaps().iter().any(|gap| gap.cause() == GapCause::Damage) {
            judgement.findings.push(Finding::Edited);
        }
        for (file, _) in files {
            self.judge_losses(file, !report.gaps().is_empty(), &mut judgement);
        }
        judgement.findings.sort();
        judgement.findings.dedup();
        judgement
    }

    fn accounts_for_missing_parts(&self, report: &Report) -> bool {
        let Some(last) = report.parts().last() else { return true };
        let is_accounted_for = |number: u32| {
            // A running match may have begun more parts since the audit.
            let is_new = number > last.number() && self.standing(last.path()) == Some(Standing::Running);
            is_new || self.knows_part(last, number)
        };
        // Only a part without a seal can end short of where the very next part begins.
        let is_broken = |pair: &[Part]| {
            pair[1].is_after_break()
                && pair[0].final_hash().is_some()
                && pair[1].number().saturating_sub(pair[0].number()) < 2
        };
        report.missing_parts().iter().cloned().flatten().all(is_accounted_for)
            && !report.parts().windows(2).any(is_broken)
    }

    /// Whether another part of a match is noted as deleted, or was there at the audit and so has only just come or gone.
    fn knows_part(&self, known: &Part, number: u32) -> bool {
        let other = known.path().strip_prefix(&self.root).ok().and_then(|demo| {
            let stem = names::parse(demo.file_name()?.to_str()?)?.stem;
            Some(demo.with_file_name(format!("{stem}.part{number}.reel")))
        });
        other.is_some_and(|other| self.deleted.contains(&other) || self.demos.contains_key(&other))
    }

    fn judge_losses(&self, file: &Path, has_gaps: bool, judgement: &mut Judgement) {
        // The file has just been verified, so it fails to open only if it ends in its header or has been pruned since.
        let Ok(demo) = Demo::open_file(file) else { return };
        let entered = file.strip_prefix(&self.root).ok().and_then(|demo| self.demos.get(demo)?.1);
        let is_earlier =
            entered.is_some_and(|time| is_believable(time, self.now) && is_older(time, LOSS_WINDOW, self.now));
        let losses =
            [(Finding::Gaps, has_gaps && !demo.gaps().is_empty()), (Finding::LostTicks, demo.marks().any(is_loss))];
        for (finding, _) in losses.into_iter().filter(|(_, is_there)| *is_there) {
            if is_earlier {
                judgement.has_earlier_loss = true;
            } else {
                judgement.findings.push(finding);
            }
        }
    }
}

/// Whether a host made this mark for lost ticks. The kind is not enough, since a game may mark a lost round so.
fn is_loss(mark: &Mark) -> bool {
    mark.kind() == "loss" && mark.label().contains(crate::host::LOSS_PHRASE)
}
