//! What a restore tells its caller.

use crate::Error;

/// One step of a restore.
#[derive(Debug)]
pub enum RestoreEvent<'a> {
    /// A file has been dealt with.
    File(&'a RestoredFile),
    /// Something that the operator should know, as a sentence.
    Warning(&'a str),
    /// The demos are about to be fetched.
    Fetching {
        /// The size of all of them.
        total_bytes: u64,
    },
    /// More of the demos has been fetched.
    Fetched {
        /// The bytes so far.
        bytes: u64,
    },
}

/// What has become of one file.
#[derive(Clone, Debug)]
pub struct RestoredFile {
    /// The file's path inside the folder or, for an object that has no place there, its key. It is raw text.
    pub path: String,
    /// The outcome for this file.
    pub outcome: RestoreOutcome,
    /// The names of the holds on a demo.
    pub holds: Vec<String>,
    /// Whether a ledger says that retention has deleted the demo from the original.
    pub was_pruned: bool,
}

/// The outcome of restoring one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RestoreOutcome {
    /// The file has been written.
    Restored,
    /// The file was in the folder already.
    Present,
    /// The demo is left out, because a person has deleted it.
    Deleted,
    /// The demo is left out, because retention has deleted it, and it was not asked for or the disk lacks the room.
    Pruned,
    /// A ledger or a hold names the demo, and the archive lacks it: it has expired, or was never uploaded.
    Expired,
    /// The object is left out, because it is none of a host's files.
    Foreign,
    /// The object is not what `push` wrote, or the folder has something else under the file's name.
    Damaged(Error),
    /// The object cannot be read.
    Failed(Error),
}

impl RestoreOutcome {
    pub(super) fn of_file(is_new: bool) -> Self {
        if is_new { Self::Restored } else { Self::Present }
    }
}

impl RestoredFile {
    pub(super) fn new(path: &str, outcome: RestoreOutcome) -> Self {
        Self { path: path.into(), outcome, holds: Vec::new(), was_pruned: false }
    }
}

pub(super) struct Reporter<'a>(pub &'a mut dyn FnMut(RestoreEvent<'_>));

impl Reporter<'_> {
    pub fn tell(&mut self, file: RestoredFile) {
        self.0(RestoreEvent::File(&file));
    }

    pub fn warn(&mut self, message: &str) {
        self.0(RestoreEvent::Warning(message));
    }
}
