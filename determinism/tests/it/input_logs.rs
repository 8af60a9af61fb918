//! Recording, replaying, seeking and continuing.

use std::{fs, time::Duration};

use tickreel_determinism::{
    ErrorKind, InputLog, InputPlayer, Inputs, ReplayOptions, Simulation, SyncTest,
    player::{Demo, Edit},
    recorder::{ChannelId, ChannelSpec, Recorder},
    replay_folder,
};
use tickreel_suite::{Memory, mix};

use crate::toy::{SEED, Toy, builder, finish, inputs_at, options, played, played_with, player};

fn edited(demo: &Demo, edit: Edit) -> Demo {
    let mut bytes = Vec::new();
    edit.write(demo, &mut bytes).unwrap();
    Demo::from_source(bytes).unwrap()
}

#[test]
fn every_tick_and_seek_has_the_inputs_and_the_state_with_or_without_keyframes() {
    for (log, keyframes) in [(InputLog::new(), 6), (InputLog::new().without_keyframes(), 0)] {
        let (demo, truth) = played(log, 300);
        assert_eq!(demo.keyframe_ticks().count(), keyframes);
        let mut player = player(&demo, None, &options());
        for tick in 0..300 {
            player.advance(Duration::from_millis(if tick == 0 { 0 } else { 100 })).unwrap();
            assert_eq!(
                (player.tick(), player.inputs(), player.game()),
                (Some(tick), &inputs_at(tick), &truth[tick as usize])
            );
        }
        assert_eq!(player.report().to_string(), "300 ticks, 30 checksums compared, 0 different");
        for tick in (0..200).map(|number| mix(number) % 300) {
            player.seek(tick).unwrap();
            assert_eq!((player.inputs(), player.game()), (&inputs_at(tick), &truth[tick as usize]));
        }
    }
}

#[test]
fn an_input_is_stored_only_when_it_changes_and_a_long_silence_is_simulated() {
    let (memory, mut game, mut inputs) = (Memory::default(), Toy::default(), Inputs::new());
    let (mut recorder, mut log) =
        (builder(&memory).start().unwrap(), InputLog::new().without_keyframes().checksum_every(0));
    game.start(SEED);
    for tick in 0..3000 {
        inputs.set(4, if tick < 2900 { &[1][..] } else { &[] });
        log.step(&mut recorder, &mut game, &inputs);
    }
    let demo = finish(recorder, &memory);
    let records = demo
        .records()
        .map(Result::unwrap)
        .map(|it| format!("{} {} {:?}", it.tick(), it.channel().name(), it.payload()));
    assert_eq!(records.collect::<Vec<_>>(), ["0 start []", "0 input-4 [1]", "2900 input-4 []"]);
    let mut player = player(&demo, None, &options());
    player.play_to_end().unwrap();
    assert_eq!(*player.game(), game);
}

