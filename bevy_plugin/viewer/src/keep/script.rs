//! `--video`: makes one video, and exits.

use bevy::prelude::*;
use bevy_tickreel::{Playback, player::printable};

use super::{
    place::Place,
    saving::{Outcome, Saving},
    video,
};
use crate::{
    args::{Output, ViewerArgs},
    capture::{clock, plan::Plan, script},
    schedule::{Show, ViewerSystems},
    session::Session,
};

/// How many frames the window gets to find its size, which the video then keeps.
const WINDOW_FRAMES: u32 = 8;

pub(super) fn plugin(app: &mut App) {
    if matches!(app.world().resource::<ViewerArgs>().output, Some(Output::Video { .. })) {
        app.add_systems(PostStartup, clock::hold)
            .add_systems(Update, run.in_set(ViewerSystems::Show).before(Show::Gather));
    }
}

fn run(world: &mut World, mut frames: Local<u32>) {
    *frames = frames.saturating_add(1);
    let saving = world.resource::<Saving>();
    let has_started = saving.task.is_some();
    // The outcome has been logged already.
    let exit = match &saving.outcome {
        Some(Outcome::Saved(..)) => AppExit::Success,
        Some(_) => AppExit::error(),
        None => {
            let result = match script::obstacle(world) {
                Some(obstacle) => Err(obstacle),
                None if has_started || *frames < WINDOW_FRAMES || !script::is_start_known(world) => Ok(()),
                None => start(world),
            };
            let Err(message) = result else { return };
            error!("{}", printable(&message));
            AppExit::error()
        }
    };
    world.write_message(exit);
}

/// Starts the video, if the demo has a tick by now.
fn start(world: &mut World) -> Result<(), String> {
    let args = world.resource::<ViewerArgs>();
    let player = world.resource::<Playback>().player().filter(|player| player.demo().ticks().is_some());
    let (Some(Output::Video { path, to, fps }), Some(player)) = (args.output.clone(), player) else { return Ok(()) };
    let plan = Plan::of_flags(args.at, to, fps, player)?;
    video::start(world, plan, Place::at(&path, world.resource::<Session>()), &path, args.size)
}
