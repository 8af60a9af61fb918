//! What happens when. It is all a function of the seed, so the parent knows what a killed server should have recorded.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};
use tickreel_suite::{mix, noise};

/// Simulated time, in ticks since the first midnight. Unlike a server's counter, it never starts again.
pub type Time = u64;

pub const SECOND: Time = 4;
pub const MINUTE: Time = 60 * SECOND;
pub const HOUR: Time = 60 * MINUTE;
pub const DAY: Time = 24 * HOUR;
/// The servers run this far side by side, and then wait while the parent inspects the folder.
pub const ROUND: Time = 10 * MINUTE;

pub const PLAYERS_MAX: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Server {
    /// One process for the whole soak, so that a leak shows. It ticks on while it is empty.
    Steady,
    /// Is restarted and killed, and stops ticking while it is empty.
    Rough,
}

impl Server {
    pub const ALL: [Self; 2] = [Self::Steady, Self::Rough];

    pub fn name(self) -> &'static str {
        match self {
            Self::Steady => "steady",
            Self::Rough => "rough",
        }
    }
}

/// How another program fills the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// To under the floor, taking whatever the hosts free.
    Floor,
    /// To the last byte, likewise.
    Brim,
    /// To the last byte, once: writes fail without warning, and the hosts can make room by themselves.
    Spike,
}

/// The fills of a soak, spread over its days and in hours when people play.
pub fn fills(days: u64) -> [(Fill, Range<Time>); 3] {
    [(Fill::Floor, 1, 9), (Fill::Brim, 3, 13), (Fill::Spike, 5, 17)].map(|(fill, seventh, hour)| {
        let start = days * seventh / 7 * DAY + hour * HOUR;
        (fill, start..start + 2 * HOUR)
    })
}

/// One server's luck.
#[derive(Clone, Copy)]
pub struct Plan(u64);

impl Plan {
    pub fn new(seed: u64, server: Server) -> Self {
        Self(mix(mix(seed) + server as u64))
    }

    /// A number below `limit`, the same for the same question and time.
    pub fn roll(self, what: &str, time: Time, limit: u64) -> u64 {
        mix(what.bytes().fold(self.0, |hash, byte| hash.wrapping_mul(257) ^ u64::from(byte)) ^ mix(time)) % limit
    }

    /// Whether something that happens once in `interval` on average happens now.
    pub fn happens(self, what: &str, time: Time, interval: Time) -> bool {
        self.roll(what, time, interval) == 0
    }

    /// Nobody plays at night. By day the crowd changes every few minutes, and is busy or thin for hours on end, so that
    /// parts reach both the size cap and the time limit.
    pub fn players(self, time: Time) -> u64 {
        let bedtime = 2 * HOUR + self.roll("bedtime", time / DAY, HOUR);
        if (bedtime..bedtime + 4 * HOUR).contains(&(time % DAY)) {
            return 0;
        }
        let least = if self.roll("crowd", time / (3 * HOUR), 3) == 0 { 1 } else { PLAYERS_MAX - 3 };
        least + self.roll("players", time / (7 * MINUTE + 1), 4)
    }

    /// A tick's record: its time, and bytes that do not compress.
    pub fn payload(self, time: Time) -> Vec<u8> {
        [&time.to_le_bytes()[..], &noise(self.0 ^ time, 8 * self.players(time) as usize)].concat()
    }
}

/// The game's state after a record, so that one lost, repeated or misplaced shows at the next keyframe.
pub fn fold(state: u64, payload: &[u8]) -> u64 {
    payload.iter().fold(mix(state), |state, byte| state.wrapping_mul(257) ^ u64::from(*byte))
}

/// Prints a time as `day 2 13:05:00`.
pub struct When(pub Time);

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [day, hour, minute, second] = [DAY, HOUR, MINUTE, SECOND].map(|unit| self.0 / unit);
        write!(f, "day {} {:02}:{:02}:{:02}", day + 1, hour % 24, minute % 60, second % 60)
    }
}
