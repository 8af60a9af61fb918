//! A vanished or swapped demo shows, and so does an edited ledger.

mod cheats;
mod delete;
mod routine;

use std::{
    fs,
    path::{Path, PathBuf},
};

use tickreel_host::{Host, LedgerReport, verify_ledger};
use tickreel_recorder::SecretKey;

use crate::support::Site;

/// Three matches in the order of their lines, and those lines. Each has its own writer, so any may be closed first.
fn three_matches(settings: &str) -> (Site, Vec<PathBuf>, Vec<String>) {
    let site = Site::new();
    add_matches(&site, settings, 3);
    let lines = lines(&site);
    let mut demos = site.demos("matches");
    demos.sort_by_key(|demo| lines.iter().position(|line| line.contains(demo.file_name().unwrap().to_str().unwrap())));
    (site, demos, lines)
}

fn add_matches(site: &Site, settings: &str, count: usize) {
    let mut server = site.server(settings);
    for _ in 0..count {
        server.host.change_map("map");
        server.play(10);
    }
}

/// Makes the marker that a killed server leaves for an open demo.
fn mark(site: &Site, demo: &Path) {
    fs::write(site.path(".writing").join(demo.file_name().unwrap()), "").unwrap();
}

/// Three matches, of which the last has lost its seal in a crash and is not in the ledger yet.
fn crashed() -> (Site, Vec<PathBuf>) {
    let (site, demos, lines) = three_matches("");
    let bytes = fs::read(&demos[2]).unwrap();
    fs::write(&demos[2], &bytes[..bytes.len() - 50]).unwrap();
    fs::write(site.ledger("main"), lines[..2].join("\n")).unwrap();
    mark(&site, &demos[2]);
    (site, demos)
}

fn restart(site: &Site) {
    Host::start(site.config("")).shut_down();
}

/// The paths inside the folder, as reports give them.
fn inside(site: &Site, demos: &[PathBuf]) -> Vec<PathBuf> {
    demos.iter().map(|demo| demo.strip_prefix(site.path("")).unwrap().into()).collect()
}

fn lines(site: &Site) -> Vec<String> {
    fs::read_to_string(site.ledger("main")).unwrap().lines().map(Into::into).collect()
}

fn check(site: &Site) -> LedgerReport {
    verify_ledger(site.ledger("main"), &[site.key.public_key()], None).unwrap()
}

fn check_text(site: &Site, text: impl AsRef<[u8]>) -> LedgerReport {
    fs::write(site.ledger("main"), text).unwrap();
    check(site)
}

#[test]
fn a_vanished_or_swapped_demo_shows() {
    let (site, demos, _) = three_matches("");
    assert_eq!((check(&site).is_whole(), check(&site).lines(), check(&site).present()), (true, 3, 3));
    fs::remove_file(&demos[0]).and(fs::copy(&demos[2], &demos[1])).unwrap();
    let report = check(&site);
    let whole_paths = |paths: &[PathBuf]| paths.iter().map(|path| site.path(path)).collect::<Vec<_>>();
    assert!(
        !report.is_whole()
            && whole_paths(report.vanished()) == demos[..1]
            && whole_paths(report.changed()) == demos[1..2]
    );
}

#[test]
fn a_changed_removed_or_moved_line_shows() {
    let (site, _, lines) = three_matches("");
    let damaged_line = |order: &[usize]| {
        let text: String = order.iter().map(|number| lines[*number].clone() + "\n").collect();
        check_text(&site, text).damage().map(|(line, _)| line)
    };
    assert_eq!(
        [&[0, 1, 2][..], &[0, 2], &[1, 2], &[0, 2, 1], &[0, 1, 1, 2]].map(damaged_line),
        [None, Some(2), Some(1), Some(2), Some(3)]
    );
    let text = lines.join("\n") + "\n";
    for at in (lines[0].len() + 1..).take(lines[1].len()) {
        let mut changed = text.clone().into_bytes();
        changed[at] ^= 1;
        assert_eq!(check_text(&site, changed).damage().map(|(line, _)| line), Some(2), "byte {at}");
    }
}

#[test]
fn a_cut_tail_shows_only_against_a_hash_from_before() {
    let (site, _, lines) = three_matches("");
    let last = check(&site).last_hash();
    add_matches(&site, "", 1);
    assert_eq!(verify_ledger(site.ledger("main"), &[], last).unwrap().has_expected(), Some(true));
    assert!(check_text(&site, lines[..2].join("\n")).is_whole());
    let report = verify_ledger(site.ledger("main"), &[], last).unwrap();
    assert!(report.has_expected() == Some(false) && !report.is_whole());
}

#[test]
fn a_deletion_counts_only_if_a_trusted_key_signed_it() {
    let (site, _, _) = three_matches("");
    Host::start(site.config("server=thief key-file= min-free-mib=1000000000")).shut_down();
    assert_eq!(check(&site).vanished().len(), 3);
    let other = SecretKey::generate().unwrap().public_key();
    assert_eq!(verify_ledger(site.ledger("main"), &[other], None).unwrap().untrusted_line(), Some(1));

    let (site, _, _) = three_matches("");
    Host::start(site.config("key-file= min-free-mib=1000000000")).shut_down();
    add_matches(&site, "", 1);
    assert_eq!((check(&site).untrusted_line(), check(&site).vanished().len()), (Some(4), 3));
}

#[test]
fn it_reads_and_goes_on_as_an_editor_or_a_crash_leaves_it() {
    let (site, _, lines) = three_matches("");
    let whole = lines.join("\n");
    let torn = format!("{whole}\n{}", &lines[2][..100]);
    for text in [
        format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")),
        torn.clone(),
        torn + "\0\0\0",
        format!("{whole}\n\0\0"),
        whole,
    ] {
        assert!(check_text(&site, &text).is_whole(), "{text}");
        add_matches(&site, "", 1);
        assert_eq!((check(&site).is_whole(), check(&site).lines()), (true, 4), "{text}");
    }
    assert_eq!(
        check_text(&site, format!("{}\n{}\n{}", lines[0], "x".repeat(100_000), lines[1])).damage().unwrap().0,
        2
    );
    add_matches(&site, "", 1);
    assert_eq!(check(&site).lines(), 3, "damage does not stop a ledger");
    fs::write(site.ledger("main"), "not a ledger\n").unwrap();
    assert!(verify_ledger(site.ledger("main"), &[], None).is_err());
}

#[test]
fn what_a_killed_server_left_is_entered_at_its_next_start() {
    let (site, demos, _) = three_matches("");
    let (_other, foreign, _) = three_matches("");
    let bytes = fs::read(&demos[1]).unwrap();
    fs::remove_file(site.ledger("main")).and(fs::write(&demos[1], &bytes[..bytes.len() - 50])).unwrap();
    fs::copy(&foreign[0], &demos[2]).unwrap();
    demos.iter().for_each(|demo| fs::write(site.path(".writing").join(demo.file_name().unwrap()), "").unwrap());
    Host::start(site.config("")).shut_down();
    let lines = lines(&site);
    let line_of = |demo: &PathBuf| lines.iter().find(|line| line.contains(demo.file_name().unwrap().to_str().unwrap()));
    let sealed: Vec<_> = demos.iter().map(|demo| line_of(demo).unwrap().contains(r#""event":"sealed""#)).collect();
    assert_eq!(sealed, [true, false, false], "a seal by another key is not vouched for");
    assert!(check(&site).is_whole() && fs::read_dir(site.path(".writing")).unwrap().count() == 0);
}
