//! A folder as a store.

use std::{io, ops::Range, path::PathBuf};

use bytes::Bytes;
use tickreel_files as files;
use tickreel_player::FileSource;

use super::read_from;

pub(crate) struct Folder(pub PathBuf);

impl Folder {
    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        // A missing store is an error, whereas a missing folder inside it is just empty.
        self.0.metadata()?;
        if !self.0.join(folder).try_exists()? {
            return Ok(Vec::new());
        }
        let mut all = Vec::new();
        for found in files::walk(&self.0.join(folder), |path| !files::is_temporary(path)) {
            let path = found.map_err(|(_, error)| error)?;
            all.extend(files::key_in(&self.0, &path).zip(Some(path.metadata()?.len())));
        }
        Ok(all)
    }

    pub fn read(&self, key: &str, bytes: Range<u64>) -> io::Result<Bytes> {
        read_from(&FileSource::open(self.0.join(key)).map_err(io::Error::other)?, bytes).map(Bytes::from)
    }
}

#[cfg(feature = "push")]
impl Folder {
    pub fn look(&self, key: &str) -> io::Result<super::Object> {
        let found = self.0.join(key).metadata()?;
        Ok(super::Object { size: found.len(), version: crate::push::stamp(&found) })
    }

    pub fn create(&self, key: &str, content: &dyn tickreel_player::Source, size: u64) -> io::Result<()> {
        use std::io::Write;

        let path = self.0.join(key);
        let folder = path.parent().unwrap_or(&self.0);
        std::fs::create_dir_all(folder)?;
        files::remove_abandoned(folder);
        let mut file = files::NewFile::create(&path)?;
        super::pieces(0..size, 1 << 20).try_for_each(|piece| file.write_all(&read_from(content, piece)?))?;
        file.commit()?;
        // The original may be deleted next, so the new folders must outlive a power cut too.
        folder.ancestors().skip(1).take_while(|above| above.starts_with(&self.0)).try_for_each(files::sync_folder)
    }
}
