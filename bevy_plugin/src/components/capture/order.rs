//! The order of a relationship's sources.
//!
//! Bevy appends a source to its target's list when the relationship is inserted. So each insertion gets the next rank,
//! and values are recorded in the order of their ranks.

use std::marker::PhantomData;

use bevy::{
    ecs::{entity::EntityHashMap, relationship::Relationship},
    prelude::*,
};

use super::taps::unfiltered;

type Rerank<C> = Box<dyn FnMut(&World, &mut Ranks<C>) + Send + Sync>;

/// The rank of each entity that has the relationship `C`. It is kept up to date without a recording too.
#[derive(Resource)]
pub struct Ranks<C: Component> {
    ranks: EntityHashMap<u64>,
    highest: u64,
    /// Corrects the ranks in lists that the game has rearranged. Only a typed registration can read those lists.
    rerank: Option<Rerank<C>>,
    relationship: PhantomData<C>,
}

impl<C: Component> Ranks<C> {
    pub fn add(world: &mut World) {
        world.insert_resource(Self { ranks: default(), highest: 0, rerank: None, relationship: PhantomData });
        world.add_observer(|inserted: On<Insert, C>, mut ranks: ResMut<Self>| _ = ranks.put_last(inserted.entity));
        world.add_observer(|removed: On<Remove, C>, mut ranks: ResMut<Self>| _ = ranks.ranks.remove(&removed.entity));
    }

    /// Also follows the game's changes to the targets' lists, such as sorting them.
    pub fn follow_targets(world: &mut World)
    where
        C: Relationship,
    {
        let mut targets = unfiltered::<Ref<C::RelationshipTarget>, ()>(world);
        let mut since = None;
        let rerank = move |world: &World, ranks: &mut Self| {
            let now = world.read_change_tick();
            let since = since.replace(now);
            for sources in targets.iter(world) {
                if since.is_none_or(|since| !since.is_newer_than(sources.last_changed(), now)) {
                    let mut least = 0;
                    for source in RelationshipTarget::iter(&*sources) {
                        let rank = ranks.of(source);
                        least = if rank > least { rank } else { ranks.put_last(source) };
                    }
                }
            }
        };
        world.resource_mut::<Self>().rerank = Some(Box::new(rerank));
    }

    pub fn refresh(world: &mut World) {
        world.try_resource_scope(|world, mut ranks: Mut<Self>| {
            if let Some(mut rerank) = ranks.rerank.take() {
                rerank(world, &mut ranks);
                ranks.rerank = Some(rerank);
            }
        });
    }

    pub fn of(&self, entity: Entity) -> u64 {
        self.ranks.get(&entity).copied().unwrap_or(0)
    }

    pub fn highest(&self) -> u64 {
        self.highest
    }

    fn put_last(&mut self, entity: Entity) -> u64 {
        self.highest += 1;
        self.ranks.insert(entity, self.highest);
        self.highest
    }
}
