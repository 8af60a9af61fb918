//! Demos from an earlier build of the game.

use super::*;

#[derive(Component, Serialize, Deserialize)]
struct OldGun {
    ammo: u32,
    dropped_since: bool,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gun {
    #[serde(default)]
    heat: f32,
    ammo: u32,
}

/// One entity, whose gun and health change on each of twelve ticks.
fn old_demo() -> (Demo, Entity) {
    let mut server =
        Server::new(|app: &mut App| _ = app.record_component::<Health>("health").record_component::<OldGun>("gun"));
    let entity = server.world().spawn(Recorded).id();
    for ammo in 0..12 {
        server.tick(move |world| {
            _ = world.entity_mut(entity).insert((OldGun { ammo, dropped_since: true }, Health(ammo)))
        });
    }
    (server.demo(), entity)
}

#[test]
fn a_renamed_type_with_a_new_field_opens_and_an_unknown_one_is_skipped_with_one_warning() {
    let (demo, entity) = old_demo();
    let mut app = viewer(|app: &mut App| _ = app.record_component::<Gun>("gun"), demo.clone());
    for tick in [11, 3, 7] {
        seek(&mut app, tick);
        assert_eq!(value_of(&app, entity), Some(Gun { heat: 0.0, ammo: tick as u32 }));
    }
    assert_eq!(app.world().resource::<Skipped>().0, ["health at 0: no type is registered under this name"]);
    send(&mut app, PlaybackCommand::Load(demo));
    settle(&mut app);
    assert_eq!(app.world().resource::<Skipped>().0.len(), 2, "each demo has its own warning");
}

#[test]
fn a_value_that_no_longer_fits_is_left_out_with_one_warning() {
    let (demo, entity) = old_demo();
    let types = |app: &mut App| _ = app.record_component::<Health>("health").record_component::<Target>("gun");
    let mut app = viewer(types, demo);
    frame(&mut app, 11 * TICK);
    assert_eq!((value_of(&app, entity), value_of::<Target>(&app, entity)), (Some(Health(11)), None));
    let [warning] = &app.world().resource::<Skipped>().0[..] else { panic!("not one warning") };
    assert!(warning.starts_with("gun at 0: a value does not fit its type: "), "{warning}");
}

#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

#[derive(Message, Serialize, Deserialize)]
struct Goal(u32);

fn golden_types(app: &mut App) {
    app.add_plugins(health_and_target).record_resource::<Score>("score").record_message::<Goal>("goal");
}

/// On each tick n, a parent has the health n, the score is n, and goal n is written. Its disabled child targets it.
#[test]
fn the_golden_world_plays_and_seeks() {
    let mut app = viewer(golden_types, Demo::open(tickreel_suite::golden::path("payloads/bevy-types.reel")).unwrap());
    for tick in [11, 2, 7] {
        seek(&mut app, tick);
        frame(&mut app, TICK * u32::from(tick == 7));
        let (world, now) = (app.world_mut(), tick as u32 + u32::from(tick == 7));
        let mut children = world.query_filtered::<(&Target, &ChildOf), With<bevy::ecs::entity_disabling::Disabled>>();
        let (target, ChildOf(parent)) = children.single(world).unwrap();
        assert_eq!((target.0, world.get(*parent), world.resource()), (*parent, Some(&Health(now)), &Score(now)));
    }
    assert_eq!(app.world_mut().resource_mut::<Messages<Goal>>().drain().last().map(|goal| goal.0), Some(8));
    assert!(app.world().resource::<Skipped>().0.is_empty());
}
