//! One pass over a client's recording, in bounded memory.

use std::collections::VecDeque;

use tickreel_player::{Demo, Encoding, Entry, Record, TickRate, client};

use super::{
    LineKind,
    clock::{Clock, Stamp},
    shot::Stored,
};
use crate::{transcript, words};

/// How many characters of a line are kept.
const LINE_CHARS_MAX: usize = 400;
/// How many lines, marks and screenshots are kept. The oldest go first, since a report's moment is at its end. Marks have
/// a limit of their own so that a flood of inputs cannot push them out.
const LINES_MAX: usize = 50_000;
const MARKS_MAX: usize = 1000;
const SHOTS_MAX: usize = 10_000;
/// How much is read after decompression, since a small file can unpack to terabytes.
const UNPACKED_BYTES_MAX: usize = 512 << 20;
/// What each entry counts for besides its payload, so that a flood of empty records ends too.
const ENTRY_BYTES: usize = 64;

/// What a pass has found.
#[derive(Debug, Default)]
pub struct Scan {
    pub clock: Clock,
    pub shots: VecDeque<StampedShot>,
    /// When the player set each mark of the kind [`client::REPORT_MARK`].
    pub reports: VecDeque<Stamp>,
    pub notes: Vec<String>,
    records: VecDeque<StampedLine>,
    marks: VecDeque<StampedLine>,
    /// How many lines have been found, kept or not.
    found: u64,
    /// The last screenshot found, kept or not.
    last_shot: Option<Stored>,
    left_out: u64,
    unreadable: u64,
}

/// A line that is not yet placed on a timeline.
#[derive(Debug)]
pub struct StampedLine {
    pub stamp: Stamp,
    pub kind: LineKind,
    pub text: String,
    /// Its place in the order of recording.
    number: u64,
}

/// A screenshot that is not yet placed on a timeline.
#[derive(Debug)]
pub struct StampedShot {
    pub stamp: Stamp,
    pub stored: Stored,
    pub is_for_report: bool,
}

impl Scan {
    pub fn of(demo: &Demo) -> Self {
        let mut scan = Self::default();
        let mut damage = None;
        let mut unpacked_bytes = 0;
        for entry in demo.read().past_damage() {
            unpacked_bytes +=
                ENTRY_BYTES + if let Ok(Entry::Record(record)) = &entry { record.payload().len() } else { 0 };
            if unpacked_bytes > UNPACKED_BYTES_MAX {
                let mib = UNPACKED_BYTES_MAX >> 20;
                scan.notes.push(format!("its end is not read, since it unpacks to more than {mib} MiB"));
                break;
            }
            match entry {
                Ok(Entry::Record(record)) => {
                    if !scan.add_record(&record, demo.header().tick_rate()) {
                        scan.notes.push("its end is not read, since it names too many ticks or servers".into());
                        break;
                    }
                }
                Ok(Entry::Mark(mark)) => {
                    if mark.kind() == client::REPORT_MARK {
                        push_bounded(&mut scan.reports, scan.clock.now(mark.tick()), MARKS_MAX);
                    }
                    scan.add_line(mark.tick(), LineKind::Mark, &words::mark(&mark));
                }
                Ok(_) => {}
                Err(error) => {
                    // Only damage is passed over. After any other error, asking again might never end.
                    let is_passed = error.kind() == tickreel_player::ErrorKind::Damaged;
                    damage.get_or_insert(error);
                    if !is_passed {
                        break;
                    }
                }
            }
        }
        scan.notes.extend(damage.map(|error| format!("some of it cannot be read: {}", error.cause())));
        scan.note_losses(demo);
        scan
    }

    /// Marks and records, in the order of recording.
    pub fn lines(&self) -> Vec<&StampedLine> {
        let mut lines: Vec<_> = self.records.iter().chain(&self.marks).collect();
        lines.sort_by_key(|line| line.number);
        lines
    }

    pub fn mark_count(&self) -> usize {
        self.marks.len()
    }

    pub fn record_count(&self) -> usize {
        self.records.len()
    }

    /// Returns false if nothing after this record can be placed.
    fn add_record(&mut self, record: &Record, rate: TickRate) -> bool {
        let channel = record.channel();
        match channel.schema() {
            Some(client::SERVER_TICK_SCHEMA) => match record.value() {
                Ok(shown) => return self.clock.hear(record.tick(), shown, rate),
                // A keyframe from before the first contact has an empty part.
                Err(_) if record.is_keyframe() => {}
                Err(_) => self.unreadable += 1,
            },
            _ if record.is_keyframe() => {}
            Some(client::SCREENSHOT_SCHEMA) => self.add_shot(record),
            Some(client::INPUT_SCHEMA) => {
                self.add_line(record.tick(), LineKind::Input, &transcript::Line::of(record).text)
            }
            Some(client::LOG_SCHEMA) => self.add_line(record.tick(), LineKind::Log, &transcript::Line::of(record).text),
            _ => {
                let text = match channel.encoding() {
                    Encoding::Bytes => record.readable().into(),
                    _ => transcript::Line::of(record).text,
                };
                self.add_line(record.tick(), LineKind::Other, &format!("{}: {text}", channel.name()));
            }
        }
        true
    }

    fn add_shot(&mut self, record: &Record) {
        let stored = Stored::after(self.last_shot, record.tick());
        self.last_shot = Some(stored);
        match client::split_screenshot(record.payload()) {
            Some((taken, _)) if taken <= record.tick() => {
                let shot = StampedShot { stamp: self.clock.earlier(taken), stored, is_for_report: false };
                self.left_out += push_bounded(&mut self.shots, shot, SHOTS_MAX);
            }
            _ => self.unreadable += 1,
        }
    }

    fn add_line(&mut self, own_tick: u64, kind: LineKind, text: &str) {
        let text = match words::split_at_chars(text, LINE_CHARS_MAX) {
            (all, "") => all.into(),
            (start, _) => format!("{start}…"),
        };
        self.found += 1;
        let line = StampedLine { stamp: self.clock.now(own_tick), kind, text, number: self.found };
        self.left_out += match kind {
            LineKind::Mark => push_bounded(&mut self.marks, line, MARKS_MAX),
            _ => push_bounded(&mut self.records, line, LINES_MAX),
        };
    }

    fn note_losses(&mut self, demo: &Demo) {
        if demo.seal_reason().is_none() {
            self.notes.push("it is unfinished, so its end may be missing".into());
        }
        if !demo.gaps().is_empty() {
            self.notes.push(format!("the client lost records, in {}", words::count(demo.gaps().len() as u64, "gap")));
        }
        if !demo.withheld().is_empty() {
            self.notes.push("this is a cut or redacted copy, which leaves some of the recording out".into());
        }
        if self.unreadable > 0 {
            self.notes.push(format!("{} cannot be decoded", words::count(self.unreadable, "record")));
        }
        if self.left_out > 0 {
            self.notes
                .push(format!("it is too long to show whole, and the oldest {} entries are left out", self.left_out));
        }
    }
}

/// Appends an item, and returns how many old ones had to go for it.
fn push_bounded<T>(items: &mut VecDeque<T>, item: T, len_max: usize) -> u64 {
    let is_full = items.len() == len_max;
    if is_full {
        items.pop_front();
    }
    items.push_back(item);
    is_full.into()
}
