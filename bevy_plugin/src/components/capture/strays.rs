//! Strays: recorded entities whose parent is not recorded.
//!
//! A stray has no parent in playback, so its `Transform` is recorded relative to the world. That is computed here,
//! since `GlobalTransform` lags behind the tick, and a headless server may not update it at all.

use std::any::TypeId;

use bevy::{
    ecs::{change_detection::Tick, entity::EntityHashMap},
    prelude::*,
};

use super::{notes::Noted, taps::unfiltered};
use crate::Recorded;

/// The most ancestors that are followed, so that a cycle of parents cannot hang the server.
const ANCESTORS_MAX: usize = 1024;

pub struct Strays {
    children: QueryState<Entity, (With<Recorded>, With<ChildOf>)>,
    /// Each stray's place in the world, and when that last changed. `None` while it has no `Transform`.
    places: EntityHashMap<Option<(Transform, Tick)>>,
    /// The entities whose place has changed since the last capture, or that have begun or ceased to be strays.
    pub moved: Vec<Entity>,
}

impl Strays {
    /// `None` unless `C` is `Transform`.
    pub fn for_type<C: Component>(world: &mut World) -> Option<Self> {
        (TypeId::of::<C>() == TypeId::of::<Transform>()).then(|| Self {
            children: unfiltered(world),
            places: default(),
            moved: Vec::new(),
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    #[inline]
    pub fn place(&self, entity: Entity) -> Option<(&Transform, Tick)> {
        if self.is_empty() {
            return None;
        }
        self.places.get(&entity)?.as_ref().map(|(place, changed)| (place, *changed))
    }

    pub fn refresh(&mut self, world: &World, noted: &Noted, is_first: bool) {
        let add = |entity: Entity| {
            if is_stray(world, entity) {
                self.places.entry(entity).or_default();
            }
        };
        if is_first {
            self.children.iter(world).for_each(add);
        } else {
            let children_of_unmarked = noted.despawned().iter().filter_map(|entity| world.get::<Children>(*entity));
            children_of_unmarked.flatten().chain(&noted.spawned).chain(&noted.adopted).copied().for_each(add);
        }
        self.places.retain(|entity, known| {
            let place = Self::place_now(world, *entity);
            if place.map(|(place, _)| place) != known.map(|(place, _)| place) {
                self.moved.push(*entity);
            }
            *known = place;
            is_stray(world, *entity)
        });
        if is_first {
            self.moved.clear();
        }
    }

    /// A stray's place in the world, and when it or an ancestor last moved. `None` for any other entity.
    pub fn place_now(world: &World, entity: Entity) -> Option<(Transform, Tick)> {
        if !is_stray(world, entity) {
            return None;
        }
        let lineage = std::iter::successors(Some(entity), |entity| world.get::<ChildOf>(*entity).map(ChildOf::parent));
        let transforms = lineage.take(ANCESTORS_MAX).map_while(|entity| world.get_entity(entity).ok()?.get_ref());
        let now = world.read_change_tick();
        transforms.map(|transform: Ref<Transform>| (*transform, transform.last_changed())).reduce(
            |(place, changed), (parent, parent_changed)| {
                (parent * place, if parent_changed.is_newer_than(changed, now) { parent_changed } else { changed })
            },
        )
    }
}

fn is_stray(world: &World, entity: Entity) -> bool {
    let is_recorded = |entity| world.get::<Recorded>(entity).is_some();
    world.get::<ChildOf>(entity).is_some_and(|child_of| !is_recorded(child_of.parent())) && is_recorded(entity)
}
