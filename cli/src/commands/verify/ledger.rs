//! `verify` on a host's ledger.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tickreel_host::{LedgerReport, verify_ledgers};
use tickreel_player::Digest;
use tickreel_review::{Trust, words};

use super::{Output, Unchecked};
use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
};

pub fn is_ledger(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ledger")) && !path.is_dir()
}

/// The ledgers in a host's folder; none if it is any other folder or a file.
pub fn all_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join("ledgers").read_dir().into_iter().flatten().flatten();
    let mut ledgers: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_ledger(path)).collect();
    ledgers.sort();
    ledgers
}

/// Verifies ledgers and prints each one's result.
pub fn run(paths: &[PathBuf], trust: &Trust, output: Output) -> Result<Vec<Exit>, Failure> {
    if trust.evidence.is_some() {
        let refusal = |path| Failure::file(path, "--evidence is for demos, and this is a ledger");
        return paths.iter().map(|path| print(path, Err(refusal(path)), trust, output)).collect();
    }
    let results = paths.iter().zip(verify_ledgers(paths, &trust.signers(), trust.final_hash));
    results.map(|(path, checked)| print(path, checked.map_err(Failure::usage), trust, output)).collect()
}

fn print(path: &Path, checked: Result<LedgerReport, Failure>, trust: &Trust, output: Output) -> Result<Exit, Failure> {
    let report = match checked {
        Ok(report) => report,
        Err(failure) => return Unchecked::from(failure).print(path, output),
    };
    if output == Output::Json {
        console::print_json(&LedgerJson::new(path, &report))?;
    } else {
        output.print_lines(lines(path, &report, trust))?;
    }
    Ok(if report.is_whole() { Exit::Success } else { Exit::Rejected })
}

fn lines(path: &Path, report: &LedgerReport, trust: &Trust) -> Vec<String> {
    let is_vouched = !trust.is_empty();
    let headline = match report.damage() {
        Some((line, _)) => format!("damaged at line {line}"),
        None if report.untrusted_line().is_some() => "failed: not signed with this key".into(),
        None if report.has_expected() == Some(false) => "failed: no line has that hash".into(),
        None if !report.vanished().is_empty() => "failed: demos have vanished".into(),
        None if !report.changed().is_empty() => "failed: demos have changed".into(),
        None if is_vouched => "whole".into(),
        None => "whole (not checked for forgery)".into(),
    };
    let mut lines = vec![format!("{}: {headline}", path.display())];
    let counts = format!(
        "{} line(s); {} demo(s) are there with the size and seal that it gives",
        report.lines(),
        report.present()
    );
    field(&mut lines, "Ledger", [counts]);
    field(&mut lines, "Damage", report.damage().map(|(line, cause)| format!("line {line}: {cause}")));
    let signed =
        report.untrusted_line().map_or("every line".into(), |line| format!("not line {line}, and maybe others"));
    field(&mut lines, "Signed", (!trust.signers().is_empty()).then_some(signed));
    let expected = ["no line has it, so the end is cut off or this is another ledger", "a line has it"];
    field(&mut lines, "Hash", report.has_expected().map(|found| expected[usize::from(found)]));
    for (label, demos) in [("Vanished", report.vanished()), ("Changed", report.changed())] {
        field(&mut lines, label, words::listed(demos, |path| path.display().to_string(), "demos"));
    }
    field(&mut lines, "Last hash", report.last_hash().map(|hash| format!("{hash} (keep it elsewhere)")));
    lines
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ledger")]
struct LedgerJson {
    path: String,
    verdict: &'static str,
    lines: u64,
    last_hash: Option<Digest>,
    damage: Option<Damage>,
    untrusted_line: Option<u64>,
    has_expected: Option<bool>,
    present: u64,
    vanished: Vec<String>,
    changed: Vec<String>,
}

#[derive(Serialize)]
struct Damage {
    line: u64,
    cause: String,
}

impl LedgerJson {
    fn new(path: &Path, report: &LedgerReport) -> Self {
        let names = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        Self {
            path: path.display().to_string(),
            verdict: match report.damage() {
                Some(_) => "damaged",
                None if report.is_whole() => "whole",
                None => "failed",
            },
            lines: report.lines(),
            last_hash: report.last_hash(),
            damage: report.damage().map(|(line, cause)| Damage { line, cause: cause.into() }),
            untrusted_line: report.untrusted_line(),
            has_expected: report.has_expected(),
            present: report.present(),
            vanished: names(report.vanished()),
            changed: names(report.changed()),
        }
    }
}
