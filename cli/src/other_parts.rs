//! Warnings about the rest of a match, for the commands that do not take all of its files.

use std::{ops::RangeInclusive, path::Path};

use tickreel_player::{Demo, PartSource};
use tickreel_review::words;

use crate::console;

fn others(path: &Path) -> Vec<PartSource> {
    if crate::url::is_url(path) {
        return Vec::new();
    }
    PartSource::find(path).into_iter().filter(|part| part.path() != path).collect()
}

/// The files beside `path` that are named as earlier parts of its match, in order.
pub fn earlier(path: &Path) -> Vec<PartSource> {
    let number = PartSource::file(path).number();
    others(path).into_iter().filter(|part| part.number() < number).collect()
}

/// Whether any file beside `path` is named as another part of its match.
pub fn exist(path: &Path) -> bool {
    !others(path).is_empty()
}

/// Warns that only `path` is taken, if files beside it are named as other parts of its match.
pub fn warn(path: &Path) {
    let number = PartSource::file(path).number();
    if let Some(next) = others(path).iter().find(|part| part.number() > number) {
        let next = words::file_name(next.path());
        console::warn_of(path, format_args!("only this file is taken; more parts follow, from {next}"));
    }
    warn_of_earlier(path);
}

/// Warns that the parts before `path` are not taken, if there are any.
pub fn warn_of_earlier(path: &Path) {
    if let Some(last) = earlier(path).last() {
        let last = words::file_name(last.path());
        console::warn_of(path, format_args!("parts come before it, up to {last}, and are not taken"));
    }
}

/// Names the parts that hold some of these ticks and are not in `demo`.
pub fn warn_of_range(path: &Path, demo: &Demo, asked: &RangeInclusive<u64>) {
    let overlap = |part: PartSource| {
        let other = Demo::from_source(part.clone()).ok().filter(|other| other.header() == demo.header())?;
        let ticks = other.ticks()?;
        let shared = *ticks.start().max(asked.start())..=*ticks.end().min(asked.end());
        (!shared.is_empty()).then(|| format!("{} holds {}", words::file_name(part.path()), words::ticks(shared)))
    };
    let is_left_out = |other: &PartSource| demo.parts().iter().all(|part| part.number() != other.number());
    let found: Vec<_> = others(path).into_iter().filter(is_left_out).filter_map(overlap).collect();
    for line in words::listed(&found, String::clone, "parts") {
        console::warn_of(path, format_args!("the range reaches into another part: {line}"));
    }
}
