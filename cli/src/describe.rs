//! Findings in plain words. The text is raw: `console` makes it safe for a terminal.

use std::{fmt::Display, ops::RangeInclusive};

use tickreel_player::{Check, Gap, Mark, Report, SealReason, Verdict, Withheld};

pub const UNFINISHED: &str =
    "unfinished: it has no seal, so its recorder is still running or was killed, or its end was cut off";

/// How many of a list are spelt out. `--json` gives them all.
const LISTED_MAX: usize = 8;

/// `1 record`, `2 records`
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `tick 7`, `ticks 7 to 9`, `no ticks`
pub fn ticks(ticks: impl Into<Option<RangeInclusive<u64>>>) -> String {
    match ticks.into().map(RangeInclusive::into_inner) {
        Some((first, last)) if first == last => format!("tick {first}"),
        Some((first, last)) => format!("ticks {first} to {last}"),
        None => "no ticks".into(),
    }
}

pub fn gap(gap: &Gap) -> String {
    let lost = gap.records().map_or("records".into(), |records| count(records, "record"));
    format!("{lost} lost on {}: {}", ticks(gap.ticks()), gap.cause())
}

pub fn withheld(withheld: &Withheld) -> String {
    let what = withheld.audience().map_or("everything".into(), |audience| format!("the audience \"{audience}\""));
    format!("{what} is withheld on {}", ticks(withheld.ticks()))
}

/// `ban: aim snap (account-4711)`
pub fn mark(mark: &Mark) -> String {
    let label = if mark.label().is_empty() { String::new() } else { format!(": {}", mark.label()) };
    let subject = mark.subject().map(|subject| format!(" ({subject})")).unwrap_or_default();
    format!("{}{label}{subject}", mark.kind())
}

/// A line for each of the first few gaps and withheld parts.
pub fn absences(gaps: &[Gap], parts: &[Withheld]) -> Vec<String> {
    [listed(gaps, gap, "gaps"), listed(parts, withheld, "withheld parts")].concat()
}

/// A line for each of the first few items, and one for the rest.
pub fn listed<T>(items: &[T], describe: impl Fn(&T) -> String, plural: &str) -> Vec<String> {
    let rest = (items.len() > LISTED_MAX).then(|| format!("and more {plural}, {} in all", items.len()));
    items.iter().take(LISTED_MAX).map(describe).chain(rest).collect()
}

pub fn seal_reason(reason: SealReason) -> &'static str {
    match reason {
        SealReason::Finished => "sealed when the recording finished",
        SealReason::Clip => "sealed as a clip",
        SealReason::SizeCap => "sealed at its size cap; the match goes on in the next part",
        SealReason::Dropped => "sealed when the game dropped its recorder",
        _ => "sealed",
    }
}

/// Adds `values` in a column, with `label` beside the first.
pub fn field(lines: &mut Vec<String>, label: &str, values: impl IntoIterator<Item = impl Display>) {
    for (number, value) in values.into_iter().enumerate() {
        lines.push(format!("{:<13}{value}", if number == 0 { label } else { "" }));
    }
}

/// The verdict's name and what it means.
pub fn verdict(verdict: Verdict) -> String {
    let meaning = match verdict {
        Verdict::Damaged => " (some bytes are not as the recorder wrote them)",
        Verdict::Failed => " (a requested check does not hold)",
        Verdict::Unfinished => " (what is there is intact, but the end is missing)",
        Verdict::Incomplete => " (what is there is intact, but parts are missing)",
        _ => "",
    };
    format!("{}{meaning}", verdict.name())
}

/// Lines that keep apart whether a demo is intact, whether it is complete, and what vouches for it.
pub fn report(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let intact = match report.damage() {
        Some(damage) => vec![format!("no, {damage}"), format!("{} could be read", ticks(report.ticks()))],
        None => vec![format!("yes, {}", ticks(report.ticks()))],
    };
    field(&mut lines, "Intact", intact);
    field(&mut lines, "Complete", completeness(report));
    field(&mut lines, "Vouched for", vouching(report));
    field(&mut lines, "Final hash", report.final_hash());
    lines
}

fn completeness(report: &Report) -> Vec<String> {
    let absent = absences(report.gaps(), report.withheld());
    let summary = match report.seal_reason() {
        Some(reason) if absent.is_empty() => format!("yes, {}", seal_reason(reason)),
        Some(reason) => format!("no, although it was {}", seal_reason(reason)),
        None if report.is_unfinished() => format!("no, {UNFINISHED}"),
        None => "unknown, because of the damage".into(),
    };
    [vec![summary], absent].concat()
}

fn vouching(report: &Report) -> Vec<String> {
    if !report.checks().is_empty() {
        return report.checks().iter().map(|each| check(each, report)).collect();
    }
    let signer = report.header().and_then(|header| header.signer());
    let claim = signer.map(|key| format!("it claims the key {key}, as anyone could"));
    let nothing = "by nothing: with no hash, evidence or key to check, a deliberate edit would not show";
    [nothing.into()].into_iter().chain(claim).collect()
}

fn check(check: &Check, report: &Report) -> String {
    let kind = check.kind();
    if let Some(failure) = check.failure() {
        return format!("not by the {kind}: {failure}");
    }
    match check.vouched_ticks() {
        [] => format!("by the {kind}: the demo is empty"),
        [all] if Some(all) == report.ticks().as_ref() => format!("by the {kind}: {}", ticks(all.clone())),
        runs => format!("by the {kind}: only {}", listed(runs, |run| ticks(run.clone()), "stretches").join(", ")),
    }
}
