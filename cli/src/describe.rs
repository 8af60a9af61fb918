//! Findings in plain words. The text is raw: `console` makes it safe for a terminal.

use std::{fmt::Display, ops::RangeInclusive, path::Path};

use tickreel_player::{Gap, Mark, Part, SealReason, Withheld};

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

/// A part's file without its folder, which all parts share.
pub fn name(path: &Path) -> impl Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}

/// `match.part2.reel: ticks 7 to 9, sealed (size_cap)`
pub fn part(part: &Part) -> String {
    let state = match (part.damage(), part.seal_reason()) {
        (Some(_), _) => "damaged".into(),
        (None, Some(reason)) => format!("sealed ({})", reason.name()),
        (None, None) => "no seal".into(),
    };
    format!("{}: {}, {state}", name(part.path()), ticks(part.ticks()))
}

/// Adds `values` in a column, with `label` beside the first.
pub fn field(lines: &mut Vec<String>, label: &str, values: impl IntoIterator<Item = impl Display>) {
    for (number, value) in values.into_iter().enumerate() {
        lines.push(format!("{:<13}{value}", if number == 0 { label } else { "" }));
    }
}
