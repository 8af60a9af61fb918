//! Runs replicon's client on demand.
//!
//! The client normally receives once a frame, in `PreUpdate`, but a demo needs it to receive once for each message. Its
//! systems are private. So this module runs replicon's plugins again, and takes the schedules that they fill.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy::{
    ecs::{
        entity::{EntityGeneration, EntityIndex},
        schedule::{ScheduleLabel, SingleThreadedExecutor},
    },
    log::tracing::{Dispatch, dispatcher},
    prelude::*,
};
use bevy_replicon::{
    bytes::Bytes,
    client::{ServerUpdateTick, confirm_history::EntityReplicated, server_mutate_ticks::ServerMutateTicks},
    prelude::*,
    shared::{backend::channels::ServerChannel, server_entity_map::ServerEntityMap},
};

use super::update::{ServerId, Update};
use crate::{mute::without_observers, stream::REPLICATION};

const BROKEN: &str = "replicon's client has panicked on a demo's message, and the viewer must be started again";
/// The signature that [`Client::link`] lends to an entity. Any number that no game uses will do.
const LINK_HASH: u64 = u64::from_le_bytes(*b"tickreel");

pub struct Client {
    /// Replicon's systems that apply updates and mutations.
    replication: Schedule,
    /// Replicon's systems that deliver server messages and events.
    events: Schedule,
    /// Replicon's system that forgets a connection's ticks and entities.
    replication_reset: Schedule,
    /// Replicon's system that forgets a connection's messages and events.
    messages_reset: Schedule,
    is_connected: bool,
    /// Whether a panic has dropped replicon's registry, which cannot be rebuilt.
    is_broken: bool,
}

