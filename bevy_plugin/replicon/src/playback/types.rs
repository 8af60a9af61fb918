//! The replicated components, which are known here only by id.

use bevy::{
    ecs::{
        archetype::Archetype,
        component::ComponentId,
        event::EntityComponentsTrigger,
        lifecycle::{ADD, Discard, INSERT, REMOVE},
    },
    prelude::*,
};
use bevy_replicon::{
    client::ServerUpdateTick,
    postcard_utils,
    prelude::*,
    shared::replication::{
        registry::{FnsId, test_fns::TestFnsEntityExt},
        rules::{ReplicationRules, filter::FilterRule},
    },
};

/// A replicated component's type.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub id: ComponentId,
    pub fns: FnsId,
    /// Whether the game observes both the component's coming and its going. It then builds something from the value
    /// when it comes, such as a child that shows it, and may never expect the value to change in place.
    pub is_watched: bool,
}

#[derive(Default)]
pub struct Types(Vec<Type>);

impl Types {
    pub fn new(world: &mut World) -> Self {
        let mut observers = world.query::<&Observer>();
        let observers: Vec<_> = observers.iter(world).map(Observer::descriptor).collect();
        let count = |id, key| {
            observers.iter().filter(|it| it.components().contains(&id) && it.event_keys().contains(&key)).count()
        };
        // Replicon's server has one observer of its own for all removals.
        let own = usize::from(world.contains_resource::<ServerMessages>());
        let mut types: Vec<Type> = Vec::new();
        for rule in world.resource::<ReplicationRules>().iter().flat_map(|rule| &rule.components) {
            let (id, fns) = (rule.id, rule.fns_id);
            let is_watched = count(id, REMOVE) > own && count(id, ADD) + count(id, INSERT) > 0;
            if types.iter().all(|known| known.id != id) {
                types.push(Type { id, fns, is_watched });
            }
        }
        Self(types)
    }

    /// The types that the entity has.
    pub fn of(&self, entity: EntityRef) -> impl Iterator<Item = Type> {
        self.0.iter().copied().filter(move |it| entity.contains_id(it.id))
    }

    /// The type of the first component in an entity's changes.
    pub fn first_in(&self, mut changes: &[u8]) -> Option<Type> {
        let fns: FnsId = postcard_utils::from_buf(&mut changes).ok()?;
        self.0.iter().copied().find(|it| it.fns == fns)
    }
}

impl Type {
    /// Bevy knows this only once an entity has had the component, so it cannot be looked up in advance.
    pub fn is_relationship(self, world: &World) -> bool {
        world.components().get_info(self.id).is_some_and(|info| info.relationship_accessor().is_some())
    }

    /// The component's value as replicon would send it, or `None` if the entity lacks it.
    pub fn read(self, world: &mut World, entity: Entity) -> Option<Vec<u8>> {
        let mut entity = world.get_entity_mut(entity).ok().filter(|entity| entity.contains_id(self.id))?;
        Some(entity.serialize(self.fns, RepliconTick::default()))
    }

    /// Removes the component as replicon would, with the game's own function if it has set one.
    pub fn remove(self, world: &mut World, entity: Entity) {
        let tick = **world.resource::<ServerUpdateTick>();
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.apply_remove(self.fns, tick);
        }
    }

    /// Runs the game's observers as if the component had been removed and added again.
    pub fn announce(self, world: &mut World, entity: Entity) {
        let components = &[self.id];
        let trigger = || EntityComponentsTrigger { components, old_archetype: None, new_archetype: None };
        let is_there = |world: &World| world.get_entity(entity).is_ok_and(|entity| entity.contains_id(self.id));
        if is_there(world) {
            world.trigger_with(Discard { entity }, trigger());
            world.trigger_with(Remove { entity }, trigger());
            world.flush();
        }
        if is_there(world) {
            world.trigger_with(Add { entity }, trigger());
            world.trigger_with(Insert { entity }, trigger());
            world.flush();
        }
    }

    /// Whether a server would send this component of an entity in this archetype.
    pub fn is_sent(self, world: &World, archetype: &Archetype) -> bool {
        world.resource::<ReplicationRules>().iter().any(|rule| {
            rule.components.iter().any(|component| component.id == self.id)
                && rule.components.iter().all(|component| archetype.contains(component.id))
                && rule.filters.iter().all(|filter| passes(filter, archetype))
        })
    }
}

fn passes(filter: &FilterRule, archetype: &Archetype) -> bool {
    match filter {
        FilterRule::With(id) => archetype.contains(*id),
        FilterRule::Without(id) => !archetype.contains(*id),
        FilterRule::Or(filters) => filters.iter().any(|filter| passes(filter, archetype)),
    }
}

/// Every entity that has the component, however it may be disabled.
pub fn all_with<C: Component>(world: &World) -> Vec<Entity> {
    let Some(id) = world.component_id::<C>() else { return Vec::new() };
    let archetypes = world.archetypes().iter().filter(|archetype| archetype.contains(id));
    archetypes.flat_map(Archetype::entities).map(|entity| entity.id()).collect()
}
