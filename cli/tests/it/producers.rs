//! JSON as Lua, JavaScript, Python, C# and Godot write it.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tickreel_player::{Demo, Evidence, TickRate};
use tickreel_recorder::ChannelSpec;

use crate::{
    host::{lines, step},
    support::{Folder, chat_line},
};

#[test]
fn a_rounded_tick_rate_is_the_ratio_that_it_came_from() {
    for (text, expected) in [
        ("66.66666666666667", "200/3"),
        ("66.666666666667", "200/3"),
        ("66.66666667", "200/3"),
        ("66.666666666666666666666666667", "200/3"),
        ("59.94005994005994", "60000/1001"),
        ("59.99999999999999", "60"),
        ("64.00000000000000", "64"),
        ("6.4E+1", "64"),
        ("0.3333333333333333", "1/3"),
        ("66.66667", "6666667/100000"),
    ] {
        assert_eq!(text.parse::<TickRate>().unwrap().to_string(), expected, "{text}");
    }
    for text in ["0.00000000000", "-66.66666666666667", "NaN", "inf", "1e-300", "1e300", "4294967296"] {
        assert!(text.parse::<TickRate>().is_err(), "{text}");
    }
}

#[test]
fn a_header_takes_either_empty_bracket_and_plain_values() {
    let info = |fields: &str| {
        let folder = Folder::new();
        let run = folder.host("", format!("{{\"type\":\"header\",{fields}}}\n{}", chat_line(0)));
        assert_eq!(run.answers("error").len(), 0, "{}", run.out);
        folder.run(&format!("info {} --json", folder.shelf("matches")[0])).json()
    };
    let empty = info(r#""tick_rate":66.66666666666667,"players":{ },"metadata":[]"#);
    assert_eq!(json!([empty["tick_rate"], empty["players"], empty["metadata"]]), json!([200.0 / 3.0, [], {}]));
    let full = info(r#""players":[{"id":7.0,"name":"A"},{"account":8,"name":"B"}],"metadata":{"a":true,"b":null}"#);
    assert_eq!(full["players"], json!([{"id": "7", "name": "A"}, {"id": "8", "name": "B"}]));
    assert_eq!(full["metadata"], json!({"a": "true"}));
}

#[test]
fn record_takes_floats_nulls_numbers_and_url_safe_base64() {
    let input = r#"{"tick":7.00,"channel":"a","text":"x","json":null,"base64":null,"note":null}
{"tick":1e1,"channel":"a","text":null,"json":null,"base64":"-_8"}
{"type":"mark","tick":1.1E+1,"kind":"round","label":2,"subject":76561197960287931.0,"json":null}
"#;
    let expected = r#"{"tick":7,"channel":"a","text":"x"}
{"tick":10,"channel":"a","base64":"+/8="}
{"type":"mark","tick":11,"kind":"round","label":"2","subject":"76561197960287931"}
"#;
    let folder = Folder::new();
    folder.record("a.reel", input).quiet();
    assert_eq!(folder.lines_of("a.reel"), expected);
}

#[test]
fn a_float_id_is_the_same_player_and_host_takes_the_fields_of_the_conventions() {
    let folder = Folder::new();
    let run = folder.host(
        "",
        lines([
            step(0),
            json!({"type": "join", "event": "join", "id": 7.0, "name": "Ada"}),
            json!({"type": "chat", "id": "7", "text": "gg"}),
            json!({"type": "chat", "id": 8, "name": "Bo", "text": "hi"}),
            json!({"type": "event", "event": "dig", "account": 7, "name": "Ada", "text": "stone"}),
            json!({"type": "ban", "hold": 4711.0, "subject": 7.0}),
            json!({"type": "leave", "event": "leave", "id": 7, "name": "Ada", "reason": "banned"}),
            json!({"type": "join", "event": "leave", "id": 9, "name": "Cy"}),
        ]),
    );
    assert_eq!(run.answers("warning").len(), 0);
    assert_eq!(run.answers("error").iter().map(|error| &error["line"]).collect::<Vec<_>>(), [8]);
    let cat = folder.run(&format!("cat {}", folder.shelf("evidence")[0]));
    cat.prints("| Ada: gg").prints("| Bo: hi").prints("| dig by Ada: stone").prints("ban: 4711 (7)").prints("Ada left");
}

#[test]
fn evidence_that_went_through_floats_still_verifies() {
    let folder = Folder::new();
    folder.run("keygen key").quiet();
    let mut evidence = folder.record("a.reel --key key", chat_line(7) + &chat_line(9)).quiet().json();
    for field in ["version", "first_tick", "last_tick"] {
        evidence[field] = Value::from(evidence[field].as_f64().unwrap());
    }
    folder.write("ban.json", evidence.to_string());
    folder.run("verify a.reel --evidence ban.json --public-key key.pub").quiet();
    for wrong in [9.5, -9.0, 1e17] {
        evidence["last_tick"] = wrong.into();
        assert!(Evidence::parse(evidence.to_string()).unwrap_err().to_string().contains("a whole number"));
    }
}

#[test]
fn one_broken_value_hides_no_player_and_no_line() {
    let names: [&[u8]; 4] = [br#""B\udcd0""#, b"\"B\xe9\"", br#""B","ping":NaN"#, br#""B","ping":1e99999"#];
    for name in names {
        let folder = Folder::new();
        let mut recorder = folder.recorder("a.reel").start().unwrap();
        let roster = recorder.channel(ChannelSpec::json("roster")).unwrap();
        let chat = recorder.channel(ChannelSpec::json("chat").with_schema("tickreel.chat/1")).unwrap();
        recorder.record(roster, [br#"[{"id":7,"name":"#, name, br#"},{"id":8,"name":"Wren"}]"#].concat());
        recorder.record(chat, [br#"{"id":7.0,"text":"gg","name":"#, name, b"}"].concat());
        recorder.finish().wait().unwrap();

        let records: Vec<_> = Demo::open_file(folder.path("a.reel")).unwrap().records().map(Result::unwrap).collect();
        let players = records[0].roster().unwrap();
        assert_eq!(players.iter().map(|player| player.id()).collect::<Vec<_>>(), ["7", "8"]);
        assert_eq!(records[1].activity().unwrap().id(), Some("7"));
    }
}

#[test]
fn an_import_has_the_clock_times_of_its_match() {
    let folder = Folder::new();
    let keyframe = |tick: u64| json!({"tick": tick, "channel": "world", "json": tick, "keyframe": true});
    let input = lines([keyframe(500), keyframe(1100), keyframe(1700), step(u64::MAX)]);
    folder.record("a.reel --start-time 2019-03-01T21:40:00+01:00", input).quiet();
    let demo = Demo::open_file(folder.path("a.reel")).unwrap();
    let start = UNIX_EPOCH + Duration::from_secs(1_551_472_800);
    assert_eq!(demo.header().start_time(), start);
    let seconds = |tick| demo.wall_time_of(tick).unwrap().duration_since(start).unwrap().as_secs_f64();
    assert_eq!([500, 1100, 1700].map(seconds), [0.0, 60.0, 120.0]);

    folder.record("b.reel --start-time 2019-03-01T21:40", "").exits(2).complains("an offset");
    folder.record("b.reel --start-time 1969-03-01T21:40Z", "").exits(2).complains("before 1970");
}
