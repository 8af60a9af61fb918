//! Payloads that no server writes.

use std::collections::BTreeMap;

use bevy_tickreel::recorder::ChannelSpec;
use tickreel_suite::mix;

use super::*;

/// One tick with these records, each on the channel of a registered type.
fn crafted(records: &[(&str, Vec<u8>)]) -> Demo {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("match.reel").start().unwrap();
    for (name, payload) in records {
        let kind = if *name == "entities" { name } else { "component" };
        let channel = recorder.channel(ChannelSpec::msgpack(name).with_schema(&format!("tickreel.bevy.{kind}/1")));
        recorder.record(channel.unwrap(), payload);
    }
    recorder.finish().wait().unwrap();
    Demo::from_source(memory.bytes("match.reel")).unwrap()
}

fn list<T: Serialize>(items: impl IntoIterator<Item = (u64, T)>) -> Vec<u8> {
    rmp_serde::to_vec(&items.into_iter().collect::<BTreeMap<_, _>>()).unwrap()
}

#[test]
fn a_cycle_or_an_endless_chain_of_parents_is_cut() {
    let count = 20_000;
    let shapes: [fn(u64) -> u64; 4] = [|id| id, |id| id ^ 1, |id| id + 1, |id| id.wrapping_sub(1)];
    for parent_of in shapes {
        let parents = list((0..count).map(|id| (id, (parent_of(id), 0))));
        let demo = crafted(&[("entities", list((0..count).map(|id| (id, ())))), ("entity-parents", parents)]);
        let mut app = viewer(health_and_target, demo);
        let world = app.world();
        let parent = |entity: &Entity| world.get::<ChildOf>(*entity).map(ChildOf::parent);
        assert!(world.iter_entities().all(|it| std::iter::successors(Some(it.id()), parent).nth(129).is_none()));
        assert_eq!(
            world.resource::<Skipped>().0,
            ["entity-parents at 0: an entity is its own ancestor, or has over 128"]
        );
        send(&mut app, PlaybackCommand::Close);
        assert_eq!(app.world_mut().query::<&RecordedId>().iter(app.world()).count(), 0);
    }
}

#[test]
fn broken_lists_give_a_warning_and_no_panic() {
    let entities = list((1..4).map(|id| (id, ())));
    let deep = [&b"\x81\x01"[..], &[0x91; 100_000], b"\x00"].concat();
    for payload in [
        &b""[..],
        b"\xdf\xff\xff\xff\xff",
        b"\x81\x01\xdd\xff\xff\xff\xff",
        b"\x81\x01\xc7\x01\x01\x01",
        b"\x90\x00",
        &deep,
    ] {
        let app = viewer(health_and_target, crafted(&[("entities", entities.clone()), ("target", payload.to_vec())]));
        assert_eq!(app.world().resource::<Skipped>().0.len(), 1, "{payload:x?}");
    }

    let good =
        [("entities", entities), ("entity-parents", list([(2, (1, 0)), (3, (2, 0))])), ("target", list([(1, 3)]))];
    let mut app = viewer(health_and_target, crafted(&good));
    assert_eq!(app.world().resource::<Skipped>().0, [""; 0]);
    for seed in 0..300 {
        let mut records = good.clone();
        let payload = &mut records[seed as usize % 3].1;
        let at = mix(seed) as usize % payload.len();
        payload[at] = mix(!seed) as u8;
        send(&mut app, PlaybackCommand::Load(crafted(&records)));
        settle(&mut app);
    }
    assert!(app.world().resource::<Skipped>().0.len() > 100);
}

#[test]
fn neither_a_recursive_enum_nor_a_long_chain_of_the_games_own_overflows_the_stack() {
    #[derive(Component, Serialize, Deserialize)]
    enum Order {
        Idle,
        Repeat(Box<Order>),
    }
    #[derive(Component, Serialize, Deserialize)]
    #[relationship(relationship_target = Owns)]
    struct OwnedBy(#[entities] Entity);
    #[derive(Component)]
    #[relationship_target(relationship = OwnedBy, linked_spawn)]
    struct Owns(Vec<Entity>);

    let (count, deep) = (20_000, [b"\x81\x01".repeat(400_000), vec![0]].concat());
    let owners = list((2..count).map(|id| (id, id - 1)));
    let demo = crafted(&[("entities", list((1..count).map(|id| (id, ())))), ("order", deep), ("owner", owners)]);
    let mut app =
        viewer(|app: &mut App| _ = app.record_component::<Order>("order").record_component::<OwnedBy>("owner"), demo);
    assert_eq!(
        app.world().resource::<Skipped>().0,
        ["order at 0: a value does not fit its type: depth limit exceeded"]
    );
    assert_eq!(app.world_mut().query::<&OwnedBy>().iter(app.world()).count(), count as usize - 2);
    send(&mut app, PlaybackCommand::Close);
    assert_eq!(app.world_mut().query::<&RecordedId>().iter(app.world()).count(), 0);
}
