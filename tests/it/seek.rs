//! A seek, linear playback and the server agree at every tick.

use std::collections::BTreeMap;

use tickreel_player::{ChannelFilter, Demo, PlaybackEvent};
use tickreel_recorder::Clip;
use tickreel_suite::{
    CountingSource, Memory,
    game::{self, Game, Match, State},
    mix,
};

use crate::{
    forge::Pieces,
    helpers::{TICK, Viewer, open, resets, secs},
};

/// Checks every tick by linear play, by seeks in three orders, and by playing on after a seek.
pub fn assert_exact(demo: &Demo, truth: &BTreeMap<u64, State>, filter: &ChannelFilter) {
    let ticks: Vec<u64> = demo.ticks().unwrap().collect();
    let mut viewer = Viewer::new(demo.clone());
    viewer.player.set_channels(filter.clone());
    let assert_at = |viewer: &Viewer, tick: u64, how: &str| {
        assert_eq!(viewer.player.position(), Some(tick), "{how}");
        // The first fold steps by itself, whatever the filter.
        let state = viewer.state.seen_through(filter);
        assert_eq!(state, truth[&tick].seen_through(filter), "{how} to {tick}");
        assert_eq!(viewer.state.0[1..], state.0[1..], "a filtered channel played");
    };
    viewer.drain();
    for &tick in &ticks {
        assert_at(&viewer, tick, "playing");
        viewer.play(TICK);
    }
    let mut shuffled = ticks.clone();
    shuffled.sort_by_key(|tick| mix(*tick));
    for &tick in ticks.iter().rev().chain(&ticks) {
        let events = viewer.seek(tick);
        assert!(events.iter().any(|event| matches!(event, PlaybackEvent::Seeked { tick: at, .. } if *at == tick)));
        assert_at(&viewer, tick, "seeking");
    }
    for tick in shuffled {
        viewer.seek(tick);
        assert_at(&viewer, tick, "jumping");
        viewer.play(TICK * 3);
        assert_at(&viewer, ticks[ticks.len() - 1].min(tick + 3), "playing on");
    }
}

#[test]
fn on_and_beside_keyframes_with_empty_and_skipped_ticks() {
    let played = Match::plain(1000);
    assert!(played.demo().keyframe_ticks().count() >= 19);
    assert_exact(&played.demo(), &played.truth, &ChannelFilter::all());
}

#[test]
fn with_a_filter_and_bulky_channels() {
    let played = Match::record(
        |builder| builder,
        |game| {
            game.bulky = true;
            game.play(200);
            game.bulky = false;
            game.play(800);
        },
    );
    for filter in [ChannelFilter::only(["shots", "blob"]), ChannelFilter::except(["blob"])] {
        assert_exact(&played.demo(), &played.truth, &filter);
    }
}

#[test]
fn without_keyframes() {
    let played = Match::record(
        |builder| builder,
        |game| {
            game.keyframes = false;
            game.play(1000);
        },
    );
    assert_eq!(played.demo().keyframe_ticks().count(), 0);
    assert_exact(&played.demo(), &played.truth, &ChannelFilter::all());
}

#[test]
fn across_reset_keyframes_from_a_late_first_tick() {
    let played = Match::record(
        |builder| builder,
        |game| {
            game.tick = 1 << 40;
            for ticks in [333, 0, 7, 657] {
                game.play(ticks);
                game.change_map();
            }
        },
    );
    assert_exact(&played.demo(), &played.truth, &ChannelFilter::all());
}

#[test]
fn with_ticks_that_span_chunks_and_without_a_seal() {
    let played = Match::record(
        |builder| builder,
        |game| {
            for round in 0..100 {
                game.play(9);
                game.begin_tick();
                for dice in 0..round % 4 {
                    game.act(mix(round + dice));
                    game.recorder.flush();
                }
                game.end_tick();
            }
        },
    );
    assert_exact(&open(&Pieces::of(&played.bytes).unsealed()), &played.truth, &ChannelFilter::all());
}

#[test]
fn in_a_clip() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory));
    game.play(700);
    let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(30)).and_next(secs(10))).unwrap();
    game.play(300);
    clip.wait().unwrap();
    assert_exact(&open(&memory.bytes("clip.reel")), &game.truth, &ChannelFilter::all());
}

#[test]
fn a_seek_restarts_at_the_last_keyframe_unless_playing_on_is_as_short() {
    let demo = Match::plain(300).demo();
    let keyframes: Vec<u64> = demo.keyframe_ticks().collect();
    let mut viewer = Viewer::new(demo);
    assert_eq!(resets(&viewer.seek(keyframes[3] + 5)), [keyframes[3]]);
    assert_eq!(resets(&viewer.seek(keyframes[4] - 2)), [0; 0]);
    assert_eq!(resets(&viewer.seek(keyframes[4] + 2)), [0; 0]);
    assert_eq!(resets(&viewer.seek(keyframes[4] - 1)), [keyframes[3]]);
    assert_eq!(resets(&viewer.seek(keyframes[5])), [keyframes[5]]);
}

#[test]
fn a_seek_can_replace_another_after_any_event() {
    let played = Match::plain(200);
    for pulled in 0..60 {
        for target in [0, 99, 103, 104, 105, 110, 199] {
            let mut viewer = Viewer::new(played.demo());
            viewer.player.seek(109);
            for _ in 0..pulled {
                viewer.player.next_event().unwrap().inspect(|event| viewer.apply(event));
            }
            viewer.seek(target);
            assert_eq!(viewer.state, played.truth[&target], "{pulled} events, then {target}");
        }
    }
}

#[test]
fn opening_reads_only_header_and_seal_and_a_seek_one_segment() {
    let played = Match::plain(1000);
    let index = Pieces::of(&played.bytes).index;
    let span = |number: usize| index[number].offset..index[number].offset + index[number].len;
    let source = CountingSource::new(played.bytes);
    let demo = Demo::from_source(source.clone()).unwrap();
    assert!(
        source.take_reads().iter().all(|read| read.end <= span(0).start || read.start >= span(index.len() - 1).end)
    );

    let mut viewer = Viewer::new(demo);
    viewer.seek(index[12].last_tick);
    viewer.seek(index[12].first_tick + 1);
    assert_eq!(source.take_reads(), [span(12)]);
}