impl Client {
    pub fn new(app: &mut App) -> Self {
        let mut scratch = App::empty();
        scratch.init_resource::<AppTypeRegistry>().init_resource::<Schedules>();
        scratch.insert_resource(*app.world().resource::<AuthMethod>());
        ClientPlugin.build(&mut scratch);

        // The message systems are built from the real app's registrations, so swap its schedules out meanwhile.
        let schedules = std::mem::take(&mut *app.world_mut().resource_mut::<Schedules>());
        ClientMessagePlugin.finish(app);
        let events = take(app, PreUpdate);
        let messages_reset = take(app, OnExit(ClientState::Connected));
        app.insert_resource(schedules);
        Self {
            replication: take(&mut scratch, PreUpdate),
            events,
            replication_reset: take(&mut scratch, OnExit(ClientState::Connected)),
            messages_reset,
            is_connected: false,
            is_broken: false,
        }
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    pub fn check(&self) -> Result<(), String> {
        if self.is_broken { Err(BROKEN.into()) } else { Ok(()) }
    }

    pub fn connect(&mut self, world: &mut World) {
        if std::mem::replace(&mut self.is_connected, true) {
            self.drop_messages(world);
        }
        // Enter the state even from `Connected`, since leaving it is what makes replicon forget its ticks.
        enter(world, ClientState::Connected);
    }

    pub fn disconnect(&mut self, world: &mut World) {
        if std::mem::take(&mut self.is_connected) && !self.is_broken {
            self.drop_messages(world);
            enter(world, ClientState::Disconnected);
        }
    }

    /// Drops the messages that wait to be sent or delivered. Replicon logs a warning for each type that has some, which
    /// would come with every seek, so logging is off meanwhile.
    fn drop_messages(&mut self, world: &mut World) {
        dispatcher::with_default(&Dispatch::none(), || self.messages_reset.run(world));
    }

    /// Makes replicon forget its ticks and what it has held back, but not which entity is which.
    pub fn forget_ticks(&mut self, world: &mut World) {
        let map = std::mem::take(&mut *world.resource_mut::<ServerEntityMap>());
        self.replication_reset.run(world);
        self.drop_messages(world);
        let gone = map.to_client().iter().filter(|(_, entity)| world.get_entity(**entity).is_err());
        let removals: Vec<_> = gone.map(|(server, _)| (server_id(*server), &[][..])).collect();
        *world.resource_mut::<ServerEntityMap>() = map;
        // Replicon would never spawn these again. A removal from an entity that is gone makes it drop the entry.
        if !removals.is_empty() {
            let _ = self.apply(world, &Update { removals, ..default() });
        }
    }

    /// Tells replicon that `entity` stands for this entity of the server.
    ///
    /// Only a signature can do that, so the entity gets one for a moment, unseen by the game. It gets `Remote` only with
    /// its first changes, as a new entity does.
    pub fn link(&mut self, world: &mut World, server: ServerId, entity: Entity) -> Result<(), String> {
        let markers = [world.register_component::<Signature>(), world.register_component::<Remote>()];
        let mut result = Ok(());
        without_observers(world, &markers, |world| {
            let Ok(mut linked) = world.get_entity_mut(entity) else { return };
            let (own, was_remote) = (linked.take::<Signature>(), linked.contains::<Remote>());
            linked.insert(Signature::from_hash(LINK_HASH));
            result = self.map(world, vec![(server, LINK_HASH)]);
            let Ok(mut linked) = world.get_entity_mut(entity) else { return };
            linked.remove::<Signature>();
            if let Some(own) = own {
                linked.insert(own);
            }
            if !was_remote {
                linked.remove::<Remote>();
            }
        });
        result
    }

    /// Matches these entities of the server with the game's entities that have these signatures.
    pub fn map(&mut self, world: &mut World, mappings: Vec<(ServerId, u64)>) -> Result<(), String> {
        self.apply(world, &Update { tick: world.resource::<ServerUpdateTick>().get(), mappings, ..default() })
    }

    pub fn apply(&mut self, world: &mut World, update: &Update) -> Result<(), String> {
        self.receive(world, ServerChannel::Updates.into(), update.to_bytes().into())
    }

    pub fn receive(&mut self, world: &mut World, channel: usize, message: Bytes) -> Result<(), String> {
        self.check()?;
        world.resource_mut::<ClientMessages>().insert_received(channel, message);
        let is_event = channel >= REPLICATION.len();
        let schedule = if is_event { &mut self.events } else { &mut self.replication };
        // Replicon trusts its server, and panics on a length or a type's number that is out of range.
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| schedule.run(world))) else { return Ok(()) };
        if is_event {
            // Replicon parses messages and events without panicking, so the panic is from one of the game's observers.
            std::panic::resume_unwind(panic);
        }
        // Replicon had taken these resources out of the world when it panicked. Restore those that other systems need.
        world.init_resource::<ClientMessages>();
        world.init_resource::<ServerEntityMap>();
        world.init_resource::<ServerMutateTicks>();
        world.init_resource::<ReplicationStorage>();
        world.init_resource::<Messages<EntityReplicated>>();
        // Set the state without a transition, whose systems need resources that are gone. Replicon is idle in this
        // state.
        world.insert_resource(State::new(ClientState::Connecting));
        self.is_broken = true;
        self.check()
    }
}

pub fn server_id(entity: Entity) -> ServerId {
    ServerId { index: entity.index_u32(), generation: entity.generation().to_bits() }
}

pub fn server_entity(id: ServerId) -> Entity {
    let generation = EntityGeneration::from_bits(id.generation);
    // Only `u32::MAX` is not an index, and an id's is less than 2³¹.
    let index = EntityIndex::from_raw_u32(id.index);
    index.map_or(Entity::PLACEHOLDER, |index| Entity::from_index_and_generation(index, generation))
}

/// The viewer's entity for one of the server's.
pub fn mapped(world: &World, id: ServerId) -> Option<Entity> {
    let entity = *world.resource::<ServerEntityMap>().to_client().get(&server_entity(id))?;
    world.get_entity(entity).is_ok().then_some(entity)
}

fn take(app: &mut App, label: impl ScheduleLabel) -> Schedule {
    // A game without server messages has no such schedule.
    let mut schedule = app.world_mut().resource_mut::<Schedules>().remove(label).unwrap_or_default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

fn enter(world: &mut World, state: ClientState) {
    world.resource_mut::<NextState<ClientState>>().set(state);
    // The schedule is missing if one of its own systems has closed the demo. The next frame then makes the transition.
    let _ = world.try_run_schedule(StateTransition);
}
