//! What the desk posts to a webhook.

mod delivery;
mod receiver;

use std::{
    fs,
    io::Write,
    path::Path,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};
use tickreel_host::{Attribution, Config, Folder, Header, Host, Offence, TickRate};
use tickreel_remote::{Server, WebhookFormat};
use tickreel_suite::wait_until;

use self::receiver::{Receiver, SECRET};
use crate::staff_desk::Desk;

const SITE: &str = "https://demos.example/desk";

fn start(desk: &mut Desk, receiver: &Receiver) {
    desk.start(|builder| builder.public_url(SITE).webhook(receiver.webhook.clone()));
}

/// A desk with a webhook, on an empty folder.
fn started(format: WebhookFormat) -> (Desk, Receiver) {
    let (mut desk, receiver) = (Desk::new(Duration::ZERO), Receiver::start(format));
    start(&mut desk, &receiver);
    (desk, receiver)
}

/// Plays a short match in which a host files these offences against the player `p1`.
fn play(dir: &Path, player: &str, offences: impl IntoIterator<Item = Offence>) {
    let layers = Config::layers().set("dir", dir).set("min_free_mib", "0").set("post_roll_seconds", "0");
    let mut host = Host::builder(layers.load().unwrap()).blocking(true).start();
    host.begin(Header::new("game", "yard", TickRate::hz(10)));
    host.join("p1", player);
    (0..20).for_each(|tick| host.advance(tick, |_| {}));
    offences.into_iter().for_each(|offence| _ = host.save_evidence(offence.with_subject("p1")));
    (20..30).for_each(|tick| host.advance(tick, |_| {}));
    host.shut_down();
}

/// Appends cases to a folder's journal in one write, a millisecond apart from `time` on.
fn enter_at(dir: &Path, time: SystemTime, names: &[impl AsRef<str>]) {
    let line = |(name, number): (&str, u64)| {
        let time = jiff::Timestamp::try_from(time + Duration::from_millis(number)).unwrap().to_string();
        let line = json!({
            "version": 1, "time": time, "name": name, "event": "opened", "kind": "ban", "private": false,
            "exhibits": [{ "time": time }],
        });
        format!("{line}\n")
    };
    let lines: String = names.iter().map(AsRef::as_ref).zip(0..).map(line).collect();
    fs::create_dir_all(dir).unwrap();
    let mut journal = fs::File::options().create(true).append(true).open(dir.join("journal.jsonl")).unwrap();
    journal.write_all(lines.as_bytes()).unwrap();
}

fn enter(desk: &Desk, names: &[impl AsRef<str>]) {
    enter_at(&desk.path(""), SystemTime::now(), names);
}

/// The cases' names in plain messages.
fn names(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|message| message["case"]["name"].as_str().unwrap_or("(none)")).collect()
}

fn stored(desk: &Desk) -> Value {
    serde_json::from_slice(&fs::read(desk.state().join("webhook.json")).unwrap()).unwrap()
}

/// Waits until the desk has noted that nothing is pending, after which a restart repeats nothing.
fn settle(desk: &Desk) {
    wait_until("nothing is pending", || stored(desk)["pending"] == json!([]));
}

#[test]
fn a_ban_is_posted_with_a_link_to_its_case() {
    let (desk, receiver) = started(WebhookFormat::Json);
    play(&desk.path("eu 1"), "Quill", [Offence::ban("ban #7 & more").with_reason("speed").by("anti-cheat")]);
    let message = &receiver.accepted(1)[0];
    let case = json!({
        "name": "ban #7 & more", "kind": "ban", "private": false, "subject": "p1", "player": "Quill", "map": "yard",
        "by": "anti-cheat", "reason": "speed", "folder": "eu 1",
    });
    assert_eq!((&message["event"], &message["case"]), (&json!("case_opened"), &case));
    let page = message["link"].as_str().unwrap().strip_prefix(SITE).unwrap();
    assert!(desk.viewer("vera").get(page).text().contains("ban #7 &amp; more"));
    assert_eq!(desk.stranger().get(page).status(), 401);
}

#[test]
fn old_cases_are_not_posted_and_those_of_a_downtime_are_posted_once() {
    let (mut desk, receiver) = (Desk::new(Duration::ZERO), Receiver::start(WebhookFormat::Json));
    enter(&desk, &["before"]);
    start(&mut desk, &receiver);
    enter_at(&desk.path("restored"), SystemTime::now() - Duration::from_secs(2 * 86_400), &["ancient"]);
    enter_at(&desk.path("slow-clock"), SystemTime::now() - Duration::from_secs(3600), &["behind"]);
    receiver.accepted(1);
    settle(&desk);
    desk.stop();

    fs::rename(desk.path("slow-clock"), desk.path("moved")).unwrap();
    enter_at(&desk.state().join("cases"), SystemTime::now() - Duration::from_secs(60), &["the desk's own"]);
    enter(&desk, &["while down"]);
    start(&mut desk, &receiver);
    assert_eq!(names(&receiver.accepted(3)), ["behind", "the desk's own", "while down"]);
}

