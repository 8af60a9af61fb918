//! `verify` on a host's ledger.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tickreel_host::{LedgerReport, verify_ledger};
use tickreel_player::Digest;

use super::{Unchecked, as_json, trust::Trust};
use crate::{
    console, describe,
    failure::{Exit, Failure},
    json,
};

pub fn is_ledger(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ledger")) && !path.is_dir()
}

/// Those of a host's folder, if it is one.
pub fn all_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.join("ledgers").read_dir().into_iter().flatten().flatten();
    let mut ledgers: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_ledger(path)).collect();
    ledgers.sort();
    ledgers
}

/// Checks it and prints the result.
pub fn run(path: &Path, trust: &Trust, as_json: bool, several: bool) -> Result<Exit, Failure> {
    let checked = match trust.evidence {
        Some(_) => Err(Failure::file(path, "--evidence is for demos, and this is a ledger")),
        None => verify_ledger(path, &trust.signers, trust.expected).map_err(Failure::usage),
    };
    let report = match checked {
        Ok(report) => report,
        Err(failure) => {
            let unchecked = Unchecked::from(failure);
            if as_json {
                console::print(|out| as_json::write_unchecked(out, path, &unchecked))?;
            }
            return unchecked.tell(several && !as_json).map(|()| Exit::Unusable);
        }
    };
    if as_json {
        console::print(|out| json::write_line(out, &LedgerJson::new(path, &report)))?;
    } else {
        let mut lines = lines(path, &report, trust);
        lines.extend(several.then(String::new));
        console::print_lines(&lines)?;
    }
    Ok(if report.is_whole() { Exit::Success } else { Exit::Rejected })
}

fn lines(path: &Path, report: &LedgerReport, trust: &Trust) -> Vec<String> {
    let is_vouched = !trust.signers.is_empty() || trust.expected.is_some();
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
    describe::field(&mut lines, "Ledger", [counts]);
    describe::field(&mut lines, "Damage", report.damage().map(|(line, cause)| format!("line {line}: {cause}")));
    let signed =
        report.untrusted_line().map_or("every line".into(), |line| format!("not line {line}, and maybe others"));
    describe::field(&mut lines, "Signed", (!trust.signers.is_empty()).then_some(signed));
    let expected = ["no line has it, so the end is cut off or this is another ledger", "a line has it"];
    describe::field(&mut lines, "Hash", report.has_expected().map(|found| expected[usize::from(found)]));
    for (label, demos) in [("Vanished", report.vanished()), ("Changed", report.changed())] {
        describe::field(&mut lines, label, describe::listed(demos, |path| path.display().to_string(), "demos"));
    }
    describe::field(&mut lines, "Last hash", report.last_hash().map(|hash| format!("{hash} (keep it elsewhere)")));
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
