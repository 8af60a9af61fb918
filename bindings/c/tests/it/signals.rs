use std::fs;

use tickreel_suite::wait_until;

use crate::support::*;

/// Whether the thread with this folder in `/proc` blocks SIGTERM; `None` if it has ended.
fn blocks_sigterm(thread: &std::path::Path) -> Option<bool> {
    let status = fs::read_to_string(thread.join("status")).ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:"))?;
    // An ending thread has no signal state left, and shows no threads beside it.
    let is_ending = status.lines().any(|line| line == "Threads:\t0");
    (!is_ending).then(|| u64::from_str_radix(mask.trim(), 16).unwrap() & 1 << (libc::SIGTERM - 1) != 0)
}

#[test]
fn the_librarys_threads_take_no_signal_of_the_games() {
    let (server, world) = Server::begun(&[]);
    for tick in 0..200 {
        server.tick(tick);
        assert_ok(server.record(world, b"move"));
    }
    assert_ok(server.send(r#"{"type":"ban","hold":"ban-1"}"#, &[]));
    wait_until("a writer has made its file", || {
        server.answers();
        server.folder.path().join("matches").exists() && !server.match_files().is_empty()
    });

    let threads = fs::read_dir("/proc/self/task").unwrap().map(|thread| thread.unwrap().path());
    let ours = threads.filter(|thread| fs::read(thread.join("comm")).is_ok_and(|name| name.starts_with(b"tickreel")));
    let blocking: Vec<_> = ours.filter_map(|thread| blocks_sigterm(&thread)).collect();
    assert!(blocking.len() >= 3 && !blocking.contains(&false), "{blocking:?}");
    assert_eq!(blocks_sigterm("/proc/thread-self".as_ref()), Some(false));
}
