//! A stranger crawls the whole desk, and finds none of the words that were planted where only staff may look.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    time::Duration,
};

use reqwest::Url;
use serde_json::{Value, json};
use tickreel_player::{Demo, Entry};
use tickreel_recorder::{ChannelSpec, Header, Mark, Position, Recorder, TickRate};
use tickreel_suite::{
    Memory,
    growing::{GrowingFile, backdate},
    wait_until,
};

use crate::{
    staff_desk::{Browser, Desk, field},
    support::HOUR,
};

/// Every planted word starts with this.
const PLANTED: &str = "zqx";
/// In every match, for the `staff` audience. The last is where an invisible moderator stands.
const FOR_STAFF: [&str; 6] = ["zqxwhisper", "zqxmod", "zqxmark", "zqxghost", "zqxchannel", "987654"];

/// A minute's match, with public words that end in `late` from half time on, and all of [`FOR_STAFF`].
fn record(map: &str, late: &str) -> Vec<u8> {
    record_in_parts(map, late, None).bytes("a.reel")
}

fn record_in_parts(map: &str, late: &str, part_time: Option<Duration>) -> Memory {
    let memory = Memory::default();
    let header = Header::new("tag", map, TickRate::hz(10)).with_server(map).with_player("1", "Ada");
    let builder = Recorder::builder(header).storage(memory.clone()).blocking(true).file_time_max(part_time);
    let mut recorder = builder.file("a.reel").start().unwrap();
    let chat = |name| ChannelSpec::json(name).with_schema("tickreel.chat/1");
    let [chat, whisper, roster, positions, ghosts, own] = [
        chat("chat"),
        chat("chat-staff").with_audience("staff"),
        ChannelSpec::json("roster").with_schema("tickreel.roster/1"),
        ChannelSpec::positions("positions"),
        ChannelSpec::positions("positions-staff").with_audience("staff"),
        ChannelSpec::bytes("zqxchannel").with_audience("staff"),
    ]
    .map(|channel| recorder.channel(channel).unwrap());
    for tick in 0..600 {
        recorder.advance(tick, |_| {});
        recorder.record_positions(positions, [Position::new("1", tick as f64, 0.0)]);
        recorder.record_positions(ghosts, [Position::new("zqxghost", 987_654.0, 0.0)]);
        if tick % 50 != 0 {
            continue;
        }
        let word = |kind| format!("{}{kind}", if tick < 300 { "open" } else { late });
        recorder.record(roster, json!({"event": "join", "id": word("id"), "name": word("name")}).to_string());
        recorder.record(chat, json!({"id": "1", "name": "Ada", "text": word("chat")}).to_string());
        recorder.mark(&Mark::new("goal", &word("goal")));
        recorder.record(whisper, json!({"id": "9", "name": "zqxmod", "text": "zqxwhisper"}).to_string());
        recorder.mark(&Mark::new("report", "zqxmark").with_subject("1").with_audience("staff"));
        recorder.record(own, [1]);
    }
    recorder.finish().wait().unwrap();
    memory
}

/// The status and the text of an answer. A demo's text is all that can be read from it.
fn fetch(browser: &Browser, target: &str) -> String {
    let answer = browser.get(target);
    let Ok(demo) = Demo::from_source(answer.body.clone()) else {
        return format!("{} {}", answer.status(), answer.text());
    };
    let entries = demo.read().map_while(Result::ok).map(|entry| match entry {
        Entry::Record(record) => format!("{} {}", record.channel().name(), record.readable()),
        other => format!("{other:?}"),
    });
    format!("200 {:?} {:?}", demo.header(), Vec::from_iter(entries))
}

