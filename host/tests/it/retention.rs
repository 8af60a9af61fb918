//! What is deleted, and what never is.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use tickreel_host::{Deletion, DeletionReason, ErrorKind, HostEvent, Offence, Trouble};
use tickreel_player::{Checks, Verdict};
use tickreel_suite::wait_until;

use crate::support::{HZ, Server, Site, counts, is_trouble, troubles};

const BUDGET: u64 = 1 << 19;

fn age(path: &Path, days: u64) {
    let time = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

/// Five matches of 50 KB, from ten days old to two.
fn five_matches(site: &Site) -> Vec<PathBuf> {
    let mut server = site.server("");
    server.record_bytes = 5000;
    for _ in 0..5 {
        server.host.change_map("map");
        server.play(10);
    }
    server.stop();
    let demos = site.demos("matches");
    demos.iter().zip([10, 8, 6, 4, 2]).for_each(|(demo, days)| age(demo, days));
    demos
}

fn deleted(site: &Site, deletions: &[Deletion]) -> Vec<(PathBuf, DeletionReason)> {
    deletions.iter().map(|deletion| (site.path(deletion.demo().path()), deletion.reason())).collect()
}

fn play_a_lot(server: &mut Server) {
    server.record_bytes = 1000;
    server.play(150 * HZ);
}

#[test]
fn a_running_host_keeps_the_newest_within_its_budget_and_all_that_is_held() {
    let site = Site::new();
    let mut server = site.server("budget-mib=0.5");
    server.play(3 * HZ);
    let clip = server.host.save_evidence(Offence::ban("b"));
    server.play(6 * HZ);
    play_a_lot(&mut server);
    assert!(troubles(server.stop()).is_empty());
    let used = site.folder("").list().unwrap().used_bytes();
    assert!((BUDGET * 3 / 4..=BUDGET).contains(&used), "{used}");
    let kept: Vec<u64> = site.demos("matches").iter().flat_map(|demo| counts(demo)).collect();
    assert!(kept[0] > 0 && kept.iter().copied().eq(kept[0]..server.count));
    let evidence = clip.result().unwrap().unwrap();
    assert_eq!(site.verdict(evidence.path().unwrap(), Checks::new().evidence(evidence.clone())), Verdict::Whole);
    site.assert_ledger_whole("main");
}

#[test]
fn age_and_budget_take_the_oldest_and_a_dry_run_only_says_so() {
    let site = Site::new();
    let demos = five_matches(&site);
    let folder = site.folder("keep-days=9 budget-mib=0.125");
    let expected = [(0, DeletionReason::Age), (1, DeletionReason::Budget), (2, DeletionReason::Budget)];
    let expected = expected.map(|(number, reason)| (demos[number].clone(), reason));
    assert_eq!(deleted(&site, &folder.prune_dry_run().unwrap()), expected);
    assert_eq!(site.demos("matches"), demos);
    assert_eq!(site.folder("budget-mib=0.125 key-file=").prune().unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(deleted(&site, &folder.prune().unwrap()), expected);
    assert!(site.demos("matches") == demos[3..] && folder.prune().unwrap().is_empty());
    let for_room = site.folder("min-free-mib=1000000000").prune().unwrap();
    assert!(for_room.len() == 2 && for_room.iter().all(|deletion| deletion.reason() == DeletionReason::FreeSpace));
    site.assert_ledger_whole("main");
}

#[test]
fn a_part_never_goes_before_the_one_that_it_follows() {
    let site = Site::new();
    site.server("part-minutes=0.2").play(60 * HZ);
    let parts = site.demos("matches");
    age(&parts[1], 5);
    assert!(
        parts.len() > 2 && site.folder("").list().unwrap().demos().iter().map(|demo| site.path(demo.path())).eq(parts)
    );
}

#[test]
fn a_hold_outlives_restarts_and_protects_until_the_last_is_released() {
    let site = Site::new();
    let demos = five_matches(&site);
    let folder = site.folder("keep-days=1");
    assert_eq!(folder.hold("Report 12/3", &demos[..2]).unwrap().len(), 2);
    folder.hold("ban", &[demos[1].file_name().unwrap()]).unwrap();
    let copy = site.path(demos[2].file_name().unwrap());
    fs::copy(&demos[2], &copy).unwrap();
    for wrong in [copy, site.path("matches/none.reel")] {
        assert_eq!(folder.hold("x", &[&demos[2], &wrong]).unwrap_err().kind(), ErrorKind::NotFound);
    }
    tickreel_host::Host::start(site.config("keep-days=1")).shut_down();
    assert_eq!(site.demos("matches"), demos[..2]);
    assert_eq!(folder.release(" report 12/3").unwrap().len(), 2);
    assert_eq!(folder.release("report 12/3").unwrap_err().kind(), ErrorKind::NotFound);
    folder.prune().unwrap();
    assert_eq!(site.demos("matches"), demos[1..2]);
}

#[test]
fn released_evidence_goes_with_its_file() {
    let site = Site::new();
    let mut server = site.server("record-matches=false");
    server.play(5);
    server.host.save_evidence(Offence::ban("b"));
    server.stop();
    let folder = site.folder("min-free-mib=1000000000");
    assert!(folder.prune().unwrap().is_empty() && fs::read_dir(site.path("evidence")).unwrap().count() == 2);
    folder.release("b").and_then(|_| folder.prune()).unwrap();
    assert_eq!(fs::read_dir(site.path("evidence")).unwrap().count(), 0);
}

#[test]
fn only_our_own_closed_files_are_deleted() {
    let site = Site::new();
    let demos = five_matches(&site);
    let like = |from: &str, to: &str| PathBuf::from(demos[0].to_str().unwrap().replace(from, to));
    let mut foreign =
        vec![like(".reel", " (copy).reel"), site.path("matches/final.reel"), site.path(demos[0].file_name().unwrap())];
    foreign.iter().for_each(|path| _ = fs::copy(&demos[0], path).unwrap());
    foreign.push(like("_map_", "_notes_"));
    fs::write(&foreign[3], "named like a demo, and none").unwrap();
    foreign.push(like("_map_", "_folder_"));
    fs::create_dir(&foreign[4]).unwrap();
    #[cfg(unix)]
    {
        foreign.push(like("_map_", "_link_"));
        std::os::unix::fs::symlink(&foreign[0], &foreign[5]).unwrap();
    }
    let mut other = site.server("server=other");
    other.play(2 * HZ);
    wait_until("its file is open", || other.host.recorder().unwrap().stats().written_ticks() > 0);
    let gone = site.folder("min-free-mib=1000000000").prune().unwrap();
    assert!(gone.iter().map(|deletion| site.path(deletion.demo().path())).eq(demos));
    assert!(foreign.iter().all(|path| path.exists()) && troubles(other.stop()).is_empty());
    site.assert_ledger_whole("other");
}

#[test]
fn servers_that_share_a_folder_keep_one_budget_and_each_ledger_whole() {
    let site = Site::new();
    thread::scope(|scope| {
        for name in ["a", "b", "b"] {
            let site = &site;
            scope.spawn(move || {
                let mut server = site.server(&format!("budget-mib=0.5 server={name}"));
                play_a_lot(&mut server);
                assert!(troubles(server.stop()).is_empty(), "{:?}", server.events);
            });
        }
    });
    assert!(site.folder("").list().unwrap().used_bytes() <= BUDGET);
    assert!(site.demos("matches").iter().all(|demo| site.verdict(demo, Checks::new()) == Verdict::Whole));
    ["a", "b"].into_iter().for_each(|name| site.assert_ledger_whole(name));
}

#[test]
fn holds_that_fill_their_share_warn_once_and_those_that_fill_the_budget_pause() {
    let site = Site::new();
    let demos = five_matches(&site);
    site.folder("").hold("all", &demos).unwrap();
    let mut server = site.server("budget-mib=0.5 hold-percent=40");
    play_a_lot(&mut server);
    assert!(server.console("replay status").contains("fills their 40% of the budget"));
    assert_eq!(troubles(server.stop()), [Trouble::Holds]);

    let mut server = site.server("budget-mib=0.2");
    server.until(true, is_trouble(Trouble::Paused));
    server.console("replay release all");
    server.until(true, |event| matches!(event, HostEvent::Resumed));
}

#[cfg(unix)]
#[test]
fn a_hard_linked_backup_stops_deleting_for_room_and_the_host_says_so() {
    let site = Site::new();
    let demos = five_matches(&site);
    for (number, demo) in demos[..4].iter().enumerate() {
        fs::hard_link(demo, site.path(format!("backup-{number}"))).unwrap();
    }
    let folder = site.folder("min-free-mib=1000000000");
    for deletions in [folder.prune_dry_run().unwrap(), folder.prune().unwrap()] {
        let [stop] = &deletions[..] else { panic!("{deletions:?}") };
        assert!(stop.error().unwrap().to_string().contains("hard links"));
    }
    let mut server = site.server("min-free-mib=1000000000");
    server.until(true, is_trouble(Trouble::Paused));
    assert!(server.console("replay status").contains("hard links"));
    assert!(troubles(server.stop()).contains(&Trouble::Folder));
    assert!(demos.iter().all(|demo| demo.exists()));
    site.folder("keep-days=9").prune().unwrap();
    assert!(!demos[0].exists(), "age does not depend on freeing space");
}

#[test]
fn a_host_takes_a_hold_in_the_middle_of_a_long_sweep() {
    let site = Site::new();
    fs::create_dir_all(site.path("matches")).unwrap();
    let name = |number: u32| format!("matches/2020-01-01_000000Z_main_m_0123456789-{number}.reel");
    for path in (1..=1000).map(|number| site.path(name(number))) {
        fs::write(&path, "").unwrap();
        age(&path, 10);
    }
    // The sweep cannot delete before this lock is dropped, so the hold is asked for while it runs.
    let lock = File::create(site.path(".lock")).unwrap();
    lock.lock().unwrap();
    let mut host = tickreel_host::Host::start(site.config("keep-days=1 key-file="));
    host.console(&format!("replay hold appeal {}", name(1000)));
    tickreel_suite::growing::unlock(&lock);
    wait_until("the hold is answered", || host.next_event().is_some());
    host.shut_down();
    assert!(site.path(name(1000)).exists() && !site.path(name(1)).exists());
}
