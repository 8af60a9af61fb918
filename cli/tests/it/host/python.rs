//! The example server, whose game must go on whatever happens to its host.

use std::{env, path::Path, process::Command};

use super::{NO_FLOOR, on_channel};
use crate::support::{Folder, Run};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/python");
const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/python/server.py");
const MISHAPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/host/python/mishaps.py");

/// Python in `folder`, with only our command on its PATH. `REEL_PYTHON` names the program, and makes it a must.
fn python(folder: &Folder) -> Option<Command> {
    let wanted = env::var_os("REEL_PYTHON");
    let mut probe = Command::new(wanted.clone().unwrap_or("python3".into()));
    probe.args(["-c", "import sys; assert sys.version_info >= (3, 9); print(sys.executable)"]);
    let Some(found) = probe.output().ok().filter(|run| run.status.success()) else {
        assert!(wanted.is_none(), "REEL_PYTHON is set, and does not start");
        tickreel_suite::left_out("a test of the Python example needs python3, from 3.9 on, on PATH");
        return None;
    };
    let mut python = Command::new(String::from_utf8_lossy(&found.stdout).trim());
    let ours = Path::new(env!("CARGO_BIN_EXE_tickreel")).parent().unwrap();
    python.arg("-B").env("PATH", ours).env("PYTHONPATH", EXAMPLE).current_dir(folder.path(""));
    Some(python)
}

fn run(python: &mut Command) -> Run {
    python.args(NO_FLOOR.split(' ')).output().unwrap().into()
}

/// Runs a scenario of `mishaps.py`, whose game must reach its end and report the loss in its exit code.
#[track_caller]
fn mishap(folder: &Folder, name: &str) -> Option<Run> {
    let run = run(python(folder)?.args([MISHAPS, name])).exits(1);
    warns(&run, &["the game has ended"]);
    Some(run)
}

#[track_caller]
fn warns(run: &Run, warnings: &[&str]) {
    for warning in warnings {
        assert_eq!(run.err.matches(warning).count(), 1, "{warning:?} in {}", run.err);
    }
    assert!(!run.err.contains("Traceback"), "{}", run.err);
}

#[test]
fn it_records_answers_keyframe_requests_and_prints_evidence_that_verifies() {
    let folder = Folder::new();
    let Some(mut python) = python(&folder) else { return };
    let run = run(python.args([SERVER, "--replay-keyframe-seconds", "0.2"])).exits(0);
    assert!(!run.err.contains("warning"), "{}", run.err);

    folder.write("ban.json", run.out);
    folder.run("verify replays --evidence ban.json").quiet();
    folder.run("find replays --player Mallory --subject account-2").quiet().prints("evidence");
    folder.run("list").quiet().prints("held by ban-60");
    assert!(on_channel(&folder.only_match(), "world").len() > 1);
}

#[test]
fn the_game_goes_on_after_a_typo_in_the_settings() {
    let folder = Folder::new();
    let Some(mut python) = python(&folder) else { return };
    let run = run(python.args([SERVER, "--replay-ring-secnods", "3"])).exits(1);
    warns(&run, &["there is no setting", "has exited with 2", "ban-60 has no evidence"]);
}

#[test]
fn the_game_goes_on_without_the_command() {
    let folder = Folder::new();
    let Some(mut python) = python(&folder) else { return };
    let run = run(python.arg(SERVER).env("PATH", folder.path(""))).exits(1);
    warns(&run, &["cannot start tickreel", "ban-60 has no evidence"]);
}

#[test]
fn the_game_goes_on_when_the_host_dies() {
    let Some(run) = mishap(&Folder::new(), "death") else { return };
    warns(&run, &["nothing more is recorded", "ban-60 has no evidence"]);
}

/// Every tick that lies in one of the gaps.
#[cfg(unix)]
fn ticks_of(gaps: &[serde_json::Value]) -> Vec<u64> {
    gaps.iter().flat_map(|gap| gap["first_tick"].as_u64().unwrap()..=gap["last_tick"].as_u64().unwrap()).collect()
}

#[cfg(unix)]
#[test]
fn a_stall_costs_whole_ticks_and_leaves_a_gap_and_then_a_reset_keyframe() {
    let folder = Folder::new();
    let Some(run) = mishap(&folder, "stall") else { return };
    warns(&run, &["ticks are dropped"]);
    assert!(!run.err.contains("has no evidence"), "{}", run.err);
    folder.run("find replays --player Trudy --subject account-3").prints("evidence");

    let (lines, gaps) = folder.only_match_and_gaps();
    let tick_of = |line: &serde_json::Value| line["tick"].as_u64().unwrap();
    let ada = lines.iter().filter(|line| line["channel"] == "moves" && line["json"]["player"] == "account-1");
    let ticks: Vec<_> = ada.map(tick_of).collect();
    let holes: Vec<_> = ticks.windows(2).filter(|pair| pair[1] != pair[0] + 1).collect();
    let [&[last_before, first_after]] = holes[..] else { panic!("{holes:?}") };
    assert_eq!((ticks[0], ticks[ticks.len() - 1]), (0, first_after + 19));
    assert_eq!(ticks_of(&gaps), Vec::from_iter(last_before + 1..first_after));
    // Ada takes one step a tick, also while nothing is recorded.
    let keyframe = lines.iter().find(|line| line["channel"] == "world" && tick_of(line) == first_after).unwrap();
    assert_eq!((&keyframe["reset"], &keyframe["json"]["account-1"]), (&true.into(), &first_after.into()));
}

#[cfg(unix)]
#[test]
fn a_demo_whose_last_ticks_were_dropped_has_a_gap() {
    let folder = Folder::new();
    let Some(run) = mishap(&folder, "stall_until_the_last_tick") else { return };
    warns(&run, &["ticks are dropped"]);
    assert_eq!(ticks_of(&folder.only_match_and_gaps().1).len(), 101);
}

#[cfg(unix)]
#[test]
fn a_host_that_never_reads_again_is_given_up_and_killed() {
    let Some(run) = mishap(&Folder::new(), "stall_for_good") else { return };
    warns(&run, &["ticks are dropped", "too far behind", "was killed"]);
}
