//! Rebuilds a host's folder from what `push` has written.
//!
//! The order keeps a folder safe whenever the work is cut off: holds, then the journal, then the ledgers, and demos
//! last. So retention never sees a demo without its holds. Each file appears whole or not at all.
//!
//! This is for the `tickreel` command. It is not a public API and may change in any release.

mod choice;
mod contents;
mod demos;
mod download;
mod evidence;
mod key;
mod ledgers;
mod report;
mod states;

use std::{fmt, path::Path};

use tickreel_files::Access;
use tickreel_host::{Folder, archive::Rebuild};

pub use self::report::{RestoreEvent, RestoreOutcome, RestoredFile};
use self::{contents::Contents, report::Reporter};
use crate::{Error, ErrorKind, location::Location, store::Store};

/// What to restore.
#[derive(Clone, Debug, Default)]
pub struct RestoreOptions {
    /// The servers whose folder is wanted, each as `NAME` or `NAME-DIGITS`. With none, everything is restored.
    pub servers: Vec<String>,
    /// Whether to leave out the demos that retention has deleted from the original.
    pub skips_pruned: bool,
    /// Who notes in the ledger that the demos without a sound copy are lost, if anyone does.
    pub losses_accepted_by: Option<String>,
}

/// What every step works with.
struct Job<'a> {
    store: Store,
    root: &'a Path,
    folder: Rebuild,
    options: &'a RestoreOptions,
}

/// Restores the archive at an `s3://` or `file://` URL, or in a folder, into `folder`, and tells `report` of each file.
///
/// No file is ever replaced, so a run that has failed can be made again. An error means that the work has stopped.
pub fn restore(
    url: &str,
    folder: &Folder,
    options: &RestoreOptions,
    mut report: impl FnMut(RestoreEvent<'_>),
) -> Result<(), Error> {
    let location = Location::of_store(url)?;
    if let Location::Folder(archive) = &location {
        refuse_overlap(archive, folder.path())?;
    }
    let (store, mut reporter) = (Store::open(&location)?, Reporter(&mut report));
    let contents = Contents::list(&store, &mut reporter).map_err(|error| error.context(location.name().display()))?;
    let series = states::heads(&store, &contents)?;
    let choice = choice::Choice::new(&store, &contents, &series, &options.servers)?;
    let state = states::read(&store, &contents, &series, &choice, &mut reporter)?;

    let job = Job { store, root: folder.path(), folder: Rebuild::begin(folder).map_err(local)?, options };
    let journal_path = job.root.join(Folder::JOURNAL);
    let access = state.key.as_ref().map_or(Access::OWNER, |key| job.access(key, &journal_path));
    let added = job.folder.add_journal(&state.merged.journal, &state.merged.holds, access);
    let (journal, has_grown) = added.map_err(local)?;
    if !state.merged.journal.is_empty() {
        reporter.tell(RestoredFile::new(Folder::JOURNAL, RestoreOutcome::of_file(has_grown)));
    }
    let state_times = ledgers::restore(&job, &choice, &state, &mut reporter)?;
    let listed = job.folder.listed().map_err(local)?;
    let mut plan = demos::Plan::new(&job, &contents, &choice, &listed, &mut reporter)?;
    let unclaimed = evidence::restore(&job, &contents, &plan, &journal, access, &mut reporter)?;
    plan.hold_unknown_clips(&job, &journal, &state_times, &mut reporter)?;
    plan.restore(&job, &journal, &unclaimed, &mut reporter)
}

impl Job<'_> {
    /// The access for a copy at `path` of an object: that of its file in a folder, and the owner's alone for a bucket.
    fn access(&self, key: &str, path: &Path) -> Access {
        match self.store.location_of(key) {
            Location::Folder(original) => Access::of_copy(&original, path),
            _ => Access::OWNER,
        }
    }
}

fn refuse_overlap(archive: &Path, folder: &Path) -> Result<(), Error> {
    let archive = archive.canonicalize().map_err(|error| Error::unreadable_folder(archive, error))?;
    let existing = folder.ancestors().find_map(|known| known.canonicalize().ok());
    if existing.is_some_and(|known| known.starts_with(&archive))
        || folder.canonicalize().is_ok_and(|folder| archive.starts_with(folder))
    {
        return Err(Error::config("one of the archive and the folder to restore is inside the other"));
    }
    Ok(())
}

fn local(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::caused_by(ErrorKind::Io, error)
}

/// For an object whose bytes cannot be what `push` wrote.
fn damaged(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Conflict, cause)
}
