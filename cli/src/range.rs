//! The flags `--from` and `--to`, and the computer's time zone.

use std::{env, ops::RangeInclusive};

use jiff::tz::TimeZone;
use tickreel_player::Demo;
use tickreel_review::clock::{self, Place, Zone};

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

impl Range {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// The ticks in the range. The tick that a wall-clock time comes to is said on standard error.
    pub fn ticks(&self, demo: &Demo) -> Result<RangeInclusive<u64>, Failure> {
        let range = clock::Range { from: self.from.as_ref(), to: self.to.as_ref() };
        range.ticks(demo, local_zone, console::note).map_err(Failure::usage)
    }
}

pub fn local_zone() -> Zone {
    Zone(TimeZone::try_system().unwrap_or_else(|_| {
        // A computer with no zone at all, like many a container, does run on UTC, so that needs no warning.
        if env::var_os("TZ").is_some() {
            console::warn("TZ names no known time zone, so times are in UTC");
        }
        TimeZone::UTC
    }))
}
