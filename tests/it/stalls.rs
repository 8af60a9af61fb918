//! A stall is five seconds of real time in one storage call, whatever the ticks do.

use std::time::Duration;

use tickreel_recorder::Notice;
use tickreel_suite::{
    Fault, Memory,
    game::{self, Game},
    wait_until,
};

use crate::{
    helpers::{notices, secs, wait_for_encoder},
    pump::{block, pumped},
};

fn stalls(notices: impl IntoIterator<Item = Notice>) -> Vec<String> {
    let path = |notice| if let Notice::FileStalled { path, .. } = notice { Some(path) } else { None };
    notices.into_iter().filter_map(path).map(|path| path.display().to_string()).collect()
}

#[test]
fn quick_input_is_no_stall() {
    let memory = Memory::default();
    memory.inject("match.reel", 2, Fault::Hang);
    let mut game = Game::new(game::builder(&memory).blocking(false).file("match.reel"));
    game.play(200);
    wait_for_encoder(&game.recorder);
    assert!(stalls(notices(&mut game.recorder)).is_empty());
    memory.wake();
}

#[test]
fn each_call_of_a_file_can_stall_and_is_reported_once() {
    for nth in 0.. {
        let memory = Memory::default();
        block(&memory, "match.reel", nth, 100);
        let (mut game, mut pump) = pumped(game::builder(&memory).file("match.reel"));
        game.play(20);
        let mut late = game.recorder.late_notices();
        drop(game.recorder);
        pump.run(secs(100));
        if pump.is_finished() {
            assert_eq!(nth, 7, "the creation, the header, two chunks, one sync, the seal and its sync");
            break;
        }
        for (millis, count) in [(104_999, 0), (105_000, 1), (200_000, 0)] {
            pump.run(Duration::from_millis(millis));
            assert_eq!(stalls(&mut late).len(), count, "call {nth} at {millis} ms");
        }
    }
}

#[test]
fn a_pump_that_is_seldom_run_is_no_stall() {
    let memory = Memory::default();
    block(&memory, "match.reel", 2, 1);
    let (mut game, mut pump) = pumped(game::builder(&memory).file("match.reel"));
    game.play(20);
    pump.run(secs(0));
    pump.run(secs(60));
    assert!(stalls(notices(&mut game.recorder)).is_empty());
}

/// One test for three cases, since it takes five real seconds.
#[test]
fn threads_report_a_stall_when_paused_after_the_finish_and_when_nobody_asked_in_time() {
    let memory = Memory::default();
    let start = |path: &str, nth| {
        memory.inject(path, nth, Fault::Hang);
        let mut game = Game::new(game::builder(&memory));
        game.recorder.start_file(path).unwrap();
        game.recorder.advance(0, |_| {});
        game.recorder
    };
    let mut unasked = start("unasked.reel", 2);
    unasked.flush();
    wait_until("the first chunk hangs", || memory.calls("unasked.reel") > 2);
    let mut paused = start("paused.reel", 0);
    paused.flush();
    // The creation, the header, the chunk, its sync and the seal come before the last sync.
    let finished = start("finished.reel", 5);
    let mut late = finished.late_notices();
    assert!(finished.finish().wait_timeout(secs(5)).is_none());

    wait_until("the creation has stalled", || stalls(notices(&mut paused)) == ["paused.reel"]);
    wait_until("the last sync has stalled", || stalls(&mut late) == ["finished.reel"]);
    memory.wake();
    wait_until("the first chunk is written", || unasked.stats().last_written_tick().is_some());
    assert_eq!(stalls(notices(&mut unasked)), ["unasked.reel"]);
}
