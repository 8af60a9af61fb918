//! File operations that tickreel's own crates share. This is not a public API and may change in any release.

mod new_file;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

pub use self::new_file::{NewFile, is_temporary, remove_abandoned};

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
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        let listed = fs::read_dir(&folder).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                let (path, kind) = (entry.path(), entry.file_type());
                if kind.as_ref().is_ok_and(|kind| kind.is_dir()) {
                    if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                        folders.push(path);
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
    found.sort_by_cached_key(|found| match found {
        Ok(path) | Err((path, _)) => path.clone(),
    });
    found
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

/// Syncs a folder, so that its file names survive a power cut. It does nothing on systems other than Unix.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Reads a key, evidence, token or config file. It stops one byte past the size limit for such files, so that the
/// parser can refuse a file that is too large.
pub fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(tickreel_text::FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}
