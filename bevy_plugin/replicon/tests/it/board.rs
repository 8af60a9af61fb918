//! A game whose entities both sides spawn, and replicon matches by `Signature`.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};
use serde::{Deserialize, Serialize};
use tickreel_suite::mix;

use crate::apps::{MODES, Mode, Server, all, frame, send, shuffled, viewer_in};

#[derive(Component, Hash)]
#[require(Replicated, Signature::of::<Socket>())]
pub struct Socket(pub usize);

/// Comes and goes, and never changes in place.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Bulb(pub u64);

/// The child that shows a bulb.
#[derive(Component)]
struct Glow(u64);

/// A child that each socket has from the start.
#[derive(Component)]
struct Screw;

#[derive(EntityEvent)]
struct Poke(Entity);

#[derive(Resource, Default)]
pub struct Counts {
    pokes: usize,
    pub disconnects: usize,
}

pub const SOCKETS: usize = 4;

pub fn board(app: &mut App) {
    app.replicate::<Bulb>().init_resource::<Counts>();
    app.add_systems(OnExit(ClientState::Connected), |mut counts: ResMut<Counts>| counts.disconnects += 1);
    app.add_systems(Startup, |mut commands: Commands| {
        for number in 0..SOCKETS {
            let count = |_: On<Poke>, mut counts: ResMut<Counts>| counts.pokes += 1;
            commands.spawn((Socket(number), children![Screw])).observe(count);
        }
    });
    app.add_observer(|add: On<Add, Bulb>, bulbs: Query<&Bulb>, mut commands: Commands| {
        commands.entity(add.entity).with_child(Glow(bulbs.get(add.entity).unwrap().0));
    });
    app.add_observer(|gone: On<Remove, Bulb>, glows: Query<(Entity, &ChildOf), With<Glow>>, mut commands: Commands| {
        for (glow, _) in glows.iter().filter(|(_, child_of)| child_of.parent() == gone.entity) {
            commands.entity(glow).try_despawn();
        }
        // This panics if the socket is being despawned.
        commands.entity(gone.entity).insert(Name::new("dark"));
    });
}

pub type Lights = Vec<(usize, Vec<u64>)>;

/// Each socket that shows, with its glows.
pub fn lights(app: &mut App) -> Lights {
    let mut sockets = app.world_mut().query::<(&Socket, &Children, Option<&Bulb>)>();
    let world = app.world();
    let describe = |(socket, children, bulb): (&Socket, &Children, Option<&Bulb>)| {
        let glows: Vec<_> = children.iter().filter_map(|child| Some(world.get::<Glow>(child)?.0)).collect();
        assert_eq!(glows, Vec::from_iter(bulb.map(|bulb| bulb.0)), "the glow shows the bulb");
        (socket.0, glows)
    };
    let mut lights: Lights = sockets.iter(world).map(describe).collect();
    lights.sort();
    lights
}

pub fn socket(app: &mut App, number: usize) -> EntityWorldMut<'_> {
    let found = all::<Socket>(app).into_iter().find(|it| app.world().get::<Socket>(*it).unwrap().0 == number);
    app.world_mut().entity_mut(found.unwrap())
}

/// Seventy ticks in which bulbs come and go. The last socket is despawned on tick 50, if `breaks` is set.
pub fn record(breaks: bool) -> (Demo, Vec<Lights>) {
    let mut server = Server::new(board);
    let mut truth = Vec::new();
    for tick in 0..70 {
        let mut chosen = socket(&mut server.app, mix(tick) as usize % (SOCKETS - usize::from(tick >= 50)));
        if chosen.contains::<Bulb>() {
            chosen.remove::<Bulb>()
        } else {
            chosen.insert(Bulb(tick))
        };
        if breaks && tick == 50 {
            let mut last = socket(&mut server.app, SOCKETS - 1);
            last.remove::<Bulb>();
            last.despawn();
        }
        server.run(1);
        truth.push(lights(&mut server.app));
    }
    (server.demo(), truth)
}

#[test]
fn a_seek_keeps_matched_entities_with_their_children_and_observers_and_shows_the_right_values() {
    let (demo, truth) = record(false);
    for mode in MODES {
        let mut app = viewer_in(mode, board, demo.clone());
        let (sockets, screws) = (all::<Socket>(&mut app), all::<Screw>(&mut app));
        for tick in shuffled(truth.len() - 1) {
            send(&mut app, PlaybackCommand::Seek(tick as u64));
            assert_eq!(lights(&mut app), truth[tick], "{mode:?} after a seek to {tick}");
            frame(&mut app, 1);
            assert_eq!(lights(&mut app), truth[tick + 1], "{mode:?} playing on from {tick}");
        }
        assert_eq!(app.world().resource::<Counts>().disconnects > 0, mode == Mode::Reconnect);

        send(&mut app, PlaybackCommand::Close);
        assert_eq!(lights(&mut app), Vec::from_iter((0..SOCKETS).map(|number| (number, vec![]))));
        assert_eq!((all::<Socket>(&mut app), all::<Screw>(&mut app)), (sockets.clone(), screws));
        assert_eq!(all::<Remote>(&mut app), []);
        sockets.into_iter().for_each(|socket| app.world_mut().trigger(Poke(socket)));
        assert_eq!(app.world().resource::<Counts>().pokes, SOCKETS);
    }
}

