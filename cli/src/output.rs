//! The files that commands make.

use std::path::Path;

use tickreel_files::{Access, NewFile};

use crate::{console, failure::Failure};

/// Starts a file at `path` that is made from `original`, and is no more readable than that.
pub fn copy_of(original: &Path, path: &Path) -> Result<NewFile, Failure> {
    NewFile::create_with_access(path, Access::of_copy(original, path)).map_err(Failure::at(path))
}

/// Gives a file its name, and warns if it could not be kept private.
pub fn commit(file: NewFile, path: &Path) -> Result<(), Failure> {
    let is_exposed = file.is_exposed();
    file.commit().map_err(Failure::at(path))?;
    if is_exposed {
        warn_of_exposure(path);
    }
    Ok(())
}

pub fn warn_of_exposure(path: &Path) {
    console::warn_of(
        path,
        "this file system ignores the permissions that would keep it private, so others may read it",
    );
}
