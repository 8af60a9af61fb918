//! A fleet's whole day, from its hosts to an appeal.

use tickreel_suite::http::{self, Message};

use super::rig::{Rig, STAFF_WORD, Served, Store, wait_until};
use crate::remote::accounts::sign_in;

/// The text in a page from `start` on, up to the next quote.
#[track_caller]
fn quoted(page: &Message, start: &str) -> String {
    let text = page.text();
    let from = text.find(start).unwrap_or_else(|| panic!("no {start} in {text}"));
    format!("{start}{}", text[from + start.len()..].split('"').next().unwrap().replace("&amp;", "&"))
}

/// These hidden fields of a page, as a form's body. None of their values needs escaping.
#[track_caller]
fn hidden(page: &Message, names: &[&str]) -> String {
    let field = |name: &&str| quoted(page, &format!("name=\"{name}\" value=\"")).rsplit('"').next().unwrap().to_owned();
    names.iter().map(|name| format!("{name}={}", field(name))).collect::<Vec<_>>().join("&")
}

struct Moderator<'a> {
    site: &'a Served,
    cookies: String,
}

impl Moderator<'_> {
    fn get(&self, target: &str) -> Message {
        self.site.get(target, &[&self.cookies])
    }

    /// Sends a form, and waits until its action has ended.
    fn post(&self, target: &str, form: &str) -> Message {
        let headers = [&self.cookies, "Content-Type: application/x-www-form-urlencoded"];
        let mut answer = http::send(self.site.address, "POST", target, &headers, Some(form.as_bytes()));
        if answer.header("location").contains("/pending?") {
            let pending = answer.header("location").trim_start_matches("../..").to_owned();
            wait_until("the action ends", || {
                answer = self.get(&pending);
                answer.status() != 202
            });
        }
        answer
    }

    /// Exports the case with this page, and downloads the zip.
    fn export(&self, case: &str) -> Vec<u8> {
        let form = hidden(&self.get(case), &["form_token", "once"]);
        let page = self.post(&case.replacen("/case?", "/export?", 1), &form);
        self.get(&quoted(&page, "/staff/cases/zip?")).body
    }
}

#[test]
fn a_case_outlives_the_pushed_match_that_it_was_filed_on() {
    for store in Store::all() {
        let rig = Rig::new(store);
        rig.run("keygen server.key").exits(0);
        rig.host("eu", "Ada", "");
        rig.push("eu");
        let mut site = rig.serve("--desk state");
        let (_, cookies) = sign_in(&site.sign_in_link());
        let moderator = Moderator { site: &site, cookies };
        rig.host("us", "Bo", "--replay-key-file server.key");
        let pushed = rig.push("us");

        // A stranger finds Bo's match by a line in its last part. Its three parts are one result, and its clip is none.
        let first = pushed.iter().find(|name| name.starts_with("matches/") && !name.contains(".part")).unwrap();
        let query = "/?player=bo&chat=gg+at+1550";
        site.wait_until_found(query, first);
        let search = || site.get(query, &[]).text();
        let results = search();
        assert_eq!(results.matches("watch/").count(), results.matches(&format!("watch/{first}")).count(), "{results}");
        assert!(!site.get(&format!("/?chat={STAFF_WORD}"), &[]).text().contains("watch/"));

        // The stretch runs from the first part into the second, and has a line for staff.
        let form = hidden(&moderator.get(&format!("/staff/watch/{first}")), &["form_token", "once", "match", "start"]);
        let opened = moderator.post("/staff/cases/open", &format!("{form}&from=0:50&to=1:20&subject=Bo&reason=speed"));
        assert_eq!(opened.status(), 303, "{}", opened.text());
        let case = opened.header("location").trim_start_matches("../..");
        let evidence = moderator.get(&quoted(&moderator.get(case), "/staff/cases/evidence?"));
        rig.folder.write("evidence.json", evidence.body);
        rig.folder.write("before.zip", moderator.export(case));

        pushed.iter().for_each(|name| rig.delete(name));
        site.wait_for(&format!("/watch/{first}"), &[], 404);
        wait_until("the search loses the match", || !search().contains("watch/"));
        rig.folder.write("after.zip", moderator.export(case));
        for zip in ["before.zip", "after.zip"] {
            let verify = format!("verify {zip} --evidence evidence.json --public-key server.key.pub");
            rig.run(&verify).exits(3).prints("genuine");
            let lines = rig.run(&format!("cat {zip}")).exits(0).prints("gg at 550").out;
            assert!(!lines.contains(STAFF_WORD));
        }
    }
}