#[test]
fn a_matched_entity_that_the_server_despawns_is_back_after_a_seek_back_and_after_closing() {
    let (demo, truth) = record(true);
    for mode in [Mode::StayConnected, Mode::InGame] {
        let mut app = viewer_in(mode, board, demo.clone());
        let sockets = all::<Socket>(&mut app);
        for tick in [48, 10, 65, 45, 55, 3, 49] {
            send(&mut app, PlaybackCommand::Seek(tick as u64));
            for (tick, expected) in truth.iter().enumerate().skip(tick).take(3) {
                assert_eq!(lights(&mut app), *expected, "{mode:?} on tick {tick}");
                assert_eq!(all::<Screw>(&mut app).len(), expected.len());
                frame(&mut app, 1);
            }
        }
        for _ in 0..2 {
            send(&mut app, PlaybackCommand::Close);
            assert_eq!(all::<Socket>(&mut app), sockets);
            send(&mut app, PlaybackCommand::Load(demo.clone()));
            send(&mut app, PlaybackCommand::Seek(40));
            assert_eq!(lights(&mut app), truth[40]);
        }
    }
}

#[test]
fn a_matched_entity_survives_the_parent_that_the_stream_gave_it() {
    let game = |app: &mut App| _ = app.add_plugins(board).replicate_filtered::<ChildOf, With<Socket>>();
    let mut server = Server::new(game);
    server.run(5);
    let cart = server.world().spawn(Replicated).id();
    socket(&mut server.app, 0).insert(ChildOf(cart));
    server.run(5);
    server.world().despawn(cart);
    server.run(5);
    let demo = server.demo();
    for mode in MODES {
        let mut app = viewer_in(mode, game, demo.clone());
        let sockets = all::<Socket>(&mut app);
        for (tick, count, has_parent) in [(7, 4, true), (2, 4, false), (7, 4, true), (12, 3, false), (7, 4, true)] {
            send(&mut app, PlaybackCommand::Seek(tick));
            assert_eq!(all::<Socket>(&mut app).len(), count, "{mode:?} on tick {tick}");
            assert_eq!(count == 4 && socket(&mut app, 0).contains::<ChildOf>(), has_parent);
        }
        send(&mut app, PlaybackCommand::Close);
        assert_eq!(all::<Socket>(&mut app), sockets);
    }
}

#[test]
fn entities_are_matched_that_the_game_spawns_in_a_state_which_it_enters_on_connecting() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    struct IsPlaying(bool);
    let (demo, truth) = record(false);
    let game = |app: &mut App| {
        app.replicate::<Bulb>().init_state::<IsPlaying>();
        app.add_systems(OnEnter(ClientState::Connected), |mut commands: Commands| commands.set_state(IsPlaying(true)));
        app.add_systems(OnEnter(IsPlaying(true)), |mut commands: Commands| {
            commands.spawn_batch((0..SOCKETS).map(Socket))
        });
    };
    let mut app = viewer_in(Mode::InGame, game, demo);
    frame(&mut app, 0);
    assert_eq!((all::<Remote>(&mut app).len(), truth[0].len()), (SOCKETS, SOCKETS));
    assert_eq!(all::<Remote>(&mut app), all::<Socket>(&mut app));
}

#[test]
fn a_seek_back_past_a_spawn_does_not_panic_an_observer_that_expects_no_despawn() {
    let mut server = Server::new(board);
    server.run(10);
    server.world().spawn((Replicated, Bulb(1)));
    server.run(10);
    let demo = server.demo();
    for mode in MODES {
        let mut app = viewer_in(mode, board, demo.clone());
        for (tick, count) in [(15, 1), (5, 0), (15, 1)] {
            send(&mut app, PlaybackCommand::Seek(tick));
            assert_eq!((all::<Bulb>(&mut app).len(), all::<Glow>(&mut app).len()), (count, count));
        }
        send(&mut app, PlaybackCommand::Close);
        assert_eq!(all::<Bulb>(&mut app), []);
        assert!(!app.world().contains_resource::<bevy::ecs::error::FallbackErrorHandler>());
    }
}
