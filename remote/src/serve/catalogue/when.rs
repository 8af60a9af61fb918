//! The days and the time of day that a search asks for.

use std::collections::BTreeSet;

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
    tz::TimeZone,
};
use tickreel_review::clock::Day;

pub const HOUR_MS: i64 = 3_600_000;
pub const DAY_MS: i64 = 24 * HOUR_MS;
/// The years 2000 to 2099, for which [`When::hours_in_utc`] looks up a zone's offsets.
const USUAL_MS: std::ops::Range<i64> = 946_684_800_000..4_102_444_800_000;

/// A match counts if it was running at any instant of these hours, on any of these days.
pub struct When {
    pub zone: TimeZone,
    pub first_day: Option<Date>,
    pub last_day: Option<Date>,
    pub hours: Option<Hours>,
}

/// A part of the day, both ends included. If `last` is before `first`, it goes on past midnight into the next day.
#[derive(Clone, Copy)]
pub struct Hours {
    pub first: Time,
    pub last: Time,
}

impl Hours {
    const ALL: Self = Self { first: Time::MIN, last: Time::MAX };

    fn length_ms(self) -> i64 {
        (self.last.duration_since(self.first).as_millis() as i64).rem_euclid(DAY_MS)
    }
}

impl When {
    /// The first wanted instant between two times, all in Unix milliseconds.
    pub(super) fn first_instant(&self, first_ms: i64, last_ms: i64) -> Option<i64> {
        if self.first_day.is_none() && self.last_day.is_none() && self.hours.is_none() {
            return Some(first_ms);
        }
        let start = self.zone.to_datetime(Timestamp::from_millisecond(first_ms).ok()?).date();
        let from = start.yesterday().unwrap_or(start).max(self.first_day.unwrap_or(Date::MIN));
        // A match that lasts beyond these days has run at every time of day.
        let days = std::iter::successors(Some(from), |day| day.tomorrow().ok()).take(3);
        let periods = days.filter(|day| self.last_day.is_none_or(|last| *day <= last)).flat_map(|day| self.on(day));
        periods.flatten().find(|(from, to)| *from <= last_ms && first_ms <= *to).map(|(from, _)| from.max(first_ms))
    }

    /// The wanted period of one day, in both of its readings: when the clocks go back, a time of day comes twice.
    fn on(&self, day: Date) -> [Option<(i64, i64)>; 2] {
        let hours = self.hours.unwrap_or(Hours::ALL);
        let first = day.to_datetime(hours.first);
        let last = first.saturating_add(SignedDuration::from_millis(hours.length_ms()));
        [false, true].map(|is_later| {
            let [first, last] = [first, last].map(|time| {
                let time = self.zone.to_ambiguous_timestamp(time);
                (if is_later { time.later() } else { time.compatible() }).ok().map(Timestamp::as_millisecond)
            });
            first.zip(last)
        })
    }

    /// Times between which all wanted instants lie. At the ends of the calendar they have a margin.
    pub(super) fn bounds_ms(&self) -> (Option<i64>, Option<i64>) {
        let midnight = |day: Date| day.duration_since(Date::constant(1970, 1, 1)).as_millis() as i64;
        let wanted = |day: Date| self.on(day).into_iter().flatten();
        let first = |day| wanted(day).map(|(first, _)| first).min().unwrap_or(midnight(day) - 2 * DAY_MS);
        let last = |day| wanted(day).map(|(_, last)| last).max().unwrap_or(midnight(day) + 4 * DAY_MS);
        (self.first_day.map(first), self.last_day.map(last))
    }

    /// The hours of the day in UTC that the wanted hours may fall on, in summer or winter.
    pub(super) fn hours_in_utc(&self) -> Option<BTreeSet<i64>> {
        let hours = self.hours?;
        let start = Timestamp::from_millisecond(USUAL_MS.start).ok()?;
        let changes = self.zone.following(start).take_while(|it| it.timestamp().as_millisecond() < USUAL_MS.end);
        let offsets: BTreeSet<_> = changes.map(|change| change.offset()).chain([self.zone.to_offset(start)]).collect();
        let first_ms = hours.first.duration_since(Time::MIN).as_millis() as i64;
        let firsts = offsets.into_iter().map(|offset| first_ms - i64::from(offset.seconds()) * 1000);
        Some(firsts.flat_map(|first_ms| hours_between(first_ms, first_ms + hours.length_ms())).collect())
    }
}

/// The day that was typed.
pub fn parse_date(typed: &str) -> Result<Date, &'static str> {
    // `Date`'s own parser would accept a time and a zone after the date, and ignore them.
    Date::strptime("%Y-%m-%d", typed).map_err(|_| "Give a date like 2026-03-01.")
}

