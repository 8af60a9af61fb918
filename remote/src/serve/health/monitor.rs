//! Reads the served folder's status for all who ask: at most twice a second, and on one thread at a time.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tickreel_host::status::{self, FolderStatus, StatusWatch};
use tokio::{sync::watch, time::timeout};

use super::{Reading, Scope, public::Censor};
use crate::{
    layout,
    serve::{library::Library, lock},
};

/// A reading is given out for this long. It counts towards the 15 seconds within which a frozen host shows.
const FRESH_TIME: Duration = Duration::from_millis(500);
/// How long a look may take before the disk counts as hung. It is over the 3 seconds for which a look watches a status
/// file with an old date, and under the 10 that Prometheus waits.
const LOOK_TIME: Duration = Duration::from_secs(5);

/// How many entries of a folder are tried for an archive. A folder of loose demos can have very many.
const REGIONS_MAX: usize = 64;

/// Whether servers record into a folder or under it.
pub(in crate::serve) fn has_hosts(folder: &Path) -> bool {
    // In what `push` wrote, these have a folder for each demo or ledger, and no host is among them.
    status::has_hosts(
        folder,
        &["matches", "clips", "evidence", "cases", layout::LEDGERS, layout::INDEX, layout::JOURNALS],
    )
}

pub struct Monitor(Arc<Shared>);

struct Shared {
    library: Arc<Library>,
    /// The folder and the watch on it; `None` for a bucket. Only the look that is under way locks this.
    folder: Option<(PathBuf, Mutex<StatusWatch>)>,
    was_archive: AtomicBool,
    censor: Mutex<Censor>,
    state: watch::Sender<State>,
}

#[derive(Clone)]
enum State {
    Unread,
    /// A look began at this time.
    Looking(Instant),
    Read(Instant, Arc<Reading>),
}

impl Monitor {
    /// `folder` is `None` for a bucket.
    pub fn new(library: Arc<Library>, folder: Option<&Path>) -> Self {
        Self(Arc::new(Shared {
            folder: folder.map(|folder| (folder.into(), Mutex::new(StatusWatch::new(folder)))),
            was_archive: false.into(),
            censor: Mutex::new(Censor::new(library.delay)),
            state: watch::Sender::new(State::Unread),
            library,
        }))
    }

    pub(in crate::serve) async fn reading(&self) -> Arc<Reading> {
        let shared = &self.0;
        let Some((folder, _)) = &shared.folder else {
            let status = match shared.library.check_no_outage_since(Instant::now()) {
                Ok(()) => FolderStatus::without_servers(),
                Err(_) => FolderStatus::unreadable("the bucket cannot be listed"),
            };
            return shared.reading(Scope::Archive, status);
        };
        let mut states = shared.state.subscribe();
        let must_look = shared.state.send_if_modified(|state| {
            let is_due = match state {
                State::Unread => true,
                State::Looking(_) => false,
                State::Read(time, _) => time.elapsed() >= FRESH_TIME,
            };
            if is_due {
                *state = State::Looking(Instant::now());
            }
            is_due
        });
        if must_look {
            let shared = shared.clone();
            tokio::task::spawn_blocking(move || shared.look());
        }
        loop {
            let state = states.borrow_and_update().clone();
            let began = match state {
                State::Read(_, reading) => return reading,
                State::Looking(began) => began,
                State::Unread => Instant::now(),
            };
            // Once a look has hung, later requests are answered at once, and start no further one.
            if timeout(LOOK_TIME.saturating_sub(began.elapsed()), states.changed()).await.is_err() {
                let message = format!("{} has not answered for {} s", folder.display(), began.elapsed().as_secs());
                return shared.reading(Scope::Servers, FolderStatus::unreadable(&message));
            }
        }
    }
}

impl Shared {
    /// This blocks on the disk.
    fn look(&self) {
        let Some((folder, watch)) = &self.folder else { return };
        let reading = if self.is_archive(folder) && !has_hosts(folder) {
            self.reading(Scope::Archive, FolderStatus::without_servers())
        } else {
            let status = lock(watch).look_until_sure();
            self.reading(Scope::Servers, status.unwrap_or_else(|error| FolderStatus::unreadable(&error.to_string())))
        };
        self.state.send_replace(State::Read(Instant::now(), reading));
    }

    /// Whether `push` writes to the folder, or to one of those in it, such as a region's.
    fn is_archive(&self, folder: &Path) -> bool {
        let inner = folder.read_dir().into_iter().flatten().flatten().take(REGIONS_MAX).map(|entry| entry.path());
        let is_archive = std::iter::once(folder.into()).chain(inner).any(|folder| self.has_released_index(&folder));
        self.was_archive.store(is_archive, Relaxed);
        is_archive
    }

    /// An index shows one delay after the first upload, which tells that a match has ended.
    fn has_released_index(&self, folder: &Path) -> bool {
        let is_released = || {
            let made = folder.join(layout::INDEX).metadata().and_then(|index| index.modified());
            made.is_ok_and(|made| made.elapsed().unwrap_or_default() >= self.library.delay)
        };
        let has_index = layout::INDEX_FOLDERS.iter().any(|index| folder.join(index).is_dir());
        // The index's date changes once more, with the first sealed demo.
        has_index && (self.was_archive.load(Relaxed) || is_released())
    }

    fn reading(&self, scope: Scope, status: FolderStatus) -> Arc<Reading> {
        let public = lock(&self.censor).view(status.problems(), Instant::now());
        Arc::new(Reading { scope, status, public })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn while_a_look_hangs_requests_are_answered_and_no_second_look_starts() {
        let folder = tempfile::tempdir().unwrap();
        let library = Library::new(folder.path().to_path_buf(), Duration::ZERO, false);
        let monitor = Monitor::new(Arc::new(library), Some(folder.path()));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let began = Instant::now().checked_sub(LOOK_TIME).unwrap_or_else(Instant::now);
        monitor.0.state.send_replace(State::Looking(began));

        let reading = runtime.block_on(monitor.reading());
        assert!(reading.status.problems()[0].message().contains("has not answered") && !reading.public.is_well());
        assert!(matches!(*monitor.0.state.borrow(), State::Looking(time) if time == began));

        monitor.0.look();
        assert!(runtime.block_on(monitor.reading()).status.problems()[0].message().contains("no host has run"));
    }
}
