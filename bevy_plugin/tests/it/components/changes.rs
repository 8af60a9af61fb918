//! A change plays as the server made it: in place, by insertion, or just before a despawn.

use bevy::ecs::entity::MapEntities;
use bevy_tickreel::AdvanceRecording;

use super::*;

/// What the game's observers have seen.
#[derive(Resource, Default)]
struct Seen(Vec<String>);

fn take_seen(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Seen>().0)
}

fn watching_inserts(app: &mut App) {
    app.add_plugins(health_and_target).init_resource::<Seen>().add_observer(
        |inserted: On<Insert, Health>, health: Query<&Health>, mut seen: ResMut<Seen>| {
            seen.0.push(format!("{:?}", health.get(inserted.entity).unwrap()));
        },
    );
}

#[test]
fn a_change_in_place_is_never_an_insert() {
    let mut server = Server::new(watching_inserts);
    let entity = server.world().spawn((Recorded, Health(0))).id();
    (0..20).for_each(|tick| server.tick(move |world| world.get_mut::<Health>(entity).unwrap().0 = tick));
    let mut app = viewer(watching_inserts, server.demo());
    frame(&mut app, 12 * TICK);
    assert_eq!(value_of(&app, entity), Some(Health(12)));
    for tick in [3, 19, 7] {
        seek(&mut app, tick);
        assert_eq!(value_of(&app, entity), Some(Health(tick as u32)));
    }
    assert_eq!(take_seen(&mut app), ["Health(0)"]);
}

#[test]
fn a_change_that_the_server_made_by_inserting_is_an_insert_in_play_and_in_a_seek() {
    let mut server = Server::new(watching_inserts);
    let entity = server.world().spawn((Recorded, Health(1))).id();
    server.idle(1);
    server.tick(move |world| world.get_mut::<Health>(entity).unwrap().0 = 2);
    server.tick(move |world| _ = world.entity_mut(entity).insert(Health(3)));
    server.idle(20);
    let demo = server.demo();
    let mut app = viewer(watching_inserts, demo.clone());
    frame(&mut app, 4 * TICK);
    assert_eq!(take_seen(&mut app), ["Health(1)", "Health(3)"]);

    // This seek never passes the tick of the insert.
    let mut app = viewer(watching_inserts, demo);
    seek(&mut app, 17);
    seek(&mut app, 12);
    assert_eq!(take_seen(&mut app), ["Health(1)", "Health(3)"]);
}

#[test]
fn a_seek_changes_only_what_differs_and_undoes_what_the_viewer_has_changed() {
    #[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
    struct Round(u32);
    let types = |app: &mut App| _ = app.add_plugins(health_and_target).record_resource::<Round>("round");
    let mut server = Server::new(types);
    let [still, meddled, moving] = [1, 2, 3].map(|health| server.world().spawn((Recorded, Health(health))).id());
    server.world().entity_mut(still).insert(Target(moving));
    server.world().insert_resource(Round(1));
    (0..20).for_each(|tick| server.tick(move |world| world.get_mut::<Health>(moving).unwrap().0 = tick));
    let mut app = viewer(types, server.demo());
    let [still, meddled, moving] = [still, meddled, moving].map(|entity| played(&app, entity).unwrap());
    app.world_mut().get_mut::<Health>(meddled).unwrap().0 = 99;
    let before = app.world_mut().increment_change_tick();
    seek(&mut app, 17);

    let world = app.world();
    let is_changed =
        |changed: bevy::ecs::change_detection::Tick| changed.is_newer_than(before, world.read_change_tick());
    let health_changed = |entity: Entity| is_changed(world.entity(entity).get_ref::<Health>().unwrap().last_changed());
    assert_eq!([still, meddled, moving].map(health_changed), [false, true, true]);
    assert!(!is_changed(world.entity(still).get_ref::<Target>().unwrap().last_changed()));
    assert!(!is_changed(world.resource_ref::<Round>().last_changed()));
    assert_eq!(world.get(meddled), Some(&Health(2)));

    app.world_mut().resource_mut::<Round>().0 = 99;
    seek(&mut app, 18);
    assert_eq!(app.world().resource::<Round>(), &Round(1));
}

