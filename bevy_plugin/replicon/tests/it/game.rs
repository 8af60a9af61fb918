//! A random game that uses much of replicon, and its state in words.

use std::collections::BTreeMap;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_replicon::prelude::*;
use bevy_tickreel_replicon::VirtualClient;
use serde::{Deserialize, Serialize};
use tickreel_suite::mix;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[require(Replicated)]
pub struct Unit(pub u64);

#[derive(Component, Debug, Serialize, Deserialize)]
pub struct Health(pub u64);

#[derive(Component, Debug, Serialize, Deserialize)]
struct Speed(u64);

#[derive(Component, Serialize, Deserialize)]
struct Target(#[entities] Entity);

#[derive(Component, Debug, Default, Serialize, Deserialize)]
struct Trail(Vec<u8>);

impl Diffable for Trail {
    type Diff = u8;

    fn apply_diff(&mut self, diff: &u8) -> Result {
        self.0.push(*diff);
        Ok(())
    }
}

#[derive(Resource, Debug, Serialize, Deserialize)]
struct Score(u64);

/// Hides an entity from clients with less clearance.
#[derive(Component)]
#[component(immutable)]
struct Secret(u64);

#[derive(Component)]
#[component(immutable)]
struct Clearance(u64);

impl VisibilityFilter for Secret {
    type ClientComponent = Clearance;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, clearance: Option<&Clearance>) -> bool {
        clearance.is_some_and(|clearance| clearance.0 >= self.0)
    }
}

pub fn protocol(app: &mut App) {
    app.replicate::<Unit>().replicate::<Health>().replicate::<Speed>().replicate::<Target>().replicate::<ChildOf>();
    app.replicate_diff::<Trail>().replicate_resource::<Score>().add_visibility_filter::<Secret>();
    app.register_required_components_with::<VirtualClient, Clearance>(|| Clearance(1));
}

/// Changes the world at random.
pub fn play(world: &mut World, mut dice: Local<u64>) {
    let mut roll = |sides: u64| {
        *dice += 1;
        mix(*dice) % sides
    };
    for _ in 0..6 {
        let mut units = world.query_filtered::<(Entity, &Unit, Has<Secret>), Allow<Disabled>>();
        let mut units: Vec<_> =
            units.iter(world).map(|(entity, unit, is_secret)| (unit.0, entity, is_secret)).collect();
        units.sort();
        if units.len() < 12 {
            let mut unit = world.spawn((Unit(roll(u64::MAX)), Health(0), Trail::default()));
            match roll(8) {
                0 => _ = unit.insert(Secret(1)),
                1 => _ = unit.insert(ReplicatePriority(0.1)),
                _ => {}
            }
            continue;
        }
        let (first, second) = (roll(12) as usize, roll(12) as usize);
        let ((_, one, is_secret), (_, other, is_other_secret)) = (units[first], units[second]);
        let mut entity = world.entity_mut(one);
        match roll(16) {
            0 => despawn(entity),
            1 => _ = entity.insert(Speed(roll(1000))),
            2 => _ = entity.remove::<(Speed, ChildOf)>(),
            // Replicon's client is left with a stand-in for what it cannot see, so nothing refers to a secret.
            3 if !is_other_secret => _ = entity.insert(Target(other)),
            4 if second < first && !is_secret && !is_other_secret => _ = entity.insert(ChildOf(other)),
            5 | 6 => entity.apply_diff::<Trail>(roll(256) as u8).unwrap(),
            7 if is_secret => _ = entity.insert(Secret(1 + roll(2))),
            8 => _ = entity.insert(Disabled),
            9 => _ = entity.remove::<Disabled>(),
            10 => world.insert_resource(Score(roll(1000))),
            _ => entity.get_mut::<Health>().unwrap().0 += 1,
        }
    }
}

/// Replicon tells no client that a disabled entity is despawned.
pub fn despawn(mut entity: EntityWorldMut) {
    entity.remove_recursive::<Children, Disabled>();
    entity.despawn();
}

pub type Picture = BTreeMap<u64, String>;

/// What the spectator may see. A reference to an entity that is gone counts as none.
pub fn picture(world: &World) -> Picture {
    let unit = |entity: Entity| world.get::<Unit>(entity).copied();
    let describe = |entity: EntityRef| {
        let values = (entity.get::<Health>(), entity.get::<Speed>(), entity.get::<Trail>());
        let links = (entity.get::<Target>().and_then(|it| unit(it.0)), entity.get::<ChildOf>().map(|it| unit(it.0)));
        Some((entity.get::<Unit>()?.0, format!("{values:?} {links:?}")))
    };
    let seen = world.iter_entities().filter(|entity| entity.get::<Secret>().is_none_or(|secret| secret.0 <= 1));
    seen.filter_map(describe).chain(world.get_resource::<Score>().map(|score| (0, format!("{score:?}")))).collect()
}
