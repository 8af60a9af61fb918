//! What the command line starts a viewer with.

use bevy::{prelude::*, time::TimeUpdateStrategy};

use crate::{
    Check, checks,
    demos::{FIRST, Folder, HZ},
    viewer::{self, SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![it_starts_as_told_and_plays_by_the_real_clock];

pub fn build(app: &mut App, folder: &Folder) {
    let demo = folder.plain();
    let flags = [
        demo.path.display().to_string(),
        format!("--expect={}", demo.hash()),
        format!("--evidence={}", folder.evidence_of(demo).display()),
        format!("--public-key={}", folder.public_key().display()),
    ];
    viewer::add_overview(app, flags.into_iter().chain(["--at=0:30", "--speed=2", "--paused"].map(String::from)));
}

fn it_starts_as_told_and_plays_by_the_real_clock(viewer: &Viewer) {
    let seen = viewer.until_text("badge label", "Whole");
    assert_eq!(seen.text("badge label"), "Whole · matches the hash, evidence and public key");
    assert_eq!((seen.tick(), seen.speed, seen.is_playing()), (FIRST + 30 * HZ, 2.0, false));
    assert_eq!((seen.text("title"), seen.rect("viewer").size()), ("plain.reel", SIZE.as_vec2()));

    viewer.ask(|world| world.insert_resource(TimeUpdateStrategy::Automatic));
    assert_eq!(viewer.look().tick, seen.tick);
    viewer.keys("space");
    viewer.until("it has played on", |now| now.tick > seen.tick);

    // The place, the speed and the pause were for that file alone.
    viewer.reset();
    let next = viewer.drop_file(&viewer.folder.record_usual("next.reel", |_, _| {}).path);
    assert_eq!((next.tick(), next.speed, next.is_playing()), (FIRST, 1.0, true));
    viewer.until_text("badge label", "Does not match the hash or evidence");
}
