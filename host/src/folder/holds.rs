//! Holds. Each is an empty file `holds/DEMO@NAME`, so it cannot be half written, and needs no room on a full disk.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{Folder, HOLDS, entries, remove, sync_folder};
use crate::{
    Error, ErrorKind,
    names::{self, Shelf},
};

impl Folder {
    /// Protects demos from deletion until the hold is [released](Self::release), and gives their paths in the folder.
    ///
    /// `name` is any text, such as a ban's id; letter case does not matter, and a hold can be added to. A demo is named
    /// by its path or its file name. If one is not in the folder, none is held.
    pub fn hold(&self, name: &str, demos: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
        let find_all = || demos.iter().map(|demo| self.find(demo.as_ref())).collect::<Result<Vec<_>, _>>();
        // Once before locking too, for a plain answer where there is no folder.
        find_all()?;
        let _lock = self.lock()?;
        let found = find_all()?;
        for (_, demo) in &found {
            self.put_hold(name, demo).map_err(Error::io("add a hold to it", &self.root.join(HOLDS)))?;
        }
        Ok(found.into_iter().map(|(shelf, demo)| Path::new(shelf.name()).join(demo)).collect())
    }

    /// Ends a hold, and gives the file names of the demos that it protected. Other holds on them stay.
    pub fn release(&self, name: &str) -> Result<Vec<String>, Error> {
        let (stored, folder) = (names::hold_name(name), self.root.join(HOLDS));
        let all = self.all_holds()?;
        let demos: Vec<String> = all.iter().filter(|(_, hold)| *hold == stored).map(|(demo, _)| demo.clone()).collect();
        if demos.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format_args!("there is no hold \"{name}\" in {}", self.root.display()),
            ));
        }
        demos.iter().try_for_each(|demo| remove(&folder.join(format!("{demo}@{stored}"))))?;
        sync_folder(&folder).map_err(Error::io("sync it", &folder)).map(|()| demos)
    }

    /// For `tickreel-remote`: takes one demo out of a hold, if it is in it.
    #[doc(hidden)]
    pub fn release_from(&self, name: &str, demo: &Path) -> Result<(), Error> {
        let Ok((_, demo)) = self.find(demo) else { return Ok(()) };
        let hold = self.root.join(HOLDS).join(format!("{demo}@{}", names::hold_name(name)));
        // A read-only disk refuses even to delete what is not there.
        if hold.exists() { remove(&hold) } else { Ok(()) }
    }

    /// The caller has the lock, or the demo does not exist yet.
    pub(super) fn put_hold(&self, name: &str, demo: &str) -> io::Result<PathBuf> {
        let folder = self.root.join(HOLDS);
        let path = folder.join(format!("{demo}@{}", names::hold_name(name)));
        fs::create_dir_all(&folder)?;
        File::options().create(true).append(true).open(&path)?;
        sync_folder(&folder).map(|()| path)
    }

    pub(super) fn drop_holds_on(&self, demo: &str) -> Result<(), Error> {
        let mut holds = self.all_holds()?.into_iter().filter(|(held, _)| held == demo);
        holds.try_for_each(|(_, hold)| remove(&self.root.join(HOLDS).join(format!("{demo}@{hold}"))))
    }

    pub(super) fn holds_by_demo(&self) -> Result<HashMap<String, Vec<String>>, Error> {
        let mut by_demo: HashMap<String, Vec<String>> = HashMap::new();
        for (demo, hold) in self.all_holds()? {
            by_demo.entry(demo).or_default().push(names::shown_hold_name(&hold));
        }
        Ok(by_demo)
    }

    /// Each demo and stored hold name, sorted.
    fn all_holds(&self) -> Result<Vec<(String, String)>, Error> {
        let pair = |(name, _): &(String, _)| name.split_once('@').map(|(demo, hold)| (demo.into(), hold.into()));
        let mut all: Vec<_> = entries(&self.root.join(HOLDS))?.iter().filter_map(pair).collect();
        all.sort_unstable();
        Ok(all)
    }

    /// The shelf and the file name of one of our demos.
    pub(super) fn find(&self, demo: &Path) -> Result<(Shelf, String), Error> {
        let name = demo.file_name().and_then(|name| name.to_str()).filter(|name| names::parse(name).is_some());
        let found = name.and_then(|name| Some((self.shelf_of(name)?, name.into())));
        // A copy elsewhere has the same name, and a hold would do nothing for it.
        let is_same = |(shelf, name): &(Shelf, String)| {
            demo.canonicalize()
                .ok()
                .is_none_or(|given| self.shelf(*shelf).join(name).canonicalize().is_ok_and(|ours| ours == given))
        };
        found.filter(is_same).ok_or_else(|| {
            let (demo, root) = (demo.display(), self.root.display());
            Error::new(
                ErrorKind::NotFound,
                format_args!("{demo} is not one of the demos that a host has made in {root}"),
            )
        })
    }

    pub(super) fn shelf_of(&self, name: &str) -> Option<Shelf> {
        Shelf::ALL
            .into_iter()
            .find(|shelf| self.shelf(*shelf).join(name).symlink_metadata().is_ok_and(|file| file.is_file()))
    }
}
