//! Warnings about the rest of a match, for the commands that take only one of its files.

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

/// Warns if files beside `path` are named as other parts of its match, and returns whether there are any.
pub fn warn(path: &Path) -> bool {
    let (others, number) = (others(path), PartSource::file(path).number());
    let (earlier, later) = others.split_at(others.partition_point(|part| part.number() < number));
    let sides = [
        later.first().map(|next| format!("more parts follow, from {}", words::file_name(next.path()))),
        earlier.last().map(|last| format!("parts come before it, up to {}", words::file_name(last.path()))),
    ];
    for side in sides.into_iter().flatten() {
        console::warn_of(path, format_args!("only this file is taken; {side}"));
    }
    !others.is_empty()
}

/// Names the other parts that hold some of these ticks.
pub fn warn_of_range(path: &Path, demo: &Demo, asked: &RangeInclusive<u64>) {
    let overlap = |part: PartSource| {
        let other = Demo::from_source(part.clone()).ok().filter(|other| other.header() == demo.header())?;
        let ticks = other.ticks()?;
        let shared = *ticks.start().max(asked.start())..=*ticks.end().min(asked.end());
        (!shared.is_empty()).then(|| format!("{} holds {}", words::file_name(part.path()), words::ticks(shared)))
    };
    let found: Vec<_> = others(path).into_iter().filter_map(overlap).collect();
    for line in words::listed(&found, String::clone, "parts") {
        console::warn_of(path, format_args!("the range reaches into another part: {line}"));
    }
}
