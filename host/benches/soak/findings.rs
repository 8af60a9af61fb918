//! The checks, what each measured, and what failed.

use std::{collections::BTreeMap, fmt};

/// Of each check. One fault often causes hundreds.
const FAULTS_SHOWN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Budget,
    Evidence,
    Holds,
    Ledgers,
    Deletions,
    Outages,
    Reports,
    Records,
    Heap,
    Resident,
    Threads,
    Descriptors,
}

#[derive(Default)]
pub struct Findings {
    pub summary: String,
    rows: BTreeMap<Check, Row>,
}

#[derive(Default)]
struct Row {
    figures: String,
    faults: Vec<String>,
}

impl Findings {
    pub fn measure(&mut self, check: Check, figures: String) {
        self.rows.entry(check).or_default().figures = figures;
    }

    pub fn fault(&mut self, check: Check, fault: String) {
        self.rows.entry(check).or_default().faults.push(fault);
    }

    pub fn require(&mut self, check: Check, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.fault(check, fault());
        }
    }

    pub fn all_hold(&self) -> bool {
        self.rows.values().all(|row| row.faults.is_empty())
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\n| Check | Result | Measured |\n|---|---|---|", self.summary)?;
        for (check, Row { figures, faults }) in &self.rows {
            let result = if faults.is_empty() { "ok".into() } else { format!("**{} failed**", faults.len()) };
            writeln!(f, "| {check:?} | {result} | {figures} |")?;
        }
        for (check, row) in self.rows.iter().filter(|(_, row)| !row.faults.is_empty()) {
            writeln!(f, "\n{check:?}:")?;
            row.faults.iter().take(FAULTS_SHOWN).try_for_each(|fault| writeln!(f, "- {fault}"))?;
        }
        Ok(())
    }
}
