//! Archives that several servers have pushed to.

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
