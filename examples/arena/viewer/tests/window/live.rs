//! A running match, from a file and from a server.

use std::sync::OnceLock;

use bevy::prelude::*;
use bevy_tickreel::player::{Demo, PlaybackStatus};
use tickreel_remote::Server;
use tickreel_suite::growing::GrowingFile;

use crate::{
    Check,
    badge::verdict,
    checks,
    demos::{FIRST, Folder, HZ, LAST},
    viewer::{Viewer, add_overview},
};

pub const CHECKS: &[Check<Viewer>] = checks![a_running_match_has_a_live_button_until_it_ends];
pub const URL_CHECKS: &[Check<Viewer>] = checks![a_url_plays_and_is_downloaded_only_when_asked_to_check];

fn last_tick(bytes: &[u8]) -> u64 {
    *Demo::from_source(bytes.to_vec()).unwrap().ticks().unwrap().end()
}

fn a_running_match_has_a_live_button_until_it_ends(viewer: &Viewer) {
    let path = viewer.folder.path("running.reel");
    let mut file = GrowingFile::create(&path, &viewer.folder.plain().bytes());
    let end = last_tick(file.grow_to(30));
    let seen = viewer.drop_file(&path);
    assert!(seen.shows("GoLive") && (end - 2 * HZ..end).contains(&seen.tick()));
    assert_eq!(verdict(viewer), "Live · checked when it ends");
    let is_red = || {
        let part = viewer.look().rect("GoLive").inflate(-4.0);
        let [red, green, _] = viewer.picture(part)[0];
        red > green.saturating_mul(2)
    };
    assert!(is_red() && viewer.pass(5000).status == Some(PlaybackStatus::Waiting));

    assert_eq!(viewer.keys("Home").tick(), FIRST);
    let total = viewer.look().text("total").to_owned();
    let end = last_tick(file.grow_to(70));
    viewer.until("the timeline is longer", |seen| seen.text("total") != total);
    assert!(!is_red() && (end - 2 * HZ..end).contains(&viewer.click("GoLive").tick()));
    let newest = format!("line {}", (viewer.look().tick() - FIRST) / HZ);
    viewer.until("the log has the new lines", |seen| seen.all("log text").any(|line| line.text == newest));

    file.grow_to(100);
    viewer.until("it has ended", |seen| !seen.shows("GoLive") && !seen.text("badge label").starts_with("Live"));
    assert_eq!((verdict(viewer), viewer.keys("End").tick()), ("Whole · not authenticated".into(), LAST));
    viewer.until_text("viewer", "2401 records");
    viewer.until("the facts are the last ones", |seen| seen.all("fact").any(|fact| fact.text == "Sealed"));
}

pub fn build(app: &mut App, folder: &Folder) {
    static SERVER: OnceLock<Server> = OnceLock::new();
    folder.plain();
    let server =
        SERVER.get_or_init(|| Server::builder(folder.path("")).listen(([127, 0, 0, 1], 0).into()).start().unwrap());
    add_overview(app, [format!("http://{}/demos/plain.reel", server.address()), "--paused".into()]);
}

fn a_url_plays_and_is_downloaded_only_when_asked_to_check(viewer: &Viewer) {
    let seen = viewer.until("the start has been surveyed", |seen| seen.shows("channel chat") && seen.shows("log row"));
    assert_eq!((seen.text("title"), seen.tick()), ("plain.reel", FIRST));
    assert_eq!(verdict(viewer), "Not checked · click to check");
    assert!(!seen.text("viewer").contains("2401 records"));
    viewer.go_to(LAST);
    viewer.until("the log has the last line", |seen| seen.all("log text").any(|line| line.text == "line 120"));
    viewer.click("ToggleIntegrity");
    viewer.until_text("badge label", "Whole · not authenticated");
}
