//! `verify --routine`

use std::fs::{self, File};

use serde_json::{Value, json};
use tickreel_player::Demo;
use tickreel_suite::{noise, wait_until};

use crate::{
    folder_commands::three_matches,
    host::{Live, keyframe, lines, parse_lines, step},
    support::{Folder, base64},
};

const ROUTINE: &str = "verify replays --routine --public-key key.pub";
const LEDGER: &str = "replays/ledgers/server-main.ledger";

/// One signed match, and the paths of its three or more parts.
pub fn match_in_parts() -> (Folder, Vec<String>) {
    let folder = Folder::new();
    folder.run("keygen key").exits(0);
    let second =
        |tick| [keyframe(tick), json!({"tick": tick, "channel": "a", "base64": base64(noise(tick, 100 << 10))})];
    folder.host("--replay-key-file key --replay-part-mib 0.125", lines((0..8).map(|n| n * 200).flat_map(second)));
    let parts = folder.shelf("matches");
    assert!(parts.len() >= 3 && parts[1].ends_with(".part2.reel"), "{parts:?}");
    (folder, parts)
}

/// Runs the check, and gives the folder's object.
#[track_caller]
fn routine(folder: &Folder, exit: i32) -> Value {
    let report = parse_lines(&folder.run(&format!("{ROUTINE} --json")).exits(exit).out).pop().unwrap();
    assert_eq!(report["routine"]["healthy"], exit == 0);
    report
}

fn kinds(report: &Value) -> Vec<&str> {
    report["routine"]["findings"].as_array().unwrap().iter().map(|found| found["kind"].as_str().unwrap()).collect()
}

fn marker(demo: &str) -> String {
    demo.replace("matches", ".writing")
}

/// Removes the ledger's last line, and gives its demo's path inside the host's folder.
pub fn drop_last_line(folder: &Folder) -> String {
    let text = String::from_utf8(folder.read(LEDGER)).unwrap();
    let (kept, last) = text.trim_end().rsplit_once('\n').unwrap();
    folder.write(LEDGER, kept);
    parse_lines(last)[0]["file"].as_str().unwrap().into()
}

#[test]
fn a_running_match_and_a_known_crash_are_healthy_and_a_crash_that_no_ledger_knows_is_not() {
    let (folder, _) = three_matches();
    let mut live = Live::start(&folder, "--replay-key-file key");
    live.send([keyframe(0)].into_iter().chain((0..400).map(step)));
    let is_written = |entry: fs::DirEntry| {
        let demo = Demo::open_file(entry.path());
        demo.is_ok_and(|demo| demo.final_hash().is_none() && demo.ticks().is_some_and(|ticks| *ticks.end() > 300))
    };
    wait_until("it is on the disk", || fs::read_dir(folder.path("replays/matches")).unwrap().flatten().any(is_written));
    let demo = folder.shelf("matches").pop().unwrap();
    let listed = json!([demo["replays/".len()..]]);
    folder.run("verify replays --public-key key.pub").exits(3);
    assert_eq!(routine(&folder, 0)["routine"]["running"], listed);

    live.kill();
    assert_eq!(routine(&folder, 3)["not_entered"], listed);
    folder.host("--replay-key-file key", "");
    assert_eq!(routine(&folder, 0)["routine"]["crashed"], listed);
    folder.run(ROUTINE).quiet().prints("replays: healthy\n");

    let mut bytes = folder.read(&demo);
    let half = bytes.len() / 2;
    bytes[half..].fill(0);
    folder.write(&demo, bytes);
    folder.run(ROUTINE).exits(1).prints("failed: demos have changed").prints("replays: not healthy");
}

