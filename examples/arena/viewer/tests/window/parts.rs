//! An always-on server's recording: several parts, activity, and a map that changes.

use std::fs;

use bevy_tickreel::recorder::ChannelSpec;
use tickreel_suite::{golden, parts::Parts};

use crate::{Check, badge::verdict, checks, demos::FIRST, viewer::Viewer};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_match_plays_to_its_end_and_a_missing_part_shows,
    an_export_plays_and_does_not_vouch_for_itself,
    the_log_reads_activity_and_the_map_follows_the_playhead
];

fn a_match_plays_to_its_end_and_a_missing_part_shows(viewer: &Viewer) {
    let folder = viewer.folder.path("parts");
    fs::create_dir(&folder).unwrap();
    Parts::plain().save(&folder);
    viewer.open(&folder.join("match.reel"));
    assert_eq!(verdict(viewer), "Whole · not authenticated");
    assert_eq!(viewer.keys("End").tick(), 2999);

    fs::remove_file(folder.join("match.part3.reel")).unwrap();
    viewer.open(&folder.join("match.reel"));
    assert_eq!(verdict(viewer), "Next part missing · not authenticated");
}

fn an_export_plays_and_does_not_vouch_for_itself(viewer: &Viewer) {
    viewer.drop_file(&golden::path("../v2/export/zipped-again.zip"));
    viewer.until("the export plays", |seen| seen.is_playing());
    viewer.keys("End");
    let verdict = verdict(viewer);
    assert!(verdict.contains("not authenticated"), "{verdict}");
}

fn the_log_reads_activity_and_the_map_follows_the_playhead(viewer: &Viewer) {
    let recorded = viewer.folder.record_usual("activity.reel", |recorder, tick| {
        if tick == FIRST + 10 {
            let talk = recorder.channel(ChannelSpec::json("talk").with_schema("tickreel.chat/1")).unwrap();
            recorder.record(talk, r#"{"id":"7","name":"Ada L","text":"a,b","cancelled":true}"#);
            let map = recorder.channel(ChannelSpec::text("map")).unwrap();
            recorder.record(map, "harbour");
        }
    });
    let shows = |name, text: &str| viewer.until(text, |seen| seen.all(name).any(|node| node.text == text));
    viewer.open(&recorded.path);
    shows("log text", r#"[cancelled] "Ada L": a,b"#);
    shows("fact", "flatland");
    viewer.go_to(FIRST + 10);
    shows("fact", "harbour");
}
