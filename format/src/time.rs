//! How ticks relate to time.

use std::{
    fmt,
    num::NonZeroU32,
    str::FromStr,
    time::{Duration, SystemTime},
};

use crate::ParseError;

const NANOS: u128 = 1_000_000_000;
/// How far a parsed rate may be from a decimal that is too long to be taken exactly, as a share of it. Such a decimal
/// has ten digits or more, so this covers the rounding of its last one. It comes to under 0.1 ms a day.
const RATE_TOLERANCE: f64 = 1e-9;

/// Ticks per second, as a ratio, so that a 15 ms tick is exact.
///
/// ```
/// # use std::time::Duration;
/// # use tickreel_format::TickRate;
/// let rate: TickRate = "200/3".parse()?;
/// assert_eq!(rate.duration_of(1), Duration::from_millis(15));
/// assert_eq!(TickRate::hz(64).ticks_in(Duration::from_secs(2)), 128);
/// # Ok::<(), tickreel_format::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TickRate {
    ticks: NonZeroU32,
    seconds: NonZeroU32,
}

impl TickRate {
    /// A whole number of ticks each second.
    ///
    /// # Panics
    ///
    /// If `ticks` is zero. For a value from a user or a file, use [`TickRate::new`] or parse it.
    pub const fn hz(ticks: u32) -> Self {
        Self { ticks: NonZeroU32::new(ticks).expect("a tick rate is above zero"), seconds: NonZeroU32::MIN }
    }

    /// `ticks` ticks every `seconds` seconds; `None` if either is zero.
    pub fn new(ticks: u32, seconds: u32) -> Option<Self> {
        Self::reduced(ticks.into(), seconds.into())
    }

    /// One tick every `period`; `None` if `period` is zero, or the rate is not a ratio of two 32-bit numbers.
    pub fn from_period(period: Duration) -> Option<Self> {
        Self::reduced(NANOS, period.as_nanos())
    }

    /// The ratio in lowest terms; `None` if a term is zero or over 32 bits.
    fn reduced(ticks: u128, seconds: u128) -> Option<Self> {
        // Euclid's algorithm for the greatest common divisor.
        let (mut divisor, mut rest) = (ticks, seconds);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let part = |n: u128| NonZeroU32::new(n.checked_div(divisor)?.try_into().ok()?);
        Some(Self { ticks: part(ticks)?, seconds: part(seconds)? })
    }

    /// A simple ratio within [`RATE_TOLERANCE`] of `hz`; `None` if there is none with 32-bit terms.
    fn near(hz: f64) -> Option<Self> {
        // The convergents of the continued fraction, each closer than the one before. Their terms grow at least as
        // fast as the Fibonacci numbers, so an overflow ends the loop within 50 rounds.
        let (mut before, mut last) = ((0_u32, 1_u32), (1_u32, 0_u32));
        let mut rest = Some(hz).filter(|hz| hz.is_finite() && *hz > 0.0)?;
        loop {
            let whole = u32::try_from(rest as u64).ok()?;
            let term = |last: u32, before: u32| last.checked_mul(whole)?.checked_add(before);
            let (ticks, seconds) = (term(last.0, before.0)?, term(last.1, before.1)?);
            if (f64::from(ticks) / f64::from(seconds) - hz).abs() <= hz * RATE_TOLERANCE {
                return Self::new(ticks, seconds);
            }
            before = last;
            last = (ticks, seconds);
            rest = rest.fract().recip();
        }
    }

    /// The rate as `(ticks, seconds)`, in lowest terms.
    pub const fn ratio(self) -> (u32, u32) {
        (self.ticks.get(), self.seconds.get())
    }

    /// Ticks per second.
    pub fn as_hz(self) -> f64 {
        f64::from(self.ticks.get()) / f64::from(self.seconds.get())
    }

    /// How long `ticks` ticks take, rounded up to a nanosecond so that [`TickRate::ticks_in`] gives them back.
    pub fn duration_of(self, ticks: u64) -> Duration {
        let nanos = (u128::from(ticks) * u128::from(self.seconds.get()) * NANOS).div_ceil(self.ticks.get().into());
        u64::try_from(nanos / NANOS).map_or(Duration::MAX, |secs| Duration::new(secs, (nanos % NANOS) as u32))
    }

    /// How many whole ticks fit into `time`.
    pub fn ticks_in(self, time: Duration) -> u64 {
        let ticks = time.as_nanos() * u128::from(self.ticks.get()) / (u128::from(self.seconds.get()) * NANOS);
        ticks.try_into().unwrap_or(u64::MAX)
    }
}

impl fmt::Display for TickRate {
    /// Prints `64` or `200/3`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ratio() {
            (ticks, 1) => write!(f, "{ticks}"),
            (ticks, seconds) => write!(f, "{ticks}/{seconds}"),
        }
    }
}

impl FromStr for TickRate {
    type Err = ParseError;

    /// Reads `64`, `59.94` or `200/3`. A decimal that is no ratio of 32-bit numbers is taken for a rounded one, so
    /// `66.66666666666667` is `200/3`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let number = |digits: &str| digits.trim().parse::<u64>().ok().map(u128::from);
        let ratio = match (text.split_once('/'), text.trim().split_once('.')) {
            (Some((ticks, seconds)), _) => number(ticks).zip(number(seconds)),
            (None, Some((whole, places))) if places.len() <= 9 => {
                number(&format!("{whole}{places}")).map(|ticks| (ticks, 10u128.pow(places.len() as u32)))
            }
            (None, _) => number(text).map(|ticks| (ticks, 1)),
        };
        let exact = ratio.and_then(|(ticks, seconds)| Self::reduced(ticks, seconds));
        exact.or_else(|| Self::near(text.trim().parse().ok()?)).ok_or_else(|| {
            ParseError::new(format!(
                "{text:?} is not a tick rate: give ticks per second above 0, like 64, 59.94 or 200/3"
            ))
        })
    }
}

/// A wall time as files store it: milliseconds since 1970. An earlier time becomes 0.
pub fn to_unix_ms(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis().try_into().unwrap_or(u64::MAX))
}

/// Reads a stored wall time. It is clamped to the year 9999, which every platform and calendar library can show.
pub fn from_unix_ms(ms: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(ms.min(253_402_000_000_000))
}
