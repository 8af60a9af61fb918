//! What is intact in a demo, and what is missing from it.

use std::{collections::BTreeMap, ops::RangeInclusive};

use tickreel_player::{Gap, Report, SealReason, client::is_client};

use super::{Timeline, parts};
use crate::words;

/// Says so if the demo is a client's recording, which must not pass for a server's.
pub fn origin(report: &Report) -> Vec<String> {
    match report.header() {
        Some(header) if is_client(header) => vec![crate::client::ORIGIN.into()],
        _ => Vec::new(),
    }
}

pub fn intact(report: &Report) -> Vec<String> {
    let held = report.ticks().map(|ticks| Timeline::of(report).span(&ticks));
    let Some(damage) = report.damage() else {
        return vec![held.map_or("yes, but it holds nothing".into(), |held| format!("yes, {held}"))];
    };
    if report.parts().len() > 1 {
        return vec!["no; the list of parts says what could be read".into(), damage.to_string()];
    }
    let is_read = |tick: &u64| report.ticks().is_some_and(|held| held.contains(tick));
    let doubt = damage.tick().filter(is_read).map(|tick| format!(", but may be changed from tick {tick} on"));
    let read = format!("no; {} could be read{}", held.as_deref().unwrap_or("nothing"), doubt.unwrap_or_default());
    vec![read, damage.to_string()]
}

pub fn missing(report: &Report) -> Vec<String> {
    let timeline = Timeline::of(report);
    let mut lines = Vec::new();
    if report.is_unfinished() {
        lines.push("its end: the server is still recording or crashed, or the file was cut short".into());
    } else if report.seal_reason().is_none() {
        lines.push("unknown from the damage on".into());
    }
    lines.extend(parts::missing(report));
    lines.extend(withheld(report, &timeline));
    lines.extend(words::listed(report.gaps(), |each| gap(each, &timeline), "gaps"));
    if lines.is_empty() {
        lines.push("nothing".into());
    }
    lines.extend([early_end(report), late_start(report)].into_iter().flatten().map(|note| format!("({note})")));
    lines
}

/// A gap with its time: `records are lost at 0:10 (tick 100): ... (2 records)`.
pub fn gap(gap: &Gap, timeline: &Timeline) -> String {
    let count = gap.records().map(|records| format!(" ({})", words::count(records, "record"))).unwrap_or_default();
    format!("records are lost at {}: {}{count}", timeline.span(&gap.ticks()), gap.cause())
}

/// Why a sealed file may end before its match did.
fn early_end(report: &Report) -> Option<&'static str> {
    match report.seal_reason()? {
        SealReason::Clip if report.header().is_some_and(is_client) => Some("a client keeps only its last minutes"),
        SealReason::Clip => Some("it is a clip, which the server saved from a longer match"),
        SealReason::SizeCap if parts::is_match(report) => None,
        SealReason::SizeCap => Some("it ended at a limit of size or time, and the match goes on in the next part"),
        SealReason::Dropped => Some("the game stopped recording without saying that the match was over"),
        _ => None,
    }
}

/// Says so if the recording began before this file does. For a clip or a later part that goes without saying.
fn late_start(report: &Report) -> Option<&'static str> {
    match report.seal_reason() {
        _ if !report.starts_late() || parts::lacks_start(report) => None,
        Some(SealReason::Clip) => None,
        _ if report.parts().len() > 1 => Some("the recording began before the first of these parts does"),
        Some(_) => Some("the recording began before this file does"),
        None => {
            Some("the recording began before this file does: it is a clip or a later part, or its start was cut off")
        }
    }
}

/// A line for each end that was cut off, and one for each audience however many stretches it has.
fn withheld(report: &Report, timeline: &Timeline) -> Vec<String> {
    let mut lines = Vec::new();
    let mut inside: BTreeMap<Option<&str>, Vec<RangeInclusive<u64>>> = BTreeMap::new();
    for part in report.withheld() {
        let (ticks, audience) = (part.ticks(), part.audience().map(|audience| audience.label()));
        let (side, length) = match report.ticks().filter(|_| audience.is_none()) {
            Some(held) if ticks.start() < held.start() => ("before this copy starts", held.start() - ticks.start()),
            Some(held) if ticks.end() > held.end() => ("after this copy ends", ticks.end() - held.end()),
            _ => {
                inside.entry(audience).or_default().push(ticks);
                continue;
            }
        };
        lines.push(format!("{} was cut off {side} ({})", timeline.length(length), words::ticks(ticks)));
    }
    let line = |(audience, runs): &(Option<&str>, Vec<RangeInclusive<u64>>)| {
        let what = audience.map_or("everything".into(), |label| format!("what only \"{label}\" may see"));
        format!("{what} is withheld: {}", stretches(runs, timeline))
    };
    lines.extend(words::listed(&Vec::from_iter(inside), line, "withheld audiences"));
    lines
}

fn stretches(runs: &[RangeInclusive<u64>], timeline: &Timeline) -> String {
    match runs {
        [first, .., last] => {
            format!("{} stretches within {}", runs.len(), timeline.span(&(*first.start()..=*last.end())))
        }
        _ => runs.iter().map(|run| timeline.span(run)).collect(),
    }
}
