//! Places in a demo as people write them.

use std::{fmt, str::FromStr, time::Duration};

use tickreel_format::ParseError;

use crate::Demo;

/// A place in a demo: a tick (`1842`), or a time from its first tick (`90s`, `1:30`, `1:02:03.5`).
///
/// ```
/// # use std::time::Duration;
/// # use tickreel_player::Moment;
/// assert_eq!("1842".parse(), Ok(Moment::Tick(1842)));
/// assert_eq!("1:30.5".parse(), Ok(Moment::Time(Duration::from_millis(90_500))));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// This tick.
    Tick(u64),
    /// This long after the demo's first tick.
    Time(Duration),
}

impl Moment {
    /// The tick that is running at this moment of `demo`. It may lie outside the demo.
    pub fn tick_in(self, demo: &Demo) -> u64 {
        match self {
            Self::Tick(tick) => tick,
            Self::Time(time) => {
                demo.ticks().map_or(0, |ticks| *ticks.start()).saturating_add(demo.header().tick_rate().ticks_in(time))
            }
        }
    }
}

impl FromStr for Moment {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.trim().to_ascii_lowercase();
        let moment = match lower.strip_suffix('s') {
            Some(number) => seconds(number.trim_end()).map(Self::Time),
            None if lower.contains(':') => clock(&lower).map(Self::Time),
            None => whole(&lower).map(Self::Tick),
        };
        moment.ok_or_else(|| {
            ParseError::new(format!("{text:?} is neither a tick, like 1842, nor a time, like 1:30 or 90s"))
        })
    }
}

fn whole(digits: &str) -> Option<u64> {
    digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn seconds(number: &str) -> Option<Duration> {
    let (secs, places) = number.split_once('.').unwrap_or((number, "0"));
    let nanos = 10u64.pow(9u32.checked_sub(places.len().try_into().ok()?)?) * whole(places)?;
    Some(Duration::new(whole(secs)?, nanos as u32))
}

fn clock(text: &str) -> Option<Duration> {
    let (minutes, secs) = text.rsplit_once(':')?;
    let minutes = match minutes.split_once(':') {
        Some((hours, minutes)) => whole(hours)?.checked_mul(60)?.checked_add(whole(minutes).filter(|m| *m < 60)?)?,
        None => whole(minutes)?,
    };
    Duration::from_secs(minutes.checked_mul(60)?).checked_add(seconds(secs).filter(|secs| secs.as_secs() < 60)?)
}

/// Shows a time like a video player, in a form that [`Moment`] reads. A precision adds decimals, rounded down.
///
/// ```
/// # use std::time::Duration;
/// # use tickreel_player::Timecode;
/// assert_eq!(format!("{}", Timecode::new(Duration::from_secs(3723))), "1:02:03");
/// assert_eq!(format!("{:.2}", Timecode::new(Duration::from_millis(90_509))), "1:30.50");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timecode(Duration);

impl Timecode {
    /// The timecode of `time`.
    pub const fn new(time: Duration) -> Self {
        Self(time)
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let secs = self.0.as_secs();
        let mut text = match (secs / 3600, secs / 60 % 60, secs % 60) {
            (0, minutes, secs) => format!("{minutes}:{secs:02}"),
            (hours, minutes, secs) => format!("{hours}:{minutes:02}:{secs:02}"),
        };
        if let Some(places) = f.precision().filter(|places| *places > 0) {
            text.push_str(&format!(".{:09}", self.0.subsec_nanos())[..=places.min(9)]);
        }
        // Pads like a number, where `pad` would take the precision for a length.
        f.pad_integral(true, "", &text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_parse_as_people_write_them() {
        for (text, ms) in
            [("90s", 90_000), (" 1.5 S ", 1500), ("0:07", 7000), ("125:00", 7_500_000), ("1:02:03.25", 3_723_250)]
        {
            assert_eq!(text.parse(), Ok(Moment::Time(Duration::from_millis(ms))), "{text}");
        }
    }

    #[test]
    fn unclear_times_are_refused() {
        let huge = "99999999999999999999";
        let long_places = "1.99999999999999999s";
        for text in [
            "",
            "s",
            "-1",
            "+1",
            "1.5",
            "1:60",
            "1:60:00",
            "1:2:3:4",
            "5ms",
            "1:",
            long_places,
            huge,
            "400000000000000000:00",
        ] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}
