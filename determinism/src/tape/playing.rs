//! A tape that is being replayed, a tick at a time.

use std::collections::{BTreeMap, VecDeque};

use tickreel_player::{Demo, DemoPlayer, PlaybackEvent, Record, limits, printable};
use xxhash_rust::xxh3::xxh3_64;

use super::TapeReport;
use crate::{
    Error, ErrorKind,
    channels::{Kind, classify},
    error::Count,
};

/// The limit for what one tick may hold in memory: room for a keyframe, and more than a live tape records in a tick.
const TICK_BYTES_MAX: usize = 4 * limits::KEYFRAME_BYTES;
/// About how much memory a record takes beside its payload.
const RECORD_BYTES: usize = 32;
/// How much of an output that differs is shown in the message.
const SHOWN_BYTES: usize = 96;

#[derive(Debug)]
pub struct Playing {
    player: DemoPlayer,
    /// The tick that is being replayed; `None` at the end of the demo.
    current: Option<TapeTick>,
    /// Whether `next_tick` has returned the first tick, which `start` has already read.
    has_begun: bool,
    pub report: TapeReport,
}

#[derive(Debug, Default)]
struct TapeTick {
    tick: u64,
    keyframe: Vec<Record>,
    /// The unread answers for each name. They are copies, since a `Record` keeps its whole chunk in memory.
    answers: BTreeMap<String, VecDeque<(Kind, Vec<u8>)>>,
    /// For each name: the recorded hashes that are not yet compared, and how many outputs the replay has sent.
    outputs: BTreeMap<String, (VecDeque<u64>, u64)>,
}

impl Playing {
    pub fn start(demo: &Demo, tick: u64) -> Result<Self, Error> {
        let mut player = DemoPlayer::new(demo.clone());
        player.seek(demo.keyframe_ticks().take_while(|keyframe| *keyframe <= tick).last().unwrap_or(0));
        let mut playing = Self { player, current: None, has_begun: false, report: TapeReport::default() };
        playing.current = playing.read()?;
        if playing.current.is_none() {
            let hint =
                if demo.withheld().is_empty() { "" } else { "; this copy withholds parts, so take the original" };
            return Err(Error::new(ErrorKind::Missing, format!("the demo holds no tape{hint}")));
        }
        Ok(playing)
    }

    pub fn next_tick(&mut self) -> Result<Option<u64>, Error> {
        if std::mem::replace(&mut self.has_begun, true)
            && let Some(ended) = self.current.take()
        {
            self.report_unused(ended);
            self.current = self.read()?;
        }
        self.report.ticks += u64::from(self.current.is_some());
        Ok(self.current.as_ref().map(|current| current.tick))
    }

    pub fn keyframe(&self) -> &[Record] {
        self.current.as_ref().map_or(&[], |current| &current.keyframe)
    }

    /// The current tick, and its next recorded answer under `name`.
    pub fn answer(&mut self, kind: Kind, name: &str) -> Result<(u64, Vec<u8>), Error> {
        let current = self.current.as_mut().ok_or_else(|| Error::new(ErrorKind::Missing, "the tape has ended"))?;
        let next = current.answers.get_mut(name).and_then(VecDeque::pop_front);
        next.filter(|(recorded, _)| *recorded == kind).map(|(_, answer)| (current.tick, answer)).ok_or_else(|| {
            let error = diverged(current.tick, name, "the server asks for an answer that it did not ask for then");
            self.report.first_difference.get_or_insert(error).clone()
        })
    }

    pub fn output(&mut self, name: &str, bytes: &[u8]) {
        let Some(current) = &mut self.current else { return };
        let (hashes, sent) = current.outputs.entry(name.into()).or_default();
        *sent += 1;
        self.report.outputs += 1;
        let what = match hashes.pop_front() {
            Some(hash) if hash == xxh3_64(bytes) => return,
            Some(_) => "differs",
            None => "is one too many",
        };
        self.report.different += 1;
        let describe = || format!("output {} {what}; it is now {}", Count(*sent), shown(bytes));
        self.report.first_difference.get_or_insert_with(|| diverged(current.tick, name, &describe()));
    }

