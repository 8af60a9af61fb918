//! A match's page, and the data that its player asks for.

use std::{fs, io::Read, thread, time::Duration};

use flate2::read::GzDecoder;
use serde_json::Value;
use tickreel_recorder::{ChannelSpec, Header, Position, Recorder, TickRate};
use tickreel_suite::{
    Memory,
    game::Match,
    growing::{GrowingFile, backdate},
    parts::Parts,
    wait_until,
};

use crate::support::{HOUR, STAFF, Site};

fn json(site: &Site, target: &str, headers: &[&str]) -> Value {
    let answer = site.get(target, headers);
    assert_eq!(answer.status(), 200, "{target}: {}", answer.text());
    serde_json::from_slice(&answer.body).unwrap()
}

/// The start of the addresses of a match's data.
fn data_of(site: &Site, name: &str) -> String {
    format!("/data/{name}?id={}", json(site, &format!("/data/{name}?overview"), &[])["id"].as_str().unwrap())
}

/// Two minutes from tick 1000 on, with one player.
fn match_with(name: &str) -> Vec<u8> {
    let (memory, header) = (Memory::default(), Header::new("tag", "yard", TickRate::hz(10)).with_player("7", name));
    let mut recorder = Recorder::builder(header).storage(memory.clone()).blocking(true).file("a.reel").start().unwrap();
    (1000..2200).for_each(|tick| recorder.advance(tick, |_| {}));
    recorder.finish().wait().unwrap();
    memory.bytes("a.reel")
}

