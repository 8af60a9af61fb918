//! Restoring into a folder that has files already.

use std::fs;

use super::KEYED;
use crate::support::Folder;

#[test]
fn a_second_run_finishes_the_first_and_undoes_nothing_that_was_done_since() {
    let folder = Folder::new();
    let [first, _, third] = folder.busy();
    folder.push_folder("a");
    folder.restore("b").quiet();
    // As a run leaves it that is killed in the middle of a demo.
    fs::rename(folder.path("b").join(&first), folder.path("b/matches/.tickreel-x.tmp")).unwrap();
    folder.restore("b").quiet().prints("1 file restored");
    folder.assert_same("a", "b");

    for args in ["release ban-1", "case close open-case", &format!("delete b/{third} --reason erasure {KEYED}")] {
        folder.run(&format!("{args} --dir b")).exits(0);
    }
    let before = folder.tree("b");
    folder.restore("b").quiet().prints("0 files restored");
    assert!(folder.tree("b") == before);
}

#[test]
fn a_later_run_brings_a_standby_copy_up_to_date() {
    let folder = Folder::new();
    let [first, ..] = folder.busy();
    folder.push_folder("a");
    folder.restore("b").quiet();
    folder.play("a", Some("ban-3"), "");
    folder.run("case close open-case --dir a").exits(0);
    folder.push_folder("a");
    folder.restore("b").quiet();
    folder.assert_same("a", "b");

    folder.run(&format!("delete a/{first} --reason erasure --dir a {KEYED}")).exits(0);
    folder.push_folder("a");
    folder.restore("b").exits(0).complains(&format!("{first} has been deleted from the original, and is still here"));
}

#[test]
fn a_server_that_has_started_afresh_keeps_its_own_files() {
    let folder = Folder::new();
    folder.busy();
    folder.push_folder("a");
    folder.play("b", Some("ban-9"), "");
    let own = folder.tree("b");
    for _ in 0..2 {
        folder.restore("b").quiet();
        let now = folder.tree("b");
        assert!(own.iter().all(|(name, bytes)| now[name].starts_with(bytes)));
        assert_eq!(now.len(), own.len() + folder.tree("a").len() - 1);
    }
    assert_eq!(folder.hold_names("b"), ["ban-1", "ban-9", "final", "open-case"]);
    folder.run("case list --dir b").quiet().prints("ban-9").prints("open-case");
    folder.assert_verifies("b");

    folder.push_folder("b");
    folder.restore("c").exits(0);
    assert_eq!(folder.hold_names("c"), folder.hold_names("b"));
    assert_eq!(folder.read("c/journal.jsonl"), folder.read("b/journal.jsonl"));
    folder.assert_verifies("c");
}

#[test]
fn other_bytes_under_a_name_are_never_overwritten() {
    let folder = Folder::new();
    let demo = folder.play("a", None, "");
    folder.push_folder("a");
    fs::create_dir_all(folder.path("b/matches")).unwrap();
    folder.write(&format!("b/{demo}"), "mine");
    folder.restore("b").exits(1).complains("never overwritten");
    assert_eq!(folder.read(&format!("b/{demo}")), b"mine");

    folder.restore("c").quiet();
    folder.play("c", None, "");
    folder.play("a", None, "");
    folder.push_folder("a");
    let before = folder.tree("c");
    folder.restore("c").exits(1).complains("gone on differently");
    assert!(folder.tree("c") == before);
}

#[test]
fn a_wrong_url_makes_no_folder() {
    let folder = Folder::new();
    folder.play("a", None, "");
    folder.run("push a archive/eu").quiet();
    for (args, cause) in [
        ("none b", "cannot read this folder"),
        ("s3:/demos b", "s3://"),
        ("http://127.0.0.1:1/demos b", "s3:// or file://"),
        ("a b", "the URL that `push` was given"),
        ("archive b", "add one of these to the URL: eu/"),
        ("archive/eu b --server us", "the archive has main-"),
        ("archive/eu archive/eu/b", "inside"),
        ("archive/eu archive", "inside"),
    ] {
        folder.run(&format!("restore {args}")).exits(2).complains(cause);
        assert!(!folder.path("b").exists() && !folder.path("archive/eu/b").exists(), "{args}");
    }
}

#[test]
fn the_archives_end_of_a_ban_does_not_end_another_of_the_same_name() {
    let folder = Folder::new();
    folder.play("a", Some("ban-1"), "");
    folder.run("release ban-1 --dir a").exits(0);
    folder.push_folder("a");
    folder.play("b", Some("ban-1"), "");
    let standing = folder.clip("b", "ban-1");
    for _ in 0..2 {
        folder.restore("b").quiet();
        assert_eq!(folder.hold_names("b"), ["ban-1"]);
        assert_eq!(folder.open_demos("b", "ban-1"), [&*standing]);
    }
    folder.run("release ban-1 --dir b").exits(0);
    folder.restore("b").quiet();
    assert!(folder.hold_names("b").is_empty() && folder.open_demos("b", "ban-1").is_empty());
}
