//! The graphs show a cheat, and do not accuse the honest.

use std::{collections::BTreeMap, f64::consts::PI};

use serde_json::{Value, json};
use tickreel_recorder::{ChannelSpec, Position};
use tickreel_review::watch::Sight;
use tickreel_suite::{Memory, moves::bodies, traces};

use crate::support::{self, HZ, each, list, record, scanned, view_of};

/// The graphs of player 1, whose x and yaw on each tick `path` gives, among two who run 5 units a second.
fn graphs(path: impl Fn(u64) -> Option<(f64, f64)>) -> Value {
    let bytes = record(20, |game, tick| {
        let others = ["2", "3"].map(|id| Position::new(id, honest(tick), 1.0).with_yaw(0.0));
        let ball = Position::new("ball", tick as f64 * 100.0, 0.0).with_kind("ball");
        let own = path(tick).map(|(x, yaw)| Position::new("1", x, 0.0).with_yaw(yaw));
        game.place(own.into_iter().chain(others).chain([ball]));
    });
    support::json(scanned(&view_of(&bytes, Sight::Public)).graphs("1"))
}

fn honest(tick: u64) -> f64 {
    tick as f64 * 5.0 / HZ as f64
}

fn top(series: &Value) -> f64 {
    list(series).iter().filter_map(Value::as_f64).fold(0.0, f64::max)
}

#[test]
fn a_speed_hack_stands_out_where_it_happens() {
    let graphs = graphs(|tick| Some((honest(tick) + 2.0 * honest(tick.clamp(200, 240) - 200), 0.0)));
    let speed = &graphs["speed"];
    assert_eq!([5, 11, 15].map(|second| speed["own"][second].as_f64()), [5.0, 15.0, 5.0].map(Some));
    assert_eq!((top(&speed["median"]), top(&speed["top"])), (5.0, 5.0), "the ball is no player");
    assert_eq!(graphs["jumps"], json!([]));
}

#[test]
fn an_aim_snap_stands_out_even_from_standing_still() {
    for speed in [0.0, 1.0] {
        let graphs = graphs(|tick| Some((honest(tick) * speed, if tick < 130 { 0.0 } else { PI / 2.0 })));
        let turn = &graphs["turn"]["own"];
        assert_eq!([5, 6, 7].map(|second| turn[second].as_f64()), [0.0, 1800.0, 0.0].map(Some));
    }
}

#[test]
fn turning_through_the_back_is_no_snap() {
    let graphs = graphs(|tick| Some((0.0, (tick as f64 * 0.1 + PI).rem_euclid(2.0 * PI) - PI)));
    assert!((110.0..120.0).contains(&top(&graphs["turn"]["own"])), "{}", graphs["turn"]["own"]);
}

#[test]
fn a_respawn_is_a_jump_and_neither_speed_nor_a_snap() {
    for speed in [0.0, 1.0] {
        let graphs = graphs(|tick| {
            Some(if tick < 133 { (honest(tick) * speed, 0.0) } else { (900.0 + honest(tick) * speed, 3.0) })
        });
        assert_eq!(graphs["jumps"], json!([133]));
        assert_eq!((top(&graphs["speed"]["own"]), top(&graphs["turn"]["own"])), (5.0 * speed, 0.0));
    }
}

#[test]
fn a_player_who_was_not_shown_for_a_while_has_no_speed_there() {
    let graphs = graphs(|tick| (!(100..200).contains(&tick)).then(|| (honest(tick) + (tick / 200 * 900) as f64, 0.0)));
    assert_eq!((&graphs["speed"]["own"][7], top(&graphs["speed"]["own"])), (&Value::Null, 5.0));
}

#[test]
fn movement_that_reaches_the_server_in_bursts_has_its_true_speed() {
    let graphs = graphs(|tick| Some((honest(tick - tick % 7), 0.0)));
    assert_eq!((top(&graphs["speed"]["own"]), &graphs["jumps"]), (5.0, &json!([])));
}

#[test]
fn a_long_match_keeps_its_peaks_in_fewer_buckets() {
    let bytes = record(5000, |game, tick| {
        if tick % 5 == 0 {
            game.place([Position::new("1", honest(tick) + honest(tick.clamp(200, 240) - 200), 0.0).with_team("red")]);
        }
    });
    let view = view_of(&bytes, Sight::Public);
    let scan = scanned(&view);
    let graphs = support::json(scan.graphs("1"));
    assert_eq!((&graphs["bucket_ticks"], &graphs["speed"]["own"][5]), (&json!(2 * HZ), &json!(10.0)));
    let players = &support::json(scan.timeline(&view, 0))["players"];
    assert_eq!([each(players, "top_speed"), each(players, "team")], [json!([10.0]), json!(["red"])]);
}

#[test]
fn a_respawn_nearby_is_a_jump_however_long_the_player_lay_dead() {
    for respawn in 101..160 {
        let graphs = graphs(|tick| match tick {
            _ if tick < respawn => Some((honest(tick.min(100)), 0.0)),
            _ => Some((40.0 + honest(tick - respawn), 3.0)),
        });
        let found = (top(&graphs["speed"]["own"]), top(&graphs["turn"]["own"]), &graphs["jumps"]);
        assert_eq!(found, (5.0, 0.0, &json!([respawn])));
    }
}

