//! Playback and seeks against the server's state.

use bevy::{ecs::resource::IsResource, prelude::*};
use bevy_replicon::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};
use serde::{Deserialize, Serialize};
use tickreel_suite::{Memory, game, mix};

use crate::{
    apps::{KEYFRAME_TICKS, Server, frame, send, viewer},
    game::{Health, Picture, Unit, despawn, picture, play, protocol},
};

fn playing(app: &mut App) {
    app.add_plugins(protocol).add_systems(FixedUpdate, play.run_if(in_state(ServerState::Running)));
}

/// Runs a frame, and notes for each of its ticks what a client has by then: replicon sends only after the last.
fn watch(server: &mut Server, ticks: u32, truth: &mut Vec<Picture>) {
    frame(&mut server.app, ticks);
    for tick in 1..=ticks {
        truth.push(if tick == ticks { picture(server.world()) } else { truth.last().cloned().unwrap_or_default() });
    }
}

#[derive(Resource, Default)]
struct Seen(Vec<Picture>);

fn assert_same(seen: &Picture, truth: &Picture, when: &str) {
    seen.keys().chain(truth.keys()).for_each(|unit| assert_eq!(seen.get(unit), truth.get(unit), "{when}"));
}

fn assert_exact(demo: &Demo, truth: &[Picture]) {
    for speed in [1.0, 8.0] {
        let mut app = viewer(protocol, demo.clone());
        app.init_resource::<Seen>().add_systems(PlaybackTick, |world: &mut World| {
            let now = picture(world);
            world.resource_mut::<Seen>().0.push(now);
        });
        send(&mut app, PlaybackCommand::SetSpeed(speed));
        (0..truth.len()).for_each(|_| frame(&mut app, 1));
        let seen = &app.world().resource::<Seen>().0;
        assert_eq!(seen.len(), truth.len());
        (0..truth.len()).for_each(|tick| assert_same(&seen[tick], &truth[tick], &format!("tick {tick} at {speed}x")));
    }

    let mut app = viewer(protocol, demo.clone());
    let count = |app: &App| app.world().iter_entities().filter(|entity| !entity.contains::<IsResource>()).count();
    let entities = count(&app);
    let mut ticks: Vec<_> = (0..truth.len() - 1).collect();
    ticks.sort_by_key(|tick| mix(*tick as u64));
    for tick in ticks {
        send(&mut app, PlaybackCommand::Seek(tick as u64));
        assert_same(&picture(app.world()), &truth[tick], &format!("after a seek to {tick}"));
        frame(&mut app, 1);
        assert_same(&picture(app.world()), &truth[tick + 1], &format!("playing on from {tick}"));
    }
    send(&mut app, PlaybackCommand::Close);
    assert_eq!((count(&app), picture(app.world()).len()), (entities, 0), "nothing is left behind");
    assert_eq!(*app.world().resource::<State<ClientState>>(), ClientState::Disconnected);
}

/// How many messages each keyframe has.
fn keyframe_sizes(demo: &Demo) -> Vec<usize> {
    let parts: Vec<_> = demo.records().map(Result::unwrap).filter(|record| record.is_keyframe()).collect();
    parts.chunk_by(|one, other| one.tick() == other.tick()).map(<[_]>::len).collect()
}

#[test]
fn every_tick_and_seek_is_the_servers_with_hierarchies_resources_diffs_filters_and_priorities() {
    let (mut server, mut truth) = (Server::new(playing), Vec::new());
    (0..150).for_each(|_| watch(&mut server, 1, &mut truth));
    let demo = server.demo();
    assert_exact(&demo, &truth);
    let sizes = keyframe_sizes(&demo);
    assert!(sizes.len() == 8 && sizes.iter().all(|size| *size <= 4), "they were foreseen: {sizes:?}");
}

#[test]
fn so_it_is_with_uneven_frames_and_keyframes_that_come_without_warning() {
    let (mut server, mut truth) = (Server::new(playing), Vec::new());
    for number in 0..100 {
        match number % 23 {
            9 => server.recording().recorder_mut().unwrap().request_reset(),
            17 => server.recording().recorder_mut().unwrap().request_keyframe(),
            _ => {}
        }
        watch(&mut server, (mix(number) % 4) as u32, &mut truth);
    }
    let demo = server.demo();
    assert_exact(&demo, &truth);
    assert!(keyframe_sizes(&demo).iter().any(|size| *size > 8), "one was not foreseen");
}

#[test]
fn a_recording_may_start_in_mid_match_or_straight_after_another() {
    let mut server = Server::idle(playing);
    server.run(30);
    for _ in 0..2 {
        server.start();
        let mut truth = Vec::new();
        (0..KEYFRAME_TICKS + 10).for_each(|_| watch(&mut server, 1, &mut truth));
        assert_exact(&server.demo(), &truth);
    }
}

