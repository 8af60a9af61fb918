//! A recorder without threads, which its caller pumps.

use std::{
    io,
    time::{Duration, UNIX_EPOCH},
};

use tickreel_player::{Checks, Verdict};
use tickreel_recorder::{Clip, ErrorKind, Keyframe, Notice, Pump, RecorderBuilder};
use tickreel_suite::{
    Fault, Memory,
    game::{self, Game},
    noise,
};

use crate::helpers::{key, notices, open, readable, report, secs, verdict};

pub fn pumped(builder: RecorderBuilder) -> (Game, Pump) {
    let (recorder, pump) = builder.start_without_threads().unwrap();
    (Game::with_recorder(recorder), pump)
}

/// Makes `count` calls in a row give `WouldBlock`, from call number `first` on.
pub fn block(memory: &Memory, path: &str, first: usize, count: usize) {
    (first..first + count).for_each(|nth| memory.inject(path, nth, Fault::WouldBlock));
}

fn run_to_the_end(pump: &mut Pump) {
    for _ in 0..10_000 {
        pump.run(secs(0));
    }
    assert!(pump.is_finished());
}

const FILES: [&str; 3] = ["match.reel", "clip.reel", "later.reel"];

/// Plays a match with a clip, a second match file, and a keyframe that is large enough for a dictionary.
fn play_match(mut game: Game, mut between: impl FnMut()) {
    let world = game.recorder.channel("world").unwrap();
    for second in 0..30 {
        let mut keyframe = Keyframe::new();
        keyframe.put(world, noise(1, 20_000));
        game.recorder.advance_with(game.tick, (second % 7 == 0).then_some(keyframe));
        game.play(10);
        match second {
            12 => drop(game.recorder.save_clip("clip.reel", Clip::last(secs(4)).and_next(secs(3))).unwrap()),
            20 => drop(game.recorder.stop_file()),
            22 => game.recorder.start_file("later.reel").unwrap(),
            _ => {}
        }
        between();
    }
    // With threads this waits for every file. Without, it returns at once.
    let _ = game.recorder.finish().wait();
}

fn builder(memory: &Memory) -> RecorderBuilder {
    game::builder(memory).key(key('1')).clock(|| UNIX_EPOCH + secs(1_800_000_000)).file("match.reel")
}

/// All that two recordings of one match share. Their hashes differ, since each recording has a random id.
fn contents(memory: &Memory) -> Vec<String> {
    let describe = |path| {
        let bytes = memory.synced_bytes(path);
        assert_eq!(report(&bytes, Checks::new()).verdict(), Verdict::Whole, "{path}");
        let demo = open(&bytes);
        let records: Vec<_> = demo.records().map(|record| game::made(&record.unwrap())).collect();
        let keyframes: Vec<_> = demo.keyframe_ticks().collect();
        let marks: Vec<_> = demo.marks().collect();
        format!("{} {:?} {:?} {keyframes:?} {marks:?} {records:?}", bytes.len(), demo.ticks(), demo.seal_reason())
    };
    FILES.map(describe).into()
}

#[test]
fn both_modes_write_the_same_demos_with_the_same_calls() {
    let threaded = Memory::default();
    play_match(Game::new(builder(&threaded)), || {});
    for run_as_it_goes in [true, false] {
        let memory = Memory::default();
        let (game, mut pump) = pumped(builder(&memory));
        play_match(game, || {
            if run_as_it_goes {
                pump.run(secs(0));
            }
        });
        assert!(!pump.is_finished());
        pump.run(secs(0));
        assert!(pump.is_finished(), "one run does all the work");
        assert!(contents(&memory) == contents(&threaded));
        assert_eq!(FILES.map(|path| memory.calls(path)), FILES.map(|path| threaded.calls(path)));
    }
}

