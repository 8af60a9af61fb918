//! Demos of registered types that releases have written still play.
//!
//! `v1` is the first release's demo of `script`. `v2` is a later one, which also has remarks and last values.

use bevy::ecs::{entity::MapEntities, entity_disabling::Disabled};

use super::*;

const TICKS: u32 = 12;

#[derive(Resource, Debug, Serialize, Deserialize)]
struct Round(u32);

#[derive(EntityEvent, MapEntities, Serialize, Deserialize)]
struct Killed(#[entities] Entity);

/// What the game's observers have seen.
#[derive(Resource, Default)]
struct Seen(Vec<String>);

fn types(app: &mut App) {
    app.add_plugins(health_and_target).record_component::<Name>("name").record_resource::<Round>("round");
    app.record_component::<Transform>("transform").interpolate_transform().record_mapped_event::<Killed>("killed");
    app.init_resource::<Seen>()
        .add_observer(|killed: On<Killed>, health: Query<&Health>, mut seen: ResMut<Seen>| {
            seen.0.push(format!("killed with {:?}", health.get(killed.0).unwrap()));
        })
        .add_observer(|_: On<Insert, Health>, mut seen: ResMut<Seen>| seen.0.push("inserted".into()));
}

/// Plays the match, and returns the world in words after each tick.
fn script(server: &mut Server) -> Vec<Vec<String>> {
    let [tank, turret, scout] = ["tank", "turret", "scout"]
        .map(|name| server.world().spawn((Recorded, Name::new(name), Health(100), Transform::default())).id());
    let play = |tick| {
        server.world().get_mut::<Transform>(tank).unwrap().translation.x = tick as f32;
        server.tick(move |world| match tick {
            1 => _ = world.entity_mut(turret).insert((ChildOf(tank), Target(scout))),
            2 => world.insert_resource(Round(2)),
            3 => _ = world.entity_mut(tank).insert(Health(60)),
            6 => _ = world.entity_mut(turret).remove::<Target>().insert(Disabled),
            8 => {
                world.get_mut::<Health>(scout).unwrap().0 = 0;
                world.trigger(Killed(scout));
                world.despawn(scout);
            }
            _ => {}
        });
        in_words(server.world())
    };
    (0..TICKS).map(play).collect()
}

fn in_words(world: &World) -> Vec<String> {
    let name = |entity| world.get::<Name>(entity);
    let describe = |entity: EntityRef| {
        let links = (entity.get::<Target>().map(|it| name(it.0)), entity.get::<ChildOf>().map(|it| name(it.0)));
        let values = (entity.get::<Health>()?, entity.get::<Transform>(), entity.contains::<Disabled>());
        Some(format!("{:?} {values:?} {links:?}", entity.get::<Name>()))
    };
    let mut lines: Vec<_> = world.iter_entities().filter_map(describe).collect();
    lines.push(format!("{:?}", world.get_resource::<Round>()));
    lines.sort();
    lines
}

#[test]
fn each_releases_demo_plays_and_seeks_as_the_match_went() {
    let truth = script(&mut Server::new(types));
    for (version, seen) in [("v1", &["killed with Health(100)"][..]), ("v2", &["inserted", "killed with Health(0)"])] {
        let demo = Demo::open(tickreel_suite::golden::path(&format!("../{version}/bevy/registered.reel"))).unwrap();
        let mut app = viewer(types, demo);
        app.insert_resource(Seen::default());
        send(&mut app, PlaybackCommand::Pause);
        for expected in &truth {
            assert_eq!(&in_words(app.world()), expected, "{version}");
            send(&mut app, PlaybackCommand::Play);
            frame(&mut app, TICK);
            send(&mut app, PlaybackCommand::Pause);
            frame(&mut app, Duration::ZERO);
        }
        assert_eq!(app.world().resource::<Seen>().0, seen);
        for tick in (0..truth.len()).rev() {
            seek(&mut app, tick as u64);
            assert_eq!(in_words(app.world()), truth[tick], "{version}");
        }
        assert_eq!(app.world().resource::<Skipped>().0, [""; 0]);
    }
}
