//! Which demos are being written, and entering them in the ledger once they are not.
//!
//! Each has an empty marker in `.writing`, which its server keeps locked. The system drops the lock however the server
//! ends, and the marker stays until the demo is in the ledger. So a crash and a clean seal take the same path.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tickreel_player::{Demo, FileSource, Source};
use tickreel_recorder::{SecretKey, Storage, StorageFile};

use super::{Folder, WRITING, entries, remove, sync_folder};
use crate::{
    Error,
    ledger::{Event, Fact},
    names::{self, Shelf},
};

/// A marker is made a moment before its demo. One that is this old and has none never will.
const STALE_MARKER: Duration = Duration::from_secs(3600);
const PROBE_BYTES: usize = 64 << 10;

/// The recorder's storage: it marks each file, and holds evidence before it exists.
#[derive(Clone)]
pub(crate) struct FolderStorage(Arc<Inner>);

struct Inner {
    folder: Folder,
    storage: Box<dyn Storage>,
    /// The hold for each demo that is about to be made. The lock is never kept over a call to the disk.
    births: Mutex<HashMap<String, String>>,
    /// The match file or part that was made last.
    newest_match: Mutex<Option<PathBuf>>,
    open_files: AtomicUsize,
    on_close: Box<dyn Fn() + Send + Sync>,
}

struct MarkedFile {
    /// Both are `None` only while it is dropped.
    file: Option<Box<dyn StorageFile>>,
    marker: Option<File>,
    /// `None` if the storage keeps it elsewhere than on the disk.
    path: Option<PathBuf>,
    owner: Arc<Inner>,
}

impl FolderStorage {
    pub fn new(folder: Folder, storage: Box<dyn Storage>, on_close: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner {
            folder,
            storage,
            births: Mutex::default(),
            newest_match: Mutex::default(),
            open_files: 0.into(),
            on_close: Box::new(on_close),
        }))
    }

    /// Has a demo held from the moment that it is made or, with `None`, takes that back. Gives what was asked before.
    pub fn hold_at_birth(&self, demo: &str, hold: Option<&str>) -> Option<String> {
        let mut births = self.0.births.lock().unwrap_or_else(PoisonError::into_inner);
        match hold {
            Some(hold) => births.insert(demo.into(), hold.into()),
            None => births.remove(demo),
        }
    }

    /// The part that was begun last of the match which starts with this file.
    pub fn newest_part(&self, first: &Path) -> PathBuf {
        let stem = |path: &Path| Some(names::parse(path.file_name()?.to_str()?)?.stem.to_owned());
        let newest = self.0.newest_match.lock().unwrap_or_else(PoisonError::into_inner).clone();
        newest.filter(|newest| stem(newest) == stem(first)).unwrap_or_else(|| first.into())
    }

    /// Whether every file that it made has been closed.
    pub fn is_idle(&self) -> bool {
        self.0.open_files.load(SeqCst) == 0
    }

    /// Whether a match file could be written now.
    pub fn probe(&self) -> Result<(), Error> {
        let (folder, server) = (self.0.folder.shelf(Shelf::Matches), self.0.folder.config.server());
        let path = folder.join(format!(".probe-{server}"));
        remove(&path)?;
        let written = self.0.storage.create(&path).and_then(|mut file| {
            file.append(&[0x55; PROBE_BYTES])?;
            file.sync()
        });
        remove(&path).and(written.map_err(Error::io("write there", &folder)))
    }
}

impl Storage for FolderStorage {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let name = path.file_name().and_then(|name| name.to_str()).filter(|name| names::parse(name).is_some());
        // The game may save a clip of its own through the recorder.
        let Some(name) = name.filter(|_| path.starts_with(&self.0.folder.root)) else {
            return self.0.storage.create(path);
        };
        let (folder, hold) = (self.0.folder.root.join(WRITING), self.hold_at_birth(name, None));
        let mut made = vec![folder.join(name)];
        let mut create = || {
            fs::create_dir_all(&folder)?;
            let marker = File::create_new(&made[0])?;
            marker.lock()?;
            sync_folder(&folder)?;
            made.extend(hold.as_ref().map(|hold| self.0.folder.put_hold(hold, name)).transpose()?);
            let file = Some(self.0.storage.create(path)?);
            Ok(MarkedFile {
                file,
                marker: Some(marker),
                path: path.exists().then(|| path.into()),
                owner: self.0.clone(),
            })
        };
        match create() {
            Ok(file) => {
                self.0.open_files.fetch_add(1, SeqCst);
                if path.starts_with(self.0.folder.shelf(Shelf::Matches)) {
                    *self.0.newest_match.lock().unwrap_or_else(PoisonError::into_inner) = Some(path.into());
                }
                Ok(Box::new(file))
            }
            Err(error) => {
                made.iter().for_each(|path| drop(fs::remove_file(path)));
                Err(error)
            }
        }
    }
}

