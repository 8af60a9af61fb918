//! The checks that are made once the servers have shut down.

use tickreel_host::verify_ledger;

use super::Week;
use crate::{
    Result,
    findings::{Check, Findings},
    plan::Server,
    site::{BUDGET_BYTES, mebibytes},
};

impl Week<'_> {
    pub(super) fn judge(mut self) -> Result<Findings> {
        self.inspect_folder(&self.folder.list()?);
        self.holds.judge(&self.folder, &self.audit, &mut self.findings)?;
        self.claims.judge(&mut self.audit, &self.outages, &mut self.findings);
        self.audit.judge(&mut self.findings);
        self.outages.judge(&mut self.findings);
        self.usage.judge(&mut self.findings);
        self.judge_budget();
        self.judge_ledgers()?;
        for path in self.site.harmed_foreign_files() {
            self.findings.fault(Check::Deletions, format!("the foreign file {} was touched", path.display()));
        }
        let foreign = self.site.foreign_files().len();
        self.findings
            .measure(Check::Deletions, format!("watched: every open and held demo, and {foreign} foreign files"));
        self.findings.summary = format!(
            "{} day(s) of two servers in {:.0} s, with seed {}, {} kills and {} clean restarts; {}.",
            self.options.days,
            self.started.elapsed().as_secs_f64(),
            self.options.seed,
            self.kills,
            self.restarts,
            self.disk.describe(),
        );
        Ok(self.findings)
    }

    fn judge_budget(&mut self) {
        let used = self.site.used_bytes();
        self.findings.require(Check::Budget, used <= BUDGET_BYTES, || format!("{used} bytes of {BUDGET_BYTES}"));
        let overshoot = self.used_bytes_max.saturating_sub(BUDGET_BYTES);
        let [used, budget, written, overshoot] = [used, BUDGET_BYTES, self.audit.bytes, overshoot].map(mebibytes);
        let figures = format!("ends at {used} of {budget}, after {written} written; worst overshoot seen {overshoot}");
        self.findings.measure(Check::Budget, figures);
    }

    fn judge_ledgers(&mut self) -> Result {
        let (mut lines, mut present, mut bytes) = (0, 0, 0);
        for server in Server::ALL {
            // Both keys, since each server deletes the other's demos too.
            let report = verify_ledger(self.site.ledger(server), &self.keys, None)?;
            self.findings.require(Check::Ledgers, report.is_whole(), || format!("{server:?}: {report:?}"));
            (lines, present) = (lines + report.lines(), present + report.present());
            bytes += self.site.ledger(server).metadata()?.len();
        }
        let (listing, foreign) = (self.folder.list()?, self.site.foreign_files());
        let demos =
            listing.demos().iter().filter(|demo| !foreign.contains(&self.folder.path().join(demo.path()))).count();
        self.findings
            .require(Check::Ledgers, present == demos as u64, || format!("they give {present} of {demos} demos"));
        let figures =
            format!("{lines} signed lines in {}; they give {present} of {demos} demos left", mebibytes(bytes));
        self.findings.measure(Check::Ledgers, figures);
        Ok(())
    }
}
