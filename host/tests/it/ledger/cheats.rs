//! What someone who can write to the folder might try, with the key or without it.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tickreel_format::signing::Hasher;
use tickreel_host::{Digest, Host, Mark, verify_ledger};
use tickreel_player::{Demo, Edit};

use super::{check, check_text, crashed, inside, lines, mark, restart, three_matches};
use crate::support::Site;

/// Appends an unsigned version 1 line to the ledger of `main`, hashed as `docs/format.md` says.
fn append_unsigned(site: &Site, event: &str, demo: &Path, bytes: u64) {
    let mut lines = lines(site);
    let last: Value = serde_json::from_str(lines.last().unwrap()).unwrap();
    let previous: Digest = last["hash"].as_str().unwrap().parse().unwrap();
    let (number, time) = (lines.len() as u64 + 1, "2026-01-01T00:00:00Z");
    let file = format!("matches/{}", demo.file_name().unwrap().display());
    let code = ["sealed", "unfinished", "deleted"].iter().position(|name| *name == event).unwrap() as u64 + 1;
    let hash = Hasher::new("ledger").number(1).number(number).part(b"main").part(time.as_bytes()).number(code);
    let hash =
        hash.part(file.as_bytes()).number(bytes).part(b"").part(b"").part(previous.as_bytes()).part(b"").finish();
    let line = json!({
        "version": 1, "number": number, "server": "main", "time": time, "event": event, "file": file, "bytes": bytes,
        "previous": previous, "hash": hash,
    });
    lines.push(line.to_string());
    fs::write(site.ledger("main"), lines.join("\n")).unwrap();
}

fn zero_second_half(demo: &Path) {
    let mut bytes = fs::read(demo).unwrap();
    let half = bytes.len() / 2;
    bytes[half..].fill(0);
    fs::write(demo, bytes).unwrap();
}

#[test]
fn a_second_line_cannot_rewrite_a_match_even_if_the_match_is_then_deleted() {
    let (site, demos, _) = three_matches("");
    let filed = check(&site).last_hash();
    // A marker gets the server itself to sign for the swapped file.
    fs::copy(&demos[2], &demos[1]).unwrap();
    mark(&site, &demos[1]);
    restart(&site);
    let report = verify_ledger(site.ledger("main"), &[site.key.public_key()], filed).unwrap();
    assert!(report.lines() == 4 && report.damage().is_none() && report.has_expected() == Some(true));
    assert!(report.changed() == inside(&site, &demos[1..2]) && report.rewritten() == report.changed());

    site.folder("").delete(&demos[1..2], "mod", "tidying").unwrap();
    assert!(!check(&site).is_whole() && check(&site).rewritten().len() == 1 && check(&site).changed().is_empty());
}

#[test]
fn a_line_that_a_killed_server_wrote_twice_is_no_rewrite() {
    let (site, demos) = crashed();
    restart(&site);
    mark(&site, &demos[1]);
    mark(&site, &demos[2]);
    restart(&site);
    assert_eq!((check(&site).is_whole(), check(&site).lines(), check(&site).present()), (true, 5, 3));
}

#[test]
fn a_crashed_demo_cannot_be_cut_and_padded() {
    let (site, demos) = crashed();
    restart(&site);
    assert!(check(&site).is_whole() && check(&site).size_only().is_empty());
    let entered = lines(&site).join("\n");
    zero_second_half(&demos[2]);
    assert_eq!(check(&site).changed(), inside(&site, &demos[2..]));

    // A later line without a hash does not lift the first line's.
    append_unsigned(&site, "unfinished", &demos[2], demos[2].metadata().unwrap().len());
    assert!(check(&site).damage().is_none() && check(&site).changed().len() == 1);

    fs::write(site.ledger("main"), entered).unwrap();
    mark(&site, &demos[2]);
    restart(&site);
    assert_eq!(check(&site).rewritten(), inside(&site, &demos[2..]));
}

#[test]
fn a_crash_that_was_entered_by_size_stays_so_and_keeps_that_size() {
    let (site, demos) = crashed();
    let bytes = demos[2].metadata().unwrap().len();
    append_unsigned(&site, "unfinished", &demos[2], bytes);
    restart(&site);
    let unkeyed = || verify_ledger(site.ledger("main"), &[], None).unwrap();
    assert!(unkeyed().is_whole() && unkeyed().lines() == 4 && unkeyed().size_only() == inside(&site, &demos[2..]));
    append_unsigned(&site, "unfinished", &demos[2], bytes - 1);
    assert_eq!(unkeyed().rewritten().len(), 1);
}

