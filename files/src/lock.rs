//! How a recorder shows that it is still writing a demo, and how a reader tells.
//!
//! The recorder holds a lock, which the system drops however the process ends. Usually it locks the demo itself. On an
//! SMB share a lock is mandatory and would shut readers out, so there it locks an empty file beside the demo. On Windows
//! it locks nothing, and readers detect its open handle.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

/// Shows that a demo is being written. Keep it until the demo is closed.
#[derive(Debug)]
pub struct WriterLock {
    /// The lock file and its path, unless the lock is on the demo.
    beside: Option<(File, PathBuf)>,
}

impl WriterLock {
    /// Takes the lock for the new, empty `file` at `path`. Without file locks, readers go by the demo's date alone.
    pub fn take(file: &File, path: &Path) -> Self {
        if is_on_smb(file) {
            return Self::beside(path);
        }
        if !cfg!(windows) {
            let _ = file.try_lock();
        }
        Self { beside: None }
    }

    fn beside(demo: &Path) -> Self {
        let path = lock_file_of(demo);
        let file = File::options().write(true).create(true).truncate(false).open(&path).ok();
        Self { beside: file.inspect(|file| _ = file.try_lock()).map(|file| (file, path)) }
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        if let Some((file, path)) = self.beside.take() {
            // A child process that the game is starting may have a copy of the descriptor, so closing is not enough.
            let _ = file.unlock();
            drop(file);
            let _ = fs::remove_file(path);
        }
    }
}

/// The file that a recorder on an SMB share locks for `demo`. A recorder that is killed leaves it behind.
pub fn lock_file_of(demo: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(demo.file_name().unwrap_or_default());
    name.push(".lock");
    demo.with_file_name(name)
}

/// Whether a recorder is writing the demo that is open as `file` and lies at `path`.
#[cfg(not(windows))]
pub fn has_writer(file: &File, path: &Path) -> bool {
    // The lock file is tested first. On SMB, testing the demo's own lock could make one of its recorder's writes fail.
    let beside = path.canonicalize().ok().map(|demo| lock_file_of(&demo)).filter(|beside| beside.is_file());
    beside.and_then(|beside| File::open(beside).ok()).is_some_and(|beside| is_locked(&beside)) || is_locked(file)
}

/// Whether a recorder is writing the demo at `path`. This asks for a handle that cannot be shared with a writer.
#[cfg(windows)]
pub fn has_writer(_file: &File, path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    const SHARING_VIOLATION: i32 = 32;
    let opened = File::options().read(true).share_mode(SHARE_READ_AND_DELETE).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

#[cfg(not(windows))]
fn is_locked(file: &File) -> bool {
    match file.try_lock_shared() {
        Ok(()) => {
            let _ = file.unlock();
            false
        }
        Err(error) => is_contended(&error),
    }
}

/// Whether a lock was refused because someone else holds it. Linux's SMB client reports that as `EACCES`.
pub fn is_contended(error: &TryLockError) -> bool {
    match error {
        TryLockError::WouldBlock => true,
        TryLockError::Error(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

/// The file system's type is asked for, since trying a read proves nothing: it may be answered from a cache, while
/// readers on other machines are shut out.
#[cfg(target_os = "linux")]
fn is_on_smb(file: &File) -> bool {
    const CIFS_SUPER_MAGIC: u32 = 0xFF53_4D42;
    const SMB2_SUPER_MAGIC: u32 = 0xFE53_4D42;
    rustix::fs::fstatfs(file).is_ok_and(|found| matches!(found.f_type as u32, CIFS_SUPER_MAGIC | SMB2_SUPER_MAGIC))
}

#[cfg(not(target_os = "linux"))]
fn is_on_smb(_file: &File) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn on_a_local_disk_the_demo_itself_is_locked_as_earlier_releases_expect() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.reel");
        let (file, reader) = (File::create_new(&path).unwrap(), File::open(&path).unwrap());
        let _lock = WriterLock::take(&file, &path);
        assert!(matches!(reader.try_lock_shared(), Err(TryLockError::WouldBlock)));
        assert!(has_writer(&reader, &path) && !lock_file_of(&path).exists());
        drop(file);
        assert!(!has_writer(&reader, &path));
    }

    #[test]
    fn a_lock_file_shows_a_writer_and_leaves_the_demo_unlocked() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["a.reel", "latest.reel"].map(|name| folder.path().join(name));
        let reader = File::create_new(&path).unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();
        let lock = WriterLock::beside(&path);
        assert!(has_writer(&reader, &path) && has_writer(&reader, &link) && !is_locked(&reader));
        drop(lock);
        assert!(!has_writer(&reader, &path) && !lock_file_of(&path).exists());

        fs::write(folder.path().join(".a.reel.lock"), "").unwrap();
        assert!(lock_file_of(&path).exists() && !has_writer(&reader, &path), "a killed recorder's file is no writer");
    }

    #[test]
    fn smb_reports_a_held_lock_as_access_denied() {
        assert!(is_contended(&TryLockError::Error(rustix::io::Errno::ACCESS.into())));
        assert!(!is_contended(&TryLockError::Error(rustix::io::Errno::NOLCK.into())));
    }
}
