//! What the registering calls do: each adds a tap for the server and a role for the viewer.

use std::any::TypeId;

use bevy::{
    ecs::{component::Mutable, query::ArchetypeFilter, relationship::Relationship},
    prelude::*,
    state::state::FreelyMutableState,
};
use serde::{Serialize, de::DeserializeOwned};
use tickreel_recorder::Mark;

use super::{
    RecordAppExt, RecordAs, RecordedTrigger,
    names::{self, claim},
};
use crate::{
    Codec,
    components::{
        capture,
        stage::{self, Role},
        wire,
    },
};

impl RecordAppExt for App {
    fn record_component_with<C: Component>(&mut self, name: impl Into<RecordAs>, codec: Codec<C>) -> &mut Self {
        assert!(TypeId::of::<C>() != TypeId::of::<ChildOf>(), "parents are recorded without registering ChildOf");
        if codec.is_default && names::is_claimed::<C>(self.world()) {
            return self;
        }
        let (name, replaced) = (name.into(), names::release_default::<C>(self.world_mut()));
        let Some(channel) = claim::<C>(self, name, wire::COMPONENT_SCHEMA, true) else { return self };
        let codec = codec.for_app(self, name.audience()).for_component();
        let world = self.world_mut();
        if codec.is_default {
            names::note_default::<C>(world, channel.name());
        }
        if let Some(old) = replaced {
            capture::add::replace_component(world, old, channel, codec.clone());
            stage::replace(world, old, channel, Role::component(codec));
        } else {
            capture::add::component(world, channel, codec.clone());
            stage::add(world, channel, Role::component(codec));
        }
        self
    }

    fn record_relationship<R>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        R: Relationship + Serialize + DeserializeOwned,
    {
        capture::add::relationship_order::<R>(self.record_component::<R>(name).world_mut());
        self
    }

    fn record_only<C: Component, F: ArchetypeFilter + 'static>(&mut self) -> &mut Self {
        capture::add::filter::<C, F>(self.world_mut());
        stage::add_filtered::<C>(self.world_mut());
        self
    }

    fn record_resource_with<R: Resource>(&mut self, name: impl Into<RecordAs>, codec: Codec<R>) -> &mut Self {
        if let Some(channel) = claim::<R>(self, name.into(), wire::RESOURCE_SCHEMA, true) {
            let codec = codec.for_app(self, channel.audience());
            capture::add::resource::<R, R>(self.world_mut(), channel, codec.clone(), |resource| resource);
            stage::add(self.world_mut(), channel, Role::resource(codec));
        }
        self
    }

    fn record_state_with<S: FreelyMutableState>(&mut self, name: impl Into<RecordAs>, codec: Codec<S>) -> &mut Self {
        if let Some(channel) = claim::<State<S>>(self, name.into(), wire::RESOURCE_SCHEMA, true) {
            let codec = codec.for_app(self, channel.audience());
            capture::add::resource(self.world_mut(), channel, codec.clone(), State::<S>::get);
            stage::add(self.world_mut(), channel, Role::state(codec));
        }
        self
    }

    fn record_message_with<M: Message>(&mut self, name: impl Into<RecordAs>, codec: Codec<M>) -> &mut Self {
        let name = name.into();
        let codec = codec.for_app(self, name.audience());
        if let Some(channel) = claim::<Messages<M>>(self, name, wire::MESSAGE_SCHEMA, codec.refers_to_state()) {
            stage::add(self.add_message::<M>().world_mut(), channel, Role::message(codec.clone(), name.in_seeks));
            capture::add::messages(self.world_mut(), move |message, world, noted| {
                noted.message(channel, |bytes| codec.write(message, world, bytes));
            });
        }
        self
    }

    fn record_event_with<E>(&mut self, name: impl Into<RecordAs>, codec: Codec<E>) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>,
    {
        let name = name.into();
        let codec = codec.for_app(self, name.audience());
        // Claim `fn(E)` and not `E`, so that the same type can also be registered as a component or a message.
        if let Some(channel) = claim::<fn(E)>(self, name, wire::MESSAGE_SCHEMA, codec.refers_to_state()) {
            stage::add(self.world_mut(), channel, Role::event(codec.clone(), name.in_seeks));
            capture::add::events(self.world_mut(), move |event, world, noted| {
                noted.message(channel, |bytes| codec.write(event, world, bytes));
            });
        }
        self
    }

    fn mark_message<M: Message>(
        &mut self,
        mark: impl Fn(&M, &World) -> Option<Mark> + Send + Sync + 'static,
    ) -> &mut Self {
        capture::add::resources(self.world_mut());
        capture::add::messages(self.world_mut(), move |message, world, noted| noted.marks.extend(mark(message, world)));
        self
    }

    fn mark_event<E>(&mut self, mark: impl Fn(&E, &World) -> Option<Mark> + Send + Sync + 'static) -> &mut Self
    where
        E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>,
    {
        capture::add::resources(self.world_mut());
        capture::add::events(self.world_mut(), move |event, world, noted| noted.marks.extend(mark(event, world)));
        self
    }

    fn interpolate_component<C>(&mut self, blend: fn(&C, &C, f32) -> C) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Clone,
    {
        stage::add_blend(self.world_mut(), blend);
        self
    }
}
