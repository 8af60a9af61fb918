//! Archives that lack something, or have been changed.

use std::{fs, path::Path};

use super::{KEYED, NOTE, line_of, play};
use crate::{host::Live, support::Folder};

fn flip_a_bit(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

/// A folder whose archive has `ban-1` in its first change, and `ban-2` and the case `report` in its second. Also gives
/// the first match, which `report` is about.
fn pushed_in_two_changes() -> (Folder, String) {
    let folder = Folder::new();
    let demo = folder.play("a", Some("ban-1"), "");
    folder.push_folder("a");
    folder.play("a", Some("ban-2"), "");
    folder.run(&format!("case open report --match a/{demo} --at 20 --dir a")).exits(0);
    folder.push_folder("a");
    (folder, demo)
}

#[test]
fn what_has_expired_is_named_and_counts_as_vanished_until_its_loss_is_accepted() {
    let folder = Folder::new();
    let [_, held, unheld] = folder.busy();
    folder.push_folder("a");
    for expired in [folder.object(&held), folder.object(&unheld)].into_iter().chain(folder.below("archive", "json")) {
        fs::remove_file(expired).unwrap();
    }
    let run = folder.restore("b").exits(3).prints("2 lost").complains("--accept-losses");
    run.complains(&format!("{held} (HELD by \"final\", \"open-case\") is lost"))
        .complains(&format!("{unheld} is lost"));
    let line = line_of(&folder.restore("b --json").exits(3), &held);
    assert!(line["outcome"] == "expired" && line["holds"][0] == "final" && line["was_pruned"] == false, "{line}");
    folder.run("verify b").exits(1).prints("vanished").prints(&held);
    // The journal has a copy of each evidence file.
    let clip = folder.clip("b", "ban-1");
    folder
        .run(&format!("verify b/{clip} --evidence b/{} --public-key key.pub", clip.replace(".reel", ".json")))
        .exits(0);
    assert_eq!(folder.below("b/cases", "json").len(), 2);

    folder.restore("b --accept-losses").exits(2).complains("needs its key_file");
    folder.restore(&format!("b --accept-losses --by ops {KEYED}")).exits(0);
    folder.run("verify b --public-key key.pub").exits(0).prints("by ops: the archive had no sound copy");
    folder.restore("b").quiet();
    folder.push_folder("b");
}

#[test]
fn a_demo_that_expires_after_it_was_pruned_is_reported_and_is_no_loss() {
    let folder = Folder::new();
    let pruned = folder.play("a", Some("ban-1"), "");
    folder.push_folder("a");
    folder.prune_hard("a");
    folder.push_folder("a");
    fs::remove_file(folder.object(&pruned)).unwrap();
    folder.restore("b").quiet().prints(&format!("{pruned} has expired"));
    folder.assert_verifies("b");
}

#[test]
fn a_changed_demo_or_evidence_file_is_left_out() {
    let folder = Folder::new();
    let [flipped, swapped, sound] = folder.busy();
    folder.push_folder("a");
    flip_a_bit(&folder.object(&flipped));
    fs::copy(folder.object(&sound), folder.object(&swapped)).unwrap();
    let [evidence, other] = ["ban-1", "ban-2"].map(|ban| folder.clip("a", ban).replace(".reel", ".json"));
    fs::copy(folder.object(&other), folder.object(&evidence)).unwrap();
    let run = folder.restore("b --json").exits(1).complains("HELD");
    for file in [&flipped, &swapped, &evidence] {
        assert!(line_of(&run, file)["outcome"] == "damaged" && !folder.tree("b").contains_key(file), "{file}");
    }
    assert_eq!(folder.tree("b").len() + 3, folder.tree("a").len());
}

#[test]
fn a_ledger_that_lacks_a_piece_is_reported_and_fails_verify() {
    let folder = Folder::new();
    for _ in 0..3 {
        folder.play("a", None, "");
        folder.push_folder("a");
    }
    for (piece, dir) in [(1, "middle"), (0, "first")] {
        fs::remove_file(&folder.below("archive", "lines")[piece]).unwrap();
        for _ in 0..2 {
            folder.restore(dir).exits(1).complains("ledgers/server-main.ledger: line");
        }
        assert_eq!((folder.below(dir, "reel").len(), folder.below(dir, "ledger").len()), (3, 1));
        folder.run(&format!("verify {dir}")).exits(1).prints("damaged at line");
    }
}

#[test]
fn if_a_change_is_lost_the_rest_is_kept_and_no_evidence_is_left_unheld() {
    for damage in [flip_a_bit, |path: &Path| fs::remove_file(path).unwrap()] {
        let (folder, demo) = pushed_in_two_changes();
        folder.run(&format!("case note ban-1 {NOTE} --dir a")).exits(0);
        folder.push_folder("a");
        damage(&folder.below("archive", "change")[1]);

        folder.restore("b").exits(1).complains("cases, notes and holds may be missing");
        let holds = folder.hold_names("b");
        assert!(holds.len() == 3 && holds[..2] == ["ban-1", "restored-ban-2"], "{holds:?}");
        assert!(folder.path(&format!("b/holds/{}@{}", &demo["matches/".len()..], holds[2])).exists());
        folder.run("case show ban-1 --dir b").prints(NOTE);
    }
}

#[test]
fn a_crashed_match_is_entered_at_the_next_start_and_one_that_was_running_is_reported_if_held() {
    let folder = Folder::new();
    let first = folder.play("a", None, "");
    let start = || {
        let before = folder.below("a/matches", "reel");
        let mut host = Live::start(&folder, &format!("--replay-dir a {KEYED}"));
        host.send(play());
        let is_new = |path: &_| !before.contains(path) && fs::metadata(path).unwrap().len() > 100_000;
        let new = || folder.below("a/matches", "reel").into_iter().find(is_new);
        tickreel_suite::wait_until("the match is on the disk", || new().is_some());
        (host, new().unwrap())
    };
    let (host, crashed) = start();
    host.kill();
    tickreel_suite::growing::backdate(&crashed);
    folder.push_folder("a");
    folder.restore("b").exits(0).complains("1 demo(s) are in no ledger yet");
    folder.assert_same("a", "b");
    folder.run("verify b --routine").exits(3).prints("until its server runs again");
    folder.play("b", None, "");
    folder.run("verify b --routine --public-key key.pub").exits(0);

    let name = first["matches/".len()..].replace("-1.reel", "-2.reel");
    folder.write(&format!("a/holds/{name}@report-7"), "");
    folder.push_folder("a");
    folder.restore("c").exits(3).complains(&format!("{name} (HELD by \"report-7\") is lost"));
}

#[test]
fn the_release_of_another_hold_does_not_stand_for_a_case_that_is_lost() {
    let (folder, demo) = pushed_in_two_changes();
    folder.run(&format!("hold look a/{demo} a/{} --dir a", folder.clip("a", "ban-2"))).exits(0);
    folder.run("release look --dir a").exits(0);
    folder.push_folder("a");
    fs::remove_file(&folder.below("archive", "change")[1]).unwrap();

    folder.restore("b").exits(1);
    let holds = folder.hold_names("b");
    assert!(holds.len() == 3 && holds[1] == "restored-ban-2" && holds[2].starts_with("restored-case-"), "{holds:?}");
    for hold in &holds {
        folder.run(&format!("release {hold} --dir b")).exits(0);
    }
    folder.restore("b").exits(1);
    assert_eq!(folder.hold_names("b"), [""; 0]);
}
