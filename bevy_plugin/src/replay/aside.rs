//! The game's own `Recorded` entities during a replay, which would show beside those of the demo.
//!
//! Those that belong to the live game are set aside and given back. Those that the game spawns in answer to the demo
//! are despawned, since the demo has them too.

use std::cmp::Reverse;

use bevy::{
    app::RunFixedMainLoopSystems,
    ecs::{
        change_detection::Tick,
        component::ComponentId,
        entity::{EntityHashSet, EntityIndexMap},
        entity_disabling::Disabled,
        system::SystemChangeTick,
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
const LOST_WITH_PARENT: &str = "a change of state in the replay has despawned `Recorded` entities of the live game, \
    which cannot be given back; if their parent is despawned with the state, mark that parent `Recorded` too";

/// Hides an entity that is set aside. `Disabled` does that for observers that are older than the plugin, and this does
/// it for queries that allow `Disabled`, such as that of `DespawnOnExit`.
#[derive(Component)]
pub(super) struct SetAside;

#[derive(Resource, Default)]
struct Aside {
    entities: EntityIndexMap<Kept>,
    /// When `Update` last ended, in an app with `ReplayPlugin`.
    updated: Option<Tick>,
}

/// How an entity was when it was set aside.
struct Kept {
    /// Whether the game had disabled it.
    was_disabled: bool,
    /// The components that it had got since `Update` last ended, which the game's `Added` filters have yet to see.
    unseen: Vec<ComponentId>,
}

/// Finds the `Recorded` entities that are neither the demo's nor set aside.
#[derive(Resource)]
struct Own(QueryState<Entity, (With<Recorded>, Without<Played>, Without<Streamed>, Without<SetAside>)>);

pub(super) fn plugin(app: &mut App) {
    app.world_mut().register_disabling_component::<SetAside>();
    let updated = Some(app.world_mut().increment_change_tick());
    app.insert_resource(Aside { updated, ..default() })
        // What `Startup` and the game's own state transitions have spawned belongs to the live game.
        .add_systems(
            RunFixedMainLoop,
            keep_own_entities.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop).ambiguous_with_all(),
        )
        // After `Update`, and before anything is drawn.
        .add_systems(SpawnScene, (discard_late_entities, note_update).chain().ambiguous_with_all())
        // For what the rest of the last frame has spawned.
        .add_systems(First, discard_late_entities.ambiguous_with_all());
}

/// Hides an entity and its descendants until the replay ends. It does nothing while no replay is on.
pub fn set_aside(world: &mut World, entity: Entity) {
    if is_replay_on(world) {
        hide(world, entity);
    }
}

/// Hides an entity and its descendants until [`unhide`] or the end of a replay, also in an app without `ReplayPlugin`.
pub fn hide(world: &mut World, entity: Entity) {
    hide_all(world, vec![entity]);
}

/// Disables all the entities before any gets `SetAside`. Observers of `Disabled`, such as a physics engine's, must still
/// be able to query them, and the entities that they are linked to.
fn hide_all(world: &mut World, mut rest: Vec<Entity>) {
    let (updated, now) = (world.get_resource_or_init::<Aside>().updated, world.change_tick());
    let mut disabled = Vec::new();
    while let Some(id) = rest.pop() {
        let is_hidden = world.resource::<Aside>().entities.contains_key(&id);
        let Some(mut entity) = world.get_entity_mut(id).ok().filter(|_| !is_hidden) else { continue };
        rest.extend(entity.get::<Children>().into_iter().flatten());
        let was_disabled = entity.contains::<Disabled>();
        let is_unseen = |component: &ComponentId| {
            let ticks = entity.get_change_ticks_by_id(*component);
            updated.zip(ticks).is_some_and(|(updated, ticks)| ticks.is_added(updated, now))
        };
        let unseen = entity.archetype().iter_components().filter(is_unseen).collect();
        #[cfg(feature = "visuals")]
        if !was_disabled {
            super::renderer::withdraw(&mut entity);
        }
        entity.insert_if_new(Disabled);
        world.resource_mut::<Aside>().entities.insert(id, Kept { was_disabled, unseen });
        disabled.push(id);
    }
    for id in disabled {
        if let Ok(mut entity) = world.get_entity_mut(id) {
            entity.insert(SetAside);
        }
    }
}

/// Shows a hidden entity and its descendants again, except for the `Recorded` ones that belong to the live game.
pub fn unhide(world: &mut World, entity: Entity) {
    let mut rest = vec![entity];
    while let Some(id) = rest.pop() {
        if is_live(world, id) && is_replay_on(world) {
            continue;
        }
        if let Some(kept) = world.get_resource_mut::<Aside>().and_then(|mut aside| aside.entities.swap_remove(&id)) {
            rest.extend(world.get::<Children>(id).into_iter().flatten());
            show(world, id, &kept);
        }
    }
}

/// Whether a hidden entity is one of the live game's recorded ones.
fn is_live(world: &World, entity: Entity) -> bool {
    world.get::<Recorded>(entity).is_some() && world.get::<Streamed>(entity).is_none()
}

fn live_entities(world: &World) -> Vec<Entity> {
    let hidden = world.get_resource::<Aside>().into_iter().flat_map(|aside| aside.entities.keys().copied());
    hidden.filter(|entity| is_live(world, *entity)).collect()
}

fn show(world: &mut World, entity: Entity, kept: &Kept) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    entity.remove::<SetAside>();
    if kept.was_disabled {
        return;
    }
    entity.remove::<Disabled>();
    #[cfg(feature = "visuals")]
    super::renderer::restore(&mut entity);
    announce(entity, &kept.unseen);
}

