//! What each type of line does.

use serde_json::{Value, json};

use super::{Live, NO_FLOOR, column, keyframe, lines, on_channel, parse_lines, step};
use crate::support::Folder;

#[test]
fn a_ban_gives_held_evidence_that_verifies_against_its_clip_and_the_match() {
    let folder = Folder::new();
    folder.run("keygen key").exits(0);
    let ban = json!({"type": "ban", "tick": 50, "hold": "ban 1", "subject": 7, "reason": "aim", "kind": "kick", "request": 12});
    let clip = json!({"type": "clip", "label": "goal", "seconds": 1, "request": "a"});
    let input = [keyframe(0)].into_iter().chain((0..50).map(step)).chain([ban]).chain((50..200).map(step));
    let run = folder.host("--replay-key-file key", lines(input.chain([clip]))).complains("held as \"ban 1\"");

    assert_eq!(parse_lines(&run.out)[0], json!({"type": "ready", "enabled": true}));
    let answer = |request: Value| run.answers("evidence").into_iter().find(|each| each["request"] == request).unwrap();
    let (ban, clip) = (answer(json!(12)), answer(json!("a")));
    assert!(ban["hold"] == "ban 1" && ban["evidence"]["last_tick"] == 100, "{ban}");
    assert!(clip["label"] == "goal" && clip["hold"].is_null() && clip["evidence_file"].is_null(), "{clip}");
    let filed: Value = serde_json::from_slice(&folder.read(ban["evidence_file"].as_str().unwrap())).unwrap();
    assert_eq!(filed, ban["evidence"]);
    folder.write("ban.json", filed.to_string());
    for demo in [folder.shelf("evidence"), folder.shelf("matches")].concat() {
        folder.run(&format!("verify {demo} --evidence ban.json --public-key key.pub")).quiet();
        folder.run(&format!("cat {demo}")).prints("kick: ban 1 (7)").prints("kick: aim (7)");
    }
    assert_eq!(run.answers("sealed")[0]["evidence"]["last_tick"], 199);
}

#[test]
fn a_late_report_and_a_receipt_are_answered_with_all_that_a_ban_list_needs() {
    let folder = Folder::new();
    folder.run("keygen key").exits(0);
    let report =
        json!({"type": "ban", "kind": "report", "tick": 500, "hold": "r1", "subject": 7, "reason": "aim", "by": 9});
    let input = [json!({"type": "map", "map": "yard"}), keyframe(0)].into_iter().chain((0..3000).map(step));
    let input = input.chain([report, json!({"type": "receipt", "request": 3})]).chain((3000..3100).map(step));
    let run = folder.host("--replay-key-file key", lines(input));
    let [answer] = &run.answers("evidence")[..] else { panic!("{}", run.out) };
    let fields = ["kind", "subject", "reason", "map", "tick", "shortfall"].map(|name| answer[name].clone());
    assert_eq!(json!(fields), json!(["report", "7", "aim", "yard", 500, null]));
    assert!(answer["time"].as_str().unwrap().ends_with('Z') && answer["evidence"]["first_tick"].as_u64() <= Some(500));
    let receipt = &run.answers("receipt")[0];
    assert!(receipt["request"] == 3 && receipt["evidence"]["last_tick"] == 2999, "{receipt}");
    for evidence in [&answer["evidence"], &receipt["evidence"]] {
        folder.write("filed.json", evidence.to_string());
        folder
            .run(&format!("verify {} --evidence filed.json --public-key key.pub", folder.shelf("matches")[0]))
            .exits(0);
    }
}

