//! A stretch has all that it takes to draw its ticks, wherever it starts.

use serde_json::{Value, json};
use tickreel_player::{Demo, Edit};
use tickreel_recorder::{ChannelSpec, Mark, Position};
use tickreel_review::watch::Sight;

use crate::support::{self, FIRST, HZ, each, list, record, scanned, stretches, view_of};

fn stretch_of(bytes: &[u8], from: u64) -> Value {
    support::json(view_of(bytes, Sight::Public).stretch(from, false).unwrap().unwrap())
}

#[test]
fn tracks_hold_differences_and_end_when_a_thing_leaves_or_changes_team() {
    let bytes = record(1, |game, tick| {
        let ada = Position::new("1", 1.5 + tick as f64, -2.0).with_team(if tick < 3 { "red" } else { "blue" });
        let ball = Position::new("b", 0.0, 0.0).with_kind("ball").with_yaw(0.25);
        if tick < 5 {
            game.place([Some(ada), (tick < 2).then_some(ball)].into_iter().flatten());
        }
    });
    let tracks = &stretch_of(&bytes, 0)["tracks"];
    assert_eq!(each(tracks, "id"), json!(["1", "b", "1"]));
    assert_eq!(each(tracks, "team"), json!(["red", null, "blue"]));
    assert_eq!(each(tracks, "until"), json!([3, 2, null]));
    assert_eq!(each(tracks, "ticks"), json!([[0, 1, 1], [0, 1], [3, 1]]));
    assert_eq!(each(tracks, "x"), json!([[1500, 1000, 1000], [0, 0], [4500, 1000]]));
    assert_eq!(each(tracks, "yaw"), json!([null, [250, 0], null]));
}

#[test]
fn a_stretch_starts_with_the_positions_roster_and_map_that_hold_there() {
    let bytes = record(30, |game, tick| match tick {
        10 => game.say("roster", "public", json!({"event": "join", "id": "2", "name": "Bo"})),
        20 => game.say("roster", "public", json!({"event": "leave", "id": "1"})),
        30 => {
            let map = game.channel(ChannelSpec::text("map"));
            game.recorder.record(map, "roof");
        }
        40 | 50 => game.place([Position::new("2", tick as f64, 0.0)]),
        170 => game.say("roster", "public", json!({"event": "join", "id": "2", "name": "Cy"})),
        _ => {}
    });
    let stretch = stretch_of(&bytes, 160);
    assert_eq!((&stretch["from"], &stretch["to"], &stretch["ended"]), (&json!(160), &json!(239), &json!(false)));
    assert_eq!(each(&stretch["tracks"], "ticks"), json!([[50]]));
    assert_eq!(stretch["maps"], json!([{"tick": 160, "name": "roof"}]));
    let roster = |tick, name| json!({"tick": tick, "players": [{"id": "2", "name": name}]});
    assert_eq!(stretch["rosters"], json!([roster(160, "Bo"), roster(170, "Cy")]));
    assert_eq!(stretch_of(&bytes, 320)["tracks"], json!([]), "a position is shown for 10 seconds");
    assert_eq!(stretch_of(&bytes, 560)["ended"], true);
    assert!(view_of(&bytes, Sight::Public).stretch(30 * HZ, false).unwrap().is_none());
}

#[test]
fn chat_comes_without_its_author_unless_it_was_cancelled_and_bytes_only_on_request() {
    let bytes = record(1, |game, tick| {
        if tick == 0 {
            game.say("chat", "public", json!({"id": "1", "name": "Ada", "text": "gg"}));
            game.say("chat", "public", json!({"id": "1", "name": "Ada", "text": "no", "cancelled": true}));
            game.recorder.mark(&Mark::new("goal", "1:0").with_subject("1"));
            game.place([Position::new("1", 0.0, 0.0)]);
            let world = game.channel(ChannelSpec::bytes("world"));
            game.recorder.record(world, [0, 255]);
        }
    });
    let lines = &stretch_of(&bytes, 0)["lines"];
    assert_eq!(each(lines, "kind"), json!(["chat", "event", "mark"]));
    assert_eq!(each(lines, "text"), json!(["gg", "[cancelled] Ada: no", "goal: 1:0 (1)"]));
    let with_bytes = &stretches(&view_of(&bytes, Sight::Public))[0]["lines"];
    assert_eq!(each(with_bytes, "channel"), json!(["chat", "chat", "marks", "world"]));
}

