//! Recording and replaying a world's input log.

use std::sync::{Mutex, PoisonError};

use bevy::prelude::*;
use tickreel_determinism::{InputApplier, InputLog, ReplayOptions, Simulation};
use tickreel_player::PlaybackEvent;

use super::{SimulatedWorld, TickInputs};
use crate::{DemoOpened, Playback, PlaybackCommand, RecordKeyframe, Recording};

/// Starts the simulation from a seed, steps it on each fixed tick, and records that as an input log.
///
/// The app also needs a [`RecordPlugin::default`](crate::RecordPlugin) or a `HostPlugin`, with this seed in its header.
#[derive(Debug)]
pub struct InputLogPlugin {
    seed: u64,
    /// In a mutex because `build` has only `&self`, and must move the log out.
    log: Mutex<InputLog>,
}

/// The system set in `FixedUpdate` that runs [`SimulationTick`](super::SimulationTick). Set the [`TickInputs`] before
/// it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SimulationSystems;

impl InputLogPlugin {
    /// A plugin that starts from `seed`. `log` has the settings for checksums, keyframes and the audience.
    pub fn new(seed: u64, log: InputLog) -> Self {
        Self { seed, log: Mutex::new(log) }
    }
}

#[derive(Resource)]
struct Log(InputLog);

impl Plugin for InputLogPlugin {
    fn build(&self, app: &mut App) {
        let (seed, log) = (self.seed, std::mem::take(&mut *self.log.lock().unwrap_or_else(PoisonError::into_inner)));
        app.insert_resource(Log(log))
            .init_resource::<TickInputs>()
            .add_systems(PostStartup, move |world: &mut World| SimulatedWorld(world).start(seed))
            .add_systems(RecordKeyframe, put_keyframe)
            .add_systems(FixedUpdate, step.in_set(SimulationSystems));
    }
}

fn put_keyframe(world: &mut World) {
    with_log(world, |log, game, recording| {
        if let Some((recorder, keyframe)) = recording.recorder_and_keyframe() {
            log.put_keyframe(recorder, game, keyframe);
        }
    });
}

fn step(world: &mut World) {
    let inputs = world.resource::<TickInputs>().0.clone();
    // Step while `Recording` is still in the world, so that the game's systems can add marks and records of their own.
    SimulatedWorld(&mut *world).step(&inputs);
    with_log(world, |log, game, recording| log.record_step(recording.recorder_mut(), game, &inputs));
}

fn with_log(world: &mut World, work: impl FnOnce(&mut InputLog, &mut SimulatedWorld<&mut World>, &mut Recording)) {
    world.resource_scope(|world, mut log: Mut<Log>| {
        world.resource_scope(|world, mut recording: Mut<Recording>| {
            work(&mut log.0, &mut SimulatedWorld(world), &mut recording)
        });
    });
}

/// Plays input logs into the simulation, before each [`PlaybackTick`](crate::PlaybackTick). The app also needs a
/// [`PlaybackPlugin`](crate::PlaybackPlugin).
///
/// Unless the [`ReplayOptions`] say otherwise, a demo from a different build is refused, and a checksum that differs or
/// lost inputs pause playback with a [`PlaybackFailed`](crate::PlaybackFailed). The world then stays as it is until a seek
/// from a keyframe.
#[derive(Debug)]
pub struct InputReplayPlugin(ReplayOptions);

impl InputReplayPlugin {
    /// A plugin that replays with these options.
    pub fn new(options: ReplayOptions) -> Self {
        Self(options)
    }
}

#[derive(Resource)]
struct Replay(InputApplier);

impl Plugin for InputReplayPlugin {
    fn build(&self, app: &mut App) {
        let options = self.0.clone();
        app.add_observer(move |opened: On<DemoOpened>, mut playback: ResMut<Playback>, mut commands: Commands| {
            playback.set_apply_keyframes(options.corrects_drift());
            match InputApplier::new(&opened.demo, &options) {
                Ok(applier) => commands.insert_resource(Replay(applier)),
                Err(error) => commands.queue(PlaybackCommand::Refuse(error.to_string())),
            }
        });
    }
}

/// Passes a playback event to the input replay, if the app has one. `compare` says whether to check checksums.
pub(crate) fn follow(
    world: &mut World,
    event: &PlaybackEvent,
    compare: bool,
) -> Result<(), tickreel_determinism::Error> {
    let apply =
        |world: &mut World, mut applier: Mut<Replay>| applier.0.apply(event, &mut SimulatedWorld(world), compare);
    world.try_resource_scope(apply).unwrap_or(Ok(()))
}
