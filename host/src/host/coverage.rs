//! Keeps account of one recording's ticks: which should be in a match file, and which of those have not reached one.
//!
//! The account goes by what the files' writers report, and not by what the host meant to do. So a tick that is lost in
//! any way is found.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use rangemap::RangeInclusiveSet;
use tickreel_format::RecordingId;
use tickreel_recorder::{Error, Evidence, Pending};

use super::parts::{Parts, match_number};

pub(super) struct Coverage {
    pub recording: RecordingId,
    pub parts: Parts,
    /// The ticks that should be in a match file, and are in none yet. It is complete up to `owing_from`.
    unwritten: RangeInclusiveSet<u64>,
    /// While a file is wanted: the tick from which `unwritten` has yet to be extended to the present.
    owing_from: Option<u64>,
    /// The match files that may still be written to, oldest first.
    files: Vec<File>,
    last_written_tick: Option<u64>,
    untold_loss: Option<Loss>,
    /// The last tick that was written to a file which then failed to sync.
    last_unsynced_tick: Option<u64>,
    /// The ticks that may still reach a file. It is kept between updates only to reuse its memory.
    expected: Vec<RangeInclusive<u64>>,
}

/// A match file, with all its parts.
struct File {
    first_part: PathBuf,
    number: u64,
    /// The tick that it was asked to start from. It starts later if the ring did not reach back that far.
    from_tick: u64,
    /// The tick in whose middle the file came to be wanted, as by a join. What came before on that tick is not owed.
    joined_tick: Option<u64>,
    state: FileState,
}

enum FileState {
    Running,
    /// It ends with this tick.
    Stopped(u64, Pending<Evidence>),
    /// It has failed, but a part of it may still be writing what was queued, up to this tick.
    Failed(u64),
}

/// How far a running recording is.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub tick: u64,
    /// Whether the encoder has dealt with every chunk that has been closed.
    pub is_encoded: bool,
    /// A later file may still get the ticks from this one on.
    pub savable_from: u64,
}

/// Ticks that are in no match file, and never will be.
pub(super) struct Loss {
    /// From the first to the last of them. Ticks in between may be safe.
    pub span: RangeInclusive<u64>,
    pub ticks: u64,
    /// Some were written to a file that then failed to sync, and may have survived in it.
    pub is_uncertain: bool,
}

impl Coverage {
    pub fn new(recording: RecordingId, parts: Parts) -> Self {
        Self {
            recording,
            parts,
            unwritten: RangeInclusiveSet::new(),
            owing_from: None,
            files: Vec::new(),
            last_written_tick: None,
            untold_loss: None,
            last_unsynced_tick: None,
            expected: Vec::new(),
        }
    }

    /// From `tick` on, every tick should be in a match file.
    pub fn owe_from(&mut self, tick: u64) {
        self.owing_from.get_or_insert(tick);
    }

    /// No tick after `tick` needs to be in a match file.
    pub fn owe_no_more(&mut self, tick: Option<u64>) {
        self.owe_through(tick);
        self.owing_from = None;
    }

    fn owe_through(&mut self, tick: Option<u64>) {
        if let Some((from_tick, tick)) = self.owing_from.zip(tick) {
            self.unwritten.insert(from_tick..=tick);
            self.owing_from = Some(tick);
        }
    }

    pub fn file_started(&mut self, first_part: &Path, from_tick: u64, joined_tick: Option<u64>) {
        let number = match_number(first_part).map_or(0, |(number, _)| number);
        let (first_part, state) = (first_part.into(), FileState::Running);
        self.files.push(File { first_part, number, from_tick, joined_tick, state });
        self.last_written_tick = None;
    }

    /// The running file, if there is one, ends with `tick`.
    pub fn file_stopped(&mut self, tick: u64, result: Pending<Evidence>) {
        if let Some(file) = self.files.last_mut().filter(|file| matches!(file.state, FileState::Running)) {
            file.state = FileState::Stopped(tick, result);
        }
    }

    /// The error of a stopped file that has failed. Each is given once.
    pub fn next_failure(&mut self) -> Option<Error> {
        self.files.iter_mut().find_map(|file| {
            let FileState::Stopped(last_tick, result) = &file.state else { return None };
            let error = result.result()?.err()?;
            file.state = FileState::Failed(*last_tick);
            Some(error)
        })
    }

