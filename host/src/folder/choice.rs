//! Decides, for one demo after another and oldest first, whether it must be deleted.
//!
//! A demo goes if it is older than `keep_days`, if the folder is over `budget_mib`, or if its disk is short of room. The
//! last reason holds only for as long as deleting really makes room.

use std::time::{Duration, SystemTime};

use super::{
    DeletionReason, Disks, Folder, Listing, StoredDemo,
    disk::Room,
    unfreed::{Unfreed, has_come_back},
};
use crate::{Error, ErrorKind, config::Key, ledger::Entry, names::Subfolder, units::size};

/// The inodes that deleting aims to keep free. Each of the 32 files that a host can have open takes up to four: for its
/// demo, its marker, its hold and its evidence.
const FREE_INODES: u64 = 128;

/// Why deleting more demos would not make room.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    HardLinks,
    Unfreed(Unfreed),
}

impl Obstacle {
    pub fn error(&self, folder: &Folder) -> Error {
        let cause = match self {
            Self::HardLinks => "they have other hard links, as in a backup, so deleting them frees nothing".into(),
            Self::Unfreed(unfreed) => format!(
                "deleting {} freed nothing; a snapshot, a backup or a program that has them open may keep their space",
                size(unfreed.bytes)
            ),
        };
        let message = format!("no more demos in {} are deleted to make room: {cause}", folder.root.display());
        Error::new(ErrorKind::Io, message).with_path(&folder.root)
    }
}

pub(super) struct Chooser<'a> {
    folder: &'a Folder,
    keep: Option<Duration>,
    /// The time by which demos age.
    now: SystemTime,
    used_bytes: u64,
    budget_bytes: u64,
    /// The subfolders whose disks are short of room. None is added during a sweep, since a newer demo would then be
    /// deleted before those that were passed over.
    short: Vec<(Subfolder, Room)>,
    /// Whether hard links keep most of the space. The other demos are then the newest, which no backup has yet, so they
    /// must not go in their place.
    is_mostly_linked: bool,
    pub unfreed: Option<Unfreed>,
    /// The first demo that was kept although its disk is short of room, and why.
    obstacle: Option<(StoredDemo, Obstacle)>,
}

impl<'a> Chooser<'a> {
    pub fn new(folder: &'a Folder, disks: &dyn Disks, listing: &Listing, now: SystemTime) -> Self {
        let measure = |subfolder| Some((subfolder, disks.room(&folder.subfolder(subfolder))?));
        let short: Vec<_> =
            Subfolder::ALL.into_iter().filter_map(measure).filter(|(_, room)| is_short(folder, room)).collect();
        let bytes = |is_linked: bool| -> u64 {
            let on_short_disks = listing.deletable().filter(|demo| room_of(&short, demo.subfolder).is_some());
            on_short_disks.filter(|demo| demo.freeable_bytes.is_none() == is_linked).map(StoredDemo::bytes).sum()
        };
        Self {
            folder,
            keep: folder.config.time_limit(Key::KeepDays, 86_400.0),
            now,
            used_bytes: listing.used_bytes(),
            budget_bytes: listing.budget_bytes(),
            is_mostly_linked: bytes(true) > bytes(false),
            short,
            unfreed: None,
            obstacle: None,
        }
    }

    /// Why the demo must be deleted; `None` if it stays.
    pub fn reason(&mut self, demo: &StoredDemo, clock: SystemTime) -> Option<DeletionReason> {
        if self.now.duration_since(demo.modified()).ok().zip(self.keep).is_some_and(|(age, keep)| age > keep) {
            return Some(DeletionReason::Age);
        }
        if self.used_bytes > self.budget_bytes {
            return Some(DeletionReason::Budget);
        }
        let room = room_of(&self.short, demo.subfolder)?;
        if let Some(unfreed) = self.unfreed.filter(|unfreed| self.must_wait_for(unfreed, room, clock)) {
            self.obstacle = Some((demo.clone(), Obstacle::Unfreed(unfreed)));
            self.short.clear();
        } else if self.is_mostly_linked || demo.freeable_bytes.is_none() {
            self.obstacle.get_or_insert_with(|| (demo.clone(), Obstacle::HardLinks));
        } else {
            return Some(DeletionReason::FreeSpace);
        }
        None
    }

