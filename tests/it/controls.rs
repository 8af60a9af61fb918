//! Speed, pause, steps, filters, the end, and sources that are slow or fail.

use std::{io, time::Duration};

use tickreel_player::{ChannelFilter, Demo, ErrorKind, PlaybackEvent, PlaybackStatus};
use tickreel_suite::{
    CountingSource,
    game::{Match, made},
    mix,
};

use crate::{
    forge::Pieces,
    helpers::{TICK, Viewer, open, resets, secs, tick_ends},
};

#[test]
fn at_every_speed_each_record_arrives_once_in_order_and_on_time() {
    let played = Match::plain(1000);
    for quarters in 1..=32 {
        let mut viewer = Viewer::new(played.demo());
        viewer.player.set_speed(f64::from(quarters) / 4.0);
        let (mut events, mut clock) = (viewer.drain(), Duration::ZERO);
        while viewer.player.status() == PlaybackStatus::Playing {
            let frame = Duration::from_micros(1 + mix(clock.as_micros() as u64) % 300_000);
            clock += frame;
            events.extend(viewer.play(frame));
            let due = (clock * quarters).as_nanos() / (TICK * 4).as_nanos();
            assert_eq!(viewer.player.position(), Some(999.min(due as u64)));
        }
        let records = events.iter().filter_map(|event| match event {
            PlaybackEvent::Record(record) if !record.is_keyframe() => Some(made(record)),
            _ => None,
        });
        assert!(records.eq(played.records.iter().cloned()), "at {quarters} quarters");
        assert_eq!(tick_ends(&events), Vec::from_iter(0..1000));
        assert_eq!(resets(&events), [0]);
        assert!(matches!(events.last(), Some(PlaybackEvent::Finished)));
    }
}

#[test]
fn speed_and_targets_are_clamped() {
    let mut viewer = Viewer::new(Match::plain(100).demo());
    for (asked, speed) in [(0.0, 0.25), (-3.0, 0.25), (f64::INFINITY, 8.0), (f64::NAN, 8.0), (1.5, 1.5)] {
        viewer.player.set_speed(asked);
        assert_eq!(viewer.player.speed(), speed);
    }
    let events = viewer.seek(u64::MAX);
    assert!(matches!(events[events.len() - 2..], [PlaybackEvent::Seeked { tick: 99, .. }, PlaybackEvent::Finished]));
    assert!(viewer.play(secs(1)).is_empty());
    viewer.seek(0);
    assert_eq!(tick_ends(&viewer.play(Duration::MAX)).len(), 99);
}

#[test]
fn pause_stops_time_and_keeps_the_fraction() {
    let mut viewer = Viewer::new(Match::plain(100).demo());
    viewer.play(TICK * 9 / 4);
    viewer.player.pause();
    assert!(viewer.play(secs(5)).is_empty());
    assert_eq!((viewer.player.status(), viewer.player.position()), (PlaybackStatus::Paused, Some(2)));
    assert_eq!(viewer.player.fraction(), 0.25);
    viewer.player.play();
    assert_eq!(tick_ends(&viewer.play(TICK * 3 / 4)), [3]);
}

#[test]
fn steps_go_both_ways_and_only_backwards_catches_up() {
    let played = Match::plain(120);
    let mut viewer = Viewer::new(played.demo());
    viewer.drain();
    for (step, tick) in
        (1..120).chain([119]).map(|tick| (1, tick)).chain((0..119).rev().chain([0]).map(|tick| (-1, tick)))
    {
        viewer.player.step(step);
        assert_eq!(viewer.player.is_catching_up(), step < 0);
        viewer.drain();
        assert_eq!((viewer.player.position(), viewer.state), (Some(tick), played.truth[&tick]));
        assert!(viewer.player.is_paused() && !viewer.player.is_catching_up());
    }
}

#[test]
fn widening_a_filter_brings_the_new_channels_up_to_date() {
    let played = Match::plain(200);
    let mut viewer = Viewer::new(played.demo());
    viewer.seek(60);
    viewer.player.set_channels(ChannelFilter::only(["moves"]));
    let events = viewer.play(secs(7));
    assert!(resets(&events).is_empty());
    assert!(events.iter().all(|event| !matches!(event, PlaybackEvent::Record(r) if r.channel().name() != "moves")));
    viewer.seek(125);
    for filter in [ChannelFilter::only(["moves", "shots"]), ChannelFilter::except(["blob"]), ChannelFilter::all()] {
        viewer.player.set_channels(filter.clone());
        assert_eq!(resets(&viewer.drain()).len(), 1);
        assert_eq!(viewer.state, played.truth[&125].seen_through(&filter));
    }
}

#[test]
fn a_source_that_is_not_ready_stops_time_and_loses_nothing() {
    let played = Match::plain(200);
    let source = CountingSource::new(played.bytes.clone());
    let mut viewer = Viewer::new(Demo::from_source(source.clone()).unwrap());
    viewer.drain();
    source.answer(Some(io::ErrorKind::WouldBlock));
    viewer.play(secs(7));
    viewer.play(secs(7));
    assert_eq!(viewer.player.status(), PlaybackStatus::Buffering);
    source.answer(None);
    viewer.drain();
    assert_eq!((viewer.player.status(), viewer.state), (PlaybackStatus::Playing, played.truth[&70]));
}

#[test]
fn an_error_during_a_seek_is_an_error_and_other_seeks_still_work() {
    let played = Match::plain(300);
    let segment = &Pieces::of(&played.bytes).index[2];
    let mut bytes = played.bytes.clone();
    bytes[(segment.offset + segment.len) as usize - 20] ^= 1;
    let mut viewer = Viewer::new(open(&bytes));
    viewer.player.seek(segment.first_tick);
    let error = viewer.player.next_event().unwrap_err();
    assert_eq!((error.kind(), error.tick()), (ErrorKind::Damaged, Some(segment.first_tick)));
    assert!(viewer.play(secs(1)).is_empty());
    assert_eq!(viewer.player.status(), PlaybackStatus::Failed);
    viewer.seek(250);
    assert_eq!(viewer.state, played.truth[&250]);

    // Without its seal the demo ends at the damage, and a seek past that must not pass for arriving.
    let mut viewer = Viewer::new(open(&bytes[..bytes.len() - 1]));
    viewer.player.seek(250);
    let mut events = std::iter::from_fn(|| viewer.player.next_event().transpose());
    assert!(events.find(|event| matches!(event, Err(_) | Ok(PlaybackEvent::Seeked { .. }))).unwrap().is_err());
}

#[test]
fn an_empty_demo_finishes_at_once() {
    let mut viewer = Viewer::new(Match::plain(0).demo());
    assert!(matches!(viewer.drain()[..], [PlaybackEvent::Finished]));
    assert!(matches!(viewer.seek(5)[..], [PlaybackEvent::Finished]));
}
