//! A viewer's bookmarks lie beside the demos, and must upset no command.

use std::fs;

use tickreel_suite::golden;

use crate::{folder_commands::three_matches, host::NO_FLOOR, support::Folder};

/// Puts a bookmarks file beside a demo, with the hidden files that a viewer leaves if it is killed while it saves.
pub fn bookmark(folder: &Folder, demo: &str) {
    let text = fs::read(golden::path("../v2/bookmarks/plain.reel.bookmarks")).unwrap();
    let (parent, name) = demo.rsplit_once('/').unwrap();
    folder.write(&format!("{demo}.bookmarks"), &text);
    folder.write(&format!("{parent}/.{name}.bookmarks.new"), &text);
    folder.write(&format!("{parent}/.{name}.bookmarks.lock"), "");
}

#[test]
fn checking_and_searching_a_hosts_folder_give_the_same_answers() {
    let (folder, demos) = three_matches();
    let answers = || {
        let commands = ["verify replays --public-key key.pub --json", "find replays --json", "verify replays/matches"];
        (commands.map(|command| folder.run(command).quiet().out), folder.run("list --json").json()["demos"].clone())
    };
    let before = answers();
    demos.iter().for_each(|demo| bookmark(&folder, &format!("replays/{demo}")));
    assert_eq!(answers(), before);
    folder.run("verify replays --routine --public-key key.pub").quiet().prints("replays: healthy");
    let file = format!("replays/{}.bookmarks", demos[0]);
    folder.run(&format!("verify replays/{} --evidence {file}", demos[0])).exits(2).complains("not tickreel evidence");
}

#[test]
fn retention_deletes_the_demo_and_leaves_the_notes_where_a_search_finds_them() {
    let (folder, demos) = three_matches();
    let demo = format!("replays/{}", demos[0]);
    bookmark(&folder, &demo);
    folder.run(&format!("prune --replay-keep-days 2.5 --replay-key-file key {NO_FLOOR}")).quiet();
    assert!(!folder.path(&demo).exists() && folder.path(&format!("{demo}.bookmarks")).exists());
    folder.run("verify replays --routine --public-key key.pub").quiet().prints("replays: healthy");
    folder.run("find replays --player Ada --anywhere").exits(0).prints(&format!("{}.bookmarks", demos[0]));
}

#[cfg(feature = "remote")]
#[test]
fn push_does_not_upload_them() {
    let (folder, demos) = three_matches();
    bookmark(&folder, &format!("replays/{}", demos[0]));
    folder.run("push replays archive").exits(0);
    folder.run("verify archive/matches").exits(0).prints("3 files: 3 whole");
    let uploaded = tickreel_files::walk(&folder.path("archive"), |path| path.to_string_lossy().contains("bookmarks"));
    assert!(uploaded.is_empty(), "{uploaded:?}");
}
