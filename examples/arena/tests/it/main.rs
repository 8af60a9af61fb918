//! The arena's tests, in one binary so that Bevy is linked once.

mod appeal;
mod bots;
mod command;
mod conventions;
mod hosted;
mod hostile;
mod privacy;
mod replay;

use std::{
    fs,
    path::{Path, PathBuf},
};

use arena::{Outcome, Replay, Server, Settings, TICK_HZ, Truth, replay_defaults};
use bevy::prelude::*;
use bevy_tickreel::{
    PlaybackCommand,
    host::{ConfigLayers, Host},
    player::Demo,
};
use tempfile::TempDir;

const SECOND: u64 = TICK_HZ as u64;

/// A match that has been played and recorded.
struct Played {
    demo: Demo,
    truth: Truth,
    outcome: Outcome,
    folder: TempDir,
}

fn layers(folder: &Path) -> ConfigLayers {
    replay_defaults().set("dir", folder).set("min_free_mib", "0")
}

fn server(settings: Settings, layers: ConfigLayers) -> Server {
    Server::new(settings, Host::builder(layers.load().unwrap()))
}

/// The demos in a folder, in the order in which one server began them.
fn demos(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut demos: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == "reel")).collect();
    demos.sort_by_key(|path| path.file_stem()?.to_str()?.rsplit('-').next()?.parse::<u64>().ok());
    demos
}

fn play(settings: Settings, seconds: u64) -> Played {
    let folder = tempfile::tempdir().unwrap();
    let mut server = server(settings, layers(folder.path()));
    let truth = Truth::watch(&mut server, seconds * SECOND);
    let outcome = server.finish();
    Played { demo: Demo::open_file(outcome.matches[0].path().unwrap()).unwrap(), truth, outcome, folder }
}

fn seek(app: &mut App, tick: u64) -> Replay {
    PlaybackCommand::Pause.apply(app.world_mut());
    PlaybackCommand::Seek(tick).apply(app.world_mut());
    app.update();
    let replay = app.world().resource::<Replay>().clone();
    assert_eq!(replay.tick, Some(tick));
    replay
}
