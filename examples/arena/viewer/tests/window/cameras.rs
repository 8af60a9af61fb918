//! The spectator's cameras in the arena, which draws its own map, and what the 2D and 3D checks share.

use arena::Replay;
use arena_viewer::View;
use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{CameraMode, CameraView, ViewerCamera};

use crate::{
    Check,
    arena_view::differing,
    capture::{folder_with_match, load, run},
    checks,
    display::Display,
    viewer::{Viewer, move_to},
};

pub const ARENA_CHECKS: &[Check<Viewer>] = checks![the_arena_turns_with_a_player_alike_by_seek_and_by_play];
pub const SCRIPT_CHECKS: &[Check<Display>] = checks![a_script_gets_the_player_that_it_names_or_an_error];

/// The camera's view, once the frame after the last input has been drawn.
pub fn view(viewer: &Viewer) -> CameraView {
    viewer.ask(|world| world.resource::<ViewerCamera>().view())
}

pub fn set_view(viewer: &Viewer, view: CameraView) {
    viewer.ask(|world| world.resource_mut::<ViewerCamera>().set_view(view));
    viewer.look();
}

pub fn seek(viewer: &Viewer, tick: u64) {
    viewer.ask(move |world| PlaybackCommand::Seek(tick).apply(world));
    viewer.until("the seek has arrived", |seen| !seen.busy && seen.tick == Some(tick));
}

/// Drags from the middle of the stage with a mouse button.
pub fn drag(viewer: &Viewer, button: u8, pixels: Vec2) {
    let from = viewer.look().stage.center().round();
    viewer.hover(from);
    viewer.input(&format!("mousedown {button} {} mouseup {button}", move_to(from + pixels)));
}

/// Holds a key and the right mouse button for so long.
pub fn fly(viewer: &Viewer, key: &str, millis: u64) {
    viewer.hover(viewer.look().stage.center());
    viewer.input(&format!("mousedown 3 keydown {key}"));
    viewer.pass(millis);
    viewer.input(&format!("keyup {key} mouseup 3"));
}

/// Plays on in uneven frames and pauses. Seeking to that tick from the demo's start must then show the very same pixels.
#[track_caller]
pub fn assert_seek_shows_what_play_does(viewer: &Viewer) {
    let (start, mode) = (viewer.keys("space").tick(), view(viewer).mode);
    [410, 170, 95].into_iter().for_each(|millis| drop(viewer.pass(millis)));
    let paused = viewer.keys("space");
    assert!(paused.tick() > start && !paused.is_playing());
    let played = viewer.picture(paused.stage);
    viewer.keys("Home");
    assert!(differing(&viewer.picture(paused.stage), &played) > 500, "{mode:?} looks the same at the start");
    seek(viewer, paused.tick());
    assert_eq!(differing(&viewer.picture(paused.stage), &played), 0, "pixels differ in {mode:?}");
}

fn the_arena_turns_with_a_player_alike_by_seek_and_by_play(viewer: &Viewer) {
    viewer.open(&viewer.folder.path("match.reel"));
    seek(viewer, 100);
    viewer.keys("p 2");
    assert_eq!(view(viewer).mode, CameraMode::Follow);
    assert_seek_shows_what_play_does(viewer);

    assert!(viewer.keys("m").text("ToggleCameras").starts_with("First person · "));
    let ahead = viewer.ask(|world| {
        let view = world.resource::<View>();
        let player = world.resource::<Replay>().player(view.following().unwrap()).unwrap();
        let place = player.position_at(1.0);
        (view.to_window(place + Vec2::from_angle(player.aim_at(1.0)) * 100.0) - view.to_window(place)).normalize()
    });
    assert!(ahead.abs_diff_eq(Vec2::NEG_Y, 1e-3), "the player faces {ahead}");
    assert_seek_shows_what_play_does(viewer);

    let scoreboard = |viewer: &Viewer| viewer.look().text("stage").contains("K   D");
    assert!(scoreboard(viewer));
    fly(viewer, "s", 100);
    assert!(view(viewer).mode == CameraMode::Free && scoreboard(viewer), "S flies, and is not the arena's key");
}

fn a_script_gets_the_player_that_it_names_or_an_error(display: &Display) {
    let folder = folder_with_match();
    let shoot = |flags: &str| run(display, &folder, &format!("match.reel --size 320x240 --hide-ui --at 2s {flags}"));
    let (code, complaints) = shoot("--watch nobody --screenshot none.png");
    assert!(code == Some(1) && !folder.path("none.png").exists(), "{complaints}");
    let listed = complaints.split_once("\"nobody\" is not there at --at. These are: ").expect(&complaints).1;
    let accounts = Vec::from_iter(listed.split(", ").map(|player| player.split([' ', '\n']).next().unwrap()));
    assert_eq!(accounts.len(), 6, "{listed}");

    let flags = [("--watch", accounts[0]), ("--follow", accounts[0]), ("--camera first-person --watch", accounts[0])];
    let [watched, followed, turned] = flags.map(|(flag, who)| {
        let outcome = shoot(&format!("{flag} {who} --screenshot shot.png"));
        assert_eq!(outcome.0, Some(0), "{flag}: {}", outcome.1);
        load(&folder.path("shot.png")).data
    });
    assert!(watched == followed && watched != turned);
}
