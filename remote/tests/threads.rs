//! A server leaves no thread behind. This is a program of its own, since it counts the threads of the whole process.
#![cfg(target_os = "linux")]

use std::fs;

use tickreel_remote::Server;
use tickreel_suite::{game::Match, http};

/// The kernel's flag for a thread that has exited, which `/proc` may list for a moment after it was joined.
const PF_EXITING: u64 = 4;

fn running_threads() -> usize {
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    let stats = tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("stat")).ok());
    // The flags are the seventh field after the name, which is in brackets.
    let flags = stats.filter_map(|stat| stat.rsplit(") ").next()?.split(' ').nth(6)?.parse::<u64>().ok());
    flags.filter(|flags| flags & PF_EXITING == 0).count()
}

#[test]
fn a_servers_threads_have_ended_when_it_is_dropped_or_fails_to_start() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.reel"), Match::plain(100).bytes).unwrap();
    let before = running_threads();
    // Threads that are not waited for end soon by themselves, so one round could miss them.
    for _ in 0..20 {
        let server = Server::builder(folder.path()).listen(([127, 0, 0, 1], 0).into()).start().unwrap();
        let serving = running_threads();
        assert!(serving > before);
        assert_eq!(http::get(server.address(), "/demos/a.reel", &[]).status(), 200);
        assert!(Server::builder(folder.path()).listen(server.address()).start().is_err());
        drop(server);
        assert!(running_threads() <= before);
    }
}
