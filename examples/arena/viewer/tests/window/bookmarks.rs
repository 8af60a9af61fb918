//! The user's bookmarks, and their file beside the demo.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::{prelude::*, window::WindowCloseRequested};
use bevy_tickreel::{player::Demo, prelude::*, recorder::Mark};
use bevy_tickreel_viewer::{OpenDemo, ViewerKeys};
use tickreel_remote::Server;
use tickreel_suite::{golden, parts::Parts, wait_until};

use crate::{
    Check,
    capture::{folder_with_match, load, run},
    checks,
    demos::FIRST,
    display::Display,
    probe::Seen,
    viewer::{Viewer, spell},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_note_is_added_edited_deleted_and_jumped_to,
    a_flag_is_not_a_mark_whatever_they_say,
    parts_and_exports_have_a_file_and_shared_ones_are_merged,
    what_cannot_be_saved_is_refused_before_the_typing,
    // This one ends the app.
    a_note_is_saved_when_its_demo_or_the_window_closes,
];

pub const SCRIPT_CHECKS: &[Check<Display>] = checks![a_screenshot_has_the_bookmarks];

fn text_of(demo: &Path) -> String {
    fs::read_to_string(demo.with_added_extension("bookmarks")).unwrap_or_default()
}

#[track_caller]
fn until_saved(demo: &Path, text: &str) {
    wait_until(&format!("{text} is saved"), || text_of(demo).contains(text));
}

#[track_caller]
fn until_notes(viewer: &Viewer, notes: &[&str]) -> Seen {
    viewer.until(&format!("the list has {notes:?}"), |seen| {
        seen.all("bookmark row").map(|row| row.text.split('|').nth(1).unwrap()).eq(notes.iter().copied())
    })
}

fn copy_of_plain(viewer: &Viewer, name: &str) -> PathBuf {
    viewer.folder.write(name, viewer.folder.plain().bytes())
}

