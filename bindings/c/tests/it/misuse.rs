use std::ptr::{null, null_mut};

use tickreel_c::*;

use crate::support::*;

#[test]
fn every_function_takes_a_null_handle() {
    let (mut text, mut channel, mut event, mut playback) = (c"".as_ptr(), 7, null(), null());
    unsafe {
        for status in [
            tickreel_host_send(null_mut(), c"{}".as_ptr(), null(), 0),
            tickreel_host_channel(null_mut(), c"a".as_ptr(), 0, null(), null(), &mut channel),
            tickreel_host_tick(null_mut(), 0),
            tickreel_host_keyframe_part(null_mut(), 1, null(), 0, 0),
            tickreel_host_record(null_mut(), 1, null(), 0),
            tickreel_host_positions(null_mut(), 1, null(), 0),
            tickreel_host_poll(null_mut(), &mut text),
            tickreel_host_close(null_mut()),
            tickreel_player_info(null_mut(), &mut text),
            tickreel_player_advance(null_mut(), 1.0),
            tickreel_player_seek(null_mut(), 0),
            tickreel_player_set_speed(null_mut(), 1.0),
            tickreel_player_next_event(null_mut(), &mut event),
            tickreel_player_playback(null_mut(), &mut playback),
        ] {
            assert_fails(status, TICKREEL_ERROR_ARGUMENT, "is null");
        }
        tickreel_host_free(null_mut());
        tickreel_player_free(null_mut());
        tickreel_report_free(null());
    }
    assert_eq!((text, channel), (null(), 0));
}

#[test]
fn a_null_argument_is_named() {
    let (server, _) = Server::begun(&[]);
    let path = c_path(&golden("v1/plain.reel"));
    let player = Player::try_open(&golden("v1/plain.reel")).unwrap();
    let named = |status, name: &str| assert_fails(status, TICKREEL_ERROR_ARGUMENT, &format!("\"{name}\" is null"));
    unsafe {
        named(tickreel_host_open(null(), null(), 0, null_mut()), "host");
        named(tickreel_host_open(null(), null(), 1, &mut null_mut()), "defaults");
        named(tickreel_host_open(null(), [null()].as_ptr(), 1, &mut null_mut()), "defaults");
        named(tickreel_host_send(server.host, null(), null(), 0), "json");
        named(tickreel_host_send(server.host, c"?".as_ptr(), null(), 1), "texts");
        named(tickreel_host_channel(server.host, null(), 0, null(), null(), &mut 0), "name");
        named(tickreel_host_channel(server.host, c"a".as_ptr(), 0, null(), null(), null_mut()), "channel");
        named(tickreel_host_poll(server.host, null_mut()), "answer");
        named(tickreel_poll_log(None, null_mut()), "callback");
        named(tickreel_player_open(null(), &mut null_mut()), "path");
        named(tickreel_player_open(path.as_ptr(), null_mut()), "player");
        named(tickreel_player_info(player.0, null_mut()), "json");
        named(tickreel_player_next_event(player.0, null_mut()), "event");
        named(tickreel_player_playback(player.0, null_mut()), "playback");
        named(tickreel_verify(null(), null(), null(), &mut null()), "path");
        named(tickreel_verify(path.as_ptr(), null(), null(), null_mut()), "report");
    }
}

