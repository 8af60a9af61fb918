//! The keeper's background work: it does the game's jobs, enters closed demos in the ledger, and prunes the folder.

use std::{
    mem,
    ops::ControlFlow,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use super::{Findings, Job, Keeper, offences::Filing};
use crate::{
    Attribution, Deletion, Error, Folder, HoldChange, HostEvent, Listing, SavedClip, StoredDemo, Trouble,
    event::Reporter,
    folder::{FolderStorage, SETTLE_POLL, Sweeper, Swept},
    names::{self, Subfolder},
    runtime::Runtime,
    status::{Budget, Pulse},
    units::size,
};

/// How often it looks at the folder unasked, for demos that come of age and for what other programs write.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct Worker {
    jobs: Jobs,
    nudges: Receiver<()>,
    sweeper: Sweeper,
    storage: FolderStorage,
    pulse: Pulse,
    findings: Arc<Mutex<Findings>>,
    runtime: Arc<dyn Runtime>,
    /// What the system's clock said when the host started.
    started: SystemTime,
    has_checked_last_run: bool,
    has_warned_of_holds: bool,
}

/// Does the jobs. It is apart from the sweeper, so that it can work between a sweep's batches.
struct Jobs {
    queue: Receiver<Job>,
    folder: Folder,
    reporter: Reporter,
    /// Whether the next sweep is to end in a probe.
    wants_probe: bool,
    /// The flushes to answer after the next sweep.
    flushes: Vec<Sender<()>>,
}

impl Worker {
    pub(super) fn new(
        keeper: &Keeper,
        folder: &Folder,
        queue: Receiver<Job>,
        nudges: Receiver<()>,
        sweeper: Sweeper,
        reporter: &Reporter,
        runtime: Arc<dyn Runtime>,
    ) -> Self {
        let (folder, reporter) = (folder.clone(), reporter.clone());
        Self {
            jobs: Jobs { queue, folder, reporter, wants_probe: false, flushes: Vec::new() },
            nudges,
            sweeper,
            storage: keeper.storage.clone(),
            pulse: keeper.pulse.clone(),
            findings: keeper.findings.clone(),
            runtime,
            started: SystemTime::now(),
            has_checked_last_run: false,
            has_warned_of_holds: false,
        }
    }

    /// Does the jobs that are queued, and sweeps. Returns how long the next turn can wait if no work comes, or `None`
    /// if the host is gone.
    pub fn turn(&mut self) -> Option<Duration> {
        if !mem::replace(&mut self.has_checked_last_run, true) {
            self.check_last_run();
        }
        let _ = self.nudges.try_recv();
        self.jobs.work_through().continue_value()?;
        let flushes = mem::take(&mut self.jobs.flushes);
        let rest = self.sweep();
        for done in flushes {
            let _ = done.send(());
        }
        // A probe or a flush that came during the sweep needs a sweep of its own.
        Some(if self.jobs.wants_probe || !self.jobs.flushes.is_empty() { Duration::ZERO } else { rest })
    }

    /// Warns of what the server's last run has left behind.
    fn check_last_run(&self) {
        let Jobs { folder, reporter, .. } = &self.jobs;
        if folder.lacks_key() == Ok(true) {
            let warning = "a ledger in this server's folder is signed, and it has no key_file now: no key vouches for \
                           its lines, and the signed demos that it deletes will count as vanished";
            reporter.alarm(Trouble::Folder, warning);
        }
        for clip in folder.interrupted_evidence() {
            let message = format_args!(
                "the server stopped while it was saving {}, so that ban has no evidence and no case; the clip is held, and \
                 \"tickreel case open\" can make evidence of the match",
                clip.display()
            );
            reporter.alarm(Trouble::Loss, message);
        }
    }

    /// Waits for up to `timeout` until there is a job or a nudge, and says whether there is.
    pub fn wait_for_work(&self, timeout: Duration) -> bool {
        let mut select = Select::new();
        select.recv(&self.jobs.queue);
        select.recv(&self.nudges);
        select.ready_timeout(timeout).is_ok()
    }

