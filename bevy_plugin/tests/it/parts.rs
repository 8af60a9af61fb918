//! Playback of a match in several parts.

use bevy_tickreel::prelude::*;
use tickreel_suite::parts::Parts;

use crate::apps::{seen, send, settle, unhurried, viewer};

#[test]
fn open_takes_the_match_and_open_file_only_the_file() {
    let (played, folder) = (Parts::plain(), tempfile::tempdir().unwrap());
    played.save(folder.path());
    let mut app = viewer(unhurried());
    let path = folder.path().join("match.reel");
    for (open, whole) in [(PlaybackCommand::Open(path.clone()), true), (PlaybackCommand::OpenFile(path), false)] {
        send(&mut app, open);
        send(&mut app, PlaybackCommand::Seek(2999));
        settle(&mut app);
        let (tick, state) = seen(&app);
        assert_eq!((tick == 2999, state), (whole, played.truth[&tick]));
    }
}
