//! Storage that fails, hangs or panics: the match goes on, the ring still saves, and no evidence is false.

use std::io;

use tickreel_player::{Checks, Verdict};
use tickreel_recorder::{Clip, ErrorKind, Evidence, Fsync, Notice, Pending};
use tickreel_suite::{
    Fault, Memory,
    game::{self, Game},
    wait_until,
};

use crate::helpers::{notices, readable, report, secs, verdict, wait_for_encoder};

/// Evidence holds against what a power cut would leave.
#[track_caller]
fn assert_on_disk(memory: &Memory, file: &Pending<Evidence>) {
    let evidence = file.wait().unwrap();
    let checks = Checks::new().final_hash(evidence.final_hash().unwrap());
    assert_eq!(report(&memory.synced_bytes(evidence.path().unwrap()), checks).verdict(), Verdict::Whole);
}

#[test]
fn every_call_fails_in_turn() {
    for broken in ["match.reel", "clip.reel"] {
        for nth in 0.. {
            let memory = Memory::default();
            memory.inject(broken, nth, Fault::Fail);
            let mut game = Game::new(game::builder(&memory).blocking(false));
            game.recorder.start_file("match.reel").unwrap();
            game.play(70);
            let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(60)).and_next(secs(3))).unwrap();
            game.play(60);
            let elsewhere = game.recorder.save_clip("elsewhere.reel", Clip::last(secs(60))).unwrap();
            let late = game.recorder.late_notices();
            let whole = game.recorder.finish();
            let (failed, spared) = if broken == "clip.reel" { (clip, whole) } else { (whole, clip) };
            assert_on_disk(&memory, &spared);
            assert_on_disk(&memory, &elsewhere);
            assert!(readable(&memory.bytes("elsewhere.reel")).0 == game.records);

            let Err(error) = failed.wait() else {
                assert!(memory.calls(broken) == nth && nth > 12, "only a run without a fault succeeds");
                assert_on_disk(&memory, &failed);
                break;
            };
            assert_eq!((error.path(), error.io_kind()), (Some(broken.as_ref()), Some(io::ErrorKind::StorageFull)));
            assert_eq!(memory.calls(broken), nth + 1, "a failed file is left alone");
            let about_it: Vec<_> = late.filter(|notice| notice.to_string().contains(broken)).collect();
            assert!(matches!(about_it[..], [Notice::Failed(_)]), "{about_it:?}");
            assert!(game.records.starts_with(&readable(&memory.bytes(broken)).0));
            assert!(nth == 0 || verdict(&memory.bytes(broken)) != Verdict::Damaged);
        }
    }
}

#[test]
fn a_file_that_cannot_be_started_fails_the_start() {
    for nth in [0, 1] {
        let memory = Memory::default();
        memory.inject("match.reel", nth, Fault::Fail);
        assert_eq!(game::builder(&memory).file("match.reel").start().unwrap_err().kind(), ErrorKind::Io);
    }
}

#[test]
fn a_disk_that_hangs_for_good() {
    for nth in [0, 1, 2, 3, 6] {
        let memory = Memory::default();
        memory.inject("match.reel", nth, Fault::Hang);
        let mut game = Game::new(game::builder(&memory).blocking(false).queue_bytes(16 << 10));
        game.recorder.start_file("match.reel").unwrap();
        game.play(100);
        wait_until("the disk hangs", || memory.calls("match.reel") > nth);
        wait_for_encoder(&game.recorder);
        while game.recorder.has_file() {
            game.play(10);
            wait_for_encoder(&game.recorder);
        }
        let told = notices(&mut game.recorder);
        assert!(matches!(&told[..], [.., Notice::Failed(e)] if e.kind() == ErrorKind::Overflow));
        assert_eq!((game.recorder.stats().records_lost(), game.recorder.stats().failed_files()), (0, 1));

        let clip = game.recorder.save_clip("elsewhere.reel", Clip::last(secs(30))).unwrap();
        assert!(game.recorder.finish().wait().is_err());
        assert_on_disk(&memory, &clip);
        memory.wake();
    }
}

#[test]
fn a_disk_that_hangs_for_a_while_loses_nothing_and_gives_no_evidence_early() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).blocking(false).fsync(Fsync::Seal).file("match.reel"));
    game.play(200);
    game.recorder.flush();
    wait_until("all is written", || game.recorder.stats().last_written_tick() == Some(199));
    // The last chunk, the seal, and then its sync.
    let sync = memory.calls("match.reel") + 2;
    memory.inject("match.reel", sync, Fault::Hang);
    let whole = game.recorder.finish();
    wait_until("the sync hangs", || memory.calls("match.reel") > sync);
    assert_eq!(verdict(&memory.bytes("match.reel")), Verdict::Whole);
    assert!(whole.result().is_none() && whole.wait_timeout(secs(0)).is_none());
    memory.wake();
    assert!(whole.wait_timeout(secs(60)).is_some());
    assert_on_disk(&memory, &whole);
}

#[test]
fn hung_clips_cannot_pile_up_threads_without_end() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).blocking(false));
    game.play(10);
    let mut save = |number: usize| {
        memory.inject(&number.to_string(), 0, Fault::Hang);
        game.recorder.save_clip(number.to_string(), Clip::last(secs(1)))
    };
    let clips: Vec<_> = (0..32).map(|number| save(number).unwrap()).collect();
    assert_eq!(save(32).unwrap_err().kind(), ErrorKind::Busy);
    game.play(1);
    memory.wake();
    clips.iter().for_each(|clip| assert_on_disk(&memory, clip));
    wait_until("their threads end", || game.recorder.stats().open_files() == 0);
}

#[test]
fn a_storage_that_panics_fails_only_its_file() {
    let memory = Memory::default();
    memory.inject("match.reel", 4, Fault::Panic);
    let mut game = Game::new(game::builder(&memory).file("match.reel"));
    game.play(100);
    wait_until("the file has failed", || !game.recorder.has_file());
    assert!(matches!(&notices(&mut game.recorder)[..], [Notice::Failed(error)] if error.kind() == ErrorKind::Stopped));
    game.recorder.start_file("next.reel").unwrap();
    game.play(10);
    assert_on_disk(&memory, &game.recorder.finish());
}

#[test]
fn files_are_synced_as_often_as_asked() {
    for (fsync, synced_through) in [(Fsync::Chunk, Some(79)), (Fsync::Segment, Some(59)), (Fsync::Seal, None)] {
        let memory = Memory::default();
        let mut recorder = game::builder(&memory).fsync(fsync).file("t.reel").start().unwrap();
        let moves = recorder.channel("moves").unwrap();
        // Its creation, the header, eight chunks and their syncs come before the ninth chunk.
        let ninth = 10 + synced_through.map_or(0, |tick| if tick == 79 { 8 } else { 2 });
        memory.inject("t.reel", ninth, Fault::Hang);
        (0..=90).for_each(|tick| recorder.advance(tick, |keyframe| keyframe.put(moves, [])));
        wait_until("the ninth chunk is reached", || memory.calls("t.reel") > ninth);
        let synced = tickreel_player::Demo::from_source(memory.synced_bytes("t.reel")).ok();
        assert_eq!(synced.and_then(|demo| demo.ticks()).map(|ticks| *ticks.end()), synced_through);
        memory.wake();
    }
}
