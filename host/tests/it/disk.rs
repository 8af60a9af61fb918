//! A disk that is full, hung or missing stops neither the game nor, for longer than it must, the recording.

use std::{collections::BTreeSet, fs};

use tickreel_host::{Host, HostEvent, Offence, Trouble};
use tickreel_player::Demo;
use tickreel_suite::wait_until;

use crate::support::{Faulty, HZ, Health, Server, Site, counts, is_trouble, troubles};

fn on_faulty(site: &Site, settings: &str, blocking: bool) -> (Server, Faulty) {
    let disk = Faulty::default();
    let mut server = Server::new(Host::builder(site.config(settings)).storage(disk.clone()).blocking(blocking));
    // Starting the file has closed a chunk after the first tick.
    server.play(5 * HZ + 2);
    wait_until("five seconds are on disk", || server.host.recorder().unwrap().stats().written_ticks() == 5 * HZ + 1);
    (server, disk)
}

fn is_resumed(event: &HostEvent) -> bool {
    matches!(event, HostEvent::Resumed)
}

fn counts_on_disk(site: &Site) -> BTreeSet<u64> {
    site.demos("matches").iter().filter(|path| Demo::open_file(path).is_ok()).flat_map(|demo| counts(demo)).collect()
}

#[test]
fn a_full_disk_is_told_once_and_the_ring_makes_up_for_it() {
    let site = Site::new();
    let (mut server, disk) = on_faulty(&site, "ring-seconds=80000", true);
    disk.set(Health::Full);
    server.until(true, is_trouble(Trouble::Paused));
    server.play(30 * HZ);
    server.host.change_map("next");
    server.play(30 * HZ);
    let status = server.console("replay status");
    assert!(
        status.contains("PAUSED") && status.contains("no storage space") && status.contains("through tick 50 of"),
        "{status}"
    );
    disk.set(Health::Sound);
    server.until(true, is_resumed);
    assert!(!server.console("replay status").contains("PAUSED"));
    assert_eq!(troubles(server.stop()), [Trouble::Paused]);
    assert!(site.demos("matches").len() == 2 && counts_on_disk(&site).into_iter().eq(0..server.count));
    site.assert_ledger_whole("main");
    assert!(fs::read_to_string(site.ledger("main")).unwrap().contains(r#""event":"unfinished""#));
}

#[test]
fn the_ticks_that_a_failed_sync_may_have_lost_are_written_again() {
    let site = Site::new();
    let (mut server, disk) = on_faulty(&site, "ring-seconds=80000", true);
    disk.set(Health::Forgetful);
    server.host.change_map("next");
    server.until(true, is_trouble(Trouble::Paused));
    disk.set(Health::Sound);
    server.until(true, is_resumed);
    assert_eq!(troubles(server.stop()), [Trouble::Paused]);
    assert!(counts(site.demos("matches").last().unwrap()).into_iter().eq(0..server.count));
}

#[test]
fn a_ban_on_a_full_disk_holds_the_match_and_is_tried_again_before_it_fails() {
    for recovers in [true, false] {
        let site = Site::new();
        let (mut server, disk) = on_faulty(&site, "ring-seconds=80000", true);
        disk.set(Health::Full);
        let clip = server.host.save_evidence(Offence::ban("b"));
        // Two ticks start the clip, and without more the tries go by the wall clock.
        server.play(2);
        server.until(false, |event| matches!(event, HostEvent::Held { demos, .. } if demos[0].starts_with("matches")));
        disk.set(if recovers { Health::Sound } else { Health::Full });
        server.until(true, |event| matches!(event, HostEvent::Clip(_)));
        match clip.result().unwrap() {
            Ok(evidence) => assert!(recovers && evidence.ticks().unwrap().contains(&(5 * HZ))),
            Err(error) => assert!(!recovers && error.to_string().contains("no storage space"), "{error}"),
        }
    }
}

#[test]
fn a_hold_from_the_console_reaches_the_parts_that_the_disk_takes_later() {
    for health in [Health::Hung, Health::Full] {
        let site = Site::new();
        let (mut server, disk) = on_faulty(&site, "ring-seconds=80000 part-minutes=0.2", false);
        disk.set(health);
        server.play(30 * HZ);
        let last_count = server.count - 1;
        server.console("replay hold report");
        server.play(HZ);
        disk.set(Health::Sound);
        server.until(
            true,
            |event| matches!(event, HostEvent::MatchSealed(part) if part.ticks().unwrap().contains(&last_count)),
        );
        server.stop();
        let listing = site.folder("").list().unwrap();
        let held = listing.demos().iter().filter(|demo| demo.holds() == ["report"]).map(|demo| site.path(demo.path()));
        let held_counts: BTreeSet<_> =
            held.filter(|path| Demo::open_file(path).is_ok()).flat_map(|path| counts(&path)).collect();
        assert!((0..=last_count).all(|count| held_counts.contains(&count)));
    }
}

#[test]
fn a_file_that_never_got_its_header_is_not_kept() {
    let site = Site::new();
    site.server("").play(1);
    let name = site.demos("matches")[0].file_name().unwrap().to_str().unwrap().replace("first-map", "b");
    let left =
        [format!("evidence/{name}"), format!(".writing/{name}"), format!("holds/{name}@b")].map(|path| site.path(path));
    left.iter().for_each(|path| fs::write(path, "").unwrap());
    Host::start(site.config("")).shut_down();
    assert!(left.iter().all(|path| !path.exists()));
    site.assert_ledger_whole("main");
}

#[test]
fn a_hung_disk_never_holds_up_the_tick() {
    let site = Site::new();
    let (mut server, disk) = on_faulty(&site, "queue-mib=0.05", false);
    disk.set(Health::Hung);
    server.record_bytes = 1000;
    server.until(true, is_trouble(Trouble::Paused));
    server.record_bytes = 0;
    let clip = server.host.save_evidence(Offence::ban("b"));
    for line in ["status", "list", "hold h", "save", "mark"] {
        server.console(&format!("replay {line}"));
        server.play(HZ);
    }
    assert!(clip.result().is_none());
    disk.set(Health::Sound);
    server.until(true, is_resumed);
    assert_eq!(troubles(server.stop()).iter().filter(|kind| **kind == Trouble::Paused).count(), 1);
    assert_eq!(counts_on_disk(&site).last(), Some(&(server.count - 1)));
}

#[test]
fn a_folder_that_cannot_be_made_is_used_once_it_can() {
    let site = Site::new();
    let blocker = site.path("x").parent().unwrap().to_owned();
    fs::write(&blocker, "a file where the folder should be").unwrap();
    let mut server = site.server("ring-seconds=80000");
    server.until(true, is_trouble(Trouble::Paused));
    server.play(10 * HZ);
    fs::remove_file(&blocker).unwrap();
    server.until(true, is_resumed);
    server.stop();
    assert!(counts_on_disk(&site).into_iter().eq(0..server.count));
}

#[test]
fn under_the_floor_matches_pause_and_evidence_is_still_saved() {
    let site = Site::new();
    let mut server = site.server("min-free-mib=1000000000");
    server.play(10 * HZ);
    let clip = server.host.save_evidence(Offence::ban("b"));
    server.play(10 * HZ);
    assert_eq!(troubles(server.stop()), [Trouble::Paused, Trouble::Loss]);
    assert!(server.events.iter().any(|event| event.to_string().starts_with("200 tick(s) from 0 to 199 are in no")));
    assert!(server.events[0].to_string().contains("the disk is full") && clip.result().unwrap().is_ok());
    assert!(site.demos("matches").is_empty() && site.demos("evidence").len() == 1);
}

#[cfg(unix)]
#[test]
fn a_match_or_evidence_that_is_deleted_while_open_is_reported_and_written_again() {
    let site = Site::new();
    let mut server = site.server("ring-seconds=80000");
    server.play(20);
    let clip = server.host.save_evidence(Offence::ban("ban-1"));
    let is_open = |shelf: &str| site.path(shelf).is_dir() && !site.demos(shelf).is_empty();
    server.play(1);
    tickreel_suite::wait_until("both are open", || is_open("matches") && is_open("evidence"));
    let written = || site.demos("matches").into_iter().chain(site.demos("evidence"));
    tickreel_suite::wait_until("both have a header", || written().all(|demo| demo.metadata().unwrap().len() > 0));
    written().for_each(|demo| std::fs::remove_file(demo).unwrap());

    server.until(true, is_trouble(Trouble::Paused));
    assert!(server.events.iter().any(|event| event.to_string().contains("it has been deleted or moved")));
    server.until(true, |_| clip.result().is_some());
    server.play(50);
    server.stop();
    assert!(clip.result().unwrap().unwrap().path().unwrap().exists() && site.demos("matches").len() == 1);
    site.assert_ledger_whole("main");
}

#[test]
fn a_clip_that_is_deleted_at_once_for_lack_of_room_is_a_loss() {
    let site = Site::new();
    let mut server = site.server("min-free-mib=999999999");
    server.play(20);
    server.host.save_clip("nice", None);
    server.until(true, is_trouble(Trouble::Loss));
    assert!(server.events.iter().any(|event| event.to_string().contains("is deleted again")), "{:?}", server.events);
}
