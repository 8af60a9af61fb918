//! The map and the players of any cut, part or clip that comes from a host.

use serde_json::{Value, json};

use crate::support::Folder;

/// A host's input: a header with Quill and Ada on `yard`, a record on each tick, and these lines after their ticks'.
fn input(ticks: u64, has_keyframes: bool, lines: &[(u64, Value)]) -> String {
    let players = json!([{"id": "1", "name": "Quill"}, {"id": "7", "name": "Ada"}]);
    let mut all = vec![json!({"type": "header", "map": "yard", "players": players})];
    for tick in 0..ticks {
        if has_keyframes && tick % 100 == 0 {
            all.push(json!({"tick": tick, "channel": "world", "json": tick, "keyframe": true}));
        }
        all.push(json!({"tick": tick, "channel": "moves", "text": "m"}));
        all.extend(lines.iter().filter(|(at, _)| *at == tick).map(|(_, line)| line.clone()));
    }
    all.iter().map(|line| format!("{line}\n")).collect()
}

/// A demo's first map, and its players as `id name`.
fn map_and_players(folder: &Folder, demo: &str) -> (String, Vec<String>) {
    let info = folder.run(&format!("info {demo} --one-file --json")).exits(0).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let players = info["players"].as_array().unwrap().iter();
    (text(&info["map"]), players.map(|it| format!("{} {}", text(&it["id"]), text(&it["name"]))).collect())
}

#[test]
fn every_cut_and_part_of_a_later_map_names_that_map_and_who_is_still_there() {
    let lines = [
        (20, json!({"type": "leave", "id": "1"})),
        (99, json!({"type": "map", "map": "pit"})),
        (199, json!({"type": "map", "map": "dock"})),
    ];
    for has_keyframes in [false, true] {
        let folder = Folder::new();
        // The match ends just after a segment has begun, and between two repeats.
        folder.host("--replay-part-minutes 0.5", input(1105, has_keyframes, &lines));
        let parts: Vec<_> = folder.shelf("matches").into_iter().filter(|name| name.contains("dock")).collect();
        assert!(parts.len() > 1);
        let first_tick = |part| folder.run(&format!("info {part} --json")).json()["first_tick"].as_u64();
        assert_eq!(parts.iter().filter_map(first_tick).min(), Some(200), "no tick of the match before is in them");
        for (number, part) in parts.iter().enumerate() {
            assert_eq!(map_and_players(&folder, part), ("dock".into(), vec!["7 Ada".into()]), "{part}");
            let ticks = tickreel_player::Demo::open_file(folder.path(part)).unwrap().ticks().unwrap();
            for tick in [*ticks.start(), *ticks.end()] {
                let cut = format!("{number}-{tick}.reel");
                folder.run(&format!("cut {part} --from {tick} --to {tick} -o {cut}")).exits(0);
                assert_eq!(map_and_players(&folder, &cut), ("dock".into(), vec!["7 Ada".into()]), "{cut}");
            }
        }
    }
}

#[test]
fn a_clip_without_keyframes_across_the_first_change_of_map_names_both_maps() {
    let folder = Folder::new();
    let lines = [(999, json!({"type": "map", "map": "dock"})), (1050, json!({"type": "clip", "seconds": 20}))];
    folder.host("", input(1100, false, &lines));
    let info = folder.run(&format!("info {} --json", folder.shelf("clips")[0])).exits(0).json();
    assert_eq!(info["maps"], json!(["yard", "dock"]));
}

#[test]
fn a_banned_player_is_listed_in_their_clip_whenever_they_left() {
    for has_keyframes in [false, true] {
        for (left_at, ban_at) in [(1000, 1000), (990, 1000), (10, 1000)] {
            let folder = Folder::new();
            let ban = json!({"type": "ban", "hold": "b", "subject": "7"});
            folder
                .host("", input(1100, has_keyframes, &[(left_at, json!({"type": "leave", "id": "7"})), (ban_at, ban)]));
            let (_, mut players) = map_and_players(&folder, &folder.shelf("evidence")[0]);
            players.sort();
            assert_eq!(players, ["1 Quill", "7 Ada"], "left at {left_at}");
            folder.run(&format!("report {} -o a.html", folder.shelf("evidence")[0])).exits(0);
            let page = String::from_utf8(folder.read("a.html")).unwrap();
            assert!(page.contains("<dt>Who</dt><dd><strong><bdi>Ada<") && page.contains("<tr id=\"moment\">"));
        }
    }
}

#[test]
fn joins_go_on_from_the_header_and_a_header_that_may_be_old_is_said_to_be() {
    let folder = Folder::new();
    let header = tickreel_recorder::Header::new("arena", "yard", tickreel_recorder::TickRate::hz(10));
    let builder = tickreel_recorder::Recorder::builder(header.with_player("1", "Quill")).blocking(true);
    let mut recorder = builder.file(folder.path("a.reel")).start().unwrap();
    let roster = tickreel_recorder::ChannelSpec::json("roster").with_schema("tickreel.roster/1");
    let roster = recorder.channel(roster).unwrap();
    for tick in 0..600 {
        recorder.advance(tick, |_| {});
        if tick == 5 {
            recorder.record(roster, r#"{"event":"join","id":"7","name":"Ada"}"#);
        }
    }
    recorder.finish().wait().unwrap();
    assert_eq!(map_and_players(&folder, "a.reel").1, ["1 Quill", "7 Ada"]);
    let doubts = |demo: &str| folder.run(&format!("info {demo}")).out.matches("this demo starts later").count();
    folder.run("cut a.reel --from 400 -o cut.reel").exits(0);
    assert_eq!((doubts("a.reel"), doubts("cut.reel")), (0, 2));
}
