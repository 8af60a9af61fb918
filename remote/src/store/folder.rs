//! A folder as a store.
//!
//! No object is empty. An empty file is a name that a pusher has reserved on a file system without hard links, and counts
//! as absent.

use std::{io, ops::Range, path::PathBuf};

use bytes::Bytes;
use tickreel_files as files;
use tickreel_player::FileSource;

use super::read_from;

pub(crate) struct Folder {
    pub root: PathBuf,
    /// The folders that this pass has cleared of abandoned temporary files. That takes listing the folder, and all of
    /// a host's demos go into one, so doing it for each file would be quadratic.
    #[cfg(feature = "push")]
    cleared: std::sync::Mutex<std::collections::HashSet<PathBuf>>,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            #[cfg(feature = "push")]
            cleared: Default::default(),
        }
    }

    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        // A missing store is an error, whereas a missing folder inside it is just empty.
        self.root.metadata()?;
        if !self.root.join(folder).try_exists()? {
            return Ok(Vec::new());
        }
        let mut all = Vec::new();
        for found in files::walk(&self.root.join(folder), |path| !files::is_temporary(path)) {
            let path = found.map_err(|(_, error)| error)?;
            all.extend(files::key_in(&self.root, &path).zip(Some(path.metadata()?.len()).filter(|size| *size > 0)));
        }
        Ok(all)
    }

    pub fn read(&self, key: &str, bytes: Range<u64>) -> io::Result<Bytes> {
        read_from(&FileSource::open(self.root.join(key)).map_err(io::Error::other)?, bytes).map(Bytes::from)
    }
}

#[cfg(feature = "push")]
impl Folder {
    pub fn start_pass(&self) {
        crate::push::lock(&self.cleared).clear();
    }

    pub fn look(&self, key: &str) -> io::Result<super::Object> {
        let found = self.root.join(key).metadata()?;
        if found.is_file() && found.len() == 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(super::Object { size: found.len(), version: crate::push::stamp(&found) })
    }

    pub fn create(
        &self,
        key: &str,
        content: &dyn tickreel_player::Source,
        size: u64,
        original: Option<&std::path::Path>,
    ) -> io::Result<()> {
        use std::io::Write;

        let path = self.root.join(key);
        let folder = path.parent().unwrap_or(&self.root);
        std::fs::create_dir_all(folder)?;
        if crate::push::lock(&self.cleared).insert(folder.into()) {
            files::remove_abandoned(folder);
        }
        let access = original.map_or(files::Access::USUAL, |original| files::Access::of_copy(original, &path));
        let write = || {
            let mut file = files::NewFile::create_or_resume(&path, access)?;
            super::pieces(0..size, 1 << 20).try_for_each(|piece| file.write_all(&read_from(content, piece)?))?;
            file.commit()
        };
        // A temporary file is unlocked for a moment at its start and its end, when another pusher can take it for
        // abandoned and delete it. Each pusher clears a folder only once in a pass, so a few more tries are enough.
        let mut written = write();
        for _ in 0..3 {
            if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                written = write();
            }
        }
        written?;
        // The original may be deleted next, so the new folders must outlive a power cut too.
        folder.ancestors().skip(1).take_while(|above| above.starts_with(&self.root)).try_for_each(files::sync_folder)
    }
}
