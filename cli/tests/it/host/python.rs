//! The example server.

use std::{env, path::Path, process::Command};

use super::{NO_FLOOR, on_channel};
use crate::support::{Folder, Run};

#[test]
fn it_records_answers_keyframe_requests_and_prints_evidence_that_verifies() {
    let folder = Folder::new();
    let ours = Path::new(env!("CARGO_BIN_EXE_tickreel")).parent().unwrap().to_owned();
    let path = env::join_paths([ours].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut python = Command::new("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/python/server.py"));
    python.args(NO_FLOOR.split(' ')).args(["--replay-keyframe-seconds", "0.2"]);
    let run = Run::from(python.env("PATH", path).current_dir(folder.path("")).output().unwrap()).exits(0);
    assert!(!run.err.contains("warning"), "{}", run.err);

    folder.write("ban.json", run.out);
    folder.run("verify replays --evidence ban.json").quiet();
    folder.run("find replays --player Mallory --subject account-2").quiet().prints("evidence");
    folder.run("list").quiet().prints("held by ban-60");
    assert!(on_channel(&folder.only_match(), "world").len() > 1);
}
