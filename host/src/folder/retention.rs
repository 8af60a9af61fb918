//! Retention: which demos are deleted, and deleting them.
//!
//! A sweep locks the folder, lists it, and goes through the demos oldest first. It passes over those that are held or
//! being written, and files that do not start as a demo does. Any other demo is deleted if it is older than
//! `keep_days`, if the folder is over `budget_mib`, or if the disk's free space is under a target a quarter above
//! `min_free_mib`. After each deletion, the used and the free bytes are estimated and not measured again.
//!
//! Each deletion gets a line in the ledger, so that `verify` can tell pruning from tampering. The line is written
//! before the file is deleted. On a full disk there is no room for it, so the file goes first and the line is deferred:
//! kept in memory, and appended once there is room.

use std::time::SystemTime;

use super::{Folder, Listing, StoredDemo, WRITING, listing::starts_as_demo, remove};
use crate::{
    Error, ErrorKind,
    config::Key,
    ledger::{self, Entry, Event},
    names::Subfolder,
};

/// This much is kept free even if `min_free_mib` is 0: for the ledger, and to notice a full disk before writes fail.
const FREE_BYTES_MIN: u64 = 256 << 10;
/// How many ledger lines may be deferred. Past this, nothing more is deleted until they are written.
const DEFERRED_LINES_MAX: usize = 10_000;

/// Why a demo is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeletionReason {
    /// The demo is older than `keep_days`.
    Age,
    /// The folder is over `budget_mib`.
    Budget,
    /// The disk is near or under `min_free_mib`.
    FreeSpace,
}

impl DeletionReason {
    /// `age`, `budget` or `free_space`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Budget => "budget",
            Self::FreeSpace => "free_space",
        }
    }
}

/// A demo that is, or would be, deleted.
#[derive(Clone, Debug)]
pub struct Deletion {
    demo: StoredDemo,
    reason: DeletionReason,
    error: Option<Error>,
}

impl Deletion {
    /// The demo, as it was listed before the deletion.
    pub fn demo(&self) -> &StoredDemo {
        &self.demo
    }

    /// Why the demo is deleted.
    pub fn reason(&self) -> DeletionReason {
        self.reason
    }

    /// Why the demo is still there, if deleting it failed.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

impl Folder {
    /// What [`prune`](Self::prune) would delete now, oldest first. It changes nothing.
    pub fn prune_dry_run(&self) -> Result<Vec<Deletion>, Error> {
        Ok(self.choose(&self.list()?, SystemTime::now(), |_, _| Ok(())))
    }

    /// Deletes the oldest demos that are neither held nor being written, until the age, the budget and the free space
    /// are as configured, and notes each in the server's ledger. A running host does this by itself.
    pub fn prune(&self) -> Result<Vec<Deletion>, Error> {
        if self.prune_dry_run()?.is_empty() {
            return Ok(Vec::new());
        }
        // Without a key, the deletions' lines would be unsigned. If any server's ledger is signed, its demos would then
        // count as vanished, whichever ledger those lines went into.
        let ledgers = ledger::all_in(&self.root.join(ledger::FOLDER))?;
        if self.config.secret_key().is_none() && ledgers.iter().any(|path| ledger::ends_signed(path)) {
            let cause = "a ledger in the folder is signed, so deleting needs its key_file";
            return Err(Error::new(ErrorKind::Config, cause).with_path(&self.root));
        }
        let mut deferred = Vec::new();
        let (deletions, _) = self.sweep(SystemTime::now(), &mut deferred)?;
        self.append_deferred(&mut deferred).map(|()| deletions)
    }

    /// The free space under which matches are not written.
    pub(crate) fn floor_bytes(&self) -> u64 {
        self.config.mebibytes(Key::MinFreeMib).max(FREE_BYTES_MIN)
    }

    /// The free space that deleting aims for, and at which a paused server resumes. It is above the floor, so that a
    /// server's own writing does not keep pausing it.
    pub(crate) fn target_free_bytes(&self) -> u64 {
        self.floor_bytes() + self.floor_bytes() / 4
    }

    /// Prunes, and lists what is left. Ledger lines for which there is no room yet are added to `deferred`.
    pub(crate) fn sweep(&self, now: SystemTime, deferred: &mut Vec<Entry>) -> Result<(Vec<Deletion>, Listing), Error> {
        let _lock = self.lock()?;
        let listing = self.list()?;
        let deletions = self.choose(&listing, now, |demo, reason| self.delete(demo, reason, deferred));
        Ok(if deletions.is_empty() { (deletions, listing) } else { (deletions, self.list()?) })
    }

    /// Appends the ledger lines that were deferred for lack of room.
    pub(crate) fn append_deferred(&self, deferred: &mut Vec<Entry>) -> Result<(), Error> {
        if deferred.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        while let Some(entry) = deferred.last() {
            self.ledger().append(entry)?;
            deferred.pop();
        }
        Ok(())
    }

    /// Picks the demos that must go, oldest first, and calls `delete` on each.
    fn choose(
        &self,
        listing: &Listing,
        now: SystemTime,
        mut delete: impl FnMut(&StoredDemo, DeletionReason) -> Result<(), Error>,
    ) -> Vec<Deletion> {
        let keep = self.config.time_limit(Key::KeepDays, 86_400.0);
        let (mut used, mut free) = (listing.used_bytes(), listing.free_bytes.unwrap_or(u64::MAX));
        let mut deletions = Vec::new();
        for demo in listing.demos.iter().filter(|demo| demo.holds().is_empty() && !demo.is_live()) {
            let reason = if now.duration_since(demo.modified()).ok().zip(keep).is_some_and(|(age, keep)| age > keep) {
                DeletionReason::Age
            } else if used > listing.budget_bytes() {
                DeletionReason::Budget
            } else if free < self.target_free_bytes() {
                DeletionReason::FreeSpace
            } else {
                continue;
            };
            let path = self.root.join(demo.path());
            let error = match starts_as_demo(&path) {
                Ok(false) => continue,
                Ok(true) => delete(demo, reason).err(),
                Err(error) => Some(Error::io("read it", &path)(error)),
            };
            if error.is_none() {
                // The deletion's ledger line takes some of the space that the deletion frees.
                let freed = demo.bytes() as i64 - Entry::LINE_BYTES;
                used = used.saturating_add_signed(-freed);
                free = free.saturating_add_signed(freed);
            }
            deletions.push(Deletion { demo: demo.clone(), reason, error });
        }
        deletions
    }

    fn delete(&self, demo: &StoredDemo, reason: DeletionReason, deferred: &mut Vec<Entry>) -> Result<(), Error> {
        let path = self.root.join(demo.path());
        let entry = Entry {
            reason: Some(reason.name().into()),
            ..Entry::new(Event::Deleted, demo.subfolder, &demo.name, demo.bytes)
        };
        // The ledger line is written first, so that a crash cannot make a deletion look like tampering. Only a full
        // disk reverses that order.
        let ledger = self.ledger();
        match ledger.append_if(&entry, || remove(&path)) {
            Err(failure) if failure.is_full && deferred.len() < DEFERRED_LINES_MAX => {
                remove(&path)?;
                deferred.push(entry);
            }
            appended => appended.map_err(|failure| failure.error)?,
        }
        if demo.subfolder == Subfolder::Evidence {
            remove(&path.with_extension("json"))?;
        }
        remove(&self.root.join(WRITING).join(&demo.name))
    }
}
