//! Time zones, days, and the period in which a demo ran.

use std::{str::FromStr, time::SystemTime};

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
    tz::{Offset, TimeZone},
};
use regex::{Captures, Regex};
use tickreel_player::Demo;

/// Patterns for [`captures`]. jiff's own parsers are not used, since they would accept a zone and then ignore it.
pub(super) const DATE: &str = "(?<year>[0-9]{4})-(?<month>[0-9]{2})-(?<day>[0-9]{2})";
const ZONE: &str = "(?<zone>Z|UTC|(?:UTC)?(?<sign>[+-])(?<hours>[01][0-9]|2[0-3])(?::?(?<minutes>[0-5][0-9]))?)";

/// Matches all of `text` against `pattern` and an optional zone, in any letter case.
pub(super) fn captures<'a>(pattern: &str, text: &'a str) -> Option<Captures<'a>> {
    Regex::new(&format!("(?i)^{pattern} *{ZONE}?$")).expect("the patterns are valid").captures(text.trim())
}

pub(super) fn number<T: FromStr>(found: &Captures<'_>, name: &str) -> Option<T> {
    found.name(name)?.as_str().parse().ok()
}

pub(super) fn date(found: &Captures<'_>) -> Option<Date> {
    Date::new(number(found, "year")?, number(found, "month")?, number(found, "day")?).ok()
}

pub(super) fn offset(found: &Captures<'_>) -> Option<Offset> {
    found.name("zone")?;
    let sign = if found.name("sign").is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let [hours, minutes] = ["hours", "minutes"].map(|name| number::<i32>(found, name).unwrap_or(0));
    Offset::from_seconds(sign * (hours * 3600 + minutes * 60)).ok()
}

/// The time zone that clock times are read and shown in.
#[derive(Clone, Debug)]
pub struct Zone(pub TimeZone);

impl Zone {
    pub(super) fn fixed(offset: Offset) -> Self {
        Self(TimeZone::fixed(offset))
    }

    /// Shows a time as `2026-03-01 21:40:05 +01:00`, a form that can be typed back after an `@`.
    pub fn show(&self, time: Timestamp) -> String {
        format!("{} {}", self.0.to_datetime(time).strftime("%Y-%m-%d %H:%M:%S"), self.offset_at(time))
    }

    /// The zone's offset at a time: `+01:00`, or `UTC`.
    pub(crate) fn offset_at(&self, time: Timestamp) -> String {
        let minutes = self.0.to_offset(time).seconds() / 60;
        match (if minutes < 0 { '-' } else { '+' }, minutes.abs()) {
            (_, 0) => "UTC".into(),
            (sign, minutes) => format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

/// A stretch of wall-clock time, both ends included.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    /// The first instant.
    pub first: Timestamp,
    /// The last instant.
    pub last: Timestamp,
}

impl Period {
    pub(super) fn lasting(first: Timestamp, length: SignedDuration) -> Self {
        let last = first.checked_add(length - SignedDuration::from_nanos(1)).unwrap_or(Timestamp::MAX);
        Self { first, last: last.max(first) }
    }

    /// When a demo ran. It looks at every keyframe, since the server's clock may have been set back on the way.
    pub fn of(demo: &Demo) -> Self {
        let start = start_of(demo);
        let Some(ticks) = demo.ticks() else { return Self { first: start, last: start } };
        let tick_length = demo.header().tick_rate().duration_of(1).try_into().unwrap_or(SignedDuration::ZERO);
        let around_keyframes = demo.keyframe_ticks().flat_map(|tick| [tick.saturating_sub(1), tick]);
        let samples = around_keyframes.filter(|tick| ticks.contains(tick)).chain([*ticks.end()]);
        let times = samples.filter_map(|tick| demo.wall_time_of(tick)).map(timestamp);
        let (first, last) = times.fold((start, start), |(first, last), time| (first.min(time), last.max(time)));
        Self { first, last: Self::lasting(last, tick_length).last }
    }

    /// Whether the two periods overlap.
    pub fn touches(self, other: Self) -> bool {
        self.distance_to(other).is_zero()
    }

    pub(super) fn distance_to(self, other: Self) -> SignedDuration {
        self.first.duration_since(other.last).max(other.first.duration_since(self.last)).max(SignedDuration::ZERO)
    }
}

/// When a demo's first tick ran. For a clip this is later than the start time in its header.
pub fn start_of(demo: &Demo) -> Timestamp {
    timestamp(demo.ticks().and_then(|ticks| demo.wall_time_of(*ticks.start())).unwrap_or(demo.header().start_time()))
}

/// A stored time is clamped to the end of the calendar.
pub(crate) fn timestamp(time: SystemTime) -> Timestamp {
    time.try_into().unwrap_or(Timestamp::MAX)
}

/// A calendar day as a user types it: `2026-03-01`, with or without a zone.
#[derive(Clone, Copy, Debug)]
pub struct Day {
    date: Date,
    offset: Option<Offset>,
}

impl Day {
    /// The zone that was typed with the day, if any.
    pub fn zone(self) -> Option<Zone> {
        self.offset.map(Zone::fixed)
    }

    /// The day from midnight to midnight in `zone`; `None` at the very end of the calendar.
    pub fn period(self, zone: &Zone) -> Option<Period> {
        let start = |date: Date| zone.0.to_timestamp(date.to_datetime(Time::midnight())).ok();
        let (first, next) = (start(self.date)?, start(self.date.tomorrow().ok()?)?);
        Some(Period::lasting(first, next.duration_since(first)))
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = captures(DATE, text).ok_or("a date is like 2026-03-01, 2026-03-01Z or 2026-03-01+01:00")?;
        Ok(Self { date: date(&found).ok_or("there is no such date")?, offset: offset(&found) })
    }
}
