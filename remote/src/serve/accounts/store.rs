//! Reads and changes the accounts file, which the server and the `account` command share, and keeps its log.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use jiff::Timestamp;
use tickreel_files as files;
use tickreel_text::printable;

use super::file::{AccountsFile, FILE_BYTES_MAX};
use crate::{
    Error, ErrorKind,
    serve::{lock, site::owner_only},
};

const FILE: &str = "accounts.json";
/// The next version of the file while it is being written. Only the holder of the lock uses this name.
const NEXT: &str = ".accounts.next";
const LOCK: &str = ".accounts.lock";
const LOG: &str = "accounts.log";
/// A change takes three syncs. This allows for a queue of them on a slow disk.
const LOCK_WAIT: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(10);

pub(super) struct Store {
    pub folder: PathBuf,
    /// The bytes that were read last, and what they hold.
    parsed: Mutex<Option<(Vec<u8>, Arc<AccountsFile>)>>,
}

/// A change that is being made under the lock.
pub(super) struct Change {
    pub file: AccountsFile,
    pub now: u64,
    entries: String,
}

impl Change {
    /// Adds a line to the log: who did what.
    pub fn enter(&mut self, author: &str, deed: &str) {
        let time = Timestamp::from_second(self.now as i64).unwrap_or_default();
        self.entries += &format!("{time} {}: {}\n", printable(author), printable(deed));
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, parsed: Mutex::default() }
    }

    /// The accounts as they are now. The file is read each time, because its size and date need not show a change, and
    /// a revoked account must be refused at once.
    pub fn read(&self) -> Result<Arc<AccountsFile>, Error> {
        let path = self.folder.join(FILE);
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| file.take(FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Arc::default()),
            read => read.map_err(failure("read", &path))?,
        };
        let mut parsed = lock(&self.parsed);
        if let Some((_, file)) = parsed.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(file.clone());
        }
        let file =
            AccountsFile::parse(&bytes).map_err(|cause| Error::config(cause).context(path.display()).at(&path))?;
        Ok(parsed.insert((bytes, Arc::new(file))).1.clone())
    }

    /// Applies `edit` to the accounts while no other thread or process can. If it fails, nothing is changed.
    pub fn change<T>(&self, edit: impl FnOnce(&mut Change) -> Result<T, Error>) -> Result<T, Error> {
        let lock_path = self.folder.join(LOCK);
        let lock_file = take_lock(&lock_path).map_err(failure("lock", &lock_path))?;
        let changed = self.read().and_then(|before| {
            let mut change = Change { file: AccountsFile::clone(&before), now: now(), entries: String::new() };
            let result = edit(&mut change)?;
            if change.file != *before {
                self.save(&change)?;
            }
            Ok(result)
        });
        // A child process that another thread is starting may have a copy of the descriptor, so closing is not enough.
        let _ = lock_file.unlock();
        changed
    }

    /// The log is written after the new file and before the rename, so that no change takes effect without its entry.
    fn save(&self, change: &Change) -> Result<(), Error> {
        let [path, next, log] = [FILE, NEXT, LOG].map(|name| self.folder.join(name));
        let _ = fs::remove_file(&next);
        let write_next = || {
            let mut file = owner_only().write(true).create_new(true).open(&next)?;
            check_same_owner(&file, &path)?;
            file.write_all(&change.file.to_bytes()).and_then(|()| files::sync_file(&file))
        };
        write_next().map_err(failure("write", &path))?;
        let append = || {
            let mut file = owner_only().append(true).create(true).open(&log)?;
            file.write_all(change.entries.as_bytes()).and_then(|()| files::sync_file(&file))
        };
        append().map_err(failure("write", &log))?;
        files::replace(&next, &path).and_then(|()| files::sync_folder(&self.folder)).map_err(failure("write", &path))
    }
}

fn take_lock(path: &Path) -> io::Result<File> {
    let file = owner_only().write(true).create(true).truncate(false).open(path)?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(error) if !files::is_contended(&error) => return Err(error.into()),
            Err(_) if start.elapsed() < LOCK_WAIT => thread::sleep(LOCK_POLL),
            Err(_) => return Err(io::Error::other("another process keeps it locked")),
        }
    }
}

/// If root replaced the file, the server's own user could read it no longer, and all staff would be shut out.
#[cfg(unix)]
fn check_same_owner(new: &File, old: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    match old.metadata() {
        Ok(old) if old.uid() != new.metadata()?.uid() => Err(io::Error::other(format!(
            "it belongs to another user; run this as that user, as with `sudo -u '#{}'`",
            old.uid()
        ))),
        _ => Ok(()),
    }
}

#[cfg(not(unix))]
fn check_same_owner(_new: &File, _old: &Path) -> io::Result<()> {
    Ok(())
}

fn failure(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| {
        Error::caused_by(ErrorKind::Io, error).context(format_args!("cannot {verb} {}", path.display())).at(path)
    }
}
