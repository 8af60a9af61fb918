//! The accounts file, and the folder that it is in.

use std::{fs, path::Path, thread, time::Duration};

use serde_json::{Value, json};
use tickreel_remote::{Accounts, Role, Server};

use crate::staff_desk::Desk;

const GOLDEN: &str = include_str!("../../../tests/golden/v2/accounts/accounts.json");

fn desk_with(file: &str) -> Desk {
    let desk = Desk::new(Duration::ZERO);
    fs::create_dir(desk.state()).unwrap();
    fs::write(desk.state().join("accounts.json"), file).unwrap();
    desk
}

/// Its link is 32 bytes of 1, its session 32 bytes of 2, and its known browser 32 bytes of 3. They expire in 2100.
/// Its hashes were made in Python, with `argon2-cffi` and `hashlib`.
#[test]
fn the_golden_files_password_link_session_and_browser_still_work() {
    for file in [GOLDEN.into(), format!("\u{feff}{}\r\n", GOLDEN.replace('\n', "\r\n"))] {
        let mut desk = desk_with(&file);
        assert_eq!(desk.accounts().site_url().unwrap().as_deref(), Some("https://demos.example"));
        let listed = desk.accounts().list().unwrap();
        assert_eq!(
            Vec::from_iter(listed.iter().map(|it| (&*it.name, it.role, it.has_password, it.sessions))),
            [("maria", Role::Moderator, true, 1), ("vera@example.org", Role::Viewer, false, 0)]
        );
        assert!(desk.start(|builder| builder).first_sign_in_link().is_none());
        let mut browser = desk.stranger();
        assert_eq!(browser.use_link(&format!("/staff/sign-in?link={}", "01".repeat(32))).status(), 303);
        for (name, value) in &mut browser.cookies {
            *value = if name.contains("session") { "02" } else { "03" }.repeat(32);
        }
        assert!(browser.get("/staff/").text().contains(">maria<"));
        let fields = |password| [("name", "maria"), ("password", password)];
        assert!((0..9).any(|_| desk.stranger().post_as_is("/staff/sign-in", &fields("a guess")).status() == 429));
        assert_eq!(browser.post_as_is("/staff/sign-in", &fields("the golden password")).status(), 303);
    }
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_its_fault_and_left_alone() {
    let many = Vec::from_iter((0..1001).map(|_| serde_json::from_str::<Value>(GOLDEN).unwrap()["accounts"][1].take()));
    for (file, fault) in [
        (String::new(), "not a valid accounts file"),
        (GOLDEN[..100].into(), "at line"),
        (GOLDEN.replace(r#""version": 1"#, r#""version": 2, "new": 1"#), "it has version 2"),
        (GOLDEN.replace(r#""role": "viewer""#, r#""role": "viewer", "locked": true"#), "unknown field `locked`"),
        (GOLDEN.replace("vera@example.org", "Maria"), "account 2: an earlier account has the same name"),
        (GOLDEN.replace("vera@example.org", "<b>"), "account 2: a name is"),
        (GOLDEN.replace("$argon2id$", "plain"), "account 1: its password is not"),
        (GOLDEN.replace("m=19456", "m=999999999"), "too much memory or time"),
        (GOLDEN.replace("t=2", "t=999999"), "too much memory or time"),
        (json!({"version": 1, "accounts": many}).to_string(), "more than 1000 accounts"),
        (" ".repeat(5 << 20), "larger than"),
    ] {
        let desk = desk_with(&file);
        let path = desk.state().join("accounts.json");
        let error = Server::builder(desk.path("")).listen(desk.address).desk(desk.state()).start().unwrap_err();
        assert!(error.to_string().contains(fault) && error.path() == Some(&path), "{error}");
        assert_eq!(Accounts::open(desk.state()).unwrap_err(), error);
        assert!(fs::read_to_string(path).unwrap() == file);
    }
}

#[test]
fn changes_made_at_the_same_time_are_all_kept() {
    let desk = Desk::new(Duration::ZERO);
    thread::scope(|scope| {
        for writer in 0..6 {
            let accounts = desk.accounts();
            scope.spawn(move || {
                for number in 0..4 {
                    accounts.add(&format!("user-{writer}-{number}"), Role::Viewer, "test").unwrap();
                }
            });
        }
    });
    assert_eq!(desk.accounts().list().unwrap().len(), 24);
}

#[test]
fn a_change_that_cannot_be_logged_is_not_made() {
    let desk = desk_with(GOLDEN);
    let log = desk.state().join("accounts.log");
    fs::create_dir(&log).unwrap();
    assert_eq!(desk.accounts().set_role("maria", Role::Viewer, "test").unwrap_err().path(), Some(&*log));
    assert_eq!(fs::read_to_string(desk.state().join("accounts.json")).unwrap(), GOLDEN);
    fs::remove_dir(&log).unwrap();
    assert_eq!(desk.accounts().set_role("maria", Role::Viewer, "test").unwrap().role, Role::Viewer);
}

#[cfg(unix)]
#[test]
fn root_does_not_take_the_file_away_from_the_servers_user() {
    let desk = desk_with(GOLDEN);
    let path = desk.state().join("accounts.json");
    if std::os::unix::fs::chown(&path, Some(54_321), None).is_err() {
        return tickreel_suite::left_out("giving a file to another user needs root");
    }
    let error = desk.accounts().revoke("maria", "root").unwrap_err();
    assert!(error.to_string().contains("sudo -u '#54321'"), "{error}");
    assert_eq!(fs::read_to_string(path).unwrap(), GOLDEN);
}

#[test]
fn a_second_server_that_cannot_listen_leaves_the_first_ones_link_alone() {
    let mut desk = Desk::new(Duration::ZERO);
    let link = desk.start(|builder| builder).first_sign_in_link().unwrap().url("");
    assert!(Server::builder(desk.path("")).listen(desk.address).desk(desk.state()).start().is_err());
    assert_eq!(desk.stranger().use_link(&link).status(), 303);
}

#[test]
fn a_desks_folder_is_refused_where_the_public_would_get_its_demos() {
    let desk = Desk::new(Duration::ZERO);
    let start = |served: &str, state: &Path| {
        fs::create_dir_all(desk.path(served)).unwrap();
        Server::builder(desk.path(served)).listen(desk.address).desk(state).start().map(drop)
    };
    for (served, state) in [("", "matches"), ("", "eu/../matches"), ("matches", "matches"), ("a/cases/matches", "a")] {
        let error = start(served, &desk.path(state)).unwrap_err();
        assert!(error.to_string().contains("the public would get"), "{served} {state}: {error}");
    }
    for (served, state) in [("", "desk"), ("", ""), ("replays", "")] {
        assert_eq!(start(served, &desk.path(state)), Ok(()), "{served} {state}");
    }
}
