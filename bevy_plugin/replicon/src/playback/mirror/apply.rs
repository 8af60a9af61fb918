//! Applies one update message, and notes what it has written.

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*, shared::backend::channels::ServerChannel};
use bevy_tickreel::{
    adapter::{Streamed, unhide},
    prelude::*,
};

use super::{Mirror, RecordedEntities, Tracked, despawn, rescue_borrowed, tracked};
use crate::playback::{
    client::{mapped, server_entity},
    loans::{self, Loan},
    update::{ServerId, Update},
};

impl Mirror {
    pub fn update(&mut self, world: &mut World, message: Bytes) -> Result<(), String> {
        let Some(mut update) = Update::parse(&message) else {
            // Leave it to replicon to say what is wrong.
            return self.client.receive(world, ServerChannel::Updates.into(), message);
        };
        self.match_signatures(world, std::mem::take(&mut update.mappings))?;
        update.despawns.retain(|id| {
            let Some(entity) = mapped(world, *id) else { return false };
            let is_borrowed =
                world.get::<Loan>(entity).is_some() && (self.stays_connected || self.earlier.contains(&entity));
            if is_borrowed {
                tracked::expire(world, entity);
                self.is_unsettled = true;
            } else {
                rescue_borrowed(world, entity);
            }
            !is_borrowed
        });
        for &(id, changes) in &update.changes {
            if mapped(world, id).is_none() {
                self.adopt(world, id, changes)?;
            }
        }
        for (id, _) in update.removals.iter().chain(&update.changes) {
            if let Some(entity) = mapped(world, *id)
                && world.get::<Tracked>(entity).is_some_and(|it| it.is_absent)
            {
                tracked::revive(world, entity, update.tick);
                unhide(world, entity);
                self.is_unsettled = true;
            }
        }

        let since = world.increment_change_tick();
        self.client.apply(world, &update)?;
        let changed: Vec<_> = update.changes.iter().filter_map(|&it| Some((it, mapped(world, it.0)?))).collect();
        for &((id, _), entity) in &changed {
            let written = tracked::written(world, &self.types, entity, since);
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                track(&mut entity, id);
            }
            tracked::mark_fresh(world, entity, &written);
        }
        changed.into_iter().try_for_each(|(changes, entity)| self.check_stale(world, update.tick, changes, entity))
    }

    fn match_signatures(&mut self, world: &mut World, mut mappings: Vec<(ServerId, u64)>) -> Result<(), String> {
        if mappings.is_empty() {
            return Ok(());
        }
        let own = loans::by_signature(world);
        // Replicon warns of a mapping that it knows, and a keyframe repeats them all.
        let is_known = |id| mapped(world, id).is_some_and(|entity| world.get::<Loan>(entity).is_some());
        mappings.retain(|(id, hash)| own.contains_key(hash) && !is_known(*id));
        for &(id, hash) in &mappings {
            // The game has spawned its entity only after the server's arrived, and replicon has made one meanwhile.
            if let Some(made) = mapped(world, id) {
                // Replicon forgets a despawned entity only if it has this marker, which a stand-in lacks.
                world.entity_mut(made).insert_if_new(Remote);
                despawn(world, made);
            }
            loans::unpark(world, own[&hash]);
            self.borrow(world, id, own[&hash]);
        }
        if mappings.is_empty() { Ok(()) } else { self.client.map(world, mappings) }
    }

    /// Lets the stream play on an entity that is there already, instead of spawning a second one: one that registered
    /// types have spawned, or one that holds the resource that these changes are for.
    fn adopt(&mut self, world: &mut World, id: ServerId, changes: &[u8]) -> Result<(), String> {
        let bits = server_entity(id).to_bits();
        let is_free = |entity: &Entity| world.get_entity(*entity).is_ok_and(|it| !it.contains::<Tracked>());
        let recorded = world.resource::<RecordedEntities>().0.get(&bits).copied().filter(is_free);
        let resource = self.types.first_in(changes).and_then(|it| world.resource_entities().get(it.id)).filter(is_free);
        if let Some(entity) = resource {
            self.borrow(world, id, entity);
        }
        let recorded = recorded.filter(|entity| world.get::<RecordedId>(*entity).is_some());
        resource.or(recorded).map_or(Ok(()), |entity| self.client.link(world, id, entity))
    }

    fn borrow(&mut self, world: &mut World, id: ServerId, entity: Entity) {
        if world.get_entity(entity).is_ok_and(|entity| !entity.contains::<Loan>()) {
            let live = loans::borrow(world, &self.types, entity);
            world.entity_mut(entity).insert(Tracked::new(if self.is_in_game { live } else { Vec::new() }));
        }
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(Streamed::new(server_entity(id).to_bits()));
        }
        // Whatever it has is from the live game, or from another of the server's entities.
        tracked::expire(world, entity);
        self.is_unsettled = true;
    }

    /// Makes sure that the components that still seem stale are not among these changes, which have just been applied.
    ///
    /// A write function such as replicon's `write_if_neq` leaves no trace if the value is equal. So apply the changes
    /// again, and compare replicon's count of the components with the traces.
    fn check_stale(
        &mut self,
        world: &mut World,
        tick: u32,
        changes: (ServerId, &[u8]),
        entity: Entity,
    ) -> Result<(), String> {
        let stale = tracked::removable(world, entity);
        if stale.is_empty() {
            return Ok(());
        }
        // A stale relationship cannot wait, since the stream may despawn its target, which would take this entity along.
        let (links, others): (Vec<_>, Vec<_>) = stale.into_iter().partition(|it| it.is_relationship(world));
        links.into_iter().for_each(|it| it.remove(world, entity));
        if others.is_empty() {
            return Ok(());
        }
        let update = Update { tick, changes: vec![changes], ..default() };
        let games_stats = world.remove_resource::<ClientReplicationStats>();
        world.init_resource::<ClientReplicationStats>();
        let since = world.increment_change_tick();
        let applied = self.client.apply(world, &update);
        let count = world.remove_resource::<ClientReplicationStats>().map_or(0, |it| it.components_changed);
        if let Some(stats) = games_stats {
            world.insert_resource(stats);
        }
        applied?;
        if tracked::written(world, &self.types, entity, since).len() < count {
            others.into_iter().for_each(|it| it.remove(world, entity));
            let since = world.increment_change_tick();
            self.client.apply(world, &update)?;
            tracked::mark_fresh(world, entity, &tracked::written(world, &self.types, entity, since));
        }
        Ok(())
    }
}

fn track(entity: &mut EntityWorldMut, id: ServerId) {
    if !entity.contains::<Tracked>() {
        entity.insert((Tracked::default(), Streamed::new(server_entity(id).to_bits())));
    }
}
