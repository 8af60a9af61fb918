//! The game's own `Recorded` entities during a replay, which would show beside those of the demo.
//!
//! Those that belong to the live game are set aside and given back. Those that the game spawns in answer to the demo
//! are despawned, since the demo has them too.

use bevy::{
    app::RunFixedMainLoopSystems,
    ecs::{
        entity::{EntityHashSet, EntityIndexMap},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use super::is_replay_on;
use crate::{
    Playback, Recorded,
    components::{
        capture::unfiltered,
        stage::{Played, Streamed},
    },
    warning::warn_once,
};

const SPAWNED_IN_REPLAY: &str = "the game has spawned a `Recorded` entity during a replay, and it was despawned so as \
    not to show beside the demo's; stop the system that spawns it with `.run_if(not(replaying))`";
const SPAWNED_IN_VIEWER: &str = "this app has `Recorded` entities of its own, which show beside those of the demo; add \
    `ReplayPlugin` to set them aside, or leave the systems that spawn them out of the viewer";

/// Hides an entity that is set aside. `Disabled` does that for observers that are older than the plugin, and this does
/// it for queries that allow `Disabled`, such as that of `DespawnOnExit`.
#[derive(Component)]
struct SetAside;

/// The entities that are set aside, each with whether the game had disabled it.
#[derive(Resource, Default)]
struct Aside(EntityIndexMap<bool>);

/// Finds the `Recorded` entities that are neither the demo's nor set aside.
#[derive(Resource)]
struct Own(QueryState<Entity, (With<Recorded>, Without<Played>, Without<Streamed>, Without<SetAside>)>);

pub(super) fn plugin(app: &mut App) {
    app.world_mut().register_disabling_component::<SetAside>();
    app.init_resource::<Aside>()
        // What `Startup` and the game's own state transitions have spawned belongs to the live game.
        .add_systems(
            RunFixedMainLoop,
            keep_own_entities.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop).ambiguous_with_all(),
        )
        // After `Update`, and before anything is drawn.
        .add_systems(SpawnScene, discard_late_entities.ambiguous_with_all());
}

/// Hides an entity and its descendants until the replay ends. It does nothing while no replay is on.
pub fn set_aside(world: &mut World, entity: Entity) {
    if is_replay_on(world) {
        hide(world, entity);
    }
}

/// Hides an entity and its descendants until [`unhide`] or the end of a replay, also in an app without `ReplayPlugin`.
pub fn hide(world: &mut World, entity: Entity) {
    let mut rest = vec![entity];
    while let Some(id) = rest.pop() {
        let Some(mut entity) = world.get_entity_mut(id).ok().filter(|entity| !entity.contains::<SetAside>()) else {
            continue;
        };
        rest.extend(entity.get::<Children>().into_iter().flatten());
        let was_disabled = entity.contains::<Disabled>();
        entity.insert_if_new((SetAside, Disabled));
        world.get_resource_or_init::<Aside>().0.insert(id, was_disabled);
    }
}

/// Shows a hidden entity and its descendants again, except for the `Recorded` ones that belong to the live game.
pub fn unhide(world: &mut World, entity: Entity) {
    let mut rest = vec![entity];
    while let Some(id) = rest.pop() {
        let is_live = world.get::<Recorded>(id).is_some() && world.get::<Streamed>(id).is_none();
        if is_live && is_replay_on(world) {
            continue;
        }
        if let Some(was_disabled) = world.get_resource_mut::<Aside>().and_then(|mut aside| aside.0.swap_remove(&id)) {
            rest.extend(world.get::<Children>(id).into_iter().flatten());
            show(world, id, was_disabled);
        }
    }
}

fn show(world: &mut World, entity: Entity, was_disabled: bool) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        if was_disabled {
            entity.remove::<SetAside>()
        } else {
            entity.remove::<(SetAside, Disabled)>()
        };
    }
}

/// Shows the entities that were set aside again, and returns them.
pub(super) fn give_back(world: &mut World) -> Vec<Entity> {
    let aside = std::mem::take(&mut world.resource_mut::<Aside>().0);
    for (entity, was_disabled) in &aside {
        show(world, *entity, *was_disabled);
    }
    aside.into_iter().map(|(entity, _)| entity).collect()
}

fn own_entities(world: &mut World) -> Vec<Entity> {
    if !world.contains_resource::<Own>() {
        let own = Own(unfiltered(world));
        world.insert_resource(own);
    }
    world.resource_scope(|world, mut own: Mut<Own>| own.0.iter(world).collect())
}

pub(super) fn keep_own_entities(world: &mut World) {
    if is_replay_on(world) {
        own_entities(world).into_iter().for_each(|entity| set_aside(world, entity));
    }
}

fn discard_late_entities(world: &mut World) {
    // Until the demo's first tick, the game has had nothing to answer to.
    if world.resource::<Playback>().tick().is_none() {
        return keep_own_entities(world);
    }
    if is_replay_on(world) && discard_own_entities(world) {
        warn_once(world, SPAWNED_IN_REPLAY);
    }
}

/// Despawns the game's own entities. Returns whether one of them was not a part that it had added to a played entity.
fn discard_own_entities(world: &mut World) -> bool {
    let own = own_entities(world);
    let is_part =
        |entity: &Entity| world.get::<ChildOf>(*entity).is_some_and(|it| world.get::<Recorded>(it.parent()).is_some());
    let is_unexpected = !own.iter().all(is_part);
    own.into_iter().for_each(|entity| _ = world.try_despawn(entity));
    is_unexpected
}

/// Runs a transition that the demo has caused. The entities that its `OnEnter` spawns are the demo's to spawn.
pub(crate) fn during_demo_transition(world: &mut World, transition: impl FnOnce(&mut World)) {
    let before: EntityHashSet = own_entities(world).into_iter().collect();
    transition(world);
    let mut spawned = own_entities(world);
    spawned.retain(|entity| !before.contains(entity));
    spawned.into_iter().for_each(|entity| _ = world.try_despawn(entity));
}

/// Warns if an app without `ReplayPlugin` shows entities of its own beside a demo of registered types.
pub(crate) fn check_own_entities(world: &mut World) {
    if !is_replay_on(world) && !own_entities(world).is_empty() {
        warn_once(world, SPAWNED_IN_VIEWER);
    }
}
