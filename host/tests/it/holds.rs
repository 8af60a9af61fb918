//! Holding single demos by their paths, without a config.

use tickreel_host::{Hold, committed_ledger_bytes};

use crate::support::Site;

fn recorded() -> Site {
    let site = Site::new();
    site.server("").play(3);
    site
}

fn holds(site: &Site) -> Vec<String> {
    site.folder("").list().unwrap().demos()[0].holds().to_vec()
}

#[test]
fn a_hold_spans_folders_and_passes_over_other_files() {
    let (first, second) = (recorded(), recorded());
    let (demo, other) = (first.demos("matches").remove(0), second.demos("matches").remove(0));
    let (foreign, gone) = (first.path("matches/mine.reel"), first.path("clips").join(other.file_name().unwrap()));
    std::fs::copy(&demo, &foreign).unwrap();
    first.folder("").hold("ban", &[&demo]).unwrap();

    let hold = Hold::new("Backup");
    hold.add(&[&foreign, &demo, &gone, &other]).unwrap();
    assert_eq!(holds(&first), ["backup", "ban"]);
    assert_eq!(holds(&second), ["backup"]);
    assert_eq!(std::fs::read_dir(first.path("holds")).unwrap().count(), 2);

    for path in [&demo, &demo, &foreign, &gone] {
        hold.remove(path).unwrap();
    }
    assert_eq!(holds(&first), ["ban"]);
    assert_eq!(holds(&second), ["backup"]);
}

#[test]
fn a_folder_that_fails_does_not_keep_another_from_being_held() {
    let (broken, sound) = (recorded(), recorded());
    std::fs::remove_dir(broken.path("holds")).unwrap();
    std::fs::write(broken.path("holds"), "in the way").unwrap();
    let error = Hold::new("backup").add(&[broken.demos("matches"), sound.demos("matches")].concat()).unwrap_err();
    assert!(error.path().unwrap().ends_with("holds"), "{error}");
    assert_eq!(holds(&sound), ["backup"]);
}

#[test]
fn a_ledger_at_rest_is_committed_to_its_end() {
    let site = recorded();
    let bytes = std::fs::read(site.ledger("main")).unwrap().len() as u64;
    assert!(bytes > 0);
    assert_eq!(committed_ledger_bytes(site.ledger("main")), Ok(bytes));
}

#[test]
fn a_percent_sign_makes_another_name() {
    let site = recorded();
    let (folder, demos) = (site.folder(""), site.demos("matches"));
    folder.hold("ban 1", &demos).unwrap();
    assert!(folder.release("ban%201").is_err());
    folder.hold("ban%201", &demos).unwrap();
    assert_eq!(holds(&site), ["ban 1", "ban%201"]);
    Hold::new("ban%201").remove(&demos[0]).unwrap();
    assert_eq!(holds(&site), ["ban 1"]);
}

#[test]
fn a_hold_that_is_stored_with_a_bare_percent_sign_is_listed_and_released() {
    let site = recorded();
    let (folder, demo) = (site.folder(""), site.demos("matches").remove(0));
    for (stored, name) in [("100%", "100%"), ("100%%20sure", "100% sure"), ("a%41", "a%41"), ("a%0ab", "a%0ab")] {
        let file = site.path(format!("holds/{}@{stored}", demo.file_name().unwrap().display()));
        std::fs::write(&file, "").unwrap();
        folder.hold(name, &[&demo]).unwrap();
        assert_eq!(holds(&site), [name]);
        assert_eq!(folder.release(name).unwrap().len(), 1);
        std::fs::write(&file, "").unwrap();
        Hold::new(name).remove(&demo).unwrap();
        assert!(holds(&site).is_empty());
    }
}
