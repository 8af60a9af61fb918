//! Tracks which demos are being written, and enters each in the ledger once it is closed.
//!
//! Each open demo has an empty marker file in `.writing`, which its server keeps locked. The system drops the lock
//! however the server ends, and the marker stays until the demo is in the ledger. So a crash and a clean seal are
//! handled by the same code.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tickreel_files::lock_file_of;
use tickreel_player::{Demo, FileSource, Source};
use tickreel_recorder::{SecretKey, Storage, StorageFile};

use super::{Folder, WRITING, entries, remove, sync_folder};
use crate::{
    Error,
    ledger::{Entry, Event, content_hash},
    names::{self, Subfolder},
};

/// A marker is made a moment before its demo. A marker that is this old and has no demo will never get one.
const STALE_MARKER: Duration = Duration::from_secs(3600);
const PROBE_BYTES: usize = 64 << 10;

/// The storage that a host gives its recorders. Before it creates a demo, it makes the demo's marker and any hold that
/// was asked for, so that retention never sees the demo unprotected.
#[derive(Clone)]
pub(crate) struct FolderStorage(Arc<Inner>);

struct Inner {
    folder: Folder,
    storage: Box<dyn Storage>,
    /// The hold for each demo that is about to be made. The lock is never kept over a call to the disk.
    planned_holds: Mutex<HashMap<String, String>>,
    open_files: AtomicUsize,
    on_close: Box<dyn Fn() + Send + Sync>,
}

struct MarkedFile {
    /// `file` and `marker` are `None` only while this is being dropped.
    file: Option<Box<dyn StorageFile>>,
    marker: Option<File>,
    /// `None` if the storage keeps the file elsewhere than on the disk.
    path: Option<PathBuf>,
    owner: Arc<Inner>,
}

