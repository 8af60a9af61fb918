//! A client's own recording, placed on the ticks of a server's match.
//!
//! Anyone can make such a recording say anything, so whoever shows it must show [`LABEL`] and [`CAVEAT`] with it.

mod clock;
mod scan;
mod shot;

use std::{fmt, ops::RangeInclusive, time::Duration};

use tickreel_player::{Demo, Participant, RecordingId, TickRate, client::is_client};

use self::scan::Scan;
pub use self::shot::Shot;
use crate::words;

/// The heading for everything that comes from a client's recording.
pub const LABEL: &str = "The client's word";
/// Why a client's recording proves nothing.
pub const CAVEAT: &str =
    "The player's own computer recorded this. The server does not vouch for it, and it can be forged.";

/// What a tool says of a client's recording that it is given by itself.
pub const ORIGIN: &str = "a player's own computer recorded it, and not a server, so it is only the client's word";

/// For how long a screenshot stands for what the player saw: a little over two of the usual intervals.
const SHOT_LIFE: Duration = Duration::from_secs(5);
/// How long after a report's mark its screenshot may be taken. A client first finishes the one that it is encoding.
const REPORT_SHOT_DELAY_MAX: Duration = Duration::from_millis(500);

/// What a client's recording holds, but for the bytes of its screenshots.
#[derive(Debug)]
pub struct ClientRecording {
    player: Option<Participant>,
    rate: TickRate,
    ticks: RangeInclusive<u64>,
    scan: Scan,
}

/// A stretch of one server's recording that a client says that it showed. A client that was away for a while, and then
/// came back to the same recording, has a span for each visit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The id of the server's recording.
    pub recording: RecordingId,
    /// The first and the last of those ticks.
    pub ticks: RangeInclusive<u64>,
}

/// A client's lines and screenshots on one timeline, each list in the order of its ticks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Beside {
    /// The stretch of the timeline that the client's recording covers.
    pub ticks: RangeInclusive<u64>,
    /// Marks, inputs, the log and the game's own records.
    pub lines: Vec<Line>,
    /// The screenshots.
    pub shots: Vec<Shot>,
    /// Clauses that say what is lost, left out or outside the timeline.
    pub notes: Vec<String>,
    /// For how many of the timeline's ticks a screenshot is shown.
    pub shot_life_ticks: u64,
}

/// A mark or a record of a client's recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its tick on the timeline: the last one that the client had from the server.
    pub tick: u64,
    /// How long ago the client had got that tick, if over a second. The client was lagging, loading or disconnected.
    pub unheard: Option<Duration>,
    /// What it is.
    pub kind: LineKind,
    /// Its text, which is raw.
    pub text: String,
}

/// What a [`Line`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// A mark, such as the moment of a bug report.
    Mark,
    /// An input of the player's.
    Input,
    /// A line of the client's log.
    Log,
    /// A record on a channel of the game's own. The text starts with the channel's name.
    Other,
}

/// The demo is not a client's recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotAClient;

/// A client's recording covers no tick of the match that it was put beside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Elsewhere {
    wanted: String,
    given: Span,
}

impl ClientRecording {
    /// Reads all of a client's recording. It passes over damage, which becomes a note.
    pub fn read(demo: &Demo) -> Result<Self, NotAClient> {
        let header = demo.header();
        if !is_client(header) {
            return Err(NotAClient);
        }
        let mut scan = Scan::of(demo);
        move_shots_to_their_reports(&mut scan, header.tick_rate());
        Ok(Self {
            player: header.players().first().cloned(),
            rate: header.tick_rate(),
            ticks: demo.ticks().unwrap_or(0..=0),
            scan,
        })
    }

    /// Who the recording says that the player is.
    pub fn player(&self) -> Option<&Participant> {
        self.player.as_ref()
    }

    /// The stretches of servers' recordings that the client showed, in order of appearance. [`beside`](Self::beside) accepts
    /// exactly the demos that overlap one.
    pub fn spans(&self) -> &[Span] {
        self.scan.clock.spans()
    }

    /// Says which match to fetch: `it goes with ticks 7 to 9 of the recording 1f…`.
    pub fn wanted(&self) -> String {
        if self.spans().is_empty() {
            return "it names no tick of any server".into();
        }
        format!("it goes with {}", words::listed(self.spans(), Span::to_string, "stretches").join(", and "))
    }

