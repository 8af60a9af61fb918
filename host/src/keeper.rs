//! The thread that does all of a host's work on its folder, so that the game's thread never touches a disk.

use std::{
    fs::{self, File},
    io::{self, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, select};
use tickreel_recorder::{Evidence, Storage, Threads};

use crate::{
    Deletion, Error, ErrorKind, Folder, HostEvent, Listing, SavedClip, StoredDemo, Trouble,
    event::Reporter,
    folder::{FolderStorage, SETTLE_POLL, Sweeper, Swept, SystemDisks, sync_folder},
    names::{self, Subfolder},
    units::size,
};

/// How often it looks at the folder unasked, for demos that come of age and for what other programs write.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
const JOBS_MAX: usize = 2048;

pub(crate) enum Job {
    /// Writes an offence's evidence beside its clip, and gives the clip its result.
    File(SavedClip, Box<Evidence>),
    Hold(String, PathBuf),
    /// Holds the parts of a match that there are so far, or only the last.
    HoldMatch {
        name: String,
        first_part: PathBuf,
        last_only: bool,
    },
    Release(String),
    /// Finds out whether a match file could be written.
    Probe,
    /// Answers once all that was asked before is done.
    Flush(Sender<()>),
}

/// What it found when it last looked.
#[derive(Default)]
pub(crate) struct Findings {
    pub listing: Option<Arc<Listing>>,
    /// Why matches must stop, until the game's thread takes it.
    pub no_room: Option<String>,
    /// Whether the last probe found room, until the game's thread takes it.
    pub probe: Option<bool>,
}

/// The game's end. The thread ends when it is dropped.
pub(crate) struct Keeper {
    pub storage: FolderStorage,
    jobs: Sender<Job>,
    nudge: Sender<()>,
    findings: Arc<Mutex<Findings>>,
}

impl Keeper {
    pub fn start(
        folder: &Folder,
        storage: Box<dyn Storage>,
        reporter: &Reporter,
        threads: &Threads,
    ) -> io::Result<Self> {
        let (jobs, nudges) = (bounded(JOBS_MAX), bounded(1));
        let on_close = nudges.0.clone();
        let storage = FolderStorage::new(folder.clone(), storage, move || _ = on_close.try_send(()));
        let findings = Arc::<Mutex<Findings>>::default();
        let work = Work {
            folder: folder.clone(),
            storage: storage.clone(),
            reporter: reporter.clone(),
            findings: findings.clone(),
            started: (SystemTime::now(), Instant::now()),
            wants_probe: false,
            waiting: Vec::new(),
            has_warned: false,
        };
        threads.spawn("tickreel-keep", move || work.run(&jobs.1, &nudges.1))?;
        Ok(Self { storage, jobs: jobs.0, nudge: nudges.0, findings })
    }

    /// False if the thread is stuck, with its queue full.
    pub fn ask(&self, job: Job) -> bool {
        self.jobs.try_send(job).is_ok()
    }

    /// Has it look at the folder soon.
    pub fn nudge(&self) {
        let _ = self.nudge.try_send(());
    }

    /// Waits until it has done what was asked and looked at the folder, and says whether it has.
    pub fn flush(&self, deadline: Instant) -> bool {
        let (done, answer) = bounded(1);
        self.jobs.send_deadline(Job::Flush(done), deadline).is_ok() && answer.recv_deadline(deadline).is_ok()
    }

    pub fn findings<R>(&self, look: impl FnOnce(&mut Findings) -> R) -> R {
        look(&mut self.findings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

struct Work {
    folder: Folder,
    storage: FolderStorage,
    reporter: Reporter,
    findings: Arc<Mutex<Findings>>,
    started: (SystemTime, Instant),
    /// Whether the next sweep is to end in a probe.
    wants_probe: bool,
    /// The flushes to answer after the next sweep.
    waiting: Vec<Sender<()>>,
    has_warned: bool,
}

impl Work {
    fn run(mut self, jobs: &Receiver<Job>, nudges: &Receiver<()>) {
        if self.folder.has_lost_key() {
            let warning =
                "this server's ledger is signed, and it has no key_file now: from here on no key vouches for it";
            self.reporter.alarm(Trouble::Folder, warning);
        }
        let mut sweeper = Sweeper::new(&self.folder, SystemDisks);
        loop {
            let waiting = std::mem::take(&mut self.waiting);
            let interval = self.sweep(&mut sweeper, jobs);
            waiting.into_iter().for_each(|done| _ = done.send(()));
            // A probe or a flush that came during the sweep needs a sweep of its own.
            let is_due = self.wants_probe || !self.waiting.is_empty();
            select! {
                recv(jobs) -> job => if let Ok(job) = job {
                    self.work_on(job);
                },
                recv(nudges) -> _ => {},
                default(if is_due { Duration::ZERO } else { interval }) => {},
            }
            if self.work_through(jobs).is_break() {
                return;
            }
        }
    }

    /// Does the jobs that are queued. Breaks if the host is gone.
    fn work_through(&mut self, jobs: &Receiver<Job>) -> ControlFlow<()> {
        loop {
            match jobs.try_recv() {
                Ok(job) => self.work_on(job),
                Err(TryRecvError::Empty) => return ControlFlow::Continue(()),
                Err(TryRecvError::Disconnected) => return ControlFlow::Break(()),
            }
        }
    }

    fn work_on(&mut self, job: Job) {
        match job {
            Job::Probe => self.wants_probe = true,
            Job::Flush(done) => self.waiting.push(done),
            Job::File(clip, evidence) => self.file(clip, *evidence),
            Job::Hold(name, demo) => self.answer(self.hold(name, &[demo])),
            Job::HoldMatch { name, first_part, last_only } => match self.hold_match(name, &first_part, last_only) {
                // Nobody asked for this one, and a wave of bans on a full disk would repeat it.
                Err(error) if last_only => self.reporter.trouble(Trouble::Folder, error),
                result => self.answer(result),
            },
            Job::Release(name) => self.answer(self.folder.release(&name).map(|_| HostEvent::Released { name })),
        }
    }

    /// A person asked, so a failure is told however many came before.
    fn answer(&self, result: Result<HostEvent, Error>) {
        result.map_or_else(|error| self.reporter.alarm(Trouble::Folder, error), |event| self.reporter.tell(event));
    }

    fn hold(&self, name: String, demos: &[PathBuf]) -> Result<HostEvent, Error> {
        self.folder.hold(&name, demos).map(|demos| HostEvent::Held { name, demos })
    }

    fn hold_match(&self, name: String, first_part: &Path, last_only: bool) -> Result<HostEvent, Error> {
        let stem = first_part.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let listing = self.folder.list()?;
        let parts =
            listing.demos().iter().filter(|demo| names::parse(demo.name()).is_some_and(|name| name.stem == stem));
        let parts: Vec<_> = parts
            .rev()
            .take(if last_only { 1 } else { usize::MAX })
            .map(|demo| self.folder.path().join(demo.path()))
            .collect();
        if parts.is_empty() {
            let message = format!("no part of the match is on the disk to hold as \"{name}\"");
            return Err(Error::new(ErrorKind::NotFound, message).with_path(first_part));
        }
        self.hold(name, &parts)
    }

    fn file(&self, clip: SavedClip, evidence: Evidence) {
        let path = evidence.path().unwrap_or(Path::new("")).with_extension("json");
        let written = write_new(&path, &format!("{}\n", evidence.to_json())).map_err(Error::io("write it", &path));
        // The clip is safe and the game gets its evidence, with or without this copy.
        let path = written.map_err(|error| self.reporter.trouble(Trouble::Folder, error)).ok().map(|()| path);
        if clip.resolve(Ok(evidence), path) {
            self.reporter.tell(HostEvent::Clip(clip));
        }
    }

    /// Prunes the folder, doing jobs meanwhile if that takes long. Returns how long the next sweep can wait.
    fn sweep(&mut self, sweeper: &mut Sweeper, jobs: &Receiver<Job>) -> Duration {
        let wants_probe = std::mem::take(&mut self.wants_probe);
        let now = steady_now(self.started.0, self.started.1.elapsed(), SystemTime::now());
        // Deleting may be what makes room for the ledger's lines, so each is tried before and after.
        let _ = self.folder.prepare().and_then(|()| self.folder.log_closed_demos());
        let swept = sweeper.sweep(now, || self.work_through(jobs));
        let noted = sweeper.append_deferred().and(self.folder.log_closed_demos());
        let (deletions, stopped_at, is_settling, listing) = match swept {
            Ok(Swept { deletions, stopped_at, is_settling, listing }) => {
                (deletions, stopped_at, is_settling, Some(listing))
            }
            Err(error) => {
                self.reporter.trouble(Trouble::Folder, error);
                (Vec::new(), None, false, None)
            }
        };
        for deletion in deletions.iter().chain(stopped_at.iter().filter(|_| !is_settling)) {
            let (path, reason) = (deletion.demo().path(), deletion.reason().name());
            match deletion.error() {
                Some(error) => self.reporter.trouble(Trouble::Folder, error),
                None => tracing::info!(target: "tickreel", "{} is deleted ({reason})", path.display()),
            }
        }
        if let count @ 1.. = sweeper.unstored_lines() {
            let risk = "if the server stops now, those demos will count as vanished";
            self.reporter
                .trouble(Trouble::Folder, format_args!("there is no room to note {count} deletion(s); {risk}"));
        }
        let warning = listing.as_ref().map(Listing::hold_warning);
        if let Some(warning) =
            warning.filter(|now| std::mem::replace(&mut self.has_warned, now.is_some()) != now.is_some())
        {
            warning.into_iter().for_each(|warning| self.reporter.alarm(Trouble::Holds, warning));
        }
        let lack = |least: u64| listing.as_ref().and_then(|listing| lack_of_room(listing, least));
        let no_room = lack(self.folder.floor_bytes()).map(|lack| match stopped_at.as_ref().and_then(Deletion::error) {
            Some(obstacle) => format!("{lack}, and {obstacle}"),
            None => lack,
        });
        if let Some(cause) = &no_room {
            // Someone has been told that it is saved.
            let is_new_clip = |demo: &&StoredDemo| {
                demo.path().starts_with(Subfolder::Clips.name())
                    && demo.modified().elapsed().is_ok_and(|age| age < SWEEP_INTERVAL)
            };
            for clip in deletions.iter().filter(|it| it.error().is_none()).map(Deletion::demo).filter(is_new_clip) {
                self.reporter.trouble(
                    Trouble::Loss,
                    format_args!("the new clip {} is deleted again: {cause}", clip.path().display()),
                );
            }
        }
        // A full disk is told once, by the pause, and the lines are made up for later.
        if let Some(error) = noted.err().filter(|_| no_room.is_none()) {
            self.reporter.trouble(Trouble::Folder, error);
        }
        let probe =
            wants_probe.then(|| lack(self.folder.target_free_bytes()).is_none() && self.storage.probe().is_ok());
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        (findings.no_room, findings.probe) = (no_room, probe.or(findings.probe));
        let old = std::mem::replace(&mut findings.listing, listing.map(Arc::new));
        // A large listing is freed outside the lock.
        drop((findings, old));
        if is_settling { SETTLE_POLL } else { SWEEP_INTERVAL }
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

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    let written = file.write_all(text.as_bytes()).and_then(|()| tickreel_files::sync_file(&file));
    written.inspect_err(|_| _ = fs::remove_file(path))?;
    path.parent().map_or(Ok(()), sync_folder)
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
