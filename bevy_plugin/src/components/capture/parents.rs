//! Finding changes to the hierarchy.
//!
//! Each child has a rank, which rises along its parent's `Children` but need not be consecutive. That keeps the order
//! of siblings, and a child that is appended to a thousand siblings costs only one entry.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::taps::{Pass, Tap, unfiltered};
use crate::{
    Recorded,
    components::wire::{Place, Writer},
};

pub struct ParentTap {
    parents: QueryState<(Entity, Ref<'static, Children>), With<Recorded>>,
    /// Each child's parent and rank, as last recorded.
    places: EntityHashMap<Place>,
}

impl ParentTap {
    pub fn new(world: &mut World) -> Self {
        Self { parents: unfiltered(world), places: EntityHashMap::new() }
    }
}

/// Gives a new place to each recorded child of `parent` whose place is missing or out of order, and calls `moved` for
/// it.
fn rank(places: &mut EntityHashMap<Place>, world: &World, parent: Entity, mut moved: impl FnMut(Entity, Place)) {
    let mut least = 0;
    for child in world.get::<Children>(parent).into_iter().flatten() {
        let known = places.get(child).filter(|(its_parent, rank)| *its_parent == parent.to_bits() && *rank >= least);
        if let Some((_, rank)) = known {
            least = rank + 1;
        } else if world.get::<Recorded>(*child).is_some() {
            places.insert(*child, (parent.to_bits(), least));
            moved(*child, (parent.to_bits(), least));
            least += 1;
        }
    }
}

impl Tap for ParentTap {
    fn state(&mut self, world: &World, is_first: bool, out: &mut Writer) {
        if is_first {
            self.places.clear();
            self.parents.iter(world).for_each(|(parent, _)| rank(&mut self.places, world, parent, |_, _| {}));
        }
        for (child, place) in &self.places {
            out.set(child.to_bits(), place);
        }
        out.end_list();
    }

    fn changes(&mut self, pass: &Pass, out: &mut Writer) {
        let Pass { world, noted, removed, .. } = *pass;
        let parent_of = |child: &Entity| world.get::<ChildOf>(*child).map(ChildOf::parent);
        for entity in noted.despawned() {
            self.places.remove(entity);
        }
        // Remove the places of children that have no parent any more, or whose parent is no longer recorded.
        let children_of_unmarked = noted.despawned().iter().filter_map(|entity| world.get::<Children>(*entity));
        let mut orphans: Vec<_> = children_of_unmarked.flatten().chain(removed).copied().collect();
        let has_no_place = |child: &Entity| parent_of(child).is_none_or(|parent| !pass.is_recorded(parent));
        orphans.retain(|child| has_no_place(child) && self.places.remove(child).is_some());
        out.remove(orphans.iter().map(|child| child.to_bits()));

        // Rank the children of every parent whose list has changed, or that is newly recorded or has a new recorded
        // child.
        let changed = self.parents.iter(world).filter(|(_, children)| pass.is_changed(children));
        let mut parents: Vec<_> = changed.map(|(parent, _)| parent).collect();
        parents.extend(noted.spawned.iter().flat_map(|entity| parent_of(entity).into_iter().chain([*entity])));
        parents.sort_unstable();
        parents.dedup();
        for parent in parents.into_iter().filter(|parent| pass.is_recorded(*parent)) {
            rank(&mut self.places, world, parent, |child, place| out.set(child.to_bits(), &place));
        }
        out.end_list();
    }
}
