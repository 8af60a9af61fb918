//! A demo that will be empty or wrong gets one warning, and a sound one gets none.

use bevy::app::FixedMain;
use bevy_tickreel::AdvanceRecording;

use super::*;

#[track_caller]
fn assert_warned(app: &App, words: &str) {
    let [warning] = warnings(app) else { panic!("{:?}", warnings(app)) };
    assert!(warning.contains(words), "{warning}");
}

#[test]
fn nothing_is_marked() {
    let mut server = Server::new(health_and_target);
    server.idle(200);
    assert_eq!(warnings(&server.app), [""; 0], "an empty world is no mistake");
    server.world().spawn(Health(1));
    server.idle(50);
    assert_warned(&server.app, "no entity is marked");
}

#[test]
fn a_server_that_waits_for_its_first_marked_entity_is_warned_only_if_none_comes() {
    #[derive(Component)]
    #[require(Recorded)]
    struct Player;
    for has_player in [false, true] {
        let mut server = Server::new(health_and_target);
        server.world().register_component::<Player>();
        server.world().spawn(Health(1));
        server.idle(200);
        assert_eq!(warnings(&server.app), [""; 0]);
        if has_player {
            server.world().spawn(Player);
        }
        server.tick(|world| world.resource_mut::<Recording>().finish_after_tick());
        assert_eq!(warnings(&server.app).len(), usize::from(!has_player));
    }
}

#[test]
fn nothing_is_registered() {
    let mut server = Server::new(|_: &mut App| {});
    server.world().spawn((Recorded, Health(1)));
    server.idle(200);
    assert_warned(&server.app, "no type is registered");
}

#[test]
fn the_viewer_has_recorded_entities_of_its_own() {
    let mut server = Server::new(health_and_target);
    server.world().spawn((Recorded, Health(1)));
    server.idle(5);
    let types =
        |app: &mut App| _ = app.add_plugins(health_and_target).register_required_components::<Health, Recorded>();
    let mut app = viewer(types, server.demo());
    frame(&mut app, TICK);
    assert_eq!(warnings(&app), [""; 0], "a played entity may have the marker");
    app.world_mut().spawn(Health(2));
    (0..2).for_each(|_| frame(&mut app, TICK));
    assert_warned(&app, "entities of its own");
}

#[test]
fn the_fixed_schedule_is_rolled_back() {
    let mut server = Server::new(health_and_target);
    server.idle(5);
    let earlier = *server.world().resource::<Time<Fixed>>();
    server.idle(2);
    assert_eq!(warnings(&server.app), [""; 0]);
    for _ in 0..2 {
        server.world().insert_resource(earlier);
        server.world().run_schedule(FixedMain);
    }
    assert_warned(&server.app, "rollback");
}

#[test]
fn the_games_own_tick_is_rolled_back_and_not_just_started_again() {
    for (ticks, is_rollback) in
        [([500, 501, 498, 501, 499], true), ([20, 21, 21, 0, 1], false), ([900, 901, 7, 8, 9], false)]
    {
        let mut app = app(RecordPlugin::with_game_ticks());
        let recorder = game::builder(&Memory::default()).start().unwrap();
        app.world_mut().resource_mut::<Recording>().start(recorder);
        ticks.into_iter().for_each(|tick| AdvanceRecording(tick).apply(app.world_mut()));
        assert_eq!(warnings(&app).len(), usize::from(is_rollback), "{ticks:?}");
    }
}

#[test]
fn a_game_replays_a_demo_of_types_that_it_has_not_registered() {
    let mut server = Server::new(health_and_target);
    server.world().spawn((Recorded, Health(1)));
    server.idle(2);
    let app = viewer(ReplayPlugin::default(), server.demo());
    assert_eq!(app.world().resource::<Skipped>().0[0], "health at 0: no type is registered under this name");
}

#[test]
fn nothing_is_marked_or_registered_or_recorded_in_another_way() {
    for has_record in [false, true] {
        let mut server = Server::new(|_: &mut App| {});
        server.idle(200);
        server.tick(move |world| {
            let mut recording = world.resource_mut::<Recording>();
            if has_record {
                recording.record(RecordChannel::text("chat"), "hello");
            }
            recording.finish_after_tick();
        });
        assert_eq!(warnings(&server.app).len(), usize::from(!has_record));
    }
}
