//! Holds, which protect demos from deletion. Each is an empty file `holds/DEMO@NAME`, so it cannot be half written, and
//! needs no room on a full disk.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{Folder, HOLDS, entries, remove, sync_folder};
use crate::{
    Error, ErrorKind,
    names::{self, Subfolder},
};

/// A hold that is put on and taken off single demos by their paths, in whichever host's folders they are.
///
/// This is for a program that copies demos elsewhere, and must keep each from being deleted until it is copied. It needs
/// no [`Config`](crate::Config). To [`Folder::list`] and [`Folder::release`] it is a hold like any other.
///
/// ```no_run
/// let hold = tickreel_host::Hold::new("backup");
/// let demo = "replays/matches/2026-03-01_214000Z_main_dm-box_3fa2c1d07b-1.reel";
/// hold.add(&[demo])?;
/// std::fs::copy(demo, "backup/match.reel")?;
/// hold.remove(demo)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hold {
    name: String,
}

impl Hold {
    /// The hold with this name, which is any text. Letter case does not matter. Nothing is held yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into() }
    }

    /// The name that the hold was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Protects these demos from deletion. A file that is gone, or that no host made and so none would delete, is
    /// passed over. If one folder fails, the demos in other folders are still held.
    pub fn add(&self, demos: &[impl AsRef<Path>]) -> Result<(), Error> {
        let mut by_root: HashMap<PathBuf, (Folder, Vec<String>)> = HashMap::new();
        for (folder, demo) in demos.iter().filter_map(|demo| locate(demo.as_ref())) {
            if !folder.hold_file(&names::hold_name(&self.name), &demo).exists() {
                by_root.entry(folder.root.clone()).or_insert((folder, Vec::new())).1.push(demo);
            }
        }
        let results: Vec<_> = by_root.values().map(|(folder, demos)| self.add_in(folder, demos)).collect();
        results.into_iter().collect()
    }

    fn add_in(&self, folder: &Folder, demos: &[String]) -> Result<(), Error> {
        let _lock = folder.lock()?;
        // Retention may have deleted a demo before the lock was taken.
        folder.put_holds(&self.name, demos.iter().filter(|demo| folder.subfolder_of(demo).is_some()))
    }

    /// Takes this hold off one demo, if it is on it. Other holds on the demo stay.
    pub fn remove(&self, demo: impl AsRef<Path>) -> Result<(), Error> {
        let Some((folder, demo)) = locate(demo.as_ref()) else { return Ok(()) };
        let files = names::stored_hold_names(&self.name).map(|stored| folder.hold_file(&stored, &demo));
        // A read-only disk refuses even to delete what is not there.
        files.filter(|file| file.exists()).try_for_each(|file| remove(&file))
    }
}

/// The folder and the file name of a demo that a host made.
fn locate(demo: &Path) -> Option<(Folder, String)> {
    let folder = Folder::around(demo)?;
    let (_, name) = folder.find(demo).ok()?;
    Some((folder, name))
}

impl Folder {
    /// Protects demos from deletion until the hold is [released](Self::release), and gives their paths in the folder.
    ///
    /// `name` is any text, such as a ban's id; letter case does not matter, and a hold can be added to. A demo is named
    /// by its path or its file name. If one is not in the folder, none is held. Only the named files are held; see
    /// [`hold_matches`](Self::hold_matches) for a match in parts.
    pub fn hold(&self, name: &str, demos: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
        self.hold_found(name, || self.find_all(demos))
    }

    /// As [`hold`](Self::hold), for every part of each demo's match that is in the folder now, earlier ones too.
    ///
    /// Parts that a running match begins later are not held.
    pub fn hold_matches(&self, name: &str, demos: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
        self.hold_found(name, || {
            let named = self.find_all(demos)?;
            let mut parts: HashMap<String, Vec<(u32, Subfolder, String)>> = HashMap::new();
            for subfolder in Subfolder::ALL {
                for (file, entry) in entries(&self.subfolder(subfolder))? {
                    let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
                    if let Some(parsed) = names::parse(&file).filter(|_| is_file) {
                        parts.entry(parsed.stem.into()).or_default().push((parsed.part, subfolder, file.clone()));
                    }
                }
            }
            let mut found = Vec::new();
            for mut parts in named.iter().filter_map(|(_, demo)| parts.remove(names::parse(demo)?.stem)) {
                parts.sort_by_key(|(number, ..)| *number);
                found.extend(parts.into_iter().map(|(_, subfolder, file)| (subfolder, file)));
            }
            Ok(found)
        })
    }

    fn find_all(&self, demos: &[impl AsRef<Path>]) -> Result<Vec<(Subfolder, String)>, Error> {
        demos.iter().map(|demo| self.find(demo.as_ref())).collect()
    }

    fn hold_found(
        &self,
        name: &str,
        find: impl Fn() -> Result<Vec<(Subfolder, String)>, Error>,
    ) -> Result<Vec<PathBuf>, Error> {
        // Checked before locking too, so that a missing folder gives "not one of the demos" and not an error about the
        // lock.
        find()?;
        let _lock = self.lock()?;
        let found = find()?;
        self.put_holds(name, found.iter().map(|(_, demo)| demo))?;
        Ok(found.into_iter().map(|(subfolder, demo)| Path::new(subfolder.name()).join(demo)).collect())
    }

