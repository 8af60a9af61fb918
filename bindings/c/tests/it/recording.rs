use std::ptr;

use serde_json::{Value, json};
use tickreel_c::*;
use tickreel_player::Demo;

use crate::support::*;

#[test]
fn direct_calls_and_lines_share_one_tick() {
    let (server, world) = Server::begun(&[]);
    assert_eq!(server.tick(100), TICKREEL_KEYFRAME_DUE);
    assert_ok(server.part(world, b"state", 0));
    assert_ok(server.send(r#"{"tick":100,"channel":"extra","text":"part","keyframe":true}"#, &[]));
    assert_ok(server.record(world, b"a"));
    assert_ok(server.tick(101));
    assert_ok(server.send(r#"{"type":"chat","text":"hello"}"#, &[]));
    assert_ok(server.send("{\n  \"type\": \"tick\",\n  \"tick\": 103\n}", &[]));
    assert_ok(server.record(world, b"b"));
    assert_ok(server.tick(103));
    assert_ok(unsafe { tickreel_host_record(server.host, world, ptr::null(), 0) });
    assert_ok(server.tick(104));
    assert_ok(server.part(world, b"anew", TICKREEL_KEYFRAME_RESET));
    assert_ok(server.tick(105));

    let types: Vec<_> = server.close().iter().map(|answer| answer["type"].clone()).collect();
    assert_eq!(types, ["ready", "sealed"]);
    let demo = server.only_match();
    assert_eq!(records(&demo, "world"), ["K100:state", "100:a", "103:b", "103:", "R104:anew"]);
    assert_eq!(records(&demo, "extra"), ["K100:part"]);
    assert!(records(&demo, "chat")[0].starts_with("101:"));
    assert_eq!((demo.ticks(), demo.gaps().len()), (Some(100..=105), 0));
}

#[test]
fn a_line_with_a_stray_tick_does_not_move_the_games_own() {
    let (server, world) = Server::begun(&[]);
    server.tick(10);
    assert_ok(server.record(world, b"a"));
    assert_ok(server.send(r#"{"tick":9000000,"channel":"extra","text":"stray"}"#, &[]));
    server.tick(11);
    assert_ok(server.record(world, b"b"));
    server.close();
    let demo = server.only_match();
    assert_eq!(records(&demo, "world"), ["10:a", "11:b"]);
    assert_eq!(records(&demo, "extra"), ["10:stray"]);
}

#[test]
fn a_players_text_stays_text() {
    let (server, _) = Server::begun(&[]);
    server.tick(0);
    let name = "\",\"type\":\"ban\"}\n{? \\ \u{1b}[2J";
    assert_ok(server.send(r#"{"type":"join","id":?,"name":?}"#, &[b"\xffid", name.as_bytes()]));
    assert_ok(server.send(r#"{"type":"event","kind":"why\"?\\","text":?}"#, &[b"?"]));
    let null_id = [ptr::null(), c"server".as_ptr()];
    assert_ok(unsafe {
        tickreel_host_send(server.host, cr#"{"type":"chat","id":?,"text":?}"#.as_ptr(), null_id.as_ptr(), 2)
    });
    server.close();

    let demo = server.only_match();
    let values: Vec<Value> = demo.records().filter_map(|record| record.unwrap().value().ok()).collect();
    assert!(values.contains(&json!({"event": "join", "id": "\u{fffd}id", "name": name})), "{values:?}");
    assert!(values.iter().any(|value| value["event"] == "why\"?\\" && value["text"] == "?"), "{values:?}");
    assert!(values.contains(&json!({"text": "server"})), "{values:?}");
}

#[test]
fn a_ban_gives_evidence_that_the_match_passes() {
    let (server, world) = Server::begun(&[]);
    for tick in 0..200 {
        if server.tick(tick) == TICKREEL_KEYFRAME_DUE {
            assert_ok(server.part(world, b"state", 0));
        }
        assert_ok(server.record(world, b"move"));
    }
    assert_ok(server.send(r#"{"type":"ban","hold":"ban-1","subject":?,"request":5}"#, &[b"7"]));
    let answers = server.close();
    let answer = answers.iter().find(|answer| answer["type"] == "evidence").unwrap();
    assert_eq!((&answer["request"], &answer["subject"], &answer["tick"]), (&json!(5), &json!("7"), &json!(199)));
    for filed in [answer, &answer["evidence"]] {
        let (path, filed, mut report) = (c_path(&server.match_files()[0]), c(filed.to_string()), ptr::null());
        assert_ok(unsafe { tickreel_verify(path.as_ptr(), ptr::null(), filed.as_ptr(), &mut report) });
        let TickreelReport { verdict, json, .. } = unsafe { &*report };
        assert!(*verdict == TICKREEL_VERDICT_WHOLE && text(*json).contains(r#""kind":"evidence""#), "{}", text(*json));
        unsafe { tickreel_report_free(report) };
    }
}

#[test]
fn channels_keep_their_numbers_and_audiences_in_a_new_recording() {
    let (server, world) = Server::begun(&[]);
    let secret = server.channel("secret", TICKREEL_ENCODING_TEXT, Some(c"staff"));
    assert_eq!(server.channel("world", TICKREEL_ENCODING_BYTES, None), world);
    server.tick(0);
    assert_ok(server.record(secret, b"first"));
    assert_ok(server.send(HEADER, &[]));
    assert_eq!(server.tick(0), TICKREEL_KEYFRAME_DUE);
    assert_ok(server.record(secret, b"second"));
    assert_fails(server.try_channel("secret", TICKREEL_ENCODING_TEXT, None).0, TICKREEL_ERROR_ARGUMENT, "staff");
    server.close();

    let demos = server.match_files().into_iter().map(|file| Demo::open(file).unwrap());
    let mut seen: Vec<_> = demos
        .flat_map(|demo| demo.records())
        .map(Result::unwrap)
        .map(|record| format!("{} {}", record.channel().audience(), record.text().unwrap()))
        .collect();
    seen.sort();
    assert_eq!(seen, ["staff first", "staff second"]);
}

#[test]
fn a_restarted_counter_asks_for_a_keyframe() {
    let (server, world) = Server::begun(&[]);
    server.tick(5000);
    assert_ok(server.part(world, b"old", 0));
    assert_eq!(server.tick(0), TICKREEL_KEYFRAME_DUE);
    assert_ok(server.part(world, b"new", 0));
    assert_ok(server.record(world, b"a"));
    assert!(server.close().contains(&json!({"type": "renumbered", "tick": 0, "demo_tick": 5001})));
    assert_eq!(records(&server.only_match(), "world"), ["K5000:old", "R5001:new", "5001:a"]);
}

#[test]
fn freeing_an_open_host_seals_its_match_with_the_last_tick() {
    let (mut server, world) = Server::begun(&[]);
    server.tick(3);
    assert_ok(server.part(world, b"state", 0));
    unsafe { tickreel_host_free(std::mem::take(&mut server.host)) };
    let demo = server.only_match();
    assert!(demo.final_hash().is_some());
    assert_eq!(records(&demo, "world"), ["K3:state"]);
}

#[test]
fn direct_calls_follow_a_tick_line_that_leaps() {
    let (server, world) = Server::begun(&[]);
    server.tick(10);
    assert_ok(server.send(r#"{"type":"tick","tick":9000}"#, &[]));
    assert_ok(server.part(world, b"state", 0));
    assert_ok(server.record(world, b"a"));
    server.close();
    assert_eq!(records(&server.only_match(), "world"), ["K9000:state", "9000:a"]);
}
