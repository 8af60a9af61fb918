//! What the game notices of the virtual clients, and what they are shown.

use bevy::{prelude::*, state::app::StatesPlugin, time::TimePlugin};
use bevy_replicon::{
    prelude::*,
    server::visibility::{client_visibility::ClientVisibility, registry::FilterRegistry},
    shared::replication::registry::ReplicationRegistry,
};
use bevy_tickreel::prelude::*;
use bevy_tickreel_replicon::{RepliconRecordPlugin, VirtualClient};
use serde::{Deserialize, Serialize};

use crate::{
    apps::{KEYFRAME_TICKS, Server, TICK, Warnings, all, collect_warnings, frame, send, viewer},
    game::{Health, Unit, play, protocol},
};

#[derive(Resource, Default)]
struct Noticed(Vec<String>);

/// Notes every way in which a game meets its clients.
fn lobby(app: &mut App) {
    fn count(clients: Query<(), Or<(With<ConnectedClient>, With<AuthorizedClient>)>>, mut noticed: ResMut<Noticed>) {
        if !clients.is_empty() {
            noticed.0.push("queried".into());
        }
    }
    app.replicate::<Unit>().init_resource::<Noticed>().add_plugins(collect_warnings);
    app.add_systems(Update, count).add_systems(PostUpdate, count.in_set(ServerSystems::IncrementTick));
    // This one runs while replicon sends.
    app.configure_sets(PostUpdate, Sending.in_set(ServerSystems::Send)).add_systems(PostUpdate, count.in_set(Sending));
    app.add_observer(
        |_: On<Add, AuthorizedClient>,
         all: Query<&ConnectedClient>,
         mut seats: Local<u8>,
         mut noticed: ResMut<Noticed>| {
            *seats += 1;
            noticed.0.push(format!("seated {} of {}", *seats, all.iter().count()));
        },
    );
    app.add_observer(|_: On<Insert, ConnectedClient>, mut noticed: ResMut<Noticed>| noticed.0.push("came".into()));
    app.add_observer(|_: On<Remove, ConnectedClient>, mut noticed: ResMut<Noticed>| noticed.0.push("left".into()));
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Sending;

fn noticed(server: &mut Server) -> Vec<String> {
    std::mem::take(&mut server.world().resource_mut::<Noticed>().0)
}

fn warnings(server: &mut Server) -> Vec<String> {
    std::mem::take(&mut server.world().resource_mut::<Warnings>().0)
}

#[test]
fn the_game_meets_its_real_clients_and_no_others() {
    let mut server = Server::new(lobby);
    server.world().spawn(Unit(1));
    for seat in 1..=2 {
        server.run(2 * KEYFRAME_TICKS);
        assert_eq!(noticed(&mut server), [""; 0]);
        server.world().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient)).despawn();
        assert_eq!(noticed(&mut server), [format!("seated {seat} of 1"), "came".into(), "left".into()]);
    }
    for state in [ServerState::Stopped, ServerState::Running] {
        server.set(state);
        server.run(3);
    }
    server.world().spawn(Unit(2));
    server.run(1);
    let mut app = viewer(|app: &mut App| _ = app.replicate::<Unit>(), server.demo());
    server.run(1);
    assert_eq!((noticed(&mut server), warnings(&mut server)), (vec![], vec![]));
    for (tick, units) in [(70, 1), (86, 2), (5, 1)] {
        send(&mut app, PlaybackCommand::Seek(tick));
        assert_eq!(all::<Unit>(&mut app).len(), units);
    }
}

#[test]
fn what_a_game_requires_of_its_clients_makes_no_player() {
    #[derive(Component, Default)]
    #[require(Replicated)]
    struct Player;
    let mut app = App::new();
    let replicon = RepliconPlugins.set(RepliconSharedPlugin { auth_method: AuthMethod::None });
    app.add_plugins((
        TimePlugin,
        StatesPlugin,
        replicon,
        RecordPlugin::default(),
        RepliconRecordPlugin::default(),
        lobby,
    ));
    app.register_required_components::<ConnectedClient, Player>().insert_resource(Time::<Fixed>::from_duration(TICK));
    app.add_observer(|_: On<Add, Player>, mut noticed: ResMut<Noticed>| noticed.0.push("player".into()));
    app.finish();
    app.cleanup();
    let mut server = Server { app, memory: default() };
    server.set(ServerState::Running);
    server.start();
    server.run(2 * KEYFRAME_TICKS);
    assert_eq!((noticed(&mut server), all::<VirtualClient>(&mut server.app).is_empty()), (vec![], false));
    assert!(server.demo().records().all(|record| record.unwrap().channel().name() != "replicon-updates"));
}

#[test]
fn a_game_that_guards_against_them_still_meets_them_and_one_that_seats_them_is_warned() {
    for is_guarded in [true, false] {
        let seat = move |add: On<Add, AuthorizedClient>, marked: Query<&VirtualClient>, mut commands: Commands| {
            if is_guarded && marked.contains(add.entity) {
                commands.entity(add.entity).insert(Health(1));
            } else {
                commands.entity(add.entity).insert(Unit(1));
            }
        };
        let mut server = Server::new(move |app: &mut App| _ = app.add_plugins(collect_warnings).add_observer(seat));
        server.run(KEYFRAME_TICKS + 5);
        assert_eq!(all::<Health>(&mut server.app).len(), usize::from(is_guarded));
        let warnings = warnings(&mut server);
        assert_eq!(warnings.len(), usize::from(!is_guarded));
        assert!(warnings.iter().all(|text| text.starts_with("the game has made a player of")));
    }
}

