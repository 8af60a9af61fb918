//! The whole way from a ban to its appeal, across a real crash.

use std::{
    env, fs,
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use arena::{Settings, channels::TEAM_CHAT, replay_app};
use bevy_tickreel::{
    Recording,
    player::{Checks, Demo, Edit, Evidence, FileSource, PublicKey, SecretKey, Verdict, verify},
};

use crate::{SECOND, demos, layers, play, seek, server};

const TEST: &str = "appeal::a_ban_holds_at_the_appeal_after_a_crash_a_cut_and_a_redaction";
/// Set for the copy of this test that is the server.
const SERVER_FOLDER: &str = "ARENA_APPEAL_FOLDER";
const SETTINGS: Settings = Settings { bots: 8, seed: 1 };

/// Plays until it has banned someone and gone on for a while, and then waits to be killed. The secret dies with it.
fn serve(folder: &Path) {
    let key = SecretKey::generate().unwrap();
    fs::write(folder.join("server.pub"), key.public_key().to_file_text()).unwrap();
    fs::write(folder.join("server.key"), key.to_file_text()).unwrap();
    let mut server = server(SETTINGS, layers(folder).set("key_file", folder.join("server.key")));
    fs::remove_file(folder.join("server.key")).unwrap();
    while server.cases().is_empty() {
        server.run(SECOND);
    }
    server.run(22 * SECOND + 17);
    let ban = server.cases()[0].clone();
    while ban.clip.wait_timeout(Duration::from_millis(10)).is_none() {
        server.app_mut().world_mut().resource_mut::<Recording>().host_mut().tend();
    }
    fs::write(folder.join("receipt.json"), ban.receipt.unwrap().wait().unwrap().to_json()).unwrap();
    fs::copy(ban.clip.evidence_file().unwrap(), folder.join("clip.json")).unwrap();
    let recorder = server.app_mut().world().resource::<Recording>().recorder().unwrap();
    while recorder.stats().last_written_tick() < Some(ban.tick + 20 * SECOND) {
        thread::yield_now();
    }
    fs::write(folder.join("ready"), "").unwrap();
    // Ends only if the test that started it has died.
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

fn run_and_crash(folder: &Path) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", TEST]).env(SERVER_FOLDER, folder).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut server = command.spawn().unwrap();
    tickreel_suite::wait_until("the server has banned someone", || {
        assert_eq!(server.try_wait().unwrap(), None, "the server ended by itself");
        folder.join("ready").exists()
    });
    server.kill().unwrap();
    server.wait().unwrap();
}

#[test]
fn a_ban_holds_at_the_appeal_after_a_crash_a_cut_and_a_redaction() {
    if let Some(folder) = env::var_os(SERVER_FOLDER) {
        return serve(&PathBuf::from(folder));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    run_and_crash(folder.path());

    // The moderator, with the crashed match and what was filed with the ban.
    let [receipt, clip] =
        ["receipt.json", "clip.json"].map(|name| Evidence::parse(fs::read(path(name)).unwrap()).unwrap());
    let crashed = Demo::open_file(&demos(path("matches"))[0]).unwrap();
    let ban = crashed.marks().find(|mark| mark.kind() == "ban").unwrap().clone();
    assert_eq!((crashed.final_hash(), receipt.ticks()), (None, Some(0..=ban.tick())));
    Edit::new().cut(ban.tick() - 15 * SECOND..=ban.tick() + SECOND).save(&crashed, path("cut.reel")).unwrap();
    let cut = Demo::open_file(path("cut.reel")).unwrap();
    let redacted = Edit::new().redact().save(&cut, path("appeal.reel")).unwrap();
    assert!(redacted.removed_audiences().map(|audience| audience.label()).eq(["staff"]));

    // The appeal, with the copy and the published key alone.
    let check = |checks: Checks| verify(&FileSource::open(path("appeal.reel")).unwrap(), &checks).unwrap();
    let signed = Checks::new().public_key(PublicKey::parse(fs::read(path("server.pub")).unwrap()).unwrap());
    let (report, copy) = (check(signed.clone()), Demo::open_file(path("appeal.reel")).unwrap());
    let ticks = copy.ticks().unwrap();
    assert_eq!((report.verdict(), report.authenticated_ticks()), (Verdict::Unfinished, Some(ticks.clone())));
    assert!(ticks.contains(&ban.tick()) && *ticks.start() > 0 && ticks.end() < crashed.ticks().unwrap().end());
    assert!(copy.marks().any(|mark| mark.kind() == "suspect" && mark.subject() == ban.subject()));
    let has_team_chat = |demo: &Demo| demo.records().any(|record| record.unwrap().channel().name() == TEAM_CHAT.name());
    assert!(has_team_chat(&cut) && !has_team_chat(&copy));
    assert_eq!(check(Checks::new().public_key(SecretKey::generate().unwrap().public_key())).verdict(), Verdict::Failed);

    // What was filed still fits it, and it shows what really happened: the same seed plays the same match.
    for evidence in [receipt, clip] {
        assert!(check(Checks::new().evidence(evidence)).authenticated_ticks().unwrap().contains(&ban.tick()));
    }
    let (mut viewer, mut original) = (replay_app(copy), replay_app(play(SETTINGS, ticks.end() / SECOND + 1).demo));
    for tick in [ban.tick() - 1, *ticks.start(), *ticks.end()] {
        let (seen, mut truth) = (seek(&mut viewer, tick).state, seek(&mut original, tick).state);
        truth.feed.team_chat.clear();
        assert_eq!(seen, truth);
    }
}
