//! Which match files there are, whatever the server and its clock do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use tickreel_host::{Activity, ChannelSpec, Host, HostEvent, Trouble};
use tickreel_player::{Checks, Demo, Record, Verdict};
use tickreel_suite::wait_until;

use crate::support::{HZ, Server, Site, counts, header, texts, troubles};

fn all_counts(site: &Site) -> Vec<u64> {
    site.demos("matches").iter().flat_map(|demo| counts(demo)).collect()
}

fn resets(demo: &Demo) -> Vec<u64> {
    let parts = demo.records().map(Result::unwrap).filter(|part| part.is_reset() && part.channel().name() == "world");
    parts.map(|part| part.tick()).collect()
}

#[test]
fn parts_at_the_size_cap_or_the_time_limit_lose_no_tick() {
    for (settings, keyframes) in [("part-mib=0.03", true), ("part-minutes=0.5", true), ("part-minutes=0.25", false)] {
        let site = Site::new();
        let mut server = site.server(settings);
        (server.record_bytes, server.keyframes) = (100, keyframes);
        server.play(130 * HZ);
        let sealed = server.stop().iter().filter(|event| matches!(event, HostEvent::MatchSealed(_))).count();
        let parts = site.demos("matches");
        assert!(
            (4..=9).contains(&parts.len()) && sealed == parts.len() && troubles(&server.events).is_empty(),
            "{settings}: {parts:?}"
        );
        assert!(all_counts(&site).into_iter().eq(0..130 * HZ), "{settings}");
        for part in &parts {
            assert_eq!(site.verdict(part, Checks::new()), Verdict::Whole);
            assert!(Demo::open_file(part).unwrap().duration() <= Duration::from_secs(31), "{settings}");
        }
        site.assert_ledger_whole("main");
    }
}

#[test]
fn a_map_change_starts_a_file_on_a_reset_and_a_clip_reaches_back_across_it() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(125);
    server.host.change_map("../CON/地图.bsp");
    server.play(30);
    let clip = server.host.save_clip("across", None);
    server.stop();
    let [first, second] = site.demos("matches").try_into().unwrap();
    assert!(
        first.to_str().unwrap().contains("_main_first-map_")
            && second.to_str().unwrap().contains("_main_CON-地图-bsp_")
    );
    assert!(counts(&first).into_iter().eq(0..125) && counts(&second).into_iter().eq(125..155));
    assert_eq!(resets(&Demo::open_file(&second).unwrap()), [125]);
    assert_eq!(texts(&second, "map"), ["../CON/地图.bsp"; 2]);
    assert!(counts(clip.result().unwrap().unwrap().path().unwrap()).into_iter().eq(0..155));
}

#[test]
fn a_restarted_counter_carries_on_after_a_reset() {
    let site = Site::new();
    let mut server = site.server("");
    server.tick = 1000;
    server.play(25);
    server.tick = 0;
    server.play(25);
    assert!(troubles(server.stop()).is_empty() && all_counts(&site).into_iter().eq(0..50));
    let demo = Demo::open_file(&site.demos("matches")[0]).unwrap();
    assert_eq!((demo.ticks(), resets(&demo)), (Some(1000..=1049), vec![1025]));
}

#[test]
fn a_stray_tick_keeps_the_ring_and_the_numbering() {
    let site = Site::new();
    let mut server = site.server("");
    server.tick = 1_000_000;
    server.play(25);
    server.host.advance(3, |keyframe| keyframe.put(server.world, "state"));
    server.play(25);
    let clip = server.host.save_clip("all", None);
    server.stop();
    assert_eq!(clip.result().unwrap().unwrap().ticks(), Some(1_000_000..=1_000_049));
}

