//! What is being saved, what the user has chosen, and how the last attempt ended.

use std::{
    collections::BTreeSet,
    ops::RangeInclusive,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_tickreel::player::Audience;

use super::{ffmpeg::Ffmpeg, private::Private};
use crate::job::Job;

/// How long an exiting app waits for cancelled work to stop ffmpeg and to delete its unfinished file.
const CLEAN_UP_TIME_MAX: Duration = Duration::from_secs(3);

/// The frame rates that the sheet offers.
pub(crate) const FRAME_RATES: [u32; 2] = [30, 60];

#[derive(Resource)]
pub(crate) struct Saving {
    /// The audiences that the user has chosen to leave in a clip. The choice ends with the sheet.
    pub kept: BTreeSet<Audience>,
    pub fps: u32,
    /// The loop's ticks, and the scan for what they hold that is not public.
    pub private: Option<(RangeInclusive<u64>, Question<Private>)>,
    pub ffmpeg: Option<Question<Result<Ffmpeg, String>>>,
    pub task: Option<Task>,
    pub outcome: Option<Outcome>,
}

impl Default for Saving {
    fn default() -> Self {
        Self { kept: default(), fps: FRAME_RATES[0], private: None, ffmpeg: None, task: None, outcome: None }
    }
}

/// Something that is being found out in the background.
pub(crate) struct Question<T> {
    job: Option<Job<T>>,
    pub answer: Option<T>,
}

impl<T> Question<T> {
    pub fn new(job: Job<T>) -> Self {
        Self { job: Some(job), answer: None }
    }

    pub fn poll(&mut self) {
        if let Some(answer) = Job::poll(&mut self.job) {
            self.answer = Some(answer);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Clip,
    Video,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Clip => "clip",
            Self::Video => "video",
        }
    }
}

/// A file that has been saved.
#[derive(Clone, PartialEq)]
pub(crate) struct Saved {
    pub path: PathBuf,
    /// Sentences on what it holds.
    pub facts: Vec<String>,
    /// Sentences that the user should read before sharing it.
    pub cautions: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Outcome {
    Saved(Kind, Saved),
    Cancelled(Kind),
    Failed(Kind, String),
}

impl Outcome {
    /// One sentence. It may hold raw text.
    pub fn headline(&self) -> String {
        match self {
            Self::Saved(kind, saved) => format!("Saved the {} as {}", kind.noun(), saved.path.display()),
            Self::Cancelled(kind) => format!("Cancelled. No {} was saved.", kind.noun()),
            Self::Failed(kind, cause) => format!("No {} was saved: {cause}", kind.noun()),
        }
    }
}

/// The background work that writes a file. Its one result is the file, or why there is none.
pub(crate) struct Task {
    pub kind: Kind,
    job: Option<Job<Result<Saved, String>>>,
    /// Set once the work has been told to stop: the outcome to report, unless the file is finished anyway.
    stopped: Option<Outcome>,
}

impl Task {
    pub fn new(kind: Kind, job: Job<Result<Saved, String>>) -> Self {
        Self { kind, job: Some(job), stopped: None }
    }

    /// Tells the work to stop. It still has to delete what it has written.
    pub fn stop(&mut self, outcome: Outcome) {
        self.stopped.get_or_insert(outcome);
        if let Some(job) = &self.job {
            job.cancel();
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stopped.is_some()
    }

    /// The outcome, once the work has ended.
    pub fn poll(&mut self) -> Option<Outcome> {
        Some(match Job::poll(&mut self.job) {
            Some(Ok(saved)) => Outcome::Saved(self.kind, saved),
            Some(Err(cause)) => self.stopped.clone().unwrap_or(Outcome::Failed(self.kind, cause)),
            None if self.job.is_some() => return None,
            None => self.stopped.clone().unwrap_or(Outcome::Failed(self.kind, "the work broke off".into())),
        })
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.stop(Outcome::Cancelled(self.kind));
        let start = Instant::now();
        while self.job.is_some() && start.elapsed() < CLEAN_UP_TIME_MAX {
            Job::poll(&mut self.job);
            thread::sleep(Duration::from_millis(1));
        }
    }
}
