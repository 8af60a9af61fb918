//! Decides, for one demo after another and oldest first, whether it must be deleted.
//!
//! A demo goes if it is older than `keep_days`, if the folder is over `budget_mib`, or if its disk is short of room. The
//! last reason holds only for as long as deleting really makes room. Subfolders can be on different disks, so
//! each disk is judged by itself.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use super::{
    DeletionReason, Disks, Folder, Listing, StoredDemo,
    disk::Room,
    unfreed::{Unfreed, has_come_back},
};
use crate::{Error, ErrorKind, config::Key, ledger::Entry, names::Subfolder, units::size};

/// Why deleting more demos would not make room.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    HardLinks,
    Unfreed(Unfreed),
}

impl Obstacle {
    /// Whether the file system may only be slow to show the room.
    pub fn is_settling(&self, clock: SystemTime) -> bool {
        matches!(self, Self::Unfreed(unfreed) if unfreed.is_settling(clock))
    }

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
    /// The disks on which hard links keep most of the space. Their other demos are the newest, which no backup has yet,
    /// so those must not go in their place.
    mostly_linked: Vec<u64>,
    /// What is unfreed, at most once for each disk.
    pub unfreed: Vec<Unfreed>,
    /// For each disk, the first demo that was kept although the disk is short of room, and why.
    obstacles: BTreeMap<u64, (StoredDemo, Obstacle)>,
}

impl<'a> Chooser<'a> {
    pub fn new(folder: &'a Folder, disks: &dyn Disks, listing: &Listing, now: SystemTime) -> Self {
        let measure = |subfolder| Some((subfolder, disks.room(&folder.subfolder(subfolder))?));
        let short: Vec<_> =
            Subfolder::ALL.into_iter().filter_map(measure).filter(|(_, room)| is_short(folder, room)).collect();
        let bytes = |device: u64, is_linked: bool| -> u64 {
            let on_disk = listing.deletable().filter(|demo| is_on(&short, demo.subfolder, device));
            on_disk.filter(|demo| demo.freeable_bytes.is_none() == is_linked).map(StoredDemo::bytes).sum()
        };
        let devices = short.iter().map(|(_, room)| room.device);
        Self {
            folder,
            keep: folder.config.time_limit(Key::KeepDays, 86_400.0),
            now,
            used_bytes: listing.used_bytes(),
            budget_bytes: listing.budget_bytes(),
            mostly_linked: devices.filter(|device| bytes(*device, true) > bytes(*device, false)).collect(),
            short,
            unfreed: Vec::new(),
            obstacles: BTreeMap::new(),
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
        if let Some(unfreed) = self.unfreed_on(room.device).filter(|unfreed| self.must_wait_for(unfreed, room, clock)) {
            self.obstacles.insert(room.device, (demo.clone(), Obstacle::Unfreed(unfreed)));
            self.short.retain(|(_, other)| other.device != room.device);
        } else if self.mostly_linked.contains(&room.device) || demo.freeable_bytes.is_none() {
            self.obstacles.entry(room.device).or_insert_with(|| (demo.clone(), Obstacle::HardLinks));
        } else {
            return Some(DeletionReason::FreeSpace);
        }
        None
    }

    fn unfreed_on(&self, device: u64) -> Option<Unfreed> {
        self.unfreed.iter().copied().find(|unfreed| is_on(&self.short, unfreed.subfolder, device))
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
        let review = |unfreed: &Unfreed| {
            let room = disks.room(&self.folder.subfolder(unfreed.subfolder)).filter(|room| is_short(self.folder, room));
            unfreed.reviewed(room?.free_bytes, clock)
        };
        self.unfreed = self.unfreed.iter().filter_map(review).collect();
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
        let Some(room) = room_of(&self.short, demo.subfolder) else { return };
        let earlier = self.unfreed_on(room.device);
        self.unfreed.retain(|unfreed| !is_on(&self.short, unfreed.subfolder, room.device));
        if !has_come_back(bytes, before, after) {
            self.unfreed.push(Unfreed::after(earlier, demo.subfolder, bytes, after, clock));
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

    /// What kept the sweep from making room, and the demo that it kept. Of several disks, it gives one whose space may
    /// still show, since that calls for another sweep soon.
    pub fn into_obstacle(self, clock: SystemTime) -> Option<(StoredDemo, Obstacle)> {
        // A few linked demos are no obstacle if deleting others has made the room.
        let remaining = self.obstacles.into_values().filter(|(demo, obstacle)| {
            matches!(obstacle, Obstacle::Unfreed(_)) || room_of(&self.short, demo.subfolder).is_some()
        });
        remaining.max_by_key(|(_, obstacle)| obstacle.is_settling(clock))
    }
}

fn is_on(rooms: &[(Subfolder, Room)], subfolder: Subfolder, device: u64) -> bool {
    room_of(rooms, subfolder).is_some_and(|room| room.device == device)
}

fn room_of(rooms: &[(Subfolder, Room)], subfolder: Subfolder) -> Option<Room> {
    rooms.iter().find(|(own, _)| *own == subfolder).map(|(_, room)| *room)
}

fn is_short(folder: &Folder, room: &Room) -> bool {
    room.available_bytes < folder.target_free_bytes() || room.lacks_inodes()
}

fn with_freed(room: Room, bytes: u64, inodes: u64) -> Room {
    Room {
        available_bytes: room.available_bytes.saturating_add(bytes),
        free_inodes: room.free_inodes.saturating_add(inodes),
        ..room
    }
}