    /// Ends a hold, and gives the file names of the demos that it protected. Other holds on them stay.
    pub fn release(&self, name: &str) -> Result<Vec<String>, Error> {
        let folder = self.root.join(HOLDS);
        let (mut holds, forms) = (self.all_holds()?, names::stored_hold_names(name).collect::<Vec<_>>());
        holds.retain(|(_, stored)| forms.contains(stored));
        if holds.is_empty() {
            let message = format!("there is no hold \"{name}\" in {}", self.root.display());
            return Err(Error::new(ErrorKind::NotFound, message).with_path(&self.root));
        }
        holds.iter().try_for_each(|(demo, stored)| remove(&self.hold_file(stored, demo)))?;
        let mut demos: Vec<String> = holds.into_iter().map(|(demo, _)| demo).collect();
        demos.dedup();
        sync_folder(&folder).map_err(Error::io("sync it", &folder)).map(|()| demos)
    }

    /// The file that stands for a hold on a demo, given the hold's stored name.
    fn hold_file(&self, stored: &str, demo: &str) -> PathBuf {
        self.root.join(HOLDS).join(format!("{demo}@{stored}"))
    }

    /// Creates the file of a hold on a demo that does not exist yet, which needs no lock.
    pub(super) fn put_hold(&self, name: &str, demo: &str) -> io::Result<PathBuf> {
        let folder = self.root.join(HOLDS);
        fs::create_dir_all(&folder)?;
        let path = self.create_hold_file(name, demo)?;
        sync_folder(&folder).map(|()| path)
    }

    /// Creates a hold's files. The caller must have the folder's lock. They are synced together, since a sync for each
    /// of thousands would keep the lock for longer than servers wait for it.
    fn put_holds<'a>(&self, name: &str, demos: impl Iterator<Item = &'a String>) -> Result<(), Error> {
        let folder = self.root.join(HOLDS);
        let put = || {
            fs::create_dir_all(&folder)?;
            for demo in demos {
                self.create_hold_file(name, demo)?;
            }
            sync_folder(&folder)
        };
        put().map_err(Error::io("add a hold to it", &folder))
    }

    fn create_hold_file(&self, name: &str, demo: &str) -> io::Result<PathBuf> {
        let path = self.hold_file(&names::hold_name(name), demo);
        File::options().create(true).append(true).open(&path).map(|_| path)
    }

    pub(super) fn drop_holds_on(&self, demo: &str) -> Result<(), Error> {
        let mut holds = self.all_holds()?.into_iter().filter(|(held, _)| held == demo);
        holds.try_for_each(|(_, hold)| remove(&self.hold_file(&hold, demo)))
    }

    pub(super) fn holds_by_demo(&self) -> Result<HashMap<String, Vec<String>>, Error> {
        let mut by_demo: HashMap<String, Vec<String>> = HashMap::new();
        for (demo, hold) in self.all_holds()? {
            let (holds, shown) = (by_demo.entry(demo).or_default(), names::shown_hold_name(&hold));
            // A name with a `%` can be stored in two forms.
            if !holds.contains(&shown) {
                holds.push(shown);
            }
        }
        Ok(by_demo)
    }

    /// Every hold as its demo's file name and its own stored name, sorted.
    fn all_holds(&self) -> Result<Vec<(String, String)>, Error> {
        let pair = |(name, _): &(String, _)| name.split_once('@').map(|(demo, hold)| (demo.into(), hold.into()));
        let mut all: Vec<_> = entries(&self.root.join(HOLDS))?.iter().filter_map(pair).collect();
        all.sort_unstable();
        Ok(all)
    }

    /// The subfolder and the file name of a demo that a host made in this folder.
    pub(super) fn find(&self, demo: &Path) -> Result<(Subfolder, String), Error> {
        let name = demo.file_name().and_then(|name| name.to_str()).filter(|name| names::parse(name).is_some());
        let found = name.and_then(|name| Some((self.subfolder_of(name)?, name.into())));
        // A copy elsewhere has the same name, and a hold would do nothing for it.
        let is_same = |(subfolder, name): &(Subfolder, String)| {
            demo.canonicalize().ok().is_none_or(|given| {
                self.subfolder(*subfolder).join(name).canonicalize().is_ok_and(|ours| ours == given)
            })
        };
        found.filter(is_same).ok_or_else(|| {
            let message =
                format!("{} is not one of the demos that a host has made in {}", demo.display(), self.root.display());
            Error::new(ErrorKind::NotFound, message).with_path(demo)
        })
    }

    pub(super) fn subfolder_of(&self, name: &str) -> Option<Subfolder> {
        Subfolder::ALL
            .into_iter()
            .find(|subfolder| self.subfolder(*subfolder).join(name).symlink_metadata().is_ok_and(|file| file.is_file()))
    }
}
