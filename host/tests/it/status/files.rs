//! The golden status files, beside locks that the test holds or leaves free.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde_json::Value;
use tickreel_host::status::{FolderStatus, PushState, ServerState, StatusWatch};

use super::{MINUTE, kinds, read, states, until};
use crate::support::Site;

const SERVER: &str = ".status/server-main.status";
const PUSH: &str = ".pushed/push-0.status";

fn golden(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/status").join(name)).unwrap()
}

fn written(name: &str) -> SystemTime {
    let record: Value = serde_json::from_slice(golden(name).split(|byte| *byte == b'\n').next().unwrap()).unwrap();
    SystemTime::UNIX_EPOCH + Duration::from_millis(record["written_unix_ms"].as_u64().unwrap())
}

/// Writes a status file and its lock, which is free.
fn put(path: PathBuf, bytes: &[u8]) -> File {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    File::create(path.with_extension("lock")).unwrap()
}

fn read_at(site: &Site, now: SystemTime) -> FolderStatus {
    FolderStatus::read(&site.path(""), now).unwrap()
}

#[test]
fn one_record_is_recording_frozen_or_killed_by_its_age_and_its_lock() {
    let (site, then) = (Site::new(), written("recording.status"));
    let lock = put(site.path(SERVER), &golden("recording.status"));
    lock.lock().unwrap();
    let fresh = read_at(&site, then + Duration::from_secs(9));
    assert!(fresh.is_well() && states(&fresh) == [ServerState::Recording]);
    let [frozen, still] = [Duration::from_secs(10), MINUTE].map(|age| read_at(&site, then + age));
    assert_eq!((states(&frozen), kinds(frozen.problems())), (vec![ServerState::Frozen], vec!["frozen"]));
    assert_eq!(frozen.problems()[0].identity(), still.problems()[0].identity());

    tickreel_suite::growing::unlock(&lock);
    let killed = read_at(&site, then);
    assert_eq!((states(&killed), kinds(killed.problems())), (vec![ServerState::Killed], vec!["killed"]));

    // This is how a host ends whose full disk refuses the last record.
    drop(lock);
    fs::remove_file(site.path(SERVER).with_extension("lock")).unwrap();
    assert_eq!(states(&read_at(&site, then)), [ServerState::ShutDown]);

    // With a demo left behind, it is rather a killed host whose lock's file someone has cleared away.
    fs::create_dir(site.path(".writing")).unwrap();
    fs::write(site.path(".writing/2026-03-01_214000Z_main_dm-box_3fa2c1d07b-1.reel"), "").unwrap();
    let left = read_at(&site, then);
    assert_eq!((states(&left), kinds(left.problems())), (vec![ServerState::Unknown], vec!["unknown"]));
}

#[test]
fn every_field_of_a_golden_record_is_read() {
    let site = Site::new();
    put(site.path(SERVER), &golden("shut-down.status"));
    let status = read_at(&site, written("shut-down.status") + MINUTE);
    let mut found = serde_json::to_value(&status).unwrap();
    // The disk's free space and the wording may change.
    found["folders"][0].as_object_mut().unwrap().remove("free_bytes").unwrap();
    for notice in found["notices"].as_array_mut().unwrap() {
        notice.as_object_mut().unwrap().remove("message").unwrap();
    }
    assert_eq!(found, serde_json::from_slice::<Value>(&golden("shut-down.json")).unwrap());

    let lock = put(site.path(SERVER), &golden("paused.status"));
    lock.lock().unwrap();
    let paused = read_at(&site, written("paused.status"));
    assert_eq!((states(&paused), kinds(paused.problems())), (vec![ServerState::Paused], vec!["paused", "behind"]));
}

