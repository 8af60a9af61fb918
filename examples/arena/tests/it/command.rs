//! The main command, as a process.

use std::{
    fs, io,
    path::Path,
    process::{Command, Output},
};

use bevy_tickreel::player::{Checks, Demo, Evidence, FileSource, PublicKey, Verdict, verify};

use crate::demos;

fn arena(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.current_dir(folder).args(arguments);
    command
}

fn succeed(mut command: Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), String::from_utf8(stderr).unwrap().as_str()), (Some(0), ""));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn with_no_flags_it_records_bans_verifies_and_replays() {
    let folder = tempfile::tempdir().unwrap();
    let printed = succeed(arena(folder.path(), &[]));
    assert_eq!(printed.matches("equal the server's state").count(), 2, "{printed}");

    let (served, state) = (Path::new("demos").join("001"), Path::new("demos").join("001-desk"));
    let desk = format!("  cargo run -p tickreel -- serve {} --desk {}", served.display(), state.display());
    assert_eq!(printed.lines().last(), Some(&*desk));

    // The files are those that its suggestion to verify names.
    let words: Vec<_> = printed.lines().find(|line| line.contains("-- verify")).unwrap().split_whitespace().collect();
    let after = |word| folder.path().join(words[words.iter().position(|other| *other == word).unwrap() + 1]);
    let json = fs::read_to_string(after("--evidence")).unwrap();
    assert!(printed.contains(&json));
    let key = PublicKey::parse(fs::read(after("--public-key")).unwrap()).unwrap();
    let checks = Checks::new().evidence(Evidence::parse(json).unwrap()).public_key(key);
    for path in [after("verify"), demos(folder.path().join("demos/001/matches")).remove(0)] {
        assert_eq!(verify(&FileSource::open(path).unwrap(), &checks).unwrap().verdict(), Verdict::Whole);
    }
    assert!(Demo::open_file(after("verify")).unwrap().marks().any(|mark| mark.kind() == "ban"));
    // The desk shows the server's clock beside the match's time, so the two must keep step.
    let demo = Demo::open_file(demos(folder.path().join("demos/001/matches")).remove(0)).unwrap();
    let [first, last] =
        <[u64; 2]>::from(demo.ticks().unwrap().into_inner()).map(|tick| demo.wall_time_of(tick).unwrap());
    assert!(last.duration_since(first).unwrap().abs_diff(demo.duration()).as_secs() < 2);
    assert!(printed.contains("ledger is whole"), "{printed}");
    for entry in fs::read_dir(folder.path().join("demos/001")).unwrap() {
        assert!(!fs::read_to_string(entry.unwrap().path()).unwrap_or_default().contains("secret"));
    }
    assert!(!printed.contains("secret"));
}

#[test]
fn a_short_match_says_that_nobody_was_banned_and_each_run_gets_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    for number in ["001", "002"] {
        let printed = succeed(arena(folder.path(), &["--seconds", "1", "--bots", "2"]));
        assert!(printed.contains("too short"), "{printed}");
        let demo = Demo::open_file(&demos(folder.path().join("demos").join(number).join("matches"))[0]).unwrap();
        assert_eq!(demo.ticks(), Some(0..=63));
    }
}

#[test]
fn a_closed_pipe_is_success() {
    let folder = tempfile::tempdir().unwrap();
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = arena(folder.path(), &["--seconds", "1", "--out", "here"]);
    command.stdout(writer);
    succeed(command);
    assert!(Demo::open_file(&demos(folder.path().join("here/matches"))[0]).unwrap().final_hash().is_some());
}

#[test]
fn bad_flags_and_a_used_folder_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("match.reel"), "keep me").unwrap();
    let bad_flags = [["--bots", "1"], ["--bots", "65"], ["--seconds", "0"]].map(|arguments| (arguments, 2));
    for (arguments, code) in bad_flags.into_iter().chain([(["--out", "."], 1)]) {
        let output = arena(folder.path(), &arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(arguments[0]), "{output:?}");
    }
    assert_eq!(arena(folder.path(), &["--replay-dir", "there"]).output().unwrap().status.code(), Some(2));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("match.reel")).unwrap(), b"keep me");
}
