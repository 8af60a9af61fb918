//! The calls that register a game's types.

mod app;
mod names;

use bevy::{
    ecs::{
        component::Mutable,
        entity::MapEntities,
        event::{EntityTrigger, GlobalTrigger, PropagateEntityTrigger},
        query::ArchetypeFilter,
        relationship::Relationship,
        traversal::Traversal,
    },
    prelude::*,
    state::state::FreelyMutableState,
};
pub use names::RecordAs;
use serde::{Serialize, de::DeserializeOwned};
use tickreel_recorder::Mark;

use crate::Codec;

/// Registers types to be recorded and played back. Make the same calls in the server and in the viewer, in any order,
/// before or after the plugins. The [crate's example](crate) is a complete game.
///
/// A type that holds an `Entity` must say so, or in playback it points at the wrong entity. A component marks the field
/// with `#[entities]`. Any other type implements `MapEntities`, and is registered with the `record_mapped_*` call. For
/// a type of another crate, or one without serde, pass a [`Codec`] to the `record_*_with` call. A
/// reference to an entity that is not recorded, or no longer exists, plays back as `Entity::PLACEHOLDER`.
///
/// # Panics
///
/// If a name is given to two types, or a type is given two names. The names `entities`, `entity-parents` and
/// `entity-disabled` are reserved. Registering `ChildOf` panics too, since parents are always recorded.
pub trait RecordAppExt: Sealed {
    /// Records this component on every [`Recorded`](crate::Recorded) entity, whenever Bevy's change detection sees it
    /// change. Playback changes it in place, and inserts it only where the server did.
    fn record_component<C: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: impl Into<RecordAs>,
    ) -> &mut Self {
        self.record_component_with::<C>(name, Codec::serde())
    }

    /// Does what [`record_component`](Self::record_component) does, with values stored as `codec` says.
    fn record_component_with<C: Component>(&mut self, name: impl Into<RecordAs>, codec: Codec<C>) -> &mut Self;

    /// Records the source side of a relationship, and keeps the order of each target's list however the game arranges
    /// it. [`record_component`](Self::record_component) keeps only the order in which the sources were added.
    fn record_relationship<R>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        R: Relationship + Serialize + DeserializeOwned;

    /// Records the registered component `C` only on the marked entities that pass the filter `F`, such as
    /// `With<Player>`. Playback removes `C` from an entity that ceases to pass.
    fn record_only<C: Component, F: ArchetypeFilter + 'static>(&mut self) -> &mut Self;

    /// Records this resource. Wherever the demo has none, playback restores the value that the viewer had of its own.
    fn record_resource<R: Resource + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self {
        self.record_resource_with::<R>(name, Codec::serde())
    }

    /// Does what [`record_resource`](Self::record_resource) does, for a resource that holds entities.
    fn record_mapped_resource<R>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        R: Resource + MapEntities + Serialize + DeserializeOwned,
    {
        self.record_resource_with::<R>(name, Codec::serde().mapped())
    }

    /// Does what [`record_resource`](Self::record_resource) does, with values stored as `codec` says.
    fn record_resource_with<R: Resource>(&mut self, name: impl Into<RecordAs>, codec: Codec<R>) -> &mut Self;

    /// Records this state or sub-state. Playback enters the demo's state on its tick, with `OnExit` and `OnEnter`, and
    /// ignores the game's own `NextState` until the demo is closed. Then it returns to the state that the game was in.
    fn record_state<S>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        S: FreelyMutableState + Serialize + DeserializeOwned,
    {
        self.record_state_with::<S>(name, Codec::serde())
    }

    /// Does what [`record_state`](Self::record_state) does, with values stored as `codec` says.
    fn record_state_with<S: FreelyMutableState>(&mut self, name: impl Into<RecordAs>, codec: Codec<S>) -> &mut Self;

    /// Records these messages. Playback writes them on their tick, before [`PlaybackTick`](crate::PlaybackTick).
    fn record_message<M: Message + Serialize + DeserializeOwned>(&mut self, name: impl Into<RecordAs>) -> &mut Self {
        self.record_message_with::<M>(name, Codec::serde())
    }

    /// Does what [`record_message`](Self::record_message) does, for messages that hold entities.
    fn record_mapped_message<M>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        M: Message + MapEntities + Serialize + DeserializeOwned,
    {
        self.record_message_with::<M>(name, Codec::serde().mapped())
    }

    /// Does what [`record_message`](Self::record_message) does, with values stored as `codec` says.
    fn record_message_with<M: Message>(&mut self, name: impl Into<RecordAs>, codec: Codec<M>) -> &mut Self;

    /// Records these events. Playback triggers them on their tick, after that tick's changes and before its despawns.
    fn record_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a> = GlobalTrigger> + Serialize + DeserializeOwned,
    {
        self.record_event_with::<E>(name, Codec::serde())
    }

    /// Does what [`record_event`](Self::record_event) does, for events that hold entities, as every `EntityEvent` does.
    /// An event that propagates is recorded only once.
    fn record_mapped_event<E>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>> + MapEntities + Serialize + DeserializeOwned,
    {
        self.record_event_with::<E>(name, Codec::serde().mapped())
    }

    /// Does what [`record_event`](Self::record_event) does, with values stored as `codec` says. For an `EntityEvent`,
    /// the codec must map the event's target.
    fn record_event_with<E>(&mut self, name: impl Into<RecordAs>, codec: Codec<E>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>;

    /// Puts a mark on the timeline for each message for which `mark` gives one. The message need not be recorded too.
    ///
    /// `mark` runs at the end of the tick, so an entity that the message names may be gone from the world by then.
    fn mark_message<M: Message>(
        &mut self,
        mark: impl Fn(&M, &World) -> Option<Mark> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Does what [`mark_message`](Self::mark_message) does for events, at the moment when each is triggered.
    fn mark_event<E>(&mut self, mark: impl Fn(&E, &World) -> Option<Mark> + Send + Sync + 'static) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>;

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
