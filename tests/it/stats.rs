//! The counters say what was taken and what was really written.

use std::time::{Duration, Instant};

use tickreel_suite::{Fault, Memory, game, wait_until};

use crate::helpers::wait_for_encoder;

#[test]
fn keyframes_are_timed_and_measured() {
    let mut recorder = game::builder(&Memory::default()).start().unwrap();
    let world = recorder.channel("world").unwrap();
    let work = Duration::from_millis(2);
    recorder.advance(0, |keyframe| {
        let start = Instant::now();
        wait_until("the game has taken its time", || start.elapsed() >= work);
        keyframe.put(world, [1; 3000]);
    });
    let first = recorder.stats();
    assert!(first.keyframe_time() >= work && first.keyframe_bytes() == 3000);

    let start = Instant::now();
    recorder.advance(100_000, |keyframe| (0..2).for_each(|_| keyframe.put(world, [1; 50])));
    let second = recorder.stats();
    assert!(second.keyframe_time() <= start.elapsed());
    assert_eq!(second.keyframe_time_peak(), first.keyframe_time().max(second.keyframe_time()));
    assert_eq!((second.keyframes(), second.keyframe_bytes(), second.keyframe_bytes_peak()), (2, 100, 3000));
}

#[test]
fn only_what_the_storage_has_taken_counts_as_written() {
    let memory = Memory::default();
    memory.inject("t.reel", 3, Fault::Hang);
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let last = 5 * game::HZ + 3;
    (0..=last).for_each(|tick| recorder.advance(tick, |_| {}));
    recorder.flush();
    wait_for_encoder(&recorder);
    wait_until("the storage hangs", || memory.calls("t.reel") > 3);
    let stats = recorder.stats();
    assert_eq!((stats.queued_chunks(), stats.written_bytes()), (0, memory.bytes("t.reel").len() as u64));
    assert_eq!((stats.written_ticks(), stats.last_written_tick()), (game::HZ, Some(game::HZ - 1)));

    memory.wake();
    wait_until("all is written", || recorder.stats().last_written_tick() == Some(last));
    assert_eq!(recorder.stats().written_ticks(), last, "the last tick is not over");
}

#[test]
fn the_queue_has_a_depth_while_the_encoder_is_held_up() {
    let memory = Memory::default();
    memory.inject("t.reel", 2, Fault::Hang);
    let mut recorder = game::builder(&memory).file("t.reel").blocking(true).queue_bytes(20_000).start().unwrap();
    let world = recorder.channel("world").unwrap();
    // Blocking, the encoder waits for the file's queue, which the first chunk fills.
    for second in 0..=5 {
        recorder.advance(second * game::HZ, |_| {});
        recorder.record(world, tickreel_suite::noise(second, if second == 0 { 30_000 } else { 1 }));
    }
    wait_until("three chunks are behind the one in hand", || recorder.stats().queued_chunks() == 3);
    memory.wake();
    wait_for_encoder(&recorder);
    assert_eq!(recorder.stats().queued_chunks(), 0);
}

#[test]
fn a_chunk_that_is_not_rung_for_still_reaches_the_file() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    for second in 0..20 {
        let start = Instant::now();
        recorder.advance(second * game::HZ, |_| {});
        wait_until("the pace is steady", || start.elapsed() >= Duration::from_millis(10));
    }
    wait_until("the last closed chunk is written", || recorder.stats().last_written_tick() == Some(18 * game::HZ));
}
