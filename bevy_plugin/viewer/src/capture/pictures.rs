//! `--screenshot` and `--frames`.

use std::{fs, path::Path};

use bevy::{picking::PickingSettings, prelude::*};
use bevy_tickreel::{Playback, player::printable};

use super::{
    clock,
    plan::Plan,
    script,
    stepper::{Stepper, Subject},
};
use crate::{
    args::{Output, ViewerArgs},
    schedule::{Show, ViewerSystems},
};

pub(super) fn plugin(app: &mut App) {
    if !matches!(app.world().resource::<ViewerArgs>().output, Some(Output::Screenshot(_) | Output::Frames { .. })) {
        return;
    }
    // The pointer must not highlight anything in the pictures, wherever it happens to be.
    app.insert_resource(PickingSettings { is_enabled: false, ..default() })
        .add_systems(PostStartup, clock::hold)
        .add_systems(Update, run.in_set(ViewerSystems::Show).after(Show::Gather).before(Show::Finish));
}

fn run(world: &mut World, mut is_over: Local<bool>) {
    if *is_over {
        return;
    }
    let exit = match proceed(world) {
        Ok(false) => return,
        Ok(true) => AppExit::Success,
        Err(message) => {
            error!("{}", printable(&message));
            AppExit::error()
        }
    };
    *is_over = true;
    world.write_message(exit);
}

/// Returns whether all pictures are saved.
fn proceed(world: &mut World) -> Result<bool, String> {
    if let Some(obstacle) = script::obstacle(world) {
        return Err(obstacle);
    }
    if !world.contains_resource::<Stepper>() && !script::is_start_known(world) {
        return Ok(false);
    }
    let args = world.resource::<ViewerArgs>();
    let (at, output) = (args.at, args.output.clone());
    let (path, frames) = match &output {
        Some(Output::Screenshot(path)) => (path, None),
        Some(Output::Frames { folder, to, fps }) => (folder, Some((*to, *fps))),
        _ => return Ok(true),
    };
    if let Some(mut stepper) = world.get_resource_mut::<Stepper>() {
        while let Some((number, picture)) = stepper.take() {
            let path = if frames.is_some() { path.join(format!("{number:06}.png")) } else { path.clone() };
            let picture = picture.try_into_dynamic().map_err(|error| at_path(&path, error))?;
            picture.to_rgb8().save(&path).map_err(|error| at_path(&path, error))?;
            if frames.is_none() {
                return Ok(true);
            }
        }
        return Ok(stepper.outcome().transpose()?.is_some());
    }
    let Some(player) = world.resource::<Playback>().player().filter(|player| player.demo().ticks().is_some()) else {
        return Ok(false);
    };
    let plan = match frames {
        Some((to, fps)) => Plan::of_flags(at, to, fps, player).and_then(|plan| create_empty(path).map(|()| plan))?,
        None => Plan::of_flags(at, None, 1, player)?.first_only(),
    };
    Stepper::start(world, plan, Subject::Window);
    Ok(false)
}

fn create_empty(folder: &Path) -> Result<(), String> {
    let mut entries =
        fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(|error| at_path(folder, error))?;
    match entries.next() {
        Some(_) => Err(at_path(folder, "the folder is not empty, and old frames would end up in the video")),
        None => Ok(()),
    }
}

fn at_path(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}
