//! The verdict in a few words, for a viewer's badge.

use tickreel_player::{Error, Report, Verdict};

use super::{
    Timeline, is_partly_vouched, moment, parts,
    vouching::{names, vouchers},
};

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
            return (format!("Does not match the {}", names(report, failed, "or")), None);
        }
        _ => state(report),
    };
    let vouching = match report.authenticated_ticks() {
        Some(ticks) if is_partly_vouched(report) => {
            format!("{} matches the {}", timeline.times(&ticks, "–"), vouchers(report))
        }
        _ if is_partly_vouched(report) || report.checks().is_empty() => "not authenticated".into(),
        _ => format!("matches the {}", vouchers(report)),
    };
    (state, Some(vouching))
}

/// The state of a demo that is intact and fails no check. If all of it is vouched for, that comes before what it lacks.
fn state(report: &Report) -> String {
    let is_genuine = !report.checks().is_empty() && !is_partly_vouched(report);
    let is_cut = report.withheld().iter().any(|part| part.audience().is_none());
    let (plain, genuine) = match report.verdict() {
        _ if moment::is_lacking(report) => ("Lacks the ban's moment", "Genuine, lacks the ban's moment"),
        _ if is_cut => ("Excerpt", "Genuine excerpt"),
        Verdict::Unfinished => ("Unfinished", "Genuine, unfinished"),
        _ if parts::lacks_start(report) => ("Start of the match missing", "Genuine, start of the match missing"),
        Verdict::Whole => ("Whole", "Whole"),
        _ if !report.withheld().is_empty() => ("Redacted", "Genuine, redacted"),
        _ if report.lacks_parts() => ("Next part missing", "Genuine, next part missing"),
        _ => ("Has gaps", "Genuine, has gaps"),
    };
    let state = if is_genuine { genuine } else { plain };
    let has_unnamed_gaps = !report.gaps().is_empty() && !report.withheld().is_empty();
    if has_unnamed_gaps { format!("{state}, has gaps") } else { state.into() }
}
