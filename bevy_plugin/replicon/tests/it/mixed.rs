//! The stream together with registered types and interpolation.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_replicon::prelude::*;
use bevy_tickreel::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    apps::{MODES, Server, TICK, Warnings, all, collect_warnings, frame, send, viewer_in},
    board::{self, Socket, socket},
    game::Unit,
};

/// Recorded, and not sent to clients.
#[derive(Component, Serialize, Deserialize)]
struct Plan(u64);

#[test]
fn an_entity_that_is_replicated_and_recorded_plays_as_one() {
    let game = |app: &mut App| {
        app.replicate::<Unit>().record_component::<Plan>("plan").add_plugins(collect_warnings);
        app.register_required_components::<Unit, Recorded>();
        app.add_observer(|add: On<Add, Remote>, units: Query<&Unit>| assert!(units.contains(add.entity)));
    };
    let mut server = Server::new(game);
    server.world().spawn((Unit(0), Plan(0)));
    server.run(10);
    // In a frame of three ticks, the registered types have it two ticks before replicon sends it.
    let second = server.world().spawn((Unit(1), Plan(1))).id();
    frame(&mut server.app, 3);
    server.run(30);
    server.world().despawn(second);
    server.run(10);
    let demo = server.demo();
    for mode in MODES {
        let mut app = viewer_in(mode, game, demo.clone());
        send(&mut app, PlaybackCommand::Seek(10));
        let early = all::<Plan>(&mut app);
        frame(&mut app, 2);
        assert_eq!((early.len(), all::<Unit>(&mut app)), (2, early), "{mode:?}");
        for (tick, count) in [(30, 2), (5, 1), (50, 1), (15, 2), (42, 2)] {
            send(&mut app, PlaybackCommand::Seek(tick));
            assert_eq!(
                (all::<Unit>(&mut app).len(), all::<Unit>(&mut app)),
                (count, all::<Plan>(&mut app)),
                "{mode:?}"
            );
        }
        frame(&mut app, 8);
        assert_eq!((all::<Unit>(&mut app).len(), all::<Plan>(&mut app).len()), (1, 1));
        send(&mut app, PlaybackCommand::Close);
        assert_eq!((all::<Unit>(&mut app), all::<Plan>(&mut app)), (vec![], vec![]));
        assert_eq!(app.world().resource::<Warnings>().0, [""; 0]);
    }
}

#[test]
fn a_matched_entity_of_the_live_game_that_is_also_recorded_plays_as_one_and_comes_back() {
    let game = |app: &mut App| {
        app.add_plugins(board::board)
            .record_component::<Plan>("plan")
            .register_required_components::<Socket, Recorded>();
    };
    let mut server = Server::new(game);
    socket(&mut server.app, 0).insert(Plan(1));
    server.run(30);
    let mut app = crate::apps::app((game, crate::apps::playback(crate::apps::Mode::InGame, default())));
    frame(&mut app, 0);
    let sockets = all::<Socket>(&mut app);
    socket(&mut app, 0).insert(Plan(2));
    socket(&mut app, 1).insert(Plan(3));
    let plans = |app: &mut App| [0, 1].map(|number| socket(app, number).get::<Plan>().map(|plan| plan.0));
    send(&mut app, PlaybackCommand::Load(server.demo()));
    for tick in [25, 2] {
        send(&mut app, PlaybackCommand::Seek(tick));
        assert_eq!((all::<RecordedId>(&mut app), plans(&mut app)), (sockets.clone(), [Some(1), None]));
    }
    send(&mut app, PlaybackCommand::Close);
    assert_eq!((all::<Socket>(&mut app), plans(&mut app)), (sockets, [Some(2), Some(3)]));
}

#[test]
fn a_replicated_component_is_interpolated() {
    let game = |app: &mut App| _ = app.replicate::<Transform>().interpolate_transform();
    let mut server = Server::new(game);
    let mover = server.world().spawn((Replicated, Transform::default())).id();
    for tick in 0..30 {
        server.world().get_mut::<Transform>(mover).unwrap().translation.x = tick as f32;
        server.run(1);
    }
    let demo = server.demo();
    for mode in MODES {
        let mut app = viewer_in(mode, game, demo.clone());
        let x = |app: &mut App| app.world_mut().query::<&Transform>().single(app.world()).unwrap().translation.x;
        for tick in [24, 8] {
            send(&mut app, PlaybackCommand::Seek(tick));
            assert_eq!(x(&mut app), tick as f32);
            frame(&mut app, 1);
            for quarter in 1..8 {
                app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK / 4)).update();
                let expected = tick as f32 + quarter as f32 / 4.0;
                assert!((x(&mut app) - expected).abs() < 0.01, "{mode:?}: {} for {expected}", x(&mut app));
            }
        }
    }
}

#[test]
fn a_resource_that_changes_with_a_replicated_component_before_a_frame_of_several_ticks_plays_on_the_same_tick() {
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Turn(u64);
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Clock(u64);
    let game = |app: &mut App| {
        app.replicate::<Unit>().init_resource::<Turn>().init_resource::<Clock>();
        app.record_resource::<Turn>("turn").record_resource::<Clock>("clock");
    };
    let mut server = Server::new(game);
    server.app.add_systems(FixedUpdate, |mut clock: ResMut<Clock>| clock.0 += 1);
    let unit = server.world().spawn(Unit(0)).id();
    server.run(1);
    for turn in 1..4 {
        server.world().entity_mut(unit).insert(Unit(turn));
        server.world().resource_mut::<Turn>().0 = turn;
        frame(&mut server.app, 4);
    }
    let mut app = viewer_in(MODES[1], game, server.demo());
    for tick in (0..13).rev() {
        send(&mut app, PlaybackCommand::Seek(tick));
        let unit = app.world_mut().query::<&Unit>().single(app.world()).unwrap().0;
        let (turn, clock) = (app.world().resource::<Turn>().0, app.world().resource::<Clock>().0);
        assert_eq!((unit, turn, clock), (tick / 4, tick / 4, tick + 1), "tick {tick}");
    }
}
