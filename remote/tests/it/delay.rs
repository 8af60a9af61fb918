//! The server enforces the delay.

use std::{
    fs,
    time::{Duration, Instant},
};

use tickreel_player::{Demo, Follower, Source};
use tickreel_suite::{
    game::Match,
    growing::{GrowingFile, backdate},
    parts::Parts,
    wait_until,
};

use crate::support::{HOUR, STAFF, Site, redacted};

/// All that the public can learn, but for the date of asking.
fn public_knowledge(site: &Site, id: &str, size: usize) -> Vec<String> {
    let with_id = |query: &str| format!("/demos/a.reel?id={id}&{query}");
    let targets =
        ["/", "/demos", "/demos?after=a.reel", "/demos/a.reel", "/demos/ban.reel", "/demos/ban.reel?id=0&from=0"];
    let pieces = [with_id("index=1"), with_id("from=0"), with_id(&format!("from=1&to={size}"))];
    let pieces = pieces.into_iter().chain([format!("/demos/a.part2.reel?id={id}&index=1")]);
    let ranges = ["Range: bytes=-8".into(), format!("Range: bytes={size}-"), "If-None-Match: *".into()];
    let answers = targets.map(String::from).into_iter().chain(pieces).map(|target| site.get(&target, &[]));
    let answers = answers.chain(ranges.iter().map(|range| site.get("/demos/a.reel", &[range])));
    answers
        .map(|answer| {
            let mut headers: Vec<_> = answer.headers.iter().filter(|(name, _)| *name != "date").collect();
            headers.sort();
            format!("{} {headers:?} {:?}", answer.line, answer.body)
        })
        .collect()
}

#[test]
fn nothing_tells_the_public_of_what_is_inside_the_delay_not_even_after_a_restart() {
    let (mut site, played) = (Site::new(HOUR), Match::plain(1000));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    let old = redacted(file.grow_to(40));
    backdate(&site.path("a.reel"));
    site.start();
    let first = site.get("/demos/a.reel", &[]);
    assert!(first.status() == 200 && old.starts_with(&first.body) && first.header("tickreel-state") == "live");
    let before = public_knowledge(&site, first.header("tickreel-id"), first.body.len());

    file.grow_to(100);
    fs::write(site.path("ban.reel"), Match::plain(20).bytes).unwrap();
    fs::write(site.path("a.part2.reel"), &played.bytes).unwrap();
    assert!(site.get("/demos/a.reel", &[STAFF]).body == played.bytes && site.listed(&[STAFF]).len() == 3);
    assert!(public_knowledge(&site, first.header("tickreel-id"), first.body.len()) == before);

    site.start();
    let again = site.get("/demos/a.reel", &[]);
    assert!(again.status() == 404 || old.starts_with(&again.body));
    assert!(site.listed(&[]).iter().all(|demo| demo["last_tick"].is_null() && demo["final_hash"].is_null()));
}

#[test]
fn delayed_spectators_get_every_part_and_the_ending_and_never_early() {
    let delay = Duration::from_millis(300);
    let (mut site, played) = (Site::started(delay), Parts::plain());
    let mut files: Vec<_> = played.files.iter().map(|(name, bytes)| (site.path(name), bytes)).rev().collect();
    let (path, bytes) = files.pop().unwrap();
    let (mut file, mut written) = (GrowingFile::create(&path, bytes), Instant::now());
    file.grow_to(50);
    wait_until("it is released", || site.get("/demos/match.reel", &[]).status() == 200);
    assert!(written.elapsed() >= delay - Duration::from_millis(20));
    let mut follower = Follower::new(site.open("match.reel")).unwrap();
    while let Some((path, bytes)) = files.pop() {
        file.grow_to(100);
        (file, written) = (GrowingFile::create(&path, bytes), Instant::now());
        let last_tick = *Demo::from_source(file.grow_to(99).to_vec()).unwrap().ticks().unwrap().end();
        if files.len() == 1 {
            site.start();
        }
        while follower.demo().ticks().is_none_or(|ticks| *ticks.end() < last_tick) {
            assert!(follower.demo().is_live(), "{:?}", follower.demo().damage());
            follower.wait();
        }
        assert!(written.elapsed() >= delay);
    }
    written = Instant::now();
    file.grow_to(100);
    // Retention may take it before the delay is over.
    tickreel_suite::growing::delete(&site.path(&played.files.last().unwrap().0));
    wait_until("it has ended", || follower.wait() && !follower.demo().is_live());
    assert!(written.elapsed() >= delay && follower.demo().final_hash() == played.evidence.final_hash());
    let public = played.records.iter().filter(|(_, channel, _)| channel != "whisper").count();
    assert_eq!(follower.demo().records().filter(|record| !record.as_ref().unwrap().is_keyframe()).count(), public);
}

#[test]
fn a_spectator_who_is_behind_waits_out_a_restart() {
    let (mut site, played) = (Site::new(Duration::from_millis(500)), Match::plain(30_000));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    let public = redacted(file.grow_to(80));
    let local = Demo::from_source(public.clone()).unwrap();
    site.start();
    wait_until("it is released", || site.get("/demos/a.reel", &[]).body == public);
    let follower = Follower::new(site.open("a.reel")).unwrap();
    site.stop();
    file.grow_to(90);
    site.start();
    assert_eq!(follower.demo().records().map(Result::unwrap).count(), local.records().count());
}

#[test]
fn a_crash_ends_it_for_spectators_after_its_last_chunk() {
    let (site, played) = (Site::started(Duration::from_millis(100)), Match::plain(1000));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(30);
    wait_until("it is released", || site.open("a.reel").size().is_ok());
    let mut follower = Follower::new(site.open("a.reel")).unwrap();
    let left = Demo::from_source(file.grow_to(60).to_vec()).unwrap();
    file.die();
    wait_until("it has ended", || follower.wait() && !follower.demo().is_live());
    assert_eq!((follower.demo().ticks(), follower.demo().damage()), (left.ticks(), None));
    assert!(site.listed(&[])[0]["live"] == false && site.listed(&[])[0]["final_hash"].is_null());
}

#[test]
fn the_date_of_a_file_that_is_still_open_releases_nothing_but_its_header() {
    for percent in [60, 100] {
        let (mut site, played) = (Site::new(HOUR), Match::plain(1000));
        let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
        file.grow_to(percent);
        backdate(&site.path("a.reel"));
        site.start();
        let listed = site.listed(&[]);
        assert!(listed[0]["last_tick"].is_null() && listed[0]["final_hash"].is_null(), "{listed:?}");
        assert_eq!(Demo::from_source(site.get("/demos/a.reel", &[]).body).unwrap().ticks(), None);
    }
}

#[test]
fn an_ended_demo_that_is_replaced_inside_the_delay_is_served_no_longer() {
    let site = Site::started(HOUR);
    fs::write(site.path("a.reel"), Match::plain(20).bytes).unwrap();
    let piece = format!("/demos/a.reel?id={}&from=0", site.get("/demos/a.reel", &[STAFF]).header("tickreel-id"));
    site.write("new", b"no demo");
    // Wine 8 cannot rename a file over one that is open.
    if cfg!(windows) {
        tickreel_suite::growing::delete(&site.path("a.reel"));
    }
    fs::rename(site.path("new"), site.path("a.reel")).unwrap();
    wait_until("it is gone", || site.get(&piece, &[STAFF]).status() == 404);
}
