//! The scan of a whole match gives the same however it is sliced, and says what it leaves out.

use std::{
    io,
    sync::atomic::{AtomicU64, Ordering},
};

use serde_json::{Value, json};
use tickreel_player::{Demo, PartSource};
use tickreel_recorder::{ChannelSpec, Mark, Outline, Position};
use tickreel_review::watch::{Scan, Sight, View};
use tickreel_suite::awkward::awkward_demos;

use crate::support::{self, FIRST, HZ, each, list, record, scanned, stretches, view_of};

fn chatty_match() -> Vec<u8> {
    record(40, |game, tick| {
        game.place([Position::new("1", (tick * tick) as f64 / 100.0, 0.0)]);
        (0..3).for_each(|nth| game.say("chat", "public", json!({"id": "1", "text": format!("{tick}.{nth}")})));
    })
}

fn whole_log(scan: &Scan) -> Vec<Value> {
    let mut lines = Vec::new();
    loop {
        let page = support::json(scan.log_page(lines.len()));
        if page["next"] == lines.len() {
            return lines;
        }
        lines.extend_from_slice(list(&page["lines"]));
        let through = page["through"].as_u64().unwrap();
        let next = support::json(scan.log_page(lines.len()));
        assert!(next["lines"][0]["tick"].as_u64().is_none_or(|tick| tick > through), "a page has whole ticks");
    }
}

fn results(scan: &Scan, view: &View) -> Value {
    json!([scan.timeline(view, 0), whole_log(scan), scan.graphs("1")])
}

#[test]
fn slices_failed_reads_and_growth_change_nothing() {
    let bytes = chatty_match();
    let view = view_of(&bytes, Sight::Public);
    let expected = results(&scanned(&view), &view);
    assert_eq!(list(&expected[1]).len() as u64, 3 * 40 * HZ);

    let reads = AtomicU64::new(0);
    let flaky =
        PartSource::new("a.reel", bytes.clone()).watched(move |_| match reads.fetch_add(1, Ordering::Relaxed) {
            count if count > 20 && count % 7 == 0 => Err(io::ErrorKind::TimedOut.into()),
            _ => Ok(()),
        });
    let demo = Demo::from_source(flaky).unwrap();
    let mut scan = Scan::new(&view);
    let mut failures = 0;
    for (last, is_live) in [(0, true), (333, true), (334, true), (40 * HZ - 1, false)] {
        let growing = View::new(demo.clone(), Some(FIRST..=FIRST + last), is_live, Sight::Public);
        while !scan.is_within(&growing, 0) {
            failures += usize::from(scan.advance(&growing, || true).is_err());
        }
    }
    assert!(failures > 0);
    assert_eq!(results(&scan, &view), expected);
}

