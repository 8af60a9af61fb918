//! Copies objects into new files, and tells a failure of one object from one that must stop the work.

use std::{
    io::{self, Write},
    path::Path,
};

use tickreel_files::{Access, NewFile};

use super::{RestoreOutcome, contents::Object};
use crate::{
    Error, ErrorKind,
    store::{RANGE_BYTES, Store, pieces},
};

/// Why a file is not restored.
pub(super) enum Setback {
    /// The other files may fare better.
    File(RestoreOutcome),
    /// The store or the disk fails, so no other file would.
    Fatal(Error),
}

impl Setback {
    pub fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::File(RestoreOutcome::Damaged(super::damaged(cause)))
    }

    /// A store that answers may refuse one object, such as one that is archived or has expired since the listing.
    pub fn unreadable(object: &Object, error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, NotFound, PermissionDenied};

        let is_refusal = matches!(error.kind(), InvalidData | InvalidInput | NotFound | PermissionDenied);
        let error = Error::caused_by(ErrorKind::Remote, error).context(format_args!("cannot read {}", object.key));
        if is_refusal { Self::File(RestoreOutcome::Failed(error)) } else { Self::Fatal(error) }
    }

    /// A function for `map_err` on a file in the folder.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Fatal(super::local(error).context(path.display()).at(path))
    }

    /// For a file without which the rest must not be restored.
    pub fn into_error(self) -> Error {
        match self {
            Self::Fatal(error) | Self::File(RestoreOutcome::Damaged(error) | RestoreOutcome::Failed(error)) => error,
            Self::File(outcome) => Error::remote(format_args!("{outcome:?}")),
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// The outcome for a file, or the error that stops the work.
pub(super) fn outcome(result: Result<RestoreOutcome, Setback>) -> Result<RestoreOutcome, Error> {
    match result {
        Ok(outcome) | Err(Setback::File(outcome)) => Ok(outcome),
        Err(Setback::Fatal(error)) => Err(error),
    }
}

/// Writes `objects` one after another into a file that will be `path` once it is committed. `progress` is given the
/// size of each range that has been written.
pub(super) fn download<'a>(
    store: &Store,
    objects: impl IntoIterator<Item = &'a Object>,
    path: &Path,
    access: Access,
    mut progress: impl FnMut(u64),
) -> Result<NewFile, Setback> {
    let mut file = NewFile::create_or_resume(path, access).map_err(Setback::at(path))?;
    for object in objects {
        for range in pieces(0..object.size, RANGE_BYTES) {
            let bytes = store.read(&object.key, range).map_err(|error| Setback::unreadable(object, error))?;
            file.write_all(&bytes).map_err(Setback::at(path))?;
            progress(bytes.len() as u64);
        }
    }
    Ok(file)
}

/// Whether the folder has a file at `path`. Anything else of that name is in the way, and is not touched.
pub(super) fn is_there(path: &Path) -> Result<bool, Setback> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Setback::at(path)(error)),
        Ok(file) if !file.is_file() => Err(Setback::damaged("the folder has a link or a folder of this name")),
        // An empty file is a name that a killed run has reserved on a file system without hard links.
        Ok(file) => Ok(file.len() > 0),
    }
}
