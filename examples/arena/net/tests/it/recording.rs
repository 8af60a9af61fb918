//! Recording a match with real clients.

use std::time::Duration;

use arena::{Angle, MatchState, Replay, ReplayPlugin, ReplaySystems};
use arena_net::{StreamReplayPlugin, Wish};
use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_tickreel::{player::Demo, prelude::*};
use tickreel_suite::mix;

use crate::{
    SECOND,
    lan::{Lan, app, frame, public},
};

/// Each message that a client has been sent, with its channel.
#[derive(Resource, Default, PartialEq)]
struct Received(Vec<(usize, Bytes)>);

fn wiretap(app: &mut App) {
    let tap = |channels: Res<RepliconChannels>, messages: Res<ClientMessages>, mut all: ResMut<Received>| {
        for channel in 0..channels.server_channels().len() {
            all.0.extend(messages.iter_received(channel).map(|message| (channel, message.clone())));
        }
    };
    app.init_resource::<Received>();
    app.add_systems(PreUpdate, tap.after(ClientSystems::ReceivePackets).before(ClientSystems::Receive));
}

/// Seven seconds, with a second client from the fourth. Both keep to their bases, where nobody kills them.
fn play(is_recording: bool) -> Lan {
    let mut lan = Lan::new(6, is_recording);
    lan.join("early", wiretap);
    for tick in 1..7 * SECOND {
        for client in 0..lan.clients.len() {
            let dice = mix(tick / 16 + 1000 * client as u64);
            lan.wish(
                client,
                Wish { walk: [0, (dice % 3) as i8 - 1], aim: Angle::default().turned(dice as i32), fire: true },
            );
        }
        if tick == 3 * SECOND + 20 { lan.join("late", wiretap) } else { lan.tick() }
    }
    lan
}

#[derive(Resource, Default)]
struct Seen(Vec<MatchState>);

fn assert_exact(replay: fn(&mut App), demo: &Demo, truth: &[MatchState]) {
    let viewer = || {
        let mut app = app((PlaybackPlugin::default().with_frame_budget(Duration::MAX), replay));
        PlaybackCommand::Load(demo.clone()).apply(app.world_mut());
        app
    };
    for speed in [1, 8] {
        let mut app = viewer();
        let note = |replay: Res<Replay>, mut seen: ResMut<Seen>| seen.0.push(replay.state.clone());
        app.init_resource::<Seen>().add_systems(PlaybackTick, note.after(ReplaySystems));
        PlaybackCommand::SetSpeed(speed as f64).apply(app.world_mut());
        (0..=truth.len() / speed).for_each(|_| frame(&mut app, 1));
        let seen = &app.world().resource::<Seen>().0;
        assert_eq!(seen.len(), truth.len());
        assert_eq!((0..truth.len()).find(|tick| seen[*tick] != truth[*tick]), None, "a tick differs at {speed}x");
    }
    let mut app = viewer();
    // Onto each keyframe from the end, and then every tick backwards by fours: back by 7, and on by 1 three times.
    let keyframes: Vec<_> = demo.keyframe_ticks().collect();
    let ticks = (0..truth.len() as u64 / 4).rev().flat_map(|four| 4 * four..4 * four + 4);
    for tick in keyframes.into_iter().rev().chain(ticks) {
        PlaybackCommand::Seek(tick).apply(app.world_mut());
        frame(&mut app, 0);
        assert!(app.world().resource::<Replay>().state == truth[tick as usize], "after a seek to {tick}");
    }
}

#[test]
fn playback_and_seeks_equal_the_server_and_the_clients_receive_the_same_bytes_as_without_a_recording() {
    let (mut recorded, unrecorded) = (play(true), play(false));
    for (one, other) in recorded.clients.iter().zip(&unrecorded.clients) {
        let [one, other] = [one, other].map(|client| client.world().resource::<Received>());
        assert!(one.0.len() > 3 * SECOND as usize && one == other);
    }

    let (demo, truth) = (recorded.demo(), &recorded.truth);
    let late = truth.last().unwrap().roster.values().find(|member| member.name == "late").unwrap().id;
    assert!(truth.iter().any(|state| state.field.projectiles.values().any(|shot| shot.owner == late)));
    assert_eq!((demo.keyframe_ticks().count(), demo.gaps().len()), (3, 0));
    assert_exact(|app| _ = app.add_plugins(ReplayPlugin), &demo, truth);
    let spectators: Vec<_> = truth.iter().cloned().map(public).collect();
    assert_exact(|app| _ = app.add_plugins(StreamReplayPlugin), &demo, &spectators);
}
