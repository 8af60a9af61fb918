//! A match that is still being recorded.

use std::time::Duration;

use bevy_tickreel::{player::PlaybackStatus, prelude::*};
use tickreel_suite::{game::Match, growing::GrowingFile, wait_until};

use crate::apps::{frame, seen, send, settle, take_log, unhurried, viewer};

#[test]
fn an_open_file_is_followed_to_its_seal_without_a_reset() {
    let (played, folder) = (Match::plain(1000), tempfile::tempdir().unwrap());
    let mut file = GrowingFile::create(&folder.path().join("match.reel"), &played.bytes);
    file.grow_to(50);
    let mut app = viewer(unhurried());
    send(&mut app, PlaybackCommand::Open(folder.path().join("match.reel")));
    send(&mut app, PlaybackCommand::GoLive);
    settle(&mut app);
    assert!(seen(&app).0 > 400 && take_log(&mut app)[0] == "opened");
    let mut play_until = |status| {
        wait_until("it has played all that there is", || {
            frame(&mut app, Duration::from_secs(60));
            app.world().resource::<Playback>().player().unwrap().status() == status
        });
    };
    play_until(PlaybackStatus::Waiting);
    file.grow_to(100);
    play_until(PlaybackStatus::Finished);
    assert_eq!((seen(&app), take_log(&mut app)), ((999, played.truth[&999]), vec!["finished".into()]));
}
