//! Which demos have reached one destination, and the holds on those that have not.
//!
//! A receipt only saves work: without one, a demo is held and compared again.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use tickreel_files as files;
use tickreel_host::Folder;

use super::{short_hash, stamp};
use crate::{Error, ErrorKind};

pub(super) struct Receipts {
    dir: PathBuf,
    /// Where they are kept.
    folder: PathBuf,
    pub hold_name: String,
    /// The demos that are held, or need no hold.
    seen: HashSet<PathBuf>,
}

impl Receipts {
    pub fn new(dir: &Path, destination: &str) -> Self {
        let (folder, hold_name) = (dir.join(".pushed").join(destination), format!("push-{}", &destination[..8]));
        Self { dir: dir.into(), folder, hold_name, seen: HashSet::new() }
    }

    fn path_of(&self, demo: &Path) -> PathBuf {
        self.folder.join(short_hash(demo.strip_prefix(&self.dir).unwrap_or(demo).as_os_str().as_encoded_bytes()))
    }

    /// The version of the object that the demo has been compared with, if it has not changed since.
    pub fn version_of(&self, demo: &Path, stamp: &str) -> Option<String> {
        let text = String::from_utf8(files::read_small(&self.path_of(demo)).ok()?).ok()?;
        Some(text.strip_prefix(stamp)?.strip_prefix(' ')?.strip_suffix('\n')?.into())
    }

    pub fn hold(&mut self, demos: impl Iterator<Item = PathBuf>) -> Result<(), Error> {
        let mut by_folder: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        for demo in demos.filter(|demo| !self.seen.contains(demo)).collect::<Vec<_>>() {
            match demo.metadata().is_ok_and(|found| self.version_of(&demo, &stamp(&found)).is_none())
                && Folder::is_ours(&demo)
            {
                true => by_folder.entry(demo.parent().unwrap_or(&demo).into()).or_default().push(demo),
                false => _ = self.seen.insert(demo),
            }
        }
        let mut failure = Ok(());
        for mut demos in by_folder.into_values() {
            let Some(folder) = Folder::around(&demos[0]) else { continue };
            // All or none are held, and retention may take one before the folder is locked.
            let held = loop {
                let (held, count) = (folder.hold(&self.hold_name, &demos), demos.len());
                demos.retain(|demo| demo.exists());
                if held.is_ok() || demos.len() == count {
                    break held;
                }
            };
            match held {
                Ok(_) => self.seen.extend(demos),
                Err(error) => {
                    failure = Err(Error::new(ErrorKind::Io, format_args!("cannot hold demos for pushing: {error}")))
                }
            }
        }
        failure
    }

    /// Notes that a demo is safe, and gives it up to retention.
    pub fn close(&mut self, demo: &Path, stamp: &str, version: &str) -> Result<(), Error> {
        if self.version_of(demo, stamp).as_deref() != Some(version) {
            // The disk may be full or read-only.
            let _ = fs::create_dir_all(&self.folder)
                .and_then(|()| fs::write(self.path_of(demo), format!("{stamp} {version}\n")));
        }
        self.seen.insert(demo.into());
        let released = Folder::around(demo).map_or(Ok(()), |folder| folder.release_from(&self.hold_name, demo));
        released.map_err(|error| Error::new(ErrorKind::Io, format_args!("it is uploaded, and its hold stays: {error}")))
    }

    /// Holds a demo again whose copy has turned out to be another.
    pub fn reopen(&mut self, demo: &Path) {
        let _ = fs::remove_file(self.path_of(demo));
        self.seen.remove(demo);
        // If it fails, the next call to hold tries again and says why.
        let _ = self.hold([demo.into()].into_iter());
    }

    /// Forgets the demos that are gone.
    pub fn keep_only(&mut self, files: &HashSet<PathBuf>) {
        self.seen.retain(|demo| files.contains(demo));
        let kept: HashSet<_> = files.iter().map(|file| self.path_of(file)).collect();
        let receipts = fs::read_dir(&self.folder).into_iter().flatten().map_while(Result::ok).map(|entry| entry.path());
        receipts.filter(|receipt| !kept.contains(receipt)).for_each(|receipt| _ = fs::remove_file(receipt));
    }
}
