//! The names that types have in demos.

use std::any::{TypeId, type_name};

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    RecordChannel,
    components::{capture, wire},
};

/// The name that a type has in demos, and how it is recorded. A plain `"name"` converts into a public one.
///
/// The name is also the channel's name. Keep it when the Rust type is renamed or moved, and old demos still play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct RecordAs {
    channel: RecordChannel,
    pub(super) in_seeks: bool,
}

impl RecordAs {
    /// A public type with this name.
    pub const fn new(name: &'static str) -> Self {
        Self { channel: RecordChannel::msgpack(name), in_seeks: false }
    }

    /// Sets who may see the type's values, such as `staff`. That an entity exists, and its parent, are always public.
    pub const fn with_audience(self, audience: &'static str) -> Self {
        Self { channel: self.channel.with_audience(audience), ..self }
    }

    /// Delivers a message or an event during seeks too, for the ticks from the last keyframe to the seek's target.
    pub const fn also_in_seeks(self) -> Self {
        Self { in_seeks: true, ..self }
    }

    #[cfg(feature = "visuals")]
    pub(crate) const fn name(self) -> &'static str {
        self.channel.name()
    }

    pub(super) const fn audience(self) -> &'static str {
        self.channel.audience()
    }
}

impl From<&'static str> for RecordAs {
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

/// The registered names, each with its type.
#[derive(Resource, Default)]
struct Names(HashMap<&'static str, (TypeId, RecordAs)>);

/// The names of the types that `record_visuals` has registered, and the game has not.
#[derive(Resource, Default)]
struct Defaults(HashMap<TypeId, &'static str>);

pub fn is_claimed<T: 'static>(world: &World) -> bool {
    world.get_resource::<Names>().is_some_and(|names| names.0.values().any(|(id, _)| *id == TypeId::of::<T>()))
}

pub fn note_default<T: 'static>(world: &mut World, name: &'static str) {
    world.get_resource_or_init::<Defaults>().0.insert(TypeId::of::<T>(), name);
}

/// Frees the name that `record_visuals` has given to `T`, if it has, and returns that name.
pub fn release_default<T: 'static>(world: &mut World) -> Option<&'static str> {
    let name = world.get_resource_mut::<Defaults>()?.0.remove(&TypeId::of::<T>())?;
    world.resource_mut::<Names>().0.remove(name);
    Some(name)
}

/// Reserves `name` for `T` and returns its channel, or `None` if `T` is already registered in exactly this way.
/// `is_state` says whether the type needs entities to be recorded.
pub fn claim<T: 'static>(app: &mut App, name: RecordAs, schema: &'static str, is_state: bool) -> Option<RecordChannel> {
    let world = app.world_mut();
    capture::add::resources(world);
    // A game that registers only plain messages makes its own keyframes. An entity list in them would make playback
    // take a keyframe that lacks the game's state for a complete one.
    if is_state {
        capture::add::entities(world);
    }
    let (text, entry) = (name.channel.name(), (TypeId::of::<T>(), name));
    let names = &mut world.get_resource_or_init::<Names>().into_inner().0;
    if names.get(text) == Some(&entry) {
        return None;
    }
    let is_built_in = [wire::ENTITIES, wire::PARENTS, wire::DISABLED].iter().any(|channel| channel.name() == text);
    assert!(
        !is_built_in && !names.contains_key(text),
        "the name {text:?} is taken, so {} needs another",
        type_name::<T>()
    );
    assert!(
        names.values().all(|(id, _)| *id != entry.0),
        "{} already has a name other than {text:?}",
        type_name::<T>()
    );
    names.insert(text, entry);
    Some(name.channel.with_schema(schema))
}
