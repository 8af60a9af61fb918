//! A status file, and the lock beside it which shows that its writer is alive.
//!
//! The file is overwritten in place, since a new file could not be made on a full disk, which is when it matters most. A
//! reader that meets a half-written one sees that by the checksum, and reads again. The lock is on a second, empty file,
//! because a lock on Windows or SMB would shut readers out.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process, thread,
    time::{Duration, SystemTime},
};

use serde::{Serialize, de::DeserializeOwned};
use tickreel_files::{is_contended, sync_file};

use super::{
    record::{FILE_BYTES_MAX, Record, VERSION},
    unix_ms,
};

pub(super) const EXTENSION: &str = "status";
const LOCK: &str = "lock";
/// Locked by a second writer that wants the same file.
const TWIN: &str = "twin";
/// A reader holds a lock for microseconds, and a writer needs about as long for a record. These tries outlast either,
/// even if it loses the processor meanwhile.
const TRIES: u32 = 10;
const RETRY_TIME: Duration = Duration::from_millis(20);

/// The writer's end.
pub(super) struct StatusFile {
    path: PathBuf,
    lock: Option<Lock>,
    twin: Option<Lock>,
    started: SystemTime,
    beats: u64,
}

struct Lock(File);

impl Lock {
    /// `None` if another writer has it.
    fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(error) if is_contended(&error) => thread::sleep(RETRY_TIME),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child process that the game is starting may have a copy of the descriptor, so closing is not enough.
        let _ = self.0.unlock();
    }
}

impl StatusFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, lock: None, twin: None, started: SystemTime::now(), beats: 0 }
    }

    /// Becomes the file's writer, unless another process is. Returns whether this one is.
    pub fn claim(&mut self) -> io::Result<bool> {
        let lock_path = self.path.with_extension(LOCK);
        // If someone has deleted the lock's file, readers no longer see the lock.
        if self.lock.is_some() && lock_path.try_exists()? {
            return Ok(true);
        }
        self.lock = None;
        // An error shows when the lock's file is made. The folder above is not made: it may be an unmounted disk's.
        let _ = self.path.parent().map(fs::create_dir);
        self.lock = Lock::take(&lock_path)?;
        if self.lock.is_some() {
            self.leave_as_twin();
        }
        Ok(self.lock.is_some())
    }

    /// Lets readers see that a second writer wants the file.
    pub fn wait_as_twin(&mut self) {
        if self.twin.is_none() {
            self.twin = Lock::take(&self.path.with_extension(TWIN)).ok().flatten();
        }
    }

    fn leave_as_twin(&mut self) {
        if self.twin.take().is_some() {
            let _ = fs::remove_file(self.path.with_extension(TWIN));
        }
    }

    /// What the run before has left, if this run has written nothing yet.
    pub fn earlier<T: DeserializeOwned>(&self) -> Option<Record<T>> {
        read(&self.path).ok().filter(|_| self.beats == 0)
    }

    /// Writes a record. Call [`claim`](Self::claim) first.
    pub fn write(&mut self, body: &impl Serialize, ended: bool) -> io::Result<()> {
        self.beats += 1;
        let record = Record {
            version: VERSION,
            pid: process::id(),
            started_unix_ms: unix_ms(self.started),
            written_unix_ms: unix_ms(SystemTime::now()),
            beat: self.beats,
            ended,
            body,
        };
        // The file is opened each time, since a share passes a write on to other machines when the file is closed.
        let written = File::options().create(true).truncate(false).write(true).open(&self.path).and_then(|mut file| {
            file.write_all(&record.encode())?;
            if ended { sync_file(&file) } else { Ok(()) }
        });
        if written.is_err() && ended {
            // The record before would say that this process was killed. Deleting needs no room.
            self.lock = None;
            let _ = fs::remove_file(self.path.with_extension(LOCK));
        }
        written
    }
}

impl Drop for StatusFile {
    fn drop(&mut self) {
        self.leave_as_twin();
    }
}

/// What the lock says of a file's writer.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Writer {
    Alive,
    Gone,
    /// There is no lock's file: the writer has ended and could not write its last record.
    Left,
    /// Why the lock cannot be tested.
    Unknown(String),
}

/// What a reader finds.
pub(super) struct Found<T> {
    /// The error completes "the status file ...".
    pub record: Result<Record<T>, String>,
    pub writer: Writer,
    pub has_twin: bool,
}

impl<T: DeserializeOwned> Found<T> {
    /// Reads the file at `path`. `is_current` says whether a record can be that of a writer that is alive.
    pub fn at(path: &Path, is_current: impl Fn(&Record<T>) -> bool) -> Self {
        let mut tries = 1;
        loop {
            // The lock is tested on both sides of the read, so that a start or a stop in between is not taken for a kill.
            let before = writer_of(&path.with_extension(LOCK));
            let record = read(path);
            let writer = if before == Writer::Alive { before } else { writer_of(&path.with_extension(LOCK)) };
            // A writer that has only just taken the lock is about to replace the record of the run before.
            if writer != Writer::Alive || record.as_ref().is_ok_and(&is_current) || tries == TRIES {
                return Self { record, writer, has_twin: writer_of(&path.with_extension(TWIN)) == Writer::Alive };
            }
            tries += 1;
            thread::sleep(RETRY_TIME);
        }
    }
}

/// The path of the status file that a file in a status folder belongs to. A lock can be there without its status file.
pub(super) fn status_path_of(path: &Path) -> Option<PathBuf> {
    let is_known = [EXTENSION, LOCK].into_iter().any(|extension| path.extension().is_some_and(|own| own == extension));
    is_known.then(|| path.with_extension(EXTENSION))
}

/// Whether there is anything to report at `path`. A lock that nobody holds is not, so that deleting a status file is
/// enough to forget its writer.
pub(super) fn is_in_use(path: &Path) -> bool {
    let is_missing = |error: io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    !path.metadata().is_err_and(is_missing) || writer_of(&path.with_extension(LOCK)) == Writer::Alive
}

fn writer_of(lock: &Path) -> Writer {
    match open_regular(lock).map(|file| file.try_lock_shared().map(|()| Lock(file))) {
        Ok(Ok(_)) => Writer::Gone,
        Ok(Err(error)) if is_contended(&error) => Writer::Alive,
        Ok(Err(error)) => Writer::Unknown(error.to_string()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Writer::Left,
        Err(error) => Writer::Unknown(error.to_string()),
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Record<T>, String> {
    let mut bytes = Vec::new();
    let read = open_regular(path).and_then(|file| file.take(FILE_BYTES_MAX).read_to_end(&mut bytes));
    read.map_err(|error| format!("cannot be read: {error}"))?;
    Record::decode(&bytes)
}

/// Opening a pipe would wait for a writer.
fn open_regular(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("it is not a regular file")) }
}