    /// Prunes the folder, doing jobs meanwhile if that takes long. Returns how long the next sweep can wait.
    fn sweep(&mut self) -> Duration {
        let (folder, reporter) = (self.jobs.folder.clone(), self.jobs.reporter.clone());
        let wants_probe = mem::take(&mut self.jobs.wants_probe);
        let now = steady_now(self.started, self.runtime.now(), SystemTime::now());
        // Deleting may be what makes room for the ledger's lines, so each is tried before and after.
        let _ = folder.prepare().and_then(|()| folder.log_closed_demos());
        let swept = self.sweeper.sweep(now, || self.jobs.work_through());
        // A folder that cannot be written is reported now, and not only once a player has joined.
        let noted = folder.prepare().and(self.sweeper.append_deferred()).and(folder.log_closed_demos());
        self.tell_heartbeat(&swept, &noted);
        let swept = swept.map_err(|error| reporter.trouble(Trouble::Folder, error)).ok();
        let no_room = swept.as_ref().and_then(|swept| self.report(swept));
        if let count @ 1.. = self.sweeper.unstored_lines() {
            let risk = "if the server stops now, those demos will count as vanished";
            reporter.trouble(Trouble::Folder, format_args!("there is no room to note {count} deletion(s); {risk}"));
        }
        // A full disk is told once, by the pause, and the lines are made up for later.
        if let Some(error) = noted.err().filter(|_| no_room.is_none()) {
            reporter.trouble(Trouble::Folder, error);
        }
        let is_settling = swept.as_ref().is_some_and(|swept| swept.is_settling);
        let listing = swept.map(|swept| Arc::new(swept.listing));
        let probe = wants_probe.then(|| {
            let lack = listing.as_ref().and_then(|listing| lack_of_room(listing, folder.target_free_bytes()));
            lack.is_none() && self.storage.probe().is_ok()
        });
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        findings.no_room = no_room;
        findings.probe = probe.or(findings.probe);
        let old = mem::replace(&mut findings.listing, listing);
        // A large listing is freed outside the lock.
        drop((findings, old));
        if is_settling { SETTLE_POLL } else { SWEEP_INTERVAL }
    }

    /// Passes a sweep's outcome on to the status file. `noted` is the outcome of writing the ledger.
    fn tell_heartbeat(&self, swept: &Result<Swept, Error>, noted: &Result<(), Error>) {
        let listing = swept.as_ref().ok().map(|swept| &swept.listing);
        let budget = listing.map(|listing| Budget {
            budget_bytes: listing.budget_bytes(),
            used_bytes: listing.used_bytes(),
            held_bytes: listing.held_bytes(),
        });
        let sweep_error = swept.as_ref().map_or_else(Some, |swept| swept.deletions.iter().find_map(Deletion::error));
        let error = sweep_error.or(noted.as_ref().err());
        self.pulse.swept(budget, listing.and_then(Listing::hold_warning), error.map(Error::to_string));
    }

    /// Logs and reports what a sweep did. Returns why matches cannot be written, if they cannot.
    fn report(&mut self, swept: &Swept) -> Option<String> {
        let Swept { deletions, stopped_at, is_settling, listing } = swept;
        let reporter = &self.jobs.reporter;
        for deletion in deletions.iter().chain(stopped_at.iter().filter(|_| !is_settling)) {
            let (path, reason) = (deletion.demo().path(), deletion.reason().name());
            match deletion.error() {
                Some(error) => reporter.trouble(Trouble::Folder, error),
                None => tracing::info!(target: "tickreel", "{} is deleted ({reason})", path.display()),
            }
        }
        if let Some(kept) = swept.passed_over() {
            let message = format!(
                "newer demos than {} are deleted to make room: it has another hard link, as in a backup, so deleting it \
                 frees nothing",
                kept.path().display()
            );
            reporter.trouble(Trouble::Folder, message);
        }
        let warning = listing.hold_warning();
        let had_warned = mem::replace(&mut self.has_warned_of_holds, warning.is_some());
        if let Some(warning) = warning.filter(|_| !had_warned) {
            reporter.alarm(Trouble::Holds, warning);
        }
        let lack = lack_of_room(listing, self.jobs.folder.floor_bytes())?;
        let cause = match stopped_at.as_ref().and_then(Deletion::error) {
            Some(obstacle) => format!("{lack}, and {obstacle}"),
            None => lack,
        };
        // Someone has been told that it is saved.
        let is_new_clip = |demo: &&StoredDemo| {
            demo.path().starts_with(Subfolder::Clips.name())
                && demo.modified().elapsed().is_ok_and(|age| age < SWEEP_INTERVAL)
        };
        for clip in deletions.iter().filter(|it| it.error().is_none()).map(Deletion::demo).filter(is_new_clip) {
            let path = clip.path();
            reporter.trouble(Trouble::Loss, format_args!("the new clip {} is deleted again: {cause}", path.display()));
        }
        Some(cause)
    }
}

