//! Space that deleted demos should have freed and have not, because a snapshot or a reader still has them.
//!
//! For each disk, it is stored in the name of an empty file in the host's folder, which needs no room. So a restart,
//! another server or the next `prune` does not lose more demos to learn the same.

use std::{
    cmp::Reverse,
    fs::File,
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::{entries, remove};
use crate::{Error, names::Subfolder};

const PREFIX: &str = ".unfreed@";
/// Deleting stops once this much has not come back. Smaller amounts are lost among other programs' writes.
const BYTES_MAX: u64 = 4 << 20;
/// How long a file system may take to show freed space. ZFS commits every 5 seconds, and can need two commits.
const SETTLE_TIME: Duration = Duration::from_secs(10);
/// The wait before one more demo is deleted as a trial, in case other writes hid the freed space. It doubles with each
/// trial, so a year of them costs 15 demos.
const TRIAL_WAIT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unfreed {
    /// The subfolder on whose disk the space is awaited.
    pub subfolder: Subfolder,
    /// The demos that have been deleted in vain, and their size. A trial starts both counts afresh.
    pub demos: u64,
    pub bytes: u64,
    /// The disk's free bytes after the last deletion.
    free_bytes: u64,
    trials: u32,
    /// When the last deletion was, in seconds since 1970.
    deleted_at: u64,
}

impl Unfreed {
    /// What is unfreed after one more demo of `bytes` was deleted in vain, which left `free_bytes` on its disk.
    pub fn after(earlier: Option<Self>, subfolder: Subfolder, bytes: u64, free_bytes: u64, now: SystemTime) -> Self {
        let first = Self { subfolder, demos: 1, bytes, free_bytes, trials: 0, deleted_at: unix_seconds(now) };
        match earlier {
            None => first,
            Some(earlier) if earlier.is_trial_due(now) => Self { trials: earlier.trials.saturating_add(1), ..first },
            Some(earlier) => Self {
                demos: earlier.demos.saturating_add(1),
                bytes: earlier.bytes.saturating_add(bytes),
                trials: earlier.trials,
                ..first
            },
        }
    }

    /// What is still unfreed, now that the disk has `free_bytes`. `None` if the space has come back.
    pub fn reviewed(self, free_bytes: u64, now: SystemTime) -> Option<Self> {
        if has_come_back(self.bytes, self.free_bytes, free_bytes) {
            return None;
        }
        // What servers write while the file system settles must not hide the rise that follows.
        Some(if self.is_settling(now) { Self { free_bytes: free_bytes.min(self.free_bytes), ..self } } else { self })
    }

    /// Whether so much was deleted in vain that no more may be, however short of room the disk is.
    pub fn is_at_limit(&self) -> bool {
        self.bytes >= BYTES_MAX || self.trials > 0
    }

    /// Whether the file system may only be slow to show the space.
    pub fn is_settling(&self, now: SystemTime) -> bool {
        self.waited(now) < SETTLE_TIME
    }

    pub fn is_trial_due(&self, now: SystemTime) -> bool {
        self.waited(now) >= TRIAL_WAIT.saturating_mul(2_u32.saturating_pow(self.trials))
    }

    /// A clock that was set back counts as time that has passed, so that it cannot make a wait endless.
    fn waited(&self, now: SystemTime) -> Duration {
        Duration::from_secs(unix_seconds(now).abs_diff(self.deleted_at))
    }

    /// What is stored in the folder, newest first.
    pub fn load(root: &Path) -> Result<Vec<Self>, Error> {
        let mut all: Vec<_> = entries(root)?.iter().filter_map(|(name, _)| Self::parse(name)).collect();
        all.sort_by_key(|unfreed| Reverse(unfreed.deleted_at));
        Ok(all)
    }

    /// Replaces what is stored in the folder.
    pub fn store(all: &[Self], root: &Path) -> Result<(), Error> {
        // The old files go first, since the new ones may need their inodes.
        for (_, entry) in entries(root)?.iter().filter(|(name, _)| Self::parse(name).is_some()) {
            remove(&entry.path())?;
        }
        for Self { subfolder, demos, bytes, free_bytes, trials, deleted_at } in all {
            let path =
                root.join(format!("{PREFIX}{}@{demos}@{bytes}@{free_bytes}@{trials}@{deleted_at}", subfolder.name()));
            File::create(&path).map_err(Error::io("create it", &path))?;
        }
        Ok(())
    }

    fn parse(name: &str) -> Option<Self> {
        let fields: Vec<_> = name.strip_prefix(PREFIX)?.split('@').collect();
        let [subfolder, demos, bytes, free_bytes, trials, deleted_at] = fields[..] else { return None };
        Some(Self {
            subfolder: Subfolder::named(subfolder)?,
            demos: demos.parse().ok()?,
            bytes: bytes.parse().ok()?,
            free_bytes: free_bytes.parse().ok()?,
            trials: trials.parse().ok()?,
            deleted_at: deleted_at.parse().ok()?,
        })
    }
}

/// Whether the free space has risen as deleting `bytes` should make it. Half is enough, since others write meanwhile.
pub(super) fn has_come_back(bytes: u64, free_before: u64, free_after: u64) -> bool {
    free_after.saturating_sub(free_before) >= bytes.div_ceil(2)
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