#[test]
fn a_crowded_window_comes_in_several_stretches_that_lose_nothing() {
    let bytes = record(4, |game, _| game.place((0..2000u32).map(|id| Position::new(id, 0.0, 0.0))));
    let all = stretches(&view_of(&bytes, Sight::Public));
    let sightings = all.iter().flat_map(|it| list(&it["tracks"])).map(|track| list(&track["ticks"]).len());
    // Each stretch but the first repeats the record before it.
    assert_eq!((all.len(), sightings.sum::<usize>()), (3, 2000 * (80 + 2)));
}

#[test]
fn a_flood_of_lines_is_counted() {
    let bytes = record(1, |game, _| (0..25).for_each(|_| game.say("chat", "public", json!({"text": "spam"}))));
    let stretch = stretch_of(&bytes, 0);
    let lines = list(&stretch["lines"]);
    assert_eq!(lines.len(), 401);
    assert!(lines[400]["text"].as_str().unwrap().starts_with("[100 more records"), "{}", lines[400]);
}

#[test]
fn the_public_gets_the_same_of_a_whole_demo_as_of_its_redacted_copy() {
    let whole = record(12, |game, tick| {
        game.place([Position::new("1", tick as f64, 0.0)]);
        let hidden = game.channel(ChannelSpec::positions("hidden").with_audience("staff"));
        game.recorder.record_positions(hidden, [Position::new("9", tick as f64 * 50.0, 7.0)]);
        if tick % 30 == 0 {
            game.say("chat", "public", json!({"id": "1", "name": "Ada", "text": "hi"}));
            game.say("chat", "staff", json!({"id": "9", "name": "Mod", "text": "watch her"}));
            game.say("roster", "staff", json!({"event": "join", "id": "9", "name": "Mod"}));
            game.recorder.mark(&Mark::new("report", "speed").with_audience("staff"));
        }
    });
    let mut redacted = Vec::new();
    Edit::new().redact().write(&Demo::from_source(whole.clone()).unwrap(), &mut redacted).unwrap();
    let everything = |bytes: &[u8], sight| {
        let view = view_of(bytes, sight);
        let scan = scanned(&view);
        let graphs = ["1", "9"].map(|id| support::json(scan.graphs(id)));
        json!([view.overview(), stretches(&view), scan.timeline(&view, 0), scan.log_page(0), graphs])
    };
    let public = everything(&whole, Sight::Public);
    assert_eq!(public, everything(&redacted, Sight::Public));
    assert_eq!(public[0]["first_tick"], FIRST.to_string());

    let staff = everything(&whole, Sight::Everything);
    assert_eq!(each(&staff[1][0]["tracks"], "private"), json!([false, true]));
    assert_eq!(list(&staff[3]["lines"]).iter().filter(|line| line["private"] == true).count(), 8 * 3);
}

#[test]
fn a_rush_of_joins_gives_few_rosters_and_ends_with_everyone() {
    let bytes = record(4, |game, tick| {
        for id in [tick * 2 + 2, tick * 2 + 3] {
            game.say("roster", "public", json!({"event": "join", "id": id.to_string(), "name": "Bo"}));
        }
    });
    let rosters = &stretch_of(&bytes, 0)["rosters"];
    assert_eq!(each(rosters, "tick"), json!(Vec::from_iter((0..31).chain([79]))));
    assert_eq!([0, 30, 31].map(|nth| list(&rosters[nth]["players"]).len()), [3, 63, 161]);
}
