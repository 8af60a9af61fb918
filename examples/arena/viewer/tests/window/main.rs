//! Drives the real window on a private Xvfb with real clicks, drags and keys. It needs `Xvfb`, `xdotool` and `xclip`.
//!
//! A process can have only one event loop, so this binary runs itself again for each app. There the app has the main
//! thread, and the checks share it from another. Arguments choose checks by a part of their names.

mod arena_view;
mod aside;
mod badge;
mod beside;
mod bookmarks;
mod bug_report;
mod cameras;
mod cameras_2d;
#[cfg(feature = "pbr")]
mod cameras_3d;
mod capture;
mod client;
mod clips;
mod demos;
mod display;
mod files;
mod fit;
mod flags;
mod folder;
// Only its way to withhold a segment is needed here.
#[allow(dead_code)]
#[path = "../../../../../tests/it/forge.rs"]
mod forge;
mod from_above;
mod game;
mod in_game;
mod keys;
mod live;
mod log;
mod moved_by_game;
mod parts;
mod probe;
mod scripts;
#[cfg(feature = "pbr")]
mod solid;
// The 3D example, but for its `main`.
#[cfg(feature = "pbr")]
#[allow(dead_code)]
#[path = "../../../../../bevy_plugin/viewer/examples/tag.rs"]
mod tag;
mod timeline;
mod transport;
mod videos;
mod viewer;

use std::{
    env,
    io::{BufRead, BufReader},
    panic::{self, AssertUnwindSafe},
    process::{ExitCode, Stdio},
    thread,
};

use bevy::prelude::*;

use crate::{display::Display, viewer::Viewer};

/// In a child process, this environment variable names the app to run.
const APP_VARIABLE: &str = "REEL_TEST_APP";

type Check<T> = (&'static str, fn(&T));

/// Lists functions under their own names.
macro_rules! checks {
    ($($check:ident),* $(,)?) => { &[$((concat!(module_path!(), "::", stringify!($check)), $check)),*] };
}
pub(crate) use checks;

/// One app, and the checks that share it.
struct Suite {
    name: &'static str,
    build: fn(&mut App, &demos::Folder),
    checks: &'static [&'static [Check<Viewer>]],
}

const SUITES: &[Suite] = &[
    Suite { name: "flags", build: flags::build, checks: &[flags::CHECKS] },
    Suite {
        name: "controls",
        build: |app, _| viewer::add_overview(app, []),
        checks: &[
            transport::CHECKS,
            timeline::CHECKS,
            keys::CHECKS,
            log::CHECKS,
            parts::CHECKS,
            live::CHECKS,
            badge::CHECKS,
            files::CHECKS,
            scripts::CHECKS,
            from_above::CHECKS,
        ],
    },
    // In a folder of their own, since they search it and would find the other checks' copies of the match.
    Suite { name: "beside", build: |app, _| viewer::add_overview(app, []), checks: &[beside::CHECKS] },
    Suite { name: "arena", build: arena_view::build, checks: &[arena_view::CHECKS, cameras::ARENA_CHECKS] },
    Suite { name: "cameras in 2D", build: cameras_2d::build, checks: &[cameras_2d::CHECKS] },
    #[cfg(feature = "pbr")]
    Suite { name: "cameras in 3D", build: cameras_3d::build, checks: &[cameras_3d::CHECKS] },
    Suite { name: "in a folder", build: folder::build, checks: &[folder::CHECKS, bookmarks::CHECKS] },
    Suite { name: "named folder", build: folder::build_named, checks: &[folder::NAMED_CHECKS] },
    Suite { name: "a game's folder", build: folder::build_in_game, checks: &[folder::GAMES_FOLDER_CHECKS] },
    Suite { name: "turned off", build: folder::build_turned_off, checks: &[folder::TURNED_OFF_CHECKS] },
    Suite { name: "url", build: live::build, checks: &[live::URL_CHECKS] },
    Suite { name: "saving", build: videos::build, checks: &[clips::CHECKS, videos::CHECKS] },
    Suite { name: "frames", build: moved_by_game::build, checks: &[moved_by_game::CHECKS] },
    Suite { name: "client", build: client::build, checks: &[client::CHECKS] },
    Suite { name: "bug report", build: bug_report::build, checks: &[bug_report::CHECKS] },
    Suite { name: "viewer with a game", build: game::build_as_viewer, checks: &[game::CHECKS, game::VIEWER_CHECKS] },
    Suite {
        name: "in a game",
        build: game::build_in_game,
        checks: &[
            in_game::CHECKS,
            folder::IN_GAME_CHECKS,
            game::CHECKS,
            fit::CHECKS,
            aside::CHECKS,
            beside::IN_GAME_CHECKS,
            #[cfg(feature = "pbr")]
            solid::CHECKS,
        ],
    },
];

