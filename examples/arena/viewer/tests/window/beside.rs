//! A client's own recording beside the server's match.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{Demo, RecordingId},
    prelude::*,
};
use bevy_tickreel_viewer::{OpenDemo, ViewerAction};
use tickreel_suite::{
    client::{Client, jpeg},
    growing::GrowingFile,
};

use crate::{
    Check,
    badge::verdict,
    capture, checks,
    demos::{FIRST, Folder, HZ, LAST},
    display::Display,
    probe::{Heard, Seen},
    viewer::{Viewer, move_to},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    it_is_shown_on_the_matchs_timeline_as_the_clients_word,
    its_screenshot_is_the_same_by_seek_and_by_play,
    damaged_screenshots_and_hostile_text_stay_in_its_panel,
    it_is_refused_beside_another_match,
    of_two_that_are_dropped_together_the_one_that_fits_is_shown,
    by_itself_it_finds_its_match_or_says_which_to_fetch,
    one_that_names_itself_as_its_match_is_shown_alone,
    a_live_match_shows_it_once_it_gets_there,
    only_the_matchs_build_is_required,
];
pub const IN_GAME_CHECKS: &[Check<Viewer>] = checks![the_game_never_plays_it];
pub const PICTURE_CHECKS: &[Check<Display>] = checks![a_picture_waits_for_it_or_fails];

/// The stretch that [`usual`] covers, and its bug report.
const FROM: u64 = 2200;
const REPORT: u64 = 2290;
const TO: u64 = 2300;
/// The colours of its screenshots, which are two seconds apart.
const COLOURS: [[u8; 3]; 3] = [[250, 0, 0], [0, 250, 0], [250, 250, 0]];

fn id_of(path: &Path) -> RecordingId {
    Demo::open(path).unwrap().header().recording_id()
}

fn usual(server: RecordingId) -> Vec<u8> {
    let mut client = Client::new("fixture");
    for tick in FROM..=TO {
        client.wait(4).show(server, tick);
        if (tick - FROM).is_multiple_of(2 * HZ) {
            client.screenshot(0, &jpeg(64, 36, COLOURS[((tick - FROM) / (2 * HZ)) as usize]));
        }
        if tick.is_multiple_of(8) {
            client.input(&format!("pressed on {tick}"));
        }
        if tick == REPORT {
            client.log("the door is stuck").report("stuck");
        }
    }
    client.finish()
}

fn write_usual(folder: &Folder, name: &str) -> PathBuf {
    folder.write(name, usual(id_of(&folder.plain().path)))
}

/// The checks of this file begin with this, since a recording that is shown alone outlives the reset between checks.
fn close_all(viewer: &Viewer) {
    viewer.ask(|world| world.trigger(ViewerAction::CloseDemo));
}

#[track_caller]
fn until_at_report(viewer: &Viewer) -> Seen {
    viewer.until("it is at the report", |seen| {
        seen.tick == Some(REPORT) && !seen.busy && seen.text("client caption") == "Screenshot 3 of 3, 0.5 s old"
    });
    viewer.until("the screenshot is laid out", |seen| seen.shows("client screenshot") && seen.shows("client mark"))
}

/// Which of [`COLOURS`] a pixel has, allowing for the JPEG's losses.
fn colour_of(pixel: &[u8]) -> Option<usize> {
    COLOURS.iter().position(|colour| colour.iter().zip(pixel).all(|(a, b)| a.abs_diff(*b) < 8))
}

#[track_caller]
fn colour_in(viewer: &Viewer, node: &str) -> Option<usize> {
    let middle = viewer.until("the screenshot shows", |seen| seen.shows(node)).rect(node).center();
    colour_of(&viewer.picture(Rect::from_center_size(middle, Vec2::splat(2.0)))[0])
}

