//! Holds the app's clock still, so that time passes only between pictures and a slow machine makes the same ones as a
//! fast one.

use std::{mem, time::Duration};

use bevy::{
    platform::time::Instant,
    prelude::*,
    time::{TimeSystems, TimeUpdateStrategy},
    winit::WinitSettings,
};
use bevy_tickreel::Playback;

/// The longest time between two pictures, at one picture a second. Bevy would cut `Time<Virtual>`'s steps to 250 ms.
const STEP_MAX: Duration = Duration::from_secs(1);

/// Exists while the clock is held.
#[derive(Resource)]
pub(crate) struct HeldClock {
    /// The time that passes in the next frame, and only in that one.
    pub due: Duration,
    is_released: bool,
    // The game's own settings, which it gets back.
    strategy: TimeUpdateStrategy,
    winit: Option<WinitSettings>,
    max_delta: Duration,
    frame_budget: Duration,
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(First, wind.run_if(resource_exists::<HeldClock>).before(TimeSystems));
}

/// Stops time from the next frame on. Playback then gets as much of a frame as it needs.
pub(crate) fn hold(world: &mut World) {
    if let Some(mut held) = world.get_resource_mut::<HeldClock>() {
        held.is_released = false;
        return;
    }
    let held = HeldClock {
        due: Duration::ZERO,
        is_released: false,
        strategy: mem::take(&mut *world.resource_mut::<TimeUpdateStrategy>()),
        winit: world.remove_resource(),
        max_delta: world.resource::<Time<Virtual>>().max_delta(),
        frame_budget: world.resource::<Playback>().frame_budget(),
    };
    world.resource_mut::<Time<Virtual>>().set_max_delta(held.max_delta.max(STEP_MAX));
    let mut playback = world.resource_mut::<Playback>();
    playback.set_frame_budget(Duration::MAX);
    playback.set_keeps_time_while_buffering(true);
    // Also without the focus, so that the user can turn to other work.
    world.insert_resource(WinitSettings::continuous());
    world.insert_resource(held);
}

/// Gives the clock back at the start of the next frame.
pub(crate) fn release(world: &mut World) {
    if let Some(mut held) = world.get_resource_mut::<HeldClock>() {
        held.is_released = true;
    }
}

fn wind(world: &mut World) {
    let mut held = world.resource_mut::<HeldClock>();
    if !held.is_released {
        let due = mem::take(&mut held.due);
        return world.insert_resource(TimeUpdateStrategy::ManualDuration(due));
    }
    let Some(held) = world.remove_resource::<HeldClock>() else { return };
    if matches!(held.strategy, TimeUpdateStrategy::Automatic) {
        // Otherwise the next frame would get all the time by which the held clock has fallen behind the real one.
        world.resource_mut::<Time<Real>>().update_with_instant(Instant::now());
    }
    world.insert_resource(held.strategy);
    if let Some(winit) = held.winit {
        world.insert_resource(winit);
    }
    world.resource_mut::<Time<Virtual>>().set_max_delta(held.max_delta);
    let mut playback = world.resource_mut::<Playback>();
    playback.set_frame_budget(held.frame_budget);
    playback.set_keeps_time_while_buffering(false);
}