#[test]
fn a_server_that_stops_and_starts_again_leaves_nothing_of_its_first_run() {
    let (mut server, mut truth) = (Server::new(playing), Vec::new());
    (0..15).for_each(|_| watch(&mut server, 1, &mut truth));
    server.set(ServerState::Stopped);
    (0..10).for_each(|_| watch(&mut server, 1, &mut truth));
    let world = server.world();
    let units: Vec<_> = world.query_filtered::<Entity, With<Unit>>().iter(world).collect();
    units.into_iter().for_each(|unit| world.get_entity_mut(unit).into_iter().for_each(despawn));
    server.set(ServerState::Running);
    (0..25).for_each(|_| watch(&mut server, 1, &mut truth));
    assert_exact(&server.demo(), &truth);
}

#[test]
fn a_world_that_is_larger_than_a_record_arrives_whole() {
    let protocol = |app: &mut App| _ = app.replicate::<Name>();
    let mut server = Server::new(protocol);
    server.run(1);
    server.world().spawn_batch((0..2000).map(|_| (Replicated, Name::new("x".repeat(1000)))));
    server.run(KEYFRAME_TICKS + 2);
    let mut app = viewer(protocol, server.demo());
    for tick in [1, u64::from(KEYFRAME_TICKS) + 1] {
        send(&mut app, PlaybackCommand::Seek(tick));
        assert_eq!(app.world_mut().query::<(&Remote, &Name)>().iter(app.world()).count(), 2000);
    }
}

#[test]
fn an_entity_with_a_signature_is_matched_again_if_the_client_spawns_it_on_connecting() {
    #[derive(Component)]
    struct Drawn;
    let mut server = Server::new(protocol);
    let door = server.world().spawn((Unit(1), Health(0), Signature::from("door"))).id();
    for health in 0..30 {
        server.world().entity_mut(door).insert(Health(health));
        server.run(1);
    }
    let mut app = viewer(protocol, server.demo());
    app.add_systems(OnEnter(ClientState::Connected), |mut commands: Commands| {
        commands.spawn((Drawn, Signature::from("door")));
    });
    for tick in [25, 3, 22] {
        send(&mut app, PlaybackCommand::Seek(tick));
        let mut doors = app.world_mut().query::<(&Health, Has<Drawn>)>();
        assert_eq!(
            doors.iter(app.world()).map(|(health, drawn)| (health.0, drawn)).collect::<Vec<_>>(),
            [(tick, true)]
        );
    }
}

#[test]
fn a_component_that_is_replicated_once_has_after_a_seek_what_a_late_joiner_gets() {
    #[derive(Component, Serialize, Deserialize)]
    struct Origin(u32);
    let protocol = |app: &mut App| _ = app.replicate_once::<Origin>();
    let mut server = Server::new(protocol);
    let entity = server.world().spawn((Replicated, Origin(1))).id();
    server.run(1);
    server.world().get_mut::<Origin>(entity).unwrap().0 = 2;
    server.run(KEYFRAME_TICKS + 5);
    let mut app = viewer(protocol, server.demo());
    let origin = |app: &mut App| app.world_mut().query::<&Origin>().single(app.world()).unwrap().0;
    (0..KEYFRAME_TICKS + 5).for_each(|_| frame(&mut app, 1));
    assert_eq!(origin(&mut app), 1);
    send(&mut app, PlaybackCommand::Seek(KEYFRAME_TICKS.into()));
    assert_eq!(origin(&mut app), 2);
}

#[test]
fn a_recording_that_a_system_ends_has_its_last_tick_and_the_next_has_nothing_of_it() {
    let protocol = |app: &mut App| _ = app.replicate::<Name>();
    let mut server = Server::new(protocol);
    let loser = server.world().spawn((Replicated, Name::new("loser"))).id();
    server.run(3);
    let next = Memory::default();
    let mut recorder = Some(game::builder(&next).file("match.reel").start().unwrap());
    server.app.add_systems(FixedUpdate, move |mut recording: ResMut<Recording>, mut commands: Commands| {
        if let Some(recorder) = recorder.take() {
            commands.entity(loser).despawn();
            commands.spawn((Replicated, Name::new("winner")));
            recording.start_after_tick(recorder);
        }
    });
    server.run(3);
    server.world().remove_resource::<Recording>();
    let [first, second] = [&server.memory, &next].map(|memory| Demo::from_source(memory.bytes("match.reel")).unwrap());
    let has = |demo: &Demo, name: &str| demo.records().any(|it| it.unwrap().payload().ends_with(name.as_bytes()));
    assert_eq!(
        [has(&first, "loser"), has(&first, "winner"), has(&second, "loser"), has(&second, "winner")],
        [true, true, false, true]
    );
}