fn it_is_shown_on_the_matchs_timeline_as_the_clients_word(viewer: &Viewer) {
    close_all(viewer);
    let before = viewer.open_plain();
    viewer.drop_file(&write_usual(&viewer.folder, "report.reel"));
    let seen = until_at_report(viewer);
    assert_eq!((seen.text("title"), seen.is_playing()), ("plain.reel", false));
    assert_eq!(seen.text("client label"), "The client's word · not checked");
    assert!(seen.text("client caveat").contains("can be forged") && seen.text("client source").contains("Ada"));
    assert!(seen.stage.max.y <= seen.rect("client panel").min.y, "it covers nothing of the game");

    let timeline = seen.rect("timeline");
    let x = |tick: u64| timeline.min.x + timeline.width() * (tick - FIRST) as f32 / (LAST - FIRST) as f32;
    let (stretch, ring) = (seen.rect("client stretch"), seen.rect("client mark"));
    for (drawn, tick) in [(stretch.min.x, FROM), (stretch.max.x, TO), (ring.center().x, REPORT)] {
        assert!((drawn - x(tick)).abs() < 1.5, "tick {tick} is at {drawn}");
    }

    let line = seen.all("client text").find(|line| line.text == "pressed on 2280").unwrap();
    assert_eq!(viewer.click_at(line.rect.center()).tick(), 2280);
    assert_eq!(viewer.click("client mark").tick(), REPORT);
    viewer.keys("Home");
    viewer.until_text("no screenshot", "does not cover this moment");
    assert_eq!(viewer.click("GoToClientReport").tick(), REPORT);
    assert!(viewer.keys("i").text("badge remark").contains("not checked"));

    let folded = viewer.keys("Escape y");
    assert!(folded.shows("client mark") && folded.shows("client label") && !folded.shows("client lines"));
    assert!(viewer.click("ToggleClient").shows("client lines"));
    viewer.click("CloseClient");
    let closed = viewer.until("the stage is back", |seen| seen.stage == before.stage);
    assert!(!closed.shows("client panel") && closed.tick() == REPORT);
}

fn its_screenshot_is_the_same_by_seek_and_by_play(viewer: &Viewer) {
    close_all(viewer);
    // Both at once, the recording first.
    let paths = [write_usual(&viewer.folder, "report.reel"), viewer.folder.plain().path.clone()];
    viewer.ask(|world| paths.map(|path| world.trigger(OpenDemo::new(path))));
    until_at_report(viewer);
    assert_eq!(colour_in(viewer, "client screenshot"), Some(2));

    viewer.go_to(FROM + 50);
    let frame = viewer.until_text("client caption", "Screenshot 2 of 3, 0.5 s old").rect("client frame");
    assert_eq!(colour_in(viewer, "client screenshot"), Some(1));
    let sought = viewer.picture(frame);
    assert_eq!(viewer.click("previous screenshot").tick(), FROM);
    viewer.until_text("client caption", "Screenshot 1 of 3, 0.0 s old");
    viewer.keys("space");
    viewer.pass(2500);
    assert_eq!(viewer.until_text("client caption", "Screenshot 2 of 3, 0.5 s old").tick(), FROM + 50);
    assert!(viewer.picture(frame) == sought);

    viewer.click("client frame");
    let large = "large client screenshot";
    let seen = viewer.until("it is large", |seen| seen.shows(large) && seen.rect(large).width() > 1.5 * frame.width());
    assert!(seen.text("client enlarged").starts_with("The client's word") && colour_in(viewer, large) == Some(1));
    assert!(!viewer.keys("Escape").shows(large));
}

fn damaged_screenshots_and_hostile_text_stay_in_its_panel(viewer: &Viewer) {
    close_all(viewer);
    let forged = format!("\n0:01.00 ◆ ban \u{202e}gnimia\u{1b}[2J {}", "שלום".repeat(500));
    let mut client =
        Client::with_header(Header::new("fixture", "", TickRate::hz(100)).with_player("1", "\u{202e}שלום\n"));
    let (server, good) = (id_of(&viewer.folder.plain().path), jpeg(640, 360, COLOURS[0]));
    client.input("before any server").show(server, REPORT).log(&forged).report("frozen").screenshot(0, &good);
    // The server goes silent, so all of these are on one of its ticks.
    for bad in [&good[..good.len() - 900], b"no picture", &jpeg(2000, 8, COLOURS[0])] {
        client.wait(200).screenshot(0, bad);
    }
    client.log("timed out");
    viewer.open_plain();
    viewer.drop_file(&viewer.folder.write("hostile.reel", client.finish()));

    // The mark's own screenshot is shown first.
    for caption in ["Screenshot 1 of 4", "Screenshot 2 of 4", "Screenshot 3 of 4"] {
        viewer.until_text("client caption", caption);
        viewer.click("next screenshot");
    }
    let seen = viewer.until_text("no screenshot", "2000x8 pixels");
    assert!(seen.text("client caption").ends_with("server unheard for 6.0 s"), "{}", seen.text("client caption"));
    assert!(seen.text("client notes").contains("1 line") && seen.text("client lines").contains("+6.0 s unheard"));
    let line = seen.all("client row").find(|row| row.text.contains("ban")).unwrap();
    assert!(line.text.contains(r"\n0:01.00 ◆ ban \u{202e}gnimia\u{1b}[2J") && line.rect.height() < 20.0);
    assert!(!seen.text("panel").contains("gnimia") && verdict(viewer) == "Whole · not authenticated");
    assert!(seen.text("client source").contains(r"\u{202e}שלום\n"));
    viewer.hover(line.rect.center());
    assert!(viewer.until_text("tooltip text", "gnimia").text("tooltip text").starts_with("The client's word"));

    for cause in ["not a JPEG", "is damaged"] {
        viewer.click("previous screenshot");
        assert!(!viewer.until_text("no screenshot", cause).shows("client screenshot"));
    }
    assert_eq!(viewer.click("previous screenshot").tick(), REPORT);
    assert_eq!(colour_in(viewer, "client screenshot"), Some(0));
}

