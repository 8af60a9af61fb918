//! The folder that one or more servers record into.

pub mod archive;
pub mod audit;
mod choice;
mod deletion;
mod disk;
mod holds;
mod listing;
mod manual;
mod order;
mod retention;
mod sweep;
mod unfreed;
mod writing;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

pub(crate) use tickreel_files::sync_folder;
use tickreel_files::{HOST_SUBFOLDERS, is_contended};

#[cfg(test)]
pub(crate) use self::disk::Room;
pub(crate) use self::{
    disk::{Disks, SystemDisks},
    retention::FREE_BYTES_MIN,
    sweep::{SETTLE_POLL, Sweeper, Swept},
    writing::FolderStorage,
};
pub use self::{
    holds::{Hold, HoldChange},
    listing::{Listing, StoredDemo},
    retention::{Deletion, DeletionReason},
};
use crate::{
    Config, Error, ErrorKind,
    ledger::{self, History, Ledger},
    names::Subfolder,
};

const HOLDS: &str = "holds";
const WRITING: &str = ".writing";
const LOCK: &str = ".lock";
/// A server that was stopped while it held the lock must not hang the others for good.
const LOCK_WAIT: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(5);
/// Long work keeps the lock for about this long at a time, which is a small part of `LOCK_WAIT`.
const BATCH_TIME: Duration = Duration::from_millis(250);
/// How long the lock is then left free. Those who wait for it poll, and would miss a shorter gap.
const BATCH_GAP: Duration = LOCK_POLL.saturating_mul(3);

/// A host's files, for tools: list, hold, release, prune and delete. Every call is safe while servers are recording there.
///
/// These calls wait for the disk, so keep them off a game's tick.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    config: Config,
    /// What has been read of the ledgers, so that each listing reads only their new lines.
    history: Arc<Mutex<History>>,
}

impl Folder {
    /// The folder of this config, whose budgets, server name and key it uses. Nothing is touched yet.
    pub fn new(config: &Config) -> Self {
        // A game may change its working directory later.
        let root = std::path::absolute(config.dir()).unwrap_or_else(|_| config.dir().into());
        Self { root, config: config.clone(), history: Arc::default() }
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        &self.root
    }

    pub(crate) fn subfolder(&self, subfolder: Subfolder) -> PathBuf {
        self.root.join(subfolder.name())
    }

    pub(crate) fn lock_path(&self) -> PathBuf {
        self.root.join(LOCK)
    }

    pub(crate) fn holds_path(&self) -> PathBuf {
        self.root.join(HOLDS)
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    fn ledger(&self) -> Ledger<'_> {
        Ledger::new(&self.root, self.config.server(), self.config.secret_key())
    }

    /// Whether a ledger in the folder is signed, and this server has no key. Its deletions would be unsigned, so the
    /// signed ledger's demos would count as vanished, whichever ledger those lines went into.
    pub(crate) fn lacks_key(&self) -> Result<bool, Error> {
        if self.config.secret_key().is_some() {
            return Ok(false);
        }
        Ok(ledger::all_in(&self.root.join(ledger::FOLDER))?.iter().any(|path| ledger::ends_signed(path)))
    }

    /// Fails if this server [lacks the key](Self::lacks_key) for deleting.
    fn require_key(&self) -> Result<(), Error> {
        if self.lacks_key()? {
            let cause = "a ledger in the folder is signed, so deleting needs its key_file";
            return Err(Error::new(ErrorKind::Config, cause).with_path(&self.root));
        }
        Ok(())
    }

    /// Creates the subfolders and the lock's file if they are missing. This is done early, while the disk may still have room for them.
    pub(crate) fn prepare(&self) -> Result<(), Error> {
        for name in Subfolder::ALL.map(Subfolder::name).into_iter().chain([HOLDS, WRITING, ledger::FOLDER]) {
            let path = self.root.join(name);
            fs::create_dir_all(&path).map_err(Error::io("create it", &path))?;
        }
        let lock = self.lock_path();
        open_lock(&lock).map(drop).map_err(Error::io("create it", &lock))
    }

    /// The host's folder that has this demo or ledger. Its settings are the defaults, so it must not be pruned.
    pub(crate) fn around(file: &Path) -> Option<Self> {
        let root_above = |file: PathBuf| {
            let subfolder = file.parent()?;
            let is_known = HOST_SUBFOLDERS.into_iter().any(|name| subfolder.ends_with(name));
            subfolder.parent().filter(|_| is_known)?.canonicalize().ok()
        };
        // The path as given leads to the host's folder if the subfolder is a link to another disk, and the resolved
        // path does if the link is from outside. Only the folder that a host runs in has the lock's file.
        let roots = [Some(file.canonicalize().ok()?), std::path::absolute(file).ok()].map(|file| root_above(file?));
        let used = roots.iter().flatten().find(|root| root.join(LOCK).exists());
        let root = used.or(roots.iter().flatten().next())?.clone();
        Some(Self { root, config: Config::default(), history: Arc::default() })
    }

    /// Locks the folder: until the result is dropped, no other process adds a hold, deletes a demo or appends to a
    /// ledger.
    pub(crate) fn lock(&self) -> Result<File, Error> {
        let (path, start) = (self.lock_path(), Instant::now());
        let lock = || {
            let file = open_lock(&path)?;
            loop {
                match file.try_lock() {
                    Ok(()) => return Ok(file),
                    Err(error) if !is_contended(&error) => return Err(error.into()),
                    Err(_) if start.elapsed() < LOCK_WAIT => thread::sleep(LOCK_POLL),
                    Err(_) => return Err(io::Error::other("another process keeps it locked")),
                }
            }
        };
        lock().map_err(Error::io("lock it", &path))
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(path)
}

/// The entries of a folder whose names are text; none if it does not exist.
pub(crate) fn entries(folder: &Path) -> Result<Vec<(String, fs::DirEntry)>, Error> {
    let all = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let named = |entry: fs::DirEntry| Some((entry.file_name().into_string().ok()?, entry));
    Ok(all.map_err(Error::io("list it", folder))?.into_iter().filter_map(named).collect())
}

/// Deletes a file that may be gone already.
fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io("delete it", path)(error)),
        _ => Ok(()),
    }
}
