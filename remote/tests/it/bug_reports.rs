//! Players' bug reports at the desk, through HTTP.

mod keeping;
mod privacy;
mod refusals;

use std::{fs, ops::Range, time::Duration};

use serde_json::{Value, json};
use tickreel_host::{Config, Header, Host, TickRate};
use tickreel_player::{Demo, RecordingId};
use tickreel_review::client::{CAVEAT, LABEL};
use tickreel_suite::{
    client::{Client, jpeg},
    http::{self, Message},
    wait_until,
};

use crate::staff_desk::{Browser, Desk, field};

const SECRET_LINE: &str = "<b>a line of the client's log</b>";

/// A desk with one recording of two matches, at 10 ticks a second: the yard from tick 5000, and the pit from 5200.
pub struct Setting {
    pub desk: Desk,
    recording: RecordingId,
    yard: String,
    pit: String,
}

impl Setting {
    pub fn new() -> Self {
        let mut desk = Desk::new(Duration::ZERO);
        let layers = Config::layers().set("dir", desk.path("")).set("min_free_mib", "0").set("fsync", "seal");
        let mut host = Host::builder(layers.load().unwrap()).blocking(true).start();
        host.begin(Header::new("game", "yard", TickRate::hz(10)));
        let world = host.channel("world");
        for tick in 5000..5400_u64 {
            if tick == 5200 {
                host.change_map("pit");
            }
            host.advance(tick, |keyframe| keyframe.put(world, tick.to_le_bytes()));
            host.record(world, tick.to_le_bytes());
        }
        host.shut_down();
        let [yard, pit] = ["yard", "pit"].map(|map| {
            let names = fs::read_dir(desk.path("matches")).unwrap().map(|it| it.unwrap().file_name());
            names.map(|name| format!("matches/{}", name.display())).find(|name| name.contains(map)).unwrap()
        });
        let recording = Demo::open_file(desk.path(&yard)).unwrap().header().recording_id();
        desk.start(|builder| builder);
        Self { desk, recording, yard, pit }
    }

    /// A client that showed these ticks, with a screenshot on every twentieth, and a mark on the fifth.
    pub fn client(&self, ticks: Range<u64>) -> Client {
        let mut client = Client::new("game");
        for tick in ticks.clone() {
            client.wait(9).show(self.recording, tick);
            if tick % 20 == 0 {
                client.screenshot(0, &picture_at(tick));
            }
            if tick == ticks.start + 4 {
                client.input("W down").log(SECRET_LINE).report("stuck");
            }
        }
        client
    }

    fn report(&self, ticks: Range<u64>) -> Vec<u8> {
        self.client(ticks).finish()
    }

