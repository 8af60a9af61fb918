//! Which ticks the user's hash, evidence and keys vouch for.

use std::ops::RangeInclusive;

use tickreel_player::{Check, CheckFailure, CheckKind, Evidence, Report, SealReason};

use super::{Timeline, parts};
use crate::{Trust, words};

/// Whether checks were made, and the demo holds a tick that none of them vouches for.
pub fn is_partly_vouched(report: &Report) -> bool {
    !report.checks().is_empty() && !covers_all(report.checks(), report)
}

/// Whether checks were made and none of them vouches for `tick`. For example, anyone can add records after a crashed
/// demo's last signature.
pub fn is_unvouched(report: &Report, tick: u64) -> bool {
    !report.checks().is_empty() && vouched_until(report.checks(), tick).is_none()
}

/// The furthest that one of the checks vouches for without a break from `tick` on; `None` if none vouches for `tick`.
fn vouched_until(checks: &[Check], tick: u64) -> Option<u64> {
    let runs = checks.iter().map(Check::vouched_ticks);
    let around_tick = runs.filter_map(|runs| runs.get(runs.partition_point(|run| *run.end() < tick)));
    around_tick.filter(|run| run.contains(&tick)).map(|run| *run.end()).max()
}

/// Whether every tick that the demo holds is vouched for by at least one of these checks.
fn covers_all(checks: &[Check], report: &Report) -> bool {
    let covers = |ticks: RangeInclusive<u64>| {
        let mut next = *ticks.start();
        loop {
            match vouched_until(checks, next) {
                Some(end) if end < *ticks.end() => next = end + 1,
                end => return end.is_some(),
            }
        }
    };
    // Part by part, since the ticks of a missing part need no vouching.
    match report.parts() {
        [] => report.ticks().is_none_or(covers),
        parts => parts.iter().all(|part| part.ticks().is_none_or(covers)),
    }
}

/// The checks that vouch for the longest stretch that any does: `evidence and public key`. Of a match, a hash covers one
/// part where a key covers all, and only the key is named then.
pub fn vouchers(report: &Report) -> String {
    let longest = report.authenticated_ticks();
    let covers = |check: &&Check| longest.as_ref().is_none_or(|longest| check.vouched_ticks().contains(longest));
    let names = names(report, report.checks().iter().filter(covers), "and");
    if names.is_empty() { "checks between them".into() } else { names }
}

/// The names of some checks: `hash, evidence and public key`.
pub fn names<'a>(report: &Report, checks: impl Iterator<Item = &'a Check>, conjunction: &str) -> String {
    let names: Vec<_> = checks.map(|check| name(check, report)).collect();
    match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => names.concat(),
    }
}

fn name(check: &Check, report: &Report) -> String {
    match check.kind() {
        CheckKind::Evidence if report.evidence().is_some_and(Evidence::is_case) => "case's evidence".into(),
        kind => kind.to_string(),
    }
}

/// A line for each check, which says what it vouches for or why it fails.
pub fn lines(report: &Report, trust: &Trust) -> Vec<String> {
    if !report.checks().is_empty() {
        let mut lines: Vec<_> = report.checks().iter().map(|check| line(check, report, trust)).collect();
        if report.evidence().is_some_and(Evidence::is_case) {
            lines
                .push("(no server signs a case's evidence: it counts if it was filed out of an editor's reach)".into());
        }
        return lines;
    }
    let mut lines = vec!["by nothing: with no hash, evidence or key to check, a deliberate edit would not show".into()];
    if let Some(key) = report.header().and_then(|header| header.signer()) {
        lines.push(format!("it claims the key {key}, as anyone could"));
    }
    lines
}

fn line(check: &Check, report: &Report, trust: &Trust) -> String {
    let timeline = Timeline::of(report);
    let kind = check.kind();
    let filed = report.evidence().and_then(Evidence::ticks).filter(|_| kind == CheckKind::Evidence);
    match (check.failure(), &filed) {
        (Some(failure @ CheckFailure::ShorterThanEvidence), Some(filed)) => {
            let goes_on = report.seal_reason() == Some(SealReason::SizeCap) || parts::lacks_start(report);
            let hint = if goes_on { "; the rest may be in another part of the match" } else { "" };
            return format!("not by the {kind}: {failure}, which is {}{hint}", timeline.span(filed));
        }
        (Some(failure), _) => return format!("not by the {kind}: {failure}"),
        (None, _) => {}
    }
    let file = trust.signer_file(report).filter(|file| kind == CheckKind::PublicKey && !file.as_os_str().is_empty());
    let who = file.map_or(name(check, report), |file| format!("{kind} in {}", file.display()));
    let what = match check.vouched_ticks() {
        [] if report.parts().len() > 1 => "only a share of one tick".into(),
        [] => "the demo is empty".into(),
        [all] if covers_all(std::slice::from_ref(check), report) => timeline.span(all),
        runs => format!("only {}", words::listed(runs, |run| timeline.span(run), "stretches").join(", ")),
    };
    // An excerpt may leave out the very moment that the evidence was filed for.
    match filed.filter(|filed| check.vouched_ticks() != [filed.clone()]) {
        Some(filed) => {
            format!("by the {who}: {what}; this copy shows only part of what was filed ({})", words::ticks(filed))
        }
        None => format!("by the {who}: {what}"),
    }
}
