//! Deleting demos at a person's request.

use std::fs;

use tickreel_host::{ErrorKind, Offence};
use tickreel_suite::wait_until;

use super::{check, inside, lines, three_matches};
use crate::support::Site;

#[test]
fn nothing_is_deleted_if_one_demo_is_held_open_or_unknown() {
    let (site, demos, _) = three_matches("");
    let folder = site.folder("");
    folder.hold("appeal 7", &demos[2..]).unwrap();
    let error = folder.delete(&demos, "mod", "asked").unwrap_err();
    assert!(error.kind() == ErrorKind::InUse && error.to_string().contains("held by \"appeal 7\""), "{error}");
    let unknown = [demos[0].clone(), "other.reel".into()];
    assert_eq!(folder.delete(&unknown, "mod", "asked").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(site.folder("key-file=").delete(&demos[..1], "mod", "asked").unwrap_err().kind(), ErrorKind::Config);

    let mut server = site.server("");
    server.play(20);
    wait_until("the match is open", || site.demos("matches").len() == 4);
    let unheld: Vec<_> = site.demos("matches").into_iter().filter(|demo| *demo != demos[2]).collect();
    assert!(folder.delete(&unheld, "mod", "asked").unwrap_err().to_string().contains("still writing"));
    assert_eq!((site.demos("matches").len(), lines(&site).len()), (4, 3));
}

#[test]
fn the_longest_texts_fit_in_a_line_and_others_are_refused() {
    let (site, demos, _) = three_matches("");
    let (by, reason) = ("\"".repeat(128), "\\".repeat(1024));
    for (by, reason) in
        [(" ", "asked"), ("mod", ""), ("mod", "a\nb"), (&format!("{by}x"), "a"), ("mod", &format!("{reason}x"))]
    {
        assert_eq!(site.folder("").delete(&demos, by, reason).unwrap_err().kind(), ErrorKind::Invalid);
    }
    let twice = [&demos[0], &demos[0]];
    assert_eq!(site.folder("").delete(&twice, &by, &reason).unwrap(), inside(&site, &demos[..1]));
    let report = check(&site);
    assert!(report.is_whole() && report.deleted()[0].note() == Some(&*reason), "{report:?}");
    assert_eq!(report.deleted()[0].signer(), Some(site.key.public_key()));
}

#[test]
fn a_released_clip_goes_with_its_evidence_file() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(20);
    server.host.save_evidence(Offence::ban("ban-1"));
    server.stop();
    assert_eq!(fs::read_dir(site.path("evidence")).unwrap().count(), 2);
    site.folder("").release("ban-1").unwrap();
    site.folder("").delete(&site.demos("evidence"), "mod", "asked").unwrap();
    assert_eq!(fs::read_dir(site.path("evidence")).unwrap().count(), 0);
    site.assert_ledger_whole("main");
}

#[test]
fn a_demo_stays_if_its_line_cannot_be_written() {
    let (site, demos, _) = three_matches("");
    fs::create_dir(site.ledger("other")).unwrap();
    assert_eq!(site.folder("server=other").delete(&demos, "mod", "asked").unwrap_err().kind(), ErrorKind::Io);
    assert!(demos.iter().all(|demo| demo.exists()));
}
