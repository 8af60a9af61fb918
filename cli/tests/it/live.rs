//! A running `record`, with input that stays open.

use std::{
    io::Write,
    process::{Child, ChildStdin, Stdio},
};

use tickreel_player::Demo;
use tickreel_suite::wait_until;

use crate::support::{Folder, Run, chat_line};

/// Sends two and a half chunks and waits until all are on disk. Only the input's silence can close the last.
fn start(folder: &Folder) -> (Child, ChildStdin, String) {
    let mut child = folder.command("record a.reel --tick-rate 10").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let sent: String = (0..25).map(chat_line).collect();
    input.write_all(sent.as_bytes()).unwrap();
    wait_until("every line is on disk", || {
        Demo::open_file(folder.path("a.reel")).is_ok_and(|demo| demo.records().count() == 25)
    });
    (child, input, sent)
}

#[test]
fn a_killed_recording_plays_to_its_last_chunk_and_is_unfinished() {
    let folder = Folder::new();
    let (mut child, _input, sent) = start(&folder);
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(folder.run("cat a.reel --json").exits(0).complains("unfinished").out, sent);
    let report = folder.run("verify a.reel --json").exits(3).json();
    assert!(report["verdict"] == "unfinished" && report["last_tick"] == 24, "{report}");
}

#[test]
fn a_bad_line_ends_the_recording_without_waiting_for_more_input() {
    let folder = Folder::new();
    let (child, mut input, sent) = start(&folder);
    input.write_all(chat_line(0).as_bytes()).unwrap();
    Run::from(child.wait_with_output().unwrap()).exits(2).complains("standard input: line 26");
    assert_eq!(folder.lines_of("a.reel"), sent);
}

#[test]
fn a_signal_seals_the_lines_that_have_arrived() {
    for signal in crate::stop::requests() {
        let folder = Folder::new();
        let (child, mut input, sent) = start(&folder);
        let keyframe = "{\"tick\":25,\"channel\":\"world\",\"text\":\"state\",\"keyframe\":true}\n";
        // More than a pipe holds, so that once this write returns the keyframe has been read.
        input.write_all(format!("{keyframe}{{\"tick\":26,{}", " ".repeat(4 << 20)).as_bytes()).unwrap();
        crate::stop::send(signal, &child);

        let run = Run::from(child.wait_with_output().unwrap()).exits(0).complains("stopped by a signal");
        folder.write("evidence.json", run.out);
        folder.run("verify a.reel --evidence evidence.json").quiet();
        assert_eq!(folder.lines_of("a.reel"), sent + keyframe);
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_is_an_error_and_gives_no_evidence() {
    let folder = Folder::new();
    folder.record("whole.reel", crate::support::long_match()).quiet();
    for (args, name) in
        [("record a.reel --tick-rate 10 <in.jsonl", "a.reel"), ("recover whole.reel -o b.reel", "b.reel")]
    {
        // With the signal ignored, a write past the size limit fails as it does on a full disk.
        let limited = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" {args}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &limited, env!("CARGO_BIN_EXE_tickreel")]).current_dir(folder.path(""));
        assert_eq!(Run::from(shell.output().unwrap()).exits(2).complains(name).complains("cannot write").out, "");
    }
    assert_eq!(folder.names(), ["a.reel", "in.jsonl", "whole.reel"]);
    folder.run("verify a.reel").exits(3);
}
