//! The files that retention leaves for its next run still count. They are never made again: if a test here fails, fix
//! the code.

use std::fs;

use tickreel_host::{Config, Folder, verify_ledger};
use tickreel_suite::golden;

use crate::support::Site;

/// Copies the files directly in one golden folder into the site.
fn copy(from: &str, site: &Site, to: &str) {
    fs::create_dir_all(site.path(to)).unwrap();
    for entry in fs::read_dir(golden::path(from)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        fs::copy(entry.path(), site.path(to).join(entry.file_name())).unwrap();
    }
}

#[test]
fn a_deferred_deletion_reaches_the_ledger() {
    let site = Site::new();
    copy("host/ledgers", &site, "ledgers");
    copy("../retention/evidence", &site, "evidence");
    let check = || verify_ledger(site.ledger("main"), &[], None).unwrap();
    assert_eq!(check().vanished().len(), 1);
    let config = Config::layers().set("dir", site.path("")).set("key_file", golden::path("server.key"));
    Folder::new(&config.load().unwrap()).prune().unwrap();
    assert!(check().is_whole() && check().lines() == 4);
}

#[test]
fn space_that_never_came_back_still_stops_deleting() {
    let site = Site::new();
    site.server("").play(1);
    copy("../retention", &site, "");
    let deletions = site.folder("min-free-mib=1000000000").prune().unwrap();
    assert!(deletions[0].error().unwrap().to_string().contains("freed nothing") && site.demos("matches").len() == 1);
}
