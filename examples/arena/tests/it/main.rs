//! The arena's tests, in one binary so that Bevy is linked once.

mod appeal;
mod bots;
mod command;
mod hostile;
mod privacy;
mod replay;

use arena::{Outcome, Replay, Server, Settings, TICK_HZ, Truth};
use bevy::prelude::*;
use bevy_tickreel::{PlaybackCommand, player::Demo};
use tempfile::TempDir;

const SECOND: u64 = TICK_HZ as u64;

/// A match that has been played and recorded.
struct Played {
    demo: Demo,
    truth: Truth,
    outcome: Outcome,
    folder: TempDir,
}

fn play(settings: Settings, seconds: u64) -> Played {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.reel");
    let mut server = Server::new(settings, Server::recorder(&settings).file(&path), Some(folder.path())).unwrap();
    let truth = Truth::watch(&mut server, seconds * SECOND);
    let outcome = server.finish().unwrap();
    Played { demo: Demo::open(&path).unwrap(), truth, outcome, folder }
}

fn seek(app: &mut App, tick: u64) -> Replay {
    PlaybackCommand::Pause.apply(app.world_mut());
    PlaybackCommand::Seek(tick).apply(app.world_mut());
    app.update();
    let replay = app.world().resource::<Replay>().clone();
    assert_eq!(replay.tick, Some(tick));
    replay
}
