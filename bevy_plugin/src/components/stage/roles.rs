//! Roles: how the bytes of each registered type are decoded and applied to the world.

use std::any::{Any, TypeId};

use bevy::{ecs::component::ComponentMutability, prelude::*, state::state::FreelyMutableState};

use super::{
    Scene,
    states::{Holder, StateRole},
};
use crate::{
    Codec,
    components::{register::RecordedTrigger, wire::Decoded},
};

/// What a channel holds, with the functions that apply it to the world.
pub enum Role {
    Entities,
    Parents,
    Component(ComponentRole),
    /// Sets the resource, or for `None` removes the demo's value.
    Resource(Box<dyn FnMut(&mut Scene, Option<&[u8]>) -> Decoded<()> + Send + Sync>),
    /// Values by an id that is not an entity's, recorded as lists. Sets an id's value, or for `None` removes it.
    #[cfg_attr(not(feature = "reflect"), allow(dead_code))]
    Table(Box<dyn FnMut(&mut Scene, u64, Option<&[u8]>) -> Decoded<()> + Send + Sync>),
    State(Box<dyn StateRole>),
    Message(MessageRole),
}

pub struct ComponentRole {
    pub type_id: TypeId,
    pub values: Box<dyn ComponentValues>,
    pub remove: fn(&mut World, Entity),
    pub is_relationship: bool,
    /// Whether the type is shown after all others. A joint's observers expect its bodies to be complete.
    pub is_shown_late: bool,
    /// Whether `record_visuals` has registered the type.
    pub is_default: bool,
    /// Whether the server is known to change this type by inserting it. A seek cannot tell which of its changes were
    /// made so, and inserts them all.
    pub is_inserted: bool,
}

/// Sets and compares the values of one component type.
pub trait ComponentValues: Send + Sync {
    /// Changes the entity's value in place, unless it has none, the type is immutable or `inserts` is set.
    fn set(&self, scene: &mut Scene, entity: Entity, bytes: &[u8], inserts: bool) -> Decoded<()>;

    /// The entity's value, for [`restore`](Self::restore).
    fn save(&self, world: &World, entity: Entity) -> Option<Saved>;

    /// Gives the entity a saved value again, or for `None` removes its value.
    fn restore(&self, scene: &mut Scene, entity: Entity, saved: Option<Saved>);

    /// Whether the entity has this value already. `holds_entities` says that its present value refers to entities.
    fn has(&self, scene: &mut Scene, entity: Entity, bytes: &[u8], holds_entities: bool, scratch: &mut Vec<u8>)
    -> bool;
}

/// A value of the game's own, which has this world's entities in it.
pub enum Saved {
    Bytes(Vec<u8>),
    Copy(Box<dyn Any + Send + Sync>),
}

pub struct MessageRole {
    pub deliver: Box<dyn Fn(&mut Scene, &[u8]) -> Decoded<()> + Send + Sync>,
    /// Drops the messages that have been delivered, and may not have been read yet.
    pub forget: fn(&mut World),
    pub in_seeks: bool,
}

impl Role {
    pub fn component<C: Component>(codec: Codec<C>) -> Self {
        Self::Component(ComponentRole {
            type_id: TypeId::of::<C>(),
            is_default: codec.is_default,
            is_shown_late: codec.links_entities,
            values: Box::new(codec),
            remove: remove::<C>,
            is_relationship: C::relationship_accessor().is_some(),
            is_inserted: false,
        })
    }

    pub fn resource<R: Resource>(codec: Codec<R>) -> Self {
        // `Some` while the demo's value is in the world. It then holds the viewer's own value, if there was one, to
        // restore later, since the viewer's systems may need the resource.
        let mut own: Option<Option<R>> = None;
        Self::Resource(Box::new(move |scene, bytes| {
            let result = bytes.map(|bytes| match holder_of::<R>(scene.world).filter(|_| own.is_some()) {
                Some(entity)
                    if scene.is_jump && codec.has(scene, entity, bytes, codec.maps_entities(), &mut Vec::new()) =>
                {
                    Ok(())
                }
                Some(entity) if R::Mutability::MUTABLE => codec.set(scene, entity, bytes, false),
                _ => codec.read(bytes, scene).map(|value| {
                    own.get_or_insert_with(|| scene.world.remove_resource());
                    scene.world.insert_resource(value);
                }),
            });
            if result != Some(Ok(())) {
                match own.take() {
                    Some(Some(value)) => scene.world.insert_resource(value),
                    Some(None) => drop(scene.world.remove_resource::<R>()),
                    None => {}
                }
            }
            result.unwrap_or(Ok(()))
        }))
    }

