//! The calls that register a game's types.

use std::any::{TypeId, type_name};

use bevy::{
    ecs::{
        component::Mutable,
        entity::MapEntities,
        event::{EntityTrigger, GlobalTrigger, PropagateEntityTrigger},
        traversal::Traversal,
    },
    platform::collections::HashMap,
    prelude::*,
};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    capture::{self, Capture},
    stage::{self, Mapping, Role},
    wire,
};
use crate::RecordChannel;

/// The name that a type has in demos, and how it is recorded. A plain `"name"` converts into a public one.
///
/// The name is also the channel's name. Keep it when the Rust type is renamed or moved, and old demos still play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct RecordAs {
    channel: RecordChannel,
    in_seeks: bool,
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
}

impl From<&'static str> for RecordAs {
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

/// Registers types to be recorded and played back. Make the same calls in the server and in the viewer, in any order,
/// before or after the plugins. The [crate's example](crate) is a complete game.
///
/// A type that holds an `Entity` must say so, or in playback it points at the wrong entity. A component marks the field
/// with `#[entities]`. Any other type implements `MapEntities`, and is registered with the `record_mapped_*` call. A
/// reference to an entity that is not recorded, or no longer exists, plays back as `Entity::PLACEHOLDER`.
///
/// # Panics
///
/// If a name is given to two types, or a type is given two names. The names `entities`, `entity-parents` and
/// `entity-disabled` are reserved. Registering `ChildOf` panics too, since parents are always recorded.
pub trait RecordAppExt: Sealed {
    /// Records this component on every [`Recorded`](crate::Recorded) entity, whenever Bevy's change detection sees it
    /// change.
    fn record_component<C: Component + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>)
    -> &mut Self;

    /// Records this resource. Wherever the demo has none, playback restores the value that the viewer had of its own.
    fn record_resource<R: Resource + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self;

    /// Does what [`record_resource`](Self::record_resource) does, for a resource that holds entities.
    fn record_mapped_resource<R>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        R: Resource + MapEntities + Serialize + DeserializeOwned;

    /// Records these messages. Playback writes them on their tick, before [`PlaybackTick`](crate::PlaybackTick).
    fn record_message<M: Message + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self;

    /// Does what [`record_message`](Self::record_message) does, for messages that hold entities.
    fn record_mapped_message<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Message + MapEntities + Serialize + DeserializeOwned;

    /// Records these events. Playback triggers them on their tick, after that tick's changes and before its despawns.
    fn record_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a> = GlobalTrigger> + Serialize + DeserializeOwned;

    /// Does what [`record_event`](Self::record_event) does, for events that hold entities, as every `EntityEvent` does.
    /// An event that propagates is recorded only once.
    fn record_mapped_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>> + MapEntities + Serialize + DeserializeOwned;

    /// Has playback interpolate a recorded component between ticks, with `blend(previous, next, fraction)`.
    ///
    /// While a demo plays, the component holds the interpolated value from [`PlaybackSystems`](crate::PlaybackSystems)
    /// on. It holds the exact recorded value in `PlaybackTick`, while paused and after a seek. To keep a teleport from
    /// sliding, have `blend` return `next`.
    fn interpolate_component<C>(&mut self, blend: fn(&C, &C, f32) -> C) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Clone;

    /// Has playback interpolate `Transform` between ticks: in a straight line, and rotating the shorter way. See
    /// [`interpolate_component`](Self::interpolate_component).
    fn interpolate_transform(&mut self) -> &mut Self {
        self.interpolate_component::<Transform>(|from, to, fraction| Transform {
            translation: from.translation.lerp(to.translation, fraction),
            rotation: from.rotation.slerp(to.rotation, fraction),
            scale: from.scale.lerp(to.scale, fraction),
        })
    }
}

impl RecordAppExt for App {
    fn record_component<C>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        C: Component + Serialize + DeserializeOwned,
    {
        assert!(TypeId::of::<C>() != TypeId::of::<ChildOf>(), "parents are recorded without registering ChildOf");
        if let Some(channel) = claim::<C>(self, name.into(), wire::COMPONENT_SCHEMA, true) {
            capture::add_component::<C>(self.world_mut(), channel);
            stage::add(self.world_mut(), channel, Role::component::<C>());
        }
        self
    }

