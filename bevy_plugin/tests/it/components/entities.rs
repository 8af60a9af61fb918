//! Identity, the viewer's own things, audiences and sizes.

use std::sync::Mutex;

use bevy::ecs::entity_disabling::Disabled;
use bevy_tickreel::{
    AdvanceRecording,
    player::{ChannelFilter, Edit},
};

use super::*;

#[derive(Component)]
struct Mesh;

#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

#[derive(Resource, Default)]
struct Spawns(Vec<Option<Health>>);

/// Gives each played entity a child, as a game gives it a mesh.
fn dressed(app: &mut App) {
    app.add_plugins(health_and_target).init_resource::<Spawns>().add_observer(
        |added: On<Add, RecordedId>, health: Query<&Health>, mut spawns: ResMut<Spawns>, mut commands: Commands| {
            spawns.0.push(health.get(added.entity).ok().copied());
            commands.spawn((Mesh, ChildOf(added.entity)));
        },
    );
}

fn meshes(app: &mut App) -> Vec<Entity> {
    app.world_mut().query_filtered::<Entity, With<Mesh>>().iter(app.world()).collect()
}

#[test]
fn a_seek_keeps_what_is_on_both_sides_and_never_spawns_what_is_only_on_the_way() {
    let mut server = Server::new(health_and_target);
    server.idle(6);
    // After the keyframe of tick 5, which so does not know it.
    let stayer = server.world().spawn((Recorded, Health(1))).id();
    let passer = server.world().spawn((Recorded, Health(2))).id();
    server.idle(1);
    server.tick(move |world| _ = world.despawn(passer));
    server.idle(10);
    server.tick(move |world| _ = world.entity_mut(stayer).insert(Health(3)));

    let mut app = viewer(dressed, server.demo());
    let camera = app.world_mut().spawn(Health(99)).id();
    seek(&mut app, 18);
    let (local, mesh) = (played(&app, stayer), meshes(&mut app));
    // The least budget, so that the seek takes several frames.
    app.world_mut().resource_mut::<Playback>().set_frame_budget(Duration::ZERO);
    send(&mut app, PlaybackCommand::Seek(9));
    frame(&mut app, Duration::ZERO);
    assert!(app.world().resource::<Playback>().is_catching_up());
    assert_eq!(value_of(&app, stayer), Some(Health(3)), "the last picture stays during a seek");
    settle(&mut app);
    assert_eq!(value_of(&app, stayer), Some(Health(1)));
    assert_eq!((played(&app, stayer), meshes(&mut app)), (local, mesh));
    assert_eq!(app.world().resource::<Spawns>().0, [Some(Health(3))]);

    seek(&mut app, 2);
    assert_eq!((played(&app, stayer), meshes(&mut app)), (None, vec![]));
    assert_eq!(app.world().get(camera), Some(&Health(99)));
}

#[test]
fn closing_a_demo_takes_away_what_came_from_it_and_gives_the_viewers_resource_back() {
    let types =
        |app: &mut App| _ = app.add_plugins(dressed).record_resource::<Score>("score").insert_resource(Score(0));
    let mut server = Server::new(types);
    let entity = server.world().spawn(Recorded).id();
    server.tick(|world| world.insert_resource(Score(7)));
    let mut app = viewer(types, server.demo());
    assert_eq!((*app.world().resource::<Score>(), meshes(&mut app).len()), (Score(7), 1));
    send(&mut app, PlaybackCommand::Close);
    assert_eq!((*app.world().resource::<Score>(), played(&app, entity), meshes(&mut app)), (Score(0), None, vec![]));
}

#[test]
fn an_observer_may_close_the_demo_while_a_tick_is_being_shown() {
    let mut server = Server::new(health_and_target);
    let entities = [0, 1].map(|_| server.world().spawn(Recorded).id());
    server.idle(1);
    let close = |_: On<Add, RecordedId>, mut commands: Commands| commands.queue(PlaybackCommand::Close);
    let app = viewer(move |app: &mut App| _ = app.add_plugins(health_and_target).add_observer(close), server.demo());
    assert!(app.world().resource::<Playback>().demo().is_none());
    assert_eq!(entities.map(|entity| played(&app, entity)), [None, None]);
}

