//! The ring, and the clips and late files that start from it.

use tickreel_player::{ChannelFilter, Checks, SealReason, Verdict};
use tickreel_recorder::{Clip, ErrorKind, Notice, RecorderBuilder};
use tickreel_suite::{
    Memory,
    game::{self, Game, HZ},
    mix,
};

use crate::{
    helpers::{Viewer, key, notices, open, records, report, secs, wait_for_encoder},
    seek::assert_exact,
};

fn start(setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder) -> (Memory, Game) {
    let memory = Memory::default();
    let game = Game::new(setup(game::builder(&memory)));
    (memory, game)
}

#[test]
fn under_either_cap_a_clip_starts_on_a_keyframe_seeks_and_verifies_against_the_match() {
    // Held by time; by bytes; and by bytes with keyframes that would come far too seldom unless the ring asked.
    for (ring_secs, ring_bytes, keyframe_secs, bulky) in
        [(8, 32 << 20, 5, false), (600, 6_000, 2, false), (600, 150_000, 600, true)]
    {
        let (memory, mut game) = start(|builder| {
            let builder = builder.file("match.reel").key(key('1')).keyframe_interval(secs(keyframe_secs));
            builder.ring_time(secs(ring_secs)).ring_bytes(ring_bytes)
        });
        game.bulky = bulky;
        let mut clips = Vec::new();
        for number in 0..30 {
            game.play(1 + mix(number) % 60);
            let clip = game.recorder.save_clip(format!("{number}.reel"), Clip::last(secs(3600))).unwrap();
            clips.push((game.tick - 1, clip));
            wait_for_encoder(&game.recorder);
            assert!(game.recorder.stats().ring_bytes() <= ring_bytes);
        }
        assert!(*game.recorder.stats().ring_ticks().unwrap().start() > 600, "the ring has evicted");
        let late = game.recorder.late_notices();
        game.recorder.finish().wait().unwrap();

        for (last_tick, clip) in clips {
            let evidence = clip.wait().unwrap();
            let bytes = memory.bytes(evidence.path().unwrap());
            let (demo, ticks) = (open(&bytes), evidence.ticks().unwrap());
            assert_eq!((demo.keyframe_ticks().next(), *ticks.end()), (Some(*ticks.start()), last_tick));
            assert!(last_tick - ticks.start() <= (ring_secs + keyframe_secs + 2) * HZ);
            if ring_secs == 8 {
                assert!(last_tick - ticks.start() >= (8 * HZ).min(last_tick));
            }
            let mut viewer = Viewer::new(demo);
            for tick in [last_tick, *ticks.start(), ticks.start().midpoint(last_tick)] {
                viewer.seek(tick);
                assert_eq!(viewer.state, game.truth[&tick]);
            }
            let checks = Checks::new().evidence(evidence.clone());
            assert_eq!(
                report(&bytes, checks.clone().final_hash(evidence.final_hash().unwrap())).verdict(),
                Verdict::Whole
            );
            let against_match = report(&memory.bytes("match.reel"), checks);
            assert_eq!((against_match.verdict(), against_match.authenticated_ticks()), (Verdict::Whole, Some(ticks)));
        }
        assert!(late.into_iter().all(|notice| !notice.is_trouble()));
    }
}

#[test]
fn a_clip_holds_all_of_the_current_tick_and_exactly_its_post_roll() {
    let (memory, mut game) = start(|builder| builder);
    game.play(133);
    game.begin_tick();
    game.act(1);
    let clips = [0, 2, 7, 600].map(|after| {
        let clip = Clip::last(secs(4)).and_next(secs(after));
        game.recorder.save_clip(format!("{after}.reel"), clip).unwrap()
    });
    game.recorder.flush();
    game.act(2);
    game.end_tick();
    game.play(100);
    let post_roll = clips[2].wait().unwrap();
    assert!(clips[3].result().is_none());
    game.recorder.finish().wait().unwrap();

    let first_tick = *post_roll.ticks().unwrap().start();
    assert!((43..=93).contains(&first_tick));
    for (clip, last_tick) in clips.iter().zip([133, 153, 203, 233]) {
        let demo = open(&memory.bytes(clip.wait().unwrap().path().unwrap()));
        // A last tick that the game skipped is not in the demo.
        let last_run =
            (0..=last_tick).rfind(|tick| [133, 233].contains(tick) || !mix(*tick).is_multiple_of(11)).unwrap();
        assert_eq!((demo.ticks(), demo.seal_reason()), (Some(first_tick..=last_run), Some(SealReason::Clip)));
        assert!(
            records(&demo).iter().eq(game.records.iter().filter(|(tick, ..)| (first_tick..=last_tick).contains(tick)))
        );
    }
}