#[test]
fn a_player_whose_join_was_missed_keeps_the_match_file_going() {
    let site = Site::new();
    let mut server = site.server("keyframe-seconds=1");
    server.host.join("7", "Ada");
    server.play(20);
    server.host.leave("7", "");
    server.play(100);
    server.host.log(Activity::chat("still here").by("9"));
    server.host.join("7", "Ada");
    server.play(10);
    server.host.leave("7", "");
    server.play(400 * HZ);
    assert_eq!(troubles(server.stop()), [Trouble::Input]);
    let [_, second] = site.demos("matches").try_into().unwrap();
    assert_eq!(texts(&second, "chat"), [r#"{"id":"9","text":"still here"}"#]);
    assert_eq!(counts(&second).last(), Some(&(119 + 300 * HZ)), "until five minutes of silence");
}

#[test]
fn a_leave_under_another_id_than_the_join_is_reported() {
    let site = Site::new();
    let mut server = site.server("");
    server.host.join("account-7", "Ada");
    server.host.leave("7", "");
    assert_eq!(troubles(server.stop()), [Trouble::Input]);
}

#[test]
fn a_games_private_channels_may_have_the_names_of_the_hosts_own() {
    for host_is_first in [true, false] {
        let site = Site::new();
        let mut server = site.server("keyframe-seconds=1");
        let use_own_channels = |server: &mut Server| {
            server.play(1);
            server.host.join("7", "Ada");
            server.host.log(Activity::chat("gg").by("7"));
            server.host.change_map("next");
            server.play(1);
        };
        if host_is_first {
            use_own_channels(&mut server);
        }
        let names = ["roster", "map", "chat"];
        let private = names.map(|name| server.host.channel(ChannelSpec::text(name).with_audience("staff")));
        use_own_channels(&mut server);
        private.iter().for_each(|channel| server.host.record(*channel, "secret"));
        server.play(5 * HZ);
        // The game must still not publish its own channel by forgetting the audience.
        let public = ChannelSpec::text("map");
        assert!(server.host.recorder_mut().unwrap().channel(public).is_err());
        assert!(troubles(server.stop()).is_empty());
        let demo = Demo::open_file(site.demos("matches").last().unwrap()).unwrap();
        let secrets = demo.records().map(Result::unwrap).filter(|record| record.text() == Some("secret"));
        assert!(secrets.map(|record| record.channel().audience().label().to_owned()).eq(["staff"; 3]));
        assert_eq!(demo.keyframe_ticks().count(), 6);
        assert!(demo.records().any(|record| record.unwrap().map_name() == Some("next")));
    }
}

#[test]
fn chat_for_ever_new_audiences_stays_with_its_audience() {
    let site = Site::new();
    let mut server = site.server("");
    for line in 0..2500 {
        server.play(1);
        let party = format!("party-{}", line % 1200);
        server.host.log(Activity::chat(&party).with_audience(&*party));
    }
    assert!(troubles(server.stop()).is_empty());
    let records = Demo::open_file(&site.demos("matches")[0]).unwrap().records().map(Result::unwrap);
    let is_in_place = |line: &Record| line.text().unwrap().contains(&format!("\"{}\"", line.channel().audience()));
    assert_eq!(records.filter(|record| record.channel().name() != "world").filter(is_in_place).count(), 2500);
}

#[test]
fn a_clock_that_stands_or_jumps_changes_only_the_dates() {
    let (site, seconds) = (Site::new(), Arc::new(AtomicU64::new(0)));
    let clock = seconds.clone();
    let builder = Host::builder(site.config("keep-days=1")).blocking(true);
    let mut server =
        Server::new(builder.clock(move || SystemTime::UNIX_EPOCH + Duration::from_secs(clock.load(Relaxed))));
    for time in [1_800_000_000, 1_800_000_000, 4_000_000_000, 5] {
        seconds.store(time, Relaxed);
        server.host.change_map("same");
        server.play(20);
    }
    assert!(troubles(server.stop()).is_empty() && all_counts(&site).into_iter().eq(0..80));
    let dates: Vec<_> =
        site.demos("matches").iter().map(|path| path.file_name().unwrap().to_str().unwrap()[..18].to_owned()).collect();
    assert_eq!(dates, ["2027-01-15_080000Z", "2027-01-15_080000Z", "2096-10-02_070640Z", "1970-01-01_000005Z"]);
}

#[test]
fn an_empty_server_writes_no_match_file_unless_asked_to() {
    let play = |settings| {
        let site = Site::new();
        let mut server = site.server(settings);
        server.host.set_empty(true);
        for _ in 0..2 {
            server.play(250);
            server.host.join("7", "Ada");
            server.play(50);
            server.host.leave("7", "bye");
        }
        server.play(100);
        assert!(troubles(server.stop()).is_empty());
        site
    };
    let site = play("");
    let [first, second] = site.demos("matches").try_into().unwrap();
    assert!(counts(&first).into_iter().eq(200..300) && counts(&second).into_iter().eq(500..600));
    let expected = [
        "[]",
        r#"{"event":"join","id":"7","name":"Ada"}"#,
        r#"{"event":"leave","id":"7","name":"Ada","reason":"bye"}"#,
    ];
    assert_eq!(texts(&second, "roster"), expected);
    assert!(all_counts(&play("record-empty")).into_iter().eq(0..700));
    assert!(play("record-matches=false").demos("matches").is_empty());
}

#[test]
fn a_server_that_stops_ticking_gets_its_last_chunk_written_and_can_go_on() {
    let site = Site::new();
    let mut server = site.server("chunk-seconds=0.5");
    server.play(13);
    wait_until("the last tick is on disk", || {
        server.host.tend();
        server.host.recorder().unwrap().stats().last_written_tick() == Some(12)
    });
    assert!(all_counts(&site).into_iter().eq(0..13));
    server.play(7);
    assert!(troubles(server.stop()).is_empty() && all_counts(&site).into_iter().eq(0..20));
    assert_eq!(Demo::open_file(&site.demos("matches")[0]).unwrap().ticks(), Some(0..=19));
}

#[test]
fn a_server_that_empties_and_sleeps_has_its_file_sealed_and_keeps_its_tick_numbers() {
    let site = Site::new();
    let mut server = site.server("");
    server.host.join("7", "Ada");
    server.play(13);
    server.host.leave("7", "");
    server.until(false, |event| matches!(event, HostEvent::MatchSealed(_)));
    server.host.join("8", "Bo");
    server.play(7);
    assert!(troubles(server.stop()).is_empty());
    let [first, second] = site.demos("matches").try_into().unwrap();
    assert_eq!((counts(&first), counts(&second)), ((0..13).collect(), (0..20).collect()));
    assert_eq!(Demo::open_file(second).unwrap().ticks(), Some(0..=19));
}

#[test]
fn another_recording_seals_the_one_before() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(15);
    let clip = server.host.save_evidence(tickreel_host::Offence::kick("k"));
    server.host.begin(header().with_server("its own name"));
    (server.world, server.tick) = (server.host.channel("world"), 0);
    server.play(5);
    assert!(
        troubles(server.stop()).is_empty() && clip.result().unwrap().is_ok() && all_counts(&site).into_iter().eq(0..20)
    );
    let servers: Vec<_> =
        site.demos("matches").iter().map(|path| Demo::open_file(path).unwrap().header().server().to_owned()).collect();
    assert_eq!(servers, ["main", "its own name"]);
}

#[test]
fn chat_and_events_follow_the_convention_and_cancelled_ones_are_for_staff() {
    let site = Site::new();
    let mut server = site.server("");
    server.keyframes = false;
    server.host.join("7", "Ada \"x\"");
    server.play(400);
    server.host.log(Activity::chat("gg").by("7"));
    server.host.log(Activity::chat("rude").by("7").cancelled());
    server.host.log(Activity::chat("rush").by("9").with_audience("red"));
    server.host.log(Activity::event("vote", "yes").cancelled().with_audience("public"));
    let clip = server.host.save_clip("late", Some(Duration::from_secs(1)));
    server.stop();
    let path = clip.result().unwrap().unwrap().path().unwrap().to_owned();
    assert_eq!(texts(&path, "chat"), [r#"{"id":"7","name":"Ada \"x\"","text":"gg"}"#]);
    assert_eq!(texts(&path, "chat-staff"), [r#"{"id":"7","name":"Ada \"x\"","text":"rude","cancelled":true}"#]);
    assert_eq!(texts(&path, "chat-red"), [r#"{"id":"9","text":"rush"}"#]);
    assert_eq!(texts(&path, "events"), [r#"{"event":"vote","text":"yes","cancelled":true}"#]);
    assert_eq!(
        texts(&path, "roster"),
        [r#"[{"id":"7","name":"Ada \"x\""}]"#],
        "without keyframes, a clip is told again"
    );
    let demo = Demo::open_file(path).unwrap();
    let hidden = demo.records().map(Result::unwrap).filter(|record| !record.channel().audience().is_public());
    assert_eq!((hidden.count(), demo.keyframe_ticks().count()), (2, 0));
}
