//! Reads a folder's status files, and tells how old each is even if its writer's clock differs from this machine's.

use std::{
    collections::HashMap,
    mem,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde::de::DeserializeOwned;

use super::{
    BEAT, FROZEN_AFTER, FolderSpace, FolderStatus, Problem,
    file::{Found, Writer, is_in_use},
    folders::{DEPTH_MAX, Place, Places, server_file},
    push,
    record::{Record, ServerRecord},
    server, unix_ms,
};
use crate::Error;

/// A writer that is alive changes its file within this time.
const SECOND_LOOK: Duration = BEAT.saturating_add(Duration::from_secs(1));
const POLL: Duration = Duration::from_millis(250);

/// Reads a folder's status again and again.
///
/// A record's date is by its writer's clock, which on a shared folder may be wrong. So the watch remembers when it saw
/// each file change, and believes the date only as far as it agrees with that.
#[derive(Debug)]
pub struct StatusWatch {
    dir: PathBuf,
    sightings: HashMap<PathBuf, Sighting>,
    /// Whether the last look had to trust a date that a wrong clock would explain.
    has_doubts: bool,
}

/// What has been seen of one file.
#[derive(Clone, Copy, Debug)]
struct Sighting {
    /// The run's start and the beat, which together tell records apart.
    record: (u64, u64),
    first_seen: Instant,
    last_seen: Instant,
    /// When the file was last seen with another record.
    written_after: Option<Instant>,
}

/// A status file as one look has found it.
pub(super) struct Report<T> {
    pub path: PathBuf,
    pub found: Found<T>,
    /// How long ago the record was written.
    pub age: Duration,
}

impl<T> Report<T> {
    /// How long ago a time in the record was. Only differences of the writer's clock are used.
    pub fn age_of(&self, unix_ms: u64) -> Duration {
        let written = self.found.record.as_ref().map_or(unix_ms, |record| record.written_unix_ms);
        self.age.saturating_add(Duration::from_millis(written.saturating_sub(unix_ms)))
    }
}

impl StatusWatch {
    /// A watch on a host's folder, or on a folder above several. Nothing is read yet.
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.into(), sightings: HashMap::new(), has_doubts: false }
    }

    /// As [`look`](Self::look), but if a running server's file has an old date or one in the future, this watches whether
    /// it changes. That takes up to 3 seconds for an old date, and up to 10 for one in the future.
    pub fn look_until_sure(&mut self) -> Result<FolderStatus, Error> {
        let start = Instant::now();
        loop {
            let status = self.look(SystemTime::now())?;
            if !self.has_doubts || start.elapsed() > FROZEN_AFTER {
                return Ok(status);
            }
            thread::sleep(POLL);
        }
    }

    /// Reads the files once. It fails only if the folder cannot be listed.
    pub fn look(&mut self, now: SystemTime) -> Result<FolderStatus, Error> {
        let places = Places::under(&self.dir, &[])?;
        let mut look = Look { now, earlier: mem::take(&mut self.sightings), watch: self };
        look.watch.has_doubts = false;
        let mut status = FolderStatus::default();
        let mut obstacles = places.obstacles;
        for place in &places.hosts {
            obstacles.extend(look.at_host(place, &mut status).err().map(|error| (place.clone(), error.to_string())));
        }
        let is_any_running = status.servers.iter().any(|server| server.state.is_running());
        for place in &places.all {
            match place.push_files() {
                Ok(paths) => {
                    for path in paths {
                        push::judge(place, &look.at_file(path), is_any_running, &mut status);
                    }
                }
                Err(error) => obstacles.push((place.clone(), error.to_string())),
            }
        }
        for (place, message) in obstacles {
            status.problems.push(Problem::new(None, "unknown", place.name(), &message));
        }
        if status.servers.is_empty() && status.problems.is_empty() {
            let message = format!("no host has run in {} or within {DEPTH_MAX} levels under it", self.dir.display());
            status.problems.push(Problem::new(None, "unknown", "empty", &message));
        }
        status.is_well = status.problems.is_empty();
        Ok(status)
    }
}

/// One pass over the files.
struct Look<'a> {
    watch: &'a mut StatusWatch,
    earlier: HashMap<PathBuf, Sighting>,
    now: SystemTime,
}

impl Look<'_> {
    fn at_host(&mut self, place: &Place, status: &mut FolderStatus) -> Result<(), Error> {
        let free_bytes = place.free_bytes();
        let mut has_reports = false;
        let mut budgets = Vec::new();
        for (name, traces) in place.servers()? {
            let path = server_file(&place.path, &name);
            let report = is_in_use(&path).then(|| self.at_file::<ServerRecord>(path));
            if let Some(Report { found: Found { record: Ok(record), .. }, age, .. }) = &report {
                budgets.extend(record.body.budget.map(|budget| (*age, budget)));
            }
            has_reports |= report.is_some();
            server::judge(place, &name, traces, report.as_ref(), free_bytes, status);
        }
        // A ledger without a status file is nothing to worry about beside a server that reports: `prune` writes one, and
        // a renamed server leaves one. But if there is nothing else, there are no grounds for calling the folder well.
        if !has_reports {
            let folder = place.path.display();
            let message = format!(
                "no server in {folder} has a status file, so none is known to be well: none has started since a restore, \
                 or it may not write there, or it is of an earlier release"
            );
            status.problems.push(Problem::new(None, "unknown", place.name(), &message));
        }
        let budget = budgets.into_iter().min_by_key(|(age, _)| *age).map(|(_, budget)| budget);
        status.folders.push(FolderSpace { folder: place.name().into(), budget, free_bytes });
        Ok(())
    }

    fn at_file<T: DeserializeOwned>(&mut self, path: PathBuf) -> Report<T> {
        let now_ms = unix_ms(self.now);
        let dated_age = |record: &Record<T>| Duration::from_millis(now_ms.saturating_sub(record.written_unix_ms));
        let found = Found::at(&path, |record| !record.ended);
        let Ok(record) = &found.record else { return Report { path, found, age: Duration::ZERO } };

        let (id, instant) = ((record.started_unix_ms, record.beat), Instant::now());
        let sighting = match self.earlier.get(&path) {
            Some(earlier) if earlier.record == id => Sighting { last_seen: instant, ..*earlier },
            earlier => Sighting {
                record: id,
                first_seen: instant,
                last_seen: instant,
                written_after: earlier.map(|earlier| earlier.last_seen),
            },
        };
        let at_least = instant - sighting.first_seen;
        let at_most = sighting.written_after.map_or(Duration::MAX, |time| instant - time);
        let age = dated_age(record).max(at_least).min(at_most);

        let is_in_future = record.written_unix_ms > now_ms.saturating_add(super::millis(BEAT));
        let is_doubtful =
            if age >= FROZEN_AFTER { at_least < SECOND_LOOK } else { is_in_future && at_most > FROZEN_AFTER };
        self.watch.has_doubts |= is_doubtful && found.writer == Writer::Alive && !record.ended;
        self.watch.sightings.insert(path.clone(), sighting);
        Report { path, found, age }
    }
}