#[test]
fn a_copy_through_an_editor_reads_the_same_and_a_changed_one_is_unknown() {
    let (site, whole) = (Site::new(), golden("shut-down.status"));
    let text = String::from_utf8(whole.clone()).unwrap();
    put(site.path(SERVER), format!("\u{feff}\r\n{}", text.trim_end().replace('\n', "\r\n")).as_bytes());
    assert_eq!(states(&read(&site)), [ServerState::ShutDown]);

    let used = text.trim_end().len();
    for at in (0..used).step_by(7) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for bytes in [&changed[..], &whole[..at]] {
            put(site.path(SERVER), bytes);
            assert_eq!(kinds(read(&site).problems()), ["unknown"], "{at}");
        }
    }
}

#[test]
fn a_watch_believes_a_changing_file_and_not_a_wrong_clock() {
    let site = Site::new();
    let mut server = site.server("");
    until(&site, FolderStatus::is_well);
    let mut watch = StatusWatch::new(&site.path(""));
    let ahead = || SystemTime::now() + 60 * MINUTE;
    assert_eq!(states(&watch.look(ahead()).unwrap()), [ServerState::Frozen]);
    until(&site, |_| {
        server.host.tend();
        watch.look(ahead()).unwrap().is_well()
    });
}

#[test]
fn a_date_in_the_future_does_not_keep_a_silent_server_young() {
    let site = Site::new();
    let lock = put(site.path(SERVER), &golden("recording.status"));
    lock.lock().unwrap();
    let mut watch = StatusWatch::new(&site.path(""));
    let behind = written("recording.status") - 60 * MINUTE;
    until(&site, |_| watch.look(behind).unwrap().servers()[0].report_age_seconds > Some(0.2));
}

#[test]
fn hosts_are_found_under_a_folder_and_from_their_matches() {
    let site = Site::new();
    assert!(FolderStatus::read(&site.path(""), SystemTime::now()).is_err());
    fs::create_dir_all(site.path("us/matches")).unwrap();
    assert_eq!(kinds(read(&site).problems()), ["unknown"]);

    put(site.path("eu/box-1/replays").join(SERVER), &golden("recording.status"));
    put(site.path("us").join(SERVER), &golden("shut-down.status"));
    let status = read(&site);
    let names: Vec<_> = status.servers().iter().map(|server| &*server.name).collect();
    assert_eq!(names, ["eu/box-1/replays/main", "us/main"]);
    assert_eq!(status.problems()[0].server(), Some(names[0]));
    assert_eq!(
        states(&FolderStatus::read(&site.path("us/matches"), SystemTime::now()).unwrap()),
        [ServerState::ShutDown]
    );

    // Deleting its status file forgets a server.
    fs::remove_dir_all(site.path("eu")).unwrap();
    put(site.path("us/.status/server-old.status"), &golden("recording.status"));
    assert!(!read(&site).is_well());
    fs::remove_file(site.path("us/.status/server-old.status")).unwrap();
    assert!(read(&site).is_well());
}

#[test]
fn a_push_is_trouble_if_it_fails_hangs_dies_or_stops_while_a_server_runs() {
    let site = Site::new();
    put(site.path(SERVER), &golden("shut-down.status"));
    let judged = |name: &str, is_locked: bool, age: Duration| {
        let lock = put(site.path(PUSH), &golden(name));
        if is_locked {
            lock.lock().unwrap();
        }
        let status = read_at(&site, written(name) + age);
        lock.unlock().ok();
        (status.pushes()[0].state, kinds(status.problems()).contains(&"push"))
    };
    assert_eq!(judged("push-running.status", true, Duration::ZERO), (PushState::Running, false));
    assert_eq!(judged("push-running.status", true, MINUTE), (PushState::Frozen, true));
    assert_eq!(judged("push-running.status", false, Duration::ZERO), (PushState::Killed, true));
    assert_eq!(judged("push-failed.status", false, MINUTE), (PushState::Failing, true));
    assert_eq!(judged("push-stopped.status", false, MINUTE), (PushState::Stopped, false));

    let lock = put(site.path(SERVER), &golden("recording.status"));
    lock.lock().unwrap();
    assert_eq!(judged("push-stopped.status", false, MINUTE), (PushState::Stopped, true));
}
