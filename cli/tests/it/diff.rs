//! `diff`

use serde_json::{Value, json};

use crate::support::Folder;

/// Each word is a tick, a channel's letter and a text, with a star for a keyframe part.
fn record(folder: &Folder, name: &str, words: &str) {
    let line = |word: &str| {
        let (keyframe, word) = word.strip_prefix('*').map_or((false, word), |word| (true, word));
        let tick: u64 = word[..1].parse().unwrap();
        format!("{}\n", json!({"tick": tick, "channel": &word[1..2], "text": &word[2..], "keyframe": keyframe}))
    };
    folder.record(name, words.split_whitespace().map(line).collect::<String>()).exits(0);
}

fn diff(a: &str, b: &str, flags: &str) -> Value {
    let folder = Folder::new();
    record(&folder, "a.reel", a);
    record(&folder, "b.reel", b);
    let run = folder.run(&format!("diff a.reel b.reel --json {flags}"));
    let report = run.json();
    run.exits(i32::from(report["same"] == false));
    json!([report["tick"], report["channel"], report["kind"]])
}

#[test]
fn it_names_the_first_tick_and_the_channel_that_is_to_blame() {
    for (a, b, expected) in [
        ("1xa 2ya", "1xa 2ya", json!([null, null, null])),
        ("", "", json!([null, null, null])),
        ("1xa 2ya 3xa", "1xa 2yb 3xb", json!([2, "y", "payload"])),
        ("1xa 2ya", "1xa", json!([2, "y", "only_in_a"])),
        ("1xa 3ya", "1xa 2za 3ya", json!([2, "z", "only_in_b"])),
        ("1xa 1ya", "1ya", json!([1, "x", "only_in_a"])),
        ("1ya", "1xa 1ya", json!([1, "x", "only_in_b"])),
        ("1ya", "1xa 1yb", json!([1, "x", "only_in_b"])),
        ("1xa 1ya", "1ya 1xa", json!([1, "x", "order"])),
        ("1xa *2ka 2xa", "1xa *2kb 2xa", json!([2, "k", "payload"])),
        ("1xa *2ka 2xa 3xa", "1xa 2xa *3kb 3xa", json!([null, null, null])),
        ("*1ka 1xa", "1xa", json!([1, "k", "only_in_a"])),
    ] {
        assert_eq!(diff(a, b, ""), expected, "{a:?} and {b:?}");
    }
    assert_eq!(diff("1xa 2ya 3za", "1xb 2ya 3zb", "--channel y --channel z"), json!([3, "z", "payload"]));
}

#[test]
fn it_speaks_plainly_and_keeps_text_as_text() {
    let folder = Folder::new();
    record(&folder, "a.reel", "1xsame 4xgg");
    record(&folder, "b.reel", "1xsame 4xg\x1b[2J");
    let run = folder.run("diff a.reel b.reel").exits(1).prints(r"x | g\u{1b}[2J");
    run.prints("they differ at tick 4 (0:00.30), on the channel \"x\": the payloads differ from byte 1 on");
    folder.run("diff a.reel a.reel").quiet().prints("the same 2 record(s)");
    folder.run("diff a.reel b.reel --channel typo").exits(0).complains("\"typo\" is in neither demo");
    folder.run("diff a.reel in.jsonl").exits(2);
}

#[test]
fn damage_never_passes_for_the_same() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.run("diff damaged.reel damaged.reel").exits(1).complains("damaged");
    folder.run("diff whole.reel cut.reel").exits(1).prints("only A has this").complains("unfinished");
}
