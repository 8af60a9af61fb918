//! `tickreel account`, and what `serve --desk` says when it starts.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    net::SocketAddr,
};

use serde_json::json;
use tickreel_suite::http;

use super::{Running, serve};
use crate::support::{Folder, chat_line};

fn folder() -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("in/matches")).unwrap();
    folder
}

/// Presses the button on a link's page, and returns the session's `Cookie` header.
pub(super) fn sign_in(link: &str) -> (SocketAddr, String) {
    let (address, form) = link.strip_prefix("http://").unwrap().split_once("/staff/sign-in?").unwrap();
    let address = address.parse().unwrap();
    let kind = "Content-Type: application/x-www-form-urlencoded";
    let answer = http::send(address, "POST", "/staff/sign-in", &[kind], Some(form.as_bytes()));
    let session = answer.header("set-cookie").lines().find(|cookie| cookie.contains("session")).unwrap();
    (address, format!("Cookie: {}", session.split(';').next().unwrap()))
}

#[test]
fn a_new_desk_prints_a_link_and_says_if_nothing_is_public() {
    let folder = folder();
    folder.record("in/a.reel", chat_line(1)).exits(0);
    let mut server = Running(folder.command("serve in --desk state --listen 0").spawn().unwrap());
    let lines: Vec<_> = BufReader::new(server.0.stdout.take().unwrap()).lines().take(3).map(Result::unwrap).collect();
    assert!(lines[0].starts_with("Serving in ") && lines[1].contains("admin"), "{lines:?}");
    let (address, cookie) = sign_in(&lines[2]);
    assert_eq!(http::get(address, "/staff/demos/a.reel", &[&cookie]).status(), 200);

    let (mut errors, mut log) = (BufReader::new(server.0.stderr.take().unwrap()), String::new());
    errors.read_line(&mut log).unwrap();
    assert!(log.contains("the public sees no demo") && log.contains("`matches`"), "{log}");
    drop(server);
    errors.read_to_string(&mut log).unwrap();
    assert!([&lines[2], &cookie].iter().all(|it| !log.contains(it.rsplit('=').next().unwrap())), "{log}");
}

#[test]
fn accounts_are_made_changed_and_revoked_while_the_server_runs() {
    let folder = folder();
    folder.run("account add olga --role Moderator --desk state").exits(0).complains("assumes http://127.0.0.1:8080");
    let (_server, served_at) = serve(&folder, "in --desk state");
    let added = folder.run("account add maria --desk state --by olga").quiet().prints("Added maria as a viewer.");
    let (address, cookie) = sign_in(added.out.lines().last().unwrap());
    assert_eq!(address, served_at);
    let front = || http::get(address, "/staff/", &[&cookie]);
    assert!(front().text().contains(">Viewer<"));
    folder.run("account role MARIA moderator --desk state").quiet().prints("maria is now a moderator.");
    assert!(front().text().contains(">Moderator<"));

    sign_in(folder.run("account link maria --desk state --json").quiet().json()["link"].as_str().unwrap());
    let proxied = folder.run("account add vera@example.org --no-link --desk state --json").quiet().json();
    assert_eq!((proxied.get("link"), &proxied["link_expires"]), (None, &json!(null)));
    let mut listed = folder.run("account list --desk state --json").quiet().json()["accounts"][1].take();
    assert!(listed["added"].take().as_str().unwrap().ends_with('Z'));
    assert_eq!(
        listed,
        json!({"name": "maria", "role": "moderator", "added": null, "has_password": false, "sessions": 2, "link_expires": null})
    );
    folder.run("account list --desk state").quiet().prints("maria             moderator  ");

    folder.run("account revoke maria --desk state --by olga").quiet().prints("Revoked maria");
    assert_eq!(front().status(), 401);
    assert!(String::from_utf8(folder.read("state/accounts.log")).unwrap().ends_with(" olga: revoked maria\n"));
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let folder = folder();
    folder.run("account list --desk state").exits(2).complains("no such folder");
    assert!(!folder.path("state").exists());
    folder.run("account add maria --no-link --desk state").quiet();
    let before = folder.read("state/accounts.json");
    folder.write("short", "0123456789abcdef");
    for (args, complaint) in [
        ("account add MARIA", "already an account named maria"),
        ("account add Token", "stands for the staff token"),
        ("account add mar\u{456}a", "ASCII letters"),
        ("account add vera --role admin", "possible values: viewer, moderator"),
        ("account revoke vera", "no account named vera"),
        ("account link http://127.0.0.1/staff/sign-in?link=hunter2", "ASCII letters"),
        ("serve in --listen 0 --proxy-secret-file hunter2", "no such file"),
        ("serve in --listen 0 --proxy-secret-file short", "at least 32 characters"),
        ("serve in --listen 0 --proxy-user-header X-User", "--proxy-secret-file"),
    ] {
        assert!(!folder.run(&format!("{args} --desk state")).exits(2).complains(complaint).err.contains("hunter2"));
    }
    assert_eq!(folder.read("state/accounts.json"), before);
}

#[cfg(unix)]
#[test]
fn a_desk_says_if_the_matches_are_behind_a_link() {
    let folder = folder();
    folder.record("in/a.reel", chat_line(1)).exits(0);
    std::fs::create_dir(folder.path("replays")).unwrap();
    std::os::unix::fs::symlink(folder.path("in"), folder.path("replays/matches")).unwrap();
    let mut server = Running(folder.command("serve replays --desk state --listen 0").spawn().unwrap());
    let log = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(log.contains("matches: its demos are not served: it is a symbolic link"), "{log}");
}
