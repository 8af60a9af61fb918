//! The order and the age of demos, whatever became of the file dates and the clock.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use jiff::Timestamp;
use serde_json::json;
use tickreel_host::Folder;

use crate::support::Site;

fn days_ago(days: i64) -> SystemTime {
    let span = Duration::from_secs(days.unsigned_abs() * 86_400);
    if days < 0 { SystemTime::now() + span } else { SystemTime::now() - span }
}

fn set_date(demo: &Path, time: SystemTime) {
    File::options().write(true).open(demo).unwrap().set_modified(time).unwrap();
}

/// A demo for each run of a server, with the name, the date and the ledger line that a clock at this time gives.
fn recorded_at(site: &Site, times: &[SystemTime]) -> Vec<PathBuf> {
    ["matches", "ledgers"].iter().for_each(|name| fs::create_dir_all(site.path(name)).unwrap());
    let (mut demos, mut ledger) = (Vec::new(), String::new());
    for (number, time) in times.iter().enumerate() {
        let stamp = Timestamp::try_from(*time).unwrap();
        let file = format!("matches/{}_main_m_{:010}-1.reel", stamp.strftime("%Y-%m-%d_%H%M%SZ"), 99 - number);
        ledger += &format!("{}\n", json!({"time": format!("{stamp:.0}"), "event": "sealed", "file": file, "bytes": 0}));
        fs::write(site.path(&file), "").unwrap();
        set_date(&site.path(&file), *time);
        demos.push(site.path(file));
    }
    fs::write(site.ledger("main"), ledger).unwrap();
    demos
}

fn listed(folder: &Folder) -> Vec<PathBuf> {
    folder.list().unwrap().demos().iter().map(|demo| folder.path().join(demo.path())).collect()
}

fn expired(site: &Site) -> Vec<PathBuf> {
    let deletions = site.folder("keep-days=7").prune_dry_run().unwrap();
    deletions.iter().map(|deletion| site.path(deletion.demo().path())).collect()
}

#[test]
fn a_copy_that_loses_the_file_dates_keeps_its_order_and_ages() {
    let copied_backwards = [3, 4, 5, 6].map(|seconds| SystemTime::now() - Duration::from_secs(seconds));
    for dates in [copied_backwards, [UNIX_EPOCH; 4], [days_ago(-400); 4]] {
        let site = Site::new();
        let demos = recorded_at(&site, &[20, 10, 5, 1].map(days_ago));
        demos.iter().zip(dates).for_each(|(demo, date)| set_date(demo, date));
        assert_eq!(listed(&site.folder("")), demos);
        assert_eq!(expired(&site), demos[..2]);

        fs::remove_file(site.ledger("main")).unwrap();
        assert_eq!(listed(&site.folder("")), demos, "the names still give the order");
    }
}

#[test]
fn demos_from_a_wrong_clock_keep_their_place_and_do_not_expire_early() {
    for wrong in [days_ago(30), days_ago(-30), UNIX_EPOCH] {
        let site = Site::new();
        let demos = recorded_at(&site, &[days_ago(10), days_ago(3), wrong, days_ago(1), wrong]);
        assert_eq!(listed(&site.folder("")), demos);
        assert_eq!(expired(&site), demos[..1]);
        demos[..2].iter().for_each(|demo| fs::remove_file(demo).unwrap());
        assert!(expired(&site).is_empty());
    }
}

#[test]
fn a_clock_that_was_unset_or_ahead_at_first_is_overruled_by_later_demos() {
    for wrong in [UNIX_EPOCH, days_ago(-30)] {
        for (days, count) in [(1, 0), (10, 2)] {
            let site = Site::new();
            let demos = recorded_at(&site, &[wrong, days_ago(days)]);
            assert_eq!(listed(&site.folder("")), demos);
            assert_eq!(expired(&site), demos[..count]);
        }
    }
}

#[test]
fn an_old_file_date_does_not_make_the_newest_demo_expire() {
    let site = Site::new();
    let demos = recorded_at(&site, &[2, 1].map(days_ago));
    set_date(&demos[1], days_ago(30));
    assert!(listed(&site.folder("")) == demos && expired(&site).is_empty());
}

#[test]
fn a_ledger_that_is_replaced_is_read_again() {
    let site = Site::new();
    let (folder, mut demos) = (site.folder(""), recorded_at(&site, &[2, 1].map(days_ago)));
    assert_eq!(listed(&folder), demos);
    let text = fs::read_to_string(site.ledger("main")).unwrap();
    fs::write(site.ledger("main"), text.split_inclusive('\n').rev().collect::<String>()).unwrap();
    demos.reverse();
    assert_eq!(listed(&folder), demos);
}
