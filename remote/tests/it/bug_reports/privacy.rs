//! The public learns nothing of a bug report, wherever its file lies.

use std::time::Duration;

use tickreel_remote::Finder;
use tickreel_suite::wait_until;

use super::{Setting, add, addresses};
use crate::support::{STAFF, Site};

#[test]
fn the_publics_pages_stay_as_they_were_and_the_staffs_need_a_sign_in() {
    let setting = Setting::new();
    let (maria, stranger) = (setting.desk.moderator("maria"), setting.desk.stranger());
    wait_until("the matches are listed", || {
        let list = stranger.get("/").text();
        list.contains(&setting.yard) && list.contains(&setting.pit)
    });
    let watch = format!("/watch/{}", setting.yard);
    let pages = ["/", "/demos", "/?player=Ada", &watch];
    let before = pages.map(|page| stranger.get(page).text());
    let (name, id) = add(&maria, "", &setting.report(5100..5150));
    // Public addresses ignore cookies.
    for browser in [&stranger, &maria] {
        assert_eq!(pages.map(|page| browser.get(page).text()), before);
        assert_eq!(browser.get(&format!("{watch}?report={id}")).text(), before[3]);
    }
    let own = ["", &format!("/{id}"), &format!("/{id}/file")].map(|rest| format!("/staff/bug-reports{rest}"));
    for target in own.iter().chain(&addresses(&maria, &name, &id)) {
        let public = target.strip_prefix("/staff").unwrap();
        let statuses = [maria.get(target), stranger.get(target), maria.get(public)].map(|answer| answer.status());
        assert_eq!(statuses, [200, 401, 404], "{target}");
    }
}

#[test]
fn a_report_in_the_served_folder_is_no_match_for_anyone() {
    let mut setting = Setting::new();
    let file = setting.report(5100..5150);
    let files = [("matches/dropped.reel", &file[..]), ("matches/dropped-open.reel", &file[..file.len() / 2])];
    let plain = Site::started(Duration::ZERO);
    setting.desk.stop();
    for (name, bytes) in files {
        setting.desk.write(name, bytes);
        plain.write(name, bytes);
    }
    // `find` may share the desk's catalogue.
    let mut finder = Finder::open(&setting.desk.state().join("catalogue.sqlite")).unwrap();
    assert!(finder.look_up(&setting.desk.path(files[0].0)).unwrap().is_none());
    drop(finder);
    setting.desk.start(|builder| builder);

    let (maria, stranger) = (setting.desk.moderator("maria"), setting.desk.stranger());
    wait_until("the matches are listed", || maria.get("/staff/").text().contains(&setting.yard));
    for list in ["/", "/demos", "/?player=Ada"] {
        let pages =
            [stranger.get(list), maria.get(&format!("/staff{list}")), plain.get(list, &[]), plain.get(list, &[STAFF])];
        assert!(pages.iter().all(|page| page.status() == 200 && !page.text().contains("dropped")), "{list}");
    }
    for (name, _) in files {
        for route in ["/demos/NAME", "/watch/NAME", "/data/NAME?overview"] {
            let (target, missing) = (route.replace("NAME", name), route.replace("NAME", "matches/missing.reel"));
            assert_eq!(stranger.get(&target).text(), stranger.get(&missing).text());
            let answers = [stranger.get(&target), maria.get(&format!("/staff{target}")), plain.get(&target, &[])];
            assert_eq!(answers.map(|answer| answer.status()), [404; 3], "{target}");
        }
        assert!(maria.get(&format!("/staff/watch/{name}")).text().contains("add it under Bug reports"));
    }
}

#[cfg(unix)]
#[test]
fn only_the_desks_user_can_read_what_is_stored() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let setting = Setting::new();
    let (_, id) = add(&setting.desk.moderator("maria"), "", &setting.report(5001..5010));
    for name in [format!("bug-reports/{id}.reel"), format!("bug-reports/{id}.json"), "bug-reports.log".into()] {
        assert_eq!(fs::metadata(setting.desk.state().join(&name)).unwrap().permissions().mode() & 0o77, 0, "{name}");
    }
}
