//! Holds, which protect demos from deletion. Each is an empty file `holds/DEMO@NAME`, so it cannot be half written, and
//! needs no room on a full disk.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{Folder, entries, remove, sync_folder};
use crate::{
    Attribution, Error, ErrorKind,
    journal::Event,
    names::{self, Subfolder},
};

/// A hold that is put on and taken off single demos by their paths, in whichever host's folders they are.
///
/// This is for a program that copies demos elsewhere, and must keep each from being deleted until it is copied. It needs
/// no [`Config`](crate::Config). To [`Folder::list`] and [`Folder::release`] it is a hold like any other, but it is not
/// entered in the folder's journal, which a line for every demo would flood.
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

/// The demos that a hold was put on or taken off.
#[derive(Clone, Debug)]
pub struct HoldChange {
    demos: Vec<PathBuf>,
    journal_error: Option<Error>,
}

impl HoldChange {
    /// The demos' paths in the folder. A released demo that is no longer there has only its file name.
    pub fn demos(&self) -> &[PathBuf] {
        &self.demos
    }

    /// Why the change is missing from the journal, as on a full disk. It has taken effect all the same.
    pub fn journal_error(&self) -> Option<&Error> {
        self.journal_error.as_ref()
    }

    /// For the calls that cannot return the journal's error.
    pub(crate) fn logged(self) -> Vec<PathBuf> {
        if let Some(error) = self.journal_error {
            tracing::warn!(target: "tickreel", "{error}");
        }
        self.demos
    }
}

impl Folder {
    /// Protects demos from deletion until the hold is [released](Self::release), and gives their paths in the folder.
    ///
    /// `name` is any text, such as a ban's id; letter case does not matter, and a hold can be added to. A demo is named
    /// by its path or its file name. If one is not in the folder, none is held. Only the named files are held; see
    /// [`hold_matches`](Self::hold_matches) for a match in parts.
    pub fn hold(&self, name: &str, demos: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
        self.hold_by(name, demos, &Attribution::default()).map(HoldChange::logged)
    }

    /// As [`hold`](Self::hold), with who and why for the folder's journal.
    pub fn hold_by(
        &self,
        name: &str,
        demos: &[impl AsRef<Path>],
        attribution: &Attribution,
    ) -> Result<HoldChange, Error> {
        self.hold_found(name, attribution, || self.find_all(demos))
    }

    /// As [`hold`](Self::hold), for every part of each demo's match that is in the folder now, earlier ones too.
    ///
    /// Parts that a running match begins later are not held.
    pub fn hold_matches(&self, name: &str, demos: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
        self.hold_matches_by(name, demos, &Attribution::default()).map(HoldChange::logged)
    }

    /// As [`hold_matches`](Self::hold_matches), with who and why for the folder's journal.
    pub fn hold_matches_by(
        &self,
        name: &str,
        demos: &[impl AsRef<Path>],
        attribution: &Attribution,
    ) -> Result<HoldChange, Error> {
        self.hold_found(name, attribution, || self.find_matches(demos))
    }

    /// Every part of each demo's match, in order.
    pub(super) fn find_matches(&self, demos: &[impl AsRef<Path>]) -> Result<Vec<(Subfolder, String)>, Error> {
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
    }

    pub(super) fn find_all(&self, demos: &[impl AsRef<Path>]) -> Result<Vec<(Subfolder, String)>, Error> {
        demos.iter().map(|demo| self.find(demo.as_ref())).collect()
    }

    fn hold_found(
        &self,
        name: &str,
        attribution: &Attribution,
        find: impl Fn() -> Result<Vec<(Subfolder, String)>, Error>,
    ) -> Result<HoldChange, Error> {
        // Checked before locking too, so that a missing folder gives "not one of the demos" and not an error about the
        // lock.
        find()?;
        let _lock = self.lock()?;
        let found = find()?;
        let files: Vec<String> = found.iter().map(|(_, demo)| demo.clone()).collect();
        // The hold comes first: it needs no room on the disk, and the journal's line does.
        self.put_holds(name, files.iter())?;
        let journaled = self.journal_demos(|demos| Event::Held { demos }, name, &files, attribution);
        Ok(HoldChange {
            demos: found.into_iter().map(|(subfolder, demo)| subfolder.path_of(&demo)).collect(),
            journal_error: journaled.err().map(|error| error.prefixed("the hold is made, but is not in the journal")),
        })
    }

    /// Holds demos without a line in the journal, or fails if one is gone. The caller must have the folder's lock.
    pub(crate) fn hold_all_or_none(&self, name: &str, files: &[String]) -> Result<(), Error> {
        if let Some(gone) = files.iter().find(|file| self.subfolder_of(file).is_none()) {
            return Err(Error::new(ErrorKind::NotFound, format!("{gone} has just been deleted")).with_path(&self.root));
        }
        self.put_holds(name, files.iter())
    }