/// What the player asks for at `source`, for the whole match and for anyone's graphs.
fn players_requests(browser: &Browser, source: &str) -> Vec<String> {
    let overview: Value = serde_json::from_slice(&browser.get(&format!("{source}?overview")).body).unwrap();
    let with_id = |query: &str| format!("{source}?id={}&{query}", overview["id"].as_str().unwrap());
    wait_until("the whole match is read", || browser.get(&with_id("timeline")).text().contains(r#""complete":true"#));
    // Beyond what is released too, unless the match is live: there the server would hold each request for 10 seconds.
    let released = overview["last_tick"].as_u64().map_or(0, |last| last + 1);
    let end = if overview["live"] == true { released } else { 600 };
    let stretches = (0..end).step_by(40).map(|from| format!("stretch={from}&raw=1"));
    let others = ["timeline", "log=0", "motion=", "motion=1", "verdict"].map(String::from);
    stretches.chain(others).map(|query| with_id(&query)).chain([format!("{source}?overview")]).collect()
}

/// Every answer that can be reached from the list below `root`, by its address.
fn crawl(browser: &Browser, root: &str) -> BTreeMap<String, String> {
    let searches = ["player=Ada", "player=open", "chat=openchat", "mark=goal", "mark=report", "map=yard"];
    let mut wanted = Vec::from(searches.map(|query| format!("{root}?{query}")));
    wanted.extend([root.into(), format!("{root}demos"), format!("{root}player?id=1")]);
    let mut answers = BTreeMap::new();
    while let Some(target) = wanted.pop() {
        if answers.contains_key(&target) {
            continue;
        }
        let text = fetch(browser, &target);
        let page = Url::parse("http://desk").unwrap().join(&target).unwrap();
        for attribute in ["href", "src", "data-source"] {
            for rest in text.split(&format!(" {attribute}=\"")).skip(1) {
                let link = page.join(&rest.split('"').next().unwrap().replace("&amp;", "&")).unwrap();
                let link =
                    link.as_str().split('#').next().unwrap().strip_prefix("http://desk").expect("a link of our own");
                match attribute {
                    "data-source" if answers.contains_key(&format!("{link}?overview")) => {}
                    "data-source" => wanted.extend(players_requests(browser, link)),
                    _ => wanted.push(link.into()),
                }
            }
        }
        answers.insert(target, text);
    }
    answers
}

fn words_in(answers: &BTreeMap<String, String>, words: &[&'static str]) -> BTreeSet<&'static str> {
    words.iter().copied().filter(|word| answers.values().any(|text| text.contains(word))).collect()
}

#[test]
fn nothing_for_staff_or_inside_the_delay_reaches_a_stranger() {
    let mut desk = Desk::new(HOUR);
    desk.write("matches/old.reel", &record("yard", "open"));
    let long = record_in_parts("yard", "zqxpart", Some(Duration::from_secs(10)));
    desk.write("matches/long.reel", &long.bytes("a.reel"));
    let mut running = GrowingFile::create(&desk.path("matches/running.reel"), &record("yard", "zqxlate"));
    running.grow_to(40);
    backdate(&desk.path("matches/running.reel"));
    desk.start(|builder| builder);
    let (stranger, moderator) = (desk.stranger(), desk.moderator("zqxstaff"));
    wait_until("the matches are listed", || {
        ["old", "long", "running"].iter().all(|it| fetch(&stranger, "/").contains(it))
    });
    let before = crawl(&stranger, "/");
    let public = ["openchat", "opengoal", "openname", "\"tracks\"", "\"findings\""];
    assert_eq!(words_in(&before, &public), public.into());

    running.grow_to(100);
    fs::write(desk.path("matches/long.part2.reel"), long.bytes("a.part2.reel")).unwrap();
    fs::write(desk.path("matches/zqxfile.reel"), record("zqxnewmap", "zqxnew")).unwrap();
    desk.write("clips/zqxban.reel", &record("zqxclipmap", "zqxclip"));
    let page = moderator.get("/staff/watch/matches/old.reel");
    let [once, name, start] = ["once", "match", "start"].map(|name| field(&page, name));
    let form = [("once", &*once), ("match", &name), ("start", &start), ("from", "0:10"), ("to", "0:20")];
    let typed = [("subject", "1"), ("reason", "zqxreason"), ("name", "zqxcase")];
    assert_eq!(moderator.post("/staff/cases/open", &[&form[..], &typed].concat()).status(), 303);

    // Staff's crawl finds every word, so the stranger's could have too.
    let delayed = ["zqxlatechat", "zqxlatename", "zqxlateid", "zqxlategoal", "zqxfile", "zqxnewmap", "zqxnewchat"];
    let private_or_later =
        ["zqxpartchat", "zqxpartname", "zqxban", "zqxclipmap", "zqxclipchat", "zqxreason", "zqxcase", "zqxstaff"];
    let planted = [&FOR_STAFF[..], &delayed, &private_or_later].concat();
    wait_until("staff have everything", || {
        let found = |target, word| fetch(&moderator, target).contains(word);
        found("/staff/?chat=zqxlatechat", "running.reel")
            && found("/staff/?chat=zqxpartchat", "long.reel")
            && ["zqxfile", "zqxban"].into_iter().all(|name| found("/staff/", name))
            && found("/staff/cases", "zqxcase")
    });
    assert_eq!(words_in(&crawl(&moderator, "/staff/"), &planted), planted.iter().copied().collect());

    // The moderator's cookies change nothing at a public address.
    let mut after = crawl(&stranger, "/");
    assert_eq!(Vec::from_iter(after.keys()), Vec::from_iter(before.keys()));
    after.iter().for_each(|(target, text)| assert_eq!(*text, before[target], "{target}"));
    after.retain(|target, _| !target.starts_with("/staff"));
    for (target, text) in &after {
        assert!(!text.contains(PLANTED) && !text.contains("987654"), "{target}: {text}");
        assert_eq!(fetch(&moderator, target), *text, "{target}");
    }

    // Asking for a planted word tells no more than asking for a word that is nowhere.
    let overview: Value = serde_json::from_slice(&stranger.get("/data/matches/old.reel?overview").body).unwrap();
    let graphs = format!("/data/matches/old.reel?id={}&motion=@", overview["id"].as_str().unwrap());
    let searches = ["/?player=@", "/?chat=@", "/?mark=@", "/?map=@", "/?server=@", "/player?id=@", "/player?name=@"];
    let files = ["/watch/matches/@.reel", "/watch/clips/@.reel", "/demos/clips/@.reel", "/data/clips/@.reel?overview"];
    let others = ["/data/matches/@.reel?overview", "/watch/matches/running.reel?tick=550&player=@", "/staff/cases/@"];
    for template in searches.into_iter().chain(files).chain(others).chain([&*graphs]) {
        let answer_to = |word: &str| fetch(&stranger, &template.replace('@', word)).replace(word, "@");
        let usual = answer_to("zqxnowhere");
        for word in planted.iter().filter(|word| word.starts_with(PLANTED)) {
            assert_eq!(answer_to(word), usual, "{template} with {word}");
        }
    }
}
