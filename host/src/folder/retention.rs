//! Which demos go, and deleting them.

use std::time::SystemTime;

use super::{Folder, Listing, StoredDemo, WRITING, listing::starts_as_demo, remove};
use crate::{
    Error, ErrorKind,
    ledger::{self, Event, Fact},
    names::Shelf,
};

/// Even without a floor, this much is kept free: for the ledger, and to see a full disk coming.
const FREE_BYTES_MIN: u64 = 256 << 10;
/// Deletions whose ledger lines wait for room. Past this, nothing more is deleted.
const OWED_MAX: usize = 10_000;

/// Why a demo is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeletionReason {
    /// It is older than `keep_days`.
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
    /// The demo.
    pub fn demo(&self) -> &StoredDemo {
        &self.demo
    }

    /// Why.
    pub fn reason(&self) -> DeletionReason {
        self.reason
    }

    /// Why it is still there, if deleting it failed.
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
        // Any server's: its demos would count as vanished, whichever ledger an unsigned line went into.
        let ledgers = ledger::all_in(&self.root.join(ledger::FOLDER))?;
        if self.config.secret_key().is_none() && ledgers.iter().any(|path| ledger::ends_signed(path)) {
            let cause = "a ledger in the folder is signed, so deleting needs its key_file";
            return Err(Error::new(ErrorKind::Config, cause).with_path(&self.root));
        }
        let mut owed = Vec::new();
        let (deletions, _) = self.sweep(SystemTime::now(), &mut owed)?;
        self.pay(&mut owed).map(|()| deletions)
    }

    /// The free space under which matches are not written.
    pub(crate) fn floor_bytes(&self) -> u64 {
        self.config.min_free_bytes().max(FREE_BYTES_MIN)
    }

    /// The free space that deleting aims for, and at which a paused server goes on. It is above the floor, so that a
    /// server's own writing does not keep touching that.
    pub(crate) fn ample_bytes(&self) -> u64 {
        self.floor_bytes() + self.floor_bytes() / 4
    }

    /// Prunes, and lists what is left. Ledger lines for which there is no room yet are added to `owed`.
    pub(crate) fn sweep(&self, now: SystemTime, owed: &mut Vec<Fact>) -> Result<(Vec<Deletion>, Listing), Error> {
        let _lock = self.lock()?;
        let listing = self.list()?;
        let deletions = self.choose(&listing, now, |demo, reason| self.delete(demo, reason, owed));
        Ok(if deletions.is_empty() { (deletions, listing) } else { (deletions, self.list()?) })
    }

    /// Appends the lines that had to wait.
    pub(crate) fn pay(&self, owed: &mut Vec<Fact>) -> Result<(), Error> {
        let _lock = (!owed.is_empty()).then(|| self.lock()).transpose()?;
        while let Some(fact) = owed.last() {
            self.ledger().append(fact)?;
            owed.pop();
        }
        Ok(())
    }

    fn choose(
        &self,
        listing: &Listing,
        now: SystemTime,
        mut delete: impl FnMut(&StoredDemo, DeletionReason) -> Result<(), Error>,
    ) -> Vec<Deletion> {
        let keep = self.config.keep_time();
        let (mut used, mut free) = (listing.used_bytes(), listing.free_bytes.unwrap_or(u64::MAX));
        let mut deletions = Vec::new();
        for demo in listing.demos.iter().filter(|demo| demo.holds().is_empty() && !demo.is_live()) {
            let reason = if now.duration_since(demo.modified()).ok().zip(keep).is_some_and(|(age, keep)| age > keep) {
                DeletionReason::Age
            } else if used > listing.budget_bytes() {
                DeletionReason::Budget
            } else if free < self.ample_bytes() {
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
                // Its ledger line takes some of what it frees.
                let freed = demo.bytes() as i64 - Fact::LINE_BYTES;
                (used, free) = (used.saturating_add_signed(-freed), free.saturating_add_signed(freed));
            }
            deletions.push(Deletion { demo: demo.clone(), reason, error });
        }
        deletions
    }

    fn delete(&self, demo: &StoredDemo, reason: DeletionReason, owed: &mut Vec<Fact>) -> Result<(), Error> {
        let path = self.root.join(demo.path());
        let fact = Fact {
            reason: Some(reason.name().into()),
            ..Fact::new(Event::Deleted, demo.shelf, &demo.name, demo.bytes)
        };
        // The line goes first, so that a crash cannot make a deletion look like a theft. Only a full disk reverses that.
        let ledger = self.ledger();
        let noted = match ledger.append_if(&fact, || remove(&path)) {
            Err(error) if error.is_full && owed.len() < OWED_MAX => remove(&path).map(|()| false),
            noted => noted.map(|()| true).map_err(|error| error.error),
        };
        owed.extend((!noted?).then_some(fact));
        if demo.shelf == Shelf::Evidence {
            remove(&path.with_extension("json"))?;
        }
        remove(&self.root.join(WRITING).join(&demo.name))
    }
}