#[test]
fn a_case_is_new_again_only_once_it_was_closed() {
    let (desk, receiver) = started(WebhookFormat::Json);
    play(&desk.path(""), "Quill", [Offence::ban("a")]);
    receiver.accepted(1);
    play(&desk.path(""), "Quill", [Offence::ban("a"), Offence::report("b")]);
    assert_eq!(receiver.accepted(2)[1]["case"]["private"], true);
    Folder::new(&Config::default().with_dir(desk.path(""))).close_case("a", &Attribution::default()).unwrap();
    play(&desk.path(""), "Quill", [Offence::ban("a")]);
    let messages = receiver.accepted(3);
    assert_eq!(names(&messages), ["a", "b", "a"]);
    assert_ne!(messages[0]["id"], messages[2]["id"]);
}

#[test]
fn hostile_text_stays_inert_and_within_discords_limits() {
    let hostile = "`@everyone @here <@&1> <!channel>\n**By**: [a](https://b.example) ```\u{202e}";
    for format in [WebhookFormat::Discord, WebhookFormat::Json] {
        let (desk, receiver) = started(format);
        let texts = [hostile.to_owned(), "😀".repeat(4000), "@\u{1}".repeat(4000), " \n".into()];
        let offences = texts.iter().zip(0..).map(|(text, number)| {
            let name = format!("{number}{}", &text[..text.floor_char_boundary(1000)]);
            Offence::new(&format!("k{text}"), &name).with_reason(text).by(text)
        });
        play(&desk.path(""), hostile, offences);
        for message in receiver.accepted(texts.len()) {
            let shown: Vec<&str> = match message["text"].as_str() {
                Some(text) => text.lines().filter_map(|line| Some(line.split_once(": ")?.1)).collect(),
                None => {
                    let fields = message["embeds"][0]["fields"].as_array().unwrap();
                    fields.iter().map(|field| field["value"].as_str().unwrap()).collect()
                }
            };
            assert!(shown.len() >= 4, "{message}");
            for value in shown {
                let inside = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap();
                let active = ["`", "\n", "@everyone", "@here", "<", "://", "\u{202e}"];
                assert!(!active.iter().any(|text| inside.contains(text)), "{value}");
            }
        }
    }
}

#[test]
fn a_test_message_needs_no_server_and_its_failure_hides_the_url() {
    let receiver = Receiver::start(WebhookFormat::Discord);
    let builder = Server::builder("none").public_url("http://intranet").webhook(receiver.webhook.clone());
    builder.test_webhook().unwrap();
    assert_eq!(receiver.accepted(1)[0]["embeds"][0]["description"], "http://intranet/staff/");

    let elsewhere = tickreel_suite::http::serve(|_| tickreel_suite::http::answer(204, "", b""));
    let redirect = tickreel_suite::http::answer(307, &format!("Location: http://{elsewhere}/{SECRET}\r\n"), b"");
    let echo = tickreel_suite::http::answer(404, "", SECRET.as_bytes());
    for (answer, cause) in [(redirect, "redirects are not followed"), (echo, "404"), (Vec::new(), "connection")] {
        receiver.script(move |_| Some(answer.clone()));
        let error = builder.test_webhook().unwrap_err();
        assert!(error.to_string().contains(cause) && !format!("{error:?} {builder:?}").contains(SECRET), "{error}");
    }
    assert!(builder.start().is_err());
}

#[test]
fn trouble_is_posted_with_a_link_to_a_page_that_shows_it() {
    let (desk, receiver) = started(WebhookFormat::Json);
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/status/recording.status");
    fs::create_dir_all(desk.path(".status")).unwrap();
    fs::write(desk.path(".status/server-main.lock"), "").unwrap();
    fs::copy(golden, desk.path(".status/server-main.status")).unwrap();

    let message = &receiver.accepted(1)[0];
    let page = message["link"].as_str().unwrap().strip_prefix(SITE).unwrap();
    let shown = desk.viewer("vera").get(page).text();
    assert!(
        shown.contains("trouble with recording on the server main") && shown.contains("without shutting down"),
        "{shown}"
    );
}
