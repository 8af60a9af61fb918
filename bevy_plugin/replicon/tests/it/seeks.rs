//! Seeks that stay connected, and change only what differs.

use std::{
    collections::BTreeMap,
    sync::{Mutex, Once},
    thread::{self, ThreadId},
};

use bevy::{
    ecs::{resource::IsResource, schedule::SingleThreadedExecutor},
    log::{
        Level, LogPlugin,
        tracing::{Event, Subscriber},
        tracing_subscriber::{Layer, layer::Context},
    },
    prelude::*,
};
use bevy_replicon::{
    prelude::*,
    shared::replication::registry::receive_fns::{default_remove, write_if_neq},
};
use bevy_tickreel::{player::Demo, prelude::*};
use bevy_tickreel_replicon::RepliconRecordPlugin;
use serde::{Deserialize, Serialize};

use crate::{
    apps::{MODES, Mode, Server, all, frame, send, shuffled, viewer_in},
    board,
    game::{Health, Picture, Unit, picture, play, protocol},
};

/// The random game, recorded through hidden clients.
fn record(ticks: usize) -> (Demo, Vec<Picture>) {
    let game = |app: &mut App| _ = app.add_plugins(protocol).add_systems(FixedUpdate, play);
    let mut server = Server::new_with(game, RepliconRecordPlugin::default().with_hidden_clients(true));
    let mut watch = |_| {
        server.run(1);
        picture(server.world())
    };
    let truth = (0..ticks).map(&mut watch).collect();
    (server.demo(), truth)
}

fn units(app: &mut App) -> BTreeMap<u64, Entity> {
    app.world_mut().query::<(&Unit, Entity)>().iter(app.world()).map(|(unit, entity)| (unit.0, entity)).collect()
}

#[test]
fn every_seek_is_exact_and_keeps_the_entities_that_exist_before_and_after_it() {
    let (demo, truth) = record(120);
    let mut app = viewer_in(Mode::StayConnected, protocol, demo);
    let count = |app: &App| app.world().iter_entities().filter(|entity| !entity.contains::<IsResource>()).count();
    let (entities, mut kept) = (count(&app), 0);
    for tick in shuffled(truth.len() - 1) {
        let before = units(&mut app);
        send(&mut app, PlaybackCommand::Seek(tick as u64));
        assert_eq!(picture(app.world()), truth[tick], "after a seek to {tick}");
        for (unit, entity) in units(&mut app) {
            // A secret unit may have been out of sight in between, which is a despawn to any client.
            let was_always_seen = truth.iter().filter(|it| it.contains_key(&unit)).count()
                == truth.iter().rposition(|it| it.contains_key(&unit)).unwrap() + 1
                    - truth.iter().position(|it| it.contains_key(&unit)).unwrap();
            if let Some(earlier) = before.get(&unit).filter(|_| was_always_seen) {
                assert_eq!(*earlier, entity, "unit {unit} in a seek to {tick}");
                kept += 1;
            }
        }
        frame(&mut app, 1);
        assert_eq!(picture(app.world()), truth[tick + 1], "playing on from {tick}");
    }
    assert!(kept > 100, "{kept}");
    send(&mut app, PlaybackCommand::Close);
    assert_eq!((count(&app), picture(app.world()).len()), (entities, 0), "nothing is left behind");
}

#[test]
fn a_seek_that_is_replaced_on_its_way_ends_exactly() {
    let (demo, truth) = record(70);
    let mut app = viewer_in(Mode::InGame, protocol, demo);
    app.world_mut().resource_mut::<Playback>().set_frame_budget(std::time::Duration::ZERO);
    for pair in shuffled(truth.len()).chunks(2).take(20) {
        send(&mut app, PlaybackCommand::Seek(pair[0] as u64));
        frame(&mut app, 0);
        send(&mut app, PlaybackCommand::Seek(pair[1] as u64));
        while app.world().resource::<Playback>().is_catching_up() {
            frame(&mut app, 0);
        }
        assert_eq!(picture(app.world()), truth[pair[1]], "after seeks to {pair:?}");
    }
}

#[test]
fn what_the_client_adds_stays_and_is_added_once_whatever_the_write_function() {
    #[derive(Component, PartialEq, Serialize, Deserialize)]
    struct Colour(u8);
    #[derive(Component, Serialize, Deserialize)]
    struct Burning;
    #[derive(Component)]
    struct Label;
    let game = |app: &mut App| {
        app.replicate::<Unit>().replicate::<Health>().replicate::<Burning>().replicate::<Name>().replicate::<Colour>();
        app.set_receive_fns::<Colour>(write_if_neq, default_remove::<Colour>);
    };
    let mut server = Server::new(game);
    let unit = server.world().spawn((Unit(1), Health(0), Colour(7))).id();
    server.run(30);
    server.world().entity_mut(unit).insert((Burning, Health(5)));
    server.run(30);
    let mut app = viewer_in(Mode::StayConnected, game, server.demo());
    // `Name` is a replicated type, but this one is the client's own.
    app.add_observer(|add: On<Add, Health>, mut commands: Commands| {
        commands.entity(add.entity).insert(Name::new("own")).with_child(Label);
    });
    for tick in [50, 5, 45, 25, 35, 22] {
        send(&mut app, PlaybackCommand::Seek(tick));
        let mut units = app.world_mut().query::<(&Health, &Colour, Has<Burning>, &Name)>();
        let (health, colour, is_burning, _) = units.single(app.world()).unwrap();
        assert_eq!((health.0, colour.0, is_burning), if tick < 30 { (0, 7, false) } else { (5, 7, true) });
        assert_eq!(all::<Label>(&mut app).len(), 1);
    }
}

/// What has been logged at `INFO` or above, by thread.
static LOGGED: Mutex<Vec<(ThreadId, String)>> = Mutex::new(Vec::new());

struct Listener;

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event, _: Context<S>) {
        LOGGED.lock().unwrap().push((thread::current().id(), format!("{event:?}")));
    }
}

fn logged_by(work: impl FnOnce()) -> Vec<String> {
    static LISTEN: Once = Once::new();
    LISTEN.call_once(|| {
        let custom_layer = |_: &mut App| Some(Listener.boxed());
        let fmt_layer = |_: &mut App| Some(bevy::log::tracing_subscriber::layer::Identity::new().boxed());
        App::new().add_plugins(LogPlugin { level: Level::INFO, custom_layer, fmt_layer, ..default() });
    });
    let take = || LOGGED.lock().unwrap().extract_if(.., |it| it.0 == thread::current().id()).map(|it| it.1).collect();
    let _: Vec<_> = take();
    work();
    take()
}

#[test]
fn dragging_the_timeline_logs_nothing() {
    assert_eq!(logged_by(|| warn!("heard")).len(), 1);
    let (random, sockets) = (record(70).0, board::record(true).0);
    for mode in MODES {
        for mut app in [viewer_in(mode, protocol, random.clone()), viewer_in(mode, board::board, sockets.clone())] {
            // The log is read by thread.
            for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
                schedule.set_executor(SingleThreadedExecutor::new());
            }
            let drag =
                || shuffled(70).into_iter().take(25).for_each(|it| send(&mut app, PlaybackCommand::Seek(it as u64)));
            assert_eq!(logged_by(drag), [""; 0], "{mode:?}");
        }
    }
}
