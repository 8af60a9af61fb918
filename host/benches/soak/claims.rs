//! Checks that each trouble which a host reports is true. A report of any other kind is a fault.
//!
//! The servers run ahead of the parent, so the reports are collected, and compared with the facts at the end.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use tickreel_host::Listing;

use crate::{
    audit::{Audit, Loss},
    findings::{Check, Findings},
    outages::Outages,
    plan::{ROUND, Server, Time, When},
    site::BUDGET_BYTES,
};

/// The default `hold_percent` of the budget.
const HOLD_WARNING_BYTES: u64 = BUDGET_BYTES / 2;

/// What a host's message says.
pub enum Claim {
    /// Holds fill their share of the budget.
    HoldsAreLarge,
    /// This clip was deleted for lack of room, soon after it was saved.
    ClipDeleted(PathBuf),
    /// A moderator's hold found no part of the match on the disk.
    NoPartToHold,
    /// An offence at this time has a failed clip, and is in no match file.
    NoTickToHold(Time),
    /// Ticks have begun to be lost. Their number comes later.
    Losing,
    Lost(Loss),
}

/// A claim, with who made it and when.
pub struct Statement {
    pub server: Server,
    pub round: Time,
    pub message: String,
    pub claim: Claim,
    /// How many reports it stands for, since a host sums up repeats.
    pub count: u64,
}

#[derive(Default)]
pub struct Claims {
    reports: Vec<Statement>,
    /// The rounds at whose end holds filled their share of the budget.
    rounds_of_large_holds: BTreeSet<Time>,
    /// For each clip, the first round at whose end it was not there.
    deletions: BTreeMap<PathBuf, Time>,
    /// The clips that have been closed, and were there at the end of the last round.
    clips: BTreeSet<PathBuf>,
    /// How many clips and offences were asked for on a full disk.
    pub asked_on_full_disk: u64,
}

/// The claim in a message, and how many reports it sums up. `None` if this week gives no cause for such a message.
pub fn parse(message: &str) -> Option<(Claim, u64)> {
    let (text, count) = match message.strip_suffix(" more like it)") {
        Some(summary) => {
            let (text, count) = summary.rsplit_once(" (the last of ")?;
            (text, count.parse().ok()?)
        }
        None => (message, 1),
    };
    let claim = match text.split(' ').collect::<Vec<_>>()[..] {
        ["holds", "take", ..] => Claim::HoldsAreLarge,
        ["the", "new", "clip", path, "is", "deleted", ..] => Claim::ClipDeleted(path.into()),
        ["no", "part", "of", ..] => Claim::NoPartToHold,
        // The name of an offence's hold ends in its time and a number.
        ["no", "match", "file", "has", .., name] => Claim::NoTickToHold(name.rsplit('-').nth(1)?.parse().ok()?),
        ["ticks", "are", "now", "being", "lost:", ..] => Claim::Losing,
        [ticks, "tick(s)", "from", first, "to", last, .., recording] => Claim::Lost(Loss {
            recording: recording.strip_suffix(')')?.into(),
            span: first.parse().ok()?..=last.parse().ok()?,
            ticks: ticks.parse().ok()?,
        }),
        _ => return None,
    };
    Some((claim, count))
}

impl Claims {
    pub fn add(&mut self, report: Statement) {
        self.reports.push(report);
    }

    /// Watches for the deletion of a clip, given as a path inside the folder.
    pub fn clip_closed(&mut self, clip: PathBuf) {
        self.clips.insert(clip);
    }

    /// Notes the facts at the end of a round. `held_bytes` is by the parent's own record of holds.
    pub fn inspect(&mut self, listing: &Listing, held_bytes: u64, round: Time) {
        if held_bytes >= HOLD_WARNING_BYTES {
            self.rounds_of_large_holds.insert(round);
        }
        let present: BTreeSet<_> = listing.demos().iter().map(|demo| demo.path()).collect();
        let gone = self.clips.extract_if(.., |clip| !present.contains(clip.as_path()));
        self.deletions.extend(gone.map(|clip| (clip, round)));
    }

    /// Checks each claim, and tells the audit which lost ticks were reported.
    pub fn judge(&self, audit: &mut Audit, outages: &Outages, findings: &mut Findings) {
        for report in &self.reports {
            if let Err(objection) = self.check(report, audit, outages) {
                let Statement { server, round, message, .. } = report;
                findings
                    .fault(Check::Reports, format!("{server:?} on {}: \"{message}\", but {objection}", When(*round)));
            }
        }
        let count = |counts: &dyn Fn(&Statement) -> bool| -> u64 {
            self.reports.iter().filter(|report| counts(report)).map(|report| report.count).sum()
        };
        // A summary names only its last report, so the others can only be counted. A clip gives cause for one at most.
        let is_of_a_clip = |report: &Statement| matches!(report.claim, Claim::ClipDeleted(_) | Claim::NoTickToHold(_));
        let of_clips = count(&is_of_a_clip);
        let deleted = self.deletions.values().filter(|round| outages.covers(**round)).count() as u64;
        let causes = deleted + self.asked_on_full_disk;
        findings.require(Check::Reports, of_clips <= causes, || format!("{of_clips} reports of {causes} clips"));

        let warnings = count(&|report| matches!(report.claim, Claim::HoldsAreLarge));
        let rounds = &self.rounds_of_large_holds;
        let were_large_for_long = rounds.iter().any(|round| rounds.contains(&(round + ROUND)));
        findings.require(Check::Reports, warnings > 0 || !were_large_for_long, || "no warning of large holds".into());

        let losses = count(&|report| matches!(report.claim, Claim::Lost(_)));
        let refusals = count(&|report| matches!(report.claim, Claim::NoPartToHold));
        findings.measure(
            Check::Reports,
            format!(
                "{losses} of lost ticks, {of_clips} of clips on a full disk, {refusals} of a hold without a file, \
                 {warnings} of large holds"
            ),
        );
    }

    fn check(&self, report: &Statement, audit: &mut Audit, outages: &Outages) -> Result<(), String> {
        let (is_true, objection) = match &report.claim {
            Claim::HoldsAreLarge => {
                // Holds are released as a round begins, and a report may be read one round after it was made.
                let near = report.round.saturating_sub(2 * ROUND)..=report.round + ROUND;
                (self.rounds_of_large_holds.range(near).next().is_some(), "they take less")
            }
            Claim::ClipDeleted(clip) => {
                (self.deletions.get(clip).is_some_and(|round| outages.covers(*round)), "no full disk took it")
            }
            Claim::NoTickToHold(time) => {
                (outages.covers(time - time % ROUND) && !audit.is_recorded(report.server, *time), "a file has it")
            }
            // The rest of these two is checked as they come, against what the process has open or says next.
            Claim::NoPartToHold | Claim::Losing => (outages.covers(report.round), "the disk has room"),
            Claim::Lost(loss) => return audit.take_loss(report.server, loss, &report.message),
        };
        if is_true { Ok(()) } else { Err(objection.into()) }
    }
}
