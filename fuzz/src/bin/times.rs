//! Any tick rate, tick, time, wall-clock time or date, and what it comes to in a demo.

#![no_main]
#![allow(dead_code)]

#[path = "../../../cli/src/range/calendar.rs"]
mod calendar;
#[path = "../../../cli/src/range/wall_time.rs"]
mod wall_time;

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tickreel_player::{Demo, Moment, TickRate, Timecode};

use self::calendar::{Day, Period, Zone};

/// Stands in for the command's.
mod console {
    pub fn warn(_: &str) {}
}

static DEMO: LazyLock<Demo> = LazyLock::new(|| Demo::from_source(tickreel_fuzz::PLAIN.to_vec()).unwrap());

fuzz_target!(|text: &str| {
    if let Ok(rate) = text.parse::<TickRate>() {
        assert!(rate.ticks_in(rate.duration_of(1000)) >= 999);
    }
    if let Ok(moment) = text.parse::<Moment>() {
        assert!(!Timecode::new(DEMO.time_of(moment.tick_in(&DEMO))).to_string().is_empty());
    }
    if let Ok(time) = text.parse::<wall_time::WallTime>()
        && let Ok(period) = time.near(Period::of(&DEMO), &time.zone())
    {
        assert!(period.first <= period.last && !time.zone().show(period.last).is_empty());
    }
    if let Some(period) = text.parse::<Day>().ok().and_then(|day| day.period(&Zone::new(day.offset))) {
        assert!(period.first <= period.last);
    }
});