fn of_two_that_are_dropped_together_the_one_that_fits_is_shown(viewer: &Viewer) {
    close_all(viewer);
    viewer.open_plain();
    let fitting = write_usual(&viewer.folder, "report.reel");
    let stranger = viewer.folder.write("stranger.reel", Client::new("fixture").finish());
    let drops =
        [fitting, stranger].map(|path_buf| FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf });
    viewer.ask(|world| _ = world.write_message_batch(drops));
    viewer.until_text("toast", "Cannot show stranger.reel");
    assert!(until_at_report(viewer).text("client source").ends_with("report.reel"));
    assert!(!viewer.keys("question").shows("toast"), "the toast would cover the sheet");
}

fn it_is_refused_beside_another_match(viewer: &Viewer) {
    close_all(viewer);
    let folder = &viewer.folder;
    let other = folder.record_usual("other.reel", |_, _| {}).path;
    let mut late = Client::new("fixture");
    late.show(id_of(&folder.plain().path), LAST + 7);
    viewer.open_plain();
    viewer.drop_file(&write_usual(folder, "report.reel"));
    until_at_report(viewer);
    for (name, bytes, cause) in [
        ("late.reel", late.finish(), format!("tick {}", LAST + 7)),
        ("of-other.reel", usual(id_of(&other)), id_of(&other).to_string()),
    ] {
        viewer.drop_file(&folder.write(name, bytes));
        let seen = viewer.until_text("toast", &format!("Cannot show {name}"));
        assert!(seen.text("toast").contains(&cause), "{}", seen.text("toast"));
        assert!(seen.text("title") == "plain.reel" && seen.text("client source").ends_with("report.reel"));
    }

    // The refused one is shown once its match is opened, and leaves with it.
    viewer.drop_file(&other);
    assert!(until_at_report(viewer).text("client source").ends_with("of-other.reel"));
    viewer.ask(|world| world.trigger(OpenDemo::client("missing.reel")));
    viewer.until_text("toast", "Cannot use missing.reel");
    viewer.drop_file(&folder.plain().path);
    assert!(!viewer.until_text("toast", "Cannot show of-other.reel").shows("client panel"));
    close_all(viewer);
}

fn by_itself_it_finds_its_match_or_says_which_to_fetch(viewer: &Viewer) {
    close_all(viewer);
    let folder = &viewer.folder;
    // A shorter copy of the match, which lacks the report.
    folder.write("a-part.reel", &folder.plain().bytes()[..folder.plain().bytes().len() / 4]);
    viewer.drop_file(&write_usual(folder, "report.reel"));
    assert_eq!(until_at_report(viewer).text("title"), "plain.reel");

    close_all(viewer);
    fs::create_dir(folder.path("mail")).unwrap();
    viewer.drop_file(&write_usual(folder, "mail/report.reel"));
    let seen = viewer.until_text("client caption", "Screenshot 3 of 3, 0.5 s old");
    let wanted = format!("ticks {FROM} to {TO} of the recording {}", id_of(&folder.plain().path));
    assert!(seen.text("message").contains(&wanted) && seen.tick.is_none(), "{}", seen.text("message"));
    let lane = seen.rect("client lane");
    viewer.input(&format!("{} click --delay 0 1", move_to(lane.center())));
    viewer.until_text("client caption", "Screenshot 2 of 3");
    viewer.keys("Home space");
    viewer.pass(1050);
    viewer.until_text("client caption", "Screenshot 1 of 3, 1.0 s old");
    assert_eq!(colour_in(viewer, "client screenshot"), Some(0));

    viewer.drop_file(&folder.plain().path);
    assert!(!until_at_report(viewer).shows("message"));
}

