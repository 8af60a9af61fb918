//! How long a bug report is kept, and in what form.

use std::{fs, path::Path, time::Duration};

use serde_json::{Value, json};
use tickreel_suite::{game::Match, wait_until};

use super::{Setting, add, addresses, beside};
use crate::staff_desk::{Desk, field};

impl Setting {
    /// Who did what, without the times.
    fn log(&self) -> Vec<String> {
        let log = fs::read_to_string(self.desk.state().join("bug-reports.log")).unwrap();
        log.lines().map(|line| line.split_once(' ').unwrap().1.into()).collect()
    }

    fn facts(&self, id: &str) -> Value {
        serde_json::from_slice(&fs::read(self.desk.state().join(format!("bug-reports/{id}.json"))).unwrap()).unwrap()
    }

    /// Makes it look as if the report's matches had been missing since 1970.
    fn backdate(&self, id: &str) {
        let mut facts = self.facts(id);
        facts["unmatched_since"] = json!(1);
        fs::write(self.desk.state().join(format!("bug-reports/{id}.json")), facts.to_string()).unwrap();
    }

    /// Restarts the desk, which then looks at its reports, until that has had the wanted result.
    fn restart_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        self.desk.start(|builder| builder);
        wait_until(what, || is_done(self));
    }
}

#[test]
fn removing_a_report_deletes_its_files_and_ends_its_links() {
    let setting = Setting::new();
    let (maria, olga) = (setting.desk.moderator("maria"), setting.desk.moderator("olga"));
    let (name, id) = add(&maria, "", &setting.report(5100..5150));
    let [lines, shots] = addresses(&maria, &name, &id);
    assert_eq!(maria.get(&shots).status(), 200);
    // The second is a double click.
    for _ in 0..2 {
        assert_eq!(olga.post(&format!("/staff/bug-reports/{id}/remove"), &[]).status(), 303);
    }
    assert!(setting.stored().is_empty());
    assert_eq!(setting.log(), [format!("maria: added {id}"), format!("olga: removed {id}")]);
    assert_eq!([lines, shots, format!("/staff/bug-reports/{id}")].map(|it| maria.get(&it).status()), [404; 3]);
    assert!(maria.get(&format!("/staff/watch/{name}?report={id}")).text().contains("has been removed"));
}

#[test]
fn a_report_is_deleted_a_week_after_its_match_unless_that_is_back_or_a_case_has_a_copy() {
    let mut setting = Setting::new();
    // A loose demo, of which a case makes a copy.
    fs::rename(setting.desk.path(&setting.yard), setting.desk.path("yard.reel")).unwrap();
    let maria = setting.desk.moderator("maria");
    let [in_case, lost, in_pit] =
        [5020..5040, 5170..5190, 5300..5310].map(|ticks| add(&maria, "", &setting.report(ticks)).1);
    let start = field(&maria.get("/staff/watch/yard.reel"), "start");
    let form = [("match", "yard.reel"), ("start", &start), ("from", "5020"), ("to", "5040"), ("reason", "stuck")];
    assert_eq!(maria.post("/staff/cases/open", &form).status(), 303);
    wait_until("the case is open", || maria.get("/staff/cases").text().contains("stuck"));

    setting.desk.stop();
    fs::remove_file(setting.desk.path("yard.reel")).unwrap();
    setting.restart_until("the loss is noticed", |it| it.facts(&lost)["unmatched_since"].is_u64());
    assert!(maria.get("/staff/bug-reports").text().contains("Its match is gone, so it will be deleted after"));
    assert!(maria.get(&format!("/staff/bug-reports/{lost}")).text().contains("ticks 5170 to 5189"));

    setting.desk.stop();
    [&in_case, &lost, &in_pit].into_iter().for_each(|id| setting.backdate(id));
    setting.restart_until("one is deleted, and two are kept", |it| {
        it.log().len() == 4 && [&in_case, &in_pit].iter().all(|id| it.facts(id)["unmatched_since"].is_null())
    });
    assert_eq!((setting.log().pop().unwrap(), setting.stored().len()), (format!("the desk: removed {lost}"), 4));
    let page = maria.get(&format!("/staff/bug-reports/{in_case}")).text();
    let copy = page.split_once("staff/watch/").unwrap().1.split('?').next().unwrap();
    assert_eq!(beside(&maria, copy, &in_case)["lines"].as_array().unwrap().len(), 3);
}

#[test]
fn a_report_is_kept_while_the_folder_of_its_match_is_empty_like_a_disk_that_is_not_mounted() {
    for has_demos_elsewhere in [false, true] {
        let mut setting = Setting::new();
        let maria = setting.desk.moderator("maria");
        let (_, id) = add(&maria, "", &setting.report(5020..5040));
        setting.desk.stop();
        if has_demos_elsewhere {
            setting.desk.write("other-server/a.reel", &Match::plain(10).bytes);
        }
        [&setting.yard, &setting.pit].iter().for_each(|name| fs::remove_file(setting.desk.path(name)).unwrap());
        setting.backdate(&id);
        setting.restart_until("the countdown is called off", |it| it.facts(&id)["unmatched_since"].is_null());
        assert_eq!(setting.stored().len(), 2);
        assert!(maria.get(&format!("/staff/bug-reports/{id}")).text().contains("as when a disk is not mounted"));
    }
}

#[test]
fn the_golden_report_still_opens() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/desk-bug-reports");
    let mut desk = Desk::new(Duration::ZERO);
    desk.write("matches/a.reel", &fs::read(golden.join("match.reel")).unwrap());
    fs::create_dir_all(desk.state().join("bug-reports")).unwrap();
    let mut id = String::new();
    for path in fs::read_dir(golden.join("bug-reports")).unwrap().map(|entry| entry.unwrap().path()) {
        fs::copy(&path, desk.state().join("bug-reports").join(path.file_name().unwrap())).unwrap();
        id = path.file_stem().unwrap().to_str().unwrap().into();
    }
    desk.start(|builder| builder);
    let maria = desk.moderator("maria");
    let page = maria.get("/staff/watch/matches/a.reel").text();
    assert!(["Ada", "olga", "ada-stuck.reel", &id].iter().all(|wanted| page.contains(wanted)), "{page}");
    let beside = beside(&maria, "matches/a.reel", &id);
    assert_eq!((&beside["from"], &beside["to"]), (&json!(100), &json!(300)));
    // Its id is still worked out in the same way.
    assert_eq!(add(&maria, "", &fs::read(golden.join(format!("bug-reports/{id}.reel"))).unwrap()).1, id);
}