#[test]
fn another_build_is_refused_in_one_sentence_unless_that_is_allowed() {
    let (demo, _) = played(InputLog::new(), 10);
    let error = InputPlayer::new(demo.clone(), Toy::default(), &ReplayOptions::new("1.1")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BuildMismatch);
    assert_eq!(error.to_string(), r#"the demo was recorded by build "1.0", and this is build "1.1""#);
    assert_eq!(player(&demo, None, &ReplayOptions::new("1.1").allow_other_build()).play_to_end().unwrap().ticks, 10);
}

#[test]
fn a_difference_stops_the_replay_on_its_tick_and_names_the_part_with_the_detail_before_it() {
    let (demo, truth) = played(InputLog::new().checksum_every(1).with_detail(), 1900);
    let mut player = player(&demo, Some(1842), &options());
    let error = player.play_to_end().unwrap_err();
    let odd = |tick: usize| truth[tick].fold % 2 == 1;
    let expected = [
        r#"diverged at tick 1,842 in "fold""#.into(),
        format!("  1,839 both      odd: {}", odd(1839)),
        format!("  1,840 both      odd: {}", odd(1840)),
        format!("  1,841 both      odd: {}", odd(1841)),
        format!("  1,842 recorded  odd: {}", odd(1842)),
        format!("  1,842 replayed  odd: {}", !odd(1842)),
    ];
    assert_eq!(error.to_string(), expected.join("\n"));
    assert_eq!((player.advance(Duration::from_secs(1)), player.tick()), (Err(error), Some(1842)));
    assert_eq!(player.seek(1845).unwrap_err().tick(), Some(1845), "a seek compares its target");
    player.seek(1850).unwrap();
    assert_eq!(player.game().fold, truth[1850].fold);
}

#[test]
fn with_fewer_checksums_it_says_between_which_ticks_and_keyframes_can_correct_the_drift() {
    let (demo, truth) = played(InputLog::new(), 200);
    let error = player(&demo, Some(63), &options()).play_to_end().unwrap_err().to_string();
    assert!(
        error.starts_with(r#"diverged at tick 69 in "fold", or before: it was last checked at tick 59"#),
        "{error}"
    );

    let mut corrected = player(&demo, Some(63), &options().correct_drift());
    assert_eq!((corrected.play_to_end().unwrap().different, corrected.game().fold), (4, truth[199].fold));
    assert_eq!(player(&demo, Some(63), &options().tolerate_differences()).play_to_end().unwrap().different, 14);
}

#[test]
fn what_is_lost_withheld_or_cut_off_is_an_error_and_never_a_wrong_replay() {
    let (demo, truth) = played_with(InputLog::new(), 100, |tick, recorder| {
        (tick == 22).then(|| recorder.record(ChannelId::INVALID, "lost"));
    });
    let mut gapped = player(&demo, None, &options());
    assert_eq!(
        gapped.play_to_end().unwrap_err().to_string(),
        "at tick 22, inputs are lost or withheld; seek to a later keyframe"
    );
    gapped.seek(45).unwrap();
    assert_eq!(*gapped.game(), truth[45]);

    let (with_keyframes, without) = (played(InputLog::new(), 400), played(InputLog::new().without_keyframes(), 400));
    let mut excerpt = player(&edited(&with_keyframes.0, Edit::new().cut(170..=190)), None, &options());
    assert_eq!((excerpt.play_to_end().unwrap().ticks, excerpt.game()), (50, &with_keyframes.1[199]));
    let private = played(InputLog::new().with_audience("staff"), 20).0;
    for demo in [edited(&without.0, Edit::new().cut(170..=190)), edited(&private, Edit::new().redact())] {
        assert_eq!(player(&demo, None, &options()).play_to_end().unwrap_err().kind(), ErrorKind::Missing);
    }
}

#[test]
fn malformed_records_are_errors() {
    for (name, schema, payload) in [("input-x", "tr.input/1", &b"1"[..]), ("checksum-fold", "tr.sum/1", b"short")] {
        let (demo, _) = played_with(InputLog::new(), 5, |tick, recorder| {
            let channel = recorder.channel(ChannelSpec::bytes(name).with_schema(schema)).unwrap();
            (tick == 3).then(|| recorder.record(channel, payload));
        });
        assert_eq!(
            player(&demo, None, &options()).play_to_end().unwrap_err().to_string(),
            format!("at tick 3, {name:?} is malformed")
        );
    }
}

#[test]
fn a_match_goes_on_from_any_moment_with_todays_code_into_a_recording_that_replays() {
    let (demo, truth) = played(InputLog::new().without_keyframes(), 200);
    let today = Toy { slips_at: Some(150), ..Toy::default() };
    let mut old =
        InputPlayer::new(demo.clone(), today.clone(), &ReplayOptions::new("2.0").allow_other_build()).unwrap();
    old.seek(123).unwrap();
    let mut live = old.continue_live("2.0").unwrap();
    assert_eq!((live.game.fold, &live.inputs), (truth[123].fold, &inputs_at(123)));

    let memory = Memory::default();
    let mut recorder =
        Recorder::builder(live.header).storage(memory.clone()).file("match.reel").blocking(true).start().unwrap();
    let mut log = live.log.without_keyframes();
    (124..200).for_each(|tick| log.step(&mut recorder, &mut live.game, &inputs_at(tick)));
    let new = finish(recorder, &memory);
    assert_eq!((new.ticks(), new.keyframe_ticks().count()), (Some(124..=199), 1));
    assert_eq!(new.header().metadata()["continues"], format!("{} after tick 123", demo.header().recording_id()));
    let mut replay = InputPlayer::new(new, today, &ReplayOptions::new("2.0")).unwrap();
    replay.play_to_end().unwrap();
    assert!(*replay.game() == live.game && live.game.fold != truth[199].fold);
}

#[test]
fn a_continued_match_keeps_its_audience_and_replays_though_its_keyframe_comes_late() {
    let (demo, truth) = played(InputLog::new().with_audience("staff"), 100);
    let mut old = player(&demo, None, &options());
    old.seek(60).unwrap();
    let (mut live, memory) = (old.continue_live("1.0").unwrap(), Memory::default());
    let mut recorder = builder(&memory).start().unwrap();
    recorder.advance_with(61, None);
    (61..100).for_each(|tick| live.log.step(&mut recorder, &mut live.game, &inputs_at(tick)));
    let new = finish(recorder, &memory);
    assert_eq!(new.keyframe_ticks().next(), Some(62));
    assert!(new.records().all(|record| record.unwrap().channel().audience().label() == "staff"));
    let mut replay = player(&new, None, &options());
    assert_eq!((replay.play_to_end().unwrap().ticks, replay.game()), (38, &truth[99]));
}

#[test]
fn a_start_that_comes_out_differently_is_not_hidden_by_the_first_keyframe() {
    let (memory, mut game, mut log) = (Memory::default(), Toy::default(), InputLog::new().checksum_every(1));
    let mut recorder = builder(&memory).start().unwrap();
    game.start(SEED + 1);
    let unseeded = SyncTest::new(Toy::default(), SEED, 2).step(&mut game.clone(), &inputs_at(0));
    assert_eq!(unseeded.unwrap_err().tick(), Some(0));
    (0..20).for_each(|tick| log.step(&mut recorder, &mut game, &inputs_at(tick)));
    let demo = finish(recorder, &memory);
    assert_eq!(player(&demo, None, &options()).play_to_end().unwrap_err().tick(), Some(0));
    assert_eq!(player(&demo, None, &options().correct_drift()).play_to_end().unwrap().different, 0);
}

#[test]
fn a_folder_is_replayed_whole_and_each_failure_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let replay = |slips_at| {
        replay_folder(&folder, |demo| {
            assert!(slips_at != Some(0), "a bug of today's");
            Ok(InputPlayer::new(demo, Toy { slips_at, ..Toy::default() }, &options())?.play_to_end()?)
        })
    };
    assert_eq!(replay(None).unwrap_err().kind(), ErrorKind::Missing);
    for (name, ticks) in [("a.reel", 20), ("deeper/b.REEL", 3000)] {
        let header = played(InputLog::new(), 0).0.header().clone();
        let recorder =
            Recorder::builder(header).file(folder.path().join(name)).file_bytes_max(Some(16 << 10)).blocking(true);
        let (mut recorder, mut log, mut game) =
            (recorder.start().unwrap(), InputLog::new().checksum_every(1), Toy::default());
        game.start(SEED);
        (0..ticks).for_each(|tick| log.step(&mut recorder, &mut game, &inputs_at(tick)));
        recorder.finish().wait().unwrap();
    }
    assert!(fs::read_dir(folder.path().join("deeper")).unwrap().count() > 1, "it is in parts");
    assert_eq!(replay(None), Ok(2));
    let text = replay(Some(2500)).unwrap_err().to_string();
    assert!(text.starts_with("1 of 2 demos failed:\n") && text.contains("b.REEL: diverged at tick 2,500"), "{text}");
    fs::write(folder.path().join("c.reel"), "no demo").unwrap();
    let text = replay(Some(0)).unwrap_err().to_string();
    assert!(text.starts_with("3 of 3") && text.contains("a.reel: it panicked: a bug of today's"), "{text}");
}

#[test]
fn the_golden_input_log_replays_and_seeks() {
    let demo =
        tickreel_determinism::player::Demo::open(tickreel_suite::golden::path("payloads/input-log.reel")).unwrap();
    let ((_, truth), mut player) = (played(InputLog::new(), 120), player(&demo, None, &options()));
    assert!(player.play_to_end().unwrap().compared > 0 && *player.game() == truth[119]);
    player.seek(77).unwrap();
    assert_eq!(*player.game(), truth[77]);
}
