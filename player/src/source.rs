//! Where a demo's bytes come from.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use crate::Error;

/// Bytes that can be read in any order: a [`FileSource`], a `Vec<u8>`, or your own.
///
/// A source that has to fetch them may answer [`io::ErrorKind::WouldBlock`]. A [`DemoPlayer`](crate::DemoPlayer) then
/// says that it is buffering and asks again; other calls fail with [`ErrorKind::NotReady`](crate::ErrorKind::NotReady).
pub trait Source: Send + Sync {
    /// How many bytes there are now.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read_exact(buffer)
    }
}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn size(&self) -> io::Result<u64> {
        (**self).size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        (**self).read_at(offset, buffer)
    }
}

/// A file on disk.
#[derive(Debug)]
pub struct FileSource(Mutex<File>);

impl FileSource {
    /// Opens a regular file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        open_regular(path.as_ref()).map(Self::new).map_err(|error| Error::io("open it", &error))
    }

    pub(crate) fn new(file: File) -> Self {
        Self(Mutex::new(file))
    }
}

pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    match fs::metadata(path)? {
        found if found.is_file() => File::open(path),
        found if found.is_dir() => Err(io::Error::other("it is a folder")),
        // Opening a pipe could wait for ever, and a demo is not read in order.
        _ => Err(io::Error::other("it is a pipe or a device; save it to a file first")),
    }
}

impl Source for FileSource {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

/// Reads `len` bytes, which the caller has checked against the source's size.
pub(crate) fn read(source: &dyn Source, offset: u64, len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; len];
    source.read_at(offset, &mut bytes).map_err(|error| Error::io("read it", &error).at_offset(offset))?;
    Ok(bytes)
}
