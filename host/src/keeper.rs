//! The keeper does all of a host's work on its folder in the background, so that the game's thread never touches a disk.
//! This is the game's end of it.

mod offences;
mod worker;

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use crossbeam_channel::{Sender, TrySendError, bounded};
use tickreel_recorder::{Evidence, Storage, StorageFile};

pub(crate) use self::worker::Worker;
use crate::{
    Attribution, Error, Folder, Listing, SavedClip,
    event::Reporter,
    folder::{FolderStorage, Sweeper},
    runtime::Runtime,
    status::Pulse,
};

/// Two for each clip that can be under way: its evidence file, or its hold on the match and the closing of that part.
const JOBS_MAX: usize = 2048;

pub(crate) enum Job {
    /// Writes an offence's evidence beside its clip, enters its case, and gives the clip its result.
    File(SavedClip, Box<Evidence>),
    /// Does the same with the match's files in place of a clip, or answers why that is not possible.
    FindInMatch(SavedClip, Sender<Error>),
    /// Enters the case of an offence that got no evidence.
    EnterFailure(SavedClip),
    /// Holds every part of a demo's match, for a person who asked.
    Hold(String, PathBuf, Attribution),
    /// Holds those of the parts that still exist, and all parts so far of the match files with these first parts. It
    /// answers with what it has held, or with `None` if that failed.
    HoldParts {
        name: String,
        parts: Vec<PathBuf>,
        match_files: Vec<PathBuf>,
        attribution: Attribution,
        done: Sender<Option<Vec<PathBuf>>>,
    },
    Release(String, Attribution),
    /// Closes a part that was kept open for a ban.
    Close(Box<dyn StorageFile>),
    /// Finds out whether a match file could be written.
    Probe,
    /// Answers once all that was asked before is done.
    Flush(Sender<()>),
}

/// What the keeper found when it last looked.
#[derive(Default)]
pub(crate) struct Findings {
    pub listing: Option<Arc<Listing>>,
    /// Why matches must stop, until the game's thread takes it.
    pub no_room: Option<String>,
    /// Whether the last probe found room, until the game's thread takes it.
    pub probe: Option<bool>,
}

/// The [`Worker`] ends when this is dropped.
pub(crate) struct Keeper {
    pub storage: FolderStorage,
    pub pulse: Pulse,
    jobs: Sender<Job>,
    nudge: Sender<()>,
    findings: Arc<Mutex<Findings>>,
}

impl Keeper {
    pub fn start(
        folder: &Folder,
        storage: Box<dyn Storage>,
        sweeper: Sweeper,
        reporter: &Reporter,
        pulse: Pulse,
        runtime: &Arc<dyn Runtime>,
    ) -> io::Result<Self> {
        let (jobs, job_queue) = bounded(JOBS_MAX);
        let (nudge, nudges) = bounded(1);
        let on_close = nudge.clone();
        let storage = FolderStorage::new(folder.clone(), storage, move || _ = on_close.try_send(()));
        let keeper = Self { storage, pulse, jobs, nudge, findings: Arc::default() };
        runtime.start_keeper(Worker::new(&keeper, folder, job_queue, nudges, sweeper, reporter, runtime.clone()))?;
        Ok(keeper)
    }

    /// Queues a job. False if the keeper is stuck, with its queue full.
    pub fn ask(&self, job: Job) -> bool {
        self.jobs.try_send(job).is_ok()
    }

    /// Has the keeper close a file, or gives the file back if the keeper is stuck.
    pub fn close(&self, file: Box<dyn StorageFile>) -> Option<Box<dyn StorageFile>> {
        match self.jobs.try_send(Job::Close(file)).map_err(TrySendError::into_inner) {
            Err(Job::Close(file)) => Some(file),
            _ => None,
        }
    }

    /// Has the keeper look at the folder soon.
    pub fn nudge(&self) {
        let _ = self.nudge.try_send(());
    }

    /// Waits for up to `timeout` until the keeper has done what was asked and looked at the folder. Says whether it has.
    pub fn flush(&self, runtime: &dyn Runtime, timeout: Duration) -> bool {
        let (done, answer) = bounded(1);
        self.ask(Job::Flush(done)) && runtime.wait(&answer, timeout)
    }

    pub fn findings<R>(&self, look: impl FnOnce(&mut Findings) -> R) -> R {
        look(&mut self.findings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
