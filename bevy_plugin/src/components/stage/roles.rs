//! Turning the bytes of one type into that type, in the world.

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

pub enum Role {
    Entities,
    Parents,
    Component(ComponentRole),
    /// Sets the value, or for `None` takes it away.
    Resource(Box<dyn FnMut(&mut Scene, Option<&[u8]>) -> Decoded<()> + Send + Sync>),
    Message(MessageRole),
}

#[derive(Clone, Copy)]
pub struct ComponentRole {
    pub type_id: TypeId,
    pub insert: fn(&mut Scene, Entity, &[u8]) -> Decoded<()>,
    pub remove: fn(&mut EntityWorldMut),
}

pub struct MessageRole {
    pub deliver: Box<dyn Fn(&mut Scene, &[u8]) -> Decoded<()> + Send + Sync>,
    /// Drops those that have been delivered and may not have been read.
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
        Self::Component(ComponentRole { type_id: TypeId::of::<C>(), insert, remove: |entity| _ = entity.remove::<C>() })
    }

    pub fn resource<R: Resource + DeserializeOwned>(map: Mapping<R>) -> Self {
        // While the demo's is in the world: the one that the viewer had, if any. Its systems may count on one.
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
            forget: |world| world.get_resource_mut::<Messages<M>>().into_iter().for_each(|mut all| all.clear()),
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

/// The world, and the way from the demo's ids to its entities.
pub struct Scene<'a> {
    pub(super) world: &'a mut World,
    pub(super) shown: &'a mut IdMap<Entity>,
    pub(super) model: &'a mut Model,
    /// A message may name an entity that goes on its tick, where a value that stays must not.
    pub(super) reaches_leavers: bool,
    /// The ids that have been asked for.
    pub(super) targets: Vec<u64>,
}

impl Scene<'_> {
    fn decode<T: DeserializeOwned>(&mut self, bytes: &[u8], map: Option<Mapping<T>>) -> Decoded<T> {
        let mut value = read_value(bytes)?;
        map.into_iter().for_each(|map| map(&mut value, self));
        Ok(value)
    }

    fn insert(&mut self, entity: Entity, value: impl Bundle) {
        // The game may have despawned it.
        if let Ok(mut entity) = self.world.get_entity_mut(entity) {
            entity.insert(value);
        }
    }

    pub(super) fn entity(&mut self, id: u64) -> Option<Entity> {
        self.targets.push(id);
        if self.model.exists(id) {
            // Not there yet only for a message in a seek. It is filled in or despawned on arrival.
            Some(*self.shown.entry(id).or_insert_with(|| self.world.spawn_empty().id()))
        } else {
            self.shown.get(&id).copied().filter(|_| self.reaches_leavers)
        }
    }
}

impl EntityMapper for Scene<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.entity(source.to_bits()).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
