//! Runs replicon's client on demand.
//!
//! The client normally receives once a frame, in `PreUpdate`, but a demo needs it to receive once for each message. Its
//! systems are private. So this module runs replicon's plugins again, and takes the `PreUpdate` schedules that they
//! fill.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy::{
    ecs::{entity_disabling::Disabled, resource::IsResource, schedule::SingleThreadedExecutor},
    prelude::*,
};
use bevy_replicon::{
    bytes::Bytes,
    client::{confirm_history::EntityReplicated, server_mutate_ticks::ServerMutateTicks},
    prelude::*,
    shared::server_entity_map::ServerEntityMap,
};

const BROKEN: &str = "replicon's client has panicked on a demo's message, and the viewer must be started again";

pub struct Client {
    /// Replicon's systems that apply updates and mutations.
    replication: Schedule,
    /// Replicon's systems that deliver server messages and events.
    events: Schedule,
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
        let events = take_pre_update(app);
        app.insert_resource(schedules);
        Self { replication: take_pre_update(&mut scratch), events, is_connected: false, is_broken: false }
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    pub fn connect(&mut self, world: &mut World) -> Result<(), String> {
        if self.is_broken {
            return Err(BROKEN.into());
        }
        self.despawn_all(world);
        self.is_connected = true;
        // Enter the state even from `Connected`, since leaving it is what makes replicon forget its ticks.
        enter(world, ClientState::Connected);
        Ok(())
    }

    pub fn disconnect(&mut self, world: &mut World) {
        self.despawn_all(world);
        if std::mem::take(&mut self.is_connected) {
            enter(world, ClientState::Disconnected);
        }
    }

    pub fn despawn_all(&self, world: &mut World) {
        if !self.is_connected {
            return;
        }
        let mut entities: Vec<_> =
            world.query_filtered::<Entity, (With<Remote>, Allow<Disabled>)>().iter(world).collect();
        // The entity map also has the placeholders for entities that were only referred to.
        entities.extend(world.resource::<ServerEntityMap>().to_server().keys());
        for entity in entities {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                // The entity may be a replicated resource, and Bevy warns if one of those is despawned.
                entity.remove::<IsResource>();
                entity.despawn();
            }
        }
    }

    pub fn receive(&mut self, world: &mut World, channel: usize, is_event: bool, message: Bytes) -> Result<(), String> {
        world.resource_mut::<ClientMessages>().insert_received(channel, message);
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
        self.despawn_all(world);
        // Set the state without a transition, whose systems need resources that are gone. Replicon is idle in this
        // state.
        world.insert_resource(State::new(ClientState::Connecting));
        self.is_connected = false;
        self.is_broken = true;
        Err(BROKEN.into())
    }
}

fn take_pre_update(app: &mut App) -> Schedule {
    // A game without server messages has no such schedule.
    let mut schedule = app.world_mut().resource_mut::<Schedules>().remove(PreUpdate).unwrap_or_default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

fn enter(world: &mut World, state: ClientState) {
    world.resource_mut::<NextState<ClientState>>().set(state);
    // The schedule is missing if one of its own systems has closed the demo. The next frame then makes the transition.
    let _ = world.try_run_schedule(StateTransition);
}
