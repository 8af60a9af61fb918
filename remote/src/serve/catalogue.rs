//! The catalogue: what is known of each match, so that a search reads no demo. `docs/search.md` is its manual.
//!
//! | Module | Job |
//! |---|---|
//! | [`reading`], [`clock`] | read one file for its players, maps, chat and marks |
//! | [`entry`] | joins the files of a match |
//! | [`keeper`], [`family`], [`tools`] | follow the library, and decide what each viewer may find |
//! | [`database`], [`files`], [`index`] | store the files and the matches that have ended, in SQLite |
//! | [`filter`], [`when`], [`words`] | say whether a match is one that is wanted |
//! | [`terms`] | narrows down the matches that a filter has to be tried on |
//! | [`search`] | gives one page of results |
//! | [`recording`] | finds the demos of one recording |
//! | [`finder`] | lets `tickreel find` use the stored files |
//!
//! A match that a viewer will get more of is only in memory, as far as that viewer may see it. So the database holds
//! nothing for the public but matches that it may have in full.

mod clock;
mod database;
mod entry;
mod family;
mod files;
mod filter;
mod finder;
mod index;
mod keeper;
mod reading;
mod recording;
mod search;
mod terms;
mod tools;
mod when;
mod words;

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use tickreel_player::RecordingId;
use tickreel_review::Summary;
use tokio::{
    runtime::Runtime,
    sync::{Notify, Semaphore, watch},
    time::timeout,
};

pub use self::finder::{CataloguedFile, Finder};
use self::{database::Database, entry::Entry};
pub(super) use self::{
    filter::{Filter, Player},
    index::Alias,
    reading::Kind,
    search::{FoundLine, Hit, Release, Results},
    when::{Hours, When, parse_date, parse_time, parse_zone},
    words::Phrase,
};
use super::{blocking, feed::Viewer, library::Library, lock};
use crate::Error;

/// How long a request waits for the catalogue to catch up with the folder. A person waits for the page meanwhile.
const CATCH_UP_TIME: Duration = Duration::from_secs(3);
/// Listing a folder of this many files takes about a millisecond, which each request can afford.
const SMALL_FOLDER_FILES: usize = 200;
/// The most searches that run at once, so that they leave threads for serving demos.
const SEARCHES_MAX: usize = 4;

pub(super) struct Catalogue {
    library: Arc<Library>,
    contents: Mutex<Contents>,
    progress: watch::Sender<Progress>,
    /// How many requests have asked the keeper to catch up.
    requests: AtomicU64,
    wake_keeper: Notify,
    /// Set by a search that has met damage, for the keeper to start afresh.
    is_damaged: AtomicBool,
    searches: Arc<Semaphore>,
    /// Keeps a second server from using the same file.
    _lock: Option<File>,
}

/// One lock covers both, so that a search never sees a match on its way from one to the other.
struct Contents {
    database: Database,
    /// For each [`Viewer`], the matches that are not in the database for them, in the order of the list.
    unsettled: [Arc<[Arc<Entry>]>; 2],
}

/// How far the keeper has got.
#[derive(Clone, Copy, Default, PartialEq)]
struct Progress {
    /// Whether the rows of an earlier run have been checked against today's files, delay and desk. Until then no
    /// search may use them.
    is_checked: bool,
    /// The count of `requests` when the last finished round began.
    requests_served: u64,
    files: usize,
    /// For each [`Viewer`], whether files that they may see are waiting to be read.
    is_behind: [bool; 2],
    unreadable_matches: usize,
    has_failed: bool,
}

/// Why a page may lack matches.
#[derive(Clone, Copy)]
pub(super) struct Gaps {
    /// Files are waiting to be read.
    pub is_building: bool,
    /// The folder cannot be listed, or the catalogue cannot be written.
    pub has_failed: bool,
    /// How many matches have a file that cannot be read. Only staff are told.
    pub unreadable_matches: usize,
}

impl Catalogue {
    /// Opens the catalogue in `file`, or else in a temporary file that has no name.
    pub fn open(library: Arc<Library>, mut file: Option<&Path>) -> Result<Arc<Self>, Error> {
        let mut own_lock = None;
        if let Some(path) = file {
            let lock_file = database::lock_file(path)?;
            // Servers with different folders or delays would take each other's rows for their own.
            if let Err(TryLockError::WouldBlock) = lock_file.try_lock() {
                let path = path.display();
                tracing::warn!(target: "tickreel", "{path}: another server has this catalogue, so a temporary one is used");
                file = None;
            }
            own_lock = Some(lock_file);
        }
        Ok(Arc::new(Self {
            library,
            contents: Mutex::new(Contents { database: Database::open(file)?, unsettled: Default::default() }),
            progress: watch::Sender::default(),
            requests: AtomicU64::new(0),
            wake_keeper: Notify::new(),
            is_damaged: AtomicBool::new(false),
            searches: Semaphore::new(SEARCHES_MAX).into(),
            _lock: own_lock,
        }))
    }