#[test]
fn a_link_opens_at_its_moment_and_unfolds_into_the_matchs_own_words() {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &match_with("<b>\"Ada\""));
    for query in ["tick=1905", "t=1:30.5", "t=90.5", "t=90.5s"] {
        let page = site.get(&format!("/watch/a.reel?{query}&player=7"), &[]).text();
        assert!(page.contains(r#"data-start="905" data-player="7""#), "{query}: {page}");
        assert!(page.contains(r#"og:title" content="&lt;b&gt;&quot;Ada&quot; at 1:30 on yard""#), "{page}");
        assert!(page.contains("2:00 long · &lt;b&gt;") && !page.contains("<b>"), "{page}");
    }
    let page = site.get("/watch/a.reel?tick=5&player=is+a+cheat", &[]).text();
    assert!(page.contains(r#"og:title" content="yard""#) && !page.contains("data-start"), "{page}");
    assert!(page.contains("is not in this match"));
}

#[test]
fn a_bad_request_gets_a_plain_page_under_the_strict_policy() {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &match_with("Ada"));
    let bad = [("/watch/a.reel?tick=<x>", 400), ("/watch/a.reel?t=<x>", 400), ("/data/a.reel?<x>", 400), ("/<x>", 404)];
    for (target, status) in bad.into_iter().chain([("/watch/../a.reel", 404), ("/watch/%ff", 400)]) {
        let answer = site.get(&target.replace("<x>", "%3Cx%3E"), &["Accept: text/html"]);
        assert_eq!(answer.status(), status, "{target}");
        assert!(answer.text().contains("Go to the matches") && !answer.text().contains("<x>"), "{target}");
        let policy = answer.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    }
}

#[test]
fn a_stretch_is_compressed_and_cached_for_minutes_and_gone_when_another_demo_takes_the_name() {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &match_with("Ada"));
    let target = format!("{}&stretch=40", data_of(&site, "a.reel"));
    let (answer, mut unpacked) = (site.get(&target, &["Accept-Encoding: br, gzip"]), Vec::new());
    GzDecoder::new(&answer.body[..]).read_to_end(&mut unpacked).unwrap();
    assert_eq!(unpacked, site.get(&target, &[]).body);
    assert!(
        answer.header("cache-control") == "public, max-age=300" && answer.header("vary").contains("Accept-Encoding")
    );
    assert_eq!(site.get(&target.replace("=40", "=1200"), &[]).status(), 204);
    assert_eq!(site.get(&target, &[STAFF]).status(), 410, "staff have an id of their own");

    tickreel_suite::growing::delete(&site.path("a.reel"));
    site.write("a.reel", &match_with("Bo"));
    wait_until("the old id is gone", || site.get(&target, &[]).status() == 410);
}

#[test]
fn a_live_stretch_waits_for_its_ticks_and_the_id_outlasts_the_match() {
    let (site, played) = (Site::started(Duration::ZERO), Match::plain(1000));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(40);
    let (overview, data) = (json(&site, "/data/a.reel?overview", &[]), data_of(&site, "a.reel"));
    let next = overview["last_tick"].as_u64().unwrap() + 1;
    assert_eq!(overview["live"], true);
    assert!(
        json(&site, &format!("{data}&verdict"), &[])["headline"].as_str().unwrap().contains("still being recorded")
    );
    thread::scope(|scope| {
        let waiting = scope.spawn(|| json(&site, &format!("{data}&stretch={next}"), &[]));
        file.grow_to(100);
        assert_eq!(waiting.join().unwrap()["from"], next);
    });
    file.die();
    wait_until("the match is over", || json(&site, "/data/a.reel?overview", &[])["live"] == false);
    assert_eq!(json(&site, &format!("{data}&stretch=999"), &[])["ended"], true);
    assert_eq!(json(&site, &format!("{data}&timeline"), &[])["read_to"], 999);
}

#[test]
fn staff_are_told_how_far_the_public_may_see() {
    let (mut site, played) = (Site::new(HOUR), Match::plain(1000));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(40);
    backdate(&site.path("a.reel"));
    site.start();
    let public = json(&site, "/data/a.reel?overview", &[]);
    file.grow_to(100);
    fs::write(site.path("new.reel"), &played.bytes).unwrap();
    wait_until("staff have it all", || json(&site, "/staff/data/a.reel?overview", &[STAFF])["last_tick"] == 999);
    let until = |name| json(&site, &format!("/staff/data/{name}?overview"), &[STAFF])["public_until"].as_i64();
    assert_eq!([until("a.reel"), until("new.reel")], [Some(public["last_tick"].as_i64().unwrap_or(-1)), Some(-1)]);
}

#[test]
fn a_match_plays_across_its_parts_and_a_link_outlasts_the_first() {
    let (site, parts) = (Site::started(Duration::ZERO), Parts::plain());
    parts.save(&site.path(""));
    assert_eq!(json(&site, "/data/match.reel?overview", &[])["last_tick"], 2999);
    let page = site.get("/watch/match.reel?tick=2900", &[]).text();
    assert!(page.contains(r#"data-start="2900""#) && parts.files.iter().all(|(name, _)| page.contains(name)));

    tickreel_suite::growing::delete(&site.path("match.reel"));
    let page = site.get("/watch/match.reel?tick=2900", &[]).text();
    let first: u64 = json(&site, "/data/match.reel?overview", &[])["first_tick"].as_str().unwrap().parse().unwrap();
    assert!(first > 0 && page.contains(&format!(r#"data-start="{}""#, 2900 - first)), "{page}");
    assert!(page.contains(">Part 2<") && !page.contains(">Part 1<"), "{page}");
}

#[test]
fn the_verdict_is_on_the_copy_that_the_viewer_would_download() {
    let (site, mut bytes) = (Site::started(Duration::ZERO), Match::plain(300).bytes);
    site.write("a.reel", &bytes);
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    site.write("damaged.reel", &bytes);
    let tone = |name: &str, headers: &[&str]| {
        let id = json(&site, &format!("/data/{name}?overview"), headers)["id"].take();
        json(&site, &format!("/data/{name}?id={}&verdict", id.as_str().unwrap()), headers)["tone"].take()
    };
    assert_eq!([tone("a.reel", &[STAFF]), tone("damaged.reel", &[STAFF])], ["neutral", "bad"]);
    assert_eq!(tone("a.reel", &[]), "warn", "the public's copy lacks an audience");
}

#[test]
fn graphs_are_whole_for_a_page_whose_timeline_is_from_before_a_restart() {
    let (memory, header) = (Memory::default(), Header::new("tag", "yard", TickRate::hz(10)));
    let mut recorder = Recorder::builder(header).storage(memory.clone()).blocking(true).file("a.reel").start().unwrap();
    let positions = recorder.channel(ChannelSpec::positions("positions")).unwrap();
    for tick in 0..100 {
        recorder.advance(tick, |_| {});
        recorder.record_positions(positions, [Position::new("7", tick as f64, 0.0)]);
    }
    recorder.finish().wait().unwrap();
    let mut site = Site::started(Duration::ZERO);
    site.write("a.reel", &memory.bytes("a.reel"));
    let data = data_of(&site, "a.reel");
    wait_until("the match is read", || json(&site, &format!("{data}&timeline"), &[])["complete"] == true);
    let before = json(&site, &format!("{data}&motion=7"), &[]);
    assert_eq!(before["speed"]["own"][9], 10.0);
    site.start();
    assert_eq!(json(&site, &format!("{data}&motion=7"), &[]), before);
}

#[test]
fn a_match_that_seemed_over_goes_on_when_its_next_part_arrives_late() {
    let (site, parts) = (Site::started(Duration::ZERO), Parts::plain());
    site.write(&parts.files[0].0, &parts.files[0].1);
    let last_tick = || json(&site, "/data/match.reel?overview", &[])["last_tick"].as_u64().unwrap();
    let first_end = last_tick();
    let last_stretch = format!("{}&stretch={first_end}", data_of(&site, "match.reel"));
    assert_eq!(json(&site, &last_stretch, &[])["ended"], true);
    site.write(&parts.files[1].0, &parts.files[1].1);
    wait_until("the part is joined", || last_tick() > first_end);
    assert_eq!(json(&site, &last_stretch, &[])["ended"], false);
}
