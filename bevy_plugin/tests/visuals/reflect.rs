//! `Codec::reflect`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_tickreel::prelude::*;

use crate::apps::{Server, Viewer, assert_one, lines, warnings};

/// It reflects neither `Hash` nor `PartialEq`, without which Bevy's dynamic maps panic.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Cell(i32, i32);

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Walk(Vec2),
    Swap(u8, u8),
    Say { text: String, to: Option<u8> },
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
struct Unit {
    orders: Vec<Order>,
    seen: HashMap<Cell, (bool, char)>,
    tags: HashSet<Cell>,
    ranks: BTreeMap<String, [i64; 2]>,
    maybe: Option<Option<u8>>,
    reload: Timer,
    range: std::ops::Range<f32>,
}

fn unit(size: u8) -> Unit {
    let orders = [Order::Wait, Order::Walk(Vec2::X), Order::Swap(1, size), Order::Say { text: "hi".into(), to: None }];
    let cells = (0..size).map(|at| Cell(at.into(), -i32::from(size % 2)));
    Unit {
        orders: orders.into_iter().cycle().skip(size.into()).take(size.into()).collect(),
        seen: cells.clone().map(|cell| (cell, (size > 2, 'é'))).collect(),
        tags: cells.collect(),
        ranks: (0..size).map(|at| (format!("r{at}"), [i64::MIN, size.into()])).collect(),
        maybe: [None, Some(None), Some(Some(size))][usize::from(size % 3)],
        reload: Timer::from_seconds(size.into(), TimerMode::Repeating),
        range: 0.0..size.into(),
    }
}

#[test]
fn a_value_grows_and_shrinks_as_on_the_server_in_playing_and_in_seeks() {
    let types = |app: &mut App| _ = app.record_reflected::<Unit>("unit");
    let sizes = [0, 5, 2, 7, 1, 1, 6, 0, 4, 3, 8, 2, 9];
    let mut server = Server::new(types);
    let entity = server.spawn(unit(0));
    for size in sizes {
        server.tick(move |world| *world.get_mut(entity).unwrap() = unit(size));
    }
    let mut viewer = Viewer::new(types, server.demo());
    for (tick, size) in sizes.into_iter().enumerate() {
        viewer.play_to(tick as u64);
        assert_eq!(viewer.get::<Unit>(entity), &unit(size));
    }
    for tick in [3, 11, 7, 12, 0] {
        viewer.seek(tick as u64);
        assert_eq!(viewer.get::<Unit>(entity), &unit(sizes[tick]));
    }
    assert_eq!((warnings(&server.app), viewer.warnings()), (&[][..], &[][..]));
}

