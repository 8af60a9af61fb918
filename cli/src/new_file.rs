//! Output files that appear whole or not at all, and never replace another.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

use crate::failure::Failure;

const EXISTS: &str = "it already exists, and is never overwritten";

/// A file under a temporary name beside its own. Dropping it before [`NewFile::commit`] leaves nothing behind.
pub struct NewFile {
    path: PathBuf,
    file: BufWriter<File>,
    temporary: TempPath,
    write_failed: bool,
}

impl NewFile {
    /// A file with the permissions that any new file gets.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        Self::with_mode(path, 0o666)
    }

    /// A file that only its owner can ever read. Off Unix it has its folder's permissions.
    pub fn create_private(path: &Path) -> Result<Self, Failure> {
        Self::with_mode(path, 0o600)
    }

    fn with_mode(path: &Path, mode: u32) -> Result<Self, Failure> {
        // Only to fail before the work is done: it is `commit` that cannot overwrite.
        if path.symlink_metadata().is_ok() {
            return Err(Failure::file(path, EXISTS));
        }
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".tickreel-")
            .suffix(".tmp")
            .make_in(folder_of(path), |name| create_new(name, mode))
            .map_err(|error| Failure::file(path, format_args!("cannot create it: {error}")))?
            .into_parts();
        Ok(Self { path: path.into(), file: BufWriter::with_capacity(256 << 10, file), temporary, write_failed: false })
    }

    /// Whether a write has failed, for telling which file an error from a copy is about.
    pub fn write_failed(&self) -> bool {
        self.write_failed
    }

    /// Syncs the file and gives it its name.
    pub fn commit(self) -> Result<(), Failure> {
        let Self { path, file, temporary, .. } = self;
        let commit = || {
            file.into_inner()?.sync_all()?;
            temporary.persist_noclobber(&path).map_err(io::Error::from)
        };
        commit().map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Failure::file(&path, EXISTS),
            _ => Failure::file(&path, format_args!("cannot write it: {error}")),
        })?;
        // Not every system or folder allows this, and the file is whole and in place either way.
        let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        self.write_failed |= result.is_err();
        result
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.file.write(bytes);
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.file.flush();
        self.watch(result)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(unix)]
fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().write(true).create_new(true).mode(mode).open(path)
}

#[cfg(not(unix))]
fn create_new(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}
