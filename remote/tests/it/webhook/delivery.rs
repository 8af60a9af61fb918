//! Receivers that fail, and desks that are restarted.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    time::{Duration, SystemTime},
};

use serde_json::Value;
use tickreel_remote::{Server, Webhook, WebhookFormat};
use tickreel_suite::{http::answer, wait_until};

use super::{Receiver, SECRET, SITE, enter, enter_at, names, play, settle, start, started, stored};
use crate::staff_desk::Desk;

fn wait_for_notice(desk: &Desk, text: &str) {
    let list = || tickreel_suite::http::get(desk.address, "/staff/cases", &[crate::support::STAFF]).text();
    wait_until("the list of cases has the notice", || list().contains(text));
    assert!(!list().contains(SECRET));
}

#[test]
fn a_message_is_retried_under_one_id_and_no_sooner_than_asked() {
    let (desk, receiver) = started(WebhookFormat::Json);
    let mut answers = [answer(429, "", br#"{"retry_after":1.5}"#), answer(502, "", b"")].into_iter();
    receiver.script(move |_| answers.next());
    enter(&desk, &["a", "b"]);
    assert_eq!(names(&receiver.accepted(2)), ["a", "b"]);
    let requests = receiver.requests(4);
    assert!(requests[1..3].iter().all(|(_, body)| *body == requests[0].1));
    assert!(requests[1].0 - requests[0].0 >= Duration::from_millis(1500));
    assert!(requests[2].0 - requests[1].0 >= Duration::from_secs(2));
}

#[test]
fn a_wave_keeps_to_discords_rate_limit() {
    let (desk, receiver) = started(WebhookFormat::Discord);
    enter(&desk, &["a", "b", "c", "d", "e", "f", "g"]);
    assert_eq!(receiver.accepted(7).len(), 7);
}

#[test]
fn more_cases_than_the_queue_holds_outlast_a_deleted_webhook() {
    let (mut desk, deleted) = started(WebhookFormat::Discord);
    deleted.script(|_| Some(answer(404, "", br#"{"message":"Unknown Webhook","code":10015}"#)));
    let all: Vec<_> = (0..120).map(|number| format!("ban-{number}")).collect();
    enter(&desk, &all);
    wait_for_notice(&desk, "it was deleted");
    wait_until("the queue is full", || stored(&desk)["pending"].as_array().unwrap().len() == 100);
    assert!(!stored(&desk).to_string().contains(SECRET));

    let receiver = Receiver::start(WebhookFormat::Json);
    start(&mut desk, &receiver);
    assert_eq!(names(&receiver.accepted(all.len())), all);
    assert_eq!(deleted.requests(1).len(), 1);
}

#[test]
fn a_refused_message_is_sent_bare_or_kept_and_blocks_no_other() {
    let (mut desk, receiver) = started(WebhookFormat::Json);
    let mut hated = Value::Null;
    receiver.script(move |body| {
        if body["case"]["name"] == "hated" {
            hated = body["id"].clone();
        }
        (body["id"] == hated || body.to_string().contains("rude")).then(|| answer(400, "", b""))
    });
    enter(&desk, &["rude", "hated", "fine"]);
    let messages = receiver.accepted(2);
    assert_eq!(names(&messages), ["(none)", "fine"]);
    assert_eq!(messages[0]["link"], format!("{SITE}/staff/cases"));
    wait_for_notice(&desk, "has refused 1 message");
    settle(&desk);

    receiver.script(|_| None);
    start(&mut desk, &receiver);
    assert_eq!(names(&receiver.accepted(3))[2], "hated");
}

#[test]
fn a_desk_with_a_hung_receiver_answers_and_stops_and_keeps_the_message() {
    let hung = TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = Webhook::parse(format!("http://localhost:{}/", hung.local_addr().unwrap().port())).unwrap();
    let mut desk = Desk::new(Duration::ZERO);
    desk.start(|builder| builder.webhook(webhook));
    enter(&desk, &["a"]);
    let _request = hung.accept().unwrap();
    // Had the page waited for the request to time out, it would tell of that.
    assert!(!desk.viewer("vera").get("/staff/cases").text().contains("webhook"));

    let receiver = Receiver::start(WebhookFormat::Json);
    start(&mut desk, &receiver);
    assert_eq!(names(&receiver.accepted(1)), ["a"]);
}

#[test]
fn posting_goes_on_while_the_state_cannot_be_written() {
    let (desk, receiver) = started(WebhookFormat::Json);
    let obstacle = desk.state().join(".webhook.next");
    fs::create_dir(&obstacle).unwrap();
    enter(&desk, &["a"]);
    let id = receiver.accepted(1)[0]["id"].clone();
    wait_for_notice(&desk, "a restart may repeat");
    fs::remove_dir(&obstacle).unwrap();
    wait_until("the state is written", || stored(&desk)["known_cases"][0] == id);
}

#[test]
fn a_damaged_or_shared_state_stops_the_start_and_is_left_alone() {
    let (mut desk, receiver) = started(WebhookFormat::Json);
    let builder = Server::builder(desk.path("")).listen(([127, 0, 0, 1], 0).into()).desk(desk.state());
    let failure = || builder.clone().webhook(receiver.webhook.clone()).start().unwrap_err().to_string();
    assert!(failure().contains("another desk"));
    desk.stop();

    let path = desk.state().join("webhook.json");
    let whole = fs::read_to_string(&path).unwrap();
    let later = whole.replace("\"version\": 1", "\"version\": 2");
    for (text, cause) in [(&whole[..40], "damaged"), ("", "damaged"), (&later, "version 2")] {
        fs::write(&path, text).unwrap();
        assert!(failure().contains("webhook.json") && failure().contains(cause), "{}", failure());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    fs::write(&path, format!("\u{feff}{}", whole.replace('\n', "\r\n"))).unwrap();
    start(&mut desk, &receiver);
}

#[test]
fn the_golden_state_is_carried_on_and_its_cases_are_known() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/webhook");
    let (mut desk, receiver) = (Desk::new(Duration::ZERO), Receiver::start(WebhookFormat::Json));
    for (name, folder) in [("webhook.json", desk.state()), ("journal.jsonl", desk.path("eu"))] {
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(name), fs::read(golden.join(name)).unwrap()).unwrap();
    }
    // A server that is well, since no trouble ends while the desk sees none.
    play(&desk.path("us"), "Quill", []);
    start(&mut desk, &receiver);
    receiver.accepted(5);
    // Dated after the golden cases, so any of those that counted as new would come first.
    enter_at(&desk.path("eu"), SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000), &["later"]);
    let messages = receiver.accepted(6);
    let summaries = messages.iter().map(|message| {
        let about = message["case"]["name"].as_str().or(message["trouble"]["kind"].as_str());
        format!("{} {}", message["event"].as_str().unwrap(), about.unwrap())
    });
    let expected = [
        "case_opened refused-1",
        "case_opened report-2",
        "trouble_began frozen",
        "trouble_ended killed",
        "trouble_ended frozen",
        "case_opened later",
    ];
    assert_eq!(Vec::from_iter(summaries), expected);
    assert_eq!(messages[1]["id"], "20261231T061009.446Z-6482da829cbc");
    assert_eq!(messages[4]["trouble"]["id"], messages[2]["id"]);
}
