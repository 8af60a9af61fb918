//! Any tick rate, tick, time, wall-clock time or date, and what it comes to in a demo.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tickreel_player::{Demo, Moment, TickRate, Timecode};
use tickreel_review::clock::{Day, Period, WallTime, Zone};

static DEMO: LazyLock<Demo> = LazyLock::new(|| Demo::from_source(tickreel_fuzz::PLAIN.to_vec()).unwrap());

fuzz_target!(|text: &str| {
    let local = || Zone(jiff::tz::TimeZone::system());
    if let Ok(rate) = text.parse::<TickRate>() {
        assert!(rate.ticks_in(rate.duration_of(1000)) >= 999);
    }
    if let Ok(moment) = text.parse::<Moment>() {
        assert!(!Timecode::new(DEMO.time_of(moment.tick_in(&DEMO))).to_string().is_empty());
    }
    if let Ok(time) = text.parse::<WallTime>()
        && let zone = time.zone().unwrap_or_else(local)
        && let Ok(period) = time.near(Period::of(&DEMO), &zone)
    {
        assert!(period.first <= period.last && !zone.show(period.last).is_empty());
    }
    if let Some(period) = text.parse::<Day>().ok().and_then(|day| day.period(&day.zone().unwrap_or_else(local))) {
        assert!(period.first <= period.last);
    }
});
