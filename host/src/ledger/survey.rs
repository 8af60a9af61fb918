//! What a folder's ledgers say should be in it, for rebuilding the folder from an archive.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    Entry, Event, MANUAL, Pin, all_in,
    check::{counts_for, read},
};
use crate::Error;

/// What the ledgers say has become of a demo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// No ledger notes its deletion.
    #[default]
    Kept,
    /// Retention has deleted it.
    Pruned,
    /// A person has deleted it.
    Deleted,
}

/// A demo that a ledger names.
#[derive(Default)]
pub struct Listed {
    /// What has become of the demo.
    pub fate: Fate,
    /// The ledger that enters the demo, and what it says. `None` if only its deletion is noted.
    entry: Option<(PathBuf, Pin)>,
}

impl Listed {
    /// The ledger that enters the demo.
    pub fn ledger(&self) -> Option<&Path> {
        self.entry.as_ref().map(|(ledger, _)| ledger.as_path())
    }

    /// The demo's size, if a ledger enters it.
    pub fn bytes(&self) -> Option<u64> {
        self.pin().map(|pin| pin.bytes)
    }

    /// Whether the file at `path` has the size and the hash that the ledger gives.
    pub fn fits(&self, path: &Path) -> io::Result<bool> {
        self.pin().map_or(Ok(true), |pin| pin.fits(path))
    }

    /// Whether the ledger has the hash of all the file's bytes, as it has for a crashed demo.
    pub fn has_content_hash(&self) -> bool {
        self.pin().is_some_and(|pin| pin.event == Event::Unfinished && !pin.is_size_only)
    }

    /// When the demo was sealed. A crashed demo's line says only when its server next started.
    pub fn sealed_at(&self) -> Option<SystemTime> {
        self.pin().filter(|pin| pin.event == Event::Sealed)?.time
    }

    pub(crate) fn pin(&self) -> Option<&Pin> {
        self.entry.as_ref().map(|(_, pin)| pin)
    }
}

/// The demos that the ledgers in `folder` name, by their paths inside the host's folder.
///
/// A ledger that cannot be read is an error, since it may be the one that notes a deletion.
pub(crate) fn survey(folder: &Path) -> Result<BTreeMap<String, Listed>, Error> {
    let mut demos: BTreeMap<String, Listed> = BTreeMap::new();
    let mut deletions = Vec::new();
    for ledger in all_in(folder)? {
        let (report, pins) = read(&ledger, &[], None)?;
        for (demo, pin) in pins {
            demos.entry(demo.to_string_lossy().into()).or_default().entry.get_or_insert((ledger.clone(), pin));
        }
        deletions.extend(report.deleted);
    }
    for deletion in deletions {
        let listed = demos.entry(deletion.path().to_string_lossy().into()).or_default();
        if listed.pin().is_none_or(|pin| counts_for(&deletion, pin)) {
            listed.fate = listed.fate.max(if deletion.reason() == MANUAL { Fate::Deleted } else { Fate::Pruned });
        }
    }
    Ok(demos)
}

/// The demo that each line in a piece of a ledger names, and whether the line says that a person has deleted it. No hash
/// or signature is checked, and a line that cannot be read is passed over.
pub fn demos_in_ledger_piece(piece: &[u8]) -> impl Iterator<Item = (String, bool)> {
    let entries = piece.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    entries.map(|entry| (entry.file, entry.event == Event::Deleted && entry.reason.as_deref() == Some(MANUAL)))
}

/// The number of the first line at which a ledger's chain breaks, and why. An error means that no line can be read.
pub fn ledger_damage(path: &Path) -> Result<Option<(u64, String)>, Error> {
    let (report, _) = read(path, &[], None)?;
    Ok(report.damage.or((report.lines == 0).then(|| (1, "it has no line".into()))))
}
