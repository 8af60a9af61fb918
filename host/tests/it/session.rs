//! The JSON Lines session, without the command around it.

use std::{
    fmt,
    sync::{LazyLock, Mutex},
};

use serde_json::Value;
use tickreel_host::{
    Config, Host,
    jsonl::{LineQueue, Session},
};
use tracing::{Event, Metadata, Subscriber, field::Field, span};

use crate::support::{Site, texts};

const INPUT: &str = r#"{"type":"header","tick_rate":10,"players":[{"id":1,"name":"Ada"}]}
{"tick":0,"channel":"world","text":"state","keyframe":true}
{"tick":0,"channel":"moves","text":"é"}
not JSON
{"type":"ban","tick":1,"hold":"b","request":7}
{"tick":2,"channel":"world","text":"half of a state","keyframe":true}
{"tick":2,"channel":"wor"#;

/// What this process has logged. Each test here forces it first, since `tracing` remembers that nobody listened.
static LOG: LazyLock<Mutex<Vec<String>>> = LazyLock::new(|| {
    tracing::subscriber::set_global_default(Log).unwrap();
    Mutex::default()
});

struct Log;

impl Subscriber for Log {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| LOG.lock().unwrap().push(format!("{value:?}")));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_bad_line_cannot_forge_a_line_of_the_log() {
    LazyLock::force(&LOG);
    let mut session = Session::start(Host::start(Config::off()), None, LineQueue::for_answers());
    session.feed(b"{\"type\":\"x\\nforged\"}\n");
    let logged = LOG.lock().unwrap().iter().find(|line| line.contains("forged")).cloned().unwrap();
    assert!(logged.contains(r"x\nforged"), "{logged}");
}

#[test]
fn blocks_of_any_size_give_the_same_answers_and_demo() {
    LazyLock::force(&LOG);
    for block_bytes in [1, 7, INPUT.len()] {
        let site = Site::new();
        let mut session = Session::start(Host::start(site.config("")), None, LineQueue::for_answers());
        for block in INPUT.as_bytes().chunks(block_bytes) {
            session.feed(block);
        }
        session.finish();

        let lines = std::iter::from_fn(|| session.client_mut().pop());
        let answers: Vec<Value> = lines.map(|line| serde_json::from_str(&line).unwrap()).collect();
        let mut types: Vec<_> = answers.iter().map(|answer| answer["type"].as_str().unwrap()).collect();
        // The clip and the match file are sealed side by side.
        types[3..].sort_unstable();
        assert_eq!(types, ["ready", "keyframe", "error", "evidence", "sealed"]);
        assert!(answers[2]["line"] == 4 && answers.iter().any(|answer| answer["request"] == 7), "{answers:?}");
        let demo = &site.demos("matches")[0];
        assert_eq!(texts(demo, "moves"), ["é"]);
        assert_eq!(texts(demo, "world"), ["state"]);
        assert_eq!(texts(demo, "roster"), [r#"[{"id":"1","name":"Ada"}]"#]);
    }
}

/// Runs a session on a header and `lines`, and gives its answers.
fn answers(site: &Site, lines: &[&str]) -> Vec<Value> {
    LazyLock::force(&LOG);
    let mut session = Session::start(Host::start(site.config("")), None, LineQueue::for_answers());
    for line in [r#"{"type":"header","tick_rate":10,"tick":0}"#].iter().chain(lines) {
        session.feed(format!("{line}\n").as_bytes());
    }
    session.finish();
    std::iter::from_fn(|| session.client_mut().pop()).map(|line| serde_json::from_str(&line).unwrap()).collect()
}

#[test]
fn a_gap_line_notes_what_the_server_dropped() {
    let site = Site::new();
    let lines = [
        r#"{"type":"gap","tick":4,"records_lost":30}"#,
        r#"{"type":"gap","tick":5}"#,
        r#"{"type":"gap","tick":30,"records_lost":0}"#,
        r#"{"type":"tick","tick":40}"#,
    ];
    let answers = answers(&site, &lines);
    let errors: Vec<_> = answers.iter().filter(|answer| answer["type"] == "error").collect();
    assert!(matches!(errors[..], [error] if error["line"] == 4), "{errors:?}");
    let demo = tickreel_player::Demo::open(&site.demos("matches")[0]).unwrap();
    let gaps: Vec<_> = demo.gaps().iter().map(|gap| (gap.ticks(), gap.records())).collect();
    assert_eq!(gaps, [(4..=5, Some(31)), (30..=30, Some(1))]);
}

#[test]
fn a_console_line_names_its_author_in_the_journal() {
    let site = Site::new();
    let lines = [
        r#"{"tick":1,"channel":"moves","text":"a"}"#,
        r#"{"type":"console","text":"replay report r-1 Mallory","by":"Ada"}"#,
        r#"{"type":"console","text":"replay hold h-1","by":"Bo"}"#,
        r#"{"type":"console","text":"replay hold h-2"}"#,
    ];
    answers(&site, &lines);
    let journal = std::fs::read_to_string(site.config("").dir().join("journal.jsonl")).unwrap();
    for (name, by) in [("r-1", "Ada"), ("h-1", "Bo"), ("h-2", "console")] {
        let line = journal.lines().find(|line| line.contains(&format!("\"{name}\""))).unwrap();
        assert!(line.contains(&format!("\"by\":\"{by}\"")), "{line}");
    }
}

#[test]
fn a_mark_without_a_tick_is_on_the_current_one() {
    let site = Site::new();
    let lines = [
        r#"{"type":"tick","tick":7}"#,
        r#"{"type":"mark","kind":"kill","subject":9}"#,
        r#"{"type":"mark","kind":"hunch","secret":true}"#,
    ];
    answers(&site, &lines);
    let demo = tickreel_player::Demo::open(&site.demos("matches")[0]).unwrap();
    let marks: Vec<_> = demo.marks().map(|mark| (mark.tick(), mark.kind(), mark.subject())).collect();
    assert_eq!((marks, demo.gaps()), (vec![(7, "kill", Some("9"))], vec![]), "the second mark is for staff");
}
