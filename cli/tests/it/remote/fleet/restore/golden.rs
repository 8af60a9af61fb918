//! Archives that earlier releases wrote.

use std::{fs, path::Path};

use tickreel_files as files;
use tickreel_suite::golden;

use crate::support::Folder;

fn copy(from: &Path, to: &Path) {
    for file in files::walk(from, |_| true).into_iter().map(Result::unwrap) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).and_then(|()| fs::copy(file, target)).unwrap();
    }
}

/// A folder with the golden key, and a copy of a golden archive.
fn with_archive(archive: &str) -> Folder {
    let folder = Folder::new();
    copy(&golden::path(archive), &folder.path("archive"));
    fs::copy(golden::path("server.key"), folder.path("key")).unwrap();
    fs::copy(golden::path("server.key.pub"), folder.path("key.pub")).unwrap();
    folder
}

#[test]
fn from_an_archive_without_a_journal_all_evidence_comes_back_held() {
    let folder = with_archive("bucket");
    folder.restore("b").exits(0).complains("bans of 1 clip(s)").prints("3 files restored").prints("has expired");
    assert_eq!(folder.hold_names("b"), ["restored-ban-4711"]);
    folder.assert_verifies("b");
    let clip = folder.clip("b", "Ban-4711");
    let newer = folder.play("b", None, "");
    folder.prune_hard("b");
    assert!(folder.path("b").join(&clip).exists() && !folder.path("b").join(newer).exists());

    folder.run("release restored-ban-4711 --dir b").exits(0);
    folder.restore("b").quiet();
    assert_eq!(folder.hold_names("b"), [""; 0]);
}

#[test]
fn an_archive_that_was_begun_without_a_journal_has_the_old_holds_once_it_has_one() {
    for is_lifted in [false, true] {
        let folder = with_archive("bucket");
        copy(&golden::path("host"), &folder.path("a"));
        if is_lifted {
            // As the first release did it, without a journal.
            fs::remove_dir_all(folder.path("a/holds")).unwrap();
        }
        folder.play("a", Some("ban-2"), "");
        folder.push_folder("a");
        folder.restore("b").quiet();
        folder.assert_same("a", "b");
    }
}

#[test]
fn a_hold_on_a_match_is_archived_without_a_journal_too() {
    let folder = Folder::new();
    let demo = folder.play("a", None, "");
    folder.write(&format!("a/holds/{}@Cup Final", &demo["matches/".len()..]), "");
    folder.push_folder("a");
    folder.restore("b").quiet();
    assert_eq!(folder.hold_names("b"), ["cup%20final"]);
}

#[test]
fn the_golden_journal_and_holds_are_restored_and_pushed_to_as_they_were_made() {
    let folder = with_archive("../v2/archive/bucket");
    folder.restore("b").quiet();
    assert_eq!(folder.read("b/journal.jsonl"), fs::read(golden::path("../v2/archive/journal.jsonl")).unwrap());
    assert_eq!(folder.hold_names("b"), ["ban-2", "report%20#88"]);
    folder.assert_verifies("b");
    let objects = || files::walk(&folder.path("archive"), |_| true).len();
    let before = objects();
    folder.push_folder("b");
    assert_eq!(objects(), before);
}
