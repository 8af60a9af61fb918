//! Wall-clock times in `--from` and `--to`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use tickreel_player::Demo;
use tickreel_recorder::{ChannelSpec, Header, Recorder, RecorderBuilder, TickRate};

use crate::support::{Folder, Run};

/// Central European time, as a rule that needs no zone database.
pub const CET: &str = "CET-1CEST,M3.5.0,M10.5.0/3";

pub fn instant(text: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(text.parse::<jiff::Timestamp>().unwrap().as_second() as u64)
}

/// Records a line on each tick, with `ms_at` for how long after `start` the clock says it is.
pub fn record(builder: RecorderBuilder, start: &str, ticks: u64, ms_at: impl Fn(u64) -> u64) {
    let (start, elapsed) = (instant(start), Arc::new(AtomicU64::new(0)));
    let clock = elapsed.clone();
    let mut recorder = builder.clock(move || start + Duration::from_millis(clock.load(Relaxed))).start().unwrap();
    let chat = recorder.channel(ChannelSpec::text("chat")).unwrap();
    let world = recorder.channel("world").unwrap();
    for tick in 0..ticks {
        elapsed.store(ms_at(tick), Relaxed);
        recorder.advance(tick, |keyframe| keyframe.put(world, "state"));
        recorder.record(chat, "gg");
    }
    recorder.finish().wait().unwrap();
}

fn demo(start: &str, ticks: u64, ms_at: impl Fn(u64) -> u64) -> Folder {
    let folder = Folder::new();
    record(folder.recorder("a.reel"), start, ticks, ms_at);
    folder
}

/// 21:38:30 to 21:42:30 in [`CET`].
fn evening() -> Folder {
    demo("2026-03-01T20:38:30Z", 2400, |tick| tick * 100)
}

fn cat(folder: &Folder, range: &[&str]) -> Run {
    folder.command("cat a.reel --channel chat --json").args(range).env("TZ", CET).output().unwrap().into()
}

#[track_caller]
fn ends(folder: &Folder, range: &[&str]) -> [u64; 2] {
    let out = cat(folder, range).exits(0).out;
    let tick = |line: Option<&str>| serde_json::from_str::<serde_json::Value>(line.unwrap()).unwrap()["tick"].as_u64();
    [out.lines().next(), out.lines().last()].map(|line| tick(line).unwrap())
}

#[test]
fn every_spelling_names_the_same_minute() {
    let folder = evening();
    for time in [
        "@21:40",
        "@20:40Z",
        "@20:40 utc",
        "@15:10-05:30",
        "@22:40+02",
        "@21:40 UTC+0100",
        "@2026-03-01T21:40",
        "@2026-03-01 21:40 +01:00",
        "@2026-03-02t5:40+09:00",
    ] {
        assert_eq!(ends(&folder, &["--from", time, "--to", time]), [900, 1499], "{time}");
    }
}

#[test]
fn a_second_is_included_whole_and_mixes_with_ticks() {
    let folder = evening();
    assert_eq!(ends(&folder, &["--from", "@21:40:05", "--to", "@21:40:05"]), [950, 959]);
    assert_eq!(ends(&folder, &["--from", "7", "--to", "@21:38"]), [7, 299]);
    cat(&folder, &["--from", "@21:40"]).complains("--from 2026-03-01 21:40:00 +01:00 is tick 900, 1:30 into the demo");
}

#[test]
fn an_end_outside_is_clamped_but_a_miss_is_refused() {
    let folder = evening();
    assert_eq!(ends(&folder, &["--from", "@21:00", "--to", "@23:00"]), [0, 2399]);
    let missed = cat(&folder, &["--from", "@21:43"]).exits(2);
    missed.complains("after the demo, which runs from 2026-03-01 21:38:30 +01:00 to 2026-03-01 21:42:29 +01:00");
    cat(&folder, &["--to", "@20:37Z"]).exits(2).complains("before the demo, which runs from 2026-03-01 20:38:30 UTC");
    cat(&folder, &["--from", "@21:41", "--to", "@21:40"]).exits(2).complains("is after --to");
    cat(&demo("2026-03-01T20:00:00Z", 0, |_| 0), &["--from", "@21:00"]).exits(2).complains("empty");
}

#[test]
fn a_match_may_cross_midnight() {
    let folder = demo("2026-03-01T22:58:00Z", 2400, |tick| tick * 100);
    assert_eq!(ends(&folder, &["--from", "@23:59", "--to", "@00:00"]), [600, 1799]);
    assert_eq!(ends(&folder, &["--from", "@23:00", "--to", "@01:00"]), [0, 2399]);
}

#[test]
fn a_time_that_fits_twice_needs_a_date_or_an_offset() {
    // Each segment of 100 ticks takes an hour.
    let hourly = |tick| tick * 36_000;
    let long = demo("2026-03-01T20:00:00Z", 3000, hourly);
    cat(&long, &["--from", "@22:00"]).exits(2).complains("\"@2026-03-02 22:00:00 +01:00\"");
    assert_eq!(ends(&long, &["--from", "@2026-03-02 22:00:00 +01:00"])[0], 2500);

    let autumn = demo("2026-10-24T23:00:00Z", 400, hourly);
    cat(&autumn, &["--from", "@2026-10-25T02:00"]).exits(2).complains("more than once");
    assert_eq!(ends(&autumn, &["--from", "@02:00+02:00"])[0], 100);
    assert_eq!(ends(&autumn, &["--from", "@02:00+01:00"])[0], 200);

    let spring = demo("2026-03-28T23:00:00Z", 400, hourly);
    cat(&spring, &["--from", "@02:30"]).exits(2).complains("skipped");
}

#[test]
fn a_server_that_stood_still_is_followed_by_its_clock() {
    let folder = demo("2026-03-01T20:00:00Z", 600, |tick| tick * 100 + if tick < 300 { 0 } else { 600_000 });
    assert_eq!(ends(&folder, &["--from", "@21:10:35"])[0], 350);
    assert_eq!(ends(&folder, &["--to", "@21:05"])[1], 299);
}

#[test]
fn unclear_times_are_refused() {
    let folder = evening();
    for time in [
        "@",
        "@21",
        "@24:00",
        "@21:60",
        "@9:40pm",
        "@21:40 CET",
        "@21:40+25:00",
        "@2026-02-30T21:40",
        "@2026-03-01",
        "@9999-12-31T23:59-23:59",
        "@0000-01-01T00:00",
    ] {
        assert_eq!(cat(&folder, &["--to", time]).exits(2).out, "", "{time}");
    }
}

#[test]
fn each_ticks_wall_time_leads_back_to_it() {
    let folder = Folder::new();
    let builder = Recorder::builder(Header::new("", "", TickRate::hz(64))).file(folder.path("a.reel")).blocking(true);
    record(builder, "2026-03-01T20:00:00Z", 1000, |tick| tick * 1000 / 64);
    let demo = Demo::open_file(folder.path("a.reel")).unwrap();
    for tick in 0..1000 {
        assert_eq!(demo.tick_at_wall_time(demo.wall_time_of(tick).unwrap()), Some(tick));
    }
}