#[test]
#[cfg(feature = "in_place")]
fn skipped_fields_outlast_changes_and_seeks() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Unit {
        health: u32,
        #[entities]
        target: Entity,
        #[serde(skip)]
        bar: u32,
    }
    #[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
    struct Clock {
        ticks: u32,
        #[serde(skip)]
        shown: u32,
    }
    let types = |app: &mut App| _ = app.record_component::<Unit>("unit").record_resource::<Clock>("clock");
    let mut server = Server::new(types);
    let target = server.world().spawn(Recorded).id();
    let entity = server.world().spawn((Recorded, Unit { health: 0, target, bar: 0 })).id();
    for tick in 0..9 {
        server.tick(move |world| {
            world.get_mut::<Unit>(entity).unwrap().health = tick;
            world.insert_resource(Clock { ticks: tick, shown: 0 });
        });
    }
    let mut app = viewer(types, server.demo());
    let (local, target) = (played(&app, entity).unwrap(), played(&app, target).unwrap());
    app.world_mut().get_mut::<Unit>(local).unwrap().bar = 7;
    app.world_mut().resource_mut::<Clock>().shown = 7;
    frame(&mut app, 8 * TICK);
    assert_eq!(value_of(&app, entity), Some(Unit { health: 8, target, bar: 7 }));
    seek(&mut app, 2);
    assert_eq!(value_of(&app, entity), Some(Unit { health: 2, target, bar: 7 }));
    assert_eq!(app.world().resource::<Clock>(), &Clock { ticks: 2, shown: 7 });
}

#[test]
fn an_observer_sees_an_entitys_last_changes_before_its_despawn() {
    #[derive(EntityEvent, MapEntities, Serialize, Deserialize)]
    struct Killed(#[entities] Entity);
    let types = |app: &mut App| {
        app.add_plugins(health_and_target).record_component::<Name>("name").record_mapped_event::<Killed>("killed");
        app.init_resource::<Seen>().add_observer(
            |killed: On<Killed>, units: Query<(&Health, Option<&Name>, Has<Target>)>, mut seen: ResMut<Seen>| {
                let (health, name, has_target) = units.get(killed.0).unwrap();
                seen.0.push(format!("{health:?} {:?} {has_target}", name.map(Name::as_str)));
            },
        );
    };
    let kill = |world: &mut World, entity| {
        world.get_mut::<Health>(entity).unwrap().0 = 0;
        world.entity_mut(entity).insert(Name::new("corpse")).remove::<Target>();
        world.trigger(Killed(entity));
        world.despawn(entity);
    };
    let mut server = Server::new(types);
    let other = server.world().spawn(Recorded).id();
    let [first, second] = [0, 1].map(|_| server.world().spawn((Recorded, Health(100), Target(other))).id());
    server.idle(2);
    server.tick(move |world| kill(world, first));
    // Between two ticks, as `Update` would.
    kill(server.world(), second);
    server.idle(4);
    let on_server = take_seen(&mut server.app);
    assert_eq!(on_server, [r#"Health(0) Some("corpse") false"#; 2]);

    let mut app = viewer(types, server.demo());
    frame(&mut app, 5 * TICK);
    assert_eq!(take_seen(&mut app), on_server);
    assert_eq!([first, second].map(|entity| played(&app, entity)), [None, None]);
}

#[test]
fn an_earlier_demo_does_not_make_a_seek_insert() {
    let record = |inserts: bool| {
        let mut server = Server::new(watching_inserts);
        let entity = server.world().spawn((Recorded, Health(1))).id();
        server.idle(1);
        server.tick(move |world| {
            if inserts {
                world.entity_mut(entity).insert(Health(2));
            } else {
                world.get_mut::<Health>(entity).unwrap().0 = 2;
            }
        });
        server.demo()
    };
    let mut app = viewer(watching_inserts, record(true));
    seek(&mut app, 1);
    take_seen(&mut app);
    send(&mut app, PlaybackCommand::Load(record(false)));
    settle(&mut app);
    seek(&mut app, 1);
    assert_eq!(take_seen(&mut app), ["Health(1)"]);
}

#[test]
fn a_despawn_that_is_still_queued_when_a_tick_begins_is_recorded() {
    let mut app = app(RecordPlugin::with_game_ticks());
    let memory = Memory::default();
    let world = app.add_plugins(health_and_target).world_mut();
    world.resource_mut::<Recording>().start(game::builder(&memory).file("match.reel").start().unwrap());
    let entity = world.spawn((Recorded, Health(1))).id();
    AdvanceRecording(0).apply(world);
    world.commands().entity(entity).despawn();
    AdvanceRecording(1).apply(world);
    let demo = Server { app, memory }.demo();
    assert_eq!(lines(&demo, "entities"), [format!("0 [{}]", entity.to_bits())]);
}