    /// Reports the answers and outputs of the ended tick that were recorded, but that the replay did not ask for or
    /// send.
    fn report_unused(&mut self, ended: TapeTick) {
        let report = &mut self.report;
        if let Some((name, _)) = ended.answers.iter().find(|(_, answers)| !answers.is_empty()) {
            let cause = "the server does not ask for an answer that it asked for then";
            report.first_difference.get_or_insert_with(|| diverged(ended.tick, name, cause));
        }
        for (name, (hashes, sent)) in ended.outputs.iter().filter(|(_, (hashes, _))| !hashes.is_empty()) {
            report.outputs += hashes.len() as u64;
            report.different += hashes.len() as u64;
            let cause = format!("output {} is not sent", Count(sent + 1));
            report.first_difference.get_or_insert_with(|| diverged(ended.tick, name, &cause));
        }
    }

    /// Reads the next tick that the server ran.
    fn read(&mut self) -> Result<Option<TapeTick>, Error> {
        let (mut next, mut has_run, mut bytes) = (TapeTick::default(), false, 0);
        loop {
            let Some(event) = self.player.next_event()? else { return Ok(None) };
            let lost = |tick| {
                Err(Error::at(ErrorKind::Missing, tick, "the tape is lost or withheld; replay from a later keyframe"))
            };
            match event {
                PlaybackEvent::TickEnd { tick, .. } if has_run => return Ok(Some(TapeTick { tick, ..next })),
                PlaybackEvent::Seeked { .. } => self.player.step(i64::MAX),
                PlaybackEvent::Gap(gap) => return lost(*gap.ticks().start()),
                PlaybackEvent::Skipped { first_tick, .. } if self.is_withheld(first_tick) => return lost(first_tick),
                PlaybackEvent::Reset { .. } => next.keyframe.clear(),
                PlaybackEvent::Record(record) => {
                    let kind = classify(&record).map(|(kind, name)| (kind, name.to_owned()));
                    if record.is_keyframe()
                        || matches!(kind, Some((Kind::AnswerValue | Kind::AnswerBytes | Kind::Outputs, _)))
                    {
                        bytes += RECORD_BYTES + record.channel().name().len() + record.payload().len();
                    }
                    if bytes > TICK_BYTES_MAX {
                        return Err(Error::at(ErrorKind::Unreadable, record.tick(), "the tape holds over 256 MiB"));
                    }
                    match kind {
                        _ if record.is_keyframe() => next.keyframe.push(record),
                        Some((Kind::TapeTick, _)) => has_run = true,
                        Some((kind @ (Kind::AnswerValue | Kind::AnswerBytes), name)) => {
                            next.answers.entry(name).or_default().push_back((kind, record.payload().into()));
                        }
                        Some((Kind::Outputs, name)) => {
                            let hashes = record.payload().as_chunks().0.iter().map(|hash| u64::from_le_bytes(*hash));
                            next.outputs.entry(name).or_default().0.extend(hashes);
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether `tick` is withheld from this copy, as opposed to a tick that the server skipped.
    fn is_withheld(&self, tick: u64) -> bool {
        self.player
            .demo()
            .withheld()
            .iter()
            .any(|withheld| withheld.audience().is_none() && withheld.ticks().contains(&tick))
    }
}

fn diverged(tick: u64, name: &str, cause: &str) -> Error {
    Error::in_parts(ErrorKind::Diverged, "diverged", tick, vec![name.into()]).and(format_args!(": {cause}"))
}

/// The start of an output for a message: as text if it is UTF-8, and otherwise in hex.
fn shown(bytes: &[u8]) -> String {
    let (start, more) = match str::from_utf8(bytes) {
        Ok(text) => {
            let start = &text[..text.floor_char_boundary(SHOWN_BYTES)];
            (format!("\"{}\"", printable(start)), start.len() < text.len())
        }
        Err(_) => (
            bytes.iter().take(SHOWN_BYTES / 2).map(|byte| format!("{byte:02x}")).collect(),
            bytes.len() > SHOWN_BYTES / 2,
        ),
    };
    if more { format!("{start}... ({} bytes)", Count(bytes.len() as u64)) } else { start }
}
