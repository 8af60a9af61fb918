//! A host's subfolder that is a link to another disk.
#![cfg(unix)]

use std::{fs, os::unix::fs::symlink};

use crate::{folder_commands::three_matches, support::Folder};

fn move_behind_link(folder: &Folder, subfolder: &str, target: &str) {
    let (link, target) = (folder.path(&format!("replays/{subfolder}")), folder.path(target));
    fs::create_dir_all(target.parent().unwrap()).unwrap();
    fs::rename(&link, &target).and_then(|()| symlink(&target, &link)).unwrap();
}

#[test]
fn verify_and_find_take_each_demo_once() {
    for target in ["big/matches", "replays/moved"] {
        let (folder, demos) = three_matches();
        move_behind_link(&folder, "matches", target);
        move_behind_link(&folder, "ledgers", "other/ledgers");
        symlink(folder.path("replays"), folder.path("replays/matches/clips")).unwrap();
        folder.run("verify replays").exits(0).prints("4 files: 4 whole").prints(&demos[0]);
        assert_eq!(folder.run("find replays --json").quiet().out.lines().count(), 3);

        let path = format!("replays/{}", demos[1]);
        let mut bytes = folder.read(&path);
        bytes[50_000] ^= 1;
        folder.write(&path, bytes);
        folder.run("verify replays").exits(1);
    }
}

#[test]
fn a_link_to_a_disk_that_is_gone_is_an_error() {
    let (folder, _) = three_matches();
    move_behind_link(&folder, "clips", "big/clips");
    fs::remove_dir(folder.path("big/clips")).unwrap();
    folder.run("verify replays").exits(2).prints("replays/clips");
    #[cfg(feature = "remote")]
    assert_ne!(folder.run("push replays archive").complains("replays/clips").code, Some(0));
}

#[cfg(feature = "remote")]
#[test]
fn push_holds_the_demos_and_uploads_them() {
    for target in ["big/demos", "big/matches"] {
        let (folder, _) = three_matches();
        move_behind_link(&folder, "matches", target);
        fs::create_dir(folder.path("archive")).unwrap();
        folder.write("archive/matches", "in the way");
        assert_ne!(folder.run("push replays archive").code, Some(0));
        let list = folder.run("list --json").json();
        assert!(list["demos"].as_array().unwrap().iter().all(|demo| demo["holds"][0].is_string()), "{list}");

        fs::remove_file(folder.path("archive/matches")).unwrap();
        folder.run("push replays archive").exits(0);
        folder.run("verify archive/matches").exits(0).prints("3 files: 3 whole");
        assert_eq!(folder.run("list --json").json()["held_bytes"], 0);
    }
}
