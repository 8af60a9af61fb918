//! Playback against the truth, across what the host does to files.

use std::{
    io,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use arena::{MatchLength, Outcome, Penalty, Punishment, Server, Settings, Truth, check_playback, replay_app};
use bevy::prelude::*;
use bevy_tickreel::{
    host::Host,
    player::Demo,
    recorder::{Disk, Storage, StorageFile},
};

use crate::{SECOND, demos, layers, seek, server};

/// Has the server's first player punished at the top of `tick`.
fn punish_at(server: &mut Server, tick: u64, penalty: Penalty) {
    let mut ticks = 0..;
    server.app_mut().add_systems(FixedPreUpdate, move |members: Query<&arena::Member>, mut commands: Commands| {
        if ticks.next() == Some(tick) {
            let member = members.iter().min_by_key(|member| member.id).unwrap().clone();
            commands.queue(Punishment { member, penalty, reason: "testing".into() });
        }
    });
}

/// Checks each match file and clip, and gives the match files.
fn check_all(outcome: &Outcome, truth: &Truth) -> Vec<Demo> {
    let clips = outcome.cases.iter().map(|case| case.clip.result().unwrap().unwrap());
    let open = |evidence: bevy_tickreel::host::Evidence| Demo::open_file(evidence.path().unwrap()).unwrap();
    let matches: Vec<_> = outcome.matches.iter().cloned().map(open).collect();
    for demo in matches.iter().cloned().chain(clips.map(open)) {
        assert_eq!(check_playback(&demo, truth, 12).unwrap().ticks, demo.ticks().unwrap().count() as u64);
    }
    matches
}

#[test]
fn matches_and_a_clip_across_a_ban_and_a_map_change_equal_the_truth() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = server(Settings { bots: 24, seed: 3 }, layers(folder.path()));
    server.app_mut().insert_resource(MatchLength(8 * SECOND));
    punish_at(&mut server, 7 * SECOND, Penalty::Ban);
    let truth = Truth::watch(&mut server, 20 * SECOND);
    let outcome = server.finish();
    assert_eq!(outcome.trouble, [""; 0]);

    let matches = check_all(&outcome, &truth);
    let ticks: Vec<_> = matches.iter().map(|demo| demo.ticks().unwrap()).collect();
    assert_eq!(ticks, [0..=8 * SECOND - 1, 8 * SECOND..=16 * SECOND - 1, 16 * SECOND..=20 * SECOND - 1]);
    let clip = Demo::open_file(&demos(folder.path().join("evidence"))[0]).unwrap();
    assert!(clip.records().any(|record| record.unwrap().channel().name() == "map"));
    let mut app = replay_app(clip);
    let kills = |app: &mut App, tick| seek(app, tick).players().map(|view| view.player.kills).sum::<u32>();
    assert!(kills(&mut app, 8 * SECOND - 1) > 0 && kills(&mut app, 8 * SECOND) == 0);
}

#[test]
fn an_emptied_server_seals_its_file_and_the_next_equals_the_truth() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = server(Settings { bots: 2, seed: 1 }, layers(folder.path()));
    punish_at(&mut server, 100, Penalty::Kick);
    punish_at(&mut server, 101, Penalty::Kick);
    let truth = Truth::watch(&mut server, 10 * SECOND);
    let outcome = server.finish();
    let ends: Vec<_> = check_all(&outcome, &truth).iter().map(|demo| *demo.ticks().unwrap().end()).collect();
    assert_eq!((ends, outcome.cases.len()), (vec![101, 10 * SECOND - 1], 2));
}

/// The first file fills the disk after a few writes, and then there is room again.
struct FillsOnce(AtomicBool);

struct Filling(Box<dyn StorageFile>, u32);

impl Storage for FillsOnce {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let writes = if self.0.swap(true, Ordering::Relaxed) { u32::MAX } else { 5 };
        Ok(Box::new(Filling(Disk.create(path)?, writes)))
    }
}

impl StorageFile for Filling {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.1 = self.1.checked_sub(1).ok_or(io::ErrorKind::StorageFull)?;
        self.0.append(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.sync()
    }
}

#[test]
fn the_file_that_resumes_after_a_full_disk_equals_the_truth() {
    let folder = tempfile::tempdir().unwrap();
    let host = Host::builder(layers(folder.path()).load().unwrap()).storage(FillsOnce(default()));
    let mut server = Server::new(Settings { bots: 8, seed: 1 }, host);
    // The failure is found on another thread, so the game waits for it, once that much has been handed over.
    let mut ticks = 0..;
    server.app_mut().add_systems(FixedLast, move |recording: Res<bevy_tickreel::Recording>| {
        if ticks.next() == Some(10 * SECOND) {
            let has_failed = || recording.recorder().unwrap().stats().failed_files() > 0;
            tickreel_suite::wait_until("the file has failed", has_failed);
        }
    });
    let truth = Truth::watch(&mut server, 18 * SECOND);
    let outcome = server.finish();
    assert!(matches!(&outcome.trouble[..], [paused] if paused.contains("paused")), "{:?}", outcome.trouble);

    let [resumed] = &check_all(&outcome, &truth)[..] else { panic!("{outcome:?}") };
    let failed = Demo::open_file(&demos(folder.path().join("matches"))[0]).unwrap();
    check_playback(&failed, &truth, 6).unwrap();
    let (before, after) = (failed.ticks().unwrap(), resumed.ticks().unwrap());
    assert!(*after.start() <= before.end() + 1 && *after.end() == 18 * SECOND - 1, "{before:?} {after:?}");
}
