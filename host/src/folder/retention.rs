//! Retention as tools see it: pruning a folder, and what became of each demo.

use std::{ops::ControlFlow, thread, time::SystemTime};

use super::{Folder, SETTLE_POLL, StoredDemo, Sweeper, SystemDisks};
use crate::{Error, config::Key};

/// This much is kept free even if `min_free_mib` is 0: for the ledger, and to notice a full disk before writes fail.
pub(crate) const FREE_BYTES_MIN: u64 = 256 << 10;

/// Why a demo is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeletionReason {
    /// The demo is older than `keep_days`.
    Age,
    /// The folder is over `budget_mib`.
    Budget,
    /// The disk is near or under `min_free_mib`, or nearly out of inodes.
    FreeSpace,
}

impl DeletionReason {
    pub(super) const ALL: [Self; 3] = [Self::Age, Self::Budget, Self::FreeSpace];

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
    pub(super) fn new(demo: &StoredDemo, reason: DeletionReason, error: Option<Error>) -> Self {
        Self { demo: demo.clone(), reason, error }
    }

    /// The demo, as it was listed before the deletion.
    pub fn demo(&self) -> &StoredDemo {
        &self.demo
    }

    /// Why the demo is deleted.
    pub fn reason(&self) -> DeletionReason {
        self.reason
    }

    /// Why the demo is still there, if deleting it failed or would have made no room.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

impl Folder {
    /// What [`prune`](Self::prune) would delete now, oldest first. It changes nothing.
    pub fn prune_dry_run(&self) -> Result<Vec<Deletion>, Error> {
        let swept = Sweeper::new(self, SystemDisks).dry_run(SystemTime::now())?;
        Ok(swept.deletions.into_iter().chain(swept.stopped_at).collect())
    }

    /// Deletes the oldest demos that are neither held nor being written, until the age, the budget and the free space
    /// are as configured, and notes each in the server's ledger. A running host does this by itself.
    ///
    /// If deleting makes no room, as with a hard-linked backup or a snapshot, this stops. The last result is then the
    /// demo that was next, with an [error](Deletion::error) that says why it stays. Finding that out can take 10 seconds.
    pub fn prune(&self) -> Result<Vec<Deletion>, Error> {
        let mut sweeper = Sweeper::new(self, SystemDisks);
        if self.prune_dry_run()?.is_empty() {
            return sweeper.append_deferred().map(|()| Vec::new());
        }
        self.require_key()?;
        let mut deletions: Vec<Deletion> = Vec::new();
        loop {
            let swept = sweeper.sweep(SystemTime::now(), || ControlFlow::Continue(()))?;
            // This sweep has tried the failed ones again.
            deletions.retain(|deletion| deletion.error.is_none());
            deletions.extend(swept.deletions);
            if !swept.is_settling {
                sweeper.append_deferred().map_err(|error| {
                    let count = deletions.iter().filter(|deletion| deletion.error.is_none()).count();
                    let message = format!("{count} demo(s) were deleted, and not all are in the ledger yet: {error}");
                    Error::new(error.kind(), message).with_path(error.path().unwrap_or(&self.root)).with_source(error)
                })?;
                deletions.extend(swept.stopped_at);
                return Ok(deletions);
            }
            thread::sleep(SETTLE_POLL);
        }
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
}
