//! Output files that appear whole or not at all, and never replace another file.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tempfile::{NamedTempFile, TempPath};

use crate::{Access, folder_of, sync_file, sync_folder};

const PREFIX: &str = ".tickreel-";
const SUFFIX: &str = ".tmp";
/// A name is reserved only for the time of one rename, so an empty file of this age is left from a killed process.
const RESERVATION_TIME: Duration = Duration::from_secs(60);

/// A file that is written under a temporary name in its final folder. Dropping it before [`NewFile::commit`] deletes
/// it.
///
/// A file system that has neither hard links nor rename flags cannot rename a file without replacing another. There the
/// name is first reserved by an empty file, which stays if the process is killed at that moment.
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    file: BufWriter<File>,
    temporary: TempPath,
    access: Access,
    /// Whether an abandoned reservation may be replaced.
    resumes: bool,
    write_failed: bool,
}

impl NewFile {
    /// Starts a file with the permissions that any new file gets.
    pub fn create(path: &Path) -> io::Result<Self> {
        Self::create_with_access(path, Access::USUAL)
    }

    /// Starts a file that only its owner can ever read. On systems other than Unix it has its folder's permissions.
    pub fn create_private(path: &Path) -> io::Result<Self> {
        Self::create_with_access(path, Access::OWNER)
    }

    /// Starts a file that nobody beyond `access` can ever read, not even under its temporary name.
    pub fn create_with_access(path: &Path, access: Access) -> io::Result<Self> {
        Self::start(path, access, false)
    }

    /// As [`create_with_access`](Self::create_with_access), for a folder in which no file is meant to be empty. An empty file at `path` that is
    /// a minute old is taken for the reservation of a killed process, and is replaced.
    pub fn create_or_resume(path: &Path, access: Access) -> io::Result<Self> {
        Self::start(path, access, is_abandoned_reservation(path))
    }

    fn start(path: &Path, access: Access, resumes: bool) -> io::Result<Self> {
        // This check only fails early, before the work is done. What really prevents overwriting is `commit`.
        if !resumes && path.symlink_metadata().is_ok() {
            return Err(failure("create", io::ErrorKind::AlreadyExists.into()));
        }
        let create = || {
            // The system chooses a new file's group. If that calls for less access, changing the permissions would be
            // too late for someone who has opened the file already.
            let first = temporary_beside(path, access)?;
            let narrowed = access.in_group_of(&first.as_file().metadata()?);
            if narrowed == access { Ok(first) } else { temporary_beside(path, narrowed) }
        };
        let (file, temporary) = create().map_err(|error| failure("create", error))?.into_parts();
        // The lock tells `remove_abandoned` that this file is in use.
        let _ = file.try_lock();
        let file = BufWriter::with_capacity(256 << 10, file);
        Ok(Self { path: path.into(), file, temporary, access, resumes, write_failed: false })
    }

    /// Gives the file the permissions of any new file, once it has turned out to hold nothing private. If they cannot
    /// be changed, it keeps the narrower ones.
    pub fn make_public(&mut self) {
        self.access = Access::USUAL;
        // Creating a file is the only way to learn the umask without changing it for the whole process.
        let usual = temporary_beside(&self.path, Access::USUAL).and_then(|usual| usual.as_file().metadata());
        let _ = usual.and_then(|usual| self.file.get_ref().set_permissions(usual.permissions()));
    }

    /// Whether the file system has ignored the access that was asked for, so that more people can read the file.
    pub fn is_exposed(&self) -> bool {
        self.file.get_ref().metadata().is_ok_and(|file| self.access.is_exceeded_by(&file))
    }

    /// Whether a write has failed. After an error in a copy, this tells whether the output or the input was at fault.
    pub fn write_failed(&self) -> bool {
        self.write_failed
    }

    /// Ends the writing, and gives the temporary name, under which the content can be checked before it is committed.
    pub fn written(&mut self) -> io::Result<&Path> {
        self.flush()?;
        // On Windows, the lock would keep readers out.
        let _ = self.file.get_ref().unlock();
        Ok(&self.temporary)
    }

    /// Dates a file that is [written](Self::written). On a file system that refuses, it keeps the present date.
    pub fn set_modified(&self, time: SystemTime) {
        let _ = self.file.get_ref().set_modified(time);
    }

    /// Syncs the file and gives it its final name.
    pub fn commit(self) -> io::Result<()> {
        let Self { path, file, temporary, resumes, .. } = self;
        let commit = || {
            let file = file.into_inner()?;
            sync_file(&file)?;
            // Under the final name, a lock would tell readers that a recorder is still writing the file.
            let _ = file.unlock();
            // Some shares cannot rename a file that is open.
            drop(file);
            if resumes && is_abandoned_reservation(&path) {
                return Ok(temporary.persist(&path)?);
            }
            match temporary.persist_noclobber(&path) {
                // File systems refuse links with many different codes, and the other way is safe after any error.
                Err(refused) if refused.error.kind() != io::ErrorKind::AlreadyExists => {
                    reserve_and_rename(refused.path, &path)
                }
                renamed => Ok(renamed?),
            }
        };
        commit().map_err(|error| failure("write", error))?;
        sync_folder(folder_of(&path)).map_err(|error| failure("sync", error))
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

impl Seek for NewFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        // Seeking writes out the buffer first.
        let result = self.file.seek(position);
        self.note_failure(result)
    }
}

fn temporary_beside(path: &Path, access: Access) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder_of(path), |name| access.create_new(name))
}

/// Creating the empty file fails if the name is taken, so that file is the only one that the rename can replace.
fn reserve_and_rename(temporary: TempPath, path: &Path) -> io::Result<()> {
    drop(File::create_new(path)?);
    temporary.persist(path).map_err(|failed| {
        // A share may have carried out the rename, and lost only its answer.
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(path);
        }
        failed.error
    })
}

fn is_abandoned_reservation(path: &Path) -> bool {
    let Ok(file) = path.symlink_metadata() else { return false };
    let age = file.modified().ok().and_then(|modified| modified.elapsed().ok());
    file.is_file() && file.len() == 0 && age.is_some_and(|age| age >= RESERVATION_TIME)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_links_a_file_gets_a_free_name_and_never_a_taken_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let rename = |text: &str| {
            let mut temporary = temporary_beside(&path, Access::USUAL).unwrap();
            temporary.write_all(text.as_bytes()).unwrap();
            reserve_and_rename(temporary.into_temp_path(), &path).map_err(|error| error.kind())
        };
        assert_eq!([rename("first"), rename("second")], [Ok(()), Err(io::ErrorKind::AlreadyExists)]);
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn only_an_old_and_empty_file_is_resumed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let leave = |text: &str, age: Duration| {
            fs::write(&path, text).unwrap();
            File::options().write(true).open(&path).unwrap().set_modified(SystemTime::now() - age).unwrap();
        };
        let resume = || NewFile::create_or_resume(&path, Access::USUAL);
        leave("", Duration::ZERO);
        assert!(resume().is_err());
        leave("data", 2 * RESERVATION_TIME);
        assert!(resume().is_err());
        leave("", 2 * RESERVATION_TIME);
        assert!(NewFile::create(&path).is_err());

        let [mut first, second] = [resume().unwrap(), resume().unwrap()];
        first.write_all(b"first").and_then(|()| first.commit()).unwrap();
        assert_eq!(second.commit().unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
    }
}