#[test]
fn a_clip_that_cannot_start_on_a_keyframe_says_so() {
    for ring_secs in [0, 20] {
        let (memory, mut game) = start(|builder| builder.ring_time(secs(ring_secs)));
        game.keyframes = ring_secs == 0;
        game.play(975);
        let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(10))).unwrap();
        game.play(1);
        let ticks = clip.wait().unwrap().ticks().unwrap();
        assert!(ticks.contains(&(974 - ring_secs / 2 * HZ)) && *ticks.start() > 700, "{ticks:?}");
        assert!(matches!(notices(&mut game.recorder)[..], [Notice::NoKeyframe { .. }, Notice::FileFinished(_)]));
        assert!(
            records(&open(&memory.bytes("clip.reel"))).iter().eq(game.records.iter().filter(|r| ticks.contains(&r.0)))
        );
    }
}

#[test]
fn a_game_that_stops_giving_keyframes_does_not_pin_the_ring() {
    let (_, mut game) = start(|builder| builder.ring_time(secs(20)));
    game.play(10);
    game.keyframes = false;
    game.play(2000);
    wait_for_encoder(&game.recorder);
    assert!(game.recorder.stats().ring_ticks().unwrap().count() as u64 <= 40 * HZ);
}

#[test]
fn match_files_start_and_stop_in_mid_recording() {
    let (memory, mut game) = start(|builder| builder);
    for name in ["first.reel", "second.reel"] {
        game.play(77);
        let started = game.tick - 1;
        game.recorder.start_file(name).unwrap();
        assert_eq!(game.recorder.start_file("another.reel").unwrap_err().kind(), ErrorKind::Invalid);
        game.play(100);
        let file = game.recorder.stop_file().unwrap();
        assert!(!game.recorder.has_file());
        game.play(1);
        let ticks = file.wait().unwrap().ticks().unwrap();
        assert!((started - 52..=started).contains(ticks.start()) && *ticks.end() == started + 100, "{ticks:?}");
        assert_exact(&open(&memory.bytes(name)), &game.truth, &ChannelFilter::all());
    }
}

#[test]
fn an_existing_file_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (taken, free) = (folder.path().join("taken.reel"), folder.path().join("new/folders/clip.reel"));
    std::fs::write(&taken, "precious").unwrap();
    let on_disk = || game::builder(&Memory::default()).storage(tickreel_recorder::Disk);
    assert_eq!(on_disk().file(&taken).start().unwrap_err().kind(), ErrorKind::Exists);

    let mut game = Game::new(on_disk());
    game.play(5);
    let [refused, saved] = [&taken, &free].map(|path| game.recorder.save_clip(path, Clip::last(secs(1))).unwrap());
    game.play(1);
    assert_eq!(refused.wait().unwrap_err().kind(), ErrorKind::Exists);
    assert_eq!(std::fs::read(&taken).unwrap(), b"precious");
    let checks = Checks::new().evidence(saved.wait().unwrap());
    assert_eq!(report(&std::fs::read(free).unwrap(), checks).verdict(), Verdict::Whole);
}

#[test]
fn a_clip_in_memory_is_the_clip_that_a_file_would_be_and_touches_no_disk() {
    let (memory, mut game) = start(|builder| builder.key(key('1')));
    assert_eq!(game.recorder.clip_in_memory(secs(3)).unwrap_err().kind(), ErrorKind::Invalid);
    game.play(23 * HZ + 4);
    let in_memory = game.recorder.clip_in_memory(secs(6)).unwrap();
    game.play(1);
    let alone = in_memory.wait().unwrap();
    assert_eq!((game.recorder.stats().written_bytes(), notices(&mut game.recorder).len()), (0, 0));
    assert_eq!(open(&alone).ticks(), Some(15 * HZ..=23 * HZ + 3));

    let in_memory = game.recorder.clip_in_memory(secs(6)).unwrap();
    let on_disk = game.recorder.save_clip("clip.reel", Clip::last(secs(6))).unwrap();
    game.recorder.finish().wait().unwrap();
    on_disk.wait().unwrap();
    assert_eq!(*in_memory.wait().unwrap(), memory.bytes("clip.reel"));
}

#[test]
fn there_is_no_clip_in_memory_without_a_ring() {
    let (_, mut game) = start(|builder| builder.ring_bytes(0));
    game.play(3);
    let clip = game.recorder.clip_in_memory(secs(1)).unwrap();
    game.play(1);
    assert_eq!(clip.wait().unwrap_err().to_string(), "the ring holds nothing to clip");
}
