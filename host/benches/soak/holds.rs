//! The parent's own record of holds and evidence, as a ban database would keep it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use tickreel_host::{Evidence, Folder, Listing, PublicKey};
use tickreel_player::{Checks, FileSource, Verdict, verify};

use crate::{
    Result,
    audit::Audit,
    findings::{Check, Findings},
    plan::{HOUR, Plan, Time, When},
};

struct Hold {
    /// `None` if it is never released.
    until: Option<Time>,
    demos: BTreeSet<PathBuf>,
    evidence: Vec<(Evidence, PublicKey)>,
}

pub struct Holds {
    plan: Plan,
    active: BTreeMap<String, Hold>,
    /// Demos whose hold the parent has ended.
    let_go: BTreeSet<PathBuf>,
    made: u64,
    evidence_verified: u64,
    whole: u64,
    cut: u64,
}

impl Holds {
    pub fn new(plan: Plan) -> Self {
        Self { plan, active: BTreeMap::new(), let_go: BTreeSet::new(), made: 0, evidence_verified: 0, whole: 0, cut: 0 }
    }

    pub fn add(&mut self, name: &str, demo: PathBuf, evidence: Option<(Evidence, PublicKey)>, now: Time) {
        let hold = self.active.entry(name.into()).or_insert_with(|| {
            self.made += 1;
            // Whole matches are large, so only clips are kept for good.
            let is_for_good = evidence.is_some() && self.plan.roll(name, 0, 5) == 0;
            let until = (!is_for_good).then(|| now + 2 * HOUR + self.plan.roll(name, 1, 30 * HOUR));
            Hold { until, demos: BTreeSet::new(), evidence: Vec::new() }
        });
        hold.demos.insert(demo);
        hold.evidence.extend(evidence);
    }

    /// Sees that all is still there, and learns of holds that a killed server had no time to report.
    pub fn inspect(&mut self, folder: &Folder, listing: &Listing, now: Time, findings: &mut Findings) {
        for demo in listing.demos() {
            let path = folder.path().join(demo.path());
            // One without a header yet is about to get it, or to be cleared away.
            if self.let_go.contains(&path) || demo.bytes() == 0 {
                continue;
            }
            if demo.path().starts_with("evidence") && demo.holds().is_empty() {
                findings.fault(Check::Holds, format!("{} is not held on {}", demo.path().display(), When(now)));
                self.let_go.insert(path.clone());
            }
            demo.holds().iter().for_each(|name| self.add(name, path.clone(), None, now));
        }
        for (name, hold) in &mut self.active {
            for demo in hold.demos.extract_if(.., |demo| !demo.exists()) {
                findings
                    .fault(Check::Deletions, format!("{}, held as {name}, is gone on {}", demo.display(), When(now)));
            }
        }
    }

    /// The size of the demos that are held.
    pub fn bytes(&self) -> u64 {
        let demos: BTreeSet<_> = self.active.values().flat_map(|hold| &hold.demos).collect();
        demos.into_iter().filter_map(|demo| demo.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Verifies the holds whose time is up, and gives their names for releasing.
    pub fn take_due(&mut self, now: Time, audit: &Audit, findings: &mut Findings) -> Vec<String> {
        let is_due = |_: &String, hold: &mut Hold| {
            hold.until.is_some_and(|until| until <= now) && hold.demos.iter().all(|demo| audit.sealed(demo).is_some())
        };
        let due: Vec<_> = self.active.extract_if(.., is_due).collect();
        for (_, hold) in &due {
            self.verify(hold, audit, findings);
            self.let_go.extend(hold.demos.iter().cloned());
        }
        due.into_iter().map(|(name, _)| name).collect()
    }

    fn verify(&mut self, hold: &Hold, audit: &Audit, findings: &mut Findings) {
        for (evidence, key) in &hold.evidence {
            let path = evidence.path().unwrap_or(Path::new(""));
            let verdict = verdict(path, &Checks::new().evidence(evidence.clone()).public_key(*key));
            let is_whole = verdict == Some(Verdict::Whole) && evidence.is_signed_by(key);
            findings.require(Check::Evidence, is_whole, || format!("{}: {verdict:?}", path.display()));
            self.evidence_verified += u64::from(is_whole);
        }
        for demo in &hold.demos {
            // The audit has checked each demo's signature, and that only a kill or a full disk left one unsealed.
            match (verdict(demo, &Checks::new()), audit.sealed(demo)) {
                (Some(Verdict::Whole), Some(true)) => self.whole += 1,
                (Some(Verdict::Unfinished), Some(false)) => self.cut += 1,
                (verdict, _) => findings.fault(Check::Holds, format!("{}: {verdict:?}", demo.display())),
            }
        }
    }

    pub fn judge(&mut self, folder: &Folder, audit: &Audit, findings: &mut Findings) -> Result {
        for demo in folder.list()?.demos().iter().filter(|demo| demo.bytes() == 0 && !demo.holds().is_empty()) {
            findings.fault(Check::Holds, format!("{} is held, and empty", demo.path().display()));
        }
        let kept = std::mem::take(&mut self.active);
        kept.values().for_each(|hold| self.verify(hold, audit, findings));
        let Self { made, evidence_verified, whole, cut, .. } = *self;
        findings.require(Check::Evidence, evidence_verified > 0, || "there was none".into());
        let figures = format!("{evidence_verified} verify whole against file and key, at their release or at the end");
        findings.measure(Check::Evidence, figures);
        let (kept, files) = (kept.len(), format!("{whole} files whole, {cut} cut by a kill or a full disk"));
        findings.measure(Check::Holds, format!("{made} holds, {kept} of them kept to the end; {files}"));
        Ok(())
    }
}

/// `None` if it cannot be read.
fn verdict(path: &Path, checks: &Checks) -> Option<Verdict> {
    Some(verify(&FileSource::open(path).ok()?, checks).ok()?.verdict())
}
