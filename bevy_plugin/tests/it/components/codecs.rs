//! Types without serde, other crates' types, filters, whole hierarchies and marks.

use bevy_tickreel::recorder::Mark;

use super::*;

/// As another crate might have it: with entities that it does not declare.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Joint {
    bodies: [Entity; 2],
}

fn joined_bodies(types: impl Plugin) -> (Demo, Entity, [Entity; 2]) {
    let mut server = Server::new(types);
    let bodies = [1, 2].map(|mass| server.world().spawn((Recorded, Health(mass))).id());
    let joint = server.world().spawn((Recorded, Joint { bodies })).id();
    server.idle(8);
    (server.demo(), joint, bodies)
}

#[test]
fn a_codec_maps_the_entities_of_a_type_that_does_not_declare_them() {
    let types = |app: &mut App| {
        let codec =
            Codec::<Joint>::serde().with_entities(|joint, to| joint.bodies = joint.bodies.map(|it| to.get_mapped(it)));
        app.record_component_with("joint", codec);
    };
    let (demo, joint, bodies) = joined_bodies(types);
    let mut app = viewer(types, demo);
    seek(&mut app, 6);
    assert_eq!(value_of(&app, joint), Some(Joint { bodies: bodies.map(|body| played(&app, body).unwrap()) }));
    assert_eq!(warnings(&app), [""; 0]);
}

#[test]
fn a_joints_bodies_are_complete_when_it_is_added_whichever_was_registered_first() {
    #[derive(Resource, Default)]
    struct Complete(Vec<bool>);
    let types = |app: &mut App| {
        let codec = Codec::<Joint>::serde().with_entities(|it, to| it.bodies = it.bodies.map(|it| to.get_mapped(it)));
        app.record_component_with("joint", codec).record_component::<Health>("body").init_resource::<Complete>();
        app.add_observer(
            |added: On<Add, Joint>, joints: Query<&Joint>, bodies: Query<&Health>, mut seen: ResMut<Complete>| {
                seen.0.push(bodies.get_many(joints.get(added.entity).unwrap().bodies).is_ok());
            },
        );
    };
    let app = viewer(types, joined_bodies(types).0);
    assert_eq!(app.world().resource::<Complete>().0, [true]);
}

#[test]
fn a_type_with_entities_that_nothing_maps_gets_one_warning() {
    let types = |app: &mut App| _ = app.record_component::<Joint>("joint");
    let mut app = viewer(types, joined_bodies(types).0);
    seek(&mut app, 6);
    let [warning] = warnings(&app) else { panic!("{:?}", warnings(&app)) };
    assert!(warning.starts_with("\"joint\" seems to hold an `Entity`"), "{warning}");
}

#[test]
fn a_proxy_stores_a_component_a_resource_and_a_message_that_have_no_serde() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Leash(#[entities] Entity, Duration);
    #[derive(Resource, Debug, PartialEq)]
    struct Wind(i8);
    #[derive(Message, Clone, Debug, PartialEq)]
    struct Bark(char);
    let types = |app: &mut App| {
        let leash =
            Codec::proxy(|it: &Leash| (it.0, it.1.as_secs()), |(to, secs)| Leash(to, Duration::from_secs(secs)));
        app.record_component_with("leash", leash)
            .record_resource_with("wind", Codec::proxy(|wind: &Wind| wind.0, Wind))
            .record_message_with("bark", Codec::proxy(|bark: &Bark| bark.0, Bark));
    };
    let mut server = Server::new(types);
    let owner = server.world().spawn(Recorded).id();
    let dog = server.world().spawn((Recorded, Leash(owner, Duration::ZERO))).id();
    server.idle(1);
    server.tick(move |world| {
        world.get_mut::<Leash>(dog).unwrap().1 = Duration::from_secs(4);
        world.insert_resource(Wind(-3));
        world.write_message(Bark('!'));
    });
    let mut app = viewer(types, server.demo());
    frame(&mut app, TICK);
    assert_eq!(value_of(&app, dog), Some(Leash(played(&app, owner).unwrap(), Duration::from_secs(4))));
    assert_eq!(app.world().resource::<Wind>(), &Wind(-3));
    assert_eq!(app.world_mut().resource_mut::<Messages<Bark>>().drain().collect::<Vec<_>>(), [Bark('!')]);
}

#[test]
fn a_filter_keeps_other_entities_values_out_of_the_demo_and_leaves_required_ones_in_playback() {
    #[derive(Component)]
    struct Player;
    #[derive(Component, Serialize, Deserialize)]
    #[require(Health(7))]
    struct Crate;
    let types = |app: &mut App| {
        app.record_only::<Health, With<Player>>()
            .record_component::<Health>("health")
            .record_component::<Crate>("crate");
    };
    let mut server = Server::new(types);
    let player = server.world().spawn((Recorded, Player, Health(1))).id();
    let [thing, doomed] = [0, 1].map(|_| server.world().spawn((Recorded, Crate, Health(4242))).id());
    server.idle(7);
    server.tick(move |world| {
        world.get_mut::<Health>(doomed).unwrap().0 = 4242;
        world.despawn(doomed);
    });
    let demo = server.demo();
    assert!(demo.records().all(|record| !record.unwrap().readable().to_string().contains(":4242")));
    let app = viewer(types, demo);
    assert_eq!([player, thing].map(|entity| value_of(&app, entity)), [Some(Health(1)), Some(Health(7))]);
}

#[test]
fn a_tree_marker_reaches_old_and_new_descendants_and_stays_on_one_that_leaves() {
    let mut server = Server::new(health_and_target);
    let world = server.world();
    let root = world.spawn_empty().id();
    let child = world.spawn(ChildOf(root)).id();
    let grandchild = world.spawn((ChildOf(child), Health(1))).id();
    let item = world.spawn_empty().id();
    let gem = world.spawn((ChildOf(item), Health(2))).id();
    world.entity_mut(root).insert(RecordedTree);
    server.idle(1);
    server.tick(move |world| _ = world.entity_mut(item).insert(ChildOf(child)));
    server.tick(move |world| _ = world.entity_mut(item).remove::<ChildOf>());
    let mut app = viewer(health_and_target, server.demo());
    assert_eq!([grandchild, gem].map(|entity| value_of(&app, entity)), [Some(Health(1)), None]);
    frame(&mut app, TICK);
    assert_eq!(value_of(&app, item), played(&app, child).map(ChildOf));
    frame(&mut app, TICK);
    assert_eq!((value_of::<ChildOf>(&app, item), value_of(&app, gem)), (None, Some(Health(2))));
}

#[test]
fn messages_and_events_become_marks_on_their_tick() {
    #[derive(Message)]
    struct Goal(u32);
    #[derive(EntityEvent)]
    struct Killed(Entity);
    let mut server = Server::new(|app: &mut App| {
        app.add_message::<Goal>()
            .mark_message(|goal: &Goal, _| (goal.0 > 1).then(|| Mark::new("goal", &format!("{} points", goal.0))))
            .mark_event(|killed: &Killed, world| Some(Mark::new("kill", world.get::<Name>(killed.0)?)));
    });
    let victim = server.world().spawn(Name::new("Ada")).id();
    server.idle(1);
    server.tick(|world| _ = world.write_message_batch([Goal(1), Goal(3)]));
    server.tick(move |world| {
        world.trigger(Killed(victim));
        world.despawn(victim);
    });
    let demo = server.demo();
    let marks: Vec<_> = demo.marks().map(|mark| (mark.tick(), mark.kind(), mark.label())).collect();
    assert_eq!(marks, [(1, "goal", "3 points"), (2, "kill", "Ada")]);
}
