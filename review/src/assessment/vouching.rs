//! Which ticks the user's hash, evidence and keys vouch for.

use std::ops::RangeInclusive;

use tickreel_player::{Check, CheckFailure, CheckKind, Report};

use super::Timeline;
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

/// A line for each check, which says what it vouches for or why it fails.
pub fn lines(report: &Report, trust: &Trust) -> Vec<String> {
    if !report.checks().is_empty() {
        return report.checks().iter().map(|check| line(check, report, trust)).collect();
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
    let filed = trust.evidence.as_ref().and_then(|evidence| evidence.ticks()).filter(|_| kind == CheckKind::Evidence);
    match (check.failure(), &filed) {
        (Some(failure @ CheckFailure::ShorterThanEvidence), Some(filed)) => {
            return format!("not by the {kind}: {failure}, which is {}", timeline.span(filed));
        }
        (Some(failure), _) => return format!("not by the {kind}: {failure}"),
        (None, _) => {}
    }
    let file = trust.signer_file(report).filter(|file| kind == CheckKind::PublicKey && !file.as_os_str().is_empty());
    let who = file.map_or(kind.to_string(), |file| format!("{kind} in {}", file.display()));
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