#[test]
fn a_match_that_has_only_just_begun_is_healthy() {
    let (folder, _) = three_matches();
    let inside = drop_last_line(&folder);
    let demo = format!("replays/{inside}");
    let bytes = folder.read(&demo);
    let header_end = 16 + (u32::from_le_bytes(bytes[10..14].try_into().unwrap()) & 0x0FFF_FFFF) as usize;
    let lock = File::create(folder.path(&marker(&demo))).unwrap();
    lock.lock().unwrap();
    for written in [0, 20, header_end] {
        folder.write(&demo, &bytes[..written]);
        routine(&folder, 0);
    }
    // It must still be this server's.
    folder.run("keygen other").exits(0);
    folder.run("verify replays --routine --public-key other.pub").exits(1).prints(&format!("{inside} is damaged, or"));
}

#[test]
fn a_marker_does_not_make_a_cut_or_hollow_demo_pass() {
    let (folder, demos) = three_matches();
    let demo = format!("replays/{}", demos[2]);
    let mut bytes = folder.read(&demo);
    let lock = File::create(folder.path(&marker(&demo))).unwrap();
    lock.lock().unwrap();
    folder.write(&demo, &bytes[..bytes.len() - 10]);
    assert_eq!(kinds(&routine(&folder, 1)), ["unfinished", "ledger"]);
    // The ledger alone goes by the size and the seal, which this keeps.
    bytes[5000..6000].fill(7);
    folder.write(&demo, bytes);
    assert_eq!(kinds(&routine(&folder, 1)), ["rejected"]);
}

#[test]
fn a_missing_part_is_healthy_only_if_a_ledger_notes_its_deletion() {
    let (folder, parts) = match_in_parts();
    for part in [&parts[1], parts.last().unwrap()] {
        folder.run(&format!("delete {part} --one-file --reason asked --replay-key-file key")).exits(0);
        folder.run("verify replays").exits(3);
        routine(&folder, 0);
    }

    // Without the lines of those deletions, the parts have just gone.
    drop_last_line(&folder);
    drop_last_line(&folder);
    assert_eq!(kinds(&routine(&folder, 1)), ["part_missing", "ledger"]);
}

#[test]
fn a_new_gap_a_copy_and_a_foreign_demo_are_findings() {
    let (folder, demos) = three_matches();
    folder.write("replays/clips/mine.reel", folder.read(&format!("replays/{}", demos[0])));
    assert_eq!(routine(&folder, 3)["foreign"], json!(["clips/mine.reel"]));
    fs::remove_file(folder.path("replays/clips/mine.reel")).unwrap();

    let input = lines([keyframe(0), step(1)]) + "{\"tick\":2,\"channel\":\"moves\",\"json\":\n" + &lines([step(3)]);
    folder.host("--replay-key-file key", input);
    assert_eq!(kinds(&routine(&folder, 3)), ["gaps"]);

    folder.record("long.reel --key key", crate::support::long_match()).exits(0);
    folder.run("cut long.reel --from 500 -o replays/cut.reel").exits(0);
    assert!(kinds(&routine(&folder, 3)).contains(&"edited"));
}

#[test]
fn one_of_the_ledgers_must_have_the_expected_hash() {
    let (folder, demos) = three_matches();
    folder.host("--replay-key-file key --replay-server b", lines([keyframe(0)]));
    let filed = folder.run(&format!("verify {LEDGER} --json")).json()["last_hash"].as_str().unwrap().to_owned();
    let expect = format!("{ROUTINE} --expect {filed}");
    folder.run(&expect).exits(0);
    fs::remove_file(folder.path("replays").join(drop_last_line(&folder))).unwrap();
    assert_eq!(routine(&folder, 0)["routine"]["verified"], demos.len());
    folder.run(&expect).exits(1).prints("no line of any ledger has it");
}

#[test]
fn a_wrong_or_wiped_folder_is_not_healthy() {
    let (folder, _) = three_matches();
    folder.run("verify . --routine").exits(2).prints("checks a host's folder");
    for subfolder in ["replays/matches", "replays/ledgers"] {
        fs::remove_dir_all(folder.path(subfolder)).and(fs::create_dir(folder.path(subfolder))).unwrap();
    }
    assert_eq!(kinds(&routine(&folder, 2)), ["unchecked"]);
}