#[test]
fn would_block_at_every_nth_call_loses_nothing() {
    let record = |memory: &Memory| {
        let (game, mut pump) = pumped(builder(memory).blocking(false));
        let late = game.recorder.late_notices();
        play_match(game, || pump.run(secs(0)));
        run_to_the_end(&mut pump);
        assert_eq!(late.map(|notice| notice.is_trouble()).collect::<Vec<_>>(), [false; 3]);
        contents(memory)
    };
    let expected = record(&Memory::default());
    for (first, step) in [(0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (4, 5)] {
        let memory = Memory::default();
        for path in FILES {
            (first..1000).step_by(step).for_each(|nth| block(&memory, path, nth, 1));
        }
        assert!(record(&memory) == expected, "every {step} calls from {first}");
    }
}

#[test]
fn a_blocked_file_is_tried_once_in_each_run_and_holds_up_no_other() {
    let memory = Memory::default();
    block(&memory, "match.reel", 2, 3);
    let (mut game, mut pump) = pumped(builder(&memory));
    game.play(100);
    let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(60))).unwrap();
    let whole = game.recorder.finish();
    for run in 1..=3 {
        pump.run(secs(0));
        assert_eq!(memory.calls("match.reel"), 2 + run);
        assert!(clip.wait().is_ok() && whole.result().is_none() && !pump.is_finished());
    }
    pump.run(secs(0));
    assert!(whole.wait().is_ok() && pump.is_finished());
}

#[test]
fn a_match_has_no_result_until_its_earlier_parts_are_synced() {
    let memory = Memory::default();
    block(&memory, "match.reel", 2, 1);
    let (mut game, mut pump) = pumped(builder(&memory).file_time_max(Some(secs(5))));
    game.play(80);
    let whole = game.recorder.finish();
    pump.run(secs(0));
    assert_eq!(verdict(&memory.synced_bytes("match.part2.reel")), Verdict::Whole);
    assert!(whole.result().is_none());
    pump.run(secs(0));
    assert_eq!(whole.wait().unwrap().path(), Some("match.part2.reel".as_ref()));
}

#[test]
fn waiting_gives_an_error_at_once_and_the_result_still_comes() {
    let (mut game, mut pump) = pumped(builder(&Memory::default()));
    game.play(10);
    let whole = game.recorder.finish();
    assert_eq!(whole.wait().unwrap_err().kind(), ErrorKind::Invalid);
    assert!(whole.wait_timeout(Duration::MAX).is_none());
    pump.run(secs(0));
    assert_eq!(whole.wait().unwrap().ticks(), Some(0..=9));
}

#[test]
fn a_blocking_recorder_drops_nothing_however_late_it_is_pumped() {
    for blocking in [true, false] {
        let memory = Memory::default();
        block(&memory, "match.reel", 2, usize::from(blocking));
        let small = builder(&memory).blocking(blocking).queue_bytes(1 << 10).chunk_time(Duration::from_millis(1));
        let (mut game, mut pump) = pumped(small);
        game.play(1500);
        assert_eq!(game.recorder.stats().records_lost() == 0, blocking);
        drop(game.recorder);
        run_to_the_end(&mut pump);
        assert_eq!(readable(&memory.bytes("match.reel")).0 == game.records, blocking);
    }
}

#[test]
fn a_chunk_ages_by_the_time_that_is_told() {
    let (mut game, mut pump) = pumped(builder(&Memory::default()));
    game.play(3);
    for (now, flushed) in [(1000, false), (1001, false), (0, false), (1002, true)] {
        pump.run(secs(now));
        game.recorder.flush_if_older(secs(2));
        assert_eq!(game.recorder.stats().queued_chunks(), usize::from(flushed), "at {now}");
    }
    pump.run(Duration::MAX);
    game.play(100);
    assert_eq!(game.recorder.stats().keyframe_time_peak(), Duration::ZERO, "the system's clock is not read");
}

#[test]
fn a_dropped_pump_fails_its_files_aloud() {
    for runs in [0, 1] {
        let (mut game, mut pump) = pumped(builder(&Memory::default()));
        game.play(30);
        (0..runs).for_each(|_| pump.run(secs(0)));
        std::thread::spawn(move || drop(pump)).join().unwrap();
        let told = notices(&mut game.recorder);
        assert!(matches!(&told[..], [Notice::Failed(error)] if error.kind() == ErrorKind::Stopped), "{told:?}");
        assert!(!game.recorder.has_file());
    }
}

#[test]
fn only_a_real_error_fails_the_start_and_with_threads_would_block_is_one() {
    for nth in [0, 1] {
        let with_fault = |fault| {
            let memory = Memory::default();
            memory.inject("match.reel", nth, fault);
            builder(&memory)
        };
        assert_eq!(with_fault(Fault::Fail).start_without_threads().unwrap_err().kind(), ErrorKind::Io);
        assert!(with_fault(Fault::WouldBlock).start_without_threads().is_ok());
        assert_eq!(with_fault(Fault::WouldBlock).start().unwrap_err().io_kind(), Some(io::ErrorKind::WouldBlock));
    }
}