#[test]
fn a_header_begins_a_recording_and_another_begins_a_new_one() {
    let folder = Folder::new();
    let header = json!({"type": "header", "game": "g", "map": "a", "build": "b1", "server": "eu", "tick_rate": "200/3",
        "players": [{"id": 1, "name": "Ada"}], "metadata": {"mode": "ranked"}});
    let again = json!({"type": "header", "tick_rate": 20, "tick": 3});
    let input = lines([step(1), header, step(7), json!({"type": "tick", "tick": 9}), again, step(4)]);
    let run = folder.run_on(folder.command(&format!("host {NO_FLOOR}")), input).exits(0).complains("\"header\" line");
    assert_eq!(column(&run.answers("error"), "line"), json!([1]));

    let infos: Vec<_> =
        folder.shelf("matches").iter().map(|demo| folder.run(&format!("info {demo} --json")).json()).collect();
    let info = |server: &str| infos.iter().find(|info| info["server"] == server).unwrap();
    let facts =
        ["game", "map", "build", "players", "metadata", "first_tick", "last_tick"].map(|name| &info("eu")[name]);
    assert_eq!(json!(facts), json!(["g", "a", "b1", [{"id": "1", "name": "Ada"}], {"mode": "ranked"}, 7, 9]));
    assert!(info("main")["tick_rate"] == 20.0 && info("main")["first_tick"] == 3, "{infos:?}");
}

#[test]
fn a_starting_player_keeps_the_server_from_counting_as_empty() {
    let folder = Folder::new();
    let header = json!({"type": "header", "players": [{"id": "1", "name": "Ada"}]});
    let visit = [json!({"type": "join", "id": "2", "name": "Bo"}), json!({"type": "leave", "id": "2"})];
    folder.host("", lines([header, step(0)].into_iter().chain(visit).chain((1..50).map(step))));
    assert_eq!(on_channel(&folder.only_match(), "moves").len(), 50);
}

#[test]
fn a_map_change_and_an_empty_server_end_the_file() {
    let folder = Folder::new();
    let (map, empty) = (json!({"type": "map", "map": "../b"}), json!({"type": "empty"}));
    let back = json!({"type": "empty", "empty": false, "tick": 5});
    let input = [step(0), step(1), map, keyframe(2), step(2), empty, step(3), step(4), keyframe(5), back, step(5)];
    folder.host("--map a", lines(input));
    let ticks = |demo: &String| column(&on_channel(&parse_lines(&folder.lines_of(demo)), "moves"), "tick");
    assert_eq!(folder.shelf("matches").iter().map(ticks).collect::<Value>(), json!([[0, 1], [2], [5]]));
    assert_eq!(folder.run("find replays --map ../b --json").out.lines().count(), 2);
}

#[test]
fn a_lower_tick_with_a_keyframe_is_a_restart_that_is_reported_and_marked() {
    let folder = Folder::new();
    let run = folder.host("", lines([keyframe(7), step(7), step(8), keyframe(0), step(0), step(1)]));
    assert_eq!(run.answers("renumbered"), [json!({"type": "renumbered", "tick": 0, "demo_tick": 9})]);
    let recorded = folder.only_match();
    assert_eq!(column(&on_channel(&recorded, "moves"), "tick"), json!([7, 8, 9, 10]));
    assert_eq!(column(&on_channel(&recorded, "world"), "reset"), json!([null, true]));
    folder.run(&format!("cat {}", folder.shelf("matches")[0])).prints("restart: the game's tick went from 8 to 0");
}

#[test]
fn rolled_back_and_stray_ticks_go_on_the_current_tick_with_a_notice() {
    let folder = Folder::new();
    let ticks = [5000, 5001, 5002, 5000, 5001, 5002, 5003, 3, 5004];
    let run = folder.host("", lines([keyframe(5000)].into_iter().chain(ticks.map(step))));
    let recorded = column(&on_channel(&folder.only_match(), "moves"), "tick");
    assert_eq!(recorded, json!([5000, 5001, 5002, 5002, 5002, 5002, 5003, 5003, 5004]));
    assert_eq!(column(&run.answers("trouble"), "kind"), json!(["input", "input"]));
    assert!(run.answers("renumbered").is_empty());
    run.complains("the tick 5000 came late").complains("the tick 3 came late");
}

