//! Finding changes to the hierarchy.
//!
//! Each child has a rank that rises along its parent's `Children`. So the order is kept, and a child that joins a
//! thousand siblings costs one entry.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::taps::{Pass, Tap, unfiltered};
use crate::{
    Recorded,
    components::wire::{Place, Writer},
};

pub struct ParentTap {
    parents: QueryState<(Entity, Ref<'static, Children>), With<Recorded>>,
    /// As the records so far have them.
    places: EntityHashMap<Place>,
}

impl ParentTap {
    pub fn new(world: &mut World) -> Self {
        Self { parents: unfiltered(world), places: EntityHashMap::new() }
    }
}

/// Gives a new place to each recorded child whose own is missing or out of order.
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
        let children_of_unmarked = noted.despawned().iter().filter_map(|entity| world.get::<Children>(*entity));
        let mut strays: Vec<_> = children_of_unmarked.flatten().chain(removed).copied().collect();
        let has_no_place = |child: &Entity| parent_of(child).is_none_or(|parent| !pass.is_recorded(parent));
        strays.retain(|child| has_no_place(child) && self.places.remove(child).is_some());
        out.remove(strays.iter().map(|child| child.to_bits()));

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
