//! Finds the file that a name in a URL stands for, without ever leaving its folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Whether a name has no `..`, nothing hidden, and nothing that Windows takes for a drive or a stream.
pub(super) fn is_plain(name: &str) -> bool {
    let is_plain_step = |step: &str| !step.is_empty() && !step.starts_with('.') && !step.contains(['\\', '\0']);
    name.split('/').all(is_plain_step) && !(cfg!(windows) && name.contains(':'))
}

/// The regular file with this name below the canonical path `root`. It is not found if the name is not
/// [plain](is_plain), or if the path goes through a symbolic link.
pub(super) fn regular_file(root: &Path, name: &str) -> io::Result<(PathBuf, fs::Metadata)> {
    let path = name.split('/').fold(root.to_path_buf(), |path, step| path.join(step));
    let found = (is_plain(name) && path.canonicalize().is_ok_and(|real| real == path)).then(|| fs::metadata(&path));
    let found = found.and_then(Result::ok).filter(fs::Metadata::is_file).ok_or(io::ErrorKind::NotFound)?;
    Ok((path, found))
}