#[test]
fn cat_shows_the_names_of_fields_and_variants() {
    #[derive(Component, Reflect)]
    struct Plan {
        orders: Vec<Order>,
    }
    let mut server = Server::new(|app| _ = app.record_reflected::<Plan>("plan"));
    server.spawn(Plan { orders: vec![Order::Wait, Order::Walk(Vec2::X), Order::Say { text: "hi".into(), to: None }] });
    server.idle(1);
    let line = lines(&server.demo(), "plan", true).concat().replace(' ', "");
    assert!(line.contains(r#"{"orders":["Wait",{"Walk":[1.0,0.0]},{"Say":{"text":"hi","to":null}}]}"#), "{line}");
}

/// Like a physics crate's joint, it has serde and does not mark its entities.
#[derive(Component, Reflect, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[reflect(Serialize, Deserialize)]
struct Joint {
    bodies: [Entity; 2],
    motors: HashMap<Entity, Vec<Option<Entity>>>,
}

fn joint(a: Entity, b: Entity) -> Joint {
    Joint { bodies: [a, b], motors: [(a, vec![None, Some(b)])].into() }
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Marked(#[entities] Entity);

#[test]
fn entities_are_mapped_once_at_any_depth() {
    let types = |app: &mut App| _ = app.record_reflected::<Joint>("joint").record_reflected::<Marked>("marked");
    let mut server = Server::new(types);
    server.world().spawn_batch((0..50).map(|_| Transform::IDENTITY)).for_each(drop);
    let [a, b] = [(); 2].map(|()| server.spawn(()));
    let holder = server.spawn((joint(a, b), Marked(a)));
    server.idle(1);
    server.tick(move |world| *world.get_mut(holder).unwrap() = joint(b, a));
    server.tick(move |world| _ = world.despawn(a));
    let mut viewer = Viewer::new(types, server.demo());
    let [played_a, played_b] = [a, b].map(|body| viewer.entity(body));
    assert_ne!(played_a, a);
    assert_eq!((viewer.get(holder), viewer.get(holder)), (&joint(played_a, played_b), &Marked(played_a)));
    viewer.play_to(1);
    assert_eq!(viewer.get::<Joint>(holder), &joint(played_b, played_a));
    viewer.play_to(2);
    assert_eq!(viewer.get::<Joint>(holder), &joint(played_b, Entity::PLACEHOLDER));
    assert_eq!(viewer.warnings(), [""; 0]);
}

#[test]
fn resources_states_messages_and_events_are_reflected_too() {
    #[derive(Resource, Reflect)]
    struct Leader(Entity);
    #[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Phase {
        #[default]
        Lobby,
        Round(u8),
    }
    #[derive(Message, Reflect)]
    struct Scored(Entity);
    #[derive(EntityEvent, Reflect)]
    struct Hit(Entity);
    #[derive(Resource, Default)]
    struct Heard(Vec<Entity>);

    let types = |app: &mut App| {
        app.add_plugins(StatesPlugin).init_state::<Phase>().init_resource::<Heard>();
        app.record_resource_with::<Leader>("leader", Codec::reflect());
        app.record_state_with::<Phase>("phase", Codec::reflect());
        app.record_message_with::<Scored>("scored", Codec::reflect()).record_event_with::<Hit>("hit", Codec::reflect());
        app.add_observer(|hit: On<Hit>, mut heard: ResMut<Heard>| heard.0.push(hit.0));
        app.add_systems(PlaybackTick, |mut scored: MessageReader<Scored>, mut heard: ResMut<Heard>| {
            heard.0.extend(scored.read().map(|scored| scored.0));
        });
    };
    let mut server = Server::new(types);
    server.world().spawn_batch((0..50).map(|_| Transform::IDENTITY)).for_each(drop);
    let player = server.spawn(());
    server.idle(1);
    server.tick(move |world| {
        world.insert_resource(Leader(player));
        world.resource_mut::<NextState<Phase>>().set(Phase::Round(2));
        world.write_message(Scored(player));
        world.trigger(Hit(player));
    });
    server.idle(2);
    let mut viewer = Viewer::new(types, server.demo());
    viewer.play_to(3);
    let (world, played) = (viewer.0.world(), viewer.entity(player));
    assert_eq!((world.resource::<Leader>().0, &world.resource::<Heard>().0[..]), (played, &[played; 2][..]));
    assert_eq!(world.resource::<State<Phase>>().get(), &Phase::Round(2));
}

#[test]
fn a_change_keeps_the_fields_that_are_not_recorded() {
    #[derive(Reflect, Clone, Debug, Default, PartialEq)]
    struct Bar {
        value: u8,
        #[reflect(ignore)]
        shown: u8,
        #[reflect(skip_serializing)]
        secret: u8,
    }
    #[derive(Component, Reflect, Debug, PartialEq)]
    struct Bars(Bar, Vec<Bar>, HashMap<u8, Option<Bar>>);
    let bars = |value, local, count| {
        let bar = Bar { value, shown: local, secret: local };
        Bars(bar.clone(), vec![bar.clone(); count], (0..count as u8).map(|key| (key, Some(bar.clone()))).collect())
    };

    let types = |app: &mut App| _ = app.record_reflected::<Bars>("bars");
    let mut server = Server::new(types);
    let entity = server.spawn(bars(1, 77, 3));
    server.idle(1);
    server.tick(move |world| *world.get_mut(entity).unwrap() = bars(2, 77, 2));
    let mut viewer = Viewer::new(types, server.demo());
    assert_eq!(viewer.get::<Bars>(entity), &bars(1, 0, 3));
    let played = viewer.entity(entity);
    *viewer.0.world_mut().get_mut(played).unwrap() = bars(1, 9, 3);
    viewer.play_to(1);
    assert_eq!(viewer.get::<Bars>(entity), &bars(2, 9, 2));
}

#[test]
fn an_old_demo_plays_with_fields_dropped_reordered_and_added() {
    #[derive(Reflect, Default)]
    struct OldGun {
        ammo: u8,
    }
    #[derive(Component, Reflect, Default)]
    struct Old {
        health: u8,
        dropped: Vec<String>,
        gun: OldGun,
    }
    #[derive(Reflect, Debug, PartialEq)]
    struct Gun {
        ammo: u32,
        scope: Option<u8>,
    }
    #[derive(Component, Reflect, Debug, PartialEq)]
    struct New {
        gun: Gun,
        #[reflect(default = "five")]
        armour: u8,
        health: f32,
    }
    fn five() -> u8 {
        5
    }
    #[derive(Reflect, Default)]
    struct StrictGun {
        ammo: u8,
        heat: u8,
    }
    /// Its own default must not hide that its gun does not fit.
    #[derive(Component, Reflect, Default)]
    #[reflect(Default)]
    struct Strict {
        gun: StrictGun,
    }

    let mut server = Server::new(|app| _ = app.record_reflected::<Old>("player"));
    let entity = server.spawn(Old { health: 80, dropped: vec!["x".into()], gun: OldGun { ammo: 12 } });
    server.idle(1);
    let demo = server.demo();
    let viewer = Viewer::new(|app| _ = app.record_reflected::<New>("player"), demo.clone());
    assert_eq!(viewer.get::<New>(entity), &New { gun: Gun { ammo: 12, scope: None }, armour: 5, health: 80.0 });
    let viewer = Viewer::new(|app| _ = app.record_reflected::<Strict>("player"), demo);
    assert_one(viewer.warnings(), "StrictGun: it lacks a field");
}

#[derive(Component, Reflect, Default)]
#[reflect(Default)]
struct Locks {
    count: u8,
    keys: BTreeSet<u8>,
}

#[test]
fn a_field_that_reflection_cannot_see_into_is_left_out_with_a_warning() {
    let types = |app: &mut App| _ = app.record_reflected::<Locks>("locks");
    let mut server = Server::new(types);
    let entity = server.spawn(Locks { count: 2, keys: [1].into() });
    server.idle(25);
    assert_one(warnings(&server.app), "the field keys inside visuals::reflect::Locks is left out");
    let viewer = Viewer::new(types, server.demo());
    assert_eq!((viewer.get::<Locks>(entity).count, viewer.get::<Locks>(entity).keys.len()), (2, 0));
}

#[test]
fn a_game_can_give_serde_to_such_a_field() {
    let types = |app: &mut App| {
        app.register_type::<BTreeSet<u8>>().register_type_data::<BTreeSet<u8>, ReflectSerialize>();
        app.register_type_data::<BTreeSet<u8>, ReflectDeserialize>().record_reflected::<Locks>("locks");
    };
    let mut server = Server::new(types);
    let entity = server.spawn(Locks { count: 2, keys: [1].into() });
    server.idle(1);
    assert_eq!(Viewer::new(types, server.demo()).get::<Locks>(entity).keys, [1].into());
}