/// The minute or the second that was typed.
pub fn parse_time(typed: &str) -> Result<Hours, &'static str> {
    let forms = [("%H:%M", 60), ("%H:%M:%S", 1)];
    let parsed = forms.into_iter().find_map(|(form, seconds)| Some((Time::strptime(form, typed).ok()?, seconds)));
    let (first, seconds) = parsed.filter(|_| typed.contains(':')).ok_or("Give a time like 21:40.")?;
    Ok(Hours { first, last: first.saturating_add(SignedDuration::from_millis(seconds * 1000 - 1)) })
}

/// The zone or the offset that was typed.
pub fn parse_zone(typed: &str) -> Result<TimeZone, &'static str> {
    // A `+` that was not escaped in the URL arrives as a space.
    let offset =
        if typed.starts_with(|c: char| c.is_ascii_digit()) { format!("+{typed}") } else { typed.replace(' ', "+") };
    let fixed = format!("2000-01-01{offset}").parse().ok().and_then(Day::zone).map(|zone| zone.0);
    let named = || TimeZone::get(&typed.replace(' ', "_")).ok().filter(|zone| !zone.is_unknown());
    fixed.or_else(named).ok_or("Give a zone like Europe/Berlin, or an offset like +01:00.")
}

/// The hours of the day in UTC in which a match ran; all of them if it ran outside the usual years.
pub fn hours_of_match(first_ms: i64, last_ms: i64) -> impl Iterator<Item = i64> {
    let is_usual = USUAL_MS.contains(&first_ms) && USUAL_MS.contains(&last_ms);
    if is_usual { hours_between(first_ms, last_ms) } else { hours_between(0, DAY_MS) }
}

fn hours_between(first_ms: i64, last_ms: i64) -> impl Iterator<Item = i64> {
    (first_ms.div_euclid(HOUR_MS)..=last_ms.div_euclid(HOUR_MS)).take(24).map(|hour| hour.rem_euclid(24))
}

#[cfg(test)]
mod tests {
    use tickreel_suite::mix;

    use super::*;

    #[test]
    fn the_index_never_rules_out_a_match_that_ran_at_a_wanted_time() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let mut found = 0;
        for seed in 0..4000 {
            let dice = |nth: u64, sides: i64| (mix(seed * 8 + nth) % sides as u64) as i64;
            // The days around the two changes of the clocks.
            let base = [Date::constant(2026, 3, 27), Date::constant(2026, 10, 23)][dice(0, 2) as usize];
            let time = |nth| Time::MIN.wrapping_add(SignedDuration::from_mins(dice(nth, 1440)));
            let day = (dice(1, 2) == 0).then(|| base.saturating_add(SignedDuration::from_hours(24 * dice(2, 4))));
            let hours = Hours { first: time(3), last: time(4) };
            let when = When { zone: zone.clone(), first_day: day, last_day: day, hours: Some(hours) };
            let first_ms =
                base.to_zoned_datetime(TimeZone::UTC).unwrap().timestamp().as_millisecond() + dice(5, 5760) * 60_000;
            let last_ms = first_ms + dice(6, 90) * 60_000;

            let is_wanted = |time_ms: i64| {
                let now = zone.to_datetime(Timestamp::from_millisecond(time_ms).unwrap());
                let is_day = |date: Date| day.is_none_or(|day| day == date);
                match hours.first <= hours.last {
                    true => (hours.first..=hours.last).contains(&now.time()) && is_day(now.date()),
                    false if now.time() >= hours.first => is_day(now.date()),
                    false => now.time() <= hours.last && is_day(now.date().yesterday().unwrap()),
                }
            };
            let expected = (first_ms..=last_ms).step_by(60_000).find(|time_ms| is_wanted(*time_ms));
            let instant = when.first_instant(first_ms, last_ms);
            // In the hour that is skipped or repeated, a little more counts.
            let is_near_change = zone.following(Timestamp::from_millisecond(first_ms - 2 * HOUR_MS).unwrap()).next();
            if is_near_change.unwrap().timestamp().as_millisecond() > last_ms + 2 * HOUR_MS {
                assert_eq!(instant, expected, "seed {seed}");
            }
            if expected.is_some() {
                let (hours, (from, to)) = (when.hours_in_utc().unwrap(), when.bounds_ms());
                assert!(
                    instant.is_some() && hours_of_match(first_ms, last_ms).any(|hour| hours.contains(&hour)),
                    "seed {seed}"
                );
                assert!(from.is_none_or(|from| from <= last_ms) && to.is_none_or(|to| first_ms <= to), "seed {seed}");
                found += 1;
            }
        }
        assert!(found > 1000);
    }
}
