//! A few seconds of a match, with all that it takes to draw them.

use std::collections::BTreeMap;

use serde::Serialize;
use tickreel_player::{Entry, Error, ErrorKind, Record};

use super::{
    View,
    line::{self, Kind, Line},
    roster::Changes,
    tick_of,
    tracks::{Track, Tracks},
};
use crate::words;

/// A position is shown for at most this long after its record.
pub(super) const SHOWN_SECONDS: u64 = 10;
/// A stretch that is this full ends early, and the player asks for the rest. It is four seconds of 100 players at 128
/// ticks a second, twice over.
const SIGHTINGS_MAX: usize = 100_000;
const LINE_BYTES_MAX: usize = 1 << 20;
/// A single tick cannot be split, so what it has beyond this many times the limits is left out.
const OVERSHOOT: usize = 4;
/// A channel's lines after this many are only counted. Nobody can read 100 lines a second.
const CHANNEL_LINES_MAX: u64 = 400;
/// How many channels of positions are carried into a stretch from before it.
const LEAD_INS_MAX: usize = 32;

#[derive(Serialize)]
struct Stretch {
    from: u64,
    to: u64,
    ended: bool,
    #[serde(flatten)]
    changes: Changes,
    tracks: Vec<Track>,
    lines: Vec<Line>,
}

impl View {
    /// The match from the tick `from` to the end of its window at most; `None` if that tick is not in the view.
    ///
    /// With `with_bytes`, it has lines for the channels that do not read as text too.
    pub fn stretch(&self, from: u64, with_bytes: bool) -> Result<Option<impl Serialize + use<>>, Error> {
        let Some(last) = self.last.filter(|last| from <= *last) else { return Ok(None) };
        let window = self.window_ticks();
        let mut to = (from - from % window).saturating_add(window - 1).min(last);
        let mut tracks = Tracks::default();
        let mut lines = Lines::default();
        let mut lead_ins: Vec<Record> = Vec::new();
        let mut current = from;
        for entry in self.read(from.saturating_sub(self.ticks_in(SHOWN_SECONDS))..=to, |all| all) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.kind() == ErrorKind::Damaged => continue,
                Err(error) => return Err(error),
            };
            let tick = self.relative(tick_of(&entry));
            if tick < from {
                if let Entry::Record(record) = entry
                    && record.is_positions()
                {
                    lead_ins.retain(|earlier| earlier.channel() != record.channel());
                    lead_ins.truncate(LEAD_INS_MAX - 1);
                    lead_ins.push(record);
                }
                continue;
            }
            self.lead_in(&mut tracks, &mut lead_ins);
            let fullness = (tracks.size() / SIGHTINGS_MAX).max(lines.bytes / LINE_BYTES_MAX);
            if tick > current && fullness > 0 {
                to = tick - 1;
                break;
            }
            current = tick;
            match &entry {
                _ if fullness >= OVERSHOOT => {}
                Entry::Record(record) if record.is_positions() => tracks.see(tick, record),
                _ => lines.see(self, &entry, with_bytes),
            }
        }
        self.lead_in(&mut tracks, &mut lead_ins);
        let (ended, changes) = (to == last && !self.is_live, self.changes(from, to)?);
        let mut lines = lines.finish();
        lines.retain(|line| line.kind != Kind::Map || changes.new_maps.contains(&line.tick));
        Ok(Some(Stretch { from, to, ended, changes, tracks: tracks.finish(), lines }))
    }

    /// Starts the tracks with each channel's last record before the stretch, as long as there is room.
    fn lead_in(&self, tracks: &mut Tracks, records: &mut Vec<Record>) {
        for record in records.drain(..) {
            if tracks.size() < SIGHTINGS_MAX {
                tracks.see(self.relative(record.tick()), &record);
            }
        }
    }
}

#[derive(Default)]
struct Lines {
    shown: Vec<Line>,
    bytes: usize,
    /// For each channel, its number of lines, and the place in `shown` of the line that counts those that are left out.
    channels: BTreeMap<String, (u64, usize)>,
}

impl Lines {
    fn see(&mut self, view: &View, entry: &Entry, with_bytes: bool) {
        let Some((channel, _)) = line::channel_of(entry).filter(|(_, is_text)| *is_text || with_bytes) else { return };
        let (count, last) = self.channels.entry(channel.into()).or_default();
        *count += 1;
        if *count <= CHANNEL_LINES_MAX + 1
            && let Some(line) = Line::of(view, entry)
        {
            *last = self.shown.len();
            self.bytes += line.bytes();
            self.shown.push(line);
        }
    }

    fn finish(mut self) -> Vec<Line> {
        for (count, last) in self.channels.into_values().filter(|(count, _)| *count > CHANNEL_LINES_MAX) {
            let left_out = words::count(count - CHANNEL_LINES_MAX, "more record");
            let text = format!("[{left_out} in these seconds, too many to show; `tickreel cat` lists them]");
            self.shown[last] = Line { kind: Kind::Event, player: None, name: None, text, ..self.shown[last].clone() };
        }
        self.shown
    }
}
