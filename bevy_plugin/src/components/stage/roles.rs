//! Roles: how the bytes of each registered type are decoded and applied to the world.

use std::any::TypeId;

use bevy::{ecs::entity::EntityMapper, prelude::*};
use serde::de::DeserializeOwned;

use super::model::{IdMap, Model};
use crate::components::{
    register::RecordedTrigger,
    wire::{Decoded, read_value},
};

/// Replaces the server's entities in a value by the viewer's.
pub type Mapping<T> = fn(&mut T, &mut Scene);

/// What a channel holds, with the functions that apply it to the world.
pub enum Role {
    Entities,
    Parents,
    Component(ComponentRole),
    /// Sets the resource, or for `None` removes the demo's value.
    Resource(Box<dyn FnMut(&mut Scene, Option<&[u8]>) -> Decoded<()> + Send + Sync>),
    Message(MessageRole),
}

#[derive(Clone, Copy)]
pub struct ComponentRole {
    pub type_id: TypeId,
    pub insert: fn(&mut Scene, Entity, &[u8]) -> Decoded<()>,
    pub remove: fn(&mut World, Entity),
}

pub struct MessageRole {
    pub deliver: Box<dyn Fn(&mut Scene, &[u8]) -> Decoded<()> + Send + Sync>,
    /// Drops the messages that have been delivered, and may not have been read yet.
    pub forget: fn(&mut World),
    pub in_seeks: bool,
}

impl Role {
    pub fn component<C: Component + DeserializeOwned>() -> Self {
        Self::of::<C>(|scene, entity, bytes| {
            let mut value = read_value(bytes)?;
            C::map_entities(&mut value, scene);
            scene.insert(entity, value);
            Ok(())
        })
    }

    pub(super) fn marker<C: Component + Default>() -> Self {
        Self::of::<C>(|scene, entity, _| {
            scene.insert(entity, C::default());
            Ok(())
        })
    }

    fn of<C: Component>(insert: fn(&mut Scene, Entity, &[u8]) -> Decoded<()>) -> Self {
        Self::Component(ComponentRole { type_id: TypeId::of::<C>(), insert, remove: remove::<C> })
    }

    pub fn resource<R: Resource + DeserializeOwned>(map: Mapping<R>) -> Self {
        // `Some` while the demo's value is in the world. It then holds the viewer's own value, if there was one, to
        // restore later, since the viewer's systems may need the resource.
        let mut own: Option<Option<R>> = None;
        Self::Resource(Box::new(move |scene, bytes| {
            let value = bytes.map(|bytes| scene.decode(bytes, Some(map))).transpose();
            let world = &mut *scene.world;
            let failure = value.as_ref().err().cloned();
            if let Ok(Some(value)) = value {
                own.get_or_insert_with(|| world.remove_resource());
                world.insert_resource(value);
            } else if let Some(own) = own.take() {
                match own {
                    Some(value) => world.insert_resource(value),
                    None => drop(world.remove_resource::<R>()),
                }
            }
            failure.map_or(Ok(()), Err)
        }))
    }

    pub fn message<M: Message + DeserializeOwned>(map: Option<Mapping<M>>, in_seeks: bool) -> Self {
        Self::Message(MessageRole {
            deliver: Box::new(move |scene, bytes| scene.decode(bytes, map).map(|it| _ = scene.world.write_message(it))),
            forget: |world| {
                if let Some(mut messages) = world.get_resource_mut::<Messages<M>>() {
                    messages.clear();
                }
            },
            in_seeks,
        })
    }

    pub fn event<E>(map: Option<Mapping<E>>, in_seeks: bool) -> Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>> + DeserializeOwned,
    {
        Self::Message(MessageRole {
            deliver: Box::new(move |scene, bytes| {
                let event = scene.decode(bytes, map)?;
                scene.world.trigger(event);
                scene.world.flush();
                Ok(())
            }),
            forget: |_| {},
            in_seeks,
        })
    }
}

/// Removes a component from an entity, unless the game has despawned that.
pub fn remove<C: Component>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<C>();
    }
}

/// The world, with the map from the demo's ids to its entities.
pub struct Scene<'a> {
    pub(super) world: &'a mut World,
    pub(super) shown: &'a mut IdMap<Entity>,
    pub(super) model: &'a mut Model,
    /// Whether ids map to entities that are despawned on this tick. A message may refer to one, but a value that stays
    /// in the world must not.
    pub(super) maps_despawned: bool,
    /// The ids that have been mapped, which are the entities that the current value refers to.
    pub(super) targets: Vec<u64>,
}

impl Scene<'_> {
    fn decode<T: DeserializeOwned>(&mut self, bytes: &[u8], map: Option<Mapping<T>>) -> Decoded<T> {
        let mut value = read_value(bytes)?;
        if let Some(map) = map {
            map(&mut value, self);
        }
        Ok(value)
    }

    fn insert(&mut self, entity: Entity, value: impl Bundle) {
        // The game may have despawned the entity.
        if let Ok(mut entity) = self.world.get_entity_mut(entity) {
            entity.insert(value);
        }
    }

    /// The viewer's entity for a recorded id.
    pub(super) fn entity(&mut self, id: u64) -> Option<Entity> {
        self.targets.push(id);
        if self.model.exists(id) {
            // The entity is missing only for a message during a seek. The seek's end then fills it in or despawns it.
            Some(*self.shown.entry(id).or_insert_with(|| self.world.spawn_empty().id()))
        } else {
            self.shown.get(&id).copied().filter(|_| self.maps_despawned)
        }
    }
}

impl EntityMapper for Scene<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.entity(source.to_bits()).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
