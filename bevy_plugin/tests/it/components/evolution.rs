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
