//! The journal as a crash, an editor or another release may leave it.

use std::{fs, path::Path};

use tickreel_host::{Attribution, Case, CaseAction, CaseOpening, CaseRequest, ErrorKind, Folder, When};
use tickreel_suite::golden;

use crate::support::Site;

/// A site with a copy of a golden host's folder.
fn copy_of(golden: &str) -> (Site, Folder) {
    let site = Site::new();
    let root = golden::path(golden);
    for file in tickreel_files::walk(&root, |_| true).into_iter().map(Result::unwrap) {
        let copy = site.path(file.strip_prefix(&root).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    let folder = site.folder("");
    (site, folder)
}

fn golden_journal() -> (Site, Folder, String) {
    let (site, folder) = copy_of("../v2/journal");
    let text = fs::read_to_string(site.path("journal.jsonl")).unwrap();
    (site, folder, text)
}

fn actions(case: &Case) -> Vec<&str> {
    case.history().iter().map(|entry| entry.action().name()).collect()
}

#[test]
fn the_golden_journal_gives_its_cases() {
    let (site, folder, _) = golden_journal();
    let cases = folder.cases().unwrap();
    assert!(cases.problems().is_empty());
    let summary: Vec<_> = cases.all().iter().map(|it| (it.name(), it.kind(), it.is_private(), it.is_open())).collect();
    assert_eq!(
        summary,
        [("ban-1", "ban", false, false), ("Report #88", "report", true, true), ("report-89", "report", true, false)]
    );
    let [ban, report, closed] = cases.all() else { unreachable!() };
    assert_eq!([actions(ban), actions(closed)], [["opened", "released"], ["opened", "closed"]]);
    assert_eq!(actions(report), ["opened", "noted", "exported"]);
    assert_eq!([report.subject(), report.opening().by(), report.opening().text()], ["p1", "ada", "speed hack"]);
    assert_eq!(report.history()[1].text(), "Zweiter Hinweis:\nschon gestern");
    assert_eq!(report.exhibits().iter().map(|it| it.moment()).collect::<Vec<_>>(), [Some(120), None]);
    assert_eq!([report.held().len(), report.unheld().count()], [2, 0]);
    for (case, exhibit) in cases.all().iter().flat_map(|case| case.exhibits().iter().map(move |it| (case, it))) {
        let file = fs::read(site.path(exhibit.evidence_file().unwrap())).unwrap();
        assert_eq!(exhibit.evidence(), Some(&tickreel_host::Evidence::parse(file).unwrap()));
        folder.export_case(case, exhibit, &Attribution::default(), std::io::Cursor::new(Vec::new())).unwrap();
    }
}

#[test]
fn a_line_that_a_crash_cut_short_is_passed_over_and_replaced() {
    let (site, folder, text) = golden_journal();
    let last = text.lines().last().unwrap();
    let ends = (1..last.len()).step_by(13).map(|length| last.as_bytes()[..length].to_vec()).chain([vec![0; 4096]]);
    for end in ends {
        fs::write(site.path("journal.jsonl"), [text.as_bytes(), &end].concat()).unwrap();
        assert!(folder.cases().unwrap().problems().is_empty());
        let case = folder.add_case_note("ban-1", "ada", "after the crash").unwrap();
        assert_eq!(case.history().last().unwrap().action(), CaseAction::Noted);
        let after = fs::read_to_string(site.path("journal.jsonl")).unwrap();
        assert_eq!(after.strip_prefix(&text).unwrap().lines().count(), 1);
        assert!(folder.cases().unwrap().problems().is_empty());
    }
}

#[test]
fn a_journal_that_an_editor_saved_reads_the_same_and_can_be_continued() {
    let (site, folder, text) = golden_journal();
    let before = format!("{:?}", folder.cases().unwrap());
    let later_release = r#"{"version":1,"time":"2030-01-01T00:00:00Z","name":"ban-1","event":"shared","until":3}"#;
    let saved = format!("\u{feff}{}{later_release}", text.replace('\n', "\r\n\r\n"));
    fs::write(site.path("journal.jsonl"), &saved).unwrap();
    assert_eq!(format!("{:?}", folder.cases().unwrap()), before);
    folder.add_case_note("ban-1", "", "more").unwrap();
    assert!(fs::read_to_string(site.path("journal.jsonl")).unwrap().starts_with(&format!("{saved}\n{{")));
}

#[test]
fn a_bad_line_is_reported_and_hides_no_other() {
    let (site, folder, text) = golden_journal();
    let opened = text.lines().next().unwrap().replace("ban-1\"", "x\"");
    for (line, cause) in [
        ("words".into(), "expected value"),
        ("x".repeat(3 << 20), "longer than 1 MiB"),
        ("{\0\"\0".into(), "UTF-16"),
        (opened.replacen("\"version\":1", "\"version\":2", 1), "version 2"),
        (opened.replacen("\"evidence/", "\"evidence/../../", 1), "not a path that a host gives"),
        (opened.replacen("\"evidence_file\":\"", "\"evidence_file\":\"/", 1), "not a path that a host gives"),
    ] {
        fs::write(site.path("journal.jsonl"), format!("{line}\n{text}")).unwrap();
        let cases = folder.cases().unwrap();
        let [problem] = cases.problems() else { panic!("{cause}") };
        assert!(problem.to_string().contains("line 1 ") && problem.to_string().contains(cause), "{problem}");
        assert_eq!(cases.all().len(), 3);
    }
}

#[test]
fn a_ban_from_a_release_without_cases_can_become_one() {
    let (_site, folder) = copy_of("host");
    assert!(folder.cases().unwrap().all().is_empty());
    assert_eq!(folder.case("ban #4711").unwrap_err().kind(), ErrorKind::NotFound);
    let clip = folder.list().unwrap().demos()[0].path();
    let request = CaseRequest::of_match("ban #4711", &clip, "0s".parse::<When>().unwrap());
    let CaseOpening::Opened(opened) = folder.open_case(&request).unwrap() else { panic!() };
    assert_eq!(opened.case().held().iter().map(Path::new).collect::<Vec<_>>(), [&clip]);
    folder.close_case("BAN #4711", &Attribution::by("ada")).unwrap();
    assert_eq!(folder.list().unwrap().held_bytes(), 0);
}

#[test]
fn the_golden_journal_of_a_desk_gives_its_copy_links_and_warnings() {
    let (site, folder) = copy_of("../v2/desk-cases/cases");
    let cases = folder.cases().unwrap();
    let [copied, short] = cases.all() else { panic!("{cases:?}") };
    assert!(cases.problems().is_empty() && copied.warnings().is_empty());
    assert_eq!(short.warnings(), ["the case lacks ticks 121 to 999, which no match file has"]);
    assert_eq!(actions(copied), ["opened", "exported", "linked", "exported", "linked", "revoked"]);
    assert_eq!([copied.exhibit().origin(), short.exhibit().origin()], [Some("final.reel"), None]);
    let links = |case: &Case| {
        let links = case.links().map(|(_, it)| (it.label().to_owned(), it.exhibit().moment(), case.is_revoked(it)));
        links.collect::<Vec<_>>()
    };
    assert_eq!(links(copied), [("56126e66".into(), Some(56), false), ("039a0fde".into(), Some(56), true)]);
    folder.export_case(copied, copied.exhibit(), &Attribution::default(), std::io::Cursor::new(Vec::new())).unwrap();

    // A link stays with what it exported, though opening the case again replaces the exhibit.
    folder.close_case(copied.name(), &Attribution::default()).unwrap();
    let demo = site.path(copied.exhibit().demos().next().unwrap());
    let _ = folder.open_case(&CaseRequest::of_match(copied.name(), demo, When::tick(60))).unwrap();
    let again = folder.case(copied.name()).unwrap();
    assert_eq!((again.exhibit().moment(), links(&again)), (Some(60), links(copied)));

    let text = fs::read_to_string(site.path("journal.jsonl")).unwrap();
    fs::write(site.path("journal.jsonl"), text.replace("\"link\":\"56126e66", "\"link\":\"../../66")).unwrap();
    let cases = folder.cases().unwrap();
    assert!(cases.problems()[0].to_string().contains("hexadecimal") && cases.all()[0].links().count() == 1);
}
