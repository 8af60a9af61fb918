//! The list of a folder's demos.

use std::{env, fs, path::PathBuf};

use bevy::prelude::*;
use bevy_tickreel::recorder::{Header, TickRate};
use bevy_tickreel_viewer::{OpenDemo, OverviewPlugin, ViewerAction, ViewerPlugin};
use tickreel_suite::{client::Client, golden, growing::GrowingFile, parts::Parts};

use crate::{
    Check, checks,
    demos::{FIRST, Folder},
    probe::Seen,
    viewer::{self, Viewer, move_to, spell},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    the_current_folder_is_listed_filtered_and_returned_to,
    a_long_list_scrolls_and_a_folder_without_demos_says_so,
    the_demo_behind_the_list_plays_on_after_other_folders,
];

pub const NAMED_CHECKS: &[Check<Viewer>] = checks![a_folder_on_the_command_line_is_listed_and_not_the_games];

pub const GAMES_FOLDER_CHECKS: &[Check<Viewer>] = checks![a_games_folder_is_listed_when_the_game_asks];

pub const IN_GAME_CHECKS: &[Check<Viewer>] = checks![a_game_has_no_list_until_it_asks_for_one];

pub const TURNED_OFF_CHECKS: &[Check<Viewer>] = checks![a_game_can_turn_the_list_and_the_bookmarks_off];

pub fn build_turned_off(app: &mut App, _: &Folder) {
    app.add_plugins((ViewerPlugin::new(viewer::args([], &[])).bookmarks(false).demo_list(false), OverviewPlugin));
}

/// Makes a folder with one demo, which is named after it.
fn folder_with_demo(folder: &Folder, name: &str) -> PathBuf {
    fs::create_dir(folder.path(name)).unwrap();
    folder.write(&format!("{name}/{name}.reel"), fs::read(golden::path("plain.reel")).unwrap());
    folder.path(name)
}

pub fn build_named(app: &mut App, folder: &Folder) {
    let args = viewer::args([folder_with_demo(folder, "named").display().to_string()], &[]);
    app.add_plugins((ViewerPlugin::new(args).with_demo_folder(folder_with_demo(folder, "games")), OverviewPlugin));
}

pub fn build_in_game(app: &mut App, folder: &Folder) {
    let plugin = ViewerPlugin::in_game().with_args(viewer::args([], &[]));
    app.add_plugins(plugin.with_demo_folder(folder_with_demo(folder, "games")));
    app.world_mut().spawn(Camera2d);
}

