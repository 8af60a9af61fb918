//! `tickreel status`, on the files of real `tickreel host` and `tickreel push` processes.

use std::{
    io::Write,
    process::{Child, Stdio},
};

use serde_json::{Value, json};
use tickreel_suite::wait_until;

use crate::support::{Folder, chat_line};

const HOST: &str = "host --tick-rate 10 --replay-dir replays --replay-min-free-mib 0";

/// Is killed when it is dropped, so that a failed test leaves no process behind.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts a host, and waits until it records.
fn start(folder: &Folder) -> Running {
    let mut host = Running(folder.command(HOST).stdin(Stdio::piped()).spawn().unwrap());
    let lines: String = (0..30).map(chat_line).collect();
    host.0.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    until(folder, |status| status["servers"][0]["state"] == "recording" && status["servers"][0]["open_demos"] == 1);
    host
}

fn stop(mut host: Running) {
    drop(host.0.stdin.take());
    assert!(host.0.wait().unwrap().success());
}

fn until(folder: &Folder, wanted: impl Fn(&Value) -> bool) -> Value {
    let mut status = Value::Null;
    wait_until("the status is as wanted", || {
        status = serde_json::from_str(&folder.run("status replays --json").out).unwrap_or_default();
        wanted(&status)
    });
    status
}

#[test]
fn a_kill_shows_until_the_next_start_and_is_remembered_after_it() {
    let folder = Folder::new();
    let host = start(&folder);
    folder.run("status replays").quiet().prints("main: recording").prints("Status       well");
    drop(host);
    folder.run("status replays").exits(1).prints("main: KILLED").prints("NOT WELL: 1 problem");
    let killed = folder.run("status replays --json").exits(1).json();
    assert_eq!((&killed["well"], &killed["problems"][0]["kind"]), (&json!(false), &json!("killed")));

    let host = start(&folder);
    let restarted = folder.run("status replays --json").quiet().json();
    assert_eq!(restarted["servers"][0]["kills"], 1);
    assert_eq!(restarted["notices"][0]["id"], killed["problems"][0]["id"]);
    stop(host);
    folder.run("status replays").quiet().prints("main: shut down").prints("1 run before this one");
    folder.run("status .").quiet().prints("replays/main: shut down");
}

#[cfg(unix)]
#[test]
fn a_stopped_process_is_frozen_until_it_goes_on() {
    let folder = Folder::new();
    let host = start(&folder);
    let signal = |name: &str| {
        let sent = std::process::Command::new("sh").arg("-c").arg(format!("kill -{name} {}", host.0.id())).status();
        assert!(sent.unwrap().success());
    };
    signal("STOP");
    let frozen = until(&folder, |status| {
        // Each try starts a process.
        std::thread::sleep(std::time::Duration::from_millis(200));
        status["well"] == false
    });
    assert_eq!((&frozen["servers"][0]["state"], &frozen["problems"][0]["kind"]), (&json!("frozen"), &json!("frozen")));
    signal("CONT");
    until(&folder, |status| status["well"] == true);
}

#[test]
fn a_folder_without_a_host_is_not_well_and_a_host_that_is_off_leaves_none() {
    let folder = Folder::new();
    folder.run(&format!("{HOST} --replay-enabled false")).exits(0);
    assert!(folder.names().is_empty());
    folder.run("status .").exits(1).prints("no host has run in");
    folder.run("status replays").exits(2).complains("replays: cannot list it");
}

#[test]
fn a_url_is_not_taken_for_a_folder() {
    Folder::new().run("status s3://demos/eu").exits(2).complains("s3://demos/eu: status takes no URL");
}

#[cfg(feature = "remote")]
#[test]
fn a_push_shows_its_failure_its_backlog_and_its_death() {
    let folder = Folder::new();
    stop(start(&folder));
    folder.run("status replays").quiet().prints("none has reported");
    // A file is in the way of the demo's folder.
    std::fs::create_dir(folder.path("archive")).unwrap();
    folder.write("archive/matches", "");
    folder.run("push replays archive").exits(2);
    let failing = folder.run("status replays --json").exits(1).json();
    let push = &failing["pushes"][0];
    assert_eq!((&push["state"], &push["backlog"]["demos"]), (&json!("failing"), &json!(1)));
    assert!(push["success_age_seconds"].is_null() && push["error"].as_str().unwrap().contains(".reel"));
    folder.run("push replays archive").exits(2);
    assert_eq!(folder.run("status replays --json").json()["problems"][0]["id"], failing["problems"][0]["id"]);

    std::fs::remove_file(folder.path("archive/matches")).unwrap();
    folder.run("push replays archive").exits(0);
    folder.run("status replays").quiet().prints("archive: done, 0 demos waiting").prints("last success");
    assert!(!folder.path("archive/.status").exists() && !folder.path("archive/.pushed").exists());

    let watching = Running(folder.command("push replays archive --watch").spawn().unwrap());
    until(&folder, |status| status["well"] == true && status["pushes"][0]["state"] == "running");
    drop(watching);
    folder.run("status replays").exits(1).prints("was killed").prints("(0 B) at its last report");
}

#[cfg(feature = "remote")]
#[test]
fn a_conflict_stays_a_failure_in_the_rounds_that_pass_it_over() {
    let folder = Folder::new();
    stop(start(&folder));
    folder.run("push replays archive").exits(0);
    let copies = tickreel_files::walk(&folder.path("archive"), |path| tickreel_files::has_extension(path, "reel"));
    std::fs::write(copies[0].as_ref().unwrap(), "other bytes").unwrap();
    let _watching = Running(folder.command("push replays archive --watch").spawn().unwrap());
    let failing = until(&folder, |status| status["pushes"][0]["state"] == "failing");
    let since_success = |status: &Value| status["pushes"][0]["success_age_seconds"].as_f64().unwrap();
    let later = until(&folder, |status| {
        // Each try starts a process.
        std::thread::sleep(std::time::Duration::from_millis(200));
        status["well"] == true || since_success(status) > since_success(&failing) + 4.0
    });
    assert_eq!(later["problems"][0]["id"], failing["problems"][0]["id"]);
}

#[cfg(feature = "remote")]
#[test]
fn a_push_that_cannot_write_its_status_file_uploads_all_the_same() {
    let folder = Folder::new();
    stop(start(&folder));
    folder.write("replays/.pushed", "");
    folder.run("push replays archive").quiet().prints("uploaded");
    folder.run("status replays").quiet();
}
