//! Tells of the ticks that are in no match file: in the status, as an event, and as a mark in the next match file.
//!
//! A gap cannot tell of them, since a gap lies inside the ticks of the file that has it.

use std::collections::VecDeque;

use tickreel_recorder::{Mark, Recorder, Stats};

use super::coverage::Coverage;
use crate::{Trouble, event::Reporter, status::Lost};

/// The words by which a host's mark of a loss is told from a game's mark of the same kind. Demos store them, so they must
/// not change.
pub(crate) const LOSS_PHRASE: &str = "are in no match file";
/// How many losses can wait for a match file to be marked in. Beyond that, the oldest is only in the events and the log.
const NOTES_MAX: usize = 64;

/// What has been lost since the host started.
#[derive(Default)]
pub(super) struct Losses {
    ticks: u64,
    /// The counters of the recordings that have ended.
    earlier_records: u64,
    earlier_files: u64,
    notes: VecDeque<Note>,
}

/// A loss that no match file on the disk is known to tell of yet.
struct Note {
    text: String,
    /// The tick of the current recording that has its mark.
    marked_on: Option<u64>,
}

impl Losses {
    pub fn count(&mut self, ticks: u64) {
        self.ticks = self.ticks.saturating_add(ticks);
    }

    pub fn recording_ended(&mut self, stats: &Stats) {
        self.earlier_records += stats.records_lost();
        self.earlier_files += stats.failed_files();
        self.mark_again();
    }

    /// Reports what a recording has lost since its last report.
    pub fn tell(&mut self, coverage: &mut Coverage, reporter: &Reporter) {
        let Some(loss) = coverage.take_loss() else { return };
        let text = format!(
            "{} tick(s) from {} to {} {LOSS_PHRASE} (recording {}){}",
            loss.ticks,
            loss.span.start(),
            loss.span.end(),
            coverage.recording,
            if loss.is_uncertain { "; a sync failed, so some of them may have survived" } else { "" }
        );
        reporter.alarm(Trouble::Loss, &text);
        if self.notes.len() == NOTES_MAX {
            self.notes.pop_front();
        }
        self.notes.push_back(Note { text, marked_on: None });
    }

    /// Marks the losses in the match file that is open, and forgets those whose marks have reached the disk.
    pub fn mark(&mut self, recorder: &mut Recorder, coverage: &Coverage) {
        self.notes.retain(|note| note.marked_on.is_none_or(|tick| coverage.is_awaited(tick)));
        for note in self.notes.iter_mut().filter(|note| note.marked_on.is_none()) {
            recorder.mark(&Mark::new("loss", &note.text));
            note.marked_on = recorder.tick();
        }
    }

    /// The marks that are not known to be on the disk may never get there, so they are to be made again.
    pub fn mark_again(&mut self) {
        for note in &mut self.notes {
            note.marked_on = None;
        }
    }

    /// All that has been lost, given the counters of the current recording.
    pub fn total(&self, stats: &Stats) -> Lost {
        Lost {
            records: self.earlier_records + stats.records_lost(),
            files: self.earlier_files + stats.failed_files(),
            ticks: self.ticks,
        }
    }
}