#[test]
fn a_busy_channel_says_where_its_log_ends_and_leaves_room_for_chat() {
    let bytes = record(200, |game, tick| {
        let debug = game.channel(ChannelSpec::text("debug"));
        game.recorder.record(debug, "x".repeat(400));
        if tick == 3999 {
            game.say("chat", "public", json!({"text": "the last word"}));
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let scan = scanned(&view);
    let channels = &support::json(scan.timeline(&view, 0))["channels"];
    assert_eq!([each(channels, "name"), each(channels, "records")], [json!(["chat", "debug"]), json!([1, 4000])]);
    assert_eq!(list(&channels[1]["lane"]).iter().filter_map(Value::as_u64).sum::<u64>(), 4000);
    let log = whole_log(&scan);
    assert_eq!(each(channels, "logged_to"), json!([null, log[log.len() - 2]["tick"]]));
    assert_eq!(log[log.len() - 1]["text"], "the last word");
}

#[test]
fn a_channel_that_is_named_like_the_marks_does_not_hide_them() {
    let bytes = record(1, |game, tick| {
        let own = game.channel(ChannelSpec::bytes("marks"));
        game.recorder.record(own, [1]);
        if tick == 5 {
            game.recorder.mark(&Mark::new("ban", ""));
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let timeline = support::json(scanned(&view).timeline(&view, 0));
    assert_eq!(each(&timeline["marks"], "tick"), json!([5]));
    assert_eq!(each(&timeline["channels"], "name"), json!(["marks", "marks (channel)"]));
}

#[test]
fn an_outline_lasts_until_the_next_map_and_strays_do_not_widen_the_view() {
    let outline = Outline::new([0.0, 0.0, 4.0, 3.0], [[[0.0, 0.0], [4.0, 3.0]]]).unwrap();
    let bytes = record(30, |game, tick| {
        let x = if tick == 77 { 1e9 } else { (tick % 5) as f64 };
        game.place([Position::new("1", x, 2.0).with_health((tick % 21) as f64)]);
        let (map, outlines) = (game.channel(ChannelSpec::text("map")), game.channel(ChannelSpec::outline()));
        match tick {
            3 | 200 => game.recorder.record_value(outlines, &outline),
            300 => game.recorder.record(map, "roof"),
            _ => {}
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let timeline = support::json(scanned(&view).timeline(&view, 0));
    let flat = json!({"bounds": [0.0, 0.0, 4.0, 3.0], "lines": [[0.0, 0.0, 4.0, 3.0]]});
    let maps = json!([{"tick": 0, "name": "yard", "outline": flat}, {"tick": 300, "name": "roof", "outline": null}]);
    assert_eq!((&timeline["maps"], &timeline["bounds"]), (&maps, &json!([0.0, 2.0, 4.0, 2.0])));
    assert_eq!(timeline["top_health"], 20.0);
}

#[test]
fn damage_is_on_the_timeline_and_the_rest_still_shows() {
    let mut bytes = chatty_match();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let view = view_of(&bytes, Sight::Public);
    let scan = scanned(&view);
    let damage = &support::json(scan.timeline(&view, 0))["damage"];
    let [from, to] = ["from", "to"].map(|end| damage[0][end].as_u64().unwrap());
    let mut ticks: Vec<_> = whole_log(&scan).iter().filter_map(|line| line["tick"].as_u64()).collect();
    ticks.dedup();
    assert_eq!(ticks, Vec::from_iter((0..from).chain(to + 1..40 * HZ)));
    assert_eq!(stretches(&view).iter().map(|it| list(&it["lines"]).len()).sum::<usize>(), ticks.len() * 3);
}

#[test]
fn the_timeline_has_the_marks_and_only_the_players_that_every_tool_finds() {
    for awkward in awkward_demos() {
        let demo = Demo::from_parts(awkward.sources()).unwrap();
        let view = View::new(demo.clone(), demo.ticks(), false, Sight::Public);
        let timeline = support::json(scanned(&view).timeline(&view, 0));
        let names = list(&timeline["players"]).iter().flat_map(|player| list(&player["names"]));
        assert!(names.clone().all(|name| awkward.players.contains(&name.as_str().unwrap())), "{}", awkward.about);
        let kinds: Vec<_> = demo.marks().map(|mark| json!(mark.kind())).collect();
        assert_eq!(each(&timeline["marks"], "mark"), json!(kinds), "{}", awkward.about);
        assert_eq!(timeline["complete"], true, "{}", awkward.about);
    }
}

#[test]
fn many_kills_do_not_crowd_a_late_ban_off_the_timeline() {
    let bytes = record(110, |game, tick| game.recorder.mark(&Mark::new(if tick == 2150 { "ban" } else { "kill" }, "")));
    let view = view_of(&bytes, Sight::Public);
    let marks = &support::json(scanned(&view).timeline(&view, 0))["marks"];
    assert_eq!(each(marks, "tick"), json!(Vec::from_iter((0..1999).chain([2150]))));
}

#[test]
fn past_the_limit_on_maps_none_is_named() {
    let bytes = record(15, |game, tick| {
        let map = game.channel(ChannelSpec::text("map"));
        game.recorder.record(map, format!("map {tick}"));
    });
    let view = view_of(&bytes, Sight::Public);
    let maps = &support::json(scanned(&view).timeline(&view, 0))["maps"];
    assert_eq!(list(&each(maps, "name"))[255..], [json!("map 255"), json!("")]);
}

#[test]
fn a_crowd_beyond_the_limit_is_listed_without_a_speed() {
    let bytes = record(1, |game, tick| {
        if tick < 4 {
            game.place((1..=4100u32).map(|id| Position::new(id, tick as f64, 0.0)));
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let speeds = each(&support::json(scanned(&view).timeline(&view, 0))["players"], "top_speed");
    assert_eq!((list(&speeds).len(), list(&speeds).iter().filter(|speed| speed.is_f64()).count()), (4100, 4096));
}

#[test]
fn a_match_that_spans_every_tick_ends_where_javascript_can_still_count() {
    let demo = Demo::from_source(record(1, |game, _| game.place([Position::new("1", 0.0, 0.0)]))).unwrap();
    let view = View::new(demo, Some(0..=u64::MAX), false, Sight::Public);
    let last = support::json(view.overview())["last_tick"].as_u64().unwrap();
    assert!((last + 1) as f64 != last as f64 && scanned(&view).is_within(&view, 0));
    assert_eq!(support::json(view.stretch(last, true).unwrap())["ended"], true);
}

#[test]
fn a_map_is_in_the_log_when_it_changes_and_not_when_it_is_repeated() {
    let bytes = record(45, |game, tick| {
        if tick % (10 * HZ) == 0 {
            let map = game.channel(ChannelSpec::text("map"));
            game.recorder.record(map, if tick < 20 * HZ { "yard" } else { "roof" });
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let near_playhead: Vec<_> = stretches(&view).iter().flat_map(|it| list(&it["lines"]).to_vec()).collect();
    assert_eq!(each(&json!(near_playhead), "tick"), json!([20 * HZ]));
    assert_eq!(whole_log(&scanned(&view)), near_playhead);
}
