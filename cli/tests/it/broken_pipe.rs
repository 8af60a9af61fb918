//! A reader that leaves early, like `head`, is no failure.

use std::io::{self, PipeWriter};

use crate::support::{Folder, Run};

fn closed_pipe() -> PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn every_command_keeps_its_exit_code_and_says_nothing() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    for (args, code) in [
        ("cat whole.reel", 0),
        ("cat whole.reel --json", 0),
        ("info whole.reel", 0),
        ("info whole.reel --json", 0),
        ("record new.reel --tick-rate 1 --input in.jsonl", 0),
        ("recover new.reel -o copy.reel", 0),
        ("keygen key", 0),
        ("--help", 0),
        ("verify copy.reel", 0),
        ("verify cut.reel --json", 3),
        ("verify damaged.reel", 1),
    ] {
        let run = Run::from(folder.command(args).stdout(closed_pipe()).output().unwrap());
        assert_eq!(run.exits(code).err, "", "{args}");
    }
}

#[test]
fn a_closed_standard_error_changes_nothing() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    let run = |args| Run::from(folder.command(args).stderr(closed_pipe()).output().unwrap());
    run("cat cut.reel").exits(0).prints("line 1");
    run("cat absent.reel").exits(2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_not_taken_for_a_broken_pipe() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    for args in ["cat whole.reel --to 1", "verify whole.reel", "record new.reel --tick-rate 1"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Run::from(folder.command(args).stdout(full).output().unwrap()).exits(2).complains("cannot write");
    }
}
