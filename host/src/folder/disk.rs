//! What retention asks of the disks under a folder. Tests put a disk that fills, or frees nothing, in their place.

use std::{fs::Metadata, io, path::Path};

use tickreel_files::NewFile;

use crate::{
    Error,
    ledger::{Entry, Ledger, NotAppended},
};

/// The inodes that deleting aims to keep free. Each of the 32 files that a host can have open takes up to four: for its
/// demo, its marker, its hold and its evidence.
const FREE_INODES: u64 = 128;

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
    /// 0 if the file system has no fixed number of inodes, or does not count them.
    pub total_inodes: u64,
}

impl Room {
    pub fn lacks_inodes(&self) -> bool {
        // A tiny file system could never keep all of `FREE_INODES` free.
        self.free_inodes < FREE_INODES.min(self.total_inodes / 8)
    }

    /// Drops a lack of inodes that is not real. Some mounts make the count up: rclone's can always be 0, for which
    /// every demo would be deleted. `count_with_new_file` gives the free inodes while one more file exists.
    fn with_inodes_checked(self, count_with_new_file: impl FnOnce() -> io::Result<u64>) -> Self {
        if !self.lacks_inodes() {
            return self;
        }
        let is_real = match count_with_new_file() {
            Ok(count) => count != self.free_inodes,
            Err(error) => matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded),
        };
        if is_real { self } else { Self { total_inodes: 0, ..self } }
    }
}

pub(crate) trait Disks {
    /// The room on the disk that has this folder, if the system tells.
    fn room(&self, folder: &Path) -> Option<Room>;

    /// The bytes that a server may write in this folder. Unlike [`room`](Self::room), this never makes a file.
    fn available_bytes(&self, folder: &Path) -> Option<u64> {
        self.room(folder).map(|room| room.available_bytes)
    }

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
    fn available_bytes(&self, folder: &Path) -> Option<u64> {
        fs4::available_space(folder).ok()
    }

    fn room(&self, folder: &Path) -> Option<Room> {
        let disk = fs4::statvfs(folder).ok()?;
        let (available_bytes, free_bytes) = (disk.available_space(), disk.free_space());
        let (device, free_inodes, total_inodes) = device_and_inodes(folder)?;
        let room = Room { device, available_bytes, free_bytes, free_inodes, total_inodes };
        Some(room.with_inodes_checked(|| {
            // The file never gets this name, and is deleted when it is dropped.
            let _file = NewFile::create_private(&folder.join(".inode-probe"))?;
            Ok(device_and_inodes(folder).map_or(free_inodes, |(_, free_inodes, _)| free_inodes))
        }))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lack_of_inodes_is_believed_only_if_a_new_file_fails_or_changes_the_count() {
        let lacks = |free_inodes, probed: Result<u64, io::ErrorKind>| {
            let room = Room { device: 0, available_bytes: 0, free_bytes: 0, free_inodes, total_inodes: 1 << 30 };
            room.with_inodes_checked(|| probed.map_err(Into::into)).lacks_inodes()
        };
        assert!(lacks(0, Err(io::ErrorKind::StorageFull)) && lacks(9, Ok(8)));
        assert!(!lacks(0, Ok(0)) && !lacks(9, Ok(9)) && !lacks(0, Err(io::ErrorKind::PermissionDenied)));
    }
}