#[test]
fn hidden_clients_change_nothing_for_a_real_client_and_record_a_change_once() {
    let traffic = |is_recording: bool| {
        let game = |app: &mut App| _ = app.add_plugins(protocol).add_systems(FixedUpdate, play);
        let mut server = Server::idle_with(game, RepliconRecordPlugin::default().with_hidden_clients(true));
        if is_recording {
            server.start();
        }
        frame(&mut server.app, 0);
        server.world().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient));
        server.run(50);
        Vec::from_iter(server.world().resource_mut::<ServerMessages>().drain_sent())
    };
    assert!(traffic(true).len() > 50 && traffic(true) == traffic(false));

    let mut server = Server::new(|app: &mut App| _ = app.replicate::<Health>());
    let unit = server.world().spawn((Replicated, Health(0))).id();
    for _ in 0..20 {
        server.run(3);
        server.world().get_mut::<Health>(unit).unwrap().0 += 1;
    }
    server.run(3);
    let records = server.demo().records().map(Result::unwrap);
    assert_eq!(records.filter(|it| it.channel().name() == "replicon-mutations" && !it.is_keyframe()).count(), 20);
}

/// Hides an entity from every client of another team.
#[derive(Component, PartialEq, Serialize, Deserialize)]
#[component(immutable)]
struct Team(u8);

impl VisibilityFilter for Team {
    type ClientComponent = Self;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, team: Option<&Self>) -> bool {
        team == Some(self)
    }
}

#[test]
fn one_call_shows_the_spectator_everything_and_without_it_a_blind_one_is_warned_of() {
    let game =
        |app: &mut App| _ = app.replicate::<Unit>().add_visibility_filter::<Team>().add_plugins(collect_warnings);
    for (sees_everything, is_hidden) in [(true, true), (true, false), (false, true)] {
        let plugin = RepliconRecordPlugin::default().with_hidden_clients(is_hidden);
        let mut server = Server::idle_with(game, if sees_everything { plugin.see_everything() } else { plugin });
        server.world().spawn((Unit(0), Team(0)));
        server.start();
        frame(&mut server.app, 0);
        server.run(10);
        server.world().spawn((Unit(1), Team(1)));
        server.run(2 * KEYFRAME_TICKS);
        let warnings = warnings(&mut server);
        assert_eq!(warnings.len(), usize::from(!sees_everything));
        assert!(warnings.iter().all(|text| text.contains("see_everything")));
        let mut app = viewer(game, server.demo());
        for (tick, units) in [(5, 1), (15, 2), (45, 2)] {
            send(&mut app, PlaybackCommand::Seek(tick));
            assert_eq!(all::<Unit>(&mut app).len(), if sees_everything { units } else { 0 });
        }
    }
}

#[test]
fn what_a_game_hides_from_all_its_clients_stays_out_of_the_demo_or_is_warned_of() {
    let game = |app: &mut App| {
        let bit = app.world_mut().resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let hide = move |clients: Query<&mut ClientVisibility, With<AuthorizedClient>>,
                         secrets: Query<Entity, With<Health>>| {
            for mut client in clients {
                secrets.iter().for_each(|secret| client.set(secret, bit, false));
            }
        };
        app.replicate::<Unit>().add_plugins(collect_warnings).add_systems(Update, hide);
    };
    let default = RepliconRecordPlugin::default;
    for (plugin, is_warned, has_secret) in [
        (default(), false, false),
        (default().with_hidden_clients(true), true, true),
        (default().with_hidden_clients(true).with_audience("staff"), false, true),
        (default().see_everything(), false, true),
    ] {
        let mut server = Server::new_with(game, plugin);
        server.world().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient));
        server.world().spawn(Unit(0));
        server.run(2 * KEYFRAME_TICKS);
        assert_eq!(warnings(&mut server), [""; 0]);
        server.world().spawn((Unit(1), Health(1)));
        server.run(2 * KEYFRAME_TICKS);
        let warnings = warnings(&mut server);
        assert_eq!(warnings.len(), usize::from(is_warned));
        assert!(warnings.iter().all(|text| text.contains("hides from every real client")));
        let mut app = viewer(game, server.demo());
        send(&mut app, PlaybackCommand::Seek(u64::MAX));
        assert_eq!(all::<Unit>(&mut app).len(), 1 + usize::from(has_secret));
    }
}

#[test]
fn a_recording_without_a_running_server_gets_one_warning() {
    // Long enough for the warning to come by itself, and so short that only the recording's end can bring it.
    for (ticks, is_warned_early) in [(200, true), (5, false)] {
        let mut server = Server::idle(collect_warnings);
        server.set(ServerState::Stopped);
        server.start();
        server.run(ticks);
        assert_eq!(server.world().resource::<Warnings>().0.len(), usize::from(is_warned_early));
        server.demo();
        server.run(1);
        let warnings = warnings(&mut server);
        assert!(warnings.len() == 1 && warnings[0].starts_with("replicon's server is not running"), "{warnings:?}");
    }
}
