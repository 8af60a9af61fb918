//! What `info` reports.

use serde_json::json;

use crate::support::Folder;

#[test]
fn it_gives_the_header_marks_and_bytes_per_channel() {
    let input = r#"{"tick":10,"channel":"world","base64":"AAECAw==","keyframe":true,"schema":"W/1"}
{"tick":10,"channel":"chat","text":"gg"}
{"type":"mark","tick":11,"kind":"ban","label":"aim snap","audience":"staff"}
{"tick":209,"channel":"chat","text":"bye"}"#;
    let folder = Folder::new();
    folder.write("in.jsonl", input);
    let evidence =
        folder.run("record a.reel --input in.jsonl --tick-rate 200/3 --game arena --map dm_box").quiet().json();
    let info = folder.run("info a.reel --json").quiet().json();
    let start: jiff::Timestamp = info["start_time"].as_str().unwrap().parse().unwrap();
    let expected = json!({
        "recording_id": evidence["recording_id"], "game": "arena", "map": "dm_box", "build": "", "server": "",
        "tick_rate": 200.0 / 3.0, "start_time": format!("{start:.3}"), "players": [], "metadata": {}, "signer": null,
        "first_tick": 10, "last_tick": 209, "duration_seconds": 3.0, "unfinished": false, "seal_reason": "finished",
        "final_hash": evidence["final_hash"], "damage": null, "keyframe_ticks": [10], "gaps": [], "withheld": [],
        "channels": [
            {"name": "chat", "encoding": "text", "schema": null, "audience": "public", "records": 2, "bytes": 5},
            {"name": "world", "encoding": "bytes", "schema": "W/1", "audience": "public", "records": 1, "bytes": 4},
        ],
        "marks": [{"tick": 11, "kind": "ban", "label": "aim snap", "audience": "staff"}],
    });
    assert_eq!(info, expected);

    let text = folder.run("info a.reel").quiet().prints("dm_box").prints(&start.strftime("%F %T UTC").to_string());
    let text = text.prints("0:03.00, ticks 10 to 209 at 200/3 Hz").prints("[audience staff] ban: aim snap");
    let text = text.prints("To check it, run `tickreel verify`").out;
    assert!(text.lines().any(|line| line.split_whitespace().eq(["chat", "2", "5", "text", "public"])), "{text}");
}

#[test]
fn many_marks_are_capped_for_people_and_complete_in_json() {
    let mark = |tick| format!("{{\"type\":\"mark\",\"tick\":{tick},\"kind\":\"kill\",\"audience\":\"staff\"}}\n");
    let folder = Folder::new();
    folder.record("a.reel", (0..5000).map(mark).collect::<String>()).quiet();
    folder.run("info a.reel").quiet().prints("and 4980 more");
    let info = folder.run("info a.reel --json").quiet().json();
    assert!(info["marks"].as_array().unwrap().iter().map(|mark| mark["tick"].as_u64().unwrap()).eq(0..5000));
}

#[test]
fn a_clients_recording_does_not_pass_for_a_servers() {
    let folder = Folder::new();
    let id = folder.record_with_gap("match.reel").recording_id();
    let mut client = tickreel_suite::client::Client::new("arena");
    client.show(id, 7).show(id, 9);
    folder.write("report.reel", client.finish());
    folder
        .run("info report.reel")
        .quiet()
        .prints("client's word")
        .prints(&format!("ticks 7 to 9 of the recording {id}"));
    folder.run("verify report.reel").exits(0).prints("client's word");
    folder
        .write("saved.reel", std::fs::read(tickreel_suite::golden::path("../v2/bevy-client/bug-report.reel")).unwrap());
    assert!(!folder.run("verify saved.reel").exits(0).out.contains("the server saved"));
    assert!(!folder.run("verify match.reel").out.contains("client"));
}