#[test]
fn a_private_component_is_gone_from_a_redacted_copy_and_a_filtered_one_comes_back() {
    let types = |app: &mut App| {
        app.record_component::<Health>("health");
        app.record_component::<Name>(RecordAs::new("address").with_audience("staff"));
    };
    let mut server = Server::new(types);
    let entity = server.world().spawn((Recorded, Health(1), Name::new("10.1.2.3"))).id();
    server.idle(8);
    let demo = server.demo();
    let mut copy = Vec::new();
    Edit::new().redact().write(&demo, &mut copy).unwrap();
    let app = viewer(types, Demo::from_source(copy).unwrap());
    assert_eq!((value_of(&app, entity), value_of::<Name>(&app, entity)), (Some(Health(1)), None));

    let mut app = viewer(types, demo);
    seek(&mut app, 7);
    send(&mut app, PlaybackCommand::SetChannels(ChannelFilter::except(["health"])));
    seek(&mut app, 6);
    assert_eq!((value_of::<Health>(&app, entity), value_of(&app, entity)), (None, Some(Name::new("10.1.2.3"))));
    send(&mut app, PlaybackCommand::SetChannels(ChannelFilter::all()));
    settle(&mut app);
    assert_eq!(value_of(&app, entity), Some(Health(1)));
}

