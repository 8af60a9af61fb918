//! Stored ledgers, and the files that retention leaves for its next run, still count. They are never made again: if a
//! test here fails, fix the code.

use std::fs;

use tickreel_host::{Config, Folder, Host, PublicKey, verify_ledger};
use tickreel_suite::golden;

use crate::support::{Server, Site};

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

#[test]
fn a_ledger_that_the_first_release_began_is_continued() {
    let site = Site::new();
    copy("host/ledgers", &site, "ledgers");
    copy("host/evidence", &site, "evidence");
    let begun = fs::read_to_string(site.ledger("main")).unwrap();
    let check = |expect| verify_ledger(site.ledger("main"), &[golden_key()], expect).unwrap();
    let filed = check(None).last_hash();

    let config = Config::layers().set("dir", site.path("")).set("key_file", golden::path("server.key"));
    let config = config.set("min_free_mib", "0").load().unwrap();
    Server::new(Host::builder(config.clone()).blocking(true)).play(10);
    Folder::new(&config).delete(&site.demos("evidence"), "mod", "asked").unwrap();

    let report = check(filed);
    assert!(report.is_whole() && report.lines() == 5 && report.present() == 1, "{report:?}");
    let text = fs::read_to_string(site.ledger("main")).unwrap();
    let added = text.strip_prefix(&begun).unwrap().lines().map(|line| &line[..12]);
    assert!(added.eq([r#"{"version":1"#, r#"{"version":2"#]), "{text}");
}

#[test]
fn version_2_lines_still_count() {
    let site = Site::new();
    for subfolder in ["ledgers", "matches", "evidence"] {
        copy(&format!("../v2/ledger/{subfolder}"), &site, subfolder);
    }
    let check = || verify_ledger(site.ledger("main"), &[golden_key()], None).unwrap();
    let report = check();
    assert!(report.is_whole() && report.lines() == 7 && report.present() == 3, "{report:?}");
    let manual = &report.deleted()[1];
    assert_eq!((manual.reason(), manual.by(), manual.note()), ("manual", Some("mod-3"), Some("erasure \"81\", 删除")));

    // One crash is in a version 1 line, which cannot show this change and is reported so.
    let [size_only] = report.size_only() else { panic!("{report:?}") };
    for demo in site.demos("matches") {
        fs::write(&demo, vec![0; fs::read(&demo).unwrap().len()]).unwrap();
    }
    assert!(check().changed().len() == 1 && check().changed()[0] != *size_only);
}

fn golden_key() -> PublicKey {
    PublicKey::parse(fs::read(golden::path("server.key.pub")).unwrap()).unwrap()
}
