//! Which tick of which server a client showed on each of its own ticks.

use std::{collections::HashMap, ops::RangeInclusive, time::Duration};

use tickreel_player::{RecordingId, TickRate, client::ServerTick};

use super::Span;

/// How many ticks of servers are kept: over four hours at 64 a second.
const HEARD_MAX: usize = 1 << 20;
/// How many recordings of servers one client's recording may name.
const RECORDINGS_MAX: usize = 64;
/// A client that comes back to a recording after longer than this may have missed a whole match, so a new span begins.
const ABSENCE_MIN: Duration = Duration::from_secs(5);
/// How many absences begin a new span. Later ones are taken into the span before them.
const ABSENCES_MAX: usize = 64;
/// A silence of the server that is shorter than this is ordinary lag, and not worth a remark.
const UNHEARD_MIN: Duration = Duration::from_secs(1);

/// The servers' ticks that a client has named, in the order of its own ticks.
#[derive(Debug, Default)]
pub struct Clock {
    heard: Vec<(u64, ServerTick)>,
    spans: Vec<Span>,
    /// For each recording, the index of its latest span, and the client's tick on which that last grew.
    latest: HashMap<RecordingId, (usize, u64)>,
}

/// When something happened on a client.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// The client's own tick.
    pub own_tick: u64,
    /// How many ticks of servers the client had named by then.
    heard: usize,
}

impl Stamp {
    /// For a stamp from before the client had any server's tick, one that is placed on the first of those.
    pub fn at_first_contact(self) -> Option<Self> {
        (self.heard == 0).then_some(Self { heard: 1, ..self })
    }
}

impl Clock {
    /// Notes that the client shows `shown` from `own_tick` on. Returns false if that would exceed a limit.
    pub fn hear(&mut self, own_tick: u64, shown: ServerTick, own_rate: TickRate) -> bool {
        // A keyframe repeats the last one, which is no news from the server.
        if self.heard.last().is_some_and(|(_, last)| *last == shown) {
            return true;
        }
        let latest = self.latest.get(&shown.recording).copied();
        if self.heard.len() == HEARD_MAX || (latest.is_none() && self.latest.len() == RECORDINGS_MAX) {
            return false;
        }
        let may_split = self.spans.len() - self.latest.len() < ABSENCES_MAX;
        let continued = latest.filter(|&(index, grown_at)| {
            let was_absent = own_rate.duration_of(own_tick.saturating_sub(grown_at)) > ABSENCE_MIN;
            // A server that was only paused goes on with its next tick.
            let ticks = &self.spans[index].ticks;
            let has_skipped = shown.tick < *ticks.start() || shown.tick > ticks.end().saturating_add(1);
            !(was_absent && has_skipped && may_split)
        });
        let index = continued.map_or(self.spans.len(), |(index, _)| index);
        match self.spans.get_mut(index) {
            Some(Span { ticks, .. }) => *ticks = shown.tick.min(*ticks.start())..=shown.tick.max(*ticks.end()),
            None => self.spans.push(Span { recording: shown.recording, ticks: shown.tick..=shown.tick }),
        }
        self.latest.insert(shown.recording, (index, own_tick));
        self.heard.push((own_tick, shown));
        true
    }

    /// The stamp of something that follows all that has been heard so far.
    pub fn now(&self, own_tick: u64) -> Stamp {
        Stamp { own_tick, heard: self.heard.len() }
    }

    /// The stamp of the end of an earlier tick of the client's.
    pub fn earlier(&self, own_tick: u64) -> Stamp {
        Stamp { own_tick, heard: self.heard.partition_point(|(heard_at, _)| *heard_at <= own_tick) }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The first and last tick of `span` that the client showed. `None` only if none of the client's spans overlaps it.
    pub fn ticks_within(&self, span: &Span) -> Option<RangeInclusive<u64>> {
        let ticks = self.heard.iter().filter(|(_, shown)| holds(span, shown)).map(|(_, shown)| shown.tick);
        if let (Some(first), Some(last)) = (ticks.clone().min(), ticks.max()) {
            return Some(first..=last);
        }
        // A short clip can lie between two ticks that the client showed.
        let surrounds = |own: &Span| own.recording == span.recording && own.ticks.contains(span.ticks.start());
        self.spans.iter().any(surrounds).then(|| span.ticks.clone())
    }

    /// The server's tick at `stamp`, if that is in `span`, and how long the server had been silent.
    pub fn place(&self, stamp: Stamp, span: &Span, own_rate: TickRate) -> Option<(u64, Option<Duration>)> {
        let (heard_at, shown) = self.heard.get(..stamp.heard)?.last().filter(|(_, shown)| holds(span, shown))?;
        let silence = own_rate.duration_of(stamp.own_tick.saturating_sub(*heard_at));
        Some((shown.tick, Some(silence).filter(|silence| *silence > UNHEARD_MIN)))
    }
}

fn holds(span: &Span, shown: &ServerTick) -> bool {
    span.recording == shown.recording && span.ticks.contains(&shown.tick)
}
