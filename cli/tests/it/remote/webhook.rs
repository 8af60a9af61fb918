//! `serve --webhook-file`

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
        mpsc,
    },
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};
use tickreel_host::status::FolderStatus;
use tickreel_suite::{http, wait_until};

use super::{Running, serve};
use crate::support::{Folder, long_match};

const ARGS: &str = "in --desk state --webhook-file hook.url";

/// A folder whose `hook.url` names a receiver, the status that it answers with, and what waits for its next request.
fn folder_and_receiver(status: u16) -> (Folder, Arc<AtomicU16>, impl Fn() -> (u16, Value)) {
    let status = Arc::new(AtomicU16::new(status));
    let (sender, requests) = mpsc::channel();
    let shared = status.clone();
    let address = http::serve(move |request| {
        let status = shared.load(Ordering::SeqCst);
        let _ = sender.send((status, serde_json::from_slice(&request.body).unwrap_or_default()));
        http::answer(status, "", request.line.as_bytes())
    });
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    folder.write("hook.url", format!("\u{feff}\r\nhttp://{address}/hunter2\r\n"));
    (folder, status, move || requests.recv_timeout(Duration::from_secs(60)).unwrap())
}

#[test]
fn a_case_outlasts_a_killed_desk_and_the_url_is_never_shown() {
    let (folder, status, next_request) = folder_and_receiver(404);
    let (mut server, _) = serve(&folder, ARGS);
    folder.write("in.jsonl", long_match() + "{\"type\":\"ban\",\"hold\":\"ban-1\",\"subject\":\"7\"}\n");
    let mut host = folder.command("host --tick-rate 10 --replay-dir in --replay-min-free-mib 0");
    assert!(host.stdin(fs::File::open(folder.path("in.jsonl")).unwrap()).output().unwrap().status.success());
    let (_, first) = next_request();
    assert_eq!(first["case"]["name"], "ban-1");
    // The first failure is logged before the second attempt.
    next_request();
    server.0.kill().unwrap();
    server.0.wait().unwrap();
    let mut log = String::new();
    server.0.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(log.contains("404 Not Found") && log.contains("--public-url") && !log.contains("hunter2"), "{log}");

    status.store(200, Ordering::SeqCst);
    let _server = serve(&folder, &format!("{ARGS} --public-url https://demos.example"));
    let (_, taken) = std::iter::repeat_with(next_request).find(|(status, _)| *status == 200).unwrap();
    assert_eq!(taken["id"], first["id"]);
    assert_eq!(taken["link"], "https://demos.example/staff/cases/case?name=ban-1");
}

#[test]
fn the_setup_can_be_tested_and_its_mistakes_are_named() {
    let (folder, status, next_request) = folder_and_receiver(200);
    let test = format!("serve {ARGS} --public-url https://demos.example --webhook-test");
    folder.run(&format!("{test} --webhook-format Discord")).quiet().prints("took the test message");
    assert_eq!(next_request().1["embeds"][0]["url"], "https://demos.example/staff/");
    assert!(!folder.path("state").exists());

    status.store(401, Ordering::SeqCst);
    folder.write("bad.url", "hunter2");
    for (args, code, cause) in [
        (&*test, 1, "401"),
        ("serve in --desk state --webhook-file http://127.0.0.1:1/hunter2", 2, "save it in a file"),
        ("serve in --desk state --webhook-file bad.url", 2, "starts with https://"),
        ("serve in --webhook-file hook.url", 2, "--desk"),
    ] {
        assert!(!folder.run(args).exits(code).complains(cause).err.contains("hunter2"));
    }
}

#[test]
fn a_killed_host_is_posted_as_trouble() {
    let (folder, _, next_request) = folder_and_receiver(200);
    let mut host = folder.command("host --tick-rate 10 --replay-dir in --replay-min-free-mib 0 --replay-server eu-1");
    let mut host = Running(host.stdin(Stdio::piped()).spawn().unwrap());
    host.0.stdin.as_mut().unwrap().write_all(long_match().as_bytes()).unwrap();
    wait_until("the host reports", || FolderStatus::read(&folder.path("in"), SystemTime::now()).unwrap().is_well());
    drop(host);
    let _server = serve(&folder, ARGS);
    let (_, message) = next_request();
    let trouble = &message["trouble"];
    assert_eq!([&message["event"], &trouble["kind"], &trouble["server"]], ["trouble_began", "killed", "eu-1"]);
    assert_eq!(trouble["id"], message["id"]);
}

#[test]
fn a_case_that_a_wrong_clock_makes_old_is_logged() {
    let (folder, _, next_request) = folder_and_receiver(200);
    let (mut server, _) = serve(&folder, &format!("{ARGS} --public-url https://demos.example"));
    let mut journal = fs::File::create(folder.path("in/journal.jsonl")).unwrap();
    let mut enter = |name: &str, time: &str| {
        let line = json!({
            "version": 1, "time": time, "name": name, "event": "opened", "kind": "ban", "private": false,
            "exhibits": [{ "time": time }],
        });
        journal.write_all(format!("{line}\n").as_bytes()).unwrap();
    };
    enter("first", "2200-01-01T00:00:00Z");
    assert_eq!(next_request().1["case"]["name"], "first");
    enter("misdated", "1970-01-02T00:00:00Z");
    enter("last", "2201-01-01T00:00:00Z");
    assert_eq!(next_request().1["case"]["name"], "last");
    server.0.kill().unwrap();
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("\"misdated\"") && line.contains("1970-01-02")));
}

#[test]
fn a_desk_on_an_archive_says_that_it_posts_no_hosts_cases() {
    let (folder, _, _receiver) = folder_and_receiver(200);
    folder.host("--replay-dir host", long_match());
    folder.run("push host in/eu").exits(0);
    let (mut server, _) = serve(&folder, &format!("{ARGS} --public-url https://demos.example"));
    server.0.kill().unwrap();
    let mut log = String::new();
    server.0.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(log.contains("only the cases opened at this desk"), "{log}");
}