/// Starts the viewer with no demo named, in a host's folder.
pub fn build(app: &mut App, folder: &Folder) {
    for name in ["replays/matches", "replays/clips"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    Parts::plain().save(&folder.path("replays/matches"));
    let header = Header::new("fixture", "harbour", TickRate::hz(20)).with_player("1", "Zoë");
    folder.record("replays/matches/z.reel", header, |recorder| {
        (FIRST..FIRST + 1800).for_each(|tick| recorder.advance(tick, |_| {}));
    });
    let mut client = Client::new("fixture");
    client.wait(5).log("hello");
    folder.write("replays/mine.reel", client.finish());
    folder.write("replays/clips/clip.reel", fs::read(golden::path("clip.reel")).unwrap());
    folder.write("replays/appeal.zip", fs::read(golden::path("../v2/export/zipped-again.zip")).unwrap());
    folder.write("replays/broken.reel", "not a demo at all, but long enough to be one");
    folder.write("replays/mine.reel.bookmarks", "");
    // A zip with no entries, and so no export.
    folder.write("replays/other.zip", [&b"PK\x05\x06"[..], &[0; 18]].concat());
    env::set_current_dir(folder.path("replays")).unwrap();
    viewer::add_overview(app, []);
}

#[track_caller]
fn until_listed(viewer: &Viewer, status: &str) -> Seen {
    viewer.until(&format!("the list says {status:?}"), |seen| {
        seen.text("list status") == status && seen.shows("demo row")
    })
}

fn the_current_folder_is_listed_filtered_and_returned_to(viewer: &Viewer) {
    let seen = until_listed(viewer, "5 demos and 1 unreadable file, newest first. Times are UTC.");
    let rows: Vec<&str> = seen.all("demo row").map(|row| &*row.text).collect();
    assert!(rows.len() == 6 && !seen.shows("message heading"), "{rows:#?}");
    assert!(rows[..5].is_sorted_by(|a, b| a[..16] >= b[..16]), "{rows:#?}");
    assert!(rows[5].starts_with("broken.reel") && rows[5].ends_with("Unreadable"), "{rows:#?}");
    for (name, fact) in [
        ("matches/z.reel", "|harbour|fixture|Zoë|matches/z.reel|1:30|Finished"),
        ("matches/match.reel", " parts|"),
        ("mine.reel", "|Client's own recording|"),
        ("clips/clip.reel", "|Clip"),
        ("appeal.zip", "|Export"),
        ("appeal.zip", " · Redacted"),
    ] {
        assert!(rows.iter().any(|row| row.contains(name) && row.contains(fact)), "{name}: {rows:#?}");
    }

    viewer.keys(&spell("zoe harb"));
    until_listed(viewer, "1 of 5 demos and 1 unreadable file.");
    let seen = viewer.keys("Return");
    assert_eq!((seen.text("title"), seen.is_playing(), seen.shows("demo list")), ("z.reel", true, false));

    let seen = viewer.keys("Right o");
    assert_eq!((seen.text("list filter"), seen.is_playing()), ("zoe harb|", false));
    let seen = viewer.keys("Escape Escape");
    assert_eq!((seen.tick(), seen.is_playing(), seen.shows("demo list")), (FIRST + 100, true, false));

    viewer.click("ListDemos");
    assert!(viewer.keys("question").shows("help sheet"));
    viewer.keys("Escape");
    viewer.until("the filter has the keys again", |seen| seen.typing);
    viewer.keys("End Return");
    viewer.until_text("message heading", "Cannot open broken.reel");

    let mut running = GrowingFile::create(&viewer.folder.path("replays/running.reel"), &viewer.folder.plain().bytes());
    running.grow_to(50);
    viewer.keys(&format!("o {}", spell("runn")));
    viewer.until_text("demo row", "|LIVE");
    viewer.click("demo row");
    assert_eq!(viewer.until("it plays live", |seen| seen.shows("GoLive")).text("title"), "running.reel");
}

fn a_long_list_scrolls_and_a_folder_without_demos_says_so(viewer: &Viewer) {
    fs::create_dir_all(viewer.folder.path("many/a/b/c/d")).unwrap();
    for number in 0..300 {
        fs::copy(golden::path("plain.reel"), viewer.folder.path(&format!("many/{number:03}.reel"))).unwrap();
    }
    viewer.drop_file(&viewer.folder.path("many"));
    let cut = "The list may be incomplete: folders more than 3 deep are not searched.";
    let seen = until_listed(viewer, &format!("300 demos, newest first. Times are UTC. {cut}"));
    let first = seen.text("demo row");
    assert!(seen.all("demo row").count() < 12);
    let until_moved = || viewer.until("the rows have moved", |now| now.text("demo row") != first);
    let until_back = || viewer.until("the rows are back", |now| now.text("demo row") == first);

    viewer.input(&format!("{} click --delay 0 5", move_to(seen.rect("demos").center())));
    until_moved();
    viewer.click_at(seen.rect("demos bar").min + 4.0);
    until_back();
    viewer.keys("Next Next");
    until_moved();
    viewer.keys("Home");
    until_back();

    viewer.drop_file(&viewer.folder.path("many/a/b/c"));
    let seen = viewer.until_text("message", "There are no demos in");
    assert_eq!(
        (seen.text("message heading"), seen.shows("demo list"), seen.typing),
        ("Drop a demo here", false, false)
    );
}

fn the_demo_behind_the_list_plays_on_after_other_folders(viewer: &Viewer) {
    viewer.drop_file(&viewer.folder.plain().path);
    for name in ["first", "second"] {
        viewer.drop_file(&folder_with_demo(&viewer.folder, name));
        assert!(!viewer.until_text("demo row", &format!("{name}.reel")).is_playing());
    }
    assert!(viewer.keys("Escape").is_playing());

    fs::create_dir_all(viewer.folder.path("none/here")).unwrap();
    viewer.drop_file(&viewer.folder.path("none"));
    viewer.until_text("toast", "There are no demos in");
    viewer.until("it plays on", Seen::is_playing);
}

fn a_folder_on_the_command_line_is_listed_and_not_the_games(viewer: &Viewer) {
    until_listed(viewer, "1 demo, newest first. Times are UTC.");
    assert_eq!(viewer.keys("Return").text("title"), "named.reel");
}

fn a_games_folder_is_listed_when_the_game_asks(viewer: &Viewer) {
    assert!(!viewer.keys("o").shows("viewer"));
    viewer.ask(|world| world.trigger(ViewerAction::ListDemos));
    until_listed(viewer, "1 demo, newest first. Times are UTC.");
    assert_eq!(viewer.keys("Return").text("title"), "games.reel");
    assert!(viewer.keys("o").shows("demo list"));
}

fn a_game_can_turn_the_list_and_the_bookmarks_off(viewer: &Viewer) {
    viewer.open_plain();
    let seen = viewer.keys("n o question");
    assert!(!seen.typing && !seen.shows("Bookmarks") && !seen.shows("ListDemos"));
    let keys = seen.text("help sheet");
    assert!(keys.contains("Search") && !keys.contains("Bookmarks") && !keys.contains("demos"), "{keys}");
    assert!(viewer.drop_file(&viewer.folder.path("")).text("message heading").starts_with("Cannot open"));
}

fn a_game_has_no_list_until_it_asks_for_one(viewer: &Viewer) {
    let folder = viewer.folder.path("saved");
    fs::create_dir(&folder).unwrap();
    viewer.folder.write("saved/one.reel", viewer.folder.plain().bytes());
    viewer.ask(|world| world.trigger(ViewerAction::ListDemos));
    assert!(!viewer.drop_file(&folder).shows("viewer"));
    viewer.open_plain();
    let seen = viewer.keys("o");
    assert!(!seen.shows("demo list") && !seen.shows("ListDemos"));
    viewer.click("CloseDemo");

    let ask_for_list = || {
        let folder = folder.clone();
        viewer.ask(|world| world.trigger(OpenDemo::new(folder)));
        until_listed(viewer, "1 demo, newest first. Times are UTC.")
    };
    assert!(ask_for_list().typing);
    viewer.keys("Escape");
    viewer.until("the game is back", |seen| !seen.shows("viewer") && !seen.typing);
    ask_for_list();
    assert_eq!(viewer.click("demo row").text("title"), "one.reel");
    assert!(viewer.keys("o").shows("demo list"));
    viewer.click("CloseDemo");
    viewer.until("the game is back", |seen| !seen.shows("viewer") && !seen.typing);
}
