//! A sweep: lists the folder, and deletes the demos that must go.
//!
//! It takes the folder's lock for one short batch of deletions at a time, so that holds and evidence need not wait for
//! a long sweep. Holds are read again for each batch.

#[cfg(test)]
#[path = "../../tests/unit/sweep.rs"]
mod tests;

use std::{
    io,
    ops::ControlFlow,
    thread,
    time::{Duration, Instant, SystemTime},
};

use super::{
    BATCH_GAP, BATCH_TIME, Deletion, DeletionReason, Disks, Folder, Listing, StoredDemo, choice::Chooser,
    deletion::Deleter, listing::starts_as_demo, unfreed::Unfreed,
};
use crate::Error;

/// A batch also ends at this many demos, so that holds are read again even on a quick disk. With more holds than this, it
/// takes as many demos as there are holds, or reading them for each batch would make a sweep quadratic.
const BATCH_DEMOS: usize = 256;
/// How soon to sweep again while freed space may still be about to show.
pub(crate) const SETTLE_POLL: Duration = Duration::from_millis(500);

/// Sweeps one folder, again and again.
pub(crate) struct Sweeper {
    deleter: Deleter,
    /// The time by which waits for freed space are measured.
    clock: Box<dyn Fn() -> SystemTime + Send>,
    /// What is unfreed, if its files could not be made.
    unstored: Vec<Unfreed>,
}

pub(crate) struct Swept {
    pub deletions: Vec<Deletion>,
    /// The oldest demo that was kept because deleting makes no room, with the error that says so.
    pub stopped_at: Option<Deletion>,
    /// Whether the file system may only be slow to show the room, so that `stopped_at` is not worth reporting yet.
    pub is_settling: bool,
    /// What is left.
    pub listing: Listing,
}

impl Swept {
    /// The oldest demo that a hard link has saved from deletion, while a newer one was deleted for room in its place.
    pub fn passed_over(&self) -> Option<&StoredDemo> {
        let is_for_room =
            |deletion: &&Deletion| deletion.reason() == DeletionReason::FreeSpace && deletion.error().is_none();
        let newest = self.deletions.iter().rfind(is_for_room)?.demo();
        let is_linked = |demo: &&StoredDemo| demo.freeable_bytes.is_none() && demo.subfolder == newest.subfolder;
        self.listing.deletable().find(is_linked).filter(|kept| kept.modified() <= newest.modified())
    }
}

impl Sweeper {
    pub fn new(folder: &Folder, disks: impl Disks + Send + 'static) -> Self {
        let deleter = Deleter { folder: folder.clone(), disks: Box::new(disks), unstored: Vec::new() };
        Self { deleter, clock: Box::new(SystemTime::now), unstored: Vec::new() }
    }