/// Marks the components of an entity that is back as changed, and the `unseen` ones as added.
///
/// Systems that look only at changes, such as Bevy's for transforms, visibility and layout, have run meanwhile. They
/// would never learn of what happened to the entity just before it was set aside, such as its spawning.
fn announce(mut entity: EntityWorldMut, unseen: &[ComponentId]) {
    for component in entity.archetype().components().to_vec() {
        match entity.get_mut_by_id(component) {
            Ok(mut value) if unseen.contains(&component) => value.set_added(),
            Ok(mut value) => value.set_changed(),
            // The component is immutable.
            Err(_) => {}
        }
    }
    // UI layout lists a node's children anew only when they have changed.
    if let Some(parent) = entity.get::<ChildOf>().map(ChildOf::parent)
        && let Some(mut children) = entity.into_world_mut().get_mut::<Children>(parent)
    {
        children.set_changed();
    }
}

/// Shows the entities that were set aside again, and returns them.
pub(super) fn give_back(world: &mut World) -> Vec<Entity> {
    let mut aside = Vec::from_iter(std::mem::take(&mut world.resource_mut::<Aside>().entities));
    // An entity may need those that it refers to, as a joint needs its bodies. Such links usually have no place of their
    // own, and are younger than what they link.
    let now = world.change_tick();
    aside.sort_by_cached_key(|(id, _)| {
        let age = |entity: EntityRef| now.get().wrapping_sub(entity.spawn_tick().get());
        world.get_entity(*id).ok().map(|entity| (!entity.contains::<Transform>(), Reverse(age(entity)), id.index_u32()))
    });
    // The reverse of `hide_all`, for the same reason.
    for (id, _) in &aside {
        if let Ok(mut entity) = world.get_entity_mut(*id) {
            entity.remove::<SetAside>();
        }
    }
    for (entity, kept) in &aside {
        show(world, *entity, kept);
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
        let own = own_entities(world);
        hide_all(world, own);
    }
}

fn note_update(ticks: SystemChangeTick, mut aside: ResMut<Aside>) {
    aside.updated = Some(ticks.this_run());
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
    let live = live_entities(world);
    transition(world);
    if live.iter().any(|entity| world.get_entity(*entity).is_err()) {
        warn_once(world, LOST_WITH_PARENT);
    }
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
