use std::ptr;

use tickreel_c::*;
use tickreel_suite::wait_until;

use crate::support::*;

/// Over ten seconds, in which a keyframe is due or the roster is repeated, and a chunk is closed.
const TICKS: u64 = 11 * 64;

/// Plays stretches of a match until one allocates nothing. If any step of a tick always allocates, none does.
fn becomes_free_of_allocations(gives_keyframes: bool) {
    let (server, world) = Server::begun(&["chunk_seconds=10", "keyframe_seconds=10"]);
    let places = server.channel("positions", TICKREEL_ENCODING_POSITIONS, Some(c"staff"));
    assert_ok(server.send(r#"{"type":"outline","bounds":[0,0,4,3],"lines":[[[0,0],[4,3]]]}"#, &[]));
    assert_ok(server.send(r#"{"type":"join","id":"7","name":"Ada"}"#, &[]));
    assert_ok(server.send(r#"{"type":"map","map":"box"}"#, &[]));
    let players = [TickreelPosition { team: c"red".as_ptr(), ..position(c"7", 1.0, 2.0) }, position(c"8", 3.0, 4.0)];
    let mut tick = 0;
    wait_until("a stretch of ticks allocates nothing", || {
        let mut keyframes = 0;
        let counted = allocation_counter::measure(|| {
            for _ in 0..TICKS {
                tick += 1;
                if server.tick(tick) == TICKREEL_KEYFRAME_DUE && gives_keyframes {
                    keyframes += 1;
                    assert_ok(server.part(world, b"state", 0));
                }
                assert_ok(server.record(world, b"move"));
                assert_ok(server.positions(places, &players));
                unsafe { tickreel_host_poll(server.host, &mut ptr::null()) };
            }
        });
        // The receipt comes once the encoder has caught up, and so has given its buffers back.
        assert_ok(server.send(r#"{"type":"receipt"}"#, &[]));
        tick += 1;
        server.tick(tick);
        assert_ok(server.record(world, b"move"));
        wait_until("the receipt comes", || server.answers().iter().any(|answer| answer["type"] == "receipt"));
        counted.count_total == 0 && (keyframes > 0) == gives_keyframes
    });
    server.close();
    assert_eq!(server.only_match().gaps(), []);
}

#[test]
fn a_warm_tick_allocates_nothing_with_keyframes() {
    becomes_free_of_allocations(true);
}

#[test]
fn a_warm_tick_allocates_nothing_without_keyframes() {
    becomes_free_of_allocations(false);
}