#[test]
fn a_sealed_line_must_have_a_final_hash() {
    let (site, demos, _) = three_matches("key-file=");
    append_unsigned(&site, "sealed", &demos[0], demos[0].metadata().unwrap().len());
    assert_eq!(check(&site).damage(), Some((4, "its hashes do not fit its event")));
}

#[test]
fn an_unsigned_line_does_not_excuse_a_signed_demo_even_if_no_key_is_given() {
    let unkeyed = |site: &Site| verify_ledger(site.ledger("main"), &[], None).unwrap();
    for (settings, vanished) in [("", 3), ("key-file=", 0)] {
        let (site, _, _) = three_matches(settings);
        Host::start(site.config("server=thief key-file= min-free-mib=1000000000")).shut_down();
        assert_eq!((unkeyed(&site).vanished().len(), unkeyed(&site).deleted().len()), (vanished, 3 - vanished));
    }

    let (site, demos, _) = three_matches("");
    append_unsigned(&site, "deleted", &demos[0], demos[0].metadata().unwrap().len());
    fs::remove_file(&demos[0]).unwrap();
    assert!(unkeyed(&site).vanished().len() == 1 && unkeyed(&site).deleted().is_empty());
}

#[test]
fn no_deletion_excuses_a_file_that_is_there_and_changed() {
    for server in ["main", "other"] {
        let (site, demos, _) = three_matches("");
        let original = fs::read(&demos[0]).unwrap();
        site.folder(&format!("server={server}")).delete(&demos[..1], "mod", "tidying").unwrap();
        assert!(check(&site).is_whole() && check(&site).deleted()[0].server() == server);
        fs::copy(&demos[1], &demos[0]).unwrap();
        assert_eq!(check(&site).changed(), inside(&site, &demos[..1]), "{server}");

        fs::write(&demos[0], original).unwrap();
        assert!(check(&site).is_whole() && check(&site).present() == 3);
        assert_eq!(check(&site).restored().len(), usize::from(server == "main"));
    }
}

#[test]
fn an_emptied_ledger_fails() {
    let (site, _, lines) = three_matches("");
    for text in ["", "\n\r\n", "\0\0\0", &lines[0][..50]] {
        assert!(!check_text(&site, text).is_whole(), "{text}");
    }
}

#[test]
fn a_redacted_copy_does_not_pass_for_the_demo_even_at_the_entered_size() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(10);
    server.host.mark(&Mark::new("report", "abuse").with_audience("staff"));
    server.play(10);
    server.stop();
    let demo = &site.demos("matches")[0];
    let mut copy = Vec::new();
    Edit::new().redact().write(&Demo::open_file(demo).unwrap(), &mut copy).unwrap();
    fs::write(demo, copy).unwrap();
    // The copy is entered in the original's place, so that both its size and its final hash fit.
    fs::remove_file(site.ledger("main")).unwrap();
    mark(&site, demo);
    restart(&site);
    assert_eq!(check(&site).changed().len(), 1);
}

#[test]
fn who_and_why_are_under_the_hash_and_cannot_be_added_to_a_version_1_line() {
    let (site, demos, _) = three_matches("");
    site.folder("").delete(&demos[..1], "mod-3", "erasure").unwrap();
    Host::start(site.config("min-free-mib=1000000000")).shut_down();
    let text = lines(&site).join("\n");
    for (old, new) in [("mod-3", "mod-4"), ("erasure", "mistake"), (r#""version":2"#, r#""version":1"#)] {
        assert_eq!(check_text(&site, text.replace(old, new)).damage().map(|(line, _)| line), Some(4), "{new}");
    }
    let report = check_text(&site, text.replace(r#"{"version":1"#, r#"{"by":"mod-4","content_hash":7,"version":1"#));
    assert!(report.is_whole() && report.deleted().iter().map(|it| it.by()).eq([Some("mod-3"), None, None]));
}

#[cfg(unix)]
#[test]
fn a_link_to_the_ledgers_of_an_untouched_copy_does_not_get_that_copy_checked() {
    let (untouched, demos, _) = three_matches("");
    let site = Site::new();
    fs::create_dir_all(site.path("matches")).unwrap();
    for demo in &inside(&untouched, &demos)[1..] {
        fs::copy(untouched.path(demo), site.path(demo)).unwrap();
    }
    std::os::unix::fs::symlink(untouched.path("ledgers"), site.path("ledgers")).unwrap();
    assert_eq!(verify_ledger(site.ledger("main"), &[], None).unwrap().vanished(), inside(&untouched, &demos[..1]));
}
