//! The viewer that comes and goes inside a game.

use bevy::{
    prelude::*,
    window::{CursorGrabMode, CursorOptions, WindowMode},
};
use bevy_tickreel::{adapter::warn_once, prelude::*};
use bevy_tickreel_viewer::{OpenDemo, ViewerAction, ViewerStage};

use crate::{
    Check, checks,
    demos::FIRST,
    game::{FIELD, click_slowly},
    probe::Seen,
    viewer::{SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    it_is_absent_until_a_demo_opens_and_after_it_closes,
    a_failure_is_shown_until_it_is_dismissed,
    a_dropped_file_of_the_games_own_is_left_alone,
    a_bad_address_does_not_cover_the_open_demo,
    the_cursor_is_freed_and_given_back,
    warnings_are_shown_until_they_are_dismissed,
];

#[track_caller]
fn until_absent(viewer: &Viewer) -> Seen {
    let whole = Rect::from_corners(Vec2::ZERO, SIZE.as_vec2());
    let seen = viewer.until("the viewer has left", |seen| !seen.shows("viewer") && seen.stage == whole);
    // An errand's queries see the viewer's entities too.
    let counts = viewer.ask(|world| {
        let nodes = world.query_filtered::<(), (With<Node>, Without<ViewerStage>)>().iter(world).count();
        (nodes, world.query::<&Camera>().iter(world).count())
    });
    assert_eq!((counts, seen.tick, seen.pointer_is_free), ((2, 1), None, true));
    seen
}

fn window_mode(viewer: &Viewer) -> WindowMode {
    viewer.ask(|world| world.query::<&Window>().single(world).unwrap().mode)
}

// This is the first check of its app, since those after it find the default key bindings, which have no Q.
fn it_is_absent_until_a_demo_opens_and_after_it_closes(viewer: &Viewer) {
    let before = viewer.keys("f h question");
    until_absent(viewer);
    assert_eq!(window_mode(viewer), WindowMode::Windowed);
    let top_bar = Rect::new(300.0, 10.0, 310.0, 20.0);
    assert!(viewer.picture(top_bar).iter().all(|pixel| *pixel == FIELD));
    assert_eq!(click_slowly(viewer, before.rect("score")), ["score"]);

    let path = viewer.folder.plain().path.clone();
    viewer.ask(|world| PlaybackCommand::Open(path).apply(world));
    let seen = viewer.until("the controls show", |seen| seen.shows("timeline"));
    assert!(seen.shows("CloseDemo") && !seen.shows("help sheet"), "the earlier keys were the game's");
    assert!(viewer.picture(top_bar).iter().all(|pixel| *pixel != FIELD));
    viewer.keys("space");
    assert!(viewer.ask(|world| world.resource::<Time<Virtual>>().is_paused()));
    assert_eq!(viewer.click("StepForward").tick(), FIRST + 1);
    viewer.keys("q");
    assert_eq!(until_absent(viewer).rect("score"), before.rect("score"));

    // Evidence is handled as if it had been dropped.
    let evidence = viewer.folder.evidence_of(viewer.folder.plain());
    viewer.ask(|world| world.trigger(OpenDemo::new(evidence)));
    viewer.until_text("badge label", "matches the evidence");
    viewer.until("the channels are listed again", |seen| seen.shows("channel events"));
    viewer.click("CloseDemo");
    until_absent(viewer);
}

fn a_failure_is_shown_until_it_is_dismissed(viewer: &Viewer) {
    viewer.drop_file(&viewer.folder.path("missing.reel"));
    let seen = viewer.until_text("message heading", "Cannot open missing.reel");
    assert!(!seen.shows("title") && !viewer.keys("question").shows("help sheet"));
    viewer.keys("Escape");
    until_absent(viewer);

    viewer.ask(|world| world.trigger(OpenDemo::new("nonsense://demo")));
    viewer.until_text("message heading", "Cannot open");
    viewer.click("CloseDemo");
    until_absent(viewer);
}

fn a_dropped_file_of_the_games_own_is_left_alone(viewer: &Viewer) {
    for name in ["skin.png", "level.json"] {
        let path = viewer.folder.path(name);
        std::fs::write(&path, "{}").unwrap();
        assert!(!viewer.drop_file(&path).shows("viewer"), "{name}");
    }
    viewer.open_plain();
    viewer.drop_file(&viewer.folder.path("level.json"));
    viewer.until_text("toast", "Cannot use level.json");
}

fn a_bad_address_does_not_cover_the_open_demo(viewer: &Viewer) {
    viewer.open_plain();
    // It names no host, so it is refused before any connection.
    viewer.ask(|world| world.trigger(OpenDemo::new("http://")));
    let seen = viewer.until_text("toast", "Cannot open that address");
    assert!(seen.tick() == FIRST && !seen.shows("message heading"));
}

fn the_cursor_is_freed_and_given_back(viewer: &Viewer) {
    const FREE: (bool, CursorGrabMode) = (true, CursorGrabMode::None);
    let set = |(visible, grab_mode): (bool, CursorGrabMode)| {
        viewer.ask(move |world| {
            let mut cursor = world.query::<&mut CursorOptions>().single_mut(world).unwrap();
            *cursor = CursorOptions { visible, grab_mode, ..default() };
        });
    };
    let now = || {
        viewer.ask(|world| world.query::<&CursorOptions>().single(world).map(|it| (it.visible, it.grab_mode)).unwrap())
    };
    let grabbed = (false, CursorGrabMode::Confined);
    set(grabbed);
    viewer.open_plain();
    assert_eq!(now(), FREE);
    viewer.keys("h");
    assert_eq!(now(), grabbed);
    viewer.keys("h");
    set(grabbed);
    assert_eq!(now(), FREE, "a game may grab the cursor in every frame");
    viewer.ask(|world| world.trigger(ViewerAction::CloseDemo));
    assert_eq!(now(), grabbed);

    viewer.open_plain();
    set(FREE);
    viewer.ask(|world| world.trigger(ViewerAction::CloseDemo));
    assert_eq!(now(), FREE, "the game has let go of the cursor meanwhile");
}

fn warnings_are_shown_until_they_are_dismissed(viewer: &Viewer) {
    viewer.ask(|world| warn_once(world, "about the live game"));
    until_absent(viewer);
    let before = viewer.open_plain();
    assert!(!before.shows("warnings"));
    viewer.ask(|world| ["first", "second", "third", "fourth", "fifth"].map(|text| warn_once(world, text)));
    let seen = viewer.until("the stage has made room", |seen| seen.stage.min.y > before.stage.min.y);
    assert_eq!(seen.text("warnings"), "first\nsecond\nthird\nThe program's log has 2 more.");
    assert!(!viewer.click("dismiss warnings").shows("warnings"));

    let unknown = viewer.folder.path("types.reel");
    crate::aside::record_unknown_type(&unknown);
    viewer.drop_file(&unknown);
    viewer.until_text("warnings", "The replay leaves out health");
}