    /// What a sweep would do if each deletion freed its space. It changes nothing.
    pub fn dry_run(&self, now: SystemTime) -> Result<Swept, Error> {
        let (folder, disks, clock) = (&self.deleter.folder, &*self.deleter.disks, (self.clock)());
        let listing = folder.list_on(&*self.deleter.disks)?;
        let mut chooser = Chooser::new(folder, disks, &listing, now);
        chooser.unfreed = Unfreed::load(&folder.root)?;
        chooser.measure(disks, clock);
        let mut deletions = Vec::new();
        for demo in listing.deletable() {
            let Some(reason) = chooser.reason(demo, clock) else { continue };
            let path = folder.root.join(demo.path());
            match starts_as_demo(&path) {
                Ok(false) => {}
                Ok(true) => {
                    chooser.count_gone(demo);
                    chooser.count_estimated(demo);
                    deletions.push(Deletion::new(demo, reason, None));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => chooser.count_gone(demo),
                Err(error) => deletions.push(Deletion::new(demo, reason, Some(Error::io("read it", &path)(error)))),
            }
        }
        Ok(self.outcome(chooser, deletions, listing))
    }

    /// Prunes, with demos aged as of `now`. `between_batches` runs without the lock, and can end the sweep early.
    pub fn sweep(
        &mut self,
        now: SystemTime,
        mut between_batches: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Swept, Error> {
        let folder = self.deleter.folder.clone();
        let listing = folder.list_on(&*self.deleter.disks)?;
        let mut chooser = Chooser::new(&folder, &*self.deleter.disks, &listing, now);
        // The lock is not needed for an idle sweep, unless there is stored state to bring up to date.
        let mut is_due = !self.unfreed()?.is_empty()
            || listing.deletable().any(|demo| chooser.reason(demo, (self.clock)()).is_some());
        let mut deletions = Vec::new();
        let mut queue = listing.deletable();
        while is_due {
            match self.batch(&mut chooser, &mut queue, &mut deletions) {
                Ok(false) => break,
                Ok(true) => {}
                Err(error) => {
                    // The deletions so far must still be reported, so the error goes with the demo that was next.
                    let next = queue.find_map(|demo| Some((demo, chooser.reason(demo, (self.clock)())?)));
                    let Some((demo, reason)) = next.filter(|_| !deletions.is_empty()) else { return Err(error) };
                    deletions.push(Deletion::new(demo, reason, Some(error)));
                    break;
                }
            }
            thread::sleep(BATCH_GAP);
            is_due = between_batches().is_continue();
        }
        drop(queue);
        let is_unchanged = deletions.is_empty() && chooser.used_bytes() == listing.used_bytes();
        let listing = if is_unchanged { listing } else { folder.list_on(&*self.deleter.disks)? };
        Ok(self.outcome(chooser, deletions, listing))
    }

    /// Appends the ledger lines that were deferred for lack of room.
    pub fn append_deferred(&mut self) -> Result<(), Error> {
        self.deleter.append_deferred()
    }

    /// How many deletions would be missing from the ledger for good if this process ended now.
    pub fn unstored_lines(&self) -> usize {
        self.deleter.unstored.len()
    }

    /// Deletes demos from the front of `queue` under one lock. Returns whether another batch must follow.
    fn batch<'a>(
        &mut self,
        chooser: &mut Chooser<'_>,
        queue: &mut impl Iterator<Item = &'a StoredDemo>,
        deletions: &mut Vec<Deletion>,
    ) -> Result<bool, Error> {
        let lock = match self.deleter.folder.lock() {
            // The lock's file does not exist and cannot be made, so no other process has the lock either.
            Err(error) if error.is_disk_full() => None,
            lock => Some(lock?),
        };
        let holds = self.deleter.folder.holds_by_demo()?;
        let stored = self.unfreed()?;
        chooser.unfreed.clone_from(&stored);
        chooser.measure(&*self.deleter.disks, (self.clock)());
        let (start, mut tried, mut has_more) = (Instant::now(), 0, false);
        for demo in queue.filter(|demo| !holds.contains_key(&demo.name)) {
            let Some(reason) = chooser.reason(demo, (self.clock)()) else { continue };
            deletions.extend(self.delete(chooser, demo, reason, lock.is_some()));
            tried += 1;
            has_more = lock.is_none() || tried == BATCH_DEMOS.max(holds.len()) || start.elapsed() >= BATCH_TIME;
            if has_more {
                break;
            }
        }
        if chooser.unfreed != stored || !self.unstored.is_empty() {
            let is_stored = lock.is_some() && Unfreed::store(&chooser.unfreed, &self.deleter.folder.root).is_ok();
            self.unstored = if is_stored { Vec::new() } else { chooser.unfreed.clone() };
        }
        Ok(has_more)
    }

    /// `None` if the file is no demo, or is gone already.
    fn delete(
        &mut self,
        chooser: &mut Chooser<'_>,
        demo: &StoredDemo,
        reason: DeletionReason,
        is_locked: bool,
    ) -> Option<Deletion> {
        let path = self.deleter.folder.root.join(demo.path());
        let deleted = match starts_as_demo(&path) {
            Ok(false) => return None,
            Ok(true) => self.deleter.delete(demo, reason, is_locked),
            // Another server has deleted it since the listing.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                chooser.count_gone(demo);
                return None;
            }
            Err(error) => Err(Error::io("read it", &path)(error)),
        };
        if let Ok(measured) = deleted {
            chooser.count_gone(demo);
            if let Some(measured) = measured {
                chooser.count_measured(demo, measured, (self.clock)());
            }
            chooser.measure(&*self.deleter.disks, (self.clock)());
        }
        Some(Deletion::new(demo, reason, deleted.err()))
    }

    fn unfreed(&self) -> Result<Vec<Unfreed>, Error> {
        if self.unstored.is_empty() { Unfreed::load(&self.deleter.folder.root) } else { Ok(self.unstored.clone()) }
    }

    fn outcome(&self, chooser: Chooser<'_>, deletions: Vec<Deletion>, listing: Listing) -> Swept {
        let clock = (self.clock)();
        let obstacle = chooser.into_obstacle(clock);
        let is_settling = obstacle.as_ref().is_some_and(|(_, obstacle)| obstacle.is_settling(clock));
        let stopped_at = obstacle.map(|(demo, obstacle)| {
            Deletion::new(&demo, DeletionReason::FreeSpace, Some(obstacle.error(&self.deleter.folder)))
        });
        Swept { deletions, stopped_at, is_settling, listing }
    }
}
