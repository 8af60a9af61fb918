//! When the server's frames fell between its fixed ticks.
//!
//! What a game moves in `Update` is recorded on the next tick, but it got there at the frame's time. Playback needs that
//! time to move it evenly, since one tick can follow three frames, and the next none.

use bevy::{ecs::change_detection::Tick, prelude::*};

use crate::components::wire::Pace;

/// The frame whose changes a tick records.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Bevy's change tick when the tick began. Later changes are the tick's own.
    pub ended: Tick,
    pub pace: Pace,
}

#[derive(Default)]
pub struct FrameClock {
    /// How far past the last tick the latest frame was, in ticks, unless a tick has begun since.
    overstep: Option<f64>,
    /// The ticks from the previous recorded frame to the end of the last tick.
    ticks_since_frame: f64,
}

impl FrameClock {
    pub fn end_frame(&mut self, overstep: f64) {
        self.overstep = Some(overstep.min(1.0));
    }

    /// The frame that has ended since the last tick, if one has.
    pub fn begin_tick(&mut self, change_tick: Tick) -> Option<Frame> {
        self.ticks_since_frame += 1.0;
        let age = 1.0 - self.overstep.take()?;
        let span = std::mem::replace(&mut self.ticks_since_frame, age) - age;
        Some(Frame { ended: change_tick, pace: Pace::new(age, span) })
    }
}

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
