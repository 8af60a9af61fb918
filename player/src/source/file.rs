//! A demo on disk, and whether it is still being written.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tickreel_files::has_writer;

use crate::{Demo, Error, PartSource, Source};

/// A file that no recorder has locked may still be growing, as it does while it is being copied. It counts as
/// finished once nothing has written to it for this long.
const QUIET_TIME: Duration = Duration::from_secs(5);

/// A file on disk.
///
/// The file [may grow](Source::may_grow) while a recorder has it open, and for 5 seconds after anything has written to
/// it.
#[derive(Debug)]
pub struct FileSource {
    file: Mutex<File>,
    path: PathBuf,
}

impl FileSource {
    /// Opens a regular file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_regular(path.as_ref()).map_err(|error| Error::io("open it", error).in_file(path.as_ref()))
    }

    /// Whether the file's last bytes look like a seal's. This is one small read, whereas opening a demo without a seal
    /// reads all of it.
    pub fn ends_in_seal(&self) -> io::Result<bool> {
        Demo::ends_in_seal(self)
    }

    fn open_regular(path: &Path) -> io::Result<Self> {
        let file = match fs::metadata(path)? {
            found if found.is_file() => File::open(path),
            found if found.is_dir() => Err(io::Error::other("it is a folder")),
            // Opening a pipe could wait for ever, and a demo is not read in order.
            _ => Err(io::Error::other("it is a pipe or a device; save it to a file first")),
        };
        Ok(Self { file: Mutex::new(file?), path: path.into() })
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for FileSource {
    fn size(&self) -> io::Result<u64> {
        Ok(self.file().metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file();
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer).map_err(|error| match error.kind() {
            kind @ io::ErrorKind::PermissionDenied if has_writer(&file, &self.path) => io::Error::new(
                kind,
                "its writer has locked it, which on this share shuts readers out until it is closed",
            ),
            _ => error,
        })
    }

    fn may_grow(&self) -> io::Result<bool> {
        let found = self.file().metadata()?;
        let age = found.modified()?.elapsed().unwrap_or_else(|ahead| ahead.duration());
        // An empty file is not tested for a lock: the recorder takes its lock before the first byte, and the test
        // could make that fail.
        Ok(age < QUIET_TIME || (found.len() > 0 && has_writer(&self.file(), &self.path)))
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        Ok(path.try_exists()?.then(|| PartSource::file(path)))
    }
}

/// A file that is open only during a call. Each read is a segment or more, so reopening adds little.
pub(crate) struct Unopened(pub PathBuf);

impl Source for Unopened {
    fn size(&self) -> io::Result<u64> {
        FileSource::open_regular(&self.0)?.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        FileSource::open_regular(&self.0)?.read_at(offset, buffer)
    }

    fn may_grow(&self) -> io::Result<bool> {
        FileSource::open_regular(&self.0)?.may_grow()
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        Ok(path.try_exists()?.then(|| PartSource::file(path)))
    }
}
