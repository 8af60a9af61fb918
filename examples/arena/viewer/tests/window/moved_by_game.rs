//! `--frames` in a game that moves playback by itself, as one with slow motion or a skipped warm-up does.

use std::fs;

use bevy::{prelude::*, render::view::screenshot::Screenshot};
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin};

use crate::{
    Check, checks,
    demos::{FIRST, Folder, HZ, LAST},
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![frames_follow_the_games_start_speed_pause_and_skip];

#[derive(Resource, Clone, Default)]
struct Run {
    /// The tick of each picture, counted from the demo's first.
    ticks: Vec<u64>,
    exit: Option<AppExit>,
}

pub fn build(app: &mut App, folder: &Folder) {
    let line = [
        "viewer".into(),
        folder.plain().path.display().to_string(),
        "--size=640x360".into(),
        format!("--frames={}", folder.path("out").display()),
        format!("--fps={HZ}"),
    ];
    app.add_plugins(ViewerPlugin::new(ViewerArgs::parse(line, &[]).unwrap()))
        .init_resource::<Run>()
        .add_observer(|_: On<DemoOpened>, mut commands: Commands| commands.queue(PlaybackCommand::Seek(FIRST + 102)))
        .add_observer(|_: On<Add, Screenshot>, playback: Res<Playback>, mut run: ResMut<Run>| {
            run.ticks.push(playback.tick().unwrap() - FIRST);
        })
        // The camera comes late, so that the controls are first laid out with no size.
        .add_systems(
            Update,
            (|mut commands: Commands| _ = commands.spawn(Camera2d)).run_if(is_showing_a_tick.and_then(run_once)),
        )
        .add_systems(PlaybackTick, move_playback)
        .add_systems(PostUpdate, catch_exit);
}

fn is_showing_a_tick(playback: Res<Playback>, mut frames: Local<u32>) -> bool {
    *frames += u32::from(playback.tick().is_some());
    *frames > 3
}

fn move_playback(playback: Res<Playback>, mut commands: Commands) {
    match playback.tick().filter(|_| !playback.is_catching_up()).map(|tick| tick - FIRST) {
        Some(104) => commands.queue(PlaybackCommand::SetSpeed(2.0)),
        Some(105) => commands.queue(PlaybackCommand::Pause),
        Some(108) => {
            commands.queue(PlaybackCommand::Seek(LAST - 2));
            commands.queue(PlaybackCommand::SetSpeed(0.25));
        }
        _ => {}
    }
}

/// Keeps the app running for the check.
fn catch_exit(mut exits: ResMut<Messages<AppExit>>, mut run: ResMut<Run>) {
    if run.exit.is_none() {
        run.exit = exits.drain().next();
    }
}

fn frames_follow_the_games_start_speed_pause_and_skip(viewer: &Viewer) {
    let run = || viewer.ask(|world| world.resource::<Run>().clone());
    viewer.until("the pictures are saved", |_| run().exit.is_some());
    let Run { ticks, exit } = run();
    let end = LAST - FIRST;
    let expected = [&[102, 103, 104, 105, 107][..], &[end - 2; 4], &[end - 1; 4], &[end]].concat();
    assert_eq!((ticks, exit), (expected, Some(AppExit::Success)));
    assert_eq!(fs::read_dir(viewer.folder.path("out")).unwrap().count(), 14);
}