    /// Takes in what has been written, and returns how many ticks have turned out to be lost. `position` is `None`
    /// once the recording is over.
    pub fn update(&mut self, position: Option<Position>) -> u64 {
        self.owe_through(position.map(|position| position.tick));
        self.expected.clear();
        let newest = self.files.last().map(|file| file.number);
        self.files.retain(|file| {
            // Asked before the parts are read, so that a file that is over has reported all that it wrote.
            let (last_tick, has_result) = match &file.state {
                FileState::Running => (u64::MAX, false),
                FileState::Stopped(last_tick, result) => (*last_tick, matches!(result.result(), Some(Ok(_)))),
                // Until the encoder is past the file's end, it may begin another part.
                FileState::Failed(last_tick) => {
                    (*last_tick, position.is_none_or(|position| position.tick > *last_tick && position.is_encoded))
                }
            };
            let progress = self.parts.progress(file.number, file.joined_tick, &mut self.unwritten);
            self.last_unsynced_tick = self.last_unsynced_tick.max(progress.last_unsynced_tick);
            if Some(file.number) == newest {
                self.last_written_tick = progress.last_tick;
            }
            let is_open = !has_result || progress.is_open;
            if is_open {
                self.expected.push(progress.first_tick.unwrap_or(file.from_tick)..=last_tick);
            }
            is_open
        });
        self.parts.forget_old(&self.unwritten);
        self.expected.extend(position.map(|position| position.savable_from..=u64::MAX));
        // The usual case, which must not allocate, since this runs on the game's tick.
        let is_expected = |ticks: &RangeInclusive<u64>| {
            self.expected.iter().any(|expected| expected.contains(ticks.start()) && expected.contains(ticks.end()))
        };
        if self.unwritten.iter().all(is_expected) {
            return 0;
        }
        let mut lost = self.unwritten.clone();
        for ticks in self.expected.drain(..).filter(|ticks| !ticks.is_empty()) {
            lost.remove(ticks);
        }
        lost.into_iter().map(|ticks| self.lose(ticks)).fold(0, u64::saturating_add)
    }

    /// Counts all ticks that have not been written as lost, since the process is about to end. Returns their number.
    pub fn give_up(&mut self) -> u64 {
        let lost_before = self.update(None);
        self.files.clear();
        lost_before.saturating_add(self.update(None))
    }

    fn lose(&mut self, ticks: RangeInclusive<u64>) -> u64 {
        self.unwritten.remove(ticks.clone());
        let count = (ticks.end() - ticks.start()).saturating_add(1);
        let loss = self.untold_loss.get_or_insert(Loss { span: ticks.clone(), ticks: 0, is_uncertain: false });
        loss.span = *loss.span.start().min(ticks.start())..=*loss.span.end().max(ticks.end());
        loss.ticks = loss.ticks.saturating_add(count);
        loss.is_uncertain |= self.last_unsynced_tick >= Some(*ticks.start());
        count
    }

    pub fn has_untold_loss(&self) -> bool {
        self.untold_loss.is_some()
    }

    /// What has been lost since this was last called.
    pub fn take_loss(&mut self) -> Option<Loss> {
        self.untold_loss.take()
    }

    /// Whether `tick` may yet reach a match file.
    pub fn is_awaited(&self, tick: u64) -> bool {
        self.unwritten.contains(&tick) || self.owing_from.is_some_and(|from_tick| from_tick <= tick)
    }

    /// Whether any of these ticks may yet reach a match file. Parts are written side by side, so a later tick can be first.
    pub fn awaits_any_of(&self, ticks: &RangeInclusive<u64>) -> bool {
        self.unwritten.overlaps(ticks) || self.is_awaited(*ticks.end())
    }

    /// Whether any tick has yet to be found written, or to be reported as lost.
    pub fn awaits_any_tick(&self) -> bool {
        !self.unwritten.is_empty() || self.untold_loss.is_some()
    }

    pub fn first_unwritten_tick(&self) -> Option<u64> {
        self.unwritten.first().map(|ticks| *ticks.start()).or(self.owing_from)
    }

    /// The last tick that is in no match file yet and should be, given the current `tick`.
    pub fn last_owed_tick(&self, tick: u64) -> Option<u64> {
        self.owing_from.map(|_| tick).or(self.unwritten.last().map(|ticks| *ticks.end()))
    }

    /// The last tick that the newest file has on the disk, in whole or in part.
    pub fn last_written_tick(&self) -> Option<u64> {
        self.last_written_tick
    }

    pub fn has_open_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether a file has been stopped on `tick`. It is sealed only once that tick is over.
    pub fn has_file_ending_on(&self, tick: Option<u64>) -> bool {
        self.files.iter().any(|file| matches!(file.state, FileState::Stopped(last_tick, _) if Some(last_tick) == tick))
    }

    /// The part that the running file is at.
    pub fn current_part(&self) -> Option<PathBuf> {
        let file = self.files.last().filter(|file| matches!(file.state, FileState::Running))?;
        Some(self.parts.newest(file.number).unwrap_or_else(|| file.first_part.clone()))
    }
}
