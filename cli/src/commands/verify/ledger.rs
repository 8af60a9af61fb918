//! `verify` on a host's ledger.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;
use tickreel_host::{LedgerReport, NotedDeletion, verify_ledgers};
use tickreel_player::{Digest, PublicKey};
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

/// Verifies ledgers and prints each one's result.
pub fn run(paths: &[PathBuf], trust: &Trust, output: Output) -> Result<Vec<Exit>, Failure> {
    if trust.evidence.is_some() {
        let refusal = |path| Failure::file(path, "--evidence is for demos, and this is a ledger");
        return paths.iter().map(|path| print(path, Err(refusal(path)), trust, output)).collect();
    }
    let results = paths.iter().zip(verify_ledgers(paths, &trust.signers(), trust.final_hash));
    results.map(|(path, checked)| print(path, checked.as_ref().map_err(Failure::usage), trust, output)).collect()
}

pub fn print(
    path: &Path,
    checked: Result<&LedgerReport, Failure>,
    trust: &Trust,
    output: Output,
) -> Result<Exit, Failure> {
    let report = match checked {
        Ok(report) => report,
        Err(failure) => return Unchecked::from(failure).print(path, output),
    };
    if output == Output::Json {
        console::print_json(&LedgerJson::new(path, report))?;
    } else {
        output.print_lines(lines(path, report, trust))?;
    }
    Ok(if report.is_whole() { Exit::Success } else { Exit::Rejected })
}

fn lines(path: &Path, report: &LedgerReport, trust: &Trust) -> Vec<String> {
    let is_vouched = !trust.signers().is_empty() || report.has_expected().is_some();
    let headline = match report.damage() {
        Some((line, _)) => format!("damaged at line {line}"),
        None if report.lines() == 0 => "failed: it has been emptied".into(),
        None if report.untrusted_line().is_some() => "failed: not signed with this key".into(),
        None if report.has_expected() == Some(false) => "failed: no line has that hash".into(),
        None if !report.rewritten().is_empty() => "failed: demos are entered again with other content".into(),
        None if !report.vanished().is_empty() => "failed: demos have vanished".into(),
        None if !report.changed().is_empty() => "failed: demos have changed".into(),
        None if is_vouched => "whole".into(),
        None => "whole (not checked for forgery)".into(),
    };
    let mut lines = vec![format!("{}: {headline}", path.display())];
    let counts = format!("{} line(s); {} demo(s) are there as it enters them", report.lines(), report.present());
    field(&mut lines, "Ledger", [counts]);
    field(&mut lines, "Damage", report.damage().map(|(line, cause)| format!("line {line}: {cause}")));
    let signed =
        report.untrusted_line().map_or("every line".into(), |line| format!("not line {line}, and maybe others"));
    field(&mut lines, "Signed", (!trust.signers().is_empty() && report.lines() > 0).then_some(signed));
    let expected = ["no line has it, so the end is cut off or this is another ledger", "a line has it"];
    field(&mut lines, "Hash", report.has_expected().map(|found| expected[usize::from(found)]));
    for (label, remark, demos) in [
        ("Rewritten", "", report.rewritten()),
        ("Vanished", "", report.vanished()),
        ("Changed", "", report.changed()),
        ("Size only", ": its line has no hash, so a change that keeps its size cannot be seen", report.size_only()),
        ("Restored", ": it is there, although it is noted as deleted", report.restored()),
    ] {
        field(&mut lines, label, words::listed(demos, |path| format!("{}{remark}", path.display()), "demos"));
    }
    field(&mut lines, "Deleted", deletion_lines(report, trust));
    field(&mut lines, "Last hash", report.last_hash().map(|hash| format!("{hash} (keep it elsewhere)")));
    lines
}

/// How many demos were deleted for each reason. Retention deletes thousands, so only the deletions that a reader may
/// not expect are named: manual ones, and those that the expected hash does not cover.
fn deletion_lines(report: &LedgerReport, trust: &Trust) -> Vec<String> {
    let deleted = report.deleted();
    if deleted.is_empty() {
        return Vec::new();
    }
    let mut by_reason: BTreeMap<&str, u64> = BTreeMap::new();
    for deletion in deleted {
        *by_reason.entry(deletion.reason()).or_default() += 1;
    }
    let by_reason: Vec<_> = by_reason.into_iter().collect();
    let reasons = words::listed(&by_reason, |(reason, count)| format!("{reason}: {count}"), "reasons").join(", ");
    let mut lines = vec![format!("{} deleted ({reasons})", words::count(deleted.len() as u64, "demo"))];
    if trust.signers().is_empty() && deleted.iter().any(|deletion| deletion.signer().is_some()) {
        lines.push("any key can sign a deletion: give --public-key to check whose it is".into());
    }

    let is_uncovered =
        |deletion: &NotedDeletion| report.has_expected() == Some(true) && deletion.is_after_expected() != Some(false);
    let mut named: Vec<_> = deleted.iter().rev().filter(|it| it.by().is_some() || is_uncovered(it)).collect();
    // Manual deletions go first, so that retention's cannot push them off the list.
    named.sort_by_key(|deletion| deletion.by().is_none());
    let describe = |deletion: &&NotedDeletion| {
        let when = match deletion.is_after_expected() {
            Some(true) => ", after the line with that hash",
            None if is_uncovered(deletion) => ", maybe after the line with that hash",
            _ => "",
        };
        let why = match deletion.by() {
            Some(by) => format!("by {by}: {}", deletion.note().unwrap_or_default()),
            None => format!("by server {}: {}", deletion.server(), deletion.reason()),
        };
        format!("{} deleted at {}{when}, {why}", deletion.path().display(), deletion.time())
    };
    lines.extend(words::listed(&named, describe, "deletions"));
    lines
}

/// Paths as JSON has them.
pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ledger")]
struct LedgerJson<'a> {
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
    rewritten: Vec<String>,
    size_only: Vec<String>,
    restored: Vec<String>,
    deleted: Vec<Deleted<'a>>,
}

#[derive(Serialize)]
struct Deleted<'a> {
    path: String,
    time: &'a str,
    server: &'a str,
    reason: &'a str,
    by: Option<&'a str>,
    note: Option<&'a str>,
    signer: Option<PublicKey>,
    after_expected: Option<bool>,
}

#[derive(Serialize)]
struct Damage {
    line: u64,
    cause: String,
}

impl<'a> LedgerJson<'a> {
    fn new(path: &Path, report: &'a LedgerReport) -> Self {
        let deleted = |deletion: &'a NotedDeletion| Deleted {
            path: deletion.path().display().to_string(),
            time: deletion.time(),
            server: deletion.server(),
            reason: deletion.reason(),
            by: deletion.by(),
            note: deletion.note(),
            signer: deletion.signer(),
            after_expected: deletion.is_after_expected(),
        };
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
            rewritten: names(report.rewritten()),
            size_only: names(report.size_only()),
            restored: names(report.restored()),
            deleted: report.deleted().iter().map(deleted).collect(),
        }
    }
}
