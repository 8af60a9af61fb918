//! The storage that demos are written to: a trait, and the file system as its default.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tickreel_files::{WriterLock, sync_file, sync_folder};

use crate::browser;

/// Makes the files that a recorder writes. [`Disk`] is the default.
///
/// Each file is made and written on a thread of its own, so any call may block or fail without harm to the match. Only
/// the file given to [`RecorderBuilder::file`](crate::RecorderBuilder::file) is made on the thread that starts the
/// recorder.
///
/// A recorder [without threads](crate::RecorderBuilder::start_without_threads) makes every later call from its pump.
/// There, a call of this trait or of [`StorageFile`] may do nothing and give [`io::ErrorKind::WouldBlock`]. That is no
/// error, and the call is made again in the pump's next run.
pub trait Storage: Send + Sync + 'static {
    /// Makes a new, empty file. If there is one at `path`, it must fail with [`io::ErrorKind::AlreadyExists`].
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>>;
}

/// One file of a [`Storage`]. After an error nothing more is appended to it.
pub trait StorageFile: Send {
    /// Adds all of `bytes` to the end of the file, so that they outlive the process.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Makes the file's bytes and its name outlive a power cut.
    fn sync(&mut self) -> io::Result<()>;

    /// Says that a whole chunk has been appended. This is how a host knows which ticks have reached which file.
    #[doc(hidden)]
    fn chunk_written(&mut self, _chunk: WrittenChunk) {}
}

/// The ticks of a chunk that a file has taken.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct WrittenChunk {
    pub first_tick: u64,
    pub last_tick: u64,
    /// Whether the next chunk has more of the last tick.
    pub continues: bool,
    /// Whether the chunk before has the beginning of the first tick.
    pub starts_mid_tick: bool,
}

/// The file system. It makes missing folders. Where a file system does not support syncing, `sync` does nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Storage for Disk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        if browser::IS_TARGET {
            return Err(browser::no_disk());
        }
        let path = std::path::absolute(path)?;
        let mut unsynced_folders = Vec::new();
        for folder in path.ancestors().skip(1) {
            unsynced_folders.push(folder.to_owned());
            if folder.exists() {
                break;
            }
        }
        if let [folder, _, ..] = &unsynced_folders[..] {
            fs::create_dir_all(folder)?;
        }
        let file = File::create_new(&path)?;
        let _lock = WriterLock::take(&file, &path);
        Ok(Box::new(DiskFile { file, _lock, unsynced_folders }))
    }
}

struct DiskFile {
    file: File,
    /// Tells readers that the file is still being written. It comes after `file`, so that it is dropped later.
    _lock: WriterLock,
    /// The folders that gained an entry when this file was made. Its name is durable only once they are synced.
    unsynced_folders: Vec<PathBuf>,
}

impl StorageFile for DiskFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        sync_file(&self.file)?;
        self.unsynced_folders.drain(..).try_for_each(|folder| sync_folder(&folder))
    }
}
