//! Keeps recorded resources in step with a netcode that sends once a frame.

use bevy::{ecs::change_detection::Tick, prelude::*};

/// The changes that were made before this frame's ticks, and that a netcode will send only after the last of them.
///
/// A resource or state that changed then is recorded on that last tick too, and not on the first. Otherwise the ticks
/// between would show, say, the next player's turn beside the board from before the move.
#[derive(Resource, Default)]
pub struct Unsent {
    /// Bevy's change tick when the netcode last sent.
    pub sent: Tick,
    /// Bevy's change tick when this frame's first fixed tick began.
    pub ticks_began: Tick,
}

impl Unsent {
    /// Whether a change that was made on `changed` must wait for a later tick of this frame.
    pub(super) fn holds_back(world: &World, changed: Tick, now: Tick) -> bool {
        world.get_resource::<Self>().zip(world.get_resource::<Time<Fixed>>()).is_some_and(|(unsent, time)| {
            time.overstep() >= time.timestep()
                && changed.is_newer_than(unsent.sent, now)
                && !changed.is_newer_than(unsent.ticks_began, now)
        })
    }
}
