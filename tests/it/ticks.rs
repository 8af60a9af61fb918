//! Ticks that jump, repeat, go back and restart, and when keyframes are due.

use tickreel_player::{PlaybackEvent, SealReason, Verdict};
use tickreel_recorder::{ChannelId, Keyframe, Notice, Recorder, Refusal};
use tickreel_suite::{Memory, game, wait_until};

use crate::helpers::{Viewer, notices, open, records, resets, secs, tick_ends, verdict};

/// The demo of what `play` does with a recorder and its channel `moves`.
fn record(play: impl FnOnce(&mut Recorder, ChannelId)) -> Vec<u8> {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let moves = recorder.channel("moves").unwrap();
    play(&mut recorder, moves);
    recorder.finish().wait().unwrap();
    let bytes = memory.bytes("t.reel");
    assert_eq!(verdict(&bytes), Verdict::Whole);
    bytes
}

fn record_ticks(bytes: &[u8]) -> Vec<u64> {
    records(&open(bytes)).iter().map(|(tick, ..)| *tick).collect()
}

#[test]
fn a_long_jump_is_one_skip_however_it_is_crossed() {
    let bytes = record(|recorder, moves| {
        for tick in [5, u64::MAX - 1, u64::MAX] {
            recorder.advance(tick, |_| {});
            recorder.record(moves, [1]);
        }
    });
    let skips = |events: Vec<PlaybackEvent>| -> Vec<_> {
        let skip = |event| match event {
            PlaybackEvent::Skipped { first_tick, last_tick, .. } => Some((first_tick, last_tick)),
            _ => None,
        };
        events.into_iter().filter_map(skip).collect()
    };
    let mut viewer = Viewer::new(open(&bytes));
    assert_eq!(skips(viewer.play(secs(1))), [(6, u64::MAX - 2)]);
    assert_eq!(tick_ends(&viewer.play(secs(1))), [u64::MAX - 1, u64::MAX]);
    let linear = viewer.state;
    assert_eq!(skips(viewer.seek(u64::MAX - 4)), [(6, u64::MAX - 4)]);
    assert_eq!(skips(viewer.seek(u64::MAX)), [(u64::MAX - 3, u64::MAX - 2)]);
    assert_eq!(viewer.state, linear);
}

#[test]
fn idle_ticks_that_the_game_ran_are_all_played() {
    let bytes = record(|recorder, _| (0..3000).for_each(|tick| recorder.advance(tick, |_| {})));
    assert_eq!(tick_ends(&Viewer::new(open(&bytes)).seek(2999)).len(), 3000);
}

#[test]
fn a_backward_tick_gives_one_notice_and_loses_no_record() {
    let bytes = record(|recorder, moves| {
        for tick in [10, 10, 4, 5, 6, 11] {
            recorder.advance(tick, |_| {});
            recorder.record(moves, [1]);
        }
        assert!(matches!(notices(recorder)[..], [Notice::BackwardTick { count: 3, given: 4, tick: 10, .. }]));
    });
    assert_eq!(record_ticks(&bytes), [10, 10, 10, 10, 10, 11]);
}

#[test]
fn a_restarted_counter_carries_on_with_a_reset_keyframe() {
    let bytes = record(|recorder, moves| {
        for (number, tick) in [100, 101, 0, 1, 3].into_iter().enumerate() {
            if number == 2 {
                recorder.restart_ticks();
            }
            recorder.advance(tick, |keyframe| keyframe.put(moves, [0; 8]));
            recorder.record(moves, [1]);
        }
        assert!(notices(recorder).is_empty());
    });
    assert_eq!(record_ticks(&bytes), [100, 101, 102, 103, 105]);
    assert_eq!(resets(&Viewer::new(open(&bytes)).play(secs(1))), [100, 102]);
}

#[test]
fn records_before_the_first_tick_go_on_it_and_are_not_applied_twice() {
    let bytes = record(|recorder, moves| {
        recorder.record(moves, [1]);
        (40..43).for_each(|tick| recorder.advance(tick, |keyframe| keyframe.put(moves, [0; 8])));
    });
    assert_eq!(record_ticks(&bytes), [40]);
    assert_eq!(Vec::from_iter(open(&bytes).keyframe_ticks()), [41]);
    // The state has no keyframe behind it, so linear playback takes the first one, as a seek would.
    assert_eq!(resets(&Viewer::new(open(&bytes)).play(secs(1))), [40, 41]);
    assert_eq!(record_ticks(&record(|recorder, moves| recorder.record(moves, [1]))), [0]);
}

#[test]
fn a_keyframe_stays_due_until_it_has_a_part_and_may_come_unasked() {
    let bytes = record(|recorder, moves| {
        recorder.advance(0, |_| {});
        assert!(recorder.keyframe_due(1) && !recorder.keyframe_due(0));
        recorder.advance(1, |keyframe| keyframe.put(moves, []));
        assert!(!recorder.keyframe_due(50) && recorder.keyframe_due(51));
        for tick in [2, 2] {
            // A reset that is due when the late one comes is not lost with it.
            recorder.request_reset();
            let mut keyframe = Keyframe::new();
            keyframe.put(moves, []);
            recorder.advance_with(tick, Some(keyframe));
        }
        assert!(matches!(notices(recorder)[..], [Notice::KeyframesRefused { reason: Refusal::Late, .. }]));
    });
    assert_eq!(Vec::from_iter(open(&bytes).keyframe_ticks()), [1, 2]);
}

#[test]
fn a_flush_reaches_the_file_at_once_and_a_dropped_recorder_seals_it() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let moves = recorder.channel("moves").unwrap();
    recorder.advance(3, |_| {});
    recorder.record(moves, [1]);
    recorder.flush_if_older(secs(0));
    wait_until("the chunk is written", || recorder.stats().last_written_tick() == Some(3));
    // The tick may go on, so it plays without an end.
    let events = Viewer::new(open(&memory.bytes("t.reel"))).drain();
    assert!(matches!(events[..], [PlaybackEvent::Reset { .. }, PlaybackEvent::Record(_), PlaybackEvent::Finished]));

    drop(recorder);
    wait_until("the demo is sealed", || open(&memory.bytes("t.reel")).seal_reason() == Some(SealReason::Dropped));
    assert_eq!(tick_ends(&Viewer::new(open(&memory.bytes("t.reel"))).drain()), [3]);
}

#[test]
fn a_panicking_game_leaves_a_sealed_demo_with_its_last_record() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let server = std::thread::spawn(move || {
        let moves = recorder.channel("moves").unwrap();
        recorder.advance(9, |_| {});
        recorder.record(moves, [1]);
        panic!("the game crashes");
    });
    assert!(server.join().is_err());
    wait_until("the demo is sealed", || verdict(&memory.bytes("t.reel")) == Verdict::Whole);
    assert_eq!(record_ticks(&memory.bytes("t.reel")), [9]);
}
