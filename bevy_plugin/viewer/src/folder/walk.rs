//! Finds the files that may be demos, within bounds: the viewer may be started in a home folder, or in `/`.
//!
//! `tickreel_files::walk` cannot be stopped and goes deep first. This walk takes the nearest folders first, so that a
//! limit cuts off what is least likely to be wanted. It enters the same folders: no hidden one, and no link but a host's.

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use tickreel_files::{HOST_SUBFOLDERS, has_extension};

/// Enough for `replays/eu-1/matches`.
const DEPTH_MAX: usize = 3;

#[derive(Clone, Copy)]
pub struct Limits {
    /// How many names of any kind are looked at.
    pub names: usize,
    /// No further subfolder is entered after this time, which a slow share can reach with few names.
    pub time: Duration,
}

impl Limits {
    pub const USUAL: Self = Self { names: 100_000, time: Duration::from_secs(5) };
}

/// A file's size and date, which tell whether it must be read again.
pub type Stamp = (u64, SystemTime);

#[derive(Default)]
pub struct Walked {
    pub files: Vec<(PathBuf, Stamp)>,
    /// Files named as demos, and a host's subfolders, that cannot be read.
    pub unreadable: Vec<(PathBuf, String)>,
    /// Why demos may have been missed, as a clause.
    pub cut: Option<String>,
}

/// Fails only if `root` itself cannot be listed.
pub fn walk(root: &Path, limits: Limits, is_cancelled: impl Fn() -> bool) -> io::Result<Walked> {
    let (mut walked, mut names, start) = (Walked::default(), 0, Instant::now());
    let (mut folders, mut entered) = (VecDeque::from([(root.to_path_buf(), 0)]), HashSet::new());
    while let Some((folder, depth)) = folders.pop_front() {
        if depth > 0 && start.elapsed() > limits.time {
            walked.cut = Some("there was no time to search every subfolder".into());
            break;
        }
        // A host's link may lead to a folder that the walk also reaches by itself.
        if folder.canonicalize().is_ok_and(|real| !entered.insert(real)) {
            continue;
        }
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) if depth == 0 => return Err(error),
            Err(error) if is_hosts(&folder) => {
                walked.unreadable.push((folder, error.to_string()));
                continue;
            }
            Err(_) => {
                walked.cut.get_or_insert_with(|| "some subfolders cannot be read".into());
                continue;
            }
        };
        for entry in entries.map_while(Result::ok) {
            names += 1;
            if names > limits.names || is_cancelled() {
                walked.cut = Some(format!("the search stopped after {} files and folders", limits.names));
                return Ok(walked);
            }
            let (path, kind) = (entry.path(), entry.file_type().ok());
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if kind.is_some_and(|kind| kind.is_dir() || (kind.is_symlink() && is_hosts(&path) && !path.is_file())) {
                if depth == DEPTH_MAX {
                    walked.cut.get_or_insert_with(|| format!("folders more than {DEPTH_MAX} deep are not searched"));
                } else if is_hosts(&path) {
                    folders.push_front((path, depth + 1));
                } else {
                    folders.push_back((path, depth + 1));
                }
            } else if has_extension(&path, "reel") || has_extension(&path, "zip") {
                walked.add_file(path);
            }
        }
    }
    Ok(walked)
}

fn is_hosts(folder: &Path) -> bool {
    HOST_SUBFOLDERS.iter().any(|name| folder.ends_with(name))
}

impl Walked {
    fn add_file(&mut self, path: PathBuf) {
        match path.metadata() {
            Ok(file) if file.is_file() => {
                self.files.push((path, (file.len(), file.modified().unwrap_or(SystemTime::UNIX_EPOCH))));
            }
            // Opening a pipe would wait for a writer.
            Ok(_) => self.unreadable.push((path, "it is not a regular file".into())),
            Err(error) => self.unreadable.push((path, error.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(root: &Path, limits: Limits) -> (Vec<String>, String) {
        let walked = walk(root, limits, || false).unwrap();
        let mut names: Vec<_> = walked.files.iter().map(|(path, _)| tickreel_files::name_in(root, path)).collect();
        names.sort();
        (names, walked.cut.unwrap_or_default())
    }

    #[test]
    fn each_limit_keeps_the_nearest_files_and_is_reported() {
        let root = tempfile::tempdir().unwrap();
        for name in ["A.REEL", "._A.reel", ".hidden/b.reel", "a/b/matches/c.zip", "a/b/matches/d/e.reel", "a/f.txt"] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "")).unwrap();
        }
        let patient = Limits { time: Duration::MAX, ..Limits::USUAL };
        for (limits, names, cut) in [
            (patient, &["A.REEL", "a/b/matches/c.zip"][..], "more than 3 deep"),
            (Limits { names: 5, ..patient }, &["A.REEL"], "stopped after 5"),
            (Limits { time: Duration::ZERO, ..patient }, &["A.REEL"], "no time"),
        ] {
            let found = found(root.path(), limits);
            assert!(found.0 == names && found.1.contains(cut), "{found:?}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn only_a_hosts_links_are_followed_and_never_in_a_cycle() {
        let [root, disk] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::write(disk.path().join("a.reel"), "").unwrap();
        for (name, target) in [("matches", disk.path()), ("clips", root.path()), ("other", disk.path())] {
            std::os::unix::fs::symlink(target, root.path().join(name)).unwrap();
        }
        let found = found(root.path(), Limits { time: Duration::MAX, ..Limits::USUAL });
        assert_eq!(found, (vec!["matches/a.reel".into()], String::new()));
    }
}
