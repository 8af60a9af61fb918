//! What the browser's player shows of a match, as values that serialise to its JSON.
//!
//! | The player wants | From |
//! |---|---|
//! | The match's length, clock and gaps, at once | [`View::overview`] |
//! | A few seconds to play | [`View::stretch`] |
//! | What takes reading the whole match: its timeline, its log, and how its players moved | [`Scan`] |
//!
//! Ticks count from the match's first, so that they fit a JavaScript number. `web/player/source.js` in the server's crate
//! has the same types. The JSON changes together with those scripts, so this module is not part of the crate's stable API.

mod line;
mod log;
mod motion;
mod overview;
mod roster;
mod scan;
mod stretch;
mod tracks;
mod verdict;

use std::ops::RangeInclusive;

use serde::Serialize;
use tickreel_player::{Demo, Entry, Error, Reader};

pub use self::{
    roster::Scene,
    scan::{Pass, Scan},
    verdict::{live_verdict, tone_class, verdict},
};

/// The greatest tick that a JavaScript number holds exactly, with the tick after it. A view ends there.
const TICK_MAX: u64 = (1 << 53) - 2;

/// Whose eyes a [`View`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// Only the public audience is shown, whatever else the demo holds.
    Public,
    /// Every audience is shown.
    Everything,
}

/// A match as one viewer may see it.
#[derive(Clone, Debug)]
pub struct View {
    demo: Demo,
    sight: Sight,
    is_live: bool,
    /// The game's number of the first tick.
    first: u64,
    /// The last tick that is there in full, counted from `first`.
    last: Option<u64>,
}

/// Ticks, both ends included.
#[derive(Clone, Copy, Debug, Serialize)]
struct Ticks {
    from: u64,
    to: u64,
}

impl View {
    /// A view of these `ticks` of a demo, which are in the game's own numbers. `is_live` says whether more will follow.
    pub fn new(demo: Demo, ticks: Option<RangeInclusive<u64>>, is_live: bool, sight: Sight) -> Self {
        let first = ticks.as_ref().map_or(0, |ticks| *ticks.start());
        Self { demo, sight, is_live, first, last: ticks.map(|ticks| (ticks.end() - first).min(TICK_MAX)) }
    }

    /// A view of all the ticks that a demo has in full. A live match's last tick may continue in the next chunk.
    pub fn of(demo: Demo, sight: Sight) -> Self {
        let is_live = demo.is_live();
        let ticks = demo.ticks().and_then(|ticks| Some(*ticks.start()..=ticks.end().checked_sub(is_live.into())?));
        Self::new(demo, ticks.filter(|ticks| !ticks.is_empty()), is_live, sight)
    }

    /// Whether more ticks will follow.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The view's first seconds, as if the rest were yet to come.
    pub fn start(&self, seconds: u64) -> Self {
        let last = self.last.map(|last| last.min(self.ticks_in(seconds)));
        Self { last, is_live: self.is_live || last < self.last, ..self.clone() }
    }

    /// The last tick, counted from the first; `None` if there is none yet.
    pub fn last_tick(&self) -> Option<u64> {
        self.last
    }

    /// The game's tick, counted from the match's first.
    pub fn relative(&self, tick: u64) -> u64 {
        tick.saturating_sub(self.first)
    }

    /// Reads these ticks, which count from the first, and carries on past damage.
    ///
    /// Every record and mark that this module shows comes from here, so this is where other audiences are kept from the
    /// public.
    fn read(
        &self,
        ticks: RangeInclusive<u64>,
        choose: fn(Reader) -> Reader,
    ) -> impl Iterator<Item = Result<Entry, Error>> + use<> {
        let ticks = self.first + ticks.start()..=self.first + ticks.end();
        let sight = self.sight;
        choose(self.demo.read().ticks(ticks).past_damage()).filter(move |entry| match entry {
            Ok(Entry::Record(record)) => sight == Sight::Everything || record.channel().audience().is_public(),
            Ok(Entry::Mark(mark)) => sight == Sight::Everything || mark.audience().is_public(),
            Ok(_) => false,
            Err(_) => true,
        })
    }

    /// How many ticks take this many seconds, and at least one.
    fn ticks_in(&self, seconds: u64) -> u64 {
        self.demo.header().tick_rate().ticks_in(std::time::Duration::from_secs(seconds)).max(1)
    }
}

/// The game's tick of a record or a mark.
fn tick_of(entry: &Entry) -> u64 {
    match entry {
        Entry::Record(record) => record.tick(),
        Entry::Mark(mark) => mark.tick(),
        _ => 0,
    }
}
