//! Playback and seeks against the server's true state.

use std::sync::LazyLock;

use arena::{
    Angle, MatchState, PayloadErrors, Pose, Replay, ReplaySystems, Settings, SharpTurn, check_playback, replay_app,
    to_units,
};
use bevy::prelude::*;
use bevy_tickreel::{
    PlaybackCommand, PlaybackTick,
    player::{ChannelFilter, Demo, Record},
    recorder::Recorder,
};

use crate::{Played, SECOND, play, seek};

/// Long enough for a leave, a join, a second round and the ban.
static MATCH: LazyLock<Played> = LazyLock::new(|| play(Settings { bots: 20, seed: 4 }, 70));

#[test]
fn the_match_and_its_clip_equal_the_truth() {
    let checked = check_playback(&MATCH.demo, &MATCH.truth, 45).unwrap();
    assert_eq!((checked.ticks, checked.forward_seeks + checked.backward_seeks), (70 * SECOND, 45));
    assert!(checked.forward_seeks > 10 && checked.backward_seeks > 10, "{checked:?}");

    let ban = &MATCH.outcome.cases[0];
    let clip = Demo::open_file(ban.clip.result().unwrap().unwrap().path().unwrap()).unwrap();
    let ticks = clip.ticks().unwrap();
    assert!((15 * SECOND..=20 * SECOND).contains(&(ban.tick - ticks.start())));
    assert_eq!(*ticks.end(), ban.tick + 4 * SECOND);
    assert_eq!(check_playback(&clip, &MATCH.truth, 15).unwrap().ticks, ticks.count() as u64);
}

#[test]
fn a_seek_to_a_suspect_mark_shows_the_snap_onto_a_victim() {
    let mut app = replay_app(MATCH.demo.clone());
    let marks: Vec<_> = MATCH.demo.marks().filter(|mark| mark.kind() == "suspect").collect();
    assert!(!marks.is_empty());
    for mark in marks {
        let replay = seek(&mut app, mark.tick());
        let cheater = replay.players().find(|view| Some(&*view.member.unwrap().account) == mark.subject()).unwrap();
        let pose = cheater.player.pose;
        assert!((cheater.aim_at(1.0) - cheater.aim_at(0.0)).abs().to_degrees() > 90.0);
        assert_eq!(cheater.position_at(1.0), to_units(pose.position));
        let bearing = |position: IVec2| Angle::of(to_units(position - pose.position));
        assert!(replay.players().any(|other| bearing(other.player.pose.position) == pose.aim));
        assert!(replay.state.field.projectiles.values().any(|shot| shot.position - shot.velocity == pose.position));
    }
}

#[test]
fn the_turns_channel_holds_exactly_the_sharp_turns_of_the_world_channel() {
    #[derive(Resource, Default)]
    struct Seen(Vec<SharpTurn>);
    let watch = |replay: Res<Replay>, mut seen: ResMut<Seen>| {
        for view in replay.players() {
            let (from, Pose { position, aim: to }) = (view.previous.aim, view.player.pose);
            if from.turn_to(to).abs() >= SharpTurn::STEPS_MIN {
                let tick = replay.tick.unwrap();
                seen.0.push(SharpTurn { tick, player: view.id, position: position.into(), from, to });
            }
        }
    };
    let mut app = replay_app(MATCH.demo.clone());
    app.init_resource::<Seen>().add_systems(PlaybackTick, watch.after(ReplaySystems));
    (0..=70).for_each(|_| app.update());

    let records = MATCH.demo.read().channels(ChannelFilter::only(["turns"])).records().map(Result::unwrap);
    let recorded: Vec<SharpTurn> = records.filter(|r| !r.is_keyframe()).map(|r| r.value().unwrap()).collect();
    assert!(recorded.len() >= 4);
    assert_eq!(recorded, app.world().resource::<Seen>().0);
}

/// The first 15 seconds again, with the first record that `chosen` picks written `times` times.
fn copy_with(name: &str, times: usize, chosen: impl Fn(&Record) -> bool) -> Demo {
    let path = MATCH.folder.path().join(format!("{name}-{times}.reel"));
    let mut recorder = Recorder::builder(MATCH.demo.header().clone()).file(&path).blocking(true).start().unwrap();
    let records: Vec<_> = MATCH.demo.read().ticks(..15 * SECOND).records().map(Result::unwrap).collect();
    let changed = records.iter().find(|record| record.channel().name() == name && chosen(record)).unwrap();
    for tick in records.chunk_by(|a, b| a.tick() == b.tick()) {
        let count = |record: &Record| if std::ptr::eq(record, changed) { times } else { 1 };
        let copies = tick.iter().flat_map(|record| std::iter::repeat_n(record, count(record)));
        let (parts, others): (Vec<_>, Vec<_>) = copies.partition(|record| record.is_keyframe());
        let mut keyframe = recorder.new_keyframe();
        for part in parts {
            keyframe.put(recorder.channel(part.channel().clone()).unwrap(), part.payload());
        }
        recorder.advance_with(tick[0].tick(), Some(keyframe));
        for record in others {
            let channel = recorder.channel(record.channel().clone()).unwrap();
            recorder.record(channel, record.payload());
        }
    }
    recorder.finish().wait().unwrap();
    Demo::open_file(path).unwrap()
}

#[test]
fn the_check_catches_one_lost_or_repeated_record() {
    let chosen = |record: &Record| !record.is_keyframe() && record.tick() > 0;
    check_playback(&copy_with("world", 1, chosen), &MATCH.truth, 6).unwrap();
    for (channel, part) in [("world", "world"), ("kills", "feed"), ("rounds", "round")] {
        for times in [0, 2] {
            let error = check_playback(&copy_with(channel, times, chosen), &MATCH.truth, 0).unwrap_err().to_string();
            assert!(error.contains(&format!("differs from the server in: {part}")), "{channel} x{times}: {error}");
        }
    }
}

#[test]
fn only_a_seek_catches_a_missing_keyframe_part() {
    let demo = copy_with("roster", 0, |record| record.is_keyframe() && record.tick() > 0);
    check_playback(&demo, &MATCH.truth, 0).unwrap();
    let error = check_playback(&demo, &MATCH.truth, 30).unwrap_err().to_string();
    assert!(error.starts_with("after a seek") && error.contains("roster"), "{error}");
}

#[test]
fn a_filter_empties_its_own_part_and_no_other() {
    let tick = 59 * SECOND;
    let Replay { state: whole, .. } = seek(&mut replay_app(MATCH.demo.clone()), tick);
    let parts: [(_, fn(&mut MatchState)); 7] = [
        ("world", |state| state.field = default()),
        ("roster", |state| state.roster.clear()),
        ("rounds", |state| state.round = default()),
        ("kills", |state| state.feed.kills.clear()),
        ("turns", |state| state.feed.turns.clear()),
        ("chat", |state| state.feed.chat.clear()),
        ("team-chat", |state| state.feed.team_chat.clear()),
    ];
    for (channel, empty) in parts {
        let mut expected = whole.clone();
        empty(&mut expected);
        assert_ne!(expected, whole, "{channel} holds nothing");
        let mut app = replay_app(MATCH.demo.clone());
        PlaybackCommand::SetChannels(ChannelFilter::except([channel])).apply(app.world_mut());
        assert_eq!(seek(&mut app, tick).state, expected, "without {channel}");
        assert_eq!(app.world().resource::<PayloadErrors>().count, 0);
    }
}