#[test]
fn only_changes_are_recorded_and_they_are_readable() {
    let mut server = Server::new(health_and_target);
    let [parent, first] = [1, 2].map(|health| server.world().spawn((Recorded, Health(health))).id());
    server.world().entity_mut(parent).with_children(|parent| (0..50).for_each(|_| _ = parent.spawn(Recorded)));
    server.idle(2);
    server.tick(move |world| _ = world.entity_mut(first).insert((Health(5), ChildOf(parent))));
    server.idle(6);
    server.tick(move |world| _ = world.entity_mut(first).remove::<Health>());
    let (demo, [parent, first]) = (server.demo(), [parent, first].map(|entity| RecordedId::of(entity).get()));
    assert_eq!(lines(&demo, "health"), [format!(r#"2 {{"{first}":5}}"#), format!("9 [{first}]")]);
    assert_eq!(lines(&demo, "entity-parents"), [format!(r#"2 {{"{first}":[{parent},50]}}"#)]);
    assert_eq!(lines(&demo, "entities"), [""; 0]);
}

#[test]
fn a_tick_that_changes_more_than_a_record_holds_loses_nothing() {
    let types = |app: &mut App| _ = app.record_component::<Name>("name");
    let mut server = Server::new(types);
    server.idle(1);
    server.tick(|world| _ = world.spawn_batch((0..3000).map(|_| (Recorded, Name::new("x".repeat(1000))))));
    server.idle(5);
    let demo = server.demo();
    assert_eq!(demo.gaps(), []);
    let mut app = viewer(types, demo);
    for tick in [1, 6] {
        seek(&mut app, tick);
        assert_eq!(app.world_mut().query::<(&RecordedId, &Name)>().iter(app.world()).count(), 3000);
    }
}

#[test]
fn a_later_recording_has_the_whole_world_with_or_without_a_first_keyframe() {
    let mut server = Server::new(health_and_target);
    let parent = server.world().spawn((Recorded, Health(1))).id();
    let child = server.world().spawn((Recorded, ChildOf(parent))).id();
    server.idle(2);
    for has_early_record in [false, true] {
        server.start();
        if has_early_record {
            server.world().resource_mut::<Recording>().record(RecordChannel::text("note"), "before the first tick");
        }
        server.idle(1);
        let demo = server.demo();
        assert_eq!(demo.keyframe_ticks().count(), usize::from(!has_early_record));
        let app = viewer(health_and_target, demo);
        assert_eq!(value_of(&app, parent), Some(Health(1)));
        assert_eq!(value_of(&app, child), played(&app, parent).map(ChildOf));
    }
}

#[test]
fn a_game_with_its_own_ticks_has_each_change_on_the_tick_that_made_it() {
    let (mut app, memory) = (app(RecordPlugin::with_game_ticks()), Memory::default());
    let world = app.add_plugins(health_and_target).world_mut();
    world.resource_mut::<Recording>().start(game::builder(&memory).file("match.reel").start().unwrap());
    let entity = world.spawn((Recorded, Health(0))).id();
    for tick in [10, 11, 14] {
        AdvanceRecording(tick).apply(world);
        world.entity_mut(entity).insert(Health(tick as u32));
    }
    world.write_message(AppExit::Success);
    app.update();
    let id = RecordedId::of(entity).get();
    let expected = [10, 11, 14].map(|tick| format!(r#"{tick} {{"{id}":{tick}}}"#));
    assert_eq!(lines(&Demo::from_source(memory.bytes("match.reel")).unwrap(), "health"), expected);
}

#[test]
fn a_value_that_does_not_serialise_leaves_a_gap_and_the_rest_whole() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Mood {
        Fine,
        #[serde(skip)]
        Unspeakable,
    }
    let types = |app: &mut App| _ = app.record_component::<Mood>("mood");
    let mut server = Server::new(types);
    server.idle(1);
    let entities = [Mood::Fine, Mood::Unspeakable, Mood::Fine].map(|mood| server.world().spawn((Recorded, mood)).id());
    server.idle(1);
    let demo = server.demo();
    assert_eq!(demo.gaps().len(), 1);
    let mut app = viewer(types, demo);
    seek(&mut app, 1);
    assert_eq!(entities.map(|entity| value_of(&app, entity)), [Some(Mood::Fine), None, Some(Mood::Fine)]);
}

#[test]
#[should_panic(expected = "the name \"health\" is taken")]
fn a_name_is_for_one_type() {
    App::new().record_component::<Health>("health").record_component::<Target>("health");
}

#[test]
fn a_system_ends_a_recording_after_its_tick_and_one_that_ends_it_at_once_leaves_a_gap() {
    #[derive(Message, Serialize, Deserialize)]
    struct Won;
    for waits in [true, false] {
        let mut server =
            Server::new(|app: &mut App| _ = app.add_plugins(health_and_target).record_message::<Won>("won"));
        let (entity, next) = (server.world().spawn((Recorded, Health(9))).id(), Memory::default());
        server.idle(2);
        let recorder = Mutex::new(game::builder(&next).file("match.reel").start().unwrap());
        server.tick(move |world| {
            world.entity_mut(entity).insert(Health(0));
            world.write_message(Won);
            let (mut recording, recorder) = (world.resource_mut::<Recording>(), recorder.into_inner().unwrap());
            if waits { recording.start_after_tick(recorder) } else { recording.start(recorder) }
        });
        server.tick(|world| world.resource_mut::<Recording>().finish_after_tick());
        assert!(!server.world().resource::<Recording>().is_active());
        server.world().remove_resource::<Recording>();

        let [first, second] =
            [&server.memory, &next].map(|memory| Demo::from_source(memory.bytes("match.reel")).unwrap());
        let kept = usize::from(waits);
        assert_eq!(
            (lines(&first, "health").len(), lines(&first, "won").len(), first.gaps().len()),
            (kept, kept, 1 - kept)
        );
        assert_eq!((second.keyframe_ticks().next(), lines(&second, "won").len(), second.gaps().len()), (Some(0), 0, 0));
    }
}

#[test]
fn an_entity_that_is_disabled_at_a_seeks_target_is_dressed_all_the_same() {
    let mut server = Server::new(health_and_target);
    server.idle(2);
    let entity = server.world().spawn((Recorded, Health(1), Disabled)).id();
    server.idle(2);
    let mut app = viewer(dressed, server.demo());
    seek(&mut app, 3);
    assert!(value_of::<Disabled>(&app, entity).is_some() && app.world().resource::<Spawns>().0 == [Some(Health(1))]);
}

#[test]
fn a_value_that_is_too_large_for_a_record_takes_no_other_with_it() {
    let types = |app: &mut App| _ = app.record_component::<Name>("name");
    let mut server = Server::new(types);
    server.idle(1);
    let entities = [1, 2 << 20, 1].map(|len| server.world().spawn((Recorded, Name::new("x".repeat(len)))).id());
    server.idle(1);
    let mut app = viewer(types, server.demo());
    frame(&mut app, TICK);
    assert_eq!(entities.map(|entity| value_of::<Name>(&app, entity).is_some()), [true, false, true]);
}