    /// The names of the files that the desk keeps for its reports.
    fn stored(&self) -> Vec<String> {
        let entries = fs::read_dir(self.desk.state().join("bug-reports")).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn picture_at(tick: u64) -> Vec<u8> {
    jpeg(16, 9, [tick as u8, 0, 0])
}

/// Sends a file as the page's script does, with these further header lines.
fn send(browser: &Browser, query: &str, headers: &[&str], file: &[u8]) -> Message {
    let cookies = Vec::from_iter(browser.cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
    let cookies = format!("Cookie: {cookies}");
    let own = browser.headers.iter().map(String::as_str).filter(|line| !line.starts_with("Accept"));
    let own = own.chain((!browser.cookies.is_empty()).then_some(&*cookies));
    let headers = Vec::from_iter(own.chain(headers.iter().copied()));
    http::send(browser.address, "POST", &format!("/staff/bug-reports/add?{query}"), &headers, Some(file))
}

pub fn upload(browser: &Browser, query: &str, file: &[u8]) -> Message {
    let token = format!("Tickreel-Form-Token: {}", field(&browser.get("/staff/bug-reports"), "form_token"));
    let mut answer = send(browser, query, &[&token], file);
    // On a busy machine, the catalogue may still be reading the matches.
    wait_until("the matches are read", || {
        let is_early = answer.text().contains("try again later");
        if is_early {
            answer = send(browser, query, &[&token], file);
        }
        !is_early
    });
    answer
}

/// Adds a report, and gives the match that it opens with, and its id.
#[track_caller]
fn add(browser: &Browser, query: &str, file: &[u8]) -> (String, String) {
    let answer = upload(browser, query, file);
    assert_eq!(answer.status(), 201, "{}", answer.text());
    let (name, id) =
        answer.header("location").strip_prefix("../../staff/watch/").unwrap().split_once("?report=").unwrap();
    (name.into(), id.into())
}

/// The addresses of a report's lines and of its screenshots, as the match's page gives them.
fn addresses(browser: &Browser, name: &str, id: &str) -> [String; 2] {
    let page = browser.get(&format!("/staff/watch/{name}?report={id}")).text();
    ["data-lines=\"", "data-shots=\""].map(|start| {
        let url = page.split_once(start).unwrap_or_else(|| panic!("{page}")).1.split('"').next().unwrap();
        url[url.find("/staff/").unwrap()..].replace("&amp;", "&")
    })
}

fn beside(browser: &Browser, name: &str, id: &str) -> Value {
    serde_json::from_slice(&browser.get(&addresses(browser, name, id)[0]).body).unwrap()
}

#[test]
fn a_report_finds_its_match_and_is_shown_on_its_ticks_to_all_staff() {
    let setting = Setting::new();
    let (maria, vera) = (setting.desk.moderator("maria"), setting.desk.viewer("vera"));
    let mut client = setting.client(5100..5150);
    client.wait(300).log("timed out");
    let file = client.finish();
    let (name, id) = add(&maria, "name=%3Ci%3Eada.reel", &file);
    assert_eq!(name, setting.yard);

    let offered = vera.get(&format!("/staff/watch/{name}")).text();
    for wanted in [">1 bug report<", &format!("?report={id}"), "maria", "&lt;i&gt;ada.reel"] {
        assert!(offered.contains(wanted), "no {wanted} in {offered}");
    }
    assert!(!offered.contains("client-word") && !offered.contains("add-bug-report"));
    assert!(!vera.get(&format!("/staff/watch/{}", setting.pit)).text().contains(&id));
    let shown = vera.get(&format!("/staff/watch/{name}?report={id}")).text();
    assert!([LABEL, CAVEAT, "It says nothing of the bug report"].iter().all(|words| shown.contains(words)), "{shown}");

    let line = |kind, text| json!({ "tick": 104, "unheard": null, "kind": kind, "text": text });
    let beside = beside(&vera, &name, &id);
    assert_eq!((&beside["from"], &beside["to"], &beside["notes"]), (&json!(100), &json!(149), &json!([])));
    let lines = beside["lines"].as_array().unwrap();
    assert!(lines.contains(&line("input", "W down")) && lines.contains(&line("log", SECRET_LINE)), "{beside}");
    assert!(lines.iter().any(|line| line["kind"] == "mark" && line["tick"] == 104));
    assert_eq!(lines[3], json!({ "tick": 149, "unheard": 3.0, "kind": "log", "text": "timed out" }));
    assert_eq!(beside["shots"][1], json!({ "tick": 120, "unheard": null }));

    let [_, shots] = addresses(&vera, &name, &id);
    let shot = vera.get(&format!("{shots}&number=1"));
    assert!(shot.body == picture_at(5120));
    let headers = ["content-type", "x-content-type-options", "cache-control"].map(|name| shot.header(name));
    assert_eq!(headers, ["image/jpeg", "nosniff", "private, no-store"]);
    assert_eq!(vera.get(&format!("{shots}&number=3")).status(), 422);
    assert!(vera.get(&format!("/staff/bug-reports/{id}/file")).body == file);
}

#[test]
fn a_report_across_a_map_change_opens_at_its_mark_and_goes_with_both_matches() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let file = setting.report(5150..5250);
    let (name, id) = add(&maria, "", &file);
    assert_eq!(name, setting.yard);
    let page = maria.get(&format!("/staff/bug-reports/{id}")).text();
    assert!([&setting.yard, &setting.pit].iter().all(|name| page.contains(&format!("{name}?report={id}"))), "{page}");
    let in_pit = beside(&maria, &setting.pit, &id);
    assert_eq!((&in_pit["from"], &in_pit["lines"]), (&json!(0), &json!([])));
    assert!(in_pit["notes"][0].as_str().unwrap().contains("1 mark"), "{in_pit}");

    // The same file again, from the other match's page, is the same report.
    let olga = setting.desk.moderator("olga");
    assert_eq!(add(&olga, &format!("match={}", setting.pit), &file), (setting.pit.clone(), id.clone()));
    assert_eq!(setting.stored(), [format!("{id}.json"), format!("{id}.reel")]);
    assert!(olga.get("/staff/bug-reports").text().contains("maria"));
}

#[test]
fn a_match_that_the_client_skipped_is_not_offered_and_one_that_it_visited_twice_is_listed_once() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let mut client = setting.client(5100..5110);
    client.wait(600).show(setting.recording, 5170).wait(3000).show(setting.recording, 5470);
    let (_, id) = add(&maria, "", &client.finish());
    assert!(!maria.get(&format!("/staff/watch/{}", setting.pit)).text().contains(&id));
    let page = maria.get(&format!("/staff/bug-reports/{id}")).text();
    assert_eq!([&setting.yard, &setting.pit].map(|name| page.matches(&format!("{name}?report=")).count()), [1, 0]);
}

#[test]
fn the_screenshot_of_a_reports_mark_is_on_the_marks_tick() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    // The mark is on tick 5118, and the next screenshot is taken on 5120.
    let (name, id) = add(&maria, "", &setting.report(5114..5150));
    let beside = beside(&maria, &name, &id);
    assert_eq!((&beside["shots"][0]["tick"], &beside["report_shots"]), (&json!(118), &json!([0])));
}

#[test]
fn a_screenshot_that_is_no_jpeg_is_not_served() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let mut client = setting.client(5001..5010);
    client.screenshot(0, b"<script>alert(1)</script>");
    let (name, id) = add(&maria, "", &client.finish());
    let answer = maria.get(&addresses(&maria, &name, &id)[1]);
    assert!(answer.status() == 422 && !answer.text().contains("alert(1)"));
}
