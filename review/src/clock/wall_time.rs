//! A clock time as a player's report gives it, such as "around 21:40".

use std::{iter, str::FromStr};

use jiff::{
    SignedDuration,
    civil::{Date, Time},
    tz::{AmbiguousOffset, Offset},
};

use super::calendar::{self, DATE, Period, Zone};

/// How many days are searched for a time without a date, starting the day before the demo. A longer demo has the time
/// twice within these, which is an error anyway, so a demo that claims to last centuries costs no more.
const DAYS_TRIED: usize = 6;

/// A time of day with an optional date and zone: what a user types after the `@`.
#[derive(Clone, Debug)]
pub struct WallTime {
    date: Option<Date>,
    time: Time,
    /// A minute if the time was typed without seconds, and otherwise a second.
    length: SignedDuration,
    offset: Option<Offset>,
}

/// One period that a [`WallTime`] may mean.
struct Reading {
    period: Period,
    /// Whether the time never happened, because the clocks were put forward for daylight saving.
    skipped: bool,
}

impl WallTime {
    /// The zone that was typed with the time, if any.
    pub fn zone(&self) -> Option<Zone> {
        self.offset.map(Zone::fixed)
    }

    /// The minute or second with this clock time that lies inside `demo`, or else nearest to it.
    pub fn near(&self, demo: Period, zone: &Zone) -> Result<Period, String> {
        let mut readings: Vec<_> = self.dates(demo, zone).into_iter().flat_map(|date| self.on(date, zone)).collect();
        readings.sort_by_key(|reading| reading.period.distance_to(demo));
        match readings.as_slice() {
            [] => Err("this time is beyond the calendar".into()),
            [nearest, ..] if nearest.skipped => Err(format!(
                "the clocks skipped {} that day, for daylight saving; give an offset, like +01:00",
                self.time
            )),
            [one, other, ..] if other.period.touches(demo) => {
                let [one, other] = [one, other].map(|reading| zone.show(reading.period.first));
                Err(format!(
                    "this time is in the demo more than once; give a date or an offset, like \"@{one}\" or \"@{other}\""
                ))
            }
            [nearest, ..] => Ok(nearest.period),
        }
    }

    /// Every minute or second that this clock time may mean in or around `demo`.
    pub fn periods_near(&self, demo: Period, zone: &Zone) -> impl Iterator<Item = Period> {
        self.dates(demo, zone).into_iter().flat_map(|date| self.on(date, zone)).map(|reading| reading.period)
    }

    fn dates(&self, demo: Period, zone: &Zone) -> Vec<Date> {
        if let Some(date) = self.date {
            return vec![date];
        }
        let start = zone.0.to_datetime(demo.first).date();
        iter::successors(Some(start.yesterday().unwrap_or(start)), |day| day.tomorrow().ok()).take(DAYS_TRIED).collect()
    }

    fn on(&self, date: Date, zone: &Zone) -> Vec<Reading> {
        let civil = date.to_datetime(self.time);
        let (offsets, skipped) = match zone.0.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } => (vec![offset], false),
            AmbiguousOffset::Fold { before, after } => (vec![before, after], false),
            AmbiguousOffset::Gap { before, .. } => (vec![before], true),
        };
        let starts = offsets.into_iter().filter_map(|offset| offset.to_timestamp(civil).ok());
        starts.map(|start| Reading { period: Period::lasting(start, self.length), skipped }).collect()
    }
}

impl FromStr for WallTime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pattern =
            format!("(?:{DATE}(?:T| +))?(?<hour>[0-9]{{1,2}}):(?<minute>[0-9]{{2}})(?::(?<second>[0-9]{{2}}))?");
        let found = calendar::captures(&pattern, text).ok_or(
            "a wall-clock time is like @21:40, @21:40:05 or @2026-03-01T21:40, \
             and may end in Z, UTC or an offset like +01:00",
        )?;
        let date = found.name("year").map(|_| calendar::date(&found).ok_or("there is no such date")).transpose()?;
        let [hour, minute, second] = ["hour", "minute", "second"].map(|name| calendar::number::<i8>(&found, name));
        let time = Time::new(hour.unwrap_or(0), minute.unwrap_or(0), second.unwrap_or(0), 0)
            .map_err(|_| "there is no such time of day")?;
        let length = SignedDuration::from_secs(if second.is_some() { 1 } else { 60 });
        Ok(Self { date, time, length, offset: calendar::offset(&found) })
    }
}
