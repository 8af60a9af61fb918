//! `recover` copies what can be read, and changes nothing else.

use crate::support::{Folder, chat_line, long_match};

#[test]
fn the_copy_goes_on_after_the_damage_and_gains_no_seal() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    let damaged = folder.read("damaged.reel");
    let run = folder.run("recover damaged.reel -o copy.reel").exits(0);
    run.prints("ticks 0 to 999, without a seal")
        .prints("records lost on ticks")
        .prints("the demo is damaged")
        .prints("Unvouched")
        .prints("only filed evidence can vouch");
    assert_eq!(folder.read("damaged.reel"), damaged);
    assert_eq!(folder.names(), ["copy.reel", "cut.reel", "damaged.reel", "in.jsonl", "whole.reel"]);

    let report = folder.run("verify copy.reel --json").exits(3).json();
    assert!(report["final_hash"].is_null() && report["gaps"][0]["cause"] == "damage", "{report}");
    let lines = folder.run("cat copy.reel --json").exits(0).prints(&chat_line(0)).prints(&chat_line(999)).out;
    let original = long_match();
    assert!(lines.lines().all(|line| line.contains("\"gap\"") || original.contains(line)));
}

#[test]
fn a_whole_demo_is_copied_as_it_is() {
    let folder = Folder::new();
    folder.record("a.reel", long_match()).quiet();
    folder.run("recover a.reel -o copy.reel").quiet().prints("with the original's seal");
    assert_eq!(folder.read("copy.reel"), folder.read("a.reel"));
}

#[test]
fn it_never_overwrites_and_leaves_nothing_when_it_fails() {
    let folder = Folder::new();
    folder.record("a.reel", long_match()).quiet();
    let mut bytes = folder.read("a.reel");
    folder.run("recover a.reel -o a.reel").exits(2).complains("a.reel: it already exists");
    assert_eq!(folder.read("a.reel"), bytes);
    folder.run("recover a.reel -o absent/copy.reel").exits(2).complains("absent/copy.reel: cannot create");

    bytes[40] ^= 1;
    folder.write("a.reel", bytes);
    folder.run("recover a.reel -o copy.reel").exits(1).complains("damaged");
    assert_eq!(folder.names(), ["a.reel", "in.jsonl"]);
}
