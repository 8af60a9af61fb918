//! Attaches played entities to their parents, in the recorded order.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use crate::components::wire::Decoded;

/// The most ancestors that an entity may have. A demo may come from anyone, and Bevy despawns a tree by recursion and
/// loops for ever on a cycle.
const DEPTH_MAX: usize = 128;

#[derive(Default)]
pub struct Hierarchy {
    /// The rank of each child that playback has attached. Playback leaves the parents of all other entities to the
    /// game.
    ranks: EntityHashMap<u64>,
    /// The entities whose parent has changed on this tick.
    pub moved: EntityHashSet,
}

impl Hierarchy {
    /// Gives each child its parent and rank, or no parent.
    pub fn arrange(&mut self, world: &mut World, places: &[(Entity, Option<(Entity, u64)>)]) -> Decoded<()> {
        // Detach all that move before attaching any, since a parent and its child may be swapping places.
        let leaving = places.iter().filter(|(child, place)| {
            self.ranks.remove(child).is_some() && parent_of(world, *child) != place.map(|(parent, _)| parent)
        });
        let leaving: Vec<_> = leaving.map(|(child, _)| *child).collect();
        for child in removal_order(world, &leaving) {
            self.moved.insert(child);
            super::roles::remove::<ChildOf>(world, child);
        }
        let (mut result, mut parents) = (Ok(()), Vec::new());
        for (child, (parent, rank)) in places.iter().filter_map(|(child, place)| Some((*child, (*place)?))) {
            if world.get_entity([child, parent]).is_err() {
                continue;
            }
            if parent_of(world, child) != Some(parent) {
                if !can_attach(world, child, parent) {
                    result = Err(format!("an entity is its own ancestor, or has over {DEPTH_MAX}"));
                    continue;
                }
                self.moved.insert(child);
                world.entity_mut(child).insert(ChildOf(parent));
            }
            self.ranks.insert(child, rank);
            parents.push(parent);
        }
        parents.sort_unstable();
        parents.dedup();
        let rank = |child: &Entity| self.ranks.get(child).copied().unwrap_or(u64::MAX);
        for parent in parents {
            if let Some(mut children) = world.get_mut::<Children>(parent).filter(|all| !all.is_sorted_by_key(rank)) {
                children.sort_by_cached_key(rank);
            }
        }
        result
    }

    pub fn forget(&mut self, entity: Entity) {
        self.ranks.remove(&entity);
    }
}

/// The order in which to detach or despawn `leavers`. Bevy searches for a child from the end of its parent's list. So
/// this moves the leavers to the end of that list and returns them last to first; otherwise removing many siblings
/// takes quadratic time.
pub fn removal_order(world: &mut World, leavers: &[Entity]) -> Vec<Entity> {
    let (mut rest, mut order): (EntityHashSet, _) = (leavers.iter().copied().collect(), Vec::new());
    for leaver in leavers {
        if let Some(mut siblings) = parent_of(world, *leaver)
            .filter(|_| rest.contains(leaver))
            .and_then(|parent| world.get_mut::<Children>(parent))
        {
            siblings.sort_by_cached_key(|sibling| rest.contains(sibling));
            order.extend(siblings.iter().rev().take_while(|sibling| rest.remove(sibling)));
        }
        if rest.remove(leaver) {
            order.push(*leaver);
        }
    }
    order
}

fn parent_of(world: &World, child: Entity) -> Option<Entity> {
    world.get::<ChildOf>(child).map(ChildOf::parent)
}

/// Whether `child` can be attached to `parent` without making a cycle, or a tree deeper than [`DEPTH_MAX`].
fn can_attach(world: &World, child: Entity, parent: Entity) -> bool {
    let ancestors = std::iter::successors(Some(parent), |entity| parent_of(world, *entity));
    // `None` if `child` is among the new ancestors.
    let depth = ancestors.take(DEPTH_MAX + 1).try_fold(0, |depth, ancestor| (ancestor != child).then_some(depth + 1));
    let mut generation = vec![child];
    for _ in depth.unwrap_or(usize::MAX)..=DEPTH_MAX {
        generation = generation.iter().filter_map(|entity| world.get::<Children>(*entity)).flatten().copied().collect();
        if generation.is_empty() {
            return true;
        }
    }
    false
}