    /// Starts following the library, on one of the runtime's blocking threads, until the server stops.
    pub fn keep_up(self: &Arc<Self>, runtime: &Runtime, stopping: watch::Receiver<bool>) {
        let (catalogue, progress) = (self.clone(), self.progress.clone());
        let keeper = runtime.spawn_blocking(move || keeper::run(catalogue, stopping));
        // If the keeper should panic, the pages must not pass for being up to date.
        runtime.spawn(async move {
            let _ = keeper.await;
            progress.send_modify(|progress| progress.has_failed = true);
        });
    }

    /// The page of matches that fit `filter` and come after the position `after` in the list.
    pub async fn search(
        self: &Arc<Self>,
        filter: Arc<Filter>,
        viewer: Viewer,
        after: Option<i64>,
    ) -> io::Result<(Results, Gaps)> {
        self.ask(viewer, move |catalogue| search::run(catalogue, &filter, viewer, after)).await
    }

    /// The names that a player has had, the latest first.
    pub async fn aliases(self: &Arc<Self>, id: String, viewer: Viewer) -> io::Result<Vec<Alias>> {
        let (aliases, _) =
            self.ask(viewer, move |catalogue| index::aliases(&lock(&catalogue.contents), &id, viewer)).await?;
        Ok(aliases)
    }

    /// For staff, up to `count` demos of a recording that `fit`, each with the name of its first file.
    pub async fn of_recording(
        self: &Arc<Self>,
        recording: RecordingId,
        fits: impl Fn(&Summary) -> bool + Clone + Send + 'static,
        count: usize,
    ) -> io::Result<(Vec<(String, Summary)>, Gaps)> {
        self.ask(Viewer::Staff, move |catalogue| recording::demos(catalogue, recording, &fits, count)).await
    }

    async fn ask<Answer: Default + Send + 'static>(
        self: &Arc<Self>,
        viewer: Viewer,
        question: impl Fn(&Self) -> rusqlite::Result<Answer> + Clone + Send + 'static,
    ) -> io::Result<(Answer, Gaps)> {
        let mut has_met_damage = false;
        loop {
            let progress = self.catch_up(has_met_damage).await;
            let gaps = Gaps {
                is_building: !progress.is_checked || progress.is_behind[viewer as usize],
                has_failed: progress.has_failed,
                unreadable_matches: if viewer == Viewer::Staff { progress.unreadable_matches } else { 0 },
            };
            match (progress.is_checked, progress.has_failed) {
                (true, _) => {}
                (false, false) => return Ok((Answer::default(), gaps)),
                (false, true) => return Err(io::Error::other("the catalogue is not available")),
            }
            let permit = self.searches.clone().acquire_owned().await;
            let (this, question) = (self.clone(), question.clone());
            // The thread holds the permit, since it runs on when a visitor disconnects and this future is dropped.
            let answer = blocking(move || {
                let _permit = permit;
                Ok(question(&this))
            });
            match answer.await? {
                Ok(answer) => return Ok((answer, gaps)),
                Err(error) if database::is_damage(&error) && !has_met_damage => {
                    self.is_damaged.store(true, SeqCst);
                    has_met_damage = true;
                }
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }

    /// In a small folder, waits until all that is there now has been read. A large one is left to the background.
    async fn catch_up(&self, is_round_needed: bool) -> Progress {
        let mut progress = self.progress.subscribe();
        let is_small = |now: &Progress| now.files <= SMALL_FOLDER_FILES;
        let known = *progress.borrow();
        if known.is_checked && !is_small(&known) && !is_round_needed {
            return known;
        }
        let request = self.requests.fetch_add(1, SeqCst) + 1;
        self.wake_keeper.notify_one();
        let is_done = |now: &Progress| {
            let is_reading = is_small(now) && now.is_behind[Viewer::Staff as usize];
            now.requests_served >= request && (now.has_failed || !is_reading)
        };
        let _ = timeout(CATCH_UP_TIME, progress.wait_for(is_done)).await;
        *progress.borrow()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_search_counts_against_the_limit_until_it_ends_even_if_its_visitor_has_left() {
        let library = Library::new(std::env::temp_dir(), Duration::ZERO, false);
        let catalogue = Catalogue::open(library.into(), None).unwrap();
        catalogue.progress.send_replace(Progress { is_checked: true, files: usize::MAX, ..Progress::default() });
        let (runtime, barrier) = (Runtime::new().unwrap(), Arc::new(Barrier::new(2)));
        let (asked, its_barrier) = (catalogue.clone(), barrier.clone());
        let question = move |_: &Catalogue| {
            its_barrier.wait();
            its_barrier.wait();
            Ok(())
        };
        let request = runtime.spawn(async move { asked.ask(Viewer::Public, question).await.is_ok() });
        barrier.wait();
        request.abort();
        assert!(runtime.block_on(request).is_err());
        let free = catalogue.searches.available_permits();
        barrier.wait();
        assert_eq!(free, SEARCHES_MAX - 1);
    }
}
