//! Keeps a demo and the game's own connections apart. Replicon has one client and one server in an app, and a demo needs
//! the client and an idle server.

use bevy::{ecs::entity_disabling::Disabled, prelude::*, state::state::FreelyMutableState};
use bevy_replicon::prelude::*;
use bevy_tickreel::{adapter::is_replay_on, prelude::*};

use super::{feed::Feed, loans, types::all_with};

/// Present while a running server has been made to look stopped.
#[derive(Resource)]
struct Suspended;

/// Says why no demo can play now. `is_feeding` is whether a demo has connected the client.
pub fn check(world: &World, is_feeding: bool) -> Result<(), &'static str> {
    let is_online = !is_feeding && *world.resource::<State<ClientState>>() != ClientState::Disconnected;
    if is_online || pending::<ClientState>(world).is_some_and(|next| next != ClientState::Disconnected) {
        return Err("the game is connected or connecting to a server. Disconnect to watch a demo");
    }
    if all_with::<ConnectedClient>(world).into_iter().any(|client| is_real(world.entity(client))) {
        return Err("the game is serving clients. A demo can be watched once they have left");
    }
    Ok(())
}

fn is_real(client: EntityRef) -> bool {
    #[cfg(feature = "server")]
    if client.contains::<crate::VirtualClient>() {
        return false;
    }
    // The recorder's hidden clients are disabled.
    !client.contains::<Disabled>()
}

/// Closes the demo if the game has got a connection, before replicon reads the connection's first messages.
pub fn guard(world: &mut World) {
    let Some(feed) = world.get_resource::<Feed>().filter(|feed| !feed.is_broken()) else { return };
    let is_feeding = feed.is_connected();
    let is_open = world.resource::<Playback>().is_opening() || world.resource::<Playback>().demo().is_some();
    if !(is_feeding || is_open && is_replay_on(world)) {
        return;
    }
    // Let a server that is being stopped or restarted leave the state that it is really in.
    if pending::<ServerState>(world).is_some() {
        resume_server(world);
    }
    if let Err(cause) = check(world, is_feeding) {
        // Closing makes a transition of its own, which must not use up the backend's.
        let next = std::mem::take(&mut *world.resource_mut::<NextState<ClientState>>());
        PlaybackCommand::Refuse(cause.into()).apply(world);
        world.flush();
        world.insert_resource(next);
    }
}

pub fn enter_replay(world: &mut World) {
    suspend_server(world);
    loans::set_aside_replicated(world);
}

/// Makes a server that has no clients idle. The state is set without a transition, so the game notices nothing.
pub fn suspend_server(world: &mut World) {
    if *world.resource::<State<ServerState>>() == ServerState::Running {
        world.insert_resource(State::new(ServerState::Stopped));
        world.insert_resource(Suspended);
    }
}

pub fn resume_server(world: &mut World) {
    if world.remove_resource::<Suspended>().is_some() {
        world.insert_resource(State::new(ServerState::Running));
    }
}

fn pending<S: FreelyMutableState>(world: &World) -> Option<S> {
    match world.resource::<NextState<S>>() {
        NextState::Unchanged => None,
        NextState::Pending(next) | NextState::PendingIfNeq(next) => Some(next.clone()),
    }
}
