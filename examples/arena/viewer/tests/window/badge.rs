//! The integrity badge says what was checked, and no more.

use bevy::prelude::*;
use bevy_tickreel::{player::PlaybackStatus, recorder::SecretKey};

use crate::{
    Check, checks,
    demos::{FIRST, HZ, LAST},
    forge::Pieces,
    timeline::on_track,
    viewer::{Viewer, output_of},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    dropped_evidence_and_keys_are_checked,
    an_unfinished_demo_plays_and_has_no_hash,
    a_gap_is_named_on_the_badge_and_the_timeline,
    a_withheld_part_is_named_and_shaded,
    damage_is_placed_and_the_rest_still_plays,
    the_hash_is_copied,
];

/// The badge, once a check that has begun is over.
#[track_caller]
pub fn verdict(viewer: &Viewer) -> String {
    let seen = viewer.until("the check is over", |seen| !seen.text("badge label").starts_with("Checking"));
    seen.text("badge label").into()
}

#[track_caller]
pub fn forget_checks(viewer: &Viewer) {
    viewer.keys("i");
    viewer.click("forget checks");
    viewer.keys("Escape");
}

fn dropped_evidence_and_keys_are_checked(viewer: &Viewer) {
    let folder = &viewer.folder;
    viewer.open_plain();
    assert_eq!(verdict(viewer), "Whole · not authenticated");
    let other_evidence = folder.evidence_of(&folder.record_usual("other.reel", |_, _| {}));
    let other_key = folder.write("other.pub", SecretKey::generate().unwrap().public_key().to_file_text());
    for (file, label) in [
        (other_evidence, "Does not match the evidence"),
        (folder.evidence_of(folder.plain()), "Whole · matches the evidence"),
        (other_key, "Does not match the public key"),
        (folder.public_key(), "Whole · matches the evidence and public key"),
    ] {
        assert_eq!(viewer.drop_file(&file).text("title"), "plain.reel");
        assert_eq!(verdict(viewer), label);
    }
    forget_checks(viewer);
    assert_eq!(verdict(viewer), "Whole · not authenticated");
}

fn an_unfinished_demo_plays_and_has_no_hash(viewer: &Viewer) {
    let bytes = viewer.folder.plain().bytes();
    viewer.open(&viewer.folder.write("cut.reel", &bytes[..bytes.len() / 2]));
    assert_eq!(verdict(viewer), "Unfinished · not authenticated");
    let seen = viewer.keys("End c i");
    assert!((FIRST + 30 * HZ..LAST).contains(&seen.tick()) && seen.status == Some(PlaybackStatus::Finished));
    assert!(seen.text("toast").contains("no final hash") && seen.shows("integrity sheet") && !seen.shows("final hash"));
}

fn a_gap_is_named_on_the_badge_and_the_timeline(viewer: &Viewer) {
    let demo = viewer.folder.record_usual("gap.reel", |recorder, tick| {
        if tick == FIRST + 60 * HZ {
            let world = recorder.channel("world").unwrap();
            recorder.record(world, vec![0; 200_000]);
        }
    });
    let seen = viewer.open(&demo.path);
    assert_eq!(verdict(viewer), "Has gaps · not authenticated");
    viewer.hover(on_track(&seen, FIRST + 60 * HZ));
    viewer.until_text("tooltip text", "Records lost");
    assert!(viewer.click("ToggleIntegrity").text("integrity sheet").contains("Records are lost at 1:00"));
}

fn a_withheld_part_is_named_and_shaded(viewer: &Viewer) {
    let seen = viewer.open_plain();
    let mut pieces = Pieces::of(&viewer.folder.plain().bytes());
    let [kept, withheld] = [4, 6].map(|nth| on_track(&seen, pieces.index[nth].first_tick + 2 * HZ));
    let track = || [kept, withheld].map(|point| viewer.picture(Rect::from_center_size(point, Vec2::splat(8.0))));
    let whole = track();

    pieces.withhold(6, true);
    viewer.open(&viewer.folder.write("copy.reel", pieces.sealed()));
    assert_eq!(verdict(viewer), "Excerpt · not authenticated");
    let copy = track();
    assert!(copy[0] == whole[0] && copy[1] != whole[1]);
    viewer.hover(withheld);
    viewer.until_text("tooltip text", "Withheld: everything");
}

fn damage_is_placed_and_the_rest_still_plays(viewer: &Viewer) {
    let mut bytes = viewer.folder.plain().bytes();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let seen = viewer.open(&viewer.folder.write("damaged.reel", bytes));
    let label = verdict(viewer);
    let (minutes, seconds) = label.strip_prefix("Damaged at ").and_then(|time| time.split_once(':')).expect(&label);
    let second = minutes.parse::<u64>().unwrap() * 60 + seconds.parse::<u64>().unwrap();
    assert!((45..75).contains(&second), "{label}");

    viewer.keys("space");
    let stopped = viewer.pass(120_000);
    assert!(stopped.text("message heading").starts_with("The demo is damaged at"), "{stopped:?}");
    assert!(stopped.tick() <= FIRST + (second + 1) * HZ && stopped.status == Some(PlaybackStatus::Failed));
    let beyond = viewer.click_at(on_track(&seen, 3200));
    assert!(!beyond.shows("message heading") && beyond.tick() > 3190);
    assert_eq!(viewer.pass(1000).tick(), beyond.tick() + HZ);
}

fn the_hash_is_copied(viewer: &Viewer) {
    let clipboard = || output_of("xclip", "-o -selection clipboard");
    viewer.open_plain();
    assert_eq!(viewer.keys("c").text("toast"), "Final hash copied");
    assert_eq!(clipboard(), viewer.folder.plain().hash());

    let second = viewer.folder.record_usual("second.reel", |_, _| {});
    viewer.open(&second.path);
    verdict(viewer);
    assert_eq!(viewer.click("ToggleIntegrity").text("final hash").replace('\n', ""), second.hash());
    assert!(viewer.click("CopyHash").shows("integrity sheet"));
    assert_eq!(clipboard(), second.hash());
}
