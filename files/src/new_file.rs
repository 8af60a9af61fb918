//! Output files that appear whole or not at all, and never replace another file.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

const PREFIX: &str = ".tickreel-";
const SUFFIX: &str = ".tmp";

/// A file that is written under a temporary name in its final folder. Dropping it before [`NewFile::commit`] deletes
/// it.
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    file: BufWriter<File>,
    temporary: TempPath,
    write_failed: bool,
}

impl NewFile {
    /// Starts a file with the permissions that any new file gets.
    pub fn create(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o666)
    }

    /// Starts a file that only its owner can ever read. On systems other than Unix it has its folder's permissions.
    pub fn create_private(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600)
    }

    fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        // This check only fails early, before the work is done. What really prevents overwriting is `commit`.
        if path.symlink_metadata().is_ok() {
            return Err(failure("create", io::ErrorKind::AlreadyExists.into()));
        }
        let made = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .make_in(folder_of(path), |name| create_new(name, mode));
        let (file, temporary) = made.map_err(|error| failure("create", error))?.into_parts();
        // The lock tells `remove_abandoned` that this file is in use.
        let _ = file.try_lock();
        Ok(Self { path: path.into(), file: BufWriter::with_capacity(256 << 10, file), temporary, write_failed: false })
    }

    /// Whether a write has failed. After an error in a copy, this tells whether the output or the input was at fault.
    pub fn write_failed(&self) -> bool {
        self.write_failed
    }

    /// Syncs the file and gives it its final name.
    pub fn commit(self) -> io::Result<()> {
        let Self { path, file, temporary, .. } = self;
        let commit = || {
            let file = file.into_inner()?;
            file.sync_all()?;
            // Under the final name, a lock would tell readers that a recorder is still writing the file.
            let _ = file.unlock();
            temporary.persist_noclobber(&path).map_err(io::Error::from)
        };
        commit().map_err(|error| failure("write", error))?;
        // Some folders cannot be synced, and the file is whole and in place either way.
        let _ = super::sync_folder(folder_of(&path));
        Ok(())
    }

    fn note_failure<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        self.write_failed |= result.is_err();
        result
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.file.write(bytes);
        self.note_failure(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.file.flush();
        self.note_failure(result)
    }
}

/// Whether `path` has the temporary name of a [`NewFile`].
pub fn is_temporary(path: &Path) -> bool {
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
}

/// Deletes the temporary files in `folder` that killed processes have left behind, which are those that nobody has
/// locked.
pub fn remove_abandoned(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
    for path in entries.map(|entry| entry.path()).filter(|path| is_temporary(path) && path.is_file()) {
        if File::open(&path).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            let _ = fs::remove_file(path);
        }
    }
}

fn failure(doing: &str, error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => io::Error::new(error.kind(), "it already exists, and is never overwritten"),
        kind => io::Error::new(kind, format!("cannot {doing} it: {error}")),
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
