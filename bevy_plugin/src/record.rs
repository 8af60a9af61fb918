//! The server's plugin: ticks, keyframes, notices and the seal on exit.

mod channel;
mod checks;
mod keyframe;
mod recording;
mod sink;

use bevy::{
    app::FixedMainScheduleOrder,
    ecs::{
        schedule::{ScheduleLabel, SingleThreadedExecutor},
        system::despawn_unused_registered_systems,
    },
    prelude::*,
};
pub use channel::RecordChannel;
pub use keyframe::{AdvanceRecording, KeyframeParts, RecordKeyframe};
#[cfg(all(feature = "client_recording", not(target_family = "wasm")))]
pub(crate) use recording::EXIT_WAIT;
pub use recording::Recording;
use tickreel_recorder::{Notice, Recorder};

use crate::{components::capture, positions};

/// Adds the [`Recording`] resource and the [`RecordKeyframe`] schedule, and seals the recording when the app exits.
///
/// By default each run of the fixed schedule is a tick, counted from 0 in each recording.
///
/// In a browser, once this plugin is added, [`RecorderBuilder::start`](tickreel_recorder::RecorderBuilder::start) records
/// to the browser's storage, so a game needs no other code there. `browser::storage` lists and downloads the demos.
#[derive(Debug, Default)]
pub struct RecordPlugin {
    game_ticks: bool,
}

impl RecordPlugin {
    /// For a game with a tick counter of its own, which it passes on with [`AdvanceRecording`].
    pub fn with_game_ticks() -> Self {
        Self { game_ticks: true }
    }
}

/// The record plugin's systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordSystems {
    /// In `FixedFirst`: begins the tick, and runs [`RecordKeyframe`] if one is due. Systems of `FixedFirst` that change
    /// or record state go after it.
    Advance,
    /// In `Last`: tends the host if there is one, triggers notices, and seals on `AppExit`. Systems of `Last` that
    /// record go before it.
    Report,
}

/// A notice from a recorder that was given to [`Recording::start`]: a problem, or a finished file with its evidence.
/// The plugin logs each notice as well.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RecorderNotice {
    /// What happened.
    pub notice: Notice,
}

/// The schedule that captures registered types and positions. It runs after `FixedLast`, so no game system needs ordering against it.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct EndFixedTick;

impl Plugin for RecordPlugin {
    fn build(&self, app: &mut App) {
        #[cfg(target_family = "wasm")]
        tickreel_recorder::set_browser_start(tickreel_browser::storage::start_unshared);
        app.init_resource::<Recording>()
            .add_plugins(checks::plugin)
            .edit_schedule(RecordKeyframe, |schedule| {
                // The schedule's systems all borrow the recording mutably, so none could run in parallel anyway.
                schedule.set_executor(SingleThreadedExecutor::new());
            })
            .add_systems(Last, report.in_set(RecordSystems::Report).after(despawn_unused_registered_systems));
        if !self.game_ticks {
            app.add_systems(FixedFirst, advance_fixed.in_set(RecordSystems::Advance))
                .add_systems(Last, capture::note_frame_time.in_set(RecordSystems::Report).after(report))
                .add_systems(EndFixedTick, (capture::end_tick, positions::end_tick).chain())
                .edit_schedule(EndFixedTick, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
            app.world_mut().resource_mut::<FixedMainScheduleOrder>().insert_after(FixedLast, EndFixedTick);
        }
    }
}

fn advance_fixed(world: &mut World) {
    let mut recording = world.resource_mut::<Recording>();
    // Switch recorders first, if that is pending, since ticks count from 0 in a new recording.
    recording.close_tick();
    let Some(rate) = recording.recorder().map(Recorder::header).map(|header| header.tick_rate()) else { return };
    let tick = recording.next_fixed_tick();
    let timestep = world.resource::<Time<Fixed>>().timestep();
    if tick == 0 && (timestep.as_secs_f64() * rate.as_hz() - 1.0).abs() > 1e-3 {
        warn!(
            "the header says {rate} ticks a second, but the fixed timestep is {timestep:?}: the demo will play at the wrong speed"
        );
    }
    checks::check_fixed_time(world);
    AdvanceRecording(tick).apply(world);
}

/// Records what has changed so far, and then nothing until [`resume`], so that a replay does not get into the demo.
pub(crate) fn pause(world: &mut World) {
    if world.contains_resource::<Recording>() {
        capture::end_frame(world, true);
        positions::end_tick(world);
        world.resource_mut::<Recording>().sink.is_paused = true;
    }
}

/// Continues a paused recording. `entities` are those that were out of its sight meanwhile.
pub(crate) fn resume(world: &mut World, entities: &[Entity]) {
    if let Some(mut recording) = world.get_resource_mut::<Recording>() {
        recording.sink.is_paused = false;
        capture::resume(world, entities);
    }
}

fn report(world: &mut World) {
    let is_exiting = world.get_resource::<Messages<AppExit>>().is_some_and(|exits| !exits.is_empty());
    let is_ending = is_exiting || world.resource::<Recording>().is_ending();
    if is_ending {
        checks::check_entities(world, true);
    }
    capture::end_frame(world, is_ending);
    positions::end_tick(world);
    world.resource_mut::<Recording>().bypass_change_detection().close_tick();
    if is_exiting {
        world.resource_mut::<Recording>().finish_and_wait();
    }
    #[cfg(target_family = "wasm")]
    world.resource_mut::<Recording>().bypass_change_detection().flush_if_idle();
    while let Some(notice) = world.resource_mut::<Recording>().bypass_change_detection().next_notice() {
        world.trigger(RecorderNotice { notice });
    }
    #[cfg(all(feature = "host", not(target_family = "wasm")))]
    crate::hosting::tend(world);
}
