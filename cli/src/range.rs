//! `--from` and `--to`.

pub mod calendar;
mod wall_time;

use std::{ops::RangeInclusive, str::FromStr, time::SystemTime};

use jiff::Timestamp;
use tickreel_player::{Demo, Moment, Timecode};

use self::{
    calendar::{Period, Zone},
    wall_time::WallTime,
};
use crate::{console, failure::Failure};

#[derive(clap::Args)]
pub struct Range {
    /// Start here: a tick (1842), a time from the first tick (1:30, 90s) or a wall-clock time (@21:40)
    #[arg(long, value_name = "T")]
    from: Option<Place>,
    /// End here, this included. A wall-clock time may have a date and a zone (@2026-03-01T21:40:05+01:00)
    #[arg(long, value_name = "T")]
    to: Option<Place>,
}

#[derive(Clone)]
enum Place {
    Moment(Moment),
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

/// An end that was given by the wall clock.
struct WallEnd {
    flag: &'static str,
    zone: Zone,
    time: Timestamp,
}

impl Range {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// The ticks in the range. What a wall-clock time comes to is said on standard error.
    pub fn ticks(&self, demo: &Demo) -> Result<RangeInclusive<u64>, Failure> {
        let start = WallEnd::new("--from", self.from.as_ref(), demo, |named| named.first)?;
        let end = WallEnd::new("--to", self.to.as_ref(), demo, |named| named.last)?;
        // Before clamping, which could make them equal.
        if let Some((start, end)) = start.as_ref().zip(end.as_ref()).filter(|(start, end)| start.time > end.time) {
            return Err(Failure::usage(format_args!("--from ({}) is after --to ({})", start.show(), end.show())));
        }
        let tick = |place: &Option<Place>, wall: Option<WallEnd>, is_start, open| match (place, wall) {
            (_, Some(wall)) => wall.tick_in(demo, is_start),
            (Some(Place::Moment(moment)), _) => Ok(moment.tick_in(demo)),
            _ => Ok(open),
        };
        let (from, to) = (tick(&self.from, start, true, 0)?, tick(&self.to, end, false, u64::MAX)?);
        if from > to {
            return Err(Failure::usage(format_args!("--from (tick {from}) is after --to (tick {to})")));
        }
        Ok(from..=to)
    }
}

impl WallEnd {
    fn new(
        flag: &'static str,
        place: Option<&Place>,
        demo: &Demo,
        pick: fn(Period) -> Timestamp,
    ) -> Result<Option<Self>, Failure> {
        let Some(Place::Wall(wall)) = place else { return Ok(None) };
        let zone = wall.zone();
        let named = wall.near(Period::of(demo), &zone).map_err(|why| Failure::usage(format_args!("{flag}: {why}")))?;
        Ok(Some(Self { flag, zone, time: pick(named) }))
    }

    fn show(&self) -> String {
        self.zone.show(self.time)
    }

    fn tick_in(&self, demo: &Demo, is_start: bool) -> Result<u64, Failure> {
        let said = format!("{} {}", self.flag, self.show());
        let Some(ticks) = demo.ticks() else { return Err(Failure::usage(format_args!("{said}: the demo is empty"))) };
        if let Some(tick) = self.time.try_into().ok().and_then(|time| demo.tick_at_wall_time(time)) {
            console::note(format_args!("{said} is tick {tick}, {} into the demo", Timecode::new(demo.time_of(tick))));
            return Ok(tick);
        }
        let is_before = self.time < calendar::start_of(demo);
        let to_come = demo.wall_time_of(*ticks.end()).zip(self.time.try_into().ok()).filter(|_| demo.is_live());
        if let Some(to_come) = to_come.and_then(|(now, then): (_, SystemTime)| then.duration_since(now).ok()) {
            let tick = ticks.end().saturating_add(demo.header().tick_rate().ticks_in(to_come));
            console::note(format_args!("{said} is still to come, at tick {tick} if the server keeps its pace"));
            return Ok(tick);
        }
        let (side, tick) = if is_before { ("before", *ticks.start()) } else { ("after", *ticks.end()) };
        if is_before != is_start {
            let Period { first, last } = Period::of(demo);
            let (first, last) = (self.zone.show(first), self.zone.show(last));
            return Err(Failure::usage(format_args!("{said} is {side} the demo, which runs from {first} to {last}")));
        }
        console::note(format_args!("{said} is {side} the demo, so it stands for tick {tick}"));
        Ok(tick)
    }
}