    /// Holds those of the demos that are still there, and returns them. The hold is for as long as this process reads them,
    /// so it is neither synced nor entered in the journal.
    pub(crate) fn hold_briefly<'a>(&self, name: &str, files: &'a [String]) -> Result<Vec<&'a String>, Error> {
        let _lock = self.lock()?;
        let present: Vec<_> = files.iter().filter(|file| self.subfolder_of(file).is_some()).collect();
        let folder = self.holds_path();
        fs::create_dir_all(&folder)
            .and_then(|()| present.iter().try_for_each(|file| self.create_hold_file(name, file).map(drop)))
            .map_err(Error::io("add a hold to it", &folder))?;
        Ok(present)
    }

    /// Takes a [brief hold](Self::hold_briefly) off some demos. One that stays is found when all of it is removed.
    pub(crate) fn unhold(&self, name: &str, files: &[String]) {
        for file in files {
            let _ = remove(&self.hold_file(&names::hold_name(name), file));
        }
    }

    /// Ends a hold, and gives the file names of the demos that it protected. Other holds on them stay.
    ///
    /// Releasing a [case](crate::Case)'s hold closes the case.
    pub fn release(&self, name: &str) -> Result<Vec<String>, Error> {
        let demos = self.release_by(name, &Attribution::default())?.logged();
        Ok(demos.iter().filter_map(|demo| Some(demo.file_name()?.to_str()?.into())).collect())
    }

    /// As [`release`](Self::release), with who and why for the folder's journal.
    pub fn release_by(&self, name: &str, attribution: &Attribution) -> Result<HoldChange, Error> {
        let not_found = || {
            let message = format!("there is no hold \"{name}\" in {}", self.root.display());
            Error::new(ErrorKind::NotFound, message).with_path(&self.root)
        };
        // Checked before locking, so that no lock's file is made in a folder that is not a host's.
        if self.holds_named(name)?.is_empty() {
            return Err(not_found());
        }
        // Only the journal needs the lock. A disk too full for the lock's file must not prevent what makes room.
        let lock = self.lock();
        let files = self.remove_holds(name)?;
        if files.is_empty() {
            return Err(not_found());
        }
        let journaled =
            lock.and_then(|_lock| self.journal_demos(|demos| Event::Released { demos }, name, &files, attribution));
        Ok(HoldChange {
            demos: files.iter().map(|file| self.path_inside(file).unwrap_or_else(|| file.into())).collect(),
            journal_error: journaled.err().map(|error| error.prefixed("the hold is released, but not in the journal")),
        })
    }

    /// Removes a hold's files, if it has any, and gives its demos' file names. The journal is left to the caller.
    pub(crate) fn remove_holds(&self, name: &str) -> Result<Vec<String>, Error> {
        let holds = self.holds_named(name)?;
        holds.iter().try_for_each(|(demo, stored)| remove(&self.hold_file(stored, demo)))?;
        if !holds.is_empty() {
            let folder = self.holds_path();
            sync_folder(&folder).map_err(Error::io("sync it", &folder))?;
        }
        let mut demos: Vec<String> = holds.into_iter().map(|(demo, _)| demo).collect();
        demos.dedup();
        Ok(demos)
    }

    fn holds_named(&self, name: &str) -> Result<Vec<(String, String)>, Error> {
        let forms: Vec<_> = names::stored_hold_names(name).collect();
        Ok(self.all_holds()?.into_iter().filter(|(_, stored)| forms.contains(stored)).collect())
    }

    /// A demo's path inside the folder, given its file name; `None` if it is not there.
    pub(crate) fn path_inside(&self, file: &str) -> Option<PathBuf> {
        Some(self.subfolder_of(file)?.path_of(file))
    }

    /// The file that stands for a hold on a demo, given the hold's stored name.
    fn hold_file(&self, stored: &str, demo: &str) -> PathBuf {
        self.holds_path().join(format!("{demo}@{stored}"))
    }

    /// Creates the file of a hold on a demo that does not exist yet, which needs no lock.
    pub(super) fn put_hold(&self, name: &str, demo: &str) -> io::Result<PathBuf> {
        let folder = self.holds_path();
        fs::create_dir_all(&folder)?;
        let path = self.create_hold_file(name, demo)?;
        sync_folder(&folder).map(|()| path)
    }

    /// Creates a hold's files. The caller must have the folder's lock. They are synced together, since a sync for each
    /// of thousands would keep the lock for longer than servers wait for it.
    fn put_holds<'a>(&self, name: &str, demos: impl Iterator<Item = &'a String>) -> Result<(), Error> {
        let folder = self.holds_path();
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
    pub(crate) fn all_holds(&self) -> Result<Vec<(String, String)>, Error> {
        let pair = |(name, _): &(String, _)| name.split_once('@').map(|(demo, hold)| (demo.into(), hold.into()));
        let mut all: Vec<_> = entries(&self.holds_path())?.iter().filter_map(pair).collect();
        all.sort_unstable();
        Ok(all)
    }

    /// The subfolder and the file name of a demo that a host made in this folder.
    pub(crate) fn find(&self, demo: &Path) -> Result<(Subfolder, String), Error> {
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
