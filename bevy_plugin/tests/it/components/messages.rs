//! Tapped messages and events.

use bevy::ecs::entity::MapEntities;

use super::*;

#[derive(Message, Serialize, Deserialize)]
struct Shot {
    tick: u64,
}

#[derive(Event, Serialize, Deserialize)]
struct Bang(u64);

#[derive(Message, MapEntities, Serialize, Deserialize)]
struct Said(#[entities] Entity);

#[derive(EntityEvent, MapEntities, Serialize, Deserialize)]
#[entity_event(propagate, auto_propagate)]
struct Hit {
    #[entities]
    entity: Entity,
}

/// What came, with the tick on which it did.
#[derive(Resource, Default)]
struct Heard(Vec<(&'static str, u64, u64)>);

fn shots(app: &mut App) {
    let hear = |mut shots: MessageReader<Shot>, playback: Res<Playback>, mut heard: ResMut<Heard>| {
        heard.0.extend(shots.read().map(|shot| ("shot", shot.tick, playback.tick().unwrap())));
    };
    app.record_message::<Shot>("shot").record_event::<Bang>("bang").init_resource::<Heard>();
    app.add_systems(PlaybackTick, hear).add_observer(
        |bang: On<Bang>, playback: If<Res<Playback>>, mut heard: ResMut<Heard>| {
            heard.0.push(("bang", bang.0, playback.tick().unwrap()));
        },
    );
}

fn volley() -> Demo {
    let mut server = Server::new(shots);
    for tick in 0..40 {
        server.tick(move |world| {
            world.write_message(Shot { tick });
            world.trigger(Bang(tick));
        });
    }
    server.demo()
}

fn heard(app: &mut App) -> Vec<(&'static str, u64, u64)> {
    std::mem::take(&mut app.world_mut().resource_mut::<Heard>().0)
}

fn on_time(ticks: std::ops::Range<u64>) -> Vec<(&'static str, u64, u64)> {
    ticks.flat_map(|tick| [("bang", tick, tick), ("shot", tick, tick)]).collect()
}

#[test]
fn each_comes_typed_on_its_tick_at_any_speed_and_is_readable() {
    let demo = volley();
    assert_eq!(lines(&demo, "shot")[3], r#"3 {"tick":3}"#);
    assert_eq!(demo.keyframe_ticks().count(), 0, "messages alone are no state");
    for speed in [0.25, 1.0, 8.0] {
        let mut app = viewer(shots, demo.clone());
        send(&mut app, PlaybackCommand::SetSpeed(speed));
        (0..160).for_each(|_| frame(&mut app, TICK));
        assert_eq!(heard(&mut app), on_time(0..40), "at {speed}x");
    }
}

#[test]
fn none_leaks_out_of_a_seek_nor_is_one_from_before_it_read_after_it() {
    let mut app = viewer(shots, volley());
    heard(&mut app);
    for tick in [30, 10, 13] {
        let mut late_reader = app.world().resource::<Messages<Shot>>().get_cursor();
        seek(&mut app, tick);
        assert_eq!(late_reader.read(app.world().resource()).count(), 0);
        frame(&mut app, TICK);
        assert_eq!(heard(&mut app), on_time(tick + 1..tick + 2));
    }
}

#[test]
fn one_that_asks_for_it_comes_in_a_seek_with_the_entity_that_the_seek_arrives_at() {
    #[derive(Resource, Default)]
    struct Speakers(Vec<(u64, Entity)>);
    let types = |app: &mut App| {
        app.record_mapped_message::<Said>(RecordAs::new("said").also_in_seeks()).init_resource::<Speakers>();
        app.add_systems(
            PlaybackTick,
            |mut said: MessageReader<Said>, playback: Res<Playback>, mut all: ResMut<Speakers>| {
                all.0.extend(said.read().map(|said| (playback.tick().unwrap(), said.0)));
            },
        );
    };
    let mut server = Server::new(types);
    server.idle(6);
    let [stayer, leaver] = [0, 1].map(|_| server.world().spawn(Recorded).id());
    server.tick(move |world| _ = world.write_message(Said(stayer)));
    server.tick(move |world| _ = world.write_message(Said(leaver)));
    server.tick(move |world| _ = world.despawn(leaver));
    server.idle(1);
    let mut app = viewer(types, server.demo());
    seek(&mut app, 9);
    let [(6, first), (7, second)] = app.world().resource::<Speakers>().0[..] else { panic!("not on their ticks") };
    assert_eq!(Some(first), played(&app, stayer));
    assert!(app.world().get_entity(second).is_err());
}

#[test]
fn an_entity_event_propagates_once_and_still_finds_an_entity_that_goes_on_its_tick() {
    #[derive(Resource, Default)]
    struct Struck(Vec<Health>);
    let types = |app: &mut App| {
        app.add_plugins(health_and_target).record_mapped_event::<Hit>("hit").init_resource::<Struck>();
        app.add_observer(|hit: On<Hit>, health: Query<&Health>, mut struck: ResMut<Struck>| {
            struck.0.extend(health.get(hit.entity).ok());
        });
    };
    let mut server = Server::new(types);
    let tank = server.world().spawn((Recorded, Health(1))).id();
    let turret = server.world().spawn((Recorded, Health(2), ChildOf(tank))).id();
    server.idle(1);
    server.tick(move |world| {
        world.trigger(Hit { entity: turret });
        world.despawn(tank);
    });
    let mut app = viewer(types, server.demo());
    frame(&mut app, TICK);
    assert_eq!(app.world().resource::<Struck>().0, [Health(2), Health(1)]);
    assert_eq!(played(&app, turret), None);
}

#[test]
fn those_of_frames_without_a_tick_go_on_the_next_and_the_last_are_saved_on_exit() {
    let mut server = Server::new(shots);
    server.idle(1);
    server.world().write_message(Shot { tick: 1 });
    (0..5).for_each(|_| frame(&mut server.app, Duration::ZERO));
    server.idle(1);
    server.world().write_message(Shot { tick: 2 });
    server.world().write_message(AppExit::Success);
    frame(&mut server.app, Duration::ZERO);
    let demo = Demo::from_source(server.memory.bytes("match.reel")).unwrap();
    assert_eq!(lines(&demo, "shot"), [r#"1 {"tick":1}"#, r#"1 {"tick":2}"#]);
}
