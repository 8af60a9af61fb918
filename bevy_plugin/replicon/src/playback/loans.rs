//! The game's own entities that a demo plays on: those that replicon matches by `Signature`, and its resources.
//!
//! They have components, children and observers that no demo holds, so they are never despawned. While the demo does not
//! have one, it is set aside. When the demo is closed, each gets its replicated components back as they were.

use bevy::{ecs::resource::IsResource, platform::collections::HashMap, prelude::*, reflect::structs::GetField};
use bevy_replicon::{
    client::confirm_history::ConfirmHistory,
    prelude::*,
    shared::{replication::registry::test_fns::TestFnsEntityExt, server_entity_map::ServerEntityMap},
};
use bevy_tickreel::{
    Recorded,
    adapter::{Borrowed, Streamed, hide, set_aside, unhide},
};

use super::{
    client::{Client, server_id},
    mirror::Tracked,
    types::{Type, Types, all_with},
};

/// Marks one of the game's entities that the demo plays on, with what it had before.
#[derive(Component)]
pub struct Loan {
    values: Vec<(Type, Vec<u8>)>,
    /// Whether a live connection had left `Remote` on it.
    was_remote: bool,
    /// Its signature, once the entity has been put away.
    parked: Option<Signature>,
}

/// Borrows the entity, and returns the components that the live game had replicated on it.
pub fn borrow(world: &mut World, types: &Types, entity: Entity) -> Vec<Type> {
    let found = world.entity(entity);
    let was_remote = found.contains::<Remote>();
    let is_live = was_remote || found.contains::<Replicated>();
    let present: Vec<_> = types.of(found).collect();
    let live = present.iter().copied().filter(|it| is_live && it.is_sent(world, found.archetype())).collect();
    let values = present.into_iter().filter_map(|it| Some((it, it.read(world, entity)?))).collect();
    world.entity_mut(entity).insert((Loan { values, was_remote, parked: None }, Borrowed::default()));
    live
}

/// Gives a borrowed entity back. `written` is the components that the demo has put on it.
pub fn give_back(world: &mut World, client: &mut Client, entity: Entity, written: &[Type]) {
    let Some(loan) = world.get_entity_mut(entity).ok().and_then(|mut entity| entity.take::<Loan>()) else { return };
    unhide(world, entity);
    // After a panic, replicon can no longer read or write components.
    if client.check().is_ok() {
        for added in written.iter().filter(|it| loan.values.iter().all(|(own, _)| own.id != it.id)) {
            added.remove(world, entity);
        }
        for (own, value) in &loan.values {
            let current = own.read(world, entity);
            if current.as_ref() != Some(value) {
                write(world, client, entity, *own, value);
                if own.is_watched && current.is_some() {
                    own.announce(world, entity);
                }
            }
        }
    }
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<(Tracked, Borrowed, Streamed, ConfirmHistory)>();
        if !loan.was_remote {
            entity.remove::<Remote>();
        }
        if let Some(signature) = loan.parked {
            entity.insert(signature);
        }
    }
    // It belongs to the live game again, and another demo may follow.
    if world.get::<Recorded>(entity).is_some() {
        set_aside(world, entity);
    }
}

/// Hides a borrowed entity that the demo does not have now.
///
/// It loses its signature, which the game may want for a new entity, as it would after a despawn.
pub fn put_away(world: &mut World, entity: Entity) {
    let Ok(mut found) = world.get_entity_mut(entity) else { return };
    if let Some((signature, mut loan)) = found.take::<Signature>().zip(found.get_mut::<Loan>()) {
        loan.parked = Some(signature);
    }
    hide(world, entity);
}

/// Gives an entity its signature back, so that replicon can match it again.
pub fn unpark(world: &mut World, entity: Entity) {
    if let Some(signature) = world.get_mut::<Loan>(entity).and_then(|mut loan| loan.parked.take()) {
        world.entity_mut(entity).insert(signature);
    }
}

/// Writes a value that was read in this world.
///
/// Replicon takes the entities in a value for a server's, and spawns a stand-in for each that it does not know. That
/// shows which ones the value refers to, and it is then written again with each of them mapped to itself.
fn write(world: &mut World, client: &mut Client, entity: Entity, own: Type, value: &[u8]) {
    let write = |world: &mut World| {
        // What replicon has kept for applying diffs is from the demo, and would reject the value as outdated.
        world.resource_mut::<ReplicationStorage>().entities.remove(&entity);
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.apply_write(value.to_vec(), own.fns, RepliconTick::default());
        }
    };
    let swap_map = |world: &mut World, map| std::mem::replace(&mut *world.resource_mut::<ServerEntityMap>(), map);
    let real = swap_map(world, default());
    write(world);
    let stand_ins = swap_map(world, default());
    if !stand_ins.to_client().is_empty() {
        stand_ins.to_client().keys().for_each(|target| _ = client.link(world, server_id(*target), *target));
        write(world);
    }
    swap_map(world, real);
    stand_ins.to_server().keys().for_each(|stand_in| _ = world.try_despawn(*stand_in));
}

/// The game's entities that replicon can match, by their signature's hash.
pub fn by_signature(world: &World) -> HashMap<u64, Entity> {
    let hash = |signature: &Signature| *signature.get_field::<Option<u64>>("hash")?;
    let parked = |entity| Some((hash(world.get::<Loan>(entity)?.parked.as_ref()?)?, entity));
    let active = |entity| {
        // An entity that replicon has spawned can get a signature as a required component, which replicon ignores.
        let is_own = world.get::<Loan>(entity).is_some() || world.get::<Tracked>(entity).is_none();
        Some((hash(world.get::<Signature>(entity).filter(|_| is_own)?)?, entity))
    };
    // The later of two entries with the same hash wins.
    let parked = all_with::<Loan>(world).into_iter().filter_map(parked);
    parked.chain(all_with::<Signature>(world).into_iter().filter_map(active)).collect()
}

/// Sets aside what the live game has replicated, except for the entities that a demo may still match.
pub fn set_aside_replicated(world: &mut World) {
    for entity in live_entities(world) {
        if world.get::<Signature>(entity).is_none() {
            set_aside(world, entity);
        }
    }
}

/// Sets aside what the live game has replicated and the demo has not matched.
pub fn set_aside_unmatched(world: &mut World) {
    live_entities(world).into_iter().for_each(|entity| set_aside(world, entity));
}

fn live_entities(world: &World) -> Vec<Entity> {
    let mut entities = all_with::<Replicated>(world);
    entities.extend(all_with::<Remote>(world));
    // A resource stays, since the game's systems cannot run without it.
    entities.retain(|entity| world.get::<Tracked>(*entity).is_none() && world.get::<IsResource>(*entity).is_none());
    entities
}
