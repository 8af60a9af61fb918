//! Every writer works on a share that has no sync, no hard links and no rename flags.

use std::{fs, process::Command};

use serde_json::json;

use crate::{
    host::{NO_FLOOR, keyframe, lines},
    support::{Folder, Run},
};

/// A folder whose commands run through `share.c`.
struct Share(Folder);

impl Share {
    fn new() -> Self {
        let folder = Folder::new();
        folder.write("share.c", include_str!("share.c"));
        let compiled = Command::new("cc").args(["share.c", "-o", "share"]).current_dir(folder.path("")).output();
        Run::from(compiled.unwrap()).exits(0);
        let ban = json!({"type": "ban", "hold": "b1", "subject": "p1", "reason": "aim"});
        folder.write("in.jsonl", lines((0..30).map(keyframe).chain([ban])));
        Self(folder)
    }

    fn run(&self, args: &str) -> Run {
        let mut command = Command::new(self.0.path("share"));
        command.arg(env!("CARGO_BIN_EXE_tickreel")).args(args.split(' ')).current_dir(self.0.path(""));
        command.stdin(fs::File::open(self.0.path("in.jsonl")).unwrap()).output().unwrap().into()
    }

    /// Records a signed match with a ban, and gives the match's path.
    fn host(&self) -> String {
        self.run("keygen key").quiet();
        let hosted = self.run(&format!("host --tick-rate 10 --replay-key-file key {NO_FLOOR}")).exits(0);
        assert!(hosted.answers("trouble").is_empty(), "{}", hosted.out);
        self.0.shelf("matches").remove(0)
    }
}

#[test]
fn demos_evidence_keys_ledgers_holds_and_copies_are_written_and_nothing_is_overwritten() {
    let share = Share::new();
    let demo = share.host();
    let clip = share.0.shelf("evidence").remove(0);
    share.run(&format!("verify {clip} --evidence {}", clip.replace(".reel", ".json"))).exits(0);
    share.run("verify replays --public-key key.pub").exits(0).prints("3 files: 3 whole");
    for command in ["cut --to 5", "redact", "recover", "report"] {
        let args = format!("{command} {demo} -o out");
        share.run(&args).exits(0);
        let copy = share.0.read("out");
        share.run(&args).exits(2).complains("never overwritten");
        assert!(!copy.is_empty() && share.0.read("out") == copy);
        fs::remove_file(share.0.path("out")).unwrap();
    }
    share.run(&format!("hold appeal {demo}")).quiet();
    share.run("release appeal").quiet();
    // The clip too, since a match that was closed after it never counts as older.
    tickreel_suite::growing::backdate(&share.0.path(&clip));
    tickreel_suite::growing::backdate(&share.0.path(&demo));
    share.run(&format!("prune --replay-keep-days 0.5 --replay-key-file key {NO_FLOOR}")).exits(0).prints(&demo[8..]);
    share.run("verify replays --public-key key.pub").exits(0).prints("2 files: 2 whole");
    assert!(!share.0.names().iter().any(|name| name.ends_with(".tmp")));
}

#[cfg(feature = "remote")]
#[test]
fn a_push_finishes_what_a_killed_one_had_only_reserved() {
    let share = Share::new();
    let demo = share.host();
    let pushed = crate::host::parse_lines(&share.run("push replays archive --json").quiet().out);
    assert!(pushed.len() == 4 && pushed.iter().all(|line| line["outcome"] == "uploaded"), "{pushed:?}");
    let copy = pushed.iter().find(|line| line["path"] == demo).unwrap()["url"].as_str().unwrap();

    fs::write(copy, "").unwrap();
    tickreel_suite::growing::backdate(copy.as_ref());
    share.run("push replays archive").quiet().prints("1 file uploaded, 3 there already");
    assert!(fs::read(copy).unwrap() == share.0.read(&demo));

    fs::write(copy, "other").unwrap();
    tickreel_suite::growing::backdate(copy.as_ref());
    share.run("push replays archive").exits(1).complains("never overwritten");
}
