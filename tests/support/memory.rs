//! Storage and sources in memory that fail, hang and count on request.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard},
};

use tickreel_player::Source;
use tickreel_recorder::{Storage, StorageFile};

/// What goes wrong with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It fails as on a full disk, after taking half of the bytes.
    Fail,
    /// It does not return until [`Memory::wake`].
    Hang,
    /// It does nothing, and gives [`io::ErrorKind::WouldBlock`].
    WouldBlock,
    /// It panics.
    Panic,
}

#[derive(Default)]
struct File {
    bytes: Vec<u8>,
    synced: usize,
}

#[derive(Default)]
struct Disk {
    files: BTreeMap<PathBuf, File>,
    calls: BTreeMap<PathBuf, usize>,
    faults: BTreeMap<(PathBuf, usize), Fault>,
    awake: bool,
}

/// A [`Storage`] in memory. Clones share their files.
#[derive(Clone, Default)]
pub struct Memory(Arc<(Mutex<Disk>, Condvar)>);

impl Memory {
    fn disk(&self) -> MutexGuard<'_, Disk> {
        self.0.0.lock().unwrap()
    }

    /// Makes call number `nth` for `path` go wrong, counting its creation, appends and syncs from 0.
    pub fn inject(&self, path: &str, nth: usize, fault: Fault) {
        self.disk().faults.insert((path.into(), nth), fault);
    }

    /// Lets hung calls go on.
    pub fn wake(&self) {
        self.disk().awake = true;
        self.0.1.notify_all();
    }

    /// The calls made for `path` so far.
    pub fn calls(&self, path: &str) -> usize {
        self.disk().calls.get(Path::new(path)).copied().unwrap_or(0)
    }

    /// A file's bytes; none if there is no such file.
    pub fn bytes(&self, path: impl AsRef<Path>) -> Vec<u8> {
        self.disk().files.get(path.as_ref()).map_or(Vec::new(), |file| file.bytes.clone())
    }

    /// What a power cut would leave of a file.
    pub fn synced_bytes(&self, path: impl AsRef<Path>) -> Vec<u8> {
        self.disk().files.get(path.as_ref()).map_or(Vec::new(), |file| file.bytes[..file.synced].to_vec())
    }

    fn call(&self, path: &Path) -> io::Result<()> {
        let mut disk = self.disk();
        let count = disk.calls.entry(path.into()).or_default();
        let key = (path.into(), std::mem::replace(count, *count + 1));
        match disk.faults.get(&key) {
            Some(Fault::Fail) => return Err(io::ErrorKind::StorageFull.into()),
            Some(Fault::WouldBlock) => return Err(io::ErrorKind::WouldBlock.into()),
            Some(Fault::Hang) => drop(self.0.1.wait_while(disk, |disk| !disk.awake)),
            Some(Fault::Panic) => {
                drop(disk);
                panic!("the storage was told to panic");
            }
            None => {}
        }
        Ok(())
    }
}

impl Storage for Memory {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        self.call(path)?;
        let mut disk = self.disk();
        if disk.files.contains_key(path) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        disk.files.insert(path.into(), File::default());
        Ok(Box::new(Handle(self.clone(), path.into())))
    }
}

struct Handle(Memory, PathBuf);

impl StorageFile for Handle {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let result = self.0.call(&self.1);
        let taken = match &result {
            Ok(()) => bytes.len(),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
            Err(_) => bytes.len() / 2,
        };
        self.0.disk().files.get_mut(&self.1).unwrap().bytes.extend_from_slice(&bytes[..taken]);
        result
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.call(&self.1)?;
        let mut disk = self.0.disk();
        let file = disk.files.get_mut(&self.1).unwrap();
        file.synced = file.bytes.len();
        Ok(())
    }
}

/// A [`Source`] that notes what is read from it, and can be made to answer with an error.
pub struct CountingSource<S> {
    source: S,
    reads: Mutex<Vec<Range<u64>>>,
    error: Mutex<Option<io::ErrorKind>>,
}

impl<S> CountingSource<S> {
    /// Wraps `source`.
    pub fn new(source: S) -> Arc<Self> {
        Arc::new(Self { source, reads: Mutex::default(), error: Mutex::default() })
    }

    /// The reads since this was last called.
    pub fn take_reads(&self) -> Vec<Range<u64>> {
        std::mem::take(&mut self.reads.lock().unwrap())
    }

    /// Makes every read give this error, or work again.
    pub fn answer(&self, error: Option<io::ErrorKind>) {
        *self.error.lock().unwrap() = error;
    }
}

impl<S: Source> Source for CountingSource<S> {
    fn size(&self) -> io::Result<u64> {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if let Some(kind) = *self.error.lock().unwrap() {
            return Err(kind.into());
        }
        self.reads.lock().unwrap().push(offset..offset + buffer.len() as u64);
        self.source.read_at(offset, buffer)
    }
}
