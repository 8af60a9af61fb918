//! A client's marks land on the ticks of the server's demo that have the state which the client showed.

use std::{path::Path, time::Duration};

use arena::{MatchState, Replay, ReplayPlugin, Settings, Tick, TrueState};
use arena_net::{Live, Me, connect};
use bevy::{ecs::resource::IsResource, prelude::*};
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{RenetClient, netcode::NetcodeClientTransport};
use bevy_tickreel::{
    AdvanceRecording, RecordSystems,
    client::{ClientRecordPlugin, ReportBug},
    player::Demo,
    prelude::*,
};
use bevy_tickreel_replicon::{RepliconReceiveTickPlugin, RepliconSendTickPlugin};
use tickreel_review::client::{ClientRecording, LineKind};
use tickreel_suite::wait_until;

use crate::lan::{Lan, app, frame, public};

/// The game's own count of ticks. It starts far from replicon's and the arena's, so that mixing them up would show.
#[derive(Resource)]
struct Counter(u64);

fn counting_server(app: &mut App) {
    let advance = |mut counter: ResMut<Counter>, mut commands: Commands| {
        commands.queue(AdvanceRecording(counter.0));
        counter.0 += 1;
    };
    app.add_plugins((RecordPlugin::with_game_ticks(), RepliconSendTickPlugin))
        .insert_resource(Counter(5000))
        .add_systems(FixedFirst, advance.in_set(RecordSystems::Advance));
}

/// Plays some frames of one to three ticks each, and gives the state that the client then shows.
fn play(lan: &mut Lan) -> MatchState {
    let mut state = MatchState::default();
    for ticks in [1, 1, 3, 1, 2, 1, 1, 1] {
        frame(&mut lan.server, ticks);
        state = public(lan.server.world_mut().run_system_cached(|state: TrueState| state.read()).unwrap());
        let tick = lan.server.world().resource::<Tick>().0 - 1;
        frame(&mut lan.clients[0], ticks);
        wait_until("the client has the server's state", || {
            frame(&mut lan.clients[0], 0);
            let Live(live) = lan.clients[0].world().resource();
            live.tick == Some(tick) && public(live.state.clone()) == state
        });
    }
    state
}

fn mark(lan: &mut Lan, note: &'static str) -> (&'static str, MatchState) {
    let shown = play(lan);
    lan.clients[0].world_mut().trigger(ReportBug::new(note));
    frame(&mut lan.clients[0], 0);
    (note, shown)
}

fn reconnect(lan: &mut Lan) {
    let (server, client) = (&mut lan.server, &mut lan.clients[0]);
    let guests = |server: &mut App| {
        server.world_mut().query_filtered::<(), With<AuthorizedClient>>().iter(server.world()).count()
    };
    client.world_mut().resource_mut::<NetcodeClientTransport>().disconnect();
    wait_until("both sides know that the client has left", || {
        frame(client, 0);
        frame(server, 0);
        guests(server) == 0 && *client.world().resource::<State<ClientState>>() == ClientState::Disconnected
    });
    let world = client.world_mut();
    world.remove_resource::<RenetClient>();
    world.remove_resource::<Me>();
    // Replicon leaves its entities to the game. Those of replicated resources would keep the new connection's out.
    for stale in world.query_filtered::<Entity, With<Remote>>().iter(world).collect::<Vec<_>>() {
        world.entity_mut(stale).remove::<IsResource>();
        world.despawn(stale);
    }
    // The match goes on without the client.
    (0..20).for_each(|_| frame(server, 1));
    frame(client, 20);
    connect(client.world_mut(), lan.address).unwrap();
    wait_until("the client is let in again", || {
        frame(client, 0);
        frame(server, 0);
        guests(server) == 1
    });
}

fn state_at(demo: &Demo, tick: u64) -> MatchState {
    let mut viewer = app((PlaybackPlugin::default().with_frame_budget(Duration::MAX), ReplayPlugin));
    PlaybackCommand::Load(demo.clone()).apply(viewer.world_mut());
    PlaybackCommand::Seek(tick).apply(viewer.world_mut());
    frame(&mut viewer, 0);
    public(viewer.world().resource::<Replay>().state.clone())
}

fn only_report(folder: &Path) -> ClientRecording {
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 1, "{paths:?}");
    ClientRecording::read(&Demo::open_file(&paths[0]).unwrap()).unwrap()
}

#[test]
fn a_mark_lands_on_the_shown_tick_also_after_a_reconnect_a_map_change_with_restarted_ticks_and_a_new_recording() {
    let (folder, header) = (tempfile::tempdir().unwrap(), Settings::default().header());
    let recording = ClientRecordPlugin::new(header.clone(), folder.path()).without_log();
    let mut lan = Lan::with(6, true, counting_server);
    lan.join("Ada", move |app: &mut App| _ = app.add_plugins((recording.clone(), RepliconReceiveTickPlugin)));

    let mut marks = vec![mark(&mut lan, "at first")];
    reconnect(&mut lan);
    marks.push(mark(&mut lan, "after reconnecting"));
    play(&mut lan);

    let mut server_recording = lan.server.world_mut().resource_mut::<Recording>();
    server_recording.host_mut().change_map("second");
    server_recording.recorder_mut().unwrap().restart_ticks();
    lan.server.insert_resource(Counter(0));
    marks.push(mark(&mut lan, "on the second map"));
    play(&mut lan);

    lan.server.world_mut().resource_mut::<Recording>().host_mut().begin(header);
    marks.push(mark(&mut lan, "in a new recording"));
    play(&mut lan);
    lan.clients[0].world_mut().write_message(AppExit::Success);
    frame(&mut lan.clients[0], 0);

    let (report, demos) = (only_report(folder.path()), lan.demos());
    assert_eq!((report.spans().len(), demos.len()), (2, 3));
    let mut ticks = Vec::new();
    for (note, shown) in marks {
        let placed = demos.iter().flat_map(|demo| {
            let lines = report.beside(demo).unwrap().lines.into_iter();
            lines.filter(|line| line.kind == LineKind::Mark && line.text.contains(note)).map(move |line| (demo, line))
        });
        let [(demo, line)] = &placed.collect::<Vec<_>>()[..] else { panic!("{note:?} is not in exactly one match") };
        let is_shown = [line.tick - 1, line.tick, line.tick + 1].map(|tick| state_at(demo, tick) == shown);
        assert_eq!((is_shown, line.unheard), ([false, true, false], None), "{note}");
        ticks.push(line.tick);
    }
    // The second map goes on from the first map's ticks, although the game counts from 0 there, as the new recording does.
    assert!(5000 < ticks[0] && ticks[..3].is_sorted() && ticks[3] < 100, "{ticks:?}");
}
