//! Deleting demos at a person's request, such as one for erasure.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    thread,
    time::Instant,
};

use super::{BATCH_GAP, BATCH_TIME, Folder, remove, sync_folder};
use crate::{
    Error, ErrorKind,
    ledger::{Details, Entry, Event, MANUAL},
    names::Subfolder,
};

/// JSON can double a text that has no control characters. With these limits, the line still fits in a ledger.
const BY_BYTES_MAX: usize = 128;
const NOTE_BYTES_MAX: usize = 1024;

type Demo = (Subfolder, String);

impl Folder {
    /// Deletes demos with their evidence files, and gives their paths in the folder. The server's ledger gets a line for
    /// each that says who deleted it and why, under the line's hash and signature.
    ///
    /// A demo is named by its path or its file name. If one is not in the folder, is held or is being written, none is
    /// deleted. Only the named files are deleted; see [`delete_matches`](Self::delete_matches) for a match in parts.
    ///
    /// `by` takes up to 128 bytes and `reason` up to 1,024, each on one line. A ledger is never edited, so keep what is to
    /// be erased out of both. If a ledger in the folder is signed, the config must have a key.
    ///
    /// ```no_run
    /// use tickreel_host::{Config, Folder};
    ///
    /// let folder = Folder::new(&Config::load()?);
    /// folder.delete(&["2026-03-01_214000Z_main_dm-box_3fa2c1d07b-1.reel"], "moderator-3", "erasure request 81")?;
    /// # Ok::<(), tickreel_host::Error>(())
    /// ```
    pub fn delete(&self, demos: &[impl AsRef<Path>], by: &str, reason: &str) -> Result<Vec<PathBuf>, Error> {
        self.delete_found(self.find_all(demos)?, by, reason)
    }

    /// As [`delete`](Self::delete), for every part of each demo's match that is in the folder, earlier ones too.
    pub fn delete_matches(&self, demos: &[impl AsRef<Path>], by: &str, reason: &str) -> Result<Vec<PathBuf>, Error> {
        self.delete_found(self.find_matches(demos)?, by, reason)
    }

    fn delete_found(&self, mut demos: Vec<Demo>, by: &str, reason: &str) -> Result<Vec<PathBuf>, Error> {
        let details = details(by, reason)?;
        self.require_key()?;
        let mut seen = HashSet::new();
        demos.retain(|(_, name)| seen.insert(name.clone()));

        let mut deleted = Vec::new();
        match self.delete_in_batches(&demos, &details, &mut deleted) {
            Ok(()) => Ok(deleted),
            Err(error) if deleted.is_empty() => Err(error),
            Err(error) => {
                let message = format!("the first {} of {} demos were deleted: {error}", deleted.len(), demos.len());
                Err(Error::new(error.kind(), message).with_path(error.path().unwrap_or(&self.root)).with_source(error))
            }
        }
    }

    /// Each line is synced, so thousands of deletions under one lock would keep it for longer than servers wait.
    fn delete_in_batches(&self, demos: &[Demo], details: &Details, deleted: &mut Vec<PathBuf>) -> Result<(), Error> {
        let mut queue = demos.iter().peekable();
        let mut is_first_batch = true;
        while queue.peek().is_some() {
            let lock = self.lock()?;
            let holds = self.holds_by_demo()?;
            if is_first_batch {
                demos.iter().try_for_each(|demo| self.refuse_if_in_use(demo, &holds))?;
            }
            let start = Instant::now();
            while let Some(demo) = queue.next_if(|_| start.elapsed() < BATCH_TIME) {
                // A hold may have been made between two batches.
                self.refuse_if_in_use(demo, &holds)?;
                self.delete_one(demo, details, deleted)?;
            }
            drop(lock);
            is_first_batch = false;
            thread::sleep(BATCH_GAP);
        }
        Ok(())
    }

    fn refuse_if_in_use(&self, (subfolder, name): &Demo, holds: &HashMap<String, Vec<String>>) -> Result<(), Error> {
        let cause = match holds.get(name) {
            Some(holds) => format!("it is held by \"{}\"", holds.join("\", \"")),
            None if self.is_live(name) => "a server is still writing it".into(),
            None => return Ok(()),
        };
        let path = self.subfolder(*subfolder).join(name);
        Err(Error::new(ErrorKind::InUse, format!("{}: cannot delete it: {cause}", path.display())).with_path(&path))
    }

    /// The caller must have the folder's lock.
    fn delete_one(&self, (subfolder, name): &Demo, details: &Details, deleted: &mut Vec<PathBuf>) -> Result<(), Error> {
        let folder = self.subfolder(*subfolder);
        let path = folder.join(name);
        let bytes = path.metadata().map_err(Error::io("delete it", &path))?.len();
        let entry = Entry {
            reason: Some(MANUAL.into()),
            details: details.clone(),
            ..Entry::new(Event::Deleted, *subfolder, name, bytes)
        };
        self.ledger().append_if(&entry, || remove(&path)).map_err(|failure| failure.error)?;
        deleted.push(entry.file.into());
        self.remove_companions(*subfolder, name)?;
        // Otherwise a power cut could bring back a demo that someone has been told is erased.
        sync_folder(&folder).map_err(Error::io("sync it", &folder))
    }
}

/// What a deletion's line says about who made it and why.
pub(super) fn details(by: &str, reason: &str) -> Result<Details, Error> {
    Ok(Details {
        content_hash: None,
        by: Some(ledger_text("the name of who deletes", by, BY_BYTES_MAX)?),
        note: Some(ledger_text("the reason", reason, NOTE_BYTES_MAX)?),
    })
}

/// Trims a person's text for a ledger's line, or says why it cannot go into one.
fn ledger_text(what: &str, text: &str, bytes_max: usize) -> Result<String, Error> {
    let text = text.trim();
    let cause = if text.is_empty() {
        "is empty".into()
    } else if text.len() > bytes_max {
        format!("has {} bytes, and the ledger takes up to {bytes_max}", text.len())
    } else if text.contains(char::is_control) {
        "has a line break or another control character".into()
    } else {
        return Ok(text.into());
    };
    Err(Error::new(ErrorKind::Invalid, format!("{what} {cause}")))
}