impl MarkedFile {
    /// Writing to a file that has been deleted succeeds, and all of it is lost when the file is closed.
    fn check_presence(&self) -> io::Result<()> {
        match self.path.as_deref().map(Path::try_exists) {
            Some(Ok(false)) => Err(io::Error::other("it has been deleted or moved")),
            _ => Ok(()),
        }
    }
}

impl StorageFile for MarkedFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.check_presence()?;
        self.file.as_mut().map_or(Ok(()), |file| file.append(bytes))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), |file| file.sync()).and_then(|()| self.check_presence())
    }
}

impl Drop for MarkedFile {
    fn drop(&mut self) {
        self.file = None;
        // Closing would not be enough if a child process that the game is starting has a copy of the descriptor.
        let _ = self.marker.take().map(|marker| marker.unlock());
        self.owner.open_files.fetch_sub(1, SeqCst);
        (self.owner.on_close)();
    }
}

impl Folder {
    pub(super) fn markers(&self) -> Result<Vec<String>, Error> {
        let mut names: Vec<String> = entries(&self.root.join(WRITING))?.into_iter().map(|(name, _)| name).collect();
        names.sort_by_cached_key(|name| names::parse(name).map(|name| (name.stem.to_owned(), name.part)));
        Ok(names)
    }

    /// In doubt, it is.
    pub(super) fn is_live(&self, name: &str) -> bool {
        match File::open(self.root.join(WRITING).join(name))
            .map_err(TryLockError::Error)
            .and_then(|file| file.try_lock_shared())
        {
            Ok(()) => false,
            Err(TryLockError::Error(error)) => error.kind() != io::ErrorKind::NotFound,
            Err(TryLockError::WouldBlock) => true,
        }
    }

    /// Enters this server's closed demos in its ledger. One that fails does not keep the rest out.
    pub(crate) fn settle(&self) -> Result<(), Error> {
        let is_ours = |name: &&String| names::parse(name).is_some_and(|name| name.server == self.config.server());
        let results: Vec<_> = self.markers()?.iter().filter(is_ours).map(|name| self.settle_one(name)).collect();
        results.into_iter().collect()
    }

    fn settle_one(&self, name: &str) -> Result<(), Error> {
        let marker = self.root.join(WRITING).join(name);
        // Asked in this order, since a demo that exists has had its marker locked.
        let shelf = self.shelf_of(name);
        if self.is_live(name) {
            return Ok(());
        }
        let Some(shelf) = shelf else {
            let age = marker.metadata().and_then(|marker| marker.modified()).map(|made| made.elapsed());
            return if age.is_ok_and(|age| age.is_ok_and(|age| age > STALE_MARKER)) { remove(&marker) } else { Ok(()) };
        };
        let _lock = self.lock()?;
        // Another process may have entered it or deleted it in the meantime.
        if marker.exists() {
            match self.describe(shelf, name)? {
                // A full disk or a kill came before its header. It is no demo, and must not pass for held evidence.
                Fact { bytes: 0, .. } => {
                    self.drop_holds_on(name).and_then(|()| remove(&self.shelf(shelf).join(name)))?
                }
                fact => self.ledger().append(&fact)?,
            }
        }
        remove(&marker)
    }

    fn describe(&self, shelf: Shelf, name: &str) -> Result<Fact, Error> {
        let path = self.shelf(shelf).join(name);
        let (bytes, ends_in_seal) = ending(&path).map_err(Error::io("read it", &path))?;
        // After a crash the file has lain unguarded, and our key must not vouch for a seal that is not ours.
        let signer = self.config.secret_key().map(SecretKey::public_key);
        // Opening a demo without a seal would read all of it.
        let demo = ends_in_seal.then(|| Demo::open_file(&path).ok()).flatten();
        let final_hash =
            demo.filter(|demo| signer.is_none() || demo.header().signer() == signer).and_then(|demo| demo.final_hash());
        let event = if final_hash.is_some() { Event::Sealed } else { Event::Unfinished };
        Ok(Fact { final_hash, ..Fact::new(event, shelf, name, bytes) })
    }
}

/// A file's size, and whether it ends as a seal does.
fn ending(path: &Path) -> io::Result<(u64, bool)> {
    let file = FileSource::open(path).map_err(io::Error::other)?;
    Ok((file.size()?, file.ends_in_seal()?))
}
