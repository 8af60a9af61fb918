//! The verdict in a few words, for a viewer's badge.

use tickreel_player::{Check, Error, Report, Verdict};

use super::{Timeline, is_partly_vouched};

/// The state of the demo, and what vouches for it. With damage or a failed check there is only the state.
pub fn badge(report: &Report) -> (String, Option<String>) {
    let timeline = Timeline::of(report);
    let state = match report.verdict() {
        Verdict::Damaged => {
            let tick = report.damage().and_then(Error::tick);
            return (tick.map_or("Damaged".into(), |tick| format!("Damaged at {}", timeline.at(tick))), None);
        }
        Verdict::Failed => {
            let failed = report.checks().iter().filter(|check| check.failure().is_some());
            return (format!("Does not match the {}", names(failed, "or")), None);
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
    let vouching = match longest {
        Some(ticks) if is_partly_vouched(report) => format!("{} matches the {checks}", timeline.times(&ticks, "–")),
        _ if is_partly_vouched(report) || report.checks().is_empty() => "not authenticated".into(),
        _ => format!("matches the {checks}"),
    };
    (state.into(), Some(vouching))
}

/// The names of some checks: `hash, evidence and public key`.
fn names<'a>(checks: impl Iterator<Item = &'a Check>, conjunction: &str) -> String {
    let names: Vec<_> = checks.map(|check| check.kind().to_string()).collect();
    match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => names.concat(),
    }
}
