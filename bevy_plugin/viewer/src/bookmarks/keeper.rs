//! The thread that saves one demo's bookmarks, and notices what other viewers and editors do to their file.
//!
//! It is not a `Job`, since dropping a job cancels its work, and a note must be saved also when the viewer closes.

use std::{
    io,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use bevy::log::error;
use bevy_tickreel::player::printable;

use super::{
    form::{Bookmark, Change},
    store::Store,
};
use crate::session::name_of;

/// How often the file is read again, and a save that has failed is tried again.
const POLL: Duration = Duration::from_secs(1);
/// How long a closing viewer waits for a disk that hangs.
const EXIT_WAIT: Duration = Duration::from_secs(10);

pub const NOT_A_FILE: &str =
    "This demo was not opened from a file, and bookmarks are kept beside one. Save it and open that file to add some.";

/// A demo's bookmarks, and whether they can be changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// With the changes that are not saved yet. Sorted by tick.
    pub bookmarks: Vec<Bookmark>,
    pub file_name: String,
    /// Why nothing can be saved, as a sentence.
    pub obstacle: Option<String>,
    /// Whether the obstacle is a file that cannot be read, so that its bookmarks are not shown.
    pub is_unreadable: bool,
    /// Why changes that the user has made are not on disk, as a sentence.
    pub unsaved: Option<String>,
    pub is_full: bool,
    /// Whether a host's retention can delete the demo.
    pub is_hosted: bool,
}

enum Request {
    Change(Change),
    TryFolder,
}

pub struct Keeper {
    requests: Option<Sender<Request>>,
    /// The newest status, and how many changes it takes in.
    latest: Arc<Mutex<Option<(Status, u64)>>>,
    thread: JoinHandle<()>,
    changes_sent: u64,
    is_saved: bool,
    /// Whether the last status had changes that could not be saved.
    pub has_failed: bool,
}

impl Keeper {
    pub fn start(store: Store) -> io::Result<Self> {
        let (requests, inbox) = mpsc::channel();
        let latest = Arc::new(Mutex::new(None));
        let shared = latest.clone();
        let publish =
            move |status, changes| *shared.lock().unwrap_or_else(PoisonError::into_inner) = Some((status, changes));
        let thread =
            thread::Builder::new().name("tickreel-notes".into()).spawn(move || run(&store, &inbox, publish))?;
        Ok(Self { requests: Some(requests), latest, thread, changes_sent: 0, is_saved: true, has_failed: false })
    }

    pub fn save(&mut self, change: Change) {
        self.changes_sent += 1;
        self.is_saved = false;
        self.send(Request::Change(change));
    }

    /// Finds out whether a bookmark could be saved. Only watching a demo never writes to its folder.
    pub fn try_folder(&self) {
        self.send(Request::TryFolder);
    }

    fn send(&self, request: Request) {
        if let Some(requests) = &self.requests {
            let _ = requests.send(request);
        }
    }

    /// The status, if there is a new one that takes in every change.
    pub fn poll(&mut self) -> Option<Status> {
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (status, _) = latest.filter(|(_, changes)| *changes == self.changes_sent)?;
        self.is_saved = status.unsaved.is_none();
        Some(status)
    }

    /// Whether every change is known to be on disk, so that dropping this does not wait.
    pub fn is_saved(&self) -> bool {
        self.is_saved
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.requests = None;
        let start = Instant::now();
        while !self.is_saved && !self.thread.is_finished() {
            if start.elapsed() > EXIT_WAIT {
                return error!("the disk does not answer, so the last bookmarks may not be saved");
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn run(store: &Store, inbox: &Receiver<Request>, publish: impl Fn(Status, u64)) {
    // A game may give a demo in memory any name. This is asked only once, since retention may delete an open demo.
    let store = store.demo.is_file().then_some(store);
    let (mut waiting, mut changes_taken, mut folder_trouble) = (Vec::new(), 0, None);
    let is_hosted = store.is_some_and(Store::is_hosted);
    loop {
        let unsaved = save(store, &waiting).err();
        if unsaved.is_none() {
            waiting.clear();
        }
        let mut status = Status { unsaved, is_hosted, ..read(store) };
        status.obstacle = status.obstacle.or_else(|| folder_trouble.clone());
        waiting.iter().for_each(|change| change.apply(&mut status.bookmarks));
        publish(status, changes_taken);

        let first = match inbox.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return save_or_log(store, &waiting),
            received => received.ok(),
        };
        for request in first.into_iter().chain(inbox.try_iter()) {
            match request {
                Request::Change(change) => {
                    waiting.push(change);
                    changes_taken += 1;
                }
                Request::TryFolder => folder_trouble = store.and_then(|store| store.try_folder().err()),
            }
        }
    }
}

fn save(store: Option<&Store>, changes: &[Change]) -> Result<(), String> {
    if changes.is_empty() { Ok(()) } else { store.ok_or(NOT_A_FILE)?.save(changes) }
}

fn read(store: Option<&Store>) -> Status {
    let Some(store) = store else { return Status { obstacle: Some(NOT_A_FILE.into()), ..Status::default() } };
    match store.read() {
        Ok(stored) => Status {
            file_name: name_of(&stored.path),
            obstacle: store.check_permissions(&stored).err(),
            is_full: !stored.file.has_room(),
            bookmarks: stored.file.bookmarks,
            ..Status::default()
        },
        Err(cause) => Status { obstacle: Some(cause), is_unreadable: true, ..Status::default() },
    }
}

/// The last try, as the viewer exits. The log is then the only place left for the notes.
fn save_or_log(store: Option<&Store>, changes: &[Change]) {
    if let Err(cause) = save(store, changes) {
        let name = store.map_or("a demo".into(), |store| name_of(&store.demo));
        error!("the bookmarks of {} are not saved: {}", printable(&name), printable(&cause));
        for change in changes {
            if let Change::Add(Bookmark { tick, note, .. }) | Change::Edit(Bookmark { tick, .. }, note) = change {
                error!("not saved: tick {tick}: {}", printable(note));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tickreel_suite::wait_until;

    use super::*;

    #[test]
    fn a_change_that_cannot_be_saved_is_kept_and_is_saved_at_the_latest_on_exit() {
        let folder = tempfile::tempdir().unwrap();
        let [demo, file] = ["a.reel", "a.reel.bookmarks"].map(|name| folder.path().join(name));
        fs::write(&demo, "").and_then(|()| fs::write(&file, "{")).unwrap();
        let mut keeper = Keeper::start(Store { demo, recording_id: "a".repeat(32) }).unwrap();
        keeper.save(Change::Add(Bookmark::new(7, "first")));
        wait_until("the save has failed", || {
            keeper.poll().is_some_and(|it| it.unsaved.is_some() && it.bookmarks.len() == 1)
        });
        assert!(!keeper.is_saved());

        fs::remove_file(&file).unwrap();
        keeper.save(Change::Add(Bookmark::new(8, "second")));
        drop(keeper);
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.contains("first") && text.contains("second"), "{text}");
    }
}
