//! The recorder's [`Storage`] on IndexedDB. Each append is one piece of the demo, in a transaction of its own.
//!
//! An append takes its bytes and answers `WouldBlock` until they are committed, so the recorder's counters and
//! errors tell exactly what is stored. Only a page that is being closed cannot wait. There, appends count as done at once
//! and go into one transaction, since a browser may drop those that wait behind another. Every transaction repeats the
//! pieces that are not confirmed yet, so whichever fail, no piece is stored without all those before it.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io::{self, ErrorKind::WouldBlock},
    path::Path,
    rc::Rc,
};

use js_sys::Uint8Array;
use tickreel_recorder::{Storage, StorageFile};
use wasm_bindgen_futures::spawn_local;

use super::{
    database::{Database, Entry, result},
    driver,
    lock::WriterLock,
};

/// How many pieces a page that is being closed may append without waiting: a clip of a minute, and as much to spare.
const UNCONFIRMED_MAX: usize = 128;

thread_local! {
    /// The open files by their ids. They are kept here because a `StorageFile` is `Send`, and JavaScript's objects are not.
    static FILES: RefCell<BTreeMap<String, Rc<OpenFile>>> = const { RefCell::new(BTreeMap::new()) };
}

/// Begins a transaction for each file that has taken bytes since the last call. Call it after running the pumps.
pub(super) fn send_appended() {
    for file in FILES.with_borrow(|files| files.values().cloned().collect::<Vec<_>>()) {
        file.send();
    }
}

pub(super) struct IndexedDb;

impl Storage for IndexedDb {
    /// Only begins to connect. A name that is in use fails the first append, which stores the name with the header.
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let entry = Entry::new()?;
        let id = entry.id.clone();
        let file = Rc::new(OpenFile { name: path.to_string_lossy().into_owned(), entry, state: RefCell::default() });
        FILES.with_borrow_mut(|files| files.insert(id.clone(), file.clone()));
        spawn_local(file.connect());
        Ok(Box::new(Handle(id)))
    }
}

/// The id of an open file.
struct Handle(String);

impl Handle {
    fn file(&self) -> io::Result<Rc<OpenFile>> {
        let file = FILES.with_borrow(|files| files.get(&self.0).cloned());
        file.ok_or_else(|| io::Error::other("the file was opened on another thread"))
    }
}

impl StorageFile for Handle {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        // An empty piece would have the key of the one before it.
        if bytes.is_empty() { Ok(()) } else { self.file()?.append(bytes) }
    }

    fn sync(&mut self) -> io::Result<()> {
        let file = self.file()?;
        let mut state = file.state.borrow_mut();
        state.take_failure()?;
        if state.unconfirmed.is_empty() { Ok(()) } else { Err(WouldBlock.into()) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        FILES.with_borrow_mut(|files| files.remove(&self.0));
    }
}

struct OpenFile {
    name: String,
    entry: Entry,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// `None` until it is connected.
    database: Option<Rc<Database>>,
    lock: Option<WriterLock>,
    /// The offset at which the last piece ends.
    size: u64,
    /// The offset at which the last piece that is in a transaction ends.
    sent_bytes: u64,
    /// The pieces that are not known to be stored, each with the offset at which it ends.
    unconfirmed: Vec<(u64, Uint8Array)>,
    /// Whether the demo's name and header are stored.
    exists: bool,
    /// Whether the bytes of the append that is being retried have been taken.
    is_append_taken: bool,
    failure: Option<io::Error>,
}

impl State {
    /// The recorder makes no further call after an error.
    fn take_failure(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl OpenFile {
    async fn connect(self: Rc<Self>) {
        match Database::open().await {
            Ok(database) => {
                let lock = WriterLock::take(&self.entry).await;
                let mut state = self.state.borrow_mut();
                state.database = Some(Rc::new(database));
                state.lock = lock;
            }
            Err(error) => self.state.borrow_mut().failure = Some(error),
        }
        drop(self);
        driver::run();
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.state.borrow_mut();
        state.take_failure()?;
        if !state.is_append_taken {
            if state.unconfirmed.len() >= UNCONFIRMED_MAX {
                return Err(WouldBlock.into());
            }
            let end = state.size + bytes.len() as u64;
            state.unconfirmed.push((end, bytes.into()));
            state.size = end;
            state.is_append_taken = true;
        }
        if !(state.unconfirmed.is_empty() || (state.exists && driver::is_page_leaving())) {
            return Err(WouldBlock.into());
        }
        state.is_append_taken = false;
        Ok(())
    }

    /// If a piece is new, begins a transaction with all unconfirmed pieces, and notes its outcome when that comes.
    fn send(self: &Rc<Self>) {
        let mut state = self.state.borrow_mut();
        let Some(database) = state.database.clone().filter(|_| state.sent_bytes < state.size) else { return };
        let end = state.size;
        state.sent_bytes = end;
        let (name, entry) = (self.name.as_str().into(), self.entry.clone());
        let (pieces, exists) = (state.unconfirmed.clone(), state.exists);
        let written = database.write(move |stores| {
            if !exists {
                // Unlike `put`, this fails the transaction if any tab has taken the name.
                stores.demos.add_with_key(&entry.to_js(), &name)?;
            }
            for (end, bytes) in &pieces {
                stores.pieces.put_with_key(bytes, &entry.key(*end as f64))?;
            }
            let stored_entry = stores.demos.get(&name)?;
            // The first transaction commits by itself, so that it fails with the error of `add`.
            if exists {
                stores.commit()?;
            }
            Ok(stored_entry)
        });
        let file = self.clone();
        spawn_local(async move {
            let outcome = match written.await {
                Ok(stored_entry) if Entry::from_js(&result(&stored_entry)).as_ref() == Some(&file.entry) => Ok(()),
                Ok(_) => Err(file.remove_orphans(&database).await),
                Err(error) => Err(error),
            };
            file.confirm(end, outcome);
            drop(file);
            driver::run();
        });
    }

    fn confirm(&self, end: u64, outcome: io::Result<()>) {
        let mut state = self.state.borrow_mut();
        match outcome {
            Ok(()) => {
                state.exists = true;
                state.unconfirmed.retain(|(piece_end, _)| *piece_end > end);
            }
            Err(error) => _ = state.failure.get_or_insert(error),
        }
    }

    /// Removes the pieces that were written after another tab deleted the demo, which only a page without locks can do.
    async fn remove_orphans(&self, database: &Database) -> io::Error {
        let removed = database.write(|stores| stores.pieces.delete(&self.entry.all_keys()?.into())).await;
        removed.err().unwrap_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the demo has been deleted"))
    }
}
