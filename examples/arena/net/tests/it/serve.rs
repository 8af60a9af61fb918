//! The server, as a process.

use std::{
    fs::{self, File},
    io::Write,
    net::UdpSocket,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use arena::{Server, Settings, Truth, check_playback};
use bevy_tickreel::{
    host::{Config, Host, verify_ledger},
    player::{Checks, Demo, Evidence, FileSource, Verdict, verify},
};
use tempfile::TempDir;
use tickreel_suite::wait_until;

use crate::SECOND;

/// The demos in a folder, in the order in which one server began them.
fn demos(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension() == Some("reel".as_ref()));
    paths.sort_by_key(|path| Demo::open_file(path).unwrap().ticks().map(|ticks| *ticks.start()));
    paths
}

/// A running server, whose replies go to the file `out` and whose log goes to `log`.
struct Live {
    child: Child,
    folder: TempDir,
}

impl Live {
    fn start(config: &str, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("replay.toml"), format!("min_free_mib = 0\n{config}")).unwrap();
        let [out, log] = ["out", "log"].map(|name| File::create(folder.path().join(name)).unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena-server"));
        command.current_dir(folder.path()).env_remove("RUST_LOG").args(["--listen", "127.0.0.1:0", "--bots", "2"]);
        let child = set_up(command.stdin(Stdio::piped()).stdout(out).stderr(log)).spawn().unwrap();
        Self { child, folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn type_in(&mut self, lines: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(lines.as_ref()).unwrap();
    }

    fn wait_for_sealed(&self, count: usize) {
        wait_until("matches are sealed", || self.read("log").matches("is sealed").count() >= count);
    }

    fn wait_for_success(&mut self) {
        wait_until("the server has stopped", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.read("log"));
    }

    fn assert_ledger_lists(&self, path: &str, count: usize) {
        let report = verify_ledger(self.path(path), &[], None).unwrap();
        assert!(report.is_whole() && report.present() == count as u64, "{report:?}");
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn a_ban_right_before_quit_keeps_its_evidence_and_typed_text_stays_text() {
    let mut live = Live::start("", |command| command);
    live.type_in(b"help\n\nplayers\nban\nkick ../\x1b[2J\n\xff\n");
    live.type_in(format!("ban Метелица {}\n", "x".repeat(5000)));
    live.type_in("replay status\nreplay save 5 ../nice\nBAN метелица wall \x1b[2Jhack\r\nquit\nplayers\n");
    live.wait_for_success();

    let (out, log) = (live.read("out"), live.read("log"));
    let replies = ["ban NAME", "2 player(s)", "usage: ban", "nobody here", "no command", "at most", "On disk"];
    assert!(replies.iter().all(|reply| out.contains(reply)), "{out}");
    assert!(out.lines().last().unwrap().starts_with("banning Метелица"), "{out}");
    assert!(log.contains("is banned: wall") && log.contains("held as \"ban-acct-"), "{log}");
    assert!(!out.contains('\x1b') && !log.contains('\x1b'));

    let clip = demos(live.path("demos/live/evidence")).remove(0);
    let checks = Checks::new().evidence(Evidence::parse(fs::read(clip.with_extension("json")).unwrap()).unwrap());
    for path in [clip, demos(live.path("demos/live/matches")).remove(0)] {
        assert_eq!(verify(&FileSource::open(path).unwrap(), &checks).unwrap().verdict(), Verdict::Whole);
    }
    live.assert_ledger_lists("demos/live/ledgers/server-arena.ledger", 3);
}

#[test]
fn match_follows_match_where_the_layers_say_and_each_equals_the_truth() {
    let mut live = Live::start("dir = 'no'\nserver = 'no'", |command| {
        command.args(["--seconds", "1", "--replay-dir", "reels"]).env("TICKREEL_DIR", "no").env("TICKREEL_SERVER", "eu")
    });
    live.wait_for_sealed(2);
    live.type_in("quit\n");
    live.wait_for_success();

    // The same seed plays the same matches.
    let matches = demos(live.path("reels/matches"));
    let mut twin = Server::new(Settings { bots: 2, seed: 1 }, Host::builder(Config::off()));
    twin.app_mut().insert_resource(arena::MatchLength(SECOND));
    let truth = Truth::watch(&mut twin, matches.len() as u64 * SECOND);
    for (number, path) in (0..).zip(&matches) {
        let demo = Demo::open_file(path).unwrap();
        assert_eq!(*demo.ticks().unwrap().start(), number * SECOND);
        check_playback(&demo, &truth, 3).unwrap();
    }
    live.assert_ledger_lists("reels/ledgers/server-eu.ledger", matches.len());
}

#[cfg(unix)]
#[test]
fn without_input_it_runs_until_a_signal_and_then_seals() {
    for signal in ["INT", "TERM"] {
        let mut live = Live::start("", |command| command.args(["--seconds", "1"]).stdin(Stdio::null()));
        live.wait_for_sealed(1);
        let kill = format!("kill -{signal} {}", live.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        live.wait_for_success();
        let matches = demos(live.path("demos/live/matches"));
        assert!(matches.len() >= 2 && matches.iter().all(|path| Demo::open_file(path).unwrap().final_hash().is_some()));
        live.assert_ledger_lists("demos/live/ledgers/server-arena.ledger", matches.len());
    }
}

#[test]
fn a_wrong_setting_is_logged_without_its_secret_and_the_game_runs_on() {
    let secret = "5e".repeat(32);
    let mut live = Live::start("", |command| command.env("TICKREEL_KEY_FILE", &secret));
    live.type_in("replay status\nkick Метелица\nplayers\nquit\n");
    live.wait_for_success();
    let (out, log) = (live.read("out"), live.read("log"));
    assert!(out.starts_with("recording is off\nkicking") && out.ends_with("1 player(s)\n"), "{out}");
    assert!(
        log.contains("recording is off: environment variable TICKREEL_KEY_FILE") && !log.contains(&secret),
        "{log}"
    );
    assert!(!live.path("demos").exists());
}

#[test]
fn a_port_in_use_is_an_error_that_leaves_no_files() {
    let (taken, folder) = (UdpSocket::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena-server"));
    let output = command.current_dir(&folder).args(["--listen", &address]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot listen on {address}")));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
