//! Dropping files on the window, good and bad.

use crate::{
    Check,
    badge::{forget_checks, verdict},
    checks,
    demos::{FIRST, header, name_of},
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_bad_file_is_explained_and_the_next_one_plays,
    evidence_opens_the_demo_beside_it,
    a_broken_key_leaves_the_demo_playing,
    a_new_demo_starts_afresh,
];

fn a_bad_file_is_explained_and_the_next_one_plays(viewer: &Viewer) {
    let folder = &viewer.folder;
    // Nothing to act on yet, which must do no harm.
    let idle = viewer.keys("space Right Next g slash a b c i");
    assert_eq!((idle.text("message heading"), idle.typing, idle.shows("timeline")), ("Drop a demo here", false, false));
    std::fs::create_dir(folder.path("folder")).unwrap();
    for path in [
        folder.write("notes.txt", "not a demo at all, but long enough to be one"),
        folder.write("nothing.reel", ""),
        folder.write("stub.reel", &folder.plain().bytes()[..20]),
        folder.path("missing.reel"),
        folder.path("folder"),
    ] {
        let seen = viewer.drop_file(&path);
        assert_eq!(seen.text("message heading"), format!("Cannot open {}", name_of(&path)));
        assert!(seen.text("message").contains("Drop another demo") && seen.tick.is_none(), "{}", seen.text("message"));
    }
    viewer.drop_file(&folder.record("empty.reel", header(), |_| {}).path);
    let empty = viewer.keys("space End a b slash");
    assert_eq!((empty.text("message heading"), empty.typing), ("This demo is empty", false));

    let good = viewer.drop_file(&folder.plain().path);
    assert_eq!((good.tick(), good.is_playing(), good.shows("message heading")), (FIRST, true, false));
    assert_eq!(good.text("title"), "plain.reel");
    assert!(["fixture", "flatland", "Somebody"].iter().all(|fact| good.all("fact").any(|node| node.text == *fact)));
}

fn evidence_opens_the_demo_beside_it(viewer: &Viewer) {
    assert_eq!(viewer.drop_file(&viewer.folder.public_key()).text("message heading"), "Public key loaded");
    let seen = viewer.drop_file(&viewer.folder.evidence_of(viewer.folder.plain()));
    assert_eq!((seen.text("title"), seen.tick()), ("plain.reel", FIRST));
    assert_eq!(verdict(viewer), "Whole · matches the evidence and public key");
    forget_checks(viewer);
}

fn a_broken_key_leaves_the_demo_playing(viewer: &Viewer) {
    let folder = &viewer.folder;
    viewer.open_plain();
    let secret = folder.key.to_file_text();
    for path in [folder.write("broken.json", "{"), folder.write("server.key", &secret)] {
        let seen = viewer.drop_file(&path);
        assert!(seen.text("toast").starts_with(&format!("Cannot use {}", name_of(&path))), "{}", seen.text("toast"));
        assert!(seen.tick == Some(FIRST) && !seen.text("viewer").contains(secret.trim().rsplit(':').next().unwrap()));
    }
    assert_eq!(verdict(viewer), "Whole · not authenticated");
}

fn a_new_demo_starts_afresh(viewer: &Viewer) {
    viewer.open_plain();
    viewer.click("no channels");
    assert!(viewer.keys("Up a Right b slash z").typing);
    let bad = viewer.drop_file(&viewer.folder.path("missing.reel"));
    assert!(!bad.typing, "keys must not go into a field that is no longer there");
    let seen = viewer.open_plain();
    assert_eq!((seen.speed, seen.looped.clone(), seen.text("log text")), (1.0, None, "line 0"));
}