impl FolderStorage {
    pub fn new(folder: Folder, storage: Box<dyn Storage>, on_close: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner {
            folder,
            storage,
            planned_holds: Mutex::default(),
            open_files: 0.into(),
            on_close: Box::new(on_close),
        }))
    }

    /// Asks for a demo to be held from the moment that it is created or, with `None`, forgets that request.
    pub fn hold_on_creation(&self, demo: &str, hold: Option<&str>) {
        match hold {
            Some(hold) => self.planned_holds().insert(demo.into(), hold.into()),
            None => self.planned_holds().remove(demo),
        };
    }

    fn planned_holds(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.0.planned_holds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every file that this storage made has been closed.
    pub fn is_idle(&self) -> bool {
        self.0.open_files.load(SeqCst) == 0
    }

    /// Writes and deletes a small file, to find out whether a match file could be written now.
    pub fn probe(&self) -> Result<(), Error> {
        let (folder, server) = (self.0.folder.subfolder(Subfolder::Matches), self.0.folder.config.server());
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
        // A file that is not one of the host's demos needs no marker: the game may save a clip of its own through the
        // recorder.
        let Some(name) = name.filter(|_| path.starts_with(&self.0.folder.root)) else {
            return self.0.storage.create(path);
        };
        let (folder, hold) = (self.0.folder.root.join(WRITING), self.planned_holds().get(name).cloned());
        let mut made = vec![folder.join(name)];
        let mut create = || {
            fs::create_dir_all(&folder)?;
            let marker = File::create_new(&made[0])?;
            marker.lock()?;
            sync_folder(&folder)?;
            if let Some(hold) = &hold {
                made.push(self.0.folder.put_hold(hold, name)?);
            }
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
    /// Fails if the file has been deleted or moved. Writes to a deleted file succeed, and are all lost when it is
    /// closed.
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
        // Unlocked explicitly: closing would not be enough if a child process that the game is starting has a copy of
        // the descriptor.
        let _ = self.marker.take().map(|marker| marker.unlock());
        self.owner.open_files.fetch_sub(1, SeqCst);
        (self.owner.on_close)();
    }
}

impl Folder {
    pub(crate) fn markers(&self) -> Result<Vec<String>, Error> {
        let mut names: Vec<String> = entries(&self.root.join(WRITING))?.into_iter().map(|(name, _)| name).collect();
        // In the order of making, which is the order that the ledger should get them in.
        names.sort_by_cached_key(|name| names::parse(name).map(|name| (name.began(), name.count, name.part)));
        Ok(names)
    }

    /// The offences' clips that this server was still saving when it last stopped.
    pub(crate) fn interrupted_evidence(&self) -> Vec<PathBuf> {
        let is_ours = |name: &String| names::parse(name).is_some_and(|name| name.server == self.config.server());
        let closed = self.markers().unwrap_or_default().into_iter().filter(is_ours).filter(|name| !self.is_live(name));
        let clips = closed.map(|name| self.subfolder(Subfolder::Evidence).join(name));
        clips
            .filter(|clip| clip.metadata().is_ok_and(|file| file.len() > 0) && !clip.with_extension("json").exists())
            .collect()
    }

    /// Whether a server has this demo open. True on I/O errors, so that the demo is never deleted.
    pub(crate) fn is_live(&self, name: &str) -> bool {
        match File::open(self.root.join(WRITING).join(name))
            .map_err(TryLockError::Error)
            .and_then(|file| file.try_lock_shared())
        {
            Ok(()) => false,
            Err(TryLockError::Error(error)) => error.kind() != io::ErrorKind::NotFound,
            Err(TryLockError::WouldBlock) => true,
        }
    }

    /// Enters this server's closed demos in its ledger. If one fails, the others are still entered.
    pub(crate) fn log_closed_demos(&self) -> Result<(), Error> {
        let is_ours = |name: &&String| names::parse(name).is_some_and(|name| name.server == self.config.server());
        let results: Vec<_> = self.markers()?.iter().filter(is_ours).map(|name| self.log_if_closed(name)).collect();
        results.into_iter().collect()
    }

    fn log_if_closed(&self, name: &str) -> Result<(), Error> {
        let marker = self.root.join(WRITING).join(name);
        // Look for the demo before testing the lock. A demo is created only after its marker is locked, so if the demo
        // exists and the lock is free, the demo has been closed.
        let subfolder = self.subfolder_of(name);
        if self.is_live(name) {
            return Ok(());
        }
        let Some(subfolder) = subfolder else {
            let age = marker.metadata().and_then(|marker| marker.modified()).map(|made| made.elapsed());
            return if age.is_ok_and(|age| age.is_ok_and(|age| age > STALE_MARKER)) { remove(&marker) } else { Ok(()) };
        };
        // Hashing a crashed demo can take seconds, for which other servers must not wait.
        let described = self.describe(subfolder, name);
        let _lock = self.lock()?;
        // Another process may have entered or deleted the demo in the meantime.
        if marker.exists() {
            match described? {
                // A full disk or a kill came before the header was written. The empty file is no demo, and must not
                // pass for held evidence.
                Entry { bytes: 0, .. } => {
                    self.drop_holds_on(name).and_then(|()| remove(&self.subfolder(subfolder).join(name)))?
                }
                entry => self.ledger().append(&entry)?,
            }
        }
        remove(&lock_file_of(&self.subfolder(subfolder).join(name)))?;
        remove(&marker)
    }

    fn describe(&self, subfolder: Subfolder, name: &str) -> Result<Entry, Error> {
        let path = self.subfolder(subfolder).join(name);
        let (bytes, ends_in_seal) = ending(&path).map_err(Error::io("read it", &path))?;
        // After a crash, anyone could have replaced the file. So the ledger vouches only for a seal whose header names
        // this server's key.
        let signer = self.config.secret_key().map(SecretKey::public_key);
        // Opening a demo without a seal would read all of it.
        let demo = ends_in_seal.then(|| Demo::open_file(&path).ok()).flatten();
        let final_hash =
            demo.filter(|demo| signer.is_none() || demo.header().signer() == signer).and_then(|demo| demo.final_hash());
        if final_hash.is_some() {
            return Ok(Entry { final_hash, ..Entry::new(Event::Sealed, subfolder, name, bytes) });
        }
        let mut entry = Entry::new(Event::Unfinished, subfolder, name, bytes);
        entry.details.content_hash = Some(content_hash(&path).map_err(Error::io("read it", &path))?);
        Ok(entry)
    }
}

/// A file's size, and whether it ends as a seal does.
pub(super) fn ending(path: &Path) -> io::Result<(u64, bool)> {
    let file = FileSource::open(path).map_err(io::Error::other)?;
    Ok((file.size()?, file.ends_in_seal()?))
}
