//! Random worlds: a seek equals linear play equals the server.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use bevy::ecs::{entity::MapEntities, entity_disabling::Disabled};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(storage = "SparseSet", immutable)]
#[require(Health(7))]
struct Label(String);

#[derive(Resource, MapEntities, Serialize, Deserialize)]
struct Leader(#[entities] Entity);

/// A relationship whose targets' lists the game rearranges.
#[derive(Component, Serialize, Deserialize)]
#[relationship(relationship_target = Bag)]
struct InBag(Entity);

#[derive(Component)]
#[relationship_target(relationship = InBag)]
struct Bag(Vec<Entity>);

/// A relationship that is registered as a plain component.
#[derive(Component, Serialize, Deserialize)]
#[relationship(relationship_target = Queue)]
struct WaitsFor(Entity);

#[derive(Component)]
#[relationship_target(relationship = WaitsFor)]
struct Queue(Vec<Entity>);

/// It is recorded only on entities that have a `Label`.
#[derive(Component, Debug, Serialize, Deserialize)]
struct Rank(usize);

/// A disabling component of the game's own, which is not recorded.
#[derive(Component)]
struct Pooled;

fn types(app: &mut App) {
    app.world_mut().register_disabling_component::<Pooled>();
    app.add_plugins(health_and_target).record_component::<Label>("label").record_mapped_resource::<Leader>("leader");
    app.record_relationship::<InBag>("bag").record_component::<WaitsFor>("queue");
    app.record_component::<Transform>("transform").record_component::<Rank>("rank").record_only::<Rank, With<Label>>();
}

/// What to do, and to which two of the entities that there have been.
type Step = (u8, usize, usize);

#[derive(Resource, Default)]
struct Pool(Vec<Entity>);

fn apply(world: &mut World, (what, first, second): Step) {
    let pool = &world.get_resource_or_init::<Pool>().into_inner().0;
    // Mostly the newest, of which some are alive.
    let [one, other] = [first, second].map(|number| pool.iter().rev().nth(number).copied());
    let (Some(one), Some(other), 3..) = (one, other, what) else {
        let entity = match what % 3 {
            0 => world.spawn(Health(first as u32)).id(),
            1 => world.spawn(Recorded).id(),
            _ => world.spawn((Recorded, Health(first as u32))).id(),
        };
        world.entity_mut(entity).insert((Transform::from_xyz(second as f32, 0.0, 0.0), Rank(second)));
        return world.resource_mut::<Pool>().0.push(entity);
    };
    let mut ancestors = std::iter::successors(Some(other), |it| world.get::<ChildOf>(*it).map(ChildOf::parent));
    let may_adopt = world.get_entity(other).is_ok() && !ancestors.any(|ancestor| ancestor == one);
    let may_relate = world.get_entity(other).is_ok() && one != other;
    let Ok(mut entity) = world.get_entity_mut(one) else { return };
    match what {
        3 => entity.despawn(),
        4 => _ = entity.insert(Health(second as u32)),
        5 | 6 => entity.get_mut::<Health>().into_iter().for_each(|mut health| health.0 += 300),
        7 => _ = entity.remove::<Health>(),
        8 | 9 => _ = entity.insert(Target(other)),
        10 => _ = entity.remove::<(Target, Label)>(),
        11 => _ = entity.insert(Label("x".repeat(second))),
        12..=15 if may_adopt => _ = entity.insert(ChildOf(other)),
        16 if may_adopt => _ = world.entity_mut(other).insert_child(0, one),
        17 => _ = entity.remove::<ChildOf>(),
        18 => entity.get_mut::<Children>().into_iter().for_each(|mut all| all.sort_by(|a, b| b.cmp(a))),
        19 => _ = entity.remove::<Recorded>(),
        20 | 21 => _ = entity.insert(Recorded),
        22 => _ = entity.insert(Disabled),
        23 => _ = entity.insert(Pooled),
        24 => _ = entity.remove::<(Disabled, Pooled)>(),
        25 => world.insert_resource(Leader(one)),
        26 => _ = world.remove_resource::<Leader>(),
        27 | 28 => entity.get_mut::<Transform>().unwrap().translation.x += 10.0,
        29..=32 if may_relate => _ = entity.insert((InBag(other), WaitsFor(other))),
        33 => entity.get_mut::<Bag>().into_iter().for_each(|mut bag| bag.0.reverse()),
        34 => _ = entity.remove::<(InBag, WaitsFor)>(),
        35 => entity.get_mut::<Rank>().into_iter().for_each(|mut rank| rank.0 += 1),
        _ => {}
    }
}

/// Each recorded entity in words, with references as ids. It shares no code with the plugin.
type Picture = BTreeMap<Option<RecordedId>, String>;

fn picture(world: &World, id_of: fn(EntityRef) -> Option<RecordedId>) -> Picture {
    let id = |entity: Entity| world.get_entity(entity).ok().and_then(id_of);
    let describe = |entity: EntityRef| {
        let values = (entity.get::<Health>(), entity.get::<Label>(), entity.contains::<Disabled>());
        let (target, parent) =
            (entity.get::<Target>().map(|it| id(it.0)), entity.get::<ChildOf>().and_then(|it| id(it.0)));
        let children: Vec<_> = entity.get::<Children>().into_iter().flatten().filter_map(|child| id(*child)).collect();
        let ids = |all: Option<&Vec<Entity>>| all.into_iter().flatten().filter_map(|it| id(*it)).collect::<Vec<_>>();
        let lists = (ids(entity.get::<Bag>().map(|it| &it.0)), ids(entity.get::<Queue>().map(|it| &it.0)));
        // In playback the filter has been applied, so a rank without a label is a fault.
        let rank = entity.get::<Rank>().filter(|_| entity.contains::<Label>() || entity.contains::<RecordedId>());
        let lineage = std::iter::successors(Some(entity), |it| Some(world.entity(it.get::<ChildOf>()?.parent())));
        let x: f32 = lineage.filter_map(|it| Some(it.get::<Transform>()?.translation.x)).sum();
        Some((Some(id_of(entity)?), format!("{values:?} {target:?} {parent:?} {children:?} {lists:?} {rank:?} at {x}")))
    };
    let leader = (None, format!("{:?}", world.get_resource::<Leader>().map(|leader| id(leader.0))));
    world.iter_entities().filter_map(describe).chain([leader]).collect()
}

fn locals(app: &App) -> BTreeMap<RecordedId, Entity> {
    app.world().iter_entities().filter_map(|entity| Some((*entity.get()?, entity.id()))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_seek_equals_linear_play_equals_the_world(
        ticks in prop::collection::vec([0..3, 0..7].map(|len| prop::collection::vec((0..36u8, 0..6usize, 0..6usize), len)), 1..40),
        seeks in prop::collection::vec(0..40usize, 20),
    ) {
        let mut server = Server::new(types);
        let truth = Arc::new(Mutex::new(Vec::new()));
        for [between, within] in ticks {
            between.into_iter().for_each(|step| apply(server.world(), step));
            // Frames without a tick, after which Bevy has forgotten its removals.
            (0..3).for_each(|_| frame(&mut server.app, Duration::ZERO));
            let truth = truth.clone();
            server.tick(move |world| {
                within.into_iter().for_each(|step| apply(world, step));
                truth.lock().unwrap().push(picture(world, |it| it.contains::<Recorded>().then(|| RecordedId::of(it.id()))));
            });
        }
        let truth = truth.lock().unwrap();

        let mut app = viewer(types, server.demo());
        let seen = |app: &App| picture(app.world(), |entity| entity.get().copied());
        let others = |app: &App| app.world().iter_entities().filter(|it| !it.contains::<bevy::ecs::resource::IsResource>()).count() - locals(app).len();
        let others_at_first = others(&app);
        for (tick, expected) in truth.iter().enumerate() {
            prop_assert_eq!(&seen(&app), expected, "playing tick {}", tick);
            frame(&mut app, TICK);
        }
        for tick in seeks.into_iter().map(|tick| tick % truth.len()) {
            let before = locals(&app);
            seek(&mut app, tick as u64);
            prop_assert_eq!(&seen(&app), &truth[tick], "after a seek to {}", tick);
            prop_assert!(locals(&app).iter().all(|(id, now)| before.get(id).is_none_or(|then| then == now)));
            frame(&mut app, TICK);
            prop_assert_eq!(&seen(&app), &truth[(tick + 1).min(truth.len() - 1)], "playing on from {}", tick);
        }
        prop_assert_eq!(others(&app), others_at_first);
        prop_assert!(app.world().resource::<Skipped>().0.is_empty());
    }
}
