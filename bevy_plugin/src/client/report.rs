//! Saving the ring as a report, and telling the game how that went.

use std::{
    io,
    path::PathBuf,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use tickreel_recorder::{Clip, Evidence, Pending, Recorder};

use super::{ClientRecordPlugin, folder};
use crate::record::EXIT_WAIT;

/// How long after its post-roll a report waits for the screenshot of its mark.
const SHOT_WAIT: Duration = Duration::from_secs(5);
/// For how long after a report's first mark further marks can join it. A held-down button then makes few files.
const JOIN_TIME: Duration = Duration::from_secs(30);

/// Marks this moment, takes a screenshot, and saves the client's recording: `commands.trigger(ReportBug::new("stuck"))`.
///
/// A [`BugReportSaved`] or a [`BugReportFailed`] follows for each file. A mark during the post-roll of another goes into
/// the same file.
#[derive(Event, Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportBug {
    /// The mark's label, such as what the player says is wrong. It is cut to 1,024 bytes.
    pub note: String,
}

impl ReportBug {
    /// A report with this note.
    pub fn new(note: impl Into<String>) -> Self {
        Self { note: note.into() }
    }
}

/// A bug report is sealed and on the disk. This is logged as well.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct BugReportSaved {
    /// The file.
    pub path: PathBuf,
}

/// A bug report could not be saved, or not all of it. This is logged as well.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct BugReportFailed {
    /// What went wrong.
    pub reason: String,
    /// Whether the folder has reached its cap or the user's disk quota, so that the player must remove some reports.
    pub is_folder_full: bool,
}

type Outcome = Result<BugReportSaved, BugReportFailed>;

/// The reports that are being saved.
#[derive(Default)]
pub(super) struct Reports {
    /// The report that still takes records.
    open: Option<Open>,
    files: Vec<(PathBuf, Pending<Evidence>)>,
    failures: Vec<String>,
    /// How many reports have been started.
    count: u64,
}

struct Open {
    file: Pending<Evidence>,
    first_mark: Duration,
    post_roll_end: Duration,
}

impl Reports {
    pub fn is_saving(&self) -> bool {
        !self.files.is_empty()
    }

    /// Makes sure that a report holds this frame and its post-roll. The file is begun at once, so that a crash during the
    /// post-roll leaves a report that is only unfinished.
    pub fn keep(&mut self, recorder: &mut Recorder, settings: &ClientRecordPlugin, now: Duration) {
        let post_roll_end = now.saturating_add(settings.post_roll);
        if let Some(open) = &mut self.open
            && open.file.result().is_none()
            && now.saturating_sub(open.first_mark) < JOIN_TIME
        {
            open.post_roll_end = post_roll_end;
            return;
        }
        self.count += 1;
        let path = folder::report_path(&settings.folder, recorder.header().recording_id(), self.count);
        // The clip is given its greatest length, and `tend` ends it sooner.
        let clip = Clip::last(settings.ring_time).and_next(settings.post_roll.saturating_add(JOIN_TIME + SHOT_WAIT));
        match recorder.save_clip(&path, clip) {
            Ok(file) => {
                self.files.push((path, file.clone()));
                self.open = Some(Open { file, first_mark: now, post_roll_end });
                // Hand the mark to the file now, since the next frame may be the one that hangs or crashes.
                recorder.flush();
            }
            Err(error) => self.fail(error.to_string()),
        }
    }

    /// Ends the open report once its post-roll is over. Returns whether it ends with this frame.
    pub fn tend(&mut self, recorder: &mut Recorder, now: Duration, is_shot_coming: bool) -> bool {
        let wait = if is_shot_coming { SHOT_WAIT } else { Duration::ZERO };
        let is_over = self.open.take_if(|open| now >= open.post_roll_end.saturating_add(wait)).is_some();
        if is_over {
            recorder.end_clips();
        }
        is_over
    }

    pub fn forget_open(&mut self) {
        self.open = None;
    }

    pub fn fail(&mut self, reason: String) {
        self.failures.push(reason);
    }

    /// Waits for the files of a ring that has ended, and gives up on those that a hung disk holds.
    pub fn wait(&mut self) {
        let start = Instant::now();
        let is_late =
            |(_, file): &mut (_, Pending<_>)| file.wait_timeout(EXIT_WAIT.saturating_sub(start.elapsed())).is_none();
        for (path, _) in self.files.extract_if(.., is_late) {
            self.failures.push(format!("{} was not sealed within {EXIT_WAIT:?}", path.display()));
        }
    }

    /// Takes and logs how the reports have ended since the last call.
    pub fn take_outcomes(&mut self) -> Vec<Outcome> {
        let failed = |reason| Err(BugReportFailed { reason, is_folder_full: false });
        let mut outcomes: Vec<Outcome> = self.failures.drain(..).map(failed).collect();
        self.files.retain(|(path, file)| {
            let Some(result) = file.result() else { return true };
            outcomes.push(match result {
                Ok(_) => Ok(BugReportSaved { path: path.clone() }),
                Err(error) => Err(BugReportFailed {
                    reason: error.to_string(),
                    is_folder_full: error.io_kind() == Some(io::ErrorKind::QuotaExceeded),
                }),
            });
            false
        });
        for outcome in &outcomes {
            match outcome {
                Ok(saved) => info!("the bug report is saved as {:?}", saved.path),
                Err(failed) => error!("the bug report is not saved: {}", failed.reason),
            }
        }
        outcomes
    }
}
