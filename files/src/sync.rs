//! Syncs files and folders, on file systems that may not be able to.
//!
//! Some network and FUSE file systems refuse every sync. Failing there would save no data and stop all recording, so a
//! refusal counts as success. An error that means lost data, such as `EIO` or `ENOSPC`, is still an error.

use std::{fs::File, io, path::Path};

/// Makes a file's bytes and size survive a power cut, if its file system can.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_data() {
        // On macOS the standard library asks for a full flush, which a share can refuse although it takes `fsync`.
        #[cfg(target_vendor = "apple")]
        Err(error) if is_refusal(&error) => unless_refused(rustix::fs::fsync(file).map_err(Into::into)),
        synced => unless_refused(synced),
    }
}

/// Makes a folder's file names survive a power cut, if its file system can. It does nothing on systems other than Unix.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(folder) {
        // A drop folder can be written to but not read, and only a folder that is open for reading can be synced.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        opened => unless_refused(opened?.sync_all()),
    }
}

fn unless_refused(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|error| if is_refusal(&error) { Ok(()) } else { Err(error) })
}

/// Whether the file system does not support syncing, as opposed to having failed at it.
fn is_refusal(error: &io::Error) -> bool {
    // On macOS this is a code of its own, for which the standard library has no kind.
    #[cfg(unix)]
    if rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::NOTSUP) {
        return true;
    }
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_file_system_that_cannot_sync_is_no_error() {
        assert!(File::open("/proc").unwrap().sync_all().is_err());
        sync_folder(Path::new("/proc")).unwrap();
        sync_file(&File::open("/proc/version").unwrap()).unwrap();
        unless_refused(Err(Errno::NOTSUP.into())).unwrap();
    }

    #[test]
    fn a_sync_that_failed_is_an_error() {
        for failure in [Errno::IO, Errno::NOSPC, Errno::DQUOT, Errno::ROFS, Errno::STALE] {
            assert!(unless_refused(Err(failure.into())).is_err(), "{failure}");
        }
        assert!(sync_folder(Path::new("/proc/no-such-folder")).is_err());
    }
}
