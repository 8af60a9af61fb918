//! What `--screenshot`, `--frames` and `--video` wait for before they start, and what makes them give up.

use bevy::{prelude::*, window::PrimaryWindow};

use crate::{client::ClientWork, session::Session};

/// Why the pictures of a command line cannot be made, if that is known.
pub(crate) fn obstacle(world: &mut World) -> Option<String> {
    if world.query_filtered::<(), With<PrimaryWindow>>().iter(world).next().is_none() {
        return Some("the window was closed before the pictures were saved".into());
    }
    world.resource::<Session>().notice.as_ref().map(|notice| format!("{}. {}", notice.heading, notice.sentence))
}

/// Whether `--at` is final. A client's recording, once it has been read, sets it to the moment of its report.
pub(crate) fn is_start_known(world: &mut World) -> bool {
    world.run_system_cached(|client: ClientWork| !client.is_busy()).unwrap_or(true)
}