    fn record_resource<R: Resource + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self {
        add_resource::<R>(self, name.into(), |_, _| {})
    }

    fn record_mapped_resource<R>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        R: Resource + MapEntities + Serialize + DeserializeOwned,
    {
        add_resource::<R>(self, name.into(), |value, mapper| value.map_entities(mapper))
    }

    fn record_message<M: Message + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self {
        add_message::<M>(self, name.into(), None)
    }

    fn record_mapped_message<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Message + MapEntities + Serialize + DeserializeOwned,
    {
        add_message::<M>(self, name.into(), Some(|value, mapper| value.map_entities(mapper)))
    }

    fn record_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a> = GlobalTrigger> + Serialize + DeserializeOwned,
    {
        add_event::<E>(self, name.into(), None)
    }

    fn record_mapped_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>> + MapEntities + Serialize + DeserializeOwned,
    {
        add_event::<E>(self, name.into(), Some(|value, mapper| value.map_entities(mapper)))
    }

    fn interpolate_component<C>(&mut self, blend: fn(&C, &C, f32) -> C) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Clone,
    {
        stage::add_blend(self.world_mut(), blend);
        self
    }
}

fn add_resource<R: Resource + Serialize + DeserializeOwned>(
    app: &mut App,
    name: RecordAs,
    map: Mapping<R>,
) -> &mut App {
    if let Some(channel) = claim::<R>(app, name, wire::RESOURCE_SCHEMA, true) {
        capture::add_resource::<R>(app.world_mut(), channel);
        stage::add(app.world_mut(), channel, Role::resource(map));
    }
    app
}

fn add_message<M>(app: &mut App, name: RecordAs, map: Option<Mapping<M>>) -> &mut App
where
    M: Message + Serialize + DeserializeOwned,
{
    if let Some(channel) = claim::<Messages<M>>(app, name, wire::MESSAGE_SCHEMA, map.is_some()) {
        capture::add_message::<M>(app.add_message::<M>().world_mut(), channel);
        stage::add(app.world_mut(), channel, Role::message(map, name.in_seeks));
    }
    app
}

fn add_event<E>(app: &mut App, name: RecordAs, map: Option<Mapping<E>>) -> &mut App
where
    E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>> + Serialize + DeserializeOwned,
{
    // Claim `fn(E)` and not `E`, so that the same type can also be registered as a component or a message.
    if let Some(channel) = claim::<fn(E)>(app, name, wire::MESSAGE_SCHEMA, map.is_some()) {
        app.add_observer(move |event: On<E>, mut notes: capture::Notes| {
            if event.trigger().is_at_origin(event.event()) {
                notes.message(channel, event.event());
            }
        });
        stage::add(app.world_mut(), channel, Role::event(map, name.in_seeks));
    }
    app
}

/// The registered names, each with its type.
#[derive(Resource, Default)]
struct Names(HashMap<&'static str, (TypeId, RecordAs)>);

/// Reserves `name` for `T` and returns its channel, or `None` if `T` is already registered in exactly this way.
/// `is_state` says whether the type needs entities to be recorded.
fn claim<T: 'static>(app: &mut App, name: RecordAs, schema: &'static str, is_state: bool) -> Option<RecordChannel> {
    let world = app.world_mut();
    world.init_resource::<Capture>();
    world.init_resource::<capture::Noted>();
    // A game that registers only plain messages makes its own keyframes. An entity list in them would make playback
    // take a keyframe that lacks the game's state for a complete one.
    if is_state {
        capture::add_entities(world);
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

/// Prevents other implementations of [`RecordAppExt`], so that it can gain methods.
pub trait Sealed {}

impl Sealed for App {}

/// The triggers that `#[derive(Event)]` and `#[derive(EntityEvent)]` choose.
pub trait RecordedTrigger<E>: Default {
    /// Whether the event is at its original target, and has not propagated yet.
    fn is_at_origin(&self, _event: &E) -> bool {
        true
    }
}

impl<E> RecordedTrigger<E> for GlobalTrigger {}

impl<E> RecordedTrigger<E> for EntityTrigger {}

impl<const AUTO: bool, E: EntityEvent, T: Traversal<E>> RecordedTrigger<E> for PropagateEntityTrigger<AUTO, E, T> {
    fn is_at_origin(&self, event: &E) -> bool {
        self.original_event_target == event.event_target()
    }
}