    fn must_wait_for(&self, unfreed: &Unfreed, room: Room, clock: SystemTime) -> bool {
        let would_be_enough = !is_short(self.folder, &with_freed(room, unfreed.bytes, unfreed.demos));
        (would_be_enough || unfreed.is_at_limit()) && !unfreed.is_trial_due(clock)
    }

    /// Measures the disks that were short of room again, and drops what was unfreed if it no longer matters.
    pub fn measure(&mut self, disks: &dyn Disks, clock: SystemTime) {
        let measure =
            |(subfolder, _): &(Subfolder, _)| Some((*subfolder, disks.room(&self.folder.subfolder(*subfolder))?));
        self.short = self.short.iter().filter_map(measure).filter(|(_, room)| is_short(self.folder, room)).collect();
        self.unfreed = self.unfreed.and_then(|unfreed| {
            let room = disks.room(&self.folder.subfolder(unfreed.subfolder)).filter(|room| is_short(self.folder, room));
            unfreed.reviewed(room?.free_bytes, clock)
        });
    }

    /// What counts against the budget, less the demos that are gone.
    pub fn used_bytes(&self) -> u64 {
        self.used_bytes
    }

    /// Takes a demo that is gone off the budget. Its ledger line uses some of what it frees.
    pub fn count_gone(&mut self, demo: &StoredDemo) {
        self.used_bytes = self.used_bytes.saturating_add(Entry::LINE_BYTES).saturating_sub(demo.bytes());
    }

    /// Notes whether a deletion freed its space, given the disk's free bytes before and after it.
    pub fn count_measured(&mut self, demo: &StoredDemo, (before, after): (u64, u64), clock: SystemTime) {
        // A file that takes no space, or has another hard link, says nothing about the other demos.
        let Some(bytes) = demo.freeable_bytes.filter(|bytes| *bytes > 0) else { return };
        if room_of(&self.short, demo.subfolder).is_some() {
            self.unfreed = (!has_come_back(bytes, before, after))
                .then(|| Unfreed::after(self.unfreed, demo.subfolder, bytes, after, clock));
        }
    }

    /// For a dry run: assumes that deleting a demo frees its space.
    pub fn count_estimated(&mut self, demo: &StoredDemo) {
        let Some((disk, bytes)) = room_of(&self.short, demo.subfolder).zip(demo.freeable_bytes) else { return };
        let freed = bytes.saturating_add(demo.evidence_bytes).saturating_sub(Entry::LINE_BYTES);
        for (_, room) in self.short.iter_mut().filter(|(_, room)| room.device == disk.device) {
            *room = with_freed(*room, freed, 1);
        }
        self.short.retain(|(_, room)| is_short(self.folder, room));
    }

    /// What kept the sweep from making room, and the demo that it kept.
    pub fn into_obstacle(self) -> Option<(StoredDemo, Obstacle)> {
        // A few linked demos are no obstacle if deleting others has made the room.
        self.obstacle.filter(|(demo, obstacle)| {
            matches!(obstacle, Obstacle::Unfreed(_)) || room_of(&self.short, demo.subfolder).is_some()
        })
    }
}

fn room_of(rooms: &[(Subfolder, Room)], subfolder: Subfolder) -> Option<Room> {
    rooms.iter().find(|(own, _)| *own == subfolder).map(|(_, room)| *room)
}

fn is_short(folder: &Folder, room: &Room) -> bool {
    // A tiny file system could never keep all of `FREE_INODES` free.
    room.available_bytes < folder.target_free_bytes() || room.free_inodes < FREE_INODES.min(room.total_inodes / 8)
}

fn with_freed(room: Room, bytes: u64, inodes: u64) -> Room {
    Room {
        available_bytes: room.available_bytes.saturating_add(bytes),
        free_inodes: room.free_inodes.saturating_add(inodes),
        ..room
    }
}
