//! Nothing that a player types can act on a terminal.

use serde_json::{Value, json};
use tickreel_recorder::{ChannelSpec, Header, Mark, Recorder, TickRate};

use crate::support::Folder;

const HOSTILE: &str = "a\x1b[2J\r\n\x7f\u{9b}\u{202e}\u{2066}z";

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(text.contains("[2J"), "the hostile text is missing from {text:?}");
    assert!(text.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{text:?}");
    assert!(text.lines().all(|line| line.matches("[2J").count() == line.matches("2066").count()), "{text:?}");
}

#[test]
fn text_from_a_demo_is_escaped_everywhere_and_json_keeps_its_value() {
    let folder = Folder::new();
    let header = Header::new(HOSTILE, HOSTILE, TickRate::hz(1)).with_player(HOSTILE, HOSTILE);
    let mut recorder =
        Recorder::builder(header.with_metadata(HOSTILE, HOSTILE)).file(folder.path("a.reel")).start().unwrap();
    let chat = recorder.channel(ChannelSpec::text(HOSTILE).with_audience(HOSTILE).with_schema(HOSTILE)).unwrap();
    let packed = recorder.channel(ChannelSpec::msgpack("packed")).unwrap();
    recorder.record(chat, HOSTILE);
    recorder.record_value(packed, HOSTILE);
    recorder.mark(&Mark::new(HOSTILE, HOSTILE).with_subject(HOSTILE).with_audience(HOSTILE));
    recorder.finish().wait().unwrap();

    for args in ["cat a.reel", "cat a.reel --json", "info a.reel", "info a.reel --json"] {
        assert_harmless(&folder.run(args).quiet().out);
    }
    let lines: Vec<Value> = folder.lines_of("a.reel").lines().map(|line| line.parse().unwrap()).collect();
    for value in [&lines[0]["text"], &lines[0]["channel"], &lines[1]["decoded"], &lines[2]["label"]] {
        assert_eq!(value, HOSTILE);
    }
}

#[test]
fn messages_escape_what_they_repeat() {
    let folder = Folder::new();
    assert_harmless(&folder.record("a.reel", json!({ HOSTILE: 1 }).to_string()).exits(2).err);
    assert_harmless(&folder.run(&format!("cat {HOSTILE}")).exits(2).err);
    let usage = folder.run(&format!("cat a.reel {HOSTILE}")).exits(2).err;
    assert!(usage.is_ascii() && !usage.contains(['\x1b', '\r']), "{usage:?}");
}

#[cfg(unix)]
#[test]
fn paths_are_escaped() {
    let folder = Folder::new();
    let evidence = folder.record(HOSTILE, "").quiet();
    assert_harmless(&evidence.out);
    assert_eq!(evidence.json()["path"], HOSTILE);
    for command in ["verify", "info"] {
        assert_harmless(&folder.run(&format!("{command} {HOSTILE}")).quiet().out);
    }
}
