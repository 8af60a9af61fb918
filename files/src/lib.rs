//! File operations that tickreel's own crates share. This is not a public API and may change in any release.

// In a browser a `File` is a placeholder with nothing to close.
#![cfg_attr(target_family = "wasm", allow(clippy::drop_non_drop))]

mod access;
mod lock;
mod new_file;
mod replace;
mod slashes;
mod sync;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

pub use self::{
    access::Access,
    lock::{WriterLock, has_writer, is_contended, lock_file_of},
    new_file::{NewFile, is_temporary, remove_abandoned},
    replace::replace,
    slashes::{join, real_path, with_file_name},
    sync::{sync_file, sync_folder},
};

/// The subfolders in which a host keeps demos and ledgers.
pub const HOST_SUBFOLDERS: [&str; 4] = ["matches", "clips", "evidence", "ledgers"];

/// A folder or file that cannot be read, and why.
pub type Unreadable = (PathBuf, io::Error);

/// Whether a path ends in this extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The wanted files below `folder`, sorted by path, with an error for each file or folder that cannot be read.
///
/// The walk enters no linked folder, which could form a cycle, and no hidden folder, such as the one with a host's
/// markers. It does list links to regular files.
pub fn walk(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<Result<PathBuf, Unreadable>> {
    walk_except(folder, |_| false, is_wanted)
}

/// As [`walk`], without entering the subfolders that `is_skipped` accepts.
pub fn walk_except(
    folder: &Path,
    is_skipped: impl Fn(&Path) -> bool,
    is_wanted: impl Fn(&Path) -> bool,
) -> Vec<Result<PathBuf, Unreadable>> {
    walk_entering(folder, &[], is_skipped, is_wanted)
}

/// As [`walk`], with the files in a host's subfolders also where those are links, as to a larger disk.
///
/// A host records and deletes through such a link, so whatever archives or checks its files must follow it. Only the
/// files directly in the linked folder are listed, so there can be no cycle. A link that leads nowhere is an error.
pub fn walk_with_host_links(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<Result<PathBuf, Unreadable>> {
    walk_entering(folder, &HOST_SUBFOLDERS, |_| false, is_wanted)
}

/// Walks `root`, and enters the links that have one of the names in `links`.
fn walk_entering(
    root: &Path,
    links: &[&str],
    is_skipped: impl Fn(&Path) -> bool,
    is_wanted: impl Fn(&Path) -> bool,
) -> Vec<Result<PathBuf, Unreadable>> {
    let (mut found, mut folders, mut targets) = (Vec::new(), vec![(root.to_path_buf(), false)], Vec::new());
    while let Some((folder, is_link)) = folders.pop() {
        let listed = fs::read_dir(&folder).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                let (name, kind) = (entry.file_name(), entry.file_type());
                let path = join(&folder, &name);
                if kind.as_ref().is_ok_and(|kind| kind.is_dir()) {
                    if !is_link && !name.as_encoded_bytes().starts_with(b".") && !is_skipped(&path) {
                        folders.push((path, false));
                    }
                } else if kind.as_ref().is_ok_and(|kind| kind.is_symlink()) && links.iter().any(|link| name == *link) {
                    if !is_link && !path.is_file() {
                        targets.extend(target_inside(root, &path));
                        folders.push((path, true));
                    }
                } else if is_wanted(&path) {
                    let is_file = kind.is_ok_and(|kind| kind.is_file());
                    found.extend(if is_file { Some(Ok(path)) } else { follow_link(path) });
                }
            }
            Ok(())
        });
        found.extend(listed.err().map(|cause| Err((folder, cause))));
    }
    // A file that was reached both directly and through a link keeps the path by which its host knows it.
    found.retain(|found| !found.as_ref().is_ok_and(|path| targets.iter().any(|target| path.parent() == Some(target))));
    found.sort_by_cached_key(|found| match found {
        Ok(path) | Err((path, _)) => path.clone(),
    });
    found
}

/// The path by which a walk of `root` reaches a link's target, if that is inside `root`.
fn target_inside(root: &Path, link: &Path) -> Option<PathBuf> {
    Some(root.join(link.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok()?))
}

/// The walk's result for a link or special file: the path if it leads to a regular file, and nothing for a folder.
fn follow_link(path: PathBuf) -> Option<Result<PathBuf, Unreadable>> {
    match fs::metadata(&path) {
        Ok(target) if target.is_file() => Some(Ok(path)),
        Ok(target) if target.is_dir() => None,
        // Opening a pipe would wait for a writer.
        Ok(_) => Some(Err((path, io::Error::other("it is not a regular file")))),
        Err(cause) => Some(Err((path, cause))),
    }
}

/// A file's path relative to `folder`, with slashes on any system; `None` if it is outside `folder` or not UTF-8.
pub fn key_in(folder: &Path, file: &Path) -> Option<String> {
    let names: Option<Vec<_>> = file.strip_prefix(folder).ok()?.iter().map(|name| name.to_str()).collect();
    names.map(|names| names.join("/"))
}

/// What to call a file in a message about `folder`: its [key](key_in), or else its whole path.
pub fn name_in(folder: &Path, file: &Path) -> String {
    key_in(folder, file).unwrap_or_else(|| file.display().to_string())
}

/// The folder that a file is in, also for a bare file name.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Reads a key, evidence, token or config file. It stops one byte past the size limit for such files, so that the
/// parser can refuse a file that is too large.
pub fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(tickreel_text::FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}
