//! Motion between ticks.

use super::*;

#[derive(Resource, Default)]
struct OnTicks(Vec<f32>);

fn types(app: &mut App) {
    app.record_component::<Transform>("transform").interpolate_transform().add_plugins(health_and_target);
    app.interpolate_component::<Health>(
        |from, to, fraction| Health((from.0 as f32).lerp(to.0 as f32, fraction) as u32),
    );
    app.init_resource::<OnTicks>().add_systems(PlaybackTick, |it: Single<&Transform>, mut seen: ResMut<OnTicks>| {
        seen.0.push(it.translation.x);
    });
}

#[test]
fn values_blend_while_playing_and_are_exact_on_a_tick_in_a_pause_and_after_a_seek() {
    let mut server = Server::new(types);
    let entity = server.world().spawn(Recorded).id();
    for tick in 0..4 {
        let transform = Transform::from_xyz(tick as f32 * 8.0, 0.0, 0.0);
        server.tick(move |world| _ = world.entity_mut(entity).insert((transform, Health(tick * 100))));
    }
    server.idle(4);
    let mut app = viewer(types, server.demo());
    let after = |app: &mut App, time| {
        frame(app, time);
        (value_of::<Transform>(app, entity).unwrap().translation.x, value_of::<Health>(app, entity).unwrap().0)
    };
    assert_eq!(after(&mut app, TICK + TICK / 4), (2.0, 25));
    assert_eq!(after(&mut app, TICK / 2), (6.0, 75));
    assert_eq!(after(&mut app, TICK / 2), (10.0, 125));
    assert_eq!(app.world().resource::<OnTicks>().0, [0.0, 8.0, 16.0]);

    send(&mut app, PlaybackCommand::Pause);
    assert_eq!(after(&mut app, TICK), (16.0, 200));
    send(&mut app, PlaybackCommand::Play);
    assert_eq!(after(&mut app, TICK / 4), (16.0, 200), "playing on takes no step back");
    assert_eq!(after(&mut app, 2 * TICK), (24.0, 300), "what has stopped stands still");

    for (tick, exact) in [(1, (8.0, 100)), (3, (24.0, 300))] {
        seek(&mut app, tick);
        assert_eq!(after(&mut app, TICK / 2), exact);
    }
}

#[test]
fn a_transform_jumps_when_its_parent_changes() {
    let types = |app: &mut App| _ = app.record_component::<Transform>("transform").interpolate_transform();
    let mut server = Server::new(types);
    let [hand, item] = [0, 1].map(|_| server.world().spawn((Recorded, Transform::from_xyz(1000.0, 0.0, 0.0))).id());
    server.idle(1);
    server.tick(move |world| _ = world.entity_mut(item).insert((ChildOf(hand), Transform::IDENTITY)));
    server.idle(1);
    let mut app = viewer(types, server.demo());
    frame(&mut app, TICK + TICK / 4);
    assert_eq!(value_of(&app, item), Some(Transform::IDENTITY));
}
