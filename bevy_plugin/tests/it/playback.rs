//! The playback plugin.

use std::{fs, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{
    MarkPlayed,
    player::{ChannelFilter, Demo, Record},
    prelude::*,
};
use tickreel_suite::{Memory, game::Match, mix, traces};

use crate::apps::{TICK, app, frame, seen, send, settle, take_log, unhurried, viewer, viewer_of};

#[test]
fn real_matches_play_through_in_order() {
    #[derive(Resource, Default)]
    struct Played(Vec<Record>);

    for trace in traces("real matches through the Bevy plugin") {
        let memory = Memory::default();
        let mut recorder = trace.recorder().storage(memory.clone()).file("t.reel").start().unwrap();
        trace.record(&mut recorder);
        recorder.finish().wait().unwrap();
        let demo = Demo::from_source(memory.bytes("t.reel")).unwrap();

        let mut app = app(unhurried());
        app.init_resource::<Played>();
        app.add_observer(|played: On<RecordPlayed>, mut all: ResMut<Played>| all.0.push(played.record.clone()));
        send(&mut app, PlaybackCommand::Load(demo.clone()));
        send(&mut app, PlaybackCommand::SetSpeed(8.0));
        (0..demo.duration().as_secs() / 8 + 3).for_each(|_| frame(&mut app, Duration::from_secs(1)));

        // Linear playback applies only the keyframe that it starts on.
        let expected = trace.entries.iter().filter(|entry| !entry.keyframe || entry.tick == trace.entries[0].tick);
        let expected = expected.map(|entry| (entry.tick, &*trace.channels[entry.channel], &*entry.payload));
        let played = app.world().resource::<Played>().0.iter().map(|r| (r.tick(), r.channel().name(), r.payload()));
        assert!(played.eq(expected), "{}", trace.name);
    }
}

#[test]
fn every_speed_keeps_time_and_the_truth() {
    let played = Match::plain(300);
    for speed in [0.25, 0.5, 1.0, 2.0, 8.0] {
        let mut app = viewer_of(played.demo());
        send(&mut app, PlaybackCommand::SetSpeed(speed));
        // Longer than the 250 ms at which Bevy's virtual clock clamps a frame.
        for frames in 1..=(75.0 / speed) as u64 + 1 {
            frame(&mut app, TICK * 4);
            let tick = 299.min((frames as f64 * 4.0 * speed) as u64);
            assert_eq!(seen(&app), (tick, played.truth[&tick]));
        }
        assert_eq!(take_log(&mut app), ["finished"]);
    }
}

#[test]
fn every_control_is_a_command() {
    let played = Match::plain(300);
    let mut app = viewer_of(played.demo());
    for (command, tick) in [
        (PlaybackCommand::Pause, 0),
        (PlaybackCommand::Seek(123), 123),
        (PlaybackCommand::Step(1), 124),
        (PlaybackCommand::Step(-2), 122),
        (PlaybackCommand::TogglePause, 123),
        (PlaybackCommand::TogglePause, 123),
        (PlaybackCommand::Play, 124),
        (PlaybackCommand::SetSpeed(2.0), 126),
        (PlaybackCommand::Seek(7), 7),
    ] {
        send(&mut app, command.clone());
        frame(&mut app, TICK);
        assert_eq!(seen(&app), (tick, played.truth[&tick]), "{command:?}");
    }
    send(&mut app, PlaybackCommand::SetChannels(ChannelFilter::only(["moves"])));
    send(&mut app, PlaybackCommand::Seek(200));
    settle(&mut app);
    assert_eq!(seen(&app).1, played.truth[&200].seen_through(&ChannelFilter::only(["moves"])));
    send(&mut app, PlaybackCommand::SetChannels(ChannelFilter::all()));
    settle(&mut app);
    assert_eq!(seen(&app), (200, played.truth[&200]));
}

#[test]
fn out_of_budget_a_frame_plays_one_whole_tick_and_a_new_seek_replaces_the_old() {
    let played = Match::plain(300);
    let mut app = viewer_of(played.demo());
    app.world_mut().resource_mut::<Playback>().set_frame_budget(Duration::ZERO);
    let keyframe = played.demo().keyframe_ticks().nth(2).unwrap();
    send(&mut app, PlaybackCommand::Seek(keyframe + 30));
    for tick in keyframe..keyframe + 10 {
        frame(&mut app, TICK);
        assert_eq!(seen(&app), (tick, played.truth[&tick]));
    }
    (0..50).for_each(|number| send(&mut app, PlaybackCommand::Seek(mix(number) % 300)));
    send(&mut app, PlaybackCommand::Seek(3));
    settle(&mut app);
    assert_eq!(seen(&app), (3, played.truth[&3]));
    assert_eq!(take_log(&mut app), [&format!("reset Some({keyframe})"), "reset Some(0)", "seeked 3"]);
}

#[test]
fn only_a_seek_is_catching_up_and_an_observer_can_pause_on_its_tick() {
    let played = Match::plain(300);
    let mut app = viewer_of(played.demo());
    app.add_observer(|mark: On<MarkPlayed>, mut commands: Commands| {
        if !mark.catching_up && mark.mark.audience().is_public() {
            commands.queue(PlaybackCommand::Pause);
        }
    });
    let marks: Vec<u64> = played.demo().marks().map(|mark| mark.tick()).collect();
    send(&mut app, PlaybackCommand::Seek(marks[2]));
    settle(&mut app);
    frame(&mut app, TICK * 300);
    assert_eq!(seen(&app).0, *marks.iter().find(|tick| **tick > marks[2]).unwrap());
}

#[test]
fn time_in_the_tick_schedule_is_the_demos_and_outside_it_the_apps() {
    #[derive(Resource, Default)]
    struct Times(Vec<(Duration, Duration)>);

    let note = |time: Res<Time>, mut times: ResMut<Times>| times.0.push((time.delta(), time.elapsed()));
    let mut app = viewer_of(Match::plain(100).demo());
    app.init_resource::<Times>().add_systems(PlaybackTick, note).add_systems(Update, note.after(PlaybackSystems));
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    frame(&mut app, TICK * 5 / 2);
    assert_eq!(
        app.world().resource::<Times>().0,
        [(TICK, TICK * 2), (TICK, TICK * 3), (Duration::ZERO, Duration::ZERO)]
    );
    assert_eq!(app.world().resource::<Playback>().fraction(), 0.5);
}

#[test]
fn several_demos_open_in_turn_and_bad_ones_are_events() {
    let folder = tempfile::tempdir().unwrap();
    let (short, long) = (Match::plain(20), Match::plain(120));
    let mut damaged = long.bytes.clone();
    damaged[300] ^= 1;
    let mut app = viewer(unhurried().require_build("build-1"));
    for (name, bytes, expected) in [
        ("long", &long.bytes[..], &["opened", "reset Some(0)", "seeked 30"][..]),
        ("junk", b"not a demo", &["reset None", "NotADemo"]),
        ("damaged", &damaged, &["opened", "Damaged"]),
        ("short", &short.bytes, &["reset None", "opened", "reset Some(0)", "seeked 19", "finished"]),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
        send(&mut app, PlaybackCommand::Open(folder.path().join(name)));
        send(&mut app, PlaybackCommand::Seek(30));
        settle(&mut app);
        assert_eq!(take_log(&mut app), expected);
    }
    assert_eq!(seen(&app), (19, short.truth[&19]));
    send(&mut app, PlaybackCommand::Close);
    assert!(app.world().resource::<Playback>().demo().is_none());

    let mut app = viewer(unhurried().require_build("build-2"));
    send(&mut app, PlaybackCommand::Load(short.demo()));
    assert_eq!(take_log(&mut app), ["BuildMismatch"]);
}
