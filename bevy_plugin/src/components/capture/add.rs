//! Adding taps, and the observers that go with them, as a game registers its types.

use bevy::{
    ecs::{
        entity_disabling::Disabled, message::MessageCursor, query::QueryFilter, relationship::Relationship,
        world::DeferredWorld,
    },
    prelude::*,
};

use super::{
    Capture,
    component::ComponentTap,
    notes::{Noted, Notes},
    only::Only,
    order::Ranks,
    parents::ParentTap,
    taps::{EntityTap, ResourceTap, Tap},
};
use crate::{
    Codec, RecordChannel, Recorded,
    components::{register::RecordedTrigger, tree, wire},
};

/// The number of taps that [`entities`] adds.
pub const BUILT_IN_TAPS: usize = 3;

/// Adds the resources that every other call here needs.
pub fn resources(world: &mut World) {
    world.init_resource::<Capture>();
    world.init_resource::<Noted>();
}

/// Adds the built-in taps for entities, parents and `Disabled`, unless they are there already.
pub fn entities(world: &mut World) {
    if !world.resource::<Capture>().taps.is_empty() {
        return;
    }
    world.add_observer(|added: On<Add, Recorded>, mut notes: Notes| notes.spawn(added.entity));
    world.add_observer(|inserted: On<Insert, ChildOf>, mut notes: Notes| notes.adoption(inserted.entity));
    // Bevy triggers `Despawn` first, while the entity still has its components.
    world.add_observer(|despawned: On<Despawn, Recorded>, mut world: DeferredWorld| {
        Noted::add(&mut world, |noted, world| world.resource::<Capture>().note_despawn(world, despawned.entity, noted));
    });
    tree::add_observers(world);
    let entities = EntityTap::new(world);
    entity_tap::<Remove, Recorded>(world, wire::ENTITIES, entities);
    let parents = ParentTap::new(world);
    entity_tap::<Discard, ChildOf>(world, wire::PARENTS, parents);
    let disabled = ComponentTap::new(world, wire::disabled_codec());
    entity_tap::<Remove, Disabled>(world, wire::DISABLED, disabled);
}

pub fn component<C: Component>(world: &mut World, channel: RecordChannel, codec: Codec<C>) {
    if C::relationship_accessor().is_some() {
        Ranks::<C>::add(world);
    }
    let tap = ComponentTap::new(world, codec);
    entity_tap::<Discard, C>(world, channel, tap);
}

/// Gives the component that is registered as `old` another channel and codec.
pub fn replace_component<C: Component>(world: &mut World, old: &str, channel: RecordChannel, codec: Codec<C>) {
    let new = ComponentTap::new(world, codec);
    if let Some(tap) = world.resource_mut::<Capture>().taps.iter_mut().find(|(channel, _)| channel.name() == old) {
        *tap = (channel, Box::new(new));
    }
}

/// Has the tap of a registered relationship follow the order of its targets' lists.
pub fn relationship_order<R: Relationship>(world: &mut World) {
    Ranks::<R>::follow_targets(world);
}

pub fn filter<C: Component, F: QueryFilter + 'static>(world: &mut World) {
    let only = Only::<C>::new::<F>(world);
    world.insert_resource(only);
}

/// Adds a tap, and an observer that notes when an entity may have lost what the tap records: the event `L` on `C`.
fn entity_tap<L: EntityEvent, C: Component>(world: &mut World, channel: RecordChannel, new: impl Tap + 'static) {
    let number = tap(world, channel, new);
    // An observer, because `RemovedComponents` forgets a removal after two frames, in which there may be no tick.
    world.add_observer(move |removed: On<L, C>, mut notes: Notes| notes.removal(number, removed.event_target()));
}

/// Records the part of the resource `R` that `part` gives.
pub fn resource<R: Resource, T: 'static>(
    world: &mut World,
    channel: RecordChannel,
    codec: Codec<T>,
    part: fn(&R) -> &T,
) {
    tap(world, channel, ResourceTap::new(codec, part));
}

pub fn tap(world: &mut World, channel: RecordChannel, tap: impl Tap + 'static) -> usize {
    world.resource_mut::<Noted>().removed.push(Vec::new());
    let taps = &mut world.resource_mut::<Capture>().into_inner().taps;
    taps.push((channel, Box::new(tap)));
    taps.len() - 1
}

/// Calls `note` with each message that is written during a recording.
pub fn messages<M: Message>(world: &mut World, note: impl Fn(&M, &World, &mut Noted) + Send + Sync + 'static) {
    let mut cursor = MessageCursor::<M>::default();
    world.resource_mut::<Capture>().message_taps.push(Box::new(move |world, noted| {
        match (world.get_resource::<Messages<M>>(), noted) {
            (Some(messages), Some(noted)) => cursor.read(messages).for_each(|message| note(message, world, noted)),
            (Some(messages), None) => cursor.clear(messages),
            (None, _) => {}
        }
    }));
}

/// Calls `note` with each event that is triggered during a recording, once however far it propagates.
pub fn events<E>(world: &mut World, note: impl Fn(&E, &World, &mut Noted) + Send + Sync + 'static)
where
    E: for<'a> Event<Trigger<'a>: RecordedTrigger<E>>,
{
    world.add_observer(move |event: On<E>, mut world: DeferredWorld| {
        if event.trigger().is_at_origin(event.event()) {
            Noted::add(&mut world, |noted, world| note(event.event(), world, noted));
        }
    });
}
