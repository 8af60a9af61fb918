//! A stretch of a demo as a user gives it, with `--from` and `--to`.

use std::{ops::RangeInclusive, str::FromStr, time::SystemTime};

use jiff::Timestamp;
use tickreel_player::{Demo, Moment, Timecode};

use super::{Period, WallTime, Zone, start_of};

/// A place in a demo: a tick (`1842`), a time from its first tick (`1:30`) or a clock time (`@21:40`).
#[derive(Clone, Debug)]
pub enum Place {
    /// A tick, or a time from the first tick.
    Moment(Moment),
    /// A time by the server's clock.
    Wall(WallTime),
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().strip_prefix('@') {
            Some(time) => time.parse().map(Self::Wall),
            None => text
                .parse()
                .map(Self::Moment)
                .map_err(|error| format!("{error}; a wall-clock time starts with @, like @21:40")),
        }
    }
}

/// A stretch of a demo, both ends included. An end that is not given is open.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    /// Where the stretch starts.
    pub from: Option<&'a Place>,
    /// Where the stretch ends.
    pub to: Option<&'a Place>,
}

impl Range<'_> {
    /// The ticks in the range, or why there are none.
    ///
    /// `local_zone` is asked for the zone of a clock time that names none. `note` is told which tick each clock time
    /// came to, for the user to see.
    pub fn ticks(self, demo: &Demo, local_zone: fn() -> Zone, note: fn(String)) -> Result<RangeInclusive<u64>, String> {
        let start = WallEnd::new(Side::From, self.from, demo, local_zone)?;
        let end = WallEnd::new(Side::To, self.to, demo, local_zone)?;
        // The times are compared first, since two that lie outside the demo can come to the same tick.
        if let (Some(start), Some(end)) = (&start, &end)
            && start.time > end.time
        {
            return Err(format!("--from ({}) is after --to ({})", start.show(), end.show()));
        }
        let tick = |place: Option<&Place>, wall: Option<WallEnd>| match (place, wall) {
            (_, Some(wall)) => wall.tick_in(demo, note).map(Some),
            (Some(Place::Moment(moment)), _) => Ok(Some(moment.tick_in(demo))),
            _ => Ok(None),
        };
        let from = tick(self.from, start)?.unwrap_or(0);
        let to = tick(self.to, end)?.unwrap_or(u64::MAX);
        if from > to {
            return Err(format!("--from (tick {from}) is after --to (tick {to})"));
        }
        Ok(from..=to)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    From,
    To,
}

impl Side {
    fn flag(self) -> &'static str {
        if self == Self::From { "--from" } else { "--to" }
    }
}

/// An end of a range that was given as a clock time.
struct WallEnd {
    side: Side,
    zone: Zone,
    time: Timestamp,
}

impl WallEnd {
    fn new(side: Side, place: Option<&Place>, demo: &Demo, local_zone: fn() -> Zone) -> Result<Option<Self>, String> {
        let Some(Place::Wall(wall)) = place else { return Ok(None) };
        let zone = wall.zone().unwrap_or_else(local_zone);
        let named = wall.near(Period::of(demo), &zone).map_err(|why| format!("{}: {why}", side.flag()))?;
        // `--to @21:40` includes all of that minute.
        Ok(Some(Self { side, zone, time: if side == Side::From { named.first } else { named.last } }))
    }

    fn show(&self) -> String {
        self.zone.show(self.time)
    }

    fn tick_in(&self, demo: &Demo, note: fn(String)) -> Result<u64, String> {
        let said = format!("{} {}", self.side.flag(), self.show());
        let Some(ticks) = demo.ticks() else { return Err(format!("{said}: the demo is empty")) };
        let time = SystemTime::try_from(self.time).ok();
        if let Some(tick) = time.and_then(|time| demo.tick_at_wall_time(time)) {
            note(format!("{said} is tick {tick}, {} into the demo", Timecode::new(demo.time_of(tick))));
            return Ok(tick);
        }
        if demo.is_live()
            && let Some((time, newest)) = time.zip(demo.wall_time_of(*ticks.end()))
            && let Ok(wait) = time.duration_since(newest)
        {
            let tick = ticks.end().saturating_add(demo.header().tick_rate().ticks_in(wait));
            note(format!("{said} is still to come, at tick {tick} if the server keeps its pace"));
            return Ok(tick);
        }
        // A range may start before the demo and end after it. The other way round it would hold nothing.
        let is_before = self.time < start_of(demo);
        let (relation, tick) = if is_before { ("before", *ticks.start()) } else { ("after", *ticks.end()) };
        if is_before != (self.side == Side::From) {
            let Period { first, last } = Period::of(demo);
            let (first, last) = (self.zone.show(first), self.zone.show(last));
            return Err(format!("{said} is {relation} the demo, which runs from {first} to {last}"));
        }
        note(format!("{said} is {relation} the demo, so it stands for tick {tick}"));
        Ok(tick)
    }
}