#[test]
fn a_dead_player_who_is_parked_far_away_has_no_speed_from_that() {
    for respawn in 104..130 {
        let graphs =
            graphs(|tick| Some(if (103..respawn).contains(&tick) { (-9e3, 3.0) } else { (honest(tick), 0.0) }));
        assert_eq!((top(&graphs["speed"]["own"]), top(&graphs["turn"]["own"])), (5.0, 0.0), "{respawn}");
    }
}

#[test]
fn catching_up_after_lag_is_neither_speed_nor_a_snap() {
    for frozen in 1..60 {
        for period in [frozen + 20, 300] {
            let graphs = graphs(|tick| {
                // The last ticks of each period repeat the tick before them.
                let known = tick - (tick % period).saturating_sub(period - 1 - frozen);
                Some((honest(known), (known as f64 * 0.01).rem_euclid(2.0 * PI) - PI))
            });
            let (speed, turn) = (top(&graphs["speed"]["own"]), top(&graphs["turn"]["own"]));
            assert!(speed <= 5.0 && turn < 12.0, "frozen for {frozen} in {period} ticks: {speed}, {turn}");
        }
    }
}

#[test]
fn speed_that_is_gained_in_small_jumps_shows_but_a_single_correction_does_not() {
    let blinking = graphs(|tick| Some((honest(tick) + (tick / 10) as f64 * 4.0, 0.0)));
    assert_eq!(blinking["speed"]["own"][10], 13.0);
    let corrected = graphs(|tick| Some((honest(tick) + if tick < 205 { 0.0 } else { 4.0 }, 0.0)));
    assert_eq!((top(&corrected["speed"]["own"]), &corrected["jumps"]), (5.0, &json!([])));
}

#[test]
fn an_aim_snap_shows_on_the_last_step_before_a_stop() {
    for stop in 100..112 {
        let graphs = graphs(|tick| Some((honest(tick.min(stop)), if tick < stop { 0.0 } else { PI / 2.0 })));
        assert_eq!(top(&graphs["turn"]["own"]), 1800.0, "{stop}");
    }
}

#[test]
fn a_reset_to_a_nearby_place_is_no_speed_wherever_it_falls_in_a_span() {
    for reset in 200..212 {
        // The player then settles, by steps that are far smaller than those before.
        let graphs = graphs(|tick| match tick.checked_sub(reset) {
            None => Some((honest(tick), 0.0)),
            Some(since) => Some((honest(reset) + 4.0 + since.min(9) as f64 / 1000.0, 0.0)),
        });
        assert_eq!(top(&graphs["speed"]["own"]), 5.0, "at tick {reset}");
    }
}

/// Rocket League sends each body's velocity too, and resets all of them at each kickoff.
#[test]
fn no_body_of_a_real_match_is_much_faster_than_the_game_says() {
    for trace in traces("speeds of real matches") {
        let (mut said, mut recorder) = (BTreeMap::<String, f64>::new(), None);
        let memory = Memory::default();
        for (tick, positions) in bodies(&trace) {
            let recorder = recorder.get_or_insert_with(|| {
                trace.recorder().storage(memory.clone()).blocking(true).file("a.reel").start().unwrap()
            });
            let channel = recorder.channel(ChannelSpec::positions("positions")).unwrap();
            recorder.advance(tick, |_| {});
            recorder.record_positions(channel, positions);
        }
        let Some(recorder) = recorder else { continue };
        recorder.finish().wait().unwrap();
        let records = trace.entries.iter().filter(|entry| trace.channels[entry.channel] == "bodies");
        for body in records.flat_map(|entry| entry.payload[4..].as_chunks::<56>().0) {
            let words = body.as_chunks::<4>().0;
            let speed = f32::from_le_bytes(words[8]).hypot(f32::from_le_bytes(words[9]));
            let top = said.entry(u32::from_le_bytes(words[0]).to_string()).or_default();
            *top = top.max(speed.into());
        }
        let view = view_of(&memory.bytes("a.reel"), Sight::Public);
        let timeline = support::json(scanned(&view).timeline(&view, 0));
        let measured =
            list(&timeline["players"]).iter().filter_map(|it| it["id"].as_str().zip(it["top_speed"].as_f64()));
        let mut shares: Vec<f64> =
            measured.filter(|(id, _)| said[*id] > 1000.0).map(|(id, top)| top / said[id]).collect();
        shares.sort_by(f64::total_cmp);
        let (middle, highest) = (shares[shares.len() / 2], shares[shares.len() - 1]);
        println!(
            "{}: {} bodies, measured over said: median {middle:.2}, highest {highest:.2}",
            trace.name,
            shares.len()
        );
        assert!((0.9..1.1).contains(&middle) && highest < 1.25, "{}: {middle} and {highest}", trace.name);
    }
}

#[test]
fn a_new_round_that_starts_close_by_is_no_snap() {
    let graphs = graphs(|tick| match tick {
        ..200 => Some((honest(tick.min(150)), 0.0)),
        _ => Some((honest(tick) - 10.0, 2.0)),
    });
    assert_eq!((top(&graphs["turn"]["own"]), top(&graphs["speed"]["own"])), (0.0, 5.0));
}
