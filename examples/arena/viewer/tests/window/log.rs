//! The channel toggles and the log.

use bevy::{prelude::*, window::Ime};
use bevy_tickreel::recorder::ChannelSpec;

use crate::{
    Check, checks,
    demos::{FIRST, HZ, KILLS, NEEDLES},
    probe::{Heard, Seen},
    viewer::{Viewer, move_to, spell},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    toggles_choose_what_plays_and_what_is_listed,
    it_lists_what_is_around_the_playhead,
    a_search_finds_lines_and_a_click_goes_there,
    a_search_takes_composed_and_pasted_text,
    the_wheel_scrolls_away_from_the_playhead,
];

fn lists(seen: &Seen, line: &str) -> bool {
    seen.all("log text").any(|node| node.text == line)
}

#[track_caller]
fn until_listed(viewer: &Viewer, line: &str) -> Seen {
    viewer.until(&format!("the log has {line:?}"), |seen| lists(seen, line))
}

/// The channels that play in the next second.
fn playing(viewer: &Viewer) -> Vec<String> {
    viewer.ask(|world| world.resource_mut::<Heard>().channels.clear());
    viewer.pass(1000);
    let mut names = viewer.ask(|world| world.resource::<Heard>().channels.clone());
    names.sort();
    names
}

fn toggles_choose_what_plays_and_what_is_listed(viewer: &Viewer) {
    viewer.open_plain();
    viewer.keys("space");
    assert_eq!(playing(viewer), ["chat", "world"]);
    viewer.click("channel chat");
    assert_eq!(playing(viewer), ["world"]);
    assert!(!lists(&until_listed(viewer, "victim: 1403"), "line 2"));
    viewer.click("no channels");
    assert!(playing(viewer).is_empty());
    assert_eq!(viewer.click("channel chat").tick(), FIRST + 3 * HZ);
    assert_eq!(playing(viewer), ["chat"]);
    assert!(viewer.click("all channels").is_playing());
    assert_eq!(playing(viewer), ["chat", "world"]);
    until_listed(viewer, "line 5");
}

fn it_lists_what_is_around_the_playhead(viewer: &Viewer) {
    assert!(lists(&viewer.open_plain(), "line 0"));
    viewer.go_to(KILLS[1]);
    let seen = until_listed(viewer, "victim: 2007");
    assert!(["line 50", "fell on 2007", "line 51"].iter().all(|line| lists(&seen, line)) && !lists(&seen, "line 0"));
    viewer.click("bytes");
    viewer.until("bytes show as size and hex", |seen| {
        let wanted = |text: &str| text.starts_with("8 bytes") && text.replace(' ', "").ends_with("000007d7");
        seen.all("log text").any(|node| wanted(&node.text))
    });
}

fn a_search_finds_lines_and_a_click_goes_there(viewer: &Viewer) {
    viewer.open_plain();
    let typed = viewer.keys(&format!("slash {}", spell("a nEEdle")));
    assert_eq!((typed.text("Search text"), typed.tick(), typed.is_playing()), ("a nEEdle|", FIRST, false));
    let found = viewer.until_text("log status", "2 matches");
    let rows: Vec<_> = found.all("log row").collect();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row.text.rsplit(' ').next().unwrap().parse::<u64>().unwrap())),
        NEEDLES
    );
    let jumped = viewer.click_at(rows[1].rect.center());
    assert_eq!((jumped.tick(), jumped.typing), (NEEDLES[1], false));

    assert!(viewer.click("Search field").typing);
    viewer.keys("z");
    assert!(!viewer.until_text("log status", "No match").shows("log row"));
    assert!(!viewer.keys("Escape").typing);
    until_listed(viewer, "line 105");
}

fn a_search_takes_composed_and_pasted_text(viewer: &Viewer) {
    let demo = viewer.folder.record_usual("greek.reel", |recorder, tick| {
        if tick == 3000 {
            let chat = recorder.channel(ChannelSpec::text("chat")).unwrap();
            recorder.record(chat, "ΓΕΙΑ 你好");
        }
    });
    viewer.open(&demo.path);
    viewer.keys("c slash");
    viewer.ask(|world| world.write_message(Ime::Commit { window: Entity::PLACEHOLDER, value: "γεια 你".into() }));
    assert!(lists(&viewer.until_text("log status", "1 match"), "ΓΕΙΑ 你好"));
    assert_eq!(viewer.keys("ctrl+BackSpace ctrl+v Return").text("Search text"), demo.hash());
}

fn the_wheel_scrolls_away_from_the_playhead(viewer: &Viewer) {
    viewer.open_plain();
    viewer.go_to(FIRST + 70 * HZ);
    let top = |seen: &Seen| seen.text("log text").trim_start_matches("line ").parse::<u64>().unwrap();
    let seen = until_listed(viewer, "line 70");
    let wheel =
        |button| viewer.input(&format!("{} click --repeat 2 --delay 0 {button}", move_to(seen.rect("log").center())));
    let up = wheel(4);
    assert!(top(&up) < top(&seen) && up.tick == seen.tick);
    assert_eq!(top(&viewer.keys("Right")), top(&up), "it stays where it was put");
    assert_eq!(top(&wheel(5)), top(&seen));
    assert_eq!(top(&viewer.click("follow")), top(&seen) + 5);

    let up = wheel(4);
    let jumped = viewer.click("log row");
    assert_eq!((jumped.tick(), jumped.shows("follow")), (FIRST + top(&up) * HZ, false));
}
