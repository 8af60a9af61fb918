//! The playable client, against a server on loopback that the check ticks by hand.

use std::path::Path;

use arena::{Angle, Member, Player, Settings, TICK_HZ, TrueState, replay_defaults};
use arena_net::{DedicatedPlugin, Live, Me, connect, listen};
use arena_viewer::{ArenaClientPlugin, View};
use bevy::{
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{HostPlugin, recorder::TickRate};
use bevy_tickreel_replicon::RepliconSendTickPlugin;
use tickreel_suite::wait_until;

use crate::{
    Check, checks,
    demos::Folder,
    viewer::{SIZE, Viewer, move_to},
};

pub const CHECKS: &[Check<Viewer>] = checks![a_player_walks_aims_fires_and_sees_a_killcam];

pub fn build(app: &mut App, _: &Folder) {
    let world = app.add_plugins(ArenaClientPlugin("Ada".into())).world_mut();
    world.query::<&mut Window>().single_mut(world).unwrap().resolution = SIZE.into();
}

/// Runs so many ticks for each of the client's frames, until `done` with her player and whether she has fired.
pub fn play_until(
    server: &mut App,
    viewer: &Viewer,
    what: &str,
    ticks: usize,
    mut done: impl FnMut(Option<Player>, bool) -> bool,
) {
    wait_until(what, || {
        (0..ticks).for_each(|_| server.update());
        let state = server.world_mut().run_system_cached(|state: TrueState| state.read()).unwrap();
        let me = viewer.ask(|world| world.get_resource::<Me>().map(|me| me.0));
        let has_fired = state.field.projectiles.values().any(|shot| Some(shot.owner) == me);
        done(me.map(|me| state.field.players[&me]), has_fired)
    });
}

/// Starts a server that records into `folder`, and has the client connect to it.
pub fn serve(viewer: &Viewer, folder: &Path) -> App {
    let (settings, mut server) = (Settings::default(), App::new());
    let config = replay_defaults().set("dir", folder).set("min_free_mib", "0");
    server.add_plugins((
        TimePlugin,
        StatesPlugin,
        DedicatedPlugin(settings),
        RepliconSendTickPlugin,
        HostPlugin::new(settings.header()).with_config(config),
    ));
    server.insert_resource(TimeUpdateStrategy::ManualDuration(TickRate::hz(TICK_HZ).duration_of(1)));
    server.finish();
    let address = listen(server.world_mut(), "127.0.0.1:0".parse().unwrap()).unwrap();
    viewer.ask(move |world| connect(world, address).unwrap());
    server
}

fn a_player_walks_aims_fires_and_sees_a_killcam(viewer: &Viewer) {
    let folder = tempfile::tempdir().unwrap();
    let mut server = serve(viewer, folder.path());
    viewer.until_text("banner", "CONNECTING");

    let mut start = IVec2::ZERO;
    play_until(&mut server, viewer, "she has joined", 1, |me, _| me.inspect(|me| start = me.pose.position).is_some());
    viewer.until_text("banner", "WASD");

    let above = viewer.ask(|world| {
        let me = world.resource::<Live>().0.player(world.resource::<Me>().0).unwrap();
        world.resource::<View>().to_window(me.position_at(1.0)) - Vec2::Y * 40.0
    });
    viewer.input(&format!("{} mousedown 1", move_to(above)));
    let is_up = |me: Player| me.pose.aim.turn_to(Angle::of(Vec2::Y)).abs() < Angle::steps_in(5);
    play_until(&mut server, viewer, "she fires upwards", 1, |me, has_fired| has_fired && me.is_some_and(is_up));
    viewer.input("mouseup 1 keydown d");
    play_until(&mut server, viewer, "she has walked to the right", 4, |me, _| {
        me.is_some_and(|me| me.pose.position.x > start.x + 500)
    });
    viewer.input("keyup d");
    // Into the open, at the enemy's end.
    let world = server.world_mut();
    let mut players = world.query::<(&Member, &mut Player)>();
    players.iter_mut(world).find(|(member, _)| member.name == "Ada").unwrap().1.pose.position = -start;
    play_until(&mut server, viewer, "she is killed", 16, |me, _| me.is_some_and(|me| !me.is_alive()));

    play_until(&mut server, viewer, "the killcam plays", 2, |_, _| {
        viewer.look().text("banner").starts_with("KILLCAM|Killed by ")
    });
    let (me, followed) = viewer.ask(|world| (world.resource::<Me>().0, world.resource::<View>().following()));
    assert!(followed.is_some_and(|killer| killer != me));
    let first = viewer.pass(0).tick();
    assert_eq!(viewer.pass(500).tick(), first + u64::from(TICK_HZ) / 2);
    play_until(&mut server, viewer, "she is back", 16, |_, _| {
        viewer.ask(move |world| world.resource::<View>().following() == Some(me))
    });

    server.world_mut().write_message(AppExit::Success);
    server.update();
    viewer.until_text("banner", "DISCONNECTED");
}