#[test]
fn a_stray_high_tick_adds_no_time_and_a_real_leap_keeps_its_tick() {
    let folder = Folder::new();
    let chat = json!({"type": "chat", "tick": 900_000, "text": "stray"});
    let ticks = [11, 5000, 5000, 5001, 9000];
    let input = [keyframe(10), step(10), step(900_000), chat].into_iter().chain(ticks.map(step));
    let run = folder.host("", lines(input));
    let recorded = folder.only_match();
    assert_eq!(column(&on_channel(&recorded, "moves"), "tick"), json!([10, 10, 11, 5000, 5000, 5001, 9000]));
    assert_eq!(column(&on_channel(&recorded, "chat"), "tick"), json!([10]));
    assert_eq!(column(&run.answers("trouble"), "kind"), json!(["input"]));
}

#[test]
fn players_text_is_recorded_exactly_and_never_reaches_a_terminal() {
    let folder = Folder::new();
    let text = "\u{1b}[2J\u{9b}\u{202e}\"\\\n\0é";
    let input = lines([
        json!({"type": "join", "tick": 0, "id": 7, "name": text}),
        json!({"type": "chat", "id": "7", "text": text}),
        json!({"type": "chat", "id": "7", "text": "psst", "audience": "red"}),
        json!({"type": "event", "kind": "command", "cancelled": true}),
        json!({"type": "ban", "hold": text, "subject": text, "reason": text, "request": text}),
        json!({"type": "console", "text": format!("replay {text}")}),
        json!({"type": text}),
    ]);
    let run = folder.host("", input + r#"{"type":"ban","hold":"cut","reason":"half \ud83d"}"#);
    for shown in [&run.out, &run.err, &folder.run("list").quiet().out, &folder.run("list --json").quiet().out] {
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\0']), "{shown:?}");
    }
    assert_eq!(run.answers("evidence").len(), 2);
    assert!(run.answers("evidence").iter().any(|answer| answer["request"] == text && answer["hold"] == text));
    let recorded = folder.only_match();
    assert_eq!(on_channel(&recorded, "chat")[0]["json"], json!({"id": "7", "name": text, "text": text}));
    assert_eq!(on_channel(&recorded, "chat-red")[0]["audience"], "red");
    assert_eq!(on_channel(&recorded, "events-staff")[0]["json"]["cancelled"], true);
}

#[test]
fn a_silent_server_still_gets_its_evidence_and_its_console() {
    let folder = Folder::new();
    let mut live = Live::start(&folder, "--replay-post-roll-seconds 0.2");
    live.send([step(0), json!({"type": "ban", "hold": "b"})]);
    assert_eq!(live.next("evidence")["hold"], "b");

    let console = |text: &str| json!({"type": "console", "text": text, "request": text});
    live.send([console("say hi"), console("replay status"), console("replay hold r")]);
    assert_eq!(live.next("reply"), json!({"type": "reply", "request": "say hi", "text": null}));
    assert!(live.next("reply")["text"].as_str().unwrap().contains("On disk"));
    assert_eq!(live.next("held")["demos"][0], folder.shelf("matches")[0]["replays/".len()..]);
    folder.run("list").quiet().prints("being written, held by r");
    live.send([console("replay release r")]);
    assert_eq!(live.next("released")["hold"], "r");
    live.finish();
}

#[test]
fn a_host_that_is_off_answers_and_touches_no_file() {
    let folder = Folder::new();
    let input = lines([
        json!({"type": "header"}),
        keyframe(0),
        step(0),
        json!({"type": "join", "id": "1", "name": "Ada"}),
        json!({"type": "ban", "hold": "b", "request": 1}),
        json!({"type": "console", "text": "replay status", "request": 2}),
    ]);
    let answers = [
        json!({"type": "ready", "enabled": false}),
        json!({"type": "clip_failed", "request": 1, "label": "b", "hold": "b", "message": "recording is off"}),
        json!({"type": "reply", "request": 2, "text": "recording is off"}),
    ];
    assert_eq!(parse_lines(&folder.host("--replay-enabled false", input).quiet().out), answers);
    assert_eq!(folder.names(), ["in.jsonl"]);
}
