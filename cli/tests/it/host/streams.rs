//! Input is drained whatever becomes of the outputs and the disk.

use std::{
    io::{self, Write},
    process::{Child, Stdio},
    thread,
};

use serde_json::json;
use tickreel_suite::{noise, wait_until};

use super::{Live, keyframe, lines, on_channel, step};
use crate::support::{Folder, Run, base64};

/// Its errors overflow the queue of answers, and its log fills a pipe.
fn noisy_input() -> String {
    let ban = json!({"type": "ban", "hold": "b", "seconds": 1});
    let release = json!({"type": "console", "text": format!("replay release {}", "x".repeat(900))});
    let start = lines([step(0), ban].into_iter().chain(vec![release; 200]));
    (1..=400).fold(start, |input, tick| input + &"?\n".repeat(100) + &lines([step(tick)]))
}

/// Writes on another thread, so that a host that stops reading fails the test and does not hang it.
fn send_all(child: &mut Child, text: String) {
    let mut input = child.stdin.take().unwrap();
    let writer = thread::spawn(move || input.write_all(text.as_bytes()).map(|()| input));
    wait_until("the input is drained", || writer.is_finished());
    child.stdin = Some(writer.join().unwrap().unwrap());
}

#[test]
fn unread_and_closed_outputs_stop_nothing() {
    for is_closed in [false, true] {
        let folder = Folder::new();
        let [(out_reader, out), (err_reader, err)] = [(); 2].map(|()| io::pipe().unwrap());
        let _readers = Some((out_reader, err_reader)).filter(|_| !is_closed);
        let mut child = folder.host_command("").stdin(Stdio::piped()).stdout(out).stderr(err).spawn().unwrap();
        send_all(&mut child, noisy_input());
        child.stdin = None;
        wait_until("it exits", || child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success());
        assert_eq!(on_channel(&folder.only_match(), "moves").len(), 401);
        assert_eq!(folder.shelf("evidence").len(), 1);
    }
}

#[test]
fn a_reader_that_comes_back_gets_the_evidence_and_a_count_of_what_it_missed() {
    let folder = Folder::new();
    let mut child = folder.host_command("").stdin(Stdio::piped()).spawn().unwrap();
    // More than is read ahead, so that once it is written the lines before it have been answered.
    send_all(&mut child, noisy_input() + &" ".repeat(8 << 20));
    let run = Run::from(child.wait_with_output().unwrap()).exits(0);
    let dropped: u64 = run.answers("dropped").iter().map(|answer| answer["lines"].as_u64().unwrap()).sum();
    assert!(dropped > 0);
    assert_eq!(dropped + run.answers("error").len() as u64, 40_000);
    assert_eq!((run.answers("evidence").len(), run.answers("reply").len()), (1, 200));
}

#[test]
fn a_signal_seals_the_match_and_gives_the_last_evidence() {
    for signal in crate::stop::requests() {
        let folder = Folder::new();
        let mut live = Live::start(&folder, "--replay-post-roll-seconds 600");
        live.send(
            (0..20).map(step).chain([json!({"type": "ban", "hold": "b"}), json!({"type": "console", "text": ""})]),
        );
        live.next("reply");
        crate::stop::send(signal, &live.child);

        folder.write("ban.json", live.next("evidence")["evidence"].to_string());
        wait_until("it exits with its input open", || live.child.try_wait().unwrap().is_some());
        live.finish();
        assert_eq!(on_channel(&folder.only_match(), "moves").len(), 20);
        folder.run(&format!("verify {} --evidence ban.json", folder.shelf("evidence")[0])).quiet();
    }
}

#[test]
fn input_that_outruns_the_encoder_loses_nothing() {
    let folder = Folder::new();
    let record =
        |tick: u64| json!({"tick": tick, "channel": "moves", "base64": base64(noise(tick % 7, 3000).repeat(4))});
    let input = lines([keyframe(0)].into_iter().chain((0..400).map(record)));
    let run = folder.host("--replay-queue-mib 0.2 --replay-compression 19", input);
    assert_eq!(run.answers("trouble").len(), 0, "{}", run.err);
    assert_eq!(on_channel(&folder.only_match(), "moves").len(), 400);
}

#[test]
fn a_folder_that_cannot_be_written_is_reported_and_recording_resumes() {
    let folder = Folder::new();
    folder.write("replays", "in the way");
    let mut live = Live::start(&folder, "");
    live.send((0..30).map(step));
    while live.next("trouble")["kind"] != "paused" {}
    live.send([json!({"type": "ban", "hold": "b", "request": 1}), step(100)]);
    assert_eq!(live.next("clip_failed")["request"], 1);

    std::fs::remove_file(folder.path("replays")).unwrap();
    let mut ticks = 101..;
    wait_until("it resumes", || {
        live.send([step(ticks.next().unwrap()), json!({"type": "console", "text": ""})]);
        live.answers
            .iter()
            .take_while(|answer| answer["type"] != "reply")
            .filter(|answer| answer["type"] == "resumed")
            .count()
            > 0
    });
    live.finish();
    folder.run("verify replays/matches").quiet();
}
