//! What checking a ledger found.

use std::path::{Path, PathBuf};

use tickreel_player::{Digest, PublicKey};

use super::{Entry, line::Line};

/// What [`verify_ledger`](crate::verify_ledger) found. The paths of demos are inside the host's folder.
#[derive(Clone, Debug, Default)]
pub struct LedgerReport {
    pub(super) lines: u64,
    pub(super) last_hash: Option<Digest>,
    pub(super) damage: Option<(u64, String)>,
    pub(super) untrusted_line: Option<u64>,
    pub(super) has_expected: Option<bool>,
    pub(super) present: u64,
    pub(super) vanished: Vec<PathBuf>,
    pub(super) changed: Vec<PathBuf>,
    pub(super) rewritten: Vec<PathBuf>,
    pub(super) size_only: Vec<PathBuf>,
    pub(super) restored: Vec<PathBuf>,
    pub(super) deleted: Vec<NotedDeletion>,
}

impl LedgerReport {
    /// Whether the ledger has a line, nothing is wrong, and every requested check holds.
    pub fn is_whole(&self) -> bool {
        let checks_hold = self.untrusted_line.is_none() && self.has_expected != Some(false);
        let demos_hold = self.vanished.is_empty() && self.changed.is_empty() && self.rewritten.is_empty();
        self.lines > 0 && self.damage.is_none() && checks_hold && demos_hold
    }

    /// How many lines could be read.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    /// The hash of the last line. To detect lines removed from a ledger's end, store this on another machine, and pass
    /// it to a later check as `expect`.
    pub fn last_hash(&self) -> Option<Digest> {
        self.last_hash
    }

    /// The first line of the file that is altered or does not follow the one before, counted from 1, and why.
    pub fn damage(&self) -> Option<(u64, &str)> {
        self.damage.as_ref().map(|(line, cause)| (*line, cause.as_str()))
    }

    /// If keys were given, the first line of the file that none of them signed.
    pub fn untrusted_line(&self) -> Option<u64> {
        self.untrusted_line
    }

    /// If a hash was expected, whether some line has that hash.
    pub fn has_expected(&self) -> Option<bool> {
        self.has_expected
    }

    /// How many of the ledger's demos are there, with the size and hash that the ledger gives.
    pub fn present(&self) -> u64 {
        self.present
    }

    /// Demos that are gone, although no ledger in the folder has a deletion that counts for them.
    pub fn vanished(&self) -> &[PathBuf] {
        &self.vanished
    }

    /// Demos that have another size or hash than the ledger gives, or cannot be read. No deletion excuses that.
    pub fn changed(&self) -> &[PathBuf] {
        &self.changed
    }

    /// Demos that the ledger enters more than once, with different sizes or hashes.
    pub fn rewritten(&self) -> &[PathBuf] {
        &self.rewritten
    }

    /// The crashed demos among those [present](Self::present) for which the ledger gives only a size, as version 1
    /// lines do. A change to such a demo that keeps its size goes unnoticed.
    pub fn size_only(&self) -> &[PathBuf] {
        &self.size_only
    }

    /// The demos among those [present](Self::present) that this ledger notes as deleted.
    pub fn restored(&self) -> &[PathBuf] {
        &self.restored
    }

    /// The deletions that this ledger notes, in its order, and then those that other ledgers note for its demos.
    pub fn deleted(&self) -> &[NotedDeletion] {
        &self.deleted
    }

    /// For a ledger that was checked beside the one that has the expected hash.
    pub(crate) fn forget_expected(&mut self) {
        self.has_expected = None;
        for deletion in &mut self.deleted {
            deletion.is_after_expected = None;
        }
    }
}

/// A ledger's line that says that a demo was deleted.
#[derive(Clone, Debug)]
pub struct NotedDeletion {
    entry: Entry,
    server: String,
    signer: Option<PublicKey>,
    is_after_expected: Option<bool>,
}

impl NotedDeletion {
    pub(super) fn new(line: &Line, is_after_expected: Option<bool>) -> Self {
        Self { entry: line.entry.clone(), server: line.server.clone(), signer: line.signer, is_after_expected }
    }

    /// The demo's path inside the host's folder.
    pub fn path(&self) -> &Path {
        Path::new(&self.entry.file)
    }

    /// When the line was written, in RFC 3339, by the clock of whoever wrote it.
    pub fn time(&self) -> &str {
        &self.entry.time
    }

    /// The name of the server that wrote the line.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The [name](crate::DeletionReason::name) of retention's reason, or `manual` for [`Folder::delete`](crate::Folder::delete).
    pub fn reason(&self) -> &str {
        self.entry.reason.as_deref().unwrap_or_default()
    }

    /// For a manual deletion, who made it, in their own words.
    pub fn by(&self) -> Option<&str> {
        self.entry.details.by.as_deref()
    }

    /// For a manual deletion, why it was made.
    pub fn note(&self) -> Option<&str> {
        self.entry.details.note.as_deref()
    }

    /// The key that signed the line. Unless the check was given trusted keys, this can be anybody's.
    pub fn signer(&self) -> Option<PublicKey> {
        self.signer
    }

    /// Whether the line comes after the one with the expected hash. `None` if no hash was expected, or the line is in
    /// another ledger, whose order against this one nothing proves.
    pub fn is_after_expected(&self) -> Option<bool> {
        self.is_after_expected
    }
}
