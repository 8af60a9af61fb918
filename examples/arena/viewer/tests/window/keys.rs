//! Going to a place, the help sheet, hiding the controls, and bindings.

use bevy::{prelude::*, window::WindowMode};
use bevy_tickreel_viewer::{ViewerAction, ViewerKeys};

use crate::{
    Check, checks,
    demos::{FIRST, HZ, LAST},
    viewer::{SIZE, Viewer, spell},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    go_to_takes_a_tick_or_a_time,
    go_to_refuses_other_text_and_starts_empty,
    the_help_sheet_opens_and_closes,
    the_controls_and_the_panel_hide,
    full_screen_comes_and_goes,
    a_key_can_be_rebound,
    keys_with_control_or_alt_are_left_alone,
];

fn go_to_takes_a_tick_or_a_time(viewer: &Viewer) {
    viewer.open_plain();
    for (text, tick) in [("1842", 1842), ("1:30", FIRST + 90 * HZ), ("2.5s", FIRST + 50), ("99999", LAST)] {
        let seen = viewer.keys(&format!("g {} Return", spell(text)));
        assert_eq!((seen.tick(), seen.typing, seen.shows("GoTo field")), (tick, false, false), "{text}");
    }
    assert!(viewer.click("GoTo").typing);
    assert_eq!(viewer.keys("2 0 0 9 BackSpace 1 KP_Enter").tick(), 2001);
}

fn go_to_refuses_other_text_and_starts_empty(viewer: &Viewer) {
    viewer.open_plain();
    // Each of these letters is a shortcut outside the field.
    let refused = viewer.keys("g l k a h Return");
    assert_eq!((refused.tick(), refused.is_playing(), refused.text("GoTo text")), (FIRST, false, "lkah|"));
    assert!(refused.text("GoTo note").starts_with("Not a tick"), "{}", refused.text("GoTo note"));
    assert!(viewer.click("GoTo note").typing, "a click inside the card keeps it open");
    assert!(!viewer.click("title").typing);
    let again = viewer.click("GoTo");
    assert_eq!(again.text("GoTo text"), "|");
    assert!(again.text("GoTo note").starts_with("A tick"));
    let cancelled = viewer.keys("2 0 0 0 Escape");
    assert_eq!((cancelled.tick(), cancelled.typing), (FIRST, false));
}

fn the_help_sheet_opens_and_closes(viewer: &Viewer) {
    let seen = viewer.open_plain();
    assert!(viewer.keys("question").text("help sheet").contains("Play or pause|Space|K"));
    assert!(!viewer.keys("question").shows("help sheet"));
    assert!(viewer.click("ToggleHelp").shows("help sheet"));
    assert!(!viewer.keys("Escape").shows("help sheet"));
    viewer.keys("question");
    let closed = viewer.click_at(seen.rect("JumpForward").center());
    assert_eq!((closed.shows("help sheet"), closed.tick()), (false, FIRST), "the click closes it and does no more");

    viewer.keys("question");
    viewer.resize(UVec2::new(SIZE.x, 300));
    viewer.until_text("help title", "scroll for more");
    viewer.resize(SIZE);
}

fn the_controls_and_the_panel_hide(viewer: &Viewer) {
    let seen = viewer.open_plain();
    let hidden = viewer.keys("h");
    assert_eq!(hidden.stage.size(), SIZE.as_vec2());
    assert!(["timeline", "title", "panel"].iter().all(|name| seen.shows(name) && !hidden.shows(name)));
    assert_eq!(hidden.text("toast"), "Show the controls  (H)");
    viewer.pass(10_000);
    let later = viewer.keys("Right");
    assert_eq!((later.shows("toast"), later.tick()), (false, FIRST + 5 * HZ));
    assert_eq!(viewer.keys("h").stage, seen.stage);
    let escaped = viewer.keys("h Escape");
    assert_eq!((escaped.stage, escaped.shows("toast")), (seen.stage, false));

    let closed = viewer.keys("p");
    assert_eq!((closed.shows("panel"), closed.stage.width()), (false, SIZE.x as f32));
    assert!(viewer.click("TogglePanel").shows("panel"));
}

fn full_screen_comes_and_goes(viewer: &Viewer) {
    // Only what the window asks for: without a window manager nothing grants it.
    let is_full_after = |keys| {
        viewer.keys(keys);
        viewer.ask(|world| world.query::<&Window>().single(world).unwrap().mode != WindowMode::Windowed)
    };
    assert_eq!(["f", "f", "f", "Escape"].map(is_full_after), [true, false, true, false]);
}

fn a_key_can_be_rebound(viewer: &Viewer) {
    viewer.open_plain();
    viewer.ask(|world| {
        let mut keys = world.resource_mut::<ViewerKeys>();
        keys.unbind(ViewerAction::JumpForward);
        keys.bind('k', ViewerAction::JumpForward);
    });
    assert_eq!(viewer.keys("Right l").tick(), FIRST);
    let seen = viewer.keys("k K question");
    assert_eq!((seen.tick(), seen.is_playing()), (FIRST + 10 * HZ, false));
    assert!(seen.text("help sheet").contains("Forward 5 seconds|K|"), "{}", seen.text("help sheet"));
}

fn keys_with_control_or_alt_are_left_alone(viewer: &Viewer) {
    viewer.open_plain();
    assert_eq!(viewer.keys("ctrl+l alt+Right period").tick(), FIRST + 1);
}
