//! Chooses the folder and the name of a clip or video, and starts its file.

use std::{
    env, fs, io,
    ops::RangeInclusive,
    path::{self, Path, PathBuf},
};

use bevy_tickreel::player::{Demo, PartSource};
use tickreel_files::{Access, NewFile};

use super::saving::Saved;
use crate::session::Session;

/// File systems allow 255 bytes, and the times and the extension need some of them.
const STEM_BYTES_MAX: usize = 150;
/// How many files of one stretch get a number in a folder.
const COPIES_MAX: u32 = 1000;
/// The folders in the user's home that take a file which cannot go beside its demo, best first.
const HOME_FOLDERS: [&str; 4] = ["Videos", "Movies", "Downloads", ""];

/// Where a file is to go. Nothing is looked up on disk until [`Place::create`].
pub(super) struct Place {
    /// The demo's file, if it is one. Its permissions are the model for a file with private content.
    original: Option<PathBuf>,
    wanted: Wanted,
}

enum Wanted {
    Path(PathBuf),
    /// A free name that starts like this, in the user's chosen folder if there is one.
    Name(String, Option<PathBuf>),
}

/// A file that gets its name once it is whole.
pub(super) struct Started {
    pub file: NewFile,
    path: PathBuf,
    /// Why it is not beside the demo, if the user would look for it there.
    detour: Option<String>,
}

impl Place {
    pub fn at(path: &Path, session: &Session) -> Self {
        Self { original: original(session), wanted: Wanted::Path(path.into()) }
    }

    /// A place named after the demo's file and these ticks' times, such as `match-clip-1m30s-1m42s`.
    pub fn named(
        label: &str,
        ticks: &RangeInclusive<u64>,
        demo: &Demo,
        session: &Session,
        folder: Option<&Path>,
    ) -> Self {
        let [from, to] = [ticks.start(), ticks.end()].map(|tick| {
            let seconds = demo.time_of(*tick).as_secs();
            format!("{}m{:02}s", seconds / 60, seconds % 60)
        });
        let name = format!("{}-{label}-{from}-{to}", stem(session.path.as_deref(), session.is_remote));
        Self { original: original(session), wanted: Wanted::Name(name, folder.map(PathBuf::from)) }
    }

    /// Starts the file, which at first is no more readable than the demo. `extension` is for a name that is not given.
    pub fn create(&self, extension: &str) -> Result<Started, String> {
        let (name, chosen) = match &self.wanted {
            Wanted::Path(path) => return self.start(path).map_err(|error| at_path(path, &error)),
            Wanted::Name(name, chosen) => (name, chosen),
        };
        let start_in = |folder: &Path| self.start_in(folder, name, extension).map_err(|error| at_path(folder, &error));
        if let Some(folder) = chosen {
            fs::create_dir_all(folder).map_err(|error| at_path(folder, &error))?;
            let detour = "That is a host's folder, whose ledgers do not account for this file.";
            return Ok(Started { detour: is_in_hosts_folder(folder).then(|| detour.into()), ..start_in(folder)? });
        }
        let detour = match self.original.as_deref().and_then(Path::parent) {
            None => None,
            Some(folder) if is_in_hosts_folder(folder) => Some(
                "It went to your own folder, since the demo is in a host's, which is only for the server's files."
                    .into(),
            ),
            Some(folder) => match start_in(folder) {
                Ok(started) => return Ok(started),
                Err(cause) => Some(format!("It went to your own folder, since the demo's did not take it ({cause}).")),
            },
        };
        let folders = env::home_dir().into_iter().flat_map(|home| HOME_FOLDERS.map(|folder| home.join(folder)));
        let mut usable = folders.filter(|folder| folder.is_dir() && !is_in_hosts_folder(folder));
        match usable.find_map(|folder| start_in(&folder).ok()) {
            Some(started) => Ok(Started { detour, ..started }),
            None => Err("it can go neither beside the demo nor into your home folder; name one with --save-to".into()),
        }
    }

    fn start_in(&self, folder: &Path, name: &str, extension: &str) -> io::Result<Started> {
        let mut result = self.start(&folder.join(format!("{name}.{extension}")));
        for copy in 2..=COPIES_MAX {
            if !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
                break;
            }
            result = self.start(&folder.join(format!("{name}-{copy}.{extension}")));
        }
        result
    }

    fn start(&self, path: &Path) -> io::Result<Started> {
        let path = path::absolute(path)?;
        let access = self.original.as_ref().map_or(Access::OWNER, |original| Access::of_copy(original, &path));
        Ok(Started { file: NewFile::create_with_access(&path, access)?, path, detour: None })
    }
}

impl Started {
    /// An error's message, with the file's path in front.
    pub fn blame(&self, cause: &impl std::fmt::Display) -> String {
        at_path(&self.path, cause)
    }

    /// Gives the file its name. Unless it `is_private`, it gets the permissions of any new file.
    pub fn commit(mut self, is_private: bool) -> Result<Saved, String> {
        if !is_private {
            self.file.make_public();
        }
        let exposed = "This file system ignores the permissions that would keep it private, so others may read it.";
        let cautions = Vec::from_iter(self.file.is_exposed().then(|| exposed.into()));
        self.file.commit().map_err(|error| at_path(&self.path, &error))?;
        Ok(Saved { path: self.path, facts: Vec::from_iter(self.detour), cautions })
    }
}

fn at_path(path: &Path, cause: &impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}

fn original(session: &Session) -> Option<PathBuf> {
    path::absolute(session.path.as_ref().filter(|_| !session.is_remote)?).ok()
}

/// Whether a host's audit, its retention and `serve` would come across a file in this folder.
fn is_in_hosts_folder(folder: &Path) -> bool {
    let is_hosts = |root: &Path| root.join("ledgers").is_dir() && root.join("matches").is_dir();
    // Either path can be the one that leads through the host's folder, since its subfolders may be links.
    [path::absolute(folder), folder.canonicalize()].iter().flatten().any(|folder| folder.ancestors().any(is_hosts))
}

/// The demo's file name without its extension and part number, in characters that are safe in any shell and file system.
/// It has no dot, so that a name made from it is never taken for a part of a match.
fn stem(path: Option<&Path>, is_url: bool) -> String {
    let path = path.map(|path| path.to_string_lossy()).unwrap_or_default();
    // A URL's query may hold a secret.
    let path = if is_url { path.split(['?', '#']).next().unwrap_or_default() } else { &path };
    let first = PartSource::file(path).first_path();
    let name = first.file_stem().unwrap_or_default().to_string_lossy();
    let safe: String = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    let safe = safe.trim_matches(['-', '_']);
    if safe.is_empty() { "demo".into() } else { safe[..safe.floor_char_boundary(STEM_BYTES_MAX)].into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_safe_short_and_never_that_of_a_part() {
        for (path, is_url, expected) in [
            ("d/eu-1.part3.reel", false, "eu-1"),
            ("a.part2.b.reel", false, "a_part2_b"),
            ("-rf $(x)\n\u{202e}é?.zip", false, "rf___x___é"),
            ("https://example.com/demos/m.reel?signature=a/b.c", true, "m"),
            ("...", false, "demo"),
        ] {
            assert_eq!(stem(Some(path.as_ref()), is_url), expected);
        }
        assert_eq!(stem(Some("€é".repeat(200).as_ref()), false).len(), STEM_BYTES_MAX);
        assert_eq!(stem(None, false), "demo");
    }
}
