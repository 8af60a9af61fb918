//! `verify` on a host's folder: its ledgers, and the demos that they do not account for.

use std::{path::PathBuf, time::SystemTime};

use serde::Serialize;
use tickreel_host::{
    Error,
    audit::{Audit, Standing},
};
use tickreel_review::{Trust, words};

use super::{Output, Unchecked, ledger};
use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
};

/// The hosts' folders among the arguments, each with what was found in it.
pub struct HostFolders(Vec<(PathBuf, Result<Audit, Error>)>);

impl HostFolders {
    pub fn check(paths: &[PathBuf], trust: &Trust) -> Self {
        let audit = |path: &PathBuf| (path.clone(), Audit::new(path, &trust.signers(), None, SystemTime::now()));
        Self(paths.iter().filter(|path| Audit::applies_to(path)).map(audit).collect())
    }

    /// How many results there are to print.
    pub fn results(&self) -> usize {
        let count = |audit: &Audit| audit.ledgers().len() + usize::from(has_own_result(audit));
        self.0.iter().map(|(_, audit)| audit.as_ref().map_or(1, count)).sum()
    }

    pub fn print_ledgers(&self, trust: &Trust, output: Output) -> Result<Vec<Exit>, Failure> {
        let mut exits = Vec::new();
        for (path, audit) in &self.0 {
            match audit {
                Ok(audit) => exits.extend(print_ledgers(audit, trust, output)?),
                Err(error) => exits.push(Unchecked::from(Failure::usage(error)).print(path, output)?),
            }
        }
        Ok(exits)
    }

    /// Prints a result for each folder that has demos which no ledger accounts for.
    pub fn print_findings(&self, output: Output) -> Result<Vec<Exit>, Failure> {
        let mut exits = Vec::new();
        for audit in self.0.iter().flat_map(|(_, audit)| audit) {
            let account = Account::new(audit);
            if !has_own_result(audit) {
                if !account.missing_ledgers.is_empty() {
                    console::warn_of(audit.path(), "it has a host's demos and no ledger, so a deletion would not show");
                }
                continue;
            }
            if output == Output::Json {
                console::print_json(&account)?;
            } else {
                let mut lines = vec![format!("{}: {}", account.path, account.headline())];
                account.add_lines(&mut lines);
                output.print_lines(lines)?;
            }
            exits.push(account.exit());
        }
        Ok(exits)
    }
}

/// A copy of only the demos is no host's folder that has lost its ledgers, and gets no result.
fn has_own_result(audit: &Audit) -> bool {
    audit.has_host_files() && !Account::new(audit).is_complete()
}

pub fn print_ledgers(audit: &Audit, trust: &Trust, output: Output) -> Result<Vec<Exit>, Failure> {
    let ledgers = audit.ledgers().iter();
    ledgers.map(|(path, report)| ledger::print(path, report.as_ref().map_err(Failure::usage), trust, output)).collect()
}

/// The demos of a folder that its ledgers do not account for, by their paths inside it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "folder")]
pub struct Account {
    pub path: String,
    verdict: &'static str,
    has_expected: Option<bool>,
    missing_ledgers: Vec<String>,
    unlisted: Vec<String>,
    not_entered: Vec<String>,
    foreign: Vec<String>,
}

impl Account {
    pub fn new(audit: &Audit) -> Self {
        let mut account = Self {
            path: audit.path().display().to_string(),
            verdict: "whole",
            has_expected: audit.has_expected(),
            missing_ledgers: ledger::names(&audit.missing_ledgers()),
            unlisted: ledger::names(&audit.demos(Standing::Unlisted)),
            not_entered: ledger::names(&audit.demos(Standing::NotEntered)),
            foreign: ledger::names(&audit.demos(Standing::Foreign)),
        };
        account.verdict = match account.exit() {
            Exit::Success => "whole",
            Exit::Incomplete => "incomplete",
            Exit::Rejected | Exit::Unusable => "failed",
        };
        account
    }

    /// Whether every demo is in a ledger or running. Unlike [`exit`](Self::exit), this counts foreign demos.
    pub fn is_complete(&self) -> bool {
        self.unlisted.is_empty() && self.not_entered.is_empty() && self.foreign.is_empty()
    }

    pub fn exit(&self) -> Exit {
        if self.has_expected == Some(false) {
            Exit::Rejected
        } else if self.unlisted.is_empty() && self.not_entered.is_empty() {
            Exit::Success
        } else {
            Exit::Incomplete
        }
    }

    fn headline(&self) -> &'static str {
        if !self.missing_ledgers.is_empty() {
            "incomplete: a ledger is missing"
        } else if self.exit() == Exit::Incomplete {
            "incomplete: no ledger names some of its demos"
        } else {
            "it has demos that no host made, which no ledger names"
        }
    }

    pub fn add_lines(&self, lines: &mut Vec<String>) {
        field(lines, "Hash", (self.has_expected == Some(false)).then_some("no line of any ledger has it"));
        for (label, remark, paths) in [
            ("No ledger", "is missing, and its server's demos are there", &self.missing_ledgers),
            ("Unlisted", "is in no ledger: it was put here, or its line was removed", &self.unlisted),
            ("Not entered", "is closed, and in no ledger until its server runs again", &self.not_entered),
            ("Foreign", "is in no ledger, and has no name that a host gives", &self.foreign),
        ] {
            field(lines, label, words::listed(paths, |path| format!("{path} {remark}"), "files"));
        }
    }
}
