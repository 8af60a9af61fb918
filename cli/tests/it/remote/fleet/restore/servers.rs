//! Archives that several servers have pushed to.

use super::KEYED;
use crate::support::Folder;

#[test]
fn servers_that_share_a_folder_come_back_together() {
    let folder = Folder::new();
    folder.play("a", Some("ban-1"), "--replay-server eu-2");
    folder.push_folder("a");
    folder.play("a", Some("ban-2"), "--replay-server eu-1");
    folder.run("release ban-1 --dir a").exits(0);
    folder.push_folder("a");
    for args in ["all", "named --server EU-2"] {
        folder.restore(args).quiet();
        folder.assert_same("a", args.split(' ').next().unwrap());
    }
}

#[test]
fn separate_folders_come_back_as_one_or_by_name() {
    let folder = Folder::new();
    let dirs = [("a", "main"), ("b", "main"), ("c", "us")];
    for (dir, server) in dirs {
        let demo = folder.play(dir, Some(&format!("ban-{dir}")), &format!("--replay-server {server}"));
        folder.run(&format!("case open case-{dir} --match {dir}/{demo} --at 20 --dir {dir}")).exits(0);
        folder.push_folder(dir);
    }
    let run = folder.restore("all").exits(0).complains("several folders");
    assert_eq!(folder.hold_names("all"), ["ban-a", "ban-b", "ban-c", "case-a", "case-b", "case-c"]);
    folder.assert_verifies("all");
    // Neither `main` may be carried on by a server that could be the other.
    assert!(!folder.path("all/ledgers/server-main.ledger").exists());

    let names = run.err.trim().rsplit("one of ").next().unwrap().split(", ");
    let mut found = Vec::new();
    for name in names {
        folder.restore(&format!("{name} --server {name}")).quiet();
        found.extend(dirs.iter().map(|(dir, _)| *dir).filter(|dir| folder.tree(dir) == folder.tree(name)));
    }
    found.sort_unstable();
    assert_eq!(found, ["a", "b", "c"]);
}

#[test]
fn a_folder_below_the_pushed_one_is_restored() {
    let folder = Folder::new();
    folder.play("srv/game/replays", Some("ban-1"), "");
    folder.push_folder("srv");
    folder.restore("b").quiet();
    folder.assert_same("srv/game/replays", "b");
}

#[test]
fn a_case_that_is_open_in_one_of_several_folders_stays_open() {
    for (open, closed) in [("a", "b"), ("b", "a")] {
        let folder = Folder::new();
        for dir in ["a", "b"] {
            folder.play(dir, Some("ban-1"), &format!("--replay-server {dir}"));
            folder.push_folder(dir);
        }
        folder.restore("standby").exits(0);
        folder.run(&format!("release ban-1 --dir {closed}")).exits(0);
        folder.push_folder(closed);
        for dir in ["standby", "new"] {
            folder.restore(dir).exits(0);
            assert_eq!(folder.hold_names(dir), ["ban-1"], "{dir}");
            assert_eq!(folder.open_demos(dir, "ban-1"), [folder.clip(open, "ban-1")], "{dir}");
        }
    }
}

#[test]
fn a_demo_that_was_deleted_under_another_servers_name_stays_out() {
    let folder = Folder::new();
    let [deleted, _] = [(); 2].map(|()| folder.play("a", None, "--replay-server eu-1"));
    folder.play("other", None, "--replay-server us");
    folder.push_folder("other");
    folder.push_folder("a");
    // This folder has no journal to say that the two ledgers belong together.
    folder.run(&format!("delete a/{deleted} --reason erasure --dir a {KEYED}")).exits(0);
    folder.push_folder("a");
    folder.restore("b --server eu-1").quiet().prints(&format!("left out {deleted}"));
    folder.assert_same("a", "b");
}
