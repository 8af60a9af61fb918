//! A server's storage: the real disk, with a witness to each demo's birth and end.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tickreel_recorder::{Disk, Storage, StorageFile};

use crate::{protocol::Report, site::Site};

pub struct WatchedDisk(pub Site);

struct WatchedFile {
    file: Box<dyn StorageFile>,
    path: PathBuf,
    site: Site,
}

/// The host also writes a file to probe for room.
fn is_demo(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "reel")
}

impl Storage for WatchedDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let file = Disk.create(path)?;
        if is_demo(path) {
            Report::Created(path.into()).send();
        }
        Ok(Box::new(WatchedFile { file, path: path.into(), site: self.0.clone() }))
    }
}

impl StorageFile for WatchedFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let is_over_quota = self.site.quota_flag().exists();
        let result = if is_over_quota { Err(io::ErrorKind::StorageFull.into()) } else { self.file.append(bytes) };
        if is_demo(&self.path) && result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
            Report::NoSpace.send();
        }
        result
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file.sync()
    }
}

impl Drop for WatchedFile {
    /// The host still counts the demo as being written, so it must be there.
    fn drop(&mut self) {
        if is_demo(&self.path) {
            match fs::copy(&self.path, self.site.copy_of(&self.path)) {
                Ok(_) => Report::Closed(self.path.clone()),
                Err(_) if !self.path.exists() => Report::DeletedWhileOpen(self.path.clone()),
                Err(error) => Report::Trouble(format!("the soak cannot copy a demo: {error}")),
            }
            .send();
        }
    }
}