#[test]
fn calls_out_of_order_are_errors() {
    let server = Server::open(&[]);
    assert_fails(server.tick(0), TICKREEL_ERROR_ORDER, "header");
    assert_fails(server.try_channel("world", 0, None).0, TICKREEL_ERROR_ORDER, "header");
    assert_fails(server.send(r#"{"type":"chat","text":"hi"}"#, &[]), TICKREEL_ERROR_ARGUMENT, "header");
    assert_ok(server.send(HEADER, &[]));
    let world = server.channel("world", 0, None);
    assert_fails(server.part(world, b"early", 0), TICKREEL_ERROR_ORDER, "tickreel_host_tick");
    assert_fails(server.record(world, b"early"), TICKREEL_ERROR_ORDER, "tickreel_host_tick");

    server.tick(5);
    assert_ok(server.part(world, b"state", 0));
    assert_ok(server.record(world, b"a"));
    assert_fails(server.part(world, b"late", 0), TICKREEL_ERROR_ORDER, "before everything else");
    assert_eq!(server.tick(6), TICKREEL_KEYFRAME_DUE);

    server.close();
    for status in [server.tick(7), server.record(world, b"b"), server.send(HEADER, &[])] {
        assert_fails(status, TICKREEL_ERROR_ORDER, "closed");
    }
    assert_fails(unsafe { tickreel_host_close(server.host) }, TICKREEL_ERROR_ORDER, "closed");
    let demo = server.only_match();
    assert_eq!(records(&demo, "world").last().unwrap(), "5:a");
    // The early record and the late part are lost.
    assert_eq!(demo.gaps().iter().map(|gap| (gap.ticks(), gap.records())).collect::<Vec<_>>(), [(5..=5, Some(2))]);
}

#[test]
fn each_refused_record_is_an_error_and_a_gap() {
    let (server, world) = Server::begun(&["record_kib=1"]);
    let places = server.channel("positions", TICKREEL_ENCODING_POSITIONS, None);
    server.tick(9);
    let refused = |status, words| assert_fails(status, TICKREEL_ERROR_ARGUMENT, words);
    refused(server.record(0, b"a"), "0 is not a channel");
    refused(server.record(99, b"a"), "99 is not a channel");
    refused(server.record(world, &[0; 1025]), "1025, over the limit of 1024");
    refused(unsafe { tickreel_host_record(server.host, world, null(), 1) }, "\"data\" is null");
    refused(unsafe { tickreel_host_record(server.host, world, c"a".as_ptr().cast(), usize::MAX) }, "over the limit");
    refused(server.positions(world, &[]), "TICKREEL_ENCODING_POSITIONS");
    refused(server.positions(places, &[TickreelPosition { id: null(), ..position(c"", 0.0, 0.0) }]), "[0].id is null");
    refused(server.send(r#"{"type":"chat","text":?}"#, &[]), "1 question mark(s) outside strings, but 0");
    refused(server.send(r#"{"type":"chat""#, &[]), "");
    refused(server.tick(u64::MAX), "is over");
    refused(server.try_channel("a", 77, None).0, "TICKREEL_ENCODING_");
    assert_ok(server.record(world, &[b'a'; 1024]));

    let answers = server.close();
    assert!(answers.iter().any(|answer| answer["kind"] == "loss"), "{answers:?}");
    let gaps = server.only_match().gaps();
    assert_eq!(gaps.iter().map(|gap| (gap.ticks(), gap.records())).collect::<Vec<_>>(), [(9..=9, Some(9))]);
}

#[test]
fn a_refused_part_costs_its_whole_keyframe() {
    let (server, world) = Server::begun(&[]);
    server.tick(0);
    assert_ok(server.part(world, b"half", 0));
    assert_fails(server.part(world, b"other half", 8), TICKREEL_ERROR_ARGUMENT, "flags");
    assert_ok(server.record(world, b"a"));
    server.close();
    assert_eq!(records(&server.only_match(), "world"), ["0:a"]);
}

#[test]
fn a_skipped_line_that_may_be_a_part_costs_the_direct_parts_around_it() {
    let bad_payload = r#"{"tick":1,"channel":"extra","base64":"!","keyframe":true}"#;
    let missing_text = r#"{"tick":1,"channel":"extra","text":?,"keyframe":true}"#;
    for bad_part in [bad_payload, missing_text] {
        for has_part_before in [true, false] {
            let (server, world) = Server::begun(&[]);
            server.tick(1);
            if has_part_before {
                assert_ok(server.part(world, b"before", 0));
            }
            assert_eq!(server.send(bad_part, &[]), TICKREEL_ERROR_ARGUMENT);
            server.tick(1);
            server.part(world, b"after", 0);
            assert_ok(server.record(world, b"a"));
            // This one comes too late for its own tick, and says nothing of the next tick's keyframe.
            server.send(bad_part, &[]);
            server.tick(2);
            assert_ok(server.part(world, b"whole", 0));
            server.close();
            assert_eq!(records(&server.only_match(), "world"), ["1:a", "R2:whole"], "{bad_part} {has_part_before}");
        }
    }
}

#[test]
fn a_keyframe_that_a_record_cuts_in_two_is_a_gap() {
    for (has_first_half, gaps) in [(true, 1), (false, 0)] {
        let (server, world) = Server::begun(&[]);
        server.tick(0);
        if has_first_half {
            assert_ok(server.part(world, b"first half", 0));
        }
        assert_ok(server.record(world, b"a"));
        assert_fails(server.part(world, b"second half", 0), TICKREEL_ERROR_ORDER, "before everything else");
        server.close();
        assert_eq!(server.only_match().gaps().len(), gaps);
    }
}

#[test]
fn a_line_whose_texts_do_not_fit_gets_an_error_answer() {
    let (server, _) = Server::begun(&[]);
    server.tick(0);
    server.send(r#"{"type":"ban","hold":"ban-1","subject":?}"#, &[]);
    unsafe { tickreel_host_send(server.host, null(), null(), 0) };
    let errors: Vec<_> = server.close().into_iter().filter(|answer| answer["type"] == "error").collect();
    let [marks, null] = &errors[..] else { panic!("{errors:?}") };
    assert!(marks["line"] == 2 && marks["message"].as_str().unwrap().contains("question mark"), "{marks}");
    assert!(null["line"] == 3 && null["message"].as_str().unwrap().contains("is null"), "{null}");
}

#[test]
fn a_refused_tick_is_trouble_since_its_records_go_on_the_tick_before() {
    let (server, world) = Server::begun(&[]);
    server.tick(3);
    assert_fails(server.tick(u64::MAX), TICKREEL_ERROR_ARGUMENT, "is over");
    assert_ok(server.record(world, b"a"));
    let answers = server.close();
    assert!(answers.iter().any(|answer| answer["kind"] == "loss"), "{answers:?}");
    assert_eq!(records(&server.only_match(), "world"), ["3:a"]);
}

#[test]
fn a_skipped_line_is_a_gap_on_its_own_tick_though_nothing_else_is_recorded_there() {
    let (server, world) = Server::begun(&[]);
    server.tick(1);
    assert_ok(server.record(world, b"a"));
    server.tick(50);
    assert_eq!(server.send(r#"{"type":"chat""#, &[]), TICKREEL_ERROR_ARGUMENT);
    assert_ok(server.part(world, b"state", 0));
    server.close();
    let demo = server.only_match();
    assert_eq!(demo.gaps().iter().map(|gap| gap.ticks()).collect::<Vec<_>>(), [50..=50]);
    assert_eq!(records(&demo, "world"), ["1:a", "K50:state"]);
}
