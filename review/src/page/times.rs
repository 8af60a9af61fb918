//! How the page writes the time of a tick.

use std::ops::RangeInclusive;

use jiff::{Timestamp, tz::TimeZone};
use maud::{Markup, html};
use tickreel_player::{Demo, Report};

use crate::{
    assessment::Timeline,
    clock::{self, Zone},
};

/// The server's clock at a demo's ticks, in the page's time zone.
pub struct Times<'a> {
    demo: &'a Demo,
    zone: Zone,
    /// Times from the demo's first tick, as the verdict and the viewers give them.
    pub timeline: Timeline,
}

impl<'a> Times<'a> {
    pub fn new(demo: &'a Demo, report: &Report, zone: Option<&Zone>) -> Self {
        Self { demo, zone: zone.cloned().unwrap_or(Zone(TimeZone::UTC)), timeline: Timeline::of(report) }
    }

    fn at(&self, tick: u64) -> Timestamp {
        clock::timestamp(self.demo.wall_time_of(tick).unwrap_or(self.demo.header().start_time()))
    }

    /// Whether the demo's index reaches `tick`, so that its clock time is known. A withheld tick's is.
    pub fn is_known(&self, tick: u64) -> bool {
        self.demo.ticks().is_some_and(|ticks| ticks.contains(&tick))
            || self.demo.withheld().iter().any(|withheld| withheld.ticks().contains(&tick))
    }

    /// Whether this copy has the public records of `tick`.
    pub fn is_held(&self, tick: u64) -> bool {
        let withheld = self.demo.withheld();
        self.is_known(tick) && !withheld.iter().any(|it| it.audience().is_none() && it.ticks().contains(&tick))
    }

    /// `21:40:05`
    pub fn clock(&self, tick: u64) -> String {
        self.zone.0.to_datetime(self.at(tick)).strftime("%H:%M:%S").to_string()
    }

    /// `Sunday 1 March 2026 (+01:00)`
    pub fn day(&self, tick: u64) -> String {
        let time = self.at(tick);
        format!("{} ({})", self.zone.0.to_datetime(time).strftime("%A %-d %B %Y"), self.zone.offset_at(time))
    }

    /// `2026-03-01 21:40:05 +01:00`
    pub fn full(&self, tick: u64) -> String {
        self.zone.show(self.at(tick))
    }

    /// `21:40:05 to 21:40:15`
    pub fn span(&self, ticks: &RangeInclusive<u64>) -> String {
        format!("{} to {}", self.clock(*ticks.start()), self.clock(*ticks.end()))
    }

    /// The time in the demo and the tick, by which a viewer or a command finds the place: `1:30.5 · tick 905`.
    pub fn place(&self, tick: u64) -> Markup {
        html! { (format!("{:.1}", self.timeline.at(tick))) " · tick " (tick) }
    }
}
