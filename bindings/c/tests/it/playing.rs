use std::{ptr, slice};

use serde_json::Value;
use tickreel_c::*;
use tickreel_player::Demo;
use tickreel_suite::mix;

use crate::support::*;

/// A state that shows any record that is lost or repeated.
fn fold(state: &mut u64, event: &TickreelEvent) {
    if event.r#type == TICKREEL_EVENT_RESET {
        *state = 0;
    } else if event.r#type == TICKREEL_EVENT_RECORD && text(event.channel) == "world" {
        let value = u64::from_le_bytes(payload(event).try_into().unwrap());
        *state = if event.flags & TICKREEL_IS_KEYFRAME != 0 { value } else { mix(*state ^ value) };
    }
}

#[test]
fn seeking_and_playing_both_give_the_servers_state() {
    let (server, world) = Server::begun(&["keyframe_seconds=1"]);
    let mut states = Vec::new();
    for tick in 0..400 {
        let before: u64 = states.last().copied().unwrap_or(1);
        if server.tick(tick) == TICKREEL_KEYFRAME_DUE {
            assert_ok(server.part(world, &before.to_le_bytes(), 0));
        }
        assert_ok(server.record(world, &tick.to_le_bytes()));
        states.push(mix(before ^ tick));
    }
    server.close();

    let (player, mut state) = (Player::try_open(&server.match_files()[0]).unwrap(), 0);
    assert_ok(unsafe { tickreel_player_set_speed(player.0, 100.0) });
    player.advance(0.25);
    assert_eq!(player.events(|event| fold(&mut state, event)), TICKREEL_NONE);
    let TickreelPlayback { tick, first_tick, last_tick, tick_rate, speed, .. } = player.playback();
    assert_eq!((tick, first_tick, last_tick, tick_rate, speed, state), (128, 0, 399, 64.0, 8.0, states[128]));

    assert_ok(unsafe { tickreel_player_set_speed(player.0, 0.0) });
    for target in [300, 5, 399, 64, 63] {
        assert_ok(unsafe { tickreel_player_seek(player.0, target) });
        player.advance(1.0);
        let mut arrived = None;
        player.events(|event| {
            fold(&mut state, event);
            assert!(event.r#type != TICKREEL_EVENT_RECORD || event.flags & TICKREEL_IS_CATCHING_UP != 0);
            arrived = arrived.or((event.r#type == TICKREEL_EVENT_SEEKED).then_some(event.tick));
        });
        assert_eq!((arrived, state, player.playback().speed), (Some(target), states[target as usize], 0.0));
    }
    for bad in [-1.0, f64::NAN] {
        assert_fails(unsafe { tickreel_player_set_speed(player.0, bad) }, TICKREEL_ERROR_ARGUMENT, "speed");
        assert_fails(unsafe { tickreel_player_advance(player.0, bad) }, TICKREEL_ERROR_ARGUMENT, "time");
    }
}

#[test]
fn positions_marks_and_gaps_come_back() {
    let (server, _) = Server::begun(&[]);
    let places = server.channel("where", TICKREEL_ENCODING_POSITIONS, Some(c"staff"));
    server.tick(4);
    let ada = TickreelPosition {
        team: c"red".as_ptr(),
        yaw: 0.5,
        z: 9.0,
        has: TICKREEL_HAS_YAW | TICKREEL_HAS_HEALTH,
        ..position(c"7", 1.5, -3.0)
    };
    let ball = TickreelPosition { kind: c"ball".as_ptr(), z: 2.0, has: TICKREEL_HAS_Z, ..position(c"b\xff", 0.0, 1.0) };
    assert_ok(server.positions(places, &[ada, ball, position(c"lost", f64::NAN, 0.0)]));
    assert_ok(server.send(r#"{"type":"mark","tick":4,"kind":"kill","label":"a\u0000b","subject":"7"}"#, &[]));
    server.record(0, b"refused");
    assert!(server.close().iter().any(|answer| answer["kind"] == "input"));

    let mut seen = Vec::new();
    Player::try_open(&server.match_files()[0]).unwrap().events(|event| {
        let texts = [event.channel, event.audience, event.kind, event.label, event.subject].map(text).join("|");
        seen.push(format!("{} {} {texts}", event.r#type, event.tick));
        if event.encoding == TICKREEL_ENCODING_POSITIONS {
            for it in unsafe { slice::from_raw_parts(event.positions, event.position_count) } {
                let texts = [it.id, it.team, it.kind].map(text).join("|");
                seen.push(format!("{texts} {:?} {}", [it.x, it.y, it.z, it.yaw, it.pitch, it.health], it.has));
            }
        }
    });
    seen.sort();
    let expected = [
        "1 4 ||||",
        "2 4 where|staff|||",
        "3 4 |public|kill|a\u{fffd}b|7",
        "4 4 ||||",
        "6 4 ||refused||",
        "7|red| [1.5, -3.0, 0.0, 0.5, 0.0, 0.0] 10",
        "8 4 ||||",
        "b\u{fffd}||ball [0.0, 1.0, 2.0, 0.0, 0.0, 0.0] 1",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn golden_demos_play_the_records_that_rust_reads() {
    for name in ["plain", "parts", "dictionary", "transforms", "redacted", "cut", "unfinished", "empty"] {
        let path = golden(&format!("v1/{name}.reel"));
        let expected: Vec<_> = (Demo::open(&path).unwrap().records().map(Result::unwrap))
            .filter(|record| !record.is_keyframe())
            .map(|record| (record.tick(), record.channel().name().to_owned(), record.payload().to_vec()))
            .collect();
        let (player, mut played) = (Player::try_open(&path).unwrap(), Vec::new());
        player.advance(1e6);
        let status = player.events(|event| {
            if event.r#type == TICKREEL_EVENT_RECORD && event.flags & TICKREEL_IS_KEYFRAME == 0 {
                played.push((event.tick, text(event.channel), payload(event).to_vec()));
            }
        });
        assert!(status == TICKREEL_NONE && played == expected, "{name}");
    }
}

#[test]
fn an_export_opens_and_describes_itself() {
    let player = Player::try_open(&golden("v2/export/export.zip")).unwrap();
    let mut json = ptr::null();
    assert_ok(unsafe { tickreel_player_info(player.0, &mut json) });
    let info: Value = serde_json::from_str(&text(json)).unwrap();
    assert_eq!(info["last_tick"], player.playback().last_tick);
    assert!(!info["channels"].as_array().unwrap().is_empty());
}

#[test]
fn what_is_no_sound_demo_is_an_error_with_its_path() {
    assert_fails(Player::try_open(&golden("absent.reel")).err().unwrap(), TICKREEL_ERROR_IO, "absent.reel");
    assert_fails(Player::try_open(&golden("v1/plain.json")).err().unwrap(), TICKREEL_ERROR_DEMO, "plain.json");
    let player = Player::try_open(&golden("v1/damaged.reel")).unwrap();
    player.advance(1e6);
    assert_fails(player.events(|_| {}), TICKREEL_ERROR_DEMO, "damaged.reel");
}
