//! What `tickreel case` writes with `--json`.

use std::{path::Path, time::SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};
use tickreel_host::{Candidate, Case, CaseAction, CaseEntry, CaseExport, Exhibit, Folder};

pub fn case(folder: &Folder, case: &Case) -> Value {
    let main = case.exhibit();
    let notes = case.history().iter().filter(|entry| entry.action() == CaseAction::Noted);
    json!({
        "name": case.name(),
        "kind": case.kind(),
        "state": if case.is_open() { "open" } else { "closed" },
        "private": case.is_private(),
        "subject": text(case.subject()),
        "reason": text(case.opening().text()),
        "by": text(case.opening().by()),
        "opened": time(case.opening().time()),
        "map": text(main.map()),
        "time": time(main.time()),
        "moment": main.moment(),
        "evidence": main.evidence(),
        "evidence_file": evidence_file(folder, main),
        "held": paths(case.held().iter().map(AsRef::as_ref)),
        "exhibits": case.exhibits().iter().map(|it| exhibit(folder, it)).collect::<Value>(),
        "notes": notes.map(entry).collect::<Value>(),
        "history": case.history().iter().map(entry).collect::<Value>(),
    })
}

pub fn list(folder: &Folder, cases: &[Case]) -> Value {
    json!({"cases": cases.iter().map(|it| case(folder, it)).collect::<Value>()})
}

pub fn candidates(candidates: &[Candidate]) -> Value {
    let candidate = |candidate: &Candidate| {
        json!({
            "path": candidate.demo().display().to_string(),
            "server": text(candidate.server()),
            "map": text(candidate.map()),
            "time": time(candidate.time()),
            "tick": candidate.tick(),
            "id": text(candidate.player_id()),
            "name": candidate.player_name(),
        })
    };
    json!({"candidates": candidates.iter().map(candidate).collect::<Value>()})
}

pub fn export(case: &Case, path: &Path, export: &CaseExport) -> Value {
    json!({
        "name": case.name(),
        "path": path.display().to_string(),
        "files": export.files(),
        "first_tick": export.ticks().start(),
        "last_tick": export.ticks().end(),
    })
}

fn exhibit(folder: &Folder, exhibit: &Exhibit) -> Value {
    json!({
        "subject": text(exhibit.subject()),
        "map": text(exhibit.map()),
        "time": time(exhibit.time()),
        "moment": exhibit.moment(),
        "demos": paths(exhibit.demos()),
        "evidence": exhibit.evidence(),
        "evidence_file": evidence_file(folder, exhibit),
    })
}

fn entry(entry: &CaseEntry) -> Value {
    let mut value = json!({"action": entry.action().name(), "time": time(entry.time()), "by": text(entry.by()), "text": text(entry.text())});
    if let Some(link) = entry.link() {
        value["link"] = json!({"label": link.label(), "expires": time(link.expires())});
    }
    value
}

/// An absolute path, as in the host's own answer to a ban.
fn evidence_file(folder: &Folder, exhibit: &Exhibit) -> Option<String> {
    exhibit.evidence_file().map(|file| folder.path().join(file).display().to_string())
}

fn paths<'a>(paths: impl Iterator<Item = &'a Path>) -> Value {
    paths.map(|path| path.display().to_string()).collect()
}

/// `null` for what was not given.
fn text(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn time(time: SystemTime) -> String {
    format!("{:.3}", Timestamp::try_from(time).unwrap_or_default())
}