impl Jobs {
    /// Does the jobs that are queued. Breaks if the host is gone.
    fn work_through(&mut self) -> ControlFlow<()> {
        loop {
            match self.queue.try_recv() {
                Ok(job) => self.work_on(job),
                Err(TryRecvError::Empty) => return ControlFlow::Continue(()),
                Err(TryRecvError::Disconnected) => return ControlFlow::Break(()),
            }
        }
    }

    fn work_on(&mut self, job: Job) {
        match job {
            Job::Probe => self.wants_probe = true,
            Job::Flush(done) => self.flushes.push(done),
            Job::Close(file) => drop(file),
            Job::File(clip, evidence) => {
                if let Some(filing) = self.filing(&clip) {
                    filing.with_clip(*evidence);
                }
            }
            Job::FindInMatch(clip, failed) => {
                if let Some(Err(error)) = self.filing(&clip).map(|filing| filing.with_match()) {
                    let _ = failed.send(error);
                }
            }
            Job::EnterFailure(clip) => {
                if let Some(filing) = self.filing(&clip) {
                    filing.without_evidence();
                }
            }
            Job::Hold(name, demo, attribution) => {
                let held = self.folder.hold_matches_by(&name, &[demo], &attribution);
                self.answer(held.map(|change| HostEvent::Held { name, demos: change.logged() }));
            }
            Job::HoldParts { name, parts, match_files, attribution, done } => {
                let held = self.hold_parts(&name, parts, &match_files, &attribution).map_err(|error| {
                    let message = format_args!("the match cannot be held as \"{name}\" yet: {error}");
                    self.reporter.trouble(Trouble::Folder, message);
                });
                let _ = done.send(held.ok());
            }
            Job::Release(name, attribution) => {
                let released = self.folder.release_by(&name, &attribution).map(HoldChange::logged);
                self.answer(released.map(|_| HostEvent::Released { name }));
            }
        }
    }

    /// A person asked, so a failure is told however many came before.
    fn answer(&self, result: Result<HostEvent, Error>) {
        result.map_or_else(|error| self.reporter.alarm(Trouble::Folder, error), |event| self.reporter.tell(event));
    }

    fn hold_parts(
        &self,
        name: &str,
        mut parts: Vec<PathBuf>,
        match_files: &[PathBuf],
        attribution: &Attribution,
    ) -> Result<Vec<PathBuf>, Error> {
        // A part from before an offence may have been pruned before it.
        parts.retain(|part| !matches!(part.try_exists(), Ok(false)));
        if !match_files.is_empty() {
            let stems: Vec<_> = match_files.iter().filter_map(|part| part.file_stem()?.to_str()).collect();
            let is_part = |demo: &&StoredDemo| names::parse(demo.name()).is_some_and(|name| stems.contains(&name.stem));
            parts.extend(
                self.folder.list()?.demos().iter().filter(is_part).map(|demo| self.folder.path().join(demo.path())),
            );
            parts.sort();
            parts.dedup();
        }
        if !parts.is_empty() {
            let demos = self.folder.hold_by(name, &parts, attribution)?.logged();
            self.reporter.tell(HostEvent::Held { name: name.into(), demos });
        }
        Ok(parts)
    }

    fn filing<'a>(&'a self, clip: &'a SavedClip) -> Option<Filing<'a>> {
        Filing::new(&self.folder, &self.reporter, clip)
    }
}

/// Why matches cannot be written, with all deleted that may be.
fn lack_of_room(listing: &Listing, free_bytes_min: u64) -> Option<String> {
    if listing.is_all_held() {
        return Some(format!("holds and ledgers take the whole budget of {}", size(listing.budget_bytes())));
    }
    let free = listing.free_bytes().filter(|free| *free < free_bytes_min)?;
    Some(format!("the disk is full, with {} free where min_free_mib asks for {}", size(free), size(free_bytes_min)))
}

/// The time by which demos age. It never runs ahead of the time that has really passed, so a clock that jumps forward
/// while the server runs does not make every demo too old.
fn steady_now(start: SystemTime, passed: Duration, clock: SystemTime) -> SystemTime {
    start.checked_add(passed).map_or(clock, |steady| steady.min(clock))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_jump_makes_no_demo_older() {
        let (start, hour, year) = (SystemTime::now(), Duration::from_secs(3600), Duration::from_secs(365 * 86_400));
        assert_eq!(steady_now(start, hour, start + year), start + hour);
        assert_eq!(steady_now(start, hour, start - year), start - year);
    }
}