    pub fn state<S: FreelyMutableState>(codec: Codec<S>) -> Self {
        Self::State(Box::new(Holder::new(codec)))
    }

    pub fn message<M: Message>(codec: Codec<M>, in_seeks: bool) -> Self {
        Self::Message(MessageRole {
            deliver: Box::new(move |scene, bytes| codec.read(bytes, scene).map(|it| _ = scene.world.write_message(it))),
            forget: |world| {
                if let Some(mut messages) = world.get_resource_mut::<Messages<M>>() {
                    messages.clear();
                }
            },
            in_seeks,
        })
    }

    pub fn event<E>(codec: Codec<E>, in_seeks: bool) -> Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>,
    {
        Self::Message(MessageRole {
            deliver: Box::new(move |scene, bytes| {
                let event = codec.read(bytes, scene)?;
                scene.world.trigger(event);
                scene.world.flush();
                Ok(())
            }),
            forget: |_| {},
            in_seeks,
        })
    }
}

impl<C: Component> ComponentValues for Codec<C> {
    fn save(&self, world: &World, entity: Entity) -> Option<Saved> {
        let value = world.get(entity)?;
        if let Some(copy) = self.copy_with_handles(value) {
            return Some(Saved::Copy(Box::new(copy)));
        }
        let mut bytes = Vec::new();
        self.write_played(value, world, &mut bytes).ok().map(|()| Saved::Bytes(bytes))
    }

    fn restore(&self, scene: &mut Scene, entity: Entity, saved: Option<Saved>) {
        match saved {
            Some(Saved::Copy(copy)) => {
                let Ok(copy) = copy.downcast::<C>() else { return };
                if let Some(mut value) = get_mut::<C>(scene.world, entity) {
                    *value = *copy;
                } else if let Ok(mut entity) = scene.world.get_entity_mut(entity) {
                    entity.insert(*copy);
                }
            }
            // A value that cannot be read again stays as the demo left it.
            Some(Saved::Bytes(bytes)) if !self.has(scene, entity, &bytes, false, &mut Vec::new()) => {
                let _ = self.set(scene, entity, &bytes, false);
            }
            None if self.save(scene.world, entity).is_some() => remove::<C>(scene.world, entity),
            _ => {}
        }
    }

    fn set(&self, scene: &mut Scene, entity: Entity, bytes: &[u8], inserts: bool) -> Decoded<()> {
        if !inserts && C::Mutability::MUTABLE && self.update(bytes, scene, &|world| get_mut(world, entity))? {
            return Ok(());
        }
        let value = self.read(bytes, scene)?;
        // Bevy panics on a relationship to an entity that does not exist.
        if C::relationship_accessor().is_some() && !scene.has_all_targets() {
            remove::<C>(scene.world, entity);
        // The game may have despawned the entity.
        } else if let Ok(mut entity) = scene.world.get_entity_mut(entity) {
            entity.insert(value);
        }
        Ok(())
    }

    fn has(
        &self,
        scene: &mut Scene,
        entity: Entity,
        bytes: &[u8],
        holds_entities: bool,
        scratch: &mut Vec<u8>,
    ) -> bool {
        // The bytes have the server's entities, and the world the viewer's, so store the value again with those.
        let mut mapped = Vec::new();
        if holds_entities
            && self.read(bytes, scene).and_then(|new| self.write_played(&new, scene.world, &mut mapped)).is_err()
        {
            return false;
        }
        let wanted = if holds_entities { &mapped } else { bytes };
        scene.world.get::<C>(entity).is_some_and(|value| self.is_stored_as(value, wanted, scene.world, scratch))
    }
}

/// An entity's component, if it has one and the type is mutable.
///
/// Bevy's safe calls need a bound on `C` that would shut out immutable components. The only safe way to change any `C`
/// is to insert it, which fires its observers and is slower: the performance page has the figure.
#[allow(unsafe_code)]
fn get_mut<C: Component>(world: &mut World, entity: Entity) -> Option<Mut<'_, C>> {
    if !C::Mutability::MUTABLE {
        return None;
    }
    // SAFETY: the call requires only that `C` is a mutable component, which is checked above.
    unsafe { world.get_entity_mut(entity).ok()?.into_mut_assume_mutable::<C>() }
}

/// The entity on which Bevy stores a resource, if the world has that.
fn holder_of<R: Resource>(world: &World) -> Option<Entity> {
    world.resource_entities().get(world.component_id::<R>()?).filter(|_| world.contains_resource::<R>())
}

/// Removes a component from an entity, unless the game has despawned that.
pub fn remove<C: Component>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<C>();
    }
}
