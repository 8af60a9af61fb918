//! What a report on a match says of its parts.

use std::ops::RangeInclusive;

use tickreel_player::{Part, Report};

use crate::words;

/// Whether the report concerns more than one file: it has several parts, lacks some, or has left files out.
pub fn is_match(report: &Report) -> bool {
    report.parts().len() > 1 || report.lacks_parts() || !report.strays().is_empty()
}

/// Each part with its final hash. A single file gets no lines.
pub fn list(report: &Report) -> Vec<String> {
    let parts = if report.parts().len() > 1 { report.parts() } else { &[] };
    let mut lines = Vec::new();
    for part in parts {
        lines.push(words::part(part));
        lines.extend(part.final_hash().map(|hash| format!("  {hash}")));
    }
    lines
}

/// Whether the parts chain; `None` for a single file.
pub fn chaining(report: &Report) -> Option<String> {
    let [first, .., last] = report.parts() else { return None };
    let chained = report.parts().iter().all(|part| !part.is_after_break() && part.damage().is_none());
    let state = if chained { "each starts where the one before it ends" } else { "the chain is broken" };
    Some(format!("{} to {}: {state}", first.number(), last.number()))
}

/// The number of the part that the demo starts with, if that is not the first. The recorder's mark counts for more than
/// the file's name.
fn later_first_part(report: &Report) -> Option<u32> {
    let named = report.parts().first().map(Part::number).filter(|number| *number > 1 && report.starts_late());
    report.later_part().map(|part| part.number()).or(named)
}

/// Whether the demo is known to start after its match does.
pub fn lacks_start(report: &Report) -> bool {
    later_first_part(report).is_some()
}

/// For the headline: which of the match's parts are not here.
pub fn left_out(report: &Report) -> Vec<String> {
    let mut left_out = Vec::new();
    if let Some(first) = later_first_part(report) {
        left_out.push(format!("the start of the match ({})", numbers(&(1..=first - 1))));
    }
    if report.parts().windows(2).any(|pair| pair[1].is_after_break() || pair[0].seal_reason().is_none()) {
        left_out.push("a stretch between two parts of the match".into());
    }
    if next_missing(report).is_some() {
        left_out.push("the later parts of the match".into());
    }
    left_out
}

/// The number of the part that the last one announces, if the match lacks it.
fn next_missing(report: &Report) -> Option<&RangeInclusive<u32>> {
    let last = report.parts().last().map_or(0, Part::number);
    report.missing_parts().last().filter(|next| *next.start() > last)
}

/// What is missing before, between and after the parts.
pub fn missing(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(later) = report.later_part() {
        lines.push(format!("the start of the match: this copy starts {}", words::later_part(later)));
        if let Some(first) = report.parts().first().filter(|first| first.number() != later.number()) {
            lines.push(format!("its name, {}, does not say so", words::file_name(first.path())));
        }
    } else if let Some(first) = later_first_part(report) {
        lines.push(format!("the start of the match: by its name, this copy starts with part {first}"));
    }
    for pair in report.parts().windows(2) {
        let (before, after) = (pair[0].number(), pair[1].number());
        let between = before.saturating_add(1)..=after - 1;
        if pair[0].seal_reason().is_none() && pair[0].damage().is_none() {
            lines.push(format!("the end of part {before}, which has no seal"));
        }
        if pair[1].is_after_break() && between.is_empty() {
            lines.push(format!("what lies between parts {before} and {after}, which do not chain"));
        } else if pair[1].is_after_break() {
            let ticks = pair[0].ticks().zip(pair[1].ticks());
            let place = ticks.map(|(a, b)| format!(", between ticks {} and {}", a.end(), b.start()));
            lines.push(format!("{}{}", numbers(&between), place.unwrap_or_default()));
        }
    }
    if let Some(next) = next_missing(report) {
        lines.push(format!("{} and any after it: the last one here ended at a limit of size or time", numbers(next)));
    }
    lines
}

/// A range of parts: `part 3`, `parts 3 to 5`.
fn numbers(numbers: &RangeInclusive<u32>) -> String {
    match (numbers.start(), numbers.end()) {
        (first, last) if first == last => format!("part {first}"),
        (first, last) => format!("parts {first} to {last}"),
    }
}
