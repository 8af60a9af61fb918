//! The moment and the subject that the evidence names, and whether this copy shows that moment.

use tickreel_player::{CheckFailure, CheckKind, Evidence, Report, Withheld, printable};

use super::Timeline;
use crate::words;

/// The evidence, unless it is altered or for something else. What such evidence names says nothing of this demo.
fn evidence(report: &Report) -> Option<&Evidence> {
    use CheckFailure::{EvidenceWithheld, MomentWithheld, ShorterThanEvidence};
    let failure = report.checks().iter().find(|check| check.kind() == CheckKind::Evidence)?.failure();
    report
        .evidence()
        .filter(|_| matches!(failure, None | Some(EvidenceWithheld | MomentWithheld | ShorterThanEvidence)))
}

/// Whether the evidence names a moment that this copy does not show.
pub fn is_lacking(report: &Report) -> bool {
    evidence(report).and_then(Evidence::moment).is_some() && !report.shows_moment()
}

/// What the moment is: `the moment that the case names`.
fn name(evidence: &Evidence) -> &'static str {
    match (evidence.is_case(), evidence.is_moment_named()) {
        (true, _) => "the moment that the case names",
        (false, true) => "the moment that the ban names",
        (false, false) => "the moment when the ban was given",
    }
}

/// For the headline of a demo whose checks hold: whether it shows the moment.
pub fn clause(report: &Report) -> Option<String> {
    let evidence = evidence(report)?;
    let Some(tick) = evidence.moment() else {
        let filed = evidence.ticks()?;
        let is_cut_out = |part: &Withheld| {
            part.audience().is_none() && part.ticks().start() <= filed.end() && filed.start() <= part.ticks().end()
        };
        let is_cut = report.withheld().iter().any(is_cut_out);
        return is_cut.then(|| "the evidence names no moment, so what matters may be left out".into());
    };
    Some(match report.shows_moment() {
        true => format!("it shows {}, at {}", name(evidence), Timeline::of(report).at(tick)),
        false => format!("it does not show {} (tick {tick})", name(evidence)),
    })
}

/// The moment, where it is in this copy, and what the copy withholds there.
pub fn lines(report: &Report) -> Vec<String> {
    let Some(evidence) = evidence(report) else { return Vec::new() };
    let Some(tick) = evidence.moment() else { return vec!["the evidence names none".into()] };
    let whose = match (evidence.is_case(), evidence.is_moment_named()) {
        (true, _) => "as the moderator who opened the case claims",
        (false, true) => "which the ban names",
        (false, false) => "when the ban was given",
    };
    let held = report.ticks().is_some_and(|held| held.contains(&tick));
    let place = if held { Timeline::of(report).span(&(tick..=tick)) } else { format!("tick {tick}") };
    let mut lines = vec![format!("{place}, {whose}")];
    let there: Vec<_> = report.withheld().iter().filter(|part| part.ticks().contains(&tick)).collect();
    if !evidence.ticks().is_some_and(|filed| filed.contains(&tick)) {
        lines.push(format!("the evidence does not cover it, but {}", words::ticks(evidence.ticks())));
    } else if !held || there.iter().any(|part| part.audience().is_none()) {
        lines.push("this copy does not show it".into());
    } else if let Some(audiences) = words::audiences(there.iter().filter_map(|part| part.audience())) {
        lines.push(format!("around it, this copy withholds {audiences}"));
    }
    if report.gaps().iter().any(|gap| gap.ticks().contains(&tick)) {
        lines.push("records were lost around it".into());
    }
    lines
}

/// Whom the evidence is about.
pub fn subject(report: &Report) -> Option<String> {
    let evidence = evidence(report)?;
    let whose = if evidence.is_case() { ", as the moderator who opened the case claims" } else { "" };
    Some(format!("the player with the id {}{whose}", printable(evidence.subject()?)))
}
