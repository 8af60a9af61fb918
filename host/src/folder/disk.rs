//! What retention asks of the disks under a folder. Tests put a disk that fills, or frees nothing, in their place.

use std::{fs::Metadata, path::Path};

use crate::{
    Error,
    ledger::{Entry, Ledger, NotAppended},
};

/// What is free on one disk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// Tells disks apart.
    pub device: u64,
    /// The bytes that a server may write.
    pub available_bytes: u64,
    /// The free bytes, with those that are reserved for root. A deletion shows here even while none are available.
    pub free_bytes: u64,
    pub free_inodes: u64,
    /// 0 if the file system has no fixed number of inodes.
    pub total_inodes: u64,
}

pub(crate) trait Disks {
    /// The room on the disk that has this folder, if the system tells.
    fn room(&self, folder: &Path) -> Option<Room>;

    /// As [`Ledger::append_if`].
    fn append_if(
        &self,
        ledger: &Ledger<'_>,
        entry: &Entry,
        action: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), NotAppended> {
        ledger.append_if(entry, action)
    }
}

/// The machine's real disks.
pub(crate) struct SystemDisks;

impl Disks for SystemDisks {
    fn room(&self, folder: &Path) -> Option<Room> {
        let disk = fs4::statvfs(folder).ok()?;
        let (available_bytes, free_bytes) = (disk.available_space(), disk.free_space());
        let (device, free_inodes, total_inodes) = device_and_inodes(folder)?;
        Some(Room { device, available_bytes, free_bytes, free_inodes, total_inodes })
    }
}

#[cfg(unix)]
fn device_and_inodes(folder: &Path) -> Option<(u64, u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some((folder.metadata().ok()?.dev(), disk.f_favail, disk.f_files))
}

/// The drive or share that the folder's real path starts with stands for its device.
#[cfg(not(unix))]
fn device_and_inodes(folder: &Path) -> Option<(u64, u64, u64)> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let real = folder.canonicalize().unwrap_or_else(|_| folder.into());
    Some((BuildHasherDefault::<DefaultHasher>::new().hash_one(real.components().next()), 0, 0))
}

/// The bytes that deleting a file should free, which a compressing file system makes fewer than its size. `None` if the
/// file has another hard link, so that deleting it frees nothing.
#[cfg(unix)]
pub(super) fn freeable_bytes(file: &Metadata) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    (file.nlink() <= 1).then(|| file.len().min(file.blocks().saturating_mul(512)))
}

/// The bytes that deleting a file should free. The standard library counts hard links only on Unix.
#[cfg(not(unix))]
pub(super) fn freeable_bytes(file: &Metadata) -> Option<u64> {
    Some(file.len())
}
