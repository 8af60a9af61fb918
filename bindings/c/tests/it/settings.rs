use std::{
    ffi::{c_char, c_void},
    fs,
    thread::{self, ThreadId},
};

use tickreel_c::*;

use crate::support::*;

#[test]
fn a_typo_in_the_config_is_an_error_that_names_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("replay.toml");
    fs::write(&file, "\u{feff}\r\nring_secnds = 30\r\n").unwrap();
    let (status, host) = open_host(Some(&file), &[]);
    assert_fails(
        status,
        TICKREEL_ERROR_CONFIG,
        "line 2: there is no setting \"ring_secnds\"; the nearest is ring_seconds",
    );
    assert!(host.is_null());
    assert_fails(open_host(None, &["dir".into()]).0, TICKREEL_ERROR_ARGUMENT, "defaults[0]");
}

#[test]
fn the_operator_can_turn_recording_off_without_the_game_noticing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("replay.toml");
    fs::write(&file, "enabled = false\ndir = 'demos'").unwrap();
    let (status, host) = open_host(Some(&file), &["enabled=true".into()]);
    assert_ok(status);
    let server = Server { host, folder };
    assert_ok(server.send(HEADER, &[]));
    let world = server.channel("world", TICKREEL_ENCODING_BYTES, None);
    for status in [server.tick(0), server.part(world, b"a", 0), server.record(world, b"a")] {
        assert_ok(status);
    }
    assert_ok(server.send(r#"{"type":"ban","hold":"ban-1"}"#, &[]));
    let answers = server.close();
    assert_eq!((&answers[0]["enabled"], &answers[1]["type"]), (&false.into(), &"clip_failed".into()));
    assert_eq!(server.folder.path().read_dir().unwrap().count(), 1);
}

/// The only test that takes the log, which all hosts of the process share.
#[test]
fn the_log_reaches_the_callback_on_the_callers_thread() {
    unsafe extern "C" fn take(user: *mut c_void, level: i32, line: *const c_char) {
        let lines = unsafe { &mut *user.cast::<Vec<(ThreadId, i32, String)>>() };
        lines.push((thread::current().id(), level, text(line)));
        // The callback may call the library.
        unsafe extern "C" fn ignore(_: *mut c_void, _: i32, _: *const c_char) {}
        if lines.last().unwrap().2.contains("the last line") {
            assert_ok(unsafe { tickreel_poll_log(Some(ignore), user) });
        }
    }
    let (server, world) = Server::begun(&[]);
    server.tick(0);
    assert_ok(server.record(world, b"a"));
    server.send(r#"{"type":"\u001b[2Jnonsense"}"#, &[]);
    server.close();
    tracing::info!(target: "tickreel", "the last line");

    let mut lines: Vec<(ThreadId, i32, String)> = Vec::new();
    assert_ok(unsafe { tickreel_poll_log(Some(take), (&raw mut lines).cast()) });
    assert!(
        lines.iter().all(|(thread, _, line)| *thread == thread::current().id() && !line.contains(char::is_control))
    );
    let name = server.match_files()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let level_of = |words: &str| lines.iter().find(|(.., line)| line.contains(words)).map(|(_, level, _)| *level);
    assert_eq!((level_of(&name), level_of("nonsense")), (Some(TICKREEL_LOG_INFO), Some(TICKREEL_LOG_WARNING)));
}