fn a_note_is_added_edited_deleted_and_jumped_to(viewer: &Viewer) {
    let demo = copy_of_plain(viewer, "noted.reel");
    assert!(!viewer.open(&demo).shows("bookmark lane"));
    // Each of these letters is a shortcut outside the field.
    let seen = viewer.keys(&format!("Right n {} Left Left a Return n x Escape", spell("flk")));
    assert_eq!((seen.tick(), seen.typing, seen.is_playing()), (FIRST + 100, false, false));
    until_saved(&demo, r#"{"tick": 1100, "note": "falk"}"#);

    viewer.ask(|world| world.resource_mut::<bevy::clipboard::Clipboard>().set_text("two\r\nlines").unwrap());
    viewer.keys("Right");
    viewer.click("Bookmarks");
    assert_eq!(viewer.keys("ctrl+v").text("bookmark note"), "two lines|");
    viewer.click("save bookmark");
    assert_eq!(viewer.keys("Home n Down Down Return").tick(), FIRST + 200);

    viewer.keys("n Down F2 e Return");
    until_notes(viewer, &["falke", "two lines"]);
    viewer.click("delete bookmark");
    until_notes(viewer, &["two lines"]);
    wait_until("it is deleted", || !text_of(&demo).contains("falk"));
    viewer.keys("ctrl+z");
    until_notes(viewer, &["falke", "two lines"]);
    until_saved(&demo, "falke");

    // As another viewer or an editor would.
    fs::write(demo.with_added_extension("bookmarks"), text_of(&demo).replace("two lines", "theirs")).unwrap();
    until_notes(viewer, &["falke", "theirs"]);
    let seen = viewer.click("bookmark row");
    assert_eq!((seen.tick(), seen.shows("bookmark card")), (FIRST + 100, false));

    viewer.ask(|world| world.resource_mut::<ViewerKeys>().describe("N, O", "Night vision and the map"));
    assert!(!viewer.keys("n o").typing, "the game's own keys win");
}

fn a_screenshot_has_the_bookmarks(display: &Display) {
    let folder = folder_with_match();
    let shoot = || {
        let (code, complaints) = run(display, &folder, "match.reel --size 480x320 --screenshot shot.png");
        assert_eq!(code, Some(0), "{complaints}");
        load(&folder.path("shot.png")).data
    };
    let without = shoot();
    let id = Demo::open(folder.path("match.reel")).unwrap().header().recording_id();
    let file = format!(r#"{{"tickreel_bookmarks": 1, "recording_id": "{id}", "bookmarks": [{{"tick": 20}}]}}"#);
    folder.write("match.reel.bookmarks", file);
    assert!(shoot() != without);
}

fn a_flag_is_not_a_mark_whatever_they_say(viewer: &Viewer) {
    let demo = viewer.folder.record_usual("lookalike.reel", |recorder, tick| {
        if tick == 2200 {
            recorder.mark(&Mark::new("Your bookmark", "planted"));
        }
    });
    viewer.open(&demo.path);
    viewer.keys(&format!("g 1 6 0 0 Return n {} Return", spell("ban: aim")));
    assert_eq!(viewer.keys("Home Next Next").tick(), 2007, "the keys for marks pass it");
    let seen = viewer.until("the lane shows", |seen| seen.shows("bookmark lane"));
    let (timeline, lane) = (seen.rect("timeline"), seen.rect("bookmark lane"));
    assert!(lane.min.y >= timeline.max.y);
    let x = |share: f32| timeline.min.x + share * timeline.width();
    let has_white = |x: f32| {
        let pixels = viewer.picture(Rect::new(x - 2.0, lane.min.y, x + 2.0, lane.max.y));
        pixels.iter().any(|pixel| pixel.iter().all(|level| *level > 220))
    };
    assert_eq!([x(0.25), x(0.5)].map(has_white), [true, false]);

    assert_eq!(viewer.click_at(Vec2::new(x(0.25) + 3.0, lane.center().y)).tick(), 1600);
    viewer.until_text("tooltip text", "⚑ Your bookmark, not part of the demo\n“ban: aim”\n0:30.00");
    viewer.hover(Vec2::new(x(0.5), timeline.min.y + 6.0));
    viewer.until_text("tooltip text", "Recorded in the demo  ·  Your bookmark: planted");
}

fn parts_and_exports_have_a_file_and_shared_ones_are_merged(viewer: &Viewer) {
    let folder = viewer.folder.path("noted parts");
    fs::create_dir(&folder).unwrap();
    Parts::plain().save(&folder);
    viewer.open(&folder.join("match.reel"));
    viewer.keys("n a Return");
    until_saved(&folder.join("match.reel"), r#""a""#);
    let start = viewer.open(&folder.join("match.part2.reel")).tick();
    viewer.keys("Right n b Return n");
    assert!(until_notes(viewer, &["a", "b"]).text("bookmark row").starts_with("outside"));
    assert!(viewer.keys("Down Return Escape").tick() > start, "it does not jump to another moment instead");
    until_saved(&folder.join("match.reel"), r#""b""#);

    let zip = viewer.folder.write("noted.zip", fs::read(golden::path("../v2/export/export.zip")).unwrap());
    viewer.drop_file(&zip);
    viewer.until("the export plays", |seen| seen.is_playing());
    viewer.keys("n z Return");
    until_saved(&zip, r#""z""#);

    let shared = golden::path("../v2/bookmarks/plain.reel.bookmarks");
    let seen = viewer.drop_file(&shared);
    assert!(seen.text("toast").contains("another recording") && seen.text("title") == "noted.zip");
    let demo = viewer.folder.write("golden.reel", fs::read(golden::path("plain.reel")).unwrap());
    viewer.open(&demo);
    assert_eq!(viewer.drop_file(&shared).text("toast"), "Added 3 bookmarks from plain.reel.bookmarks");
    until_saved(&demo, r#""and again", "colour": [1.50, null]"#);
    viewer.ask(|world| PlaybackCommand::Close.apply(world));
    viewer.drop_file(&demo.with_added_extension("bookmarks"));
    assert_eq!(viewer.until("its flags show", |seen| seen.shows("bookmark lane")).text("title"), "golden.reel");
}

fn what_cannot_be_saved_is_refused_before_the_typing(viewer: &Viewer) {
    let is_refused = |cause| {
        viewer.keys("n");
        assert!(!viewer.until_text("bookmark keys", cause).shows("bookmark note"));
        let seen = viewer.keys("h l Return");
        assert!(seen.tick() == FIRST && seen.shows("timeline") && !seen.shows("bookmark lane") && !seen.typing);
    };
    let demo = copy_of_plain(viewer, "newer.reel");
    let newer = r#"{"tickreel_bookmarks": 2}"#;
    viewer.folder.write("newer.reel.bookmarks", newer);
    viewer.open(&demo);
    viewer.until_text("warnings", "newer.reel.bookmarks cannot be used");
    is_refused("version 2");
    assert_eq!(text_of(&demo), newer);

    let in_memory = Demo::from_source(viewer.folder.plain().bytes()).unwrap();
    viewer.ask(|world| PlaybackCommand::Load(in_memory).apply(world));
    is_refused("not opened from a file");

    let server = Server::builder(viewer.folder.path("")).listen(([127, 0, 0, 1], 0).into()).start().unwrap();
    let url = format!("http://{}/demos/plain.reel", server.address());
    viewer.ask(|world| world.trigger(OpenDemo::new(url)));
    viewer.until("it plays from the server", |seen| seen.is_playing() && seen.text("title") == "plain.reel");
    is_refused("at a URL");

    let folder = viewer.folder.path("read-only");
    fs::create_dir(&folder).unwrap();
    let (demo, usual) = (copy_of_plain(viewer, "read-only/a.reel"), folder.metadata().unwrap().permissions());
    let mut read_only = usual.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&folder, read_only).unwrap();
    viewer.open(&demo);
    is_refused("cannot be written to");
    fs::set_permissions(&folder, usual).unwrap();
}

fn a_note_is_saved_when_its_demo_or_the_window_closes(viewer: &Viewer) {
    let [first, second] = ["first.reel", "last.reel"].map(|name| copy_of_plain(viewer, name));
    viewer.open(&first);
    viewer.keys("n o n e");
    viewer.open(&second);
    until_saved(&first, r#""one""#);
    viewer.keys("n t w o");
    viewer.ask(|world| {
        let window = world.query_filtered::<Entity, With<Window>>().single(world).unwrap();
        world.write_message(WindowCloseRequested { window });
    });
    until_saved(&second, r#""two""#);
    assert!(!text_of(&second).contains(r#""one""#));
}
