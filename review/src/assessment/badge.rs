//! The verdict in a few words, for a viewer's badge.

use tickreel_player::{Check, Error, Report, Verdict};

use super::{Timeline, is_partly_vouched};

/// The state of the demo, then ` · ` and what vouches for it. Bad news stands alone.
pub fn badge(report: &Report) -> String {
    let timeline = Timeline::of(report);
    let state = match report.verdict() {
        Verdict::Damaged => {
            let tick = report.damage().and_then(Error::tick);
            return tick.map_or("Damaged".into(), |tick| format!("Damaged at {}", timeline.at(tick)));
        }
        Verdict::Failed => {
            let failed = report.checks().iter().filter(|check| check.failure().is_some());
            return format!("Does not match the {}", names(failed, "or"));
        }
        Verdict::Whole => "Whole",
        Verdict::Unfinished => "Unfinished",
        _ if report.lacks_parts() => "Next part missing",
        _ if report.gaps().is_empty() => "Parts withheld",
        _ if report.withheld().is_empty() => "Has gaps",
        _ => "Gaps and parts withheld",
    };
    // Of a match, a hash covers one part where a key covers all. Only a check that covers the named ticks is named.
    let longest = report.authenticated_ticks();
    let covers = |check: &&Check| longest.as_ref().is_none_or(|longest| check.vouched_ticks().contains(longest));
    let mut checks = names(report.checks().iter().filter(covers), "and");
    if checks.is_empty() {
        checks = "checks between them".into();
    }
    match longest {
        Some(ticks) if is_partly_vouched(report) => {
            format!("{state} · {} matches the {checks}", timeline.times(&ticks, "–"))
        }
        _ if is_partly_vouched(report) || report.checks().is_empty() => format!("{state} · not authenticated"),
        _ => format!("{state} · matches the {checks}"),
    }
}

/// The names of some checks: `hash, evidence and public key`.
fn names<'a>(checks: impl Iterator<Item = &'a Check>, conjunction: &str) -> String {
    let names: Vec<_> = checks.map(|check| check.kind().to_string()).collect();
    match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => names.concat(),
    }
}
