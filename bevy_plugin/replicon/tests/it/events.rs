//! Server messages and events.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_replicon::prelude::*;
use bevy_tickreel::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    apps::{KEYFRAME_TICKS, Server, frame, send, viewer},
    game::Unit,
};

#[derive(Message, Serialize, Deserialize)]
struct Shot(u64);

#[derive(Message, Serialize, Deserialize)]
struct Notice(u64);

#[derive(Event, MapEntities, Serialize, Deserialize)]
struct Born(#[entities] Entity);

/// What came and the tick that it names, with the tick on which it did.
#[derive(Resource, Default)]
struct Heard(Vec<(&'static str, u64, u64)>);

fn protocol(app: &mut App) {
    app.replicate::<Unit>()
        .add_mapped_server_event::<Born>(Channel::Ordered)
        .add_server_message::<Shot>(Channel::Ordered);
    app.add_server_message::<Notice>(Channel::Unreliable).make_message_independent::<Notice>();
}

fn listening(app: &mut App) {
    fn hear(
        mut shots: MessageReader<Shot>,
        mut notices: MessageReader<Notice>,
        now: Res<Playback>,
        mut heard: ResMut<Heard>,
    ) {
        let all = shots.read().map(|shot| ("shot", shot.0)).chain(notices.read().map(|notice| ("notice", notice.0)));
        heard.0.extend(all.map(|(what, tick)| (what, tick, now.tick().unwrap())));
    }
    app.add_plugins(protocol).init_resource::<Heard>().add_systems(PlaybackTick, hear);
    app.add_observer(|born: On<Born>, units: Query<&Unit>, now: Res<Playback>, mut heard: ResMut<Heard>| {
        heard.0.push(("born", units.get(born.0).unwrap().0, now.tick().unwrap()));
    });
}

fn to_all<T>(message: T) -> ToClients<T> {
    ToClients { targets: SendTargets::All, message }
}

fn heard(app: &mut App) -> Vec<(&'static str, u64, u64)> {
    std::mem::take(&mut app.world_mut().resource_mut::<Heard>().0)
}

#[test]
fn each_comes_on_its_tick_at_any_speed_and_none_in_a_seek() {
    let mut server = Server::new(protocol);
    for tick in 0..50 {
        // It lives for one tick, so its event must be mapped before the next is played.
        let unit = server.world().spawn(Unit(tick)).id();
        server.world().server_trigger(to_all(Born(unit)));
        server.world().write_message(to_all(Shot(tick)));
        server.run(1);
        server.world().despawn(unit);
        // An independent one is sent at once, in a frame without a tick.
        server.world().write_message(to_all(Notice(tick)));
        frame(&mut server.app, 0);
    }
    let demo = server.demo();
    let on_time = |ticks: std::ops::Range<u64>| -> Vec<_> {
        ticks.flat_map(|tick| ["born", "shot", "notice"].map(|what| (what, tick, tick))).collect()
    };
    for speed in [1.0, 8.0] {
        let mut app = viewer(listening, demo.clone());
        send(&mut app, PlaybackCommand::SetSpeed(speed));
        (0..50).for_each(|_| frame(&mut app, 1));
        assert_eq!(heard(&mut app), on_time(0..50), "at {speed}x");
    }
    let mut app = viewer(listening, demo);
    for tick in [44, 10, 13] {
        send(&mut app, PlaybackCommand::Seek(tick));
        frame(&mut app, 1);
        assert_eq!(heard(&mut app), on_time(tick + 1..tick + 2));
    }
}

#[test]
fn one_is_not_held_back_after_a_seek_into_a_world_that_has_emptied() {
    let mut server = Server::new(protocol);
    let unit = server.world().spawn(Unit(0)).id();
    server.run(2);
    server.world().despawn(unit);
    server.run(2 * KEYFRAME_TICKS);
    server.world().write_message(to_all(Shot(42)));
    server.run(1);
    let mut app = viewer(listening, server.demo());
    send(&mut app, PlaybackCommand::Seek(41));
    frame(&mut app, 1);
    assert_eq!(heard(&mut app), [("shot", 42, 42)]);
}
