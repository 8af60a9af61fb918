//! What `tickreel case` prints for people.

use std::path::Path;

use std::time::SystemTime;

use tickreel_host::{Candidate, Case, CaseEntry, Exhibit, Folder};
use tickreel_review::{clock::Zone, words};

use crate::layout::{cell, columns, field};

/// The widest that a player's or a moderator's text may be in a table.
const CELL_COLUMNS: usize = 40;

pub fn case(folder: &Folder, case: &Case, zone: &Zone) -> Vec<String> {
    let mut lines = Vec::new();
    let audience = if case.is_private() { "private" } else { "public" };
    field(&mut lines, "Case", [format!("{} ({}, {audience})", case.name(), case.kind())]);
    field(&mut lines, "State", [state(case)]);
    field(&mut lines, "Subject", given(case.subject()));
    field(&mut lines, "Reason", case.opening().text().lines());
    field(&mut lines, "Held", case.held().iter().map(|demo| demo.display()));
    if case.is_open() {
        let lost = case.unheld().map(|demo| match folder.path().join(demo).exists() {
            true => format!("{} can be pruned; protect it with `tickreel hold`", demo.display()),
            false => format!("{} is gone", demo.display()),
        });
        field(&mut lines, "Not held", lost);
    }
    for (index, it) in case.exhibits().iter().enumerate() {
        lines.push(String::new());
        field(
            &mut lines,
            &format!("Exhibit {}", index + 1),
            it.demos().map(|demo| shown_with_state(folder, demo, demo)),
        );
        if it.evidence().is_none() {
            field(&mut lines, &format!("Exhibit {}", index + 1), ["no evidence: the clip could not be saved"]);
        }
        field(&mut lines, "Subject", given(it.subject()).filter(|subject| *subject != case.subject()));
        exhibit(&mut lines, folder, it, zone);
    }
    lines.push(String::new());
    field(&mut lines, "History", case.history().iter().flat_map(|it| entry(it, zone)));
    lines
}

fn exhibit(lines: &mut Vec<String>, folder: &Folder, exhibit: &Exhibit, zone: &Zone) {
    let time = show(exhibit.time(), zone);
    match exhibit.moment() {
        Some(tick) => field(lines, "Moment", [format!("{time}, tick {tick}")]),
        None => field(lines, "Time", [time]),
    }
    field(lines, "Copy of", exhibit.origin());
    field(lines, "Map", given(exhibit.map()));
    field(lines, "Covers", exhibit.ticks().map(words::ticks));
    field(
        lines,
        "Evidence",
        exhibit.evidence_file().map(|file| shown_with_state(folder, file, &folder.path().join(file))),
    );
}

/// The path `shown`, with a remark if the folder no longer has the file `inside`.
fn shown_with_state(folder: &Folder, inside: &Path, shown: &Path) -> String {
    format!("{}{}", shown.display(), if folder.path().join(inside).exists() { "" } else { " (gone)" })
}

/// The text is indented on lines of its own, so that a note cannot pass for another entry.
fn entry(entry: &CaseEntry, zone: &Zone) -> Vec<String> {
    let by = given(entry.by()).map(|by| format!(" by {by}")).unwrap_or_default();
    let link =
        entry.link().map(|link| format!(" (link {}, made to last until {})", link.label(), show(link.expires(), zone)));
    let heading = format!("{}  {}{by}{}", show(entry.time(), zone), entry.action().name(), link.unwrap_or_default());
    [heading].into_iter().chain(entry.text().lines().map(|line| format!("    {line}"))).collect()
}

pub fn table(cases: &[Case], zone: &Zone) -> Vec<String> {
    if cases.is_empty() {
        return vec!["There are no cases.".into()];
    }
    let row = |case: &Case| {
        let text = |text: &str| cell(text, CELL_COLUMNS);
        let opening = case.opening();
        let moment = show(case.exhibit().time(), zone);
        // The name is whole, since it is typed into the next command.
        let name = tickreel_player::printable(case.name()).into_owned();
        [
            name,
            state(case).into(),
            text(case.kind()),
            text(case.subject()),
            moment,
            text(opening.by()),
            text(opening.text()),
        ]
    };
    columns(["Name", "State", "Kind", "Subject", "Moment", "Opened by", "Reason"], cases.iter().map(row), CELL_COLUMNS)
}

pub fn candidates(candidates: &[Candidate], zone: &Zone) -> Vec<String> {
    let row = |it: &Candidate| {
        let text = |text: &str| cell(text, CELL_COLUMNS);
        let file = it.demo().display().to_string();
        [
            show(it.time(), zone),
            it.tick().to_string(),
            text(it.map()),
            text(it.player_name()),
            text(it.player_id()),
            file,
        ]
    };
    columns(["Time", "Tick", "Map", "Player", "Id", "Match"], candidates.iter().map(row), CELL_COLUMNS)
}

fn state(case: &Case) -> &'static str {
    match (case.is_open(), case.held().is_empty() || case.unheld().next().is_some()) {
        (true, false) => "open",
        (true, true) => "open, NOT HELD",
        (false, _) => "closed",
    }
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn show(time: SystemTime, zone: &Zone) -> String {
    zone.show(time.try_into().unwrap_or_default())
}
