//! Builds paths with `/` on every system, so that a name inside a host's folder is printed and stored in one way, and a
//! URL that is kept as a path stays a URL. On Unix these functions are the standard library's.

use std::{
    ffi::OsStr,
    io,
    path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf},
};

/// As [`Path::join`], with `/` between the two. The folder keeps its own separators.
pub fn join(folder: impl AsRef<Path>, inside: impl AsRef<Path>) -> PathBuf {
    join_with(folder.as_ref(), "/", inside.as_ref())
}

/// As [`Path::with_file_name`], with the separator that `path` has before its file name.
pub fn with_file_name(path: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let Some(folder) = path.file_name().and(path.parent()) else { return path.with_file_name(name) };
    let has_slash = path.as_os_str().as_encoded_bytes().get(folder.as_os_str().len()) == Some(&b'/');
    join_with(folder, if has_slash { "/" } else { MAIN_SEPARATOR_STR }, name.as_ref().as_ref())
}

/// As [`Path::canonicalize`], for a path that people will see. On Windows it has no `\\?\` in front, unless it would then
/// name another file.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(|rest| {
        PathBuf::from(rest.strip_prefix(r"UNC\").map_or_else(|| rest.into(), |share| format!(r"\\{share}")))
    });
    Ok(plain.filter(|plain| plain.is_absolute() && plain.canonicalize().is_ok_and(|it| it == real)).unwrap_or(real))
}

fn join_with(folder: &Path, separator: &str, inside: &Path) -> PathBuf {
    let usual = folder.join(inside);
    if !cfg!(windows) {
        return usual;
    }
    // Behind `\\?\`, Windows takes a slash for part of a name.
    let is_verbatim = matches!(folder.components().next(), Some(Component::Prefix(it)) if it.kind().is_verbatim());
    let has_added_separator = usual.as_os_str().len() == folder.as_os_str().len() + 1 + inside.as_os_str().len();
    if is_verbatim || !has_added_separator {
        return usual;
    }
    [folder.as_os_str(), separator.as_ref(), inside.as_os_str()].join(OsStr::new("")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slash_is_added_only_where_one_is_missing() {
        let folders = [("", "x"), ("a", "a/x"), ("a/", "a/x"), ("/", "/x"), ("s3://b/c", "s3://b/c/x")];
        let on_windows = [(r"C:\a", r"C:\a/x"), (r"C:\", r"C:\x"), ("C:", "C:x"), (r"\\?\C:\a", r"\\?\C:\a\x")];
        for (folder, joined) in folders.into_iter().chain(on_windows.into_iter().filter(|_| cfg!(windows))) {
            assert_eq!(join(folder, "x").as_os_str(), joined);
        }
    }

    #[test]
    fn a_real_path_takes_slashes_on_every_system() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("a/b")).unwrap();
        let joined = join(real_path(folder.path()).unwrap(), "a/b");
        assert!(joined.is_dir() && joined.to_str().unwrap().ends_with("/a/b"), "{joined:?}");
    }

    #[test]
    fn another_file_name_keeps_the_separator() {
        let paths = [("a", "x"), ("a/b", "a/x"), ("/b", "/x"), ("http://h/b", "http://h/x")];
        let on_windows = [(r"C:\a\b", r"C:\a\x"), (r"C:\a/b", r"C:\a/x"), (r"\\?\C:\a\b", r"\\?\C:\a\x")];
        for (path, renamed) in paths.into_iter().chain(on_windows.into_iter().filter(|_| cfg!(windows))) {
            assert_eq!(with_file_name(path.as_ref(), "x").as_os_str(), renamed);
        }
    }
}
