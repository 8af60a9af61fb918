//! One app that both plays its game and replays demos.

use bevy::prelude::*;
use bevy_replicon::{prelude::*, test_app::ServerTestAppExt};
use bevy_tickreel::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    apps::{MODES, Mode, Server, all, app, failures, frame, playback, send, viewer},
    board::{self, Bulb, Socket, lights, socket},
    game::{Health, Unit},
};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Round(u64);

#[derive(Component, Serialize, Deserialize)]
struct Wire(#[entities] Entity);

fn game(app: &mut App) {
    app.add_plugins(board::board).replicate::<Unit>().replicate::<Health>().replicate::<Wire>();
    app.replicate_resource::<Round>().init_resource::<Round>();
}

fn host(mode: Mode) -> Server {
    Server::new(move |app: &mut App| _ = app.add_plugins((game, playback(mode, default()))))
}

/// A demo in which the first socket has bulb 1 and a wire, and unit 1 exists.
fn demo() -> bevy_tickreel::player::Demo {
    let mut server = Server::new(game);
    let unit = server.world().spawn(Unit(1)).id();
    socket(&mut server.app, 0).insert((Bulb(1), Wire(unit)));
    server.world().resource_mut::<Round>().0 = 1;
    server.run(30);
    server.demo()
}

/// The lights, the units, the round, and the unit that the first socket is wired to.
fn scene(app: &mut App) -> String {
    let units: Vec<_> = all::<Unit>(app).into_iter().map(|it| app.world().get::<Unit>(it).unwrap().0).collect();
    let wire = socket(app, 0).get::<Wire>().map(|wire| wire.0);
    let wired = wire.and_then(|unit| app.world().get::<Unit>(unit)).map(|unit| unit.0);
    format!("{:?} {units:?} {} {wired:?}", lights(app), app.world().resource::<Round>().0)
}

#[test]
fn the_live_game_stands_aside_and_comes_back_and_its_recording_goes_on() {
    let mut live = host(Mode::InGame);
    let unit = live.world().spawn((Unit(2), Health(9))).id();
    socket(&mut live.app, 0).insert((Bulb(2), Wire(unit)));
    socket(&mut live.app, 1).insert(Bulb(3));
    live.world().resource_mut::<Round>().0 = 2;
    live.run(5);
    let (before, sockets) = (scene(&mut live.app), all::<Socket>(&mut live.app));
    assert_eq!(before, "[(0, [2]), (1, [3]), (2, []), (3, [])] [2] 2 Some(2)");

    for _ in 0..2 {
        send(&mut live.app, PlaybackCommand::Load(demo()));
        for tick in [25, 3] {
            send(&mut live.app, PlaybackCommand::Seek(tick));
            assert_eq!(scene(&mut live.app), "[(0, [1]), (1, []), (2, []), (3, [])] [1] 1 Some(1)");
        }
    }
    send(&mut live.app, PlaybackCommand::Close);
    assert_eq!((scene(&mut live.app), all::<Socket>(&mut live.app)), (before.clone(), sockets));
    assert_eq!((all::<Unit>(&mut live.app), all::<Remote>(&mut live.app)), (vec![unit], vec![]));
    assert_eq!(*live.world().resource::<State<ServerState>>(), ServerState::Running);
    assert_eq!(*live.world().resource::<State<ClientState>>(), ClientState::Disconnected);

    live.run(5);
    socket(&mut live.app, 1).remove::<Bulb>();
    live.run(5);
    let after = scene(&mut live.app);
    let mut app = viewer(game, live.demo());
    for tick in 0..15 {
        frame(&mut app, u32::from(tick > 0));
        assert_eq!(&scene(&mut app), if tick < 10 { &before } else { &after }, "tick {tick}");
    }
}

#[test]
fn a_demo_is_refused_while_the_game_has_a_server_or_a_client_and_the_match_goes_on() {
    for mode in MODES {
        let mut server = host(mode);
        let mut client = app((game, playback(mode, default())));
        server.app.connect_client(&mut client);
        server.world().spawn(Unit(5));
        for (round, bulb) in [(0, 7), (1, 8)] {
            let (app, cause) =
                if round == 0 { (&mut server.app, "serving clients") } else { (&mut client, "connected") };
            send(app, PlaybackCommand::Load(demo()));
            let failures = failures(app);
            assert!(failures.contains(cause) && failures.lines().count() == 1, "{mode:?}: {failures}");
            assert!(app.world().resource::<Playback>().demo().is_none());

            socket(&mut server.app, round).insert(Bulb(bulb));
            server.run(1);
            server.app.exchange_with_client(&mut client);
            frame(&mut client, 0);
            assert_eq!(lights(&mut client), lights(&mut server.app));
            assert_eq!(all::<Unit>(&mut client).len(), 1);
        }
    }
}

#[test]
fn a_connection_that_comes_during_a_replay_closes_the_demo() {
    let mut live = host(Mode::InGame);
    let before = scene(&mut live.app);
    send(&mut live.app, PlaybackCommand::Load(demo()));
    assert_ne!(scene(&mut live.app), before);
    live.world().spawn(ConnectedClient { max_size: 1200 });
    frame(&mut live.app, 0);
    assert!(failures(&mut live.app).contains("serving clients"));
    assert_eq!(scene(&mut live.app), before);
    assert_eq!(*live.world().resource::<State<ServerState>>(), ServerState::Running);

    let mut client = app((game, playback(Mode::InGame, default())));
    frame(&mut client, 0);
    send(&mut client, PlaybackCommand::Load(demo()));
    client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connecting);
    frame(&mut client, 0);
    assert!(failures(&mut client).contains("connecting to a server"));
    assert_eq!(scene(&mut client), before);
    assert_eq!(*client.world().resource::<State<ClientState>>(), ClientState::Connecting);
}

#[test]
fn a_server_that_the_game_stops_during_a_replay_stays_stopped() {
    let mut live = host(Mode::InGame);
    send(&mut live.app, PlaybackCommand::Load(demo()));
    live.set(ServerState::Stopped);
    live.run(2);
    send(&mut live.app, PlaybackCommand::Close);
    assert_eq!(*live.world().resource::<State<ServerState>>(), ServerState::Stopped);
}

#[test]
fn a_recorded_state_comes_back_although_the_game_changes_it_on_connecting_and_disconnecting() {
    #[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Screen {
        #[default]
        Menu,
        Match,
        Lost,
    }
    let game = |app: &mut App| {
        app.init_state::<Screen>().record_state::<Screen>("screen");
        app.add_systems(OnEnter(ClientState::Connected), |mut commands: Commands| commands.set_state(Screen::Match));
        app.add_systems(OnExit(ClientState::Connected), |mut commands: Commands| commands.set_state(Screen::Lost));
    };
    let mut server = Server::new(game);
    server.run(10);
    server.world().resource_mut::<NextState<Screen>>().set(Screen::Match);
    server.run(10);
    let demo = server.demo();
    let mut app = app((game, playback(Mode::InGame, default())));
    frame(&mut app, 0);
    for (tick, screen) in [(5, Screen::Menu), (15, Screen::Match)] {
        send(&mut app, PlaybackCommand::Load(demo.clone()));
        send(&mut app, PlaybackCommand::Seek(tick));
        assert_eq!(*app.world().resource::<State<Screen>>(), screen);
        send(&mut app, PlaybackCommand::Close);
        frame(&mut app, 1);
        assert_eq!(*app.world().resource::<State<Screen>>(), Screen::Menu, "after closing on tick {tick}");
    }
}
