//! Which demos have reached one destination, and the holds on those that have not.
//!
//! A receipt is a small file under `.pushed` with a demo's stamp and its object's version. It only saves work: without
//! one, a demo is held and compared again.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use tickreel_files as files;
use tickreel_host::Hold;

use super::stamp;
use crate::{
    Error, ErrorKind,
    layout::{is_hex, short_hash},
    state::{CHANGE_BYTES_MAX, State},
};

const HOLD_PREFIX: &str = "push-";
const HOLD_DIGITS: usize = 8;

/// Whether a hold is one that `push` keeps on a demo until it is uploaded, to any destination.
pub(super) fn is_push_hold(name: &str) -> bool {
    name.strip_prefix(HOLD_PREFIX).is_some_and(|digits| digits.len() == HOLD_DIGITS && is_hex(digits))
}

pub(super) struct Receipts {
    dir: PathBuf,
    /// The folder of this destination's receipts.
    folder: PathBuf,
    pub hold: Hold,
    /// The demos that are held, or need no hold.
    seen: HashSet<PathBuf>,
}

impl Receipts {
    pub fn new(dir: &Path, destination: &str) -> Self {
        let hold = Hold::new(&format!("{HOLD_PREFIX}{}", &destination[..HOLD_DIGITS]));
        Self { dir: dir.into(), folder: dir.join(".pushed").join(destination), hold, seen: HashSet::new() }
    }

    fn path_of(&self, demo: &Path) -> PathBuf {
        self.folder.join(short_hash(demo.strip_prefix(&self.dir).unwrap_or(demo).as_os_str().as_encoded_bytes()))
    }

    /// The version of the object that the demo has been compared with, if it has not changed since.
    pub fn version_of(&self, demo: &Path, stamp: &str) -> Option<String> {
        let text = String::from_utf8(files::read_small(&self.path_of(demo)).ok()?).ok()?;
        Some(text.strip_prefix(stamp)?.strip_prefix(' ')?.strip_suffix('\n')?.into())
    }

    /// Holds those of `demos` that have no receipt for their current content.
    pub fn hold(&mut self, demos: impl Iterator<Item = PathBuf>) -> Result<(), Error> {
        let lacks_receipt =
            |demo: &&PathBuf| demo.metadata().is_ok_and(|file| self.version_of(demo, &stamp(&file)).is_none());
        let new: Vec<_> = demos.filter(|demo| !self.seen.contains(demo)).collect();
        let held = self.hold.add(&new.iter().filter(lacks_receipt).collect::<Vec<_>>());
        held.map_err(|error| Error::caused_by(ErrorKind::Io, error).context("cannot hold demos for pushing"))?;
        self.seen.extend(new);
        Ok(())
    }

    /// Writes a demo's receipt and removes its hold, so that retention may delete it.
    pub fn close(&mut self, demo: &Path, stamp: &str, version: &str) -> Result<(), Error> {
        if self.version_of(demo, stamp).as_deref() != Some(version) {
            // A failure is ignored, since the disk may be full or read-only and a receipt only saves work.
            let _ = fs::create_dir_all(&self.folder)
                .and_then(|()| fs::write(self.path_of(demo), format!("{stamp} {version}\n")));
        }
        self.seen.insert(demo.into());
        let released = self.hold.remove(demo);
        released.map_err(|error| Error::caused_by(ErrorKind::Io, error).context("it is uploaded, and its hold stays"))
    }

    /// Removes a demo's receipt and holds it again, because the store turned out to have other bytes under its name.
    pub fn reopen(&mut self, demo: &Path) {
        let _ = fs::remove_file(self.path_of(demo));
        self.seen.remove(demo);
        // If holding fails, the next call to `hold` tries again and reports why.
        let _ = self.hold([demo.into()].into_iter());
    }

    /// The holds and the journal's size that were last uploaded for a journal. The caller must check them against the store.
    pub fn state_of(&self, journal: &Path) -> Option<(BTreeSet<String>, usize)> {
        let path = self.path_of(journal);
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= CHANGE_BYTES_MAX)?;
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// Notes what has been uploaded for a journal, so that the next upload need have only what is new.
    pub fn note_state(&self, journal: &Path, state: &State) {
        let text = serde_json::to_vec(&(&state.holds, state.journal.len())).unwrap_or_default();
        // A failure is ignored, as for a demo's receipt.
        let _ = fs::create_dir_all(&self.folder).and_then(|()| fs::write(self.path_of(journal), text));
    }

    /// Forgets the demos that are gone.
    pub fn keep_only(&mut self, files: &HashSet<PathBuf>) {
        self.seen.retain(|demo| files.contains(demo));
        let kept: HashSet<_> = files.iter().map(|file| self.path_of(file)).collect();
        let receipts = fs::read_dir(&self.folder).into_iter().flatten().map_while(Result::ok).map(|entry| entry.path());
        for receipt in receipts.filter(|receipt| !kept.contains(receipt)) {
            let _ = fs::remove_file(receipt);
        }
    }
}
