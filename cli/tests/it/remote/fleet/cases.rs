//! A case at the desk of a fleet.

use tickreel_suite::http::{self, Message};

use super::rig::{Rig, STAFF_WORD, Store};
use crate::remote::accounts::sign_in;

/// What follows `start` in a page, up to the end of that attribute.
fn after(page: &Message, start: &str) -> String {
    let text = page.text();
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in {text}"));
    rest.split('"').next().unwrap().replace("&amp;", "&")
}

#[test]
fn a_case_on_a_match_in_a_bucket_outlasts_it_and_is_the_command_lines_too() {
    for store in Store::buckets() {
        let rig = Rig::new(store);
        rig.host("eu", "Ada", "");
        let parts: Vec<_> = rig.push("eu").into_iter().filter(|name| name.starts_with("matches/")).collect();
        let first = parts.iter().find(|name| !name.contains(".part")).unwrap();
        let site = rig.serve("--desk state");
        let added = rig.run("account add maria --role moderator --desk state --json").exits(0).json();
        let (_, cookie) = sign_in(added["link"].as_str().unwrap());
        let get = |target: &str| site.get(target, &[&cookie]);
        let watch = get(&format!("/staff/watch/{first}"));
        let [token, start] = ["form_token", "start"].map(|name| after(&watch, &format!("name=\"{name}\" value=\"")));
        let post = |action: &str, fields: &str| {
            let headers = [&*cookie, "Content-Type: application/x-www-form-urlencoded"];
            let (target, form) = (format!("/staff/cases/{action}"), format!("form_token={token}&{fields}"));
            let mut answer = http::send(site.address, "POST", &target, &headers, Some(form.as_bytes()));
            // A busy machine makes any action slow.
            if let Some((_, job)) = answer.header("location").split_once("/pending?") {
                let pending = format!("/staff/cases/pending?{job}");
                tickreel_suite::wait_until("the action ends", || {
                    answer = get(&pending);
                    answer.status() != 202
                });
            }
            answer
        };

        let opened =
            post("open", &format!("match={first}&start={start}&from=540&to=700&subject=ada&reason=aim&name=c"));
        assert_eq!(opened.status(), 303, "{}", opened.text());
        let case = "folder=.desk&name=c";
        rig.folder.write("filed.json", get(&format!("/staff/cases/evidence?{case}&exhibit=1")).body);
        rig.run("find eu/matches --evidence filed.json").exits(0);

        parts.iter().for_each(|part| rig.delete(part));
        site.wait_for(&format!("/demos/{first}"), &[], 404);
        let copy = after(&get(&format!("/staff/cases/case?{case}")), "/staff/watch/.desk/");
        assert_eq!(get(&format!("/staff/watch/.desk/{copy}")).status(), 200);
        let secret = after(&post(&format!("link?{case}"), "hours=1"), "/appeal/");
        rig.folder.write("appeal.zip", site.get(&format!("/appeal/{secret}/appeal.zip"), &[]).body);
        rig.run("verify appeal.zip --evidence filed.json").exits(3);
        assert!(!rig.run("cat appeal.zip").exits(0).prints("gg at 550").out.contains(STAFF_WORD));

        let link = rig.run("case show c --dir state/cases --json").quiet().json()["history"][2].take();
        assert_eq!([&link["action"], &link["by"]], ["linked", "maria"]);
        let entry = format!("linked by maria (link {}", link["link"]["label"].as_str().unwrap());
        rig.run("case show c --dir state/cases").quiet().prints("id-Ada").prints(first).prints(&entry);
    }
}