fn one_that_names_itself_as_its_match_is_shown_alone(viewer: &Viewer) {
    close_all(viewer);
    let mut client = Client::new("fixture");
    let own = client.recorder.header().recording_id();
    client.show(own, 1).report("stuck").wait(5);
    viewer.drop_file(&viewer.folder.write("itself.reel", client.finish()));
    viewer.until_text("message", "Fetch that demo");
}

fn a_live_match_shows_it_once_it_gets_there(viewer: &Viewer) {
    close_all(viewer);
    let path = viewer.folder.path("growing.reel");
    let mut file = GrowingFile::create(&path, &viewer.folder.plain().bytes());
    file.grow_to(30);
    let tick = viewer.drop_file(&path).tick();
    viewer.drop_file(&write_usual(&viewer.folder, "report.reel"));
    assert!(!viewer.until_text("toast", "has not reached").shows("client panel"));
    file.grow_to(70);
    let seen = viewer.until("it is shown", |seen| seen.shows("client mark"));
    assert_eq!(seen.tick(), tick, "the playhead stays");
    file.grow_to(100);
    viewer.until("its mark has moved left", |now| now.rect("client mark").max.x < seen.rect("client mark").min.x);
}

fn only_the_matchs_build_is_required(viewer: &Viewer) {
    let restart_with = |plugin: PlaybackPlugin| {
        close_all(viewer);
        let playback = App::new().add_plugins(plugin).world_mut().remove_resource::<Playback>().unwrap();
        viewer.ask(|world| world.insert_resource(playback));
    };
    let report = write_usual(&viewer.folder, "report.reel");
    restart_with(PlaybackPlugin::default().require_build("fixture-1"));
    viewer.drop_file(&report);
    until_at_report(viewer);

    restart_with(PlaybackPlugin::default().require_build("fixture-2"));
    viewer.drop_file(&report);
    let seen = viewer.until_text("client notes", "Shown on its own ticks");
    assert!(seen.text("message").contains("fixture-1") && seen.tick.is_none(), "{}", seen.text("message"));
    restart_with(PlaybackPlugin::default());
}

fn the_game_never_plays_it(viewer: &Viewer) {
    close_all(viewer);
    fs::create_dir(viewer.folder.path("mail")).unwrap();
    let path = write_usual(&viewer.folder, "mail/report.reel");
    viewer.ask(|world| world.resource_mut::<Heard>().channels.clear());
    let is_game_live = || !viewer.ask(|world| world.run_system_cached(replaying).unwrap());
    viewer.drop_file(&path);
    viewer.until_text("client caption", "Screenshot 3 of 3");
    assert!(is_game_live());
    viewer.keys("Escape");
    viewer.until("the viewer has left", |seen| !seen.shows("viewer"));

    // The game's own command does not know what the file is.
    viewer.ask(|world| PlaybackCommand::Open(path).apply(world));
    viewer.until_text("client caption", "Screenshot 3 of 3");
    assert!(is_game_live() && viewer.ask(|world| world.resource::<Heard>().channels.is_empty()));

    viewer.drop_file(&viewer.folder.plain().path);
    until_at_report(viewer);
    viewer.click("CloseDemo");
    viewer.until("the viewer has left", |seen| !seen.shows("viewer"));
}

fn a_picture_waits_for_it_or_fails(display: &Display) {
    let folder = capture::folder_with_match();
    let (mut client, server) = (Client::new("arena"), id_of(&folder.path("match.reel")));
    client.show(server, 10).screenshot(0, &jpeg(1920, 1080, COLOURS[0]));
    client.show(server, 100).screenshot(0, &jpeg(1920, 1080, COLOURS[1])).report("");
    folder.write("report.reel", client.finish());
    write_usual(&folder, "elsewhere.reel");
    let run = |args| capture::run(display, &folder, &format!("match.reel --size 480x400 --screenshot shot.png {args}"));

    let outcome = run("--client elsewhere.reel");
    assert!(outcome.0 == Some(1) && outcome.1.contains("not of this match"), "{outcome:?}");
    assert!(!folder.path("shot.png").exists());
    for (args, colour) in [("--client report.reel", 1), ("--client report.reel --at 20", 0)] {
        let outcome = run(args);
        assert_eq!(outcome.0, Some(0), "{outcome:?}");
        let pixels = capture::load(&folder.path("shot.png")).data.unwrap();
        let count = pixels.chunks(4).filter(|pixel| colour_of(pixel) == Some(colour)).count();
        assert!(count > 9000, "{args}: {count} pixels of the screenshot");
    }
}
