//! Any values in the search form. A phrase finds itself, and the index rules out no match that ran at a wanted time.

#![no_main]

#[path = "../../../remote/src/serve/catalogue/when.rs"]
mod when;
#[path = "../../../remote/src/serve/catalogue/words.rs"]
mod words;

use jiff::tz::TimeZone;
use libfuzzer_sys::fuzz_target;
use when::{HOUR_MS, When};
use words::Phrase;

// The input is one value to a line: words, a date, a time, a zone, and when a match of an hour began, in Unix milliseconds.
fuzz_target!(|text: &str| {
    let mut lines = text.lines();
    let [typed, date, time, zone, start] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    if let Ok(phrase) = Phrase::parse(typed) {
        assert!(phrase.is_in(typed));
    }

    let (day, hours) = (when::parse_date(date).ok(), when::parse_time(time).ok());
    let when = When { zone: when::parse_zone(zone).unwrap_or(TimeZone::UTC), first_day: day, last_day: day, hours };
    let (hours, (from_ms, to_ms)) = (when.hours_in_utc(), when.bounds_ms());
    let first_ms = start.parse::<i64>().unwrap_or_default();
    let last_ms = first_ms.saturating_add(HOUR_MS);
    if let Some(instant) = when.first_instant(first_ms, last_ms) {
        assert!((first_ms..=last_ms).contains(&instant));
        assert!(from_ms.is_none_or(|from_ms| from_ms <= last_ms) && to_ms.is_none_or(|to_ms| first_ms <= to_ms));
        assert!(hours.is_none_or(|hours| when::hours_of_match(first_ms, last_ms).any(|hour| hours.contains(&hour))));
    }
});