fn main() -> ExitCode {
    if let Ok(name) = env::var(APP_VARIABLE) {
        return be_app(SUITES.iter().find(|suite| suite.name == name).unwrap());
    }
    let display = std::cell::LazyCell::new(Display::start);
    let (mut passed, mut failed) = (0, 0);
    for suite in SUITES {
        let count = chosen(suite.checks).count();
        if count > 0 {
            let good = run_app(suite, &display);
            passed += good;
            failed += count - good;
        }
    }
    for check in chosen(&[
        capture::CHECKS,
        beside::PICTURE_CHECKS,
        bookmarks::SCRIPT_CHECKS,
        cameras::SCRIPT_CHECKS,
        videos::FLAG_CHECKS,
    ]) {
        *if run(check, &*display) { &mut passed } else { &mut failed } += 1;
    }
    println!("\ntest result: {}. {passed} passed; {failed} failed\n", if failed == 0 { "ok" } else { "FAILED" });
    ExitCode::from(u8::from(failed > 0))
}

fn chosen<T>(lists: &[&'static [Check<T>]]) -> impl Iterator<Item = Check<T>> {
    let filters: Vec<String> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let all = lists.iter().flat_map(|list| list.iter());
    all.map(|(name, check)| (name.trim_start_matches("window::"), *check))
        .filter(move |(name, _)| filters.is_empty() || filters.iter().any(|filter| name.contains(filter)))
}

fn run<T>((name, check): Check<T>, subject: &T) -> bool {
    let passed = panic::catch_unwind(AssertUnwindSafe(|| check(subject))).is_ok();
    println!("test {name} ... {}", if passed { "ok" } else { "FAILED" });
    passed
}

/// Runs a suite, and returns how many of its checks pass. None does if the app ends badly.
fn run_app(suite: &Suite, display: &Display) -> usize {
    let mut command = display.command(env::current_exe().unwrap());
    // A clip that cannot go beside its demo goes to the home folder, which must not be the developer's.
    let home = tempfile::tempdir().unwrap();
    if suite.name == "saving" {
        command.env("HOME", home.path());
    }
    let mut app =
        command.args(env::args().skip(1)).env(APP_VARIABLE, suite.name).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(app.stdout.take().unwrap()).lines().map(Result::unwrap);
    let passed = lines.inspect(|line| println!("{line}")).filter(|line| line.ends_with(" ... ok")).count();
    let status = app.wait().unwrap();
    if !status.success() {
        println!("the {} app ended with {status}", suite.name);
    }
    if status.success() { passed } else { 0 }
}

fn be_app(suite: &'static Suite) -> ExitCode {
    let (mut app, folder) = (App::new(), demos::Folder::new());
    let probe = probe::attach(&mut app);
    (suite.build)(&mut app, &folder);
    let checks = thread::spawn(move || {
        let viewer = Viewer::new(probe, folder);
        for (nth, check) in chosen(suite.checks).enumerate() {
            if nth > 0 {
                viewer.reset();
            }
            run(check, &viewer);
        }
    });
    // The app runs until the probe is dropped. Dropping the app in turn fails whatever still waits for a frame.
    let exit = app.run();
    drop(app);
    ExitCode::from(u8::from(checks.join().is_err() || exit.is_error()))
}
