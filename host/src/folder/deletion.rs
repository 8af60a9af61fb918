//! Deletes one demo, and sees to it that the ledger gets its line.
//!
//! The line lets `verify` tell pruning from tampering, so it is written before the demo is deleted. On a full disk there
//! is no room for it. The line is then deferred: an empty file in the demo's subfolder, which needs no room, stands for
//! it until it is appended.

use std::{fs::File, thread, time::Instant};

use tickreel_files::lock_file_of;
use tickreel_format::{SecretKey, signing::Hasher};

use super::{BATCH_GAP, BATCH_TIME, DeletionReason, Disks, Folder, StoredDemo, WRITING, entries, remove, sync_folder};
use crate::{
    Error,
    ledger::{Entry, Event},
    names::{self, Subfolder},
};

const PREFIX: &str = ".deleted@";
/// How many deferred lines may be in memory alone. Past this, nothing more is deleted until they are stored.
const UNSTORED_LINES_MAX: usize = 10_000;

/// A deletion whose line is not in the ledger yet.
#[derive(Clone)]
pub(super) struct Deferred {
    subfolder: Subfolder,
    demo: String,
    bytes: u64,
    reason: DeletionReason,
}

impl Deferred {
    fn entry(&self) -> Entry {
        let entry = Entry::new(Event::Deleted, self.subfolder, &self.demo, self.bytes);
        Entry { reason: Some(self.reason.name().into()), ..entry }
    }

    /// The name ends in a tag that only the key's owner can make. Otherwise anyone who can write to the folder could
    /// remove a demo and have the server sign for that.
    fn file_name(&self, key: Option<&SecretKey>) -> String {
        let name = format!("{PREFIX}{}@{}@{}", self.demo, self.bytes, self.reason.name());
        let tag = Hasher::new("deferred")
            .part(key.map(SecretKey::to_file_text).unwrap_or_default().as_bytes())
            .part(self.subfolder.name().as_bytes())
            .part(name.as_bytes());
        format!("{name}@{}", &tag.finish().to_string()[..32])
    }

    /// `None` unless the file was made with this key.
    fn parse(subfolder: Subfolder, name: &str, key: Option<&SecretKey>) -> Option<Self> {
        let fields: Vec<_> = name.strip_prefix(PREFIX)?.split('@').collect();
        let [demo, bytes, reason, _tag] = fields[..] else { return None };
        names::parse(demo)?;
        let reason = DeletionReason::ALL.into_iter().find(|known| known.name() == reason)?;
        Some(Self { subfolder, demo: demo.into(), bytes: bytes.parse().ok()?, reason })
            .filter(|deferred| deferred.file_name(key) == name)
    }
}

impl Folder {
    /// Removes what a deleted demo leaves behind: its evidence file, its lock file and its marker.
    pub(super) fn remove_companions(&self, subfolder: Subfolder, demo: &str) -> Result<(), Error> {
        let path = self.subfolder(subfolder).join(demo);
        if subfolder == Subfolder::Evidence {
            remove(&path.with_extension("json"))?;
        }
        remove(&lock_file_of(&path))?;
        remove(&self.root.join(WRITING).join(demo))
    }
}

/// Deletes demos for one process, and remembers the deferred lines for which not even an empty file could be made.
pub(super) struct Deleter {
    pub folder: Folder,
    pub disks: Box<dyn Disks + Send>,
    pub unstored: Vec<Deferred>,
}

impl Deleter {
    /// Deletes a demo, and gives its disk's free bytes from just before and just after, if the system tells.
    ///
    /// The caller must have the folder's lock. Only if the disk has no inode for the lock's file may `is_locked` be
    /// false. The ledger is then left alone, and the freed inode is left for the lock.
    pub fn delete(
        &mut self,
        demo: &StoredDemo,
        reason: DeletionReason,
        is_locked: bool,
    ) -> Result<Option<(u64, u64)>, Error> {
        let (folder, path) = (&self.folder, self.folder.root.join(demo.path()));
        let line = Deferred { subfolder: demo.subfolder, demo: demo.name.clone(), bytes: demo.bytes, reason };
        let free_bytes = || self.disks.room(&folder.subfolder(demo.subfolder)).map(|room| room.free_bytes);
        let mut measured = None;
        let mut unlink = || {
            let before = free_bytes();
            remove(&path)?;
            measured = before.zip(free_bytes());
            Ok(())
        };
        if !is_locked {
            unlink()?;
            self.unstored.push(line);
        } else if let Err(failure) = self.disks.append_if(&folder.ledger(), &line.entry(), &mut unlink) {
            if !failure.is_full || self.unstored.len() >= UNSTORED_LINES_MAX {
                return Err(failure.error);
            }
            let is_stored = self.store(&line).is_ok();
            unlink()?;
            // The deletion may have freed the inode that the line or its file lacked.
            if !is_stored && self.append(&line).or_else(|_| self.store(&line)).is_err() {
                self.unstored.push(line);
            }
        }
        folder.remove_companions(demo.subfolder, &demo.name).map(|()| measured)
    }

    /// Appends the deferred lines, also those that an earlier process with the same key left.
    pub fn append_deferred(&mut self) -> Result<(), Error> {
        while let Some(line) = self.unstored.last() {
            let _lock = self.folder.lock()?;
            self.append(line).or_else(|_| self.store(line))?;
            self.unstored.pop();
        }
        let mut stored = self.stored()?.into_iter().peekable();
        while stored.peek().is_some() {
            let (lock, start) = (self.folder.lock()?, Instant::now());
            while let Some(line) = stored.next_if(|_| start.elapsed() < BATCH_TIME) {
                self.append_stored(&line)?;
            }
            drop(lock);
            thread::sleep(BATCH_GAP);
        }
        Ok(())
    }

    fn append_stored(&self, line: &Deferred) -> Result<(), Error> {
        let subfolder = self.folder.subfolder(line.subfolder);
        let file = subfolder.join(line.file_name(self.folder.config.secret_key()));
        // Another server may have appended the line since it was listed. The demo is still there if deleting it failed,
        // or the process was killed first.
        if file.exists() && !subfolder.join(&line.demo).exists() {
            self.append(line)?;
        }
        remove(&file)
    }

    fn append(&self, line: &Deferred) -> Result<(), Error> {
        self.disks.append_if(&self.folder.ledger(), &line.entry(), &mut || Ok(())).map_err(|failure| failure.error)
    }

    fn store(&self, line: &Deferred) -> Result<(), Error> {
        let subfolder = self.folder.subfolder(line.subfolder);
        let path = subfolder.join(line.file_name(self.folder.config.secret_key()));
        File::create(&path).and_then(|_| sync_folder(&subfolder)).map_err(Error::io("create it", &path))
    }

    fn stored(&self) -> Result<Vec<Deferred>, Error> {
        let (key, mut lines) = (self.folder.config.secret_key(), Vec::new());
        for subfolder in Subfolder::ALL {
            let files = entries(&self.folder.subfolder(subfolder))?;
            lines.extend(files.iter().filter_map(|(name, _)| Deferred::parse(subfolder, name, key)));
        }
        Ok(lines)
    }
}