    /// Places the recording on the ticks of a server's demo.
    pub fn beside(&self, server: &Demo) -> Result<Beside, Elsewhere> {
        let given = Span { recording: server.header().recording_id(), ticks: server.ticks().unwrap_or(0..=0) };
        let clock = &self.scan.clock;
        let ticks = clock.ticks_within(&given).filter(|_| server.ticks().is_some());
        let Some(ticks) = ticks else { return Err(Elsewhere { wanted: self.wanted(), given }) };
        Ok(self.placed(ticks, server.header().tick_rate(), |stamp| clock.place(stamp, &given, self.rate)))
    }

    /// Places the recording on its own ticks, for when its match is not at hand.
    pub fn alone(&self) -> Beside {
        self.placed(self.ticks.clone(), self.rate, |stamp| Some((stamp.own_tick, None)))
    }

    fn placed(
        &self,
        ticks: RangeInclusive<u64>,
        rate: TickRate,
        place: impl Fn(clock::Stamp) -> Option<(u64, Option<Duration>)>,
    ) -> Beside {
        let scan = &self.scan;
        let mut lines: Vec<Line> = scan
            .lines()
            .into_iter()
            .filter_map(|line| {
                if let Some((tick, unheard)) = place(line.stamp) {
                    return Some(Line { tick, unheard, kind: line.kind, text: line.text.clone() });
                }
                // The log from before the first contact names the drivers and says how connecting went.
                let (tick, _) = place(line.stamp.at_first_contact().filter(|_| line.kind == LineKind::Log)?)?;
                Some(Line { tick, unheard: None, kind: line.kind, text: format!("[before joining] {}", line.text) })
            })
            .collect();
        let mut shots: Vec<Shot> = scan
            .shots
            .iter()
            .filter_map(|shot| {
                let (tick, unheard) = place(shot.stamp)?;
                Some(Shot { tick, unheard, is_for_report: shot.is_for_report, stored: shot.stored })
            })
            .collect();
        // A client may name its server's ticks in any order.
        lines.sort_by_key(|line| line.tick);
        shots.sort_by_key(|shot| shot.tick);

        let is_mark = |line: &&Line| line.kind == LineKind::Mark;
        let marks = lines.iter().filter(is_mark).count();
        let outside = [
            (scan.mark_count() - marks, "mark"),
            (scan.record_count() - (lines.len() - marks), "line"),
            (scan.shots.len() - shots.len(), "screenshot"),
        ];
        let outside: Vec<String> = outside
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| words::count(*count as u64, noun))
            .collect();
        let mut notes = scan.notes.clone();
        if !outside.is_empty() {
            notes.push(format!("not shown, since they are from outside this demo's ticks: {}", outside.join(", ")));
        }
        Beside { ticks, lines, shots, notes, shot_life_ticks: rate.ticks_in(SHOT_LIFE) }
    }
}

/// Gives the screenshot that was taken for a report's mark the moment of that mark. It may be taken a few frames later, and
/// whoever stops at the mark would then see the regular screenshot before it, which is up to seconds old.
fn move_shots_to_their_reports(scan: &mut Scan, rate: TickRate) {
    let delay_ticks_max = rate.ticks_in(REPORT_SHOT_DELAY_MAX);
    for mark in &scan.reports {
        let own_ticks = mark.own_tick..=mark.own_tick.saturating_add(delay_ticks_max);
        if let Some(shot) = scan.shots.iter_mut().find(|shot| own_ticks.contains(&shot.stamp.own_tick)) {
            shot.stamp = *mark;
            shot.is_for_report = true;
        }
    }
}

impl Beside {
    /// The last screenshot at or before a tick, unless it is too old to stand for what the player saw then.
    ///
    /// While the server is silent, several screenshots share a tick. On that tick, the one of a report's mark is preferred.
    pub fn shot_at(&self, tick: u64) -> Option<&Shot> {
        let earlier = &self.shots[..self.shots.partition_point(|shot| shot.tick <= tick)];
        let of_report = earlier.iter().rev().take_while(|shot| shot.tick == tick).find(|shot| shot.is_for_report);
        of_report.or(earlier.last()).filter(|shot| tick - shot.tick <= self.shot_life_ticks)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of the recording {}", words::ticks(self.ticks.clone()), self.recording)
    }
}

impl fmt::Display for NotAClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is a demo, but not a client's recording")
    }
}

impl std::error::Error for NotAClient {}

impl fmt::Display for Elsewhere {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the client's recording is not of this match: {}, and this demo has {}", self.wanted, self.given)
    }
}

impl std::error::Error for Elsewhere {}
