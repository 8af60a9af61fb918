//! Where status files are, and which folders under a given one have any.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use tickreel_files::HOST_SUBFOLDERS;
use tickreel_player::printable;

use super::file::{EXTENSION, is_in_use, status_path_of};
use crate::{Config, Error, Folder, folder::entries, ledger, names};

/// Both folders are hidden, so that no release takes their files for something to check, push or serve. They are apart
/// because a host and a push may run as different users.
const SERVERS: &str = ".status";
const PUSHES: &str = ".pushed";
/// A server may be named like one of Windows' devices.
const SERVER_PREFIX: &str = "server-";
/// Enough for `REGION/MACHINE/replays`.
pub(super) const DEPTH_MAX: usize = 3;
/// Bounds the search when it is pointed at something like `/`.
const FOLDERS_MAX: usize = 10_000;

pub(super) fn server_file(root: &Path, server: &str) -> PathBuf {
    root.join(SERVERS).join(format!("{SERVER_PREFIX}{server}.{EXTENSION}"))
}

pub(super) fn push_file(dir: &Path, id: &str) -> PathBuf {
    dir.join(PUSHES).join(format!("{id}.{EXTENSION}"))
}

/// Whether a host has run in `dir` or under it. Folders with one of the `skipped` names are not searched.
pub fn has_hosts(dir: &Path, skipped: &'static [&'static str]) -> bool {
    Places::under(dir, skipped).is_ok_and(|places| !places.hosts.is_empty())
}

/// A folder at or under the one that is read.
#[derive(Clone)]
pub(super) struct Place {
    pub path: PathBuf,
    /// Its path inside the folder that is read, with a slash at the end; empty for that folder itself.
    prefix: String,
}

/// What a server's demos and ledger show of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Traces {
    pub open_demos: u64,
    /// Demos that nobody has open and that are not in the ledger yet, as a killed server leaves them.
    pub abandoned_demos: u64,
}

/// The result of a search.
#[derive(Default)]
pub(super) struct Places {
    pub hosts: Vec<Place>,
    /// The folders that a push may run on.
    pub all: Vec<Place>,
    /// What could not be searched.
    pub obstacles: Vec<(Place, String)>,
    /// The names of folders that are not searched.
    skipped: &'static [&'static str],
}

impl Places {
    pub fn under(dir: &Path, skipped: &'static [&'static str]) -> Result<Self, Error> {
        fs::read_dir(dir).map_err(Error::io("list it", dir))?;
        // `serve` is often given a host's `matches`.
        let whole = std::path::absolute(dir).unwrap_or_else(|_| dir.into());
        let is_subfolder = HOST_SUBFOLDERS.into_iter().any(|name| whole.ends_with(name)) && !is_hosts(dir);
        let top = whole.parent().filter(|parent| is_subfolder && is_hosts(parent)).unwrap_or(dir);
        let mut found = Self { skipped, ..Self::default() };
        found.search(Place { path: top.into(), prefix: String::new() }, 0, &mut BTreeSet::new());
        Ok(found)
    }

    fn search(&mut self, place: Place, depth: usize, visited: &mut BTreeSet<PathBuf>) {
        // A link may lead to a folder that has been searched.
        if !visited.insert(place.path.canonicalize().unwrap_or_else(|_| place.path.clone())) {
            return;
        }
        self.all.push(place.clone());
        let is_host = is_hosts(&place.path);
        if is_host {
            self.hosts.push(place.clone());
        }
        if depth == DEPTH_MAX {
            return;
        }
        let mut below = match entries(&place.path) {
            Ok(below) => below,
            // Inside a host's folder, one that is closed to this user is more likely a desk's than another host's.
            Err(_) if self.hosts.iter().any(|host| place.path.starts_with(&host.path)) => return,
            Err(error) => return self.obstacles.push((place, error.to_string())),
        };
        below.retain(|(name, entry)| {
            let is_own = is_host && (HOST_SUBFOLDERS.contains(&&**name) || ["holds", "cases"].contains(&&**name));
            // `lost+found` is at the top of many disks, and only root can list it.
            let is_skipped = is_own || name.starts_with('.') || name == "lost+found" || self.skipped.contains(&&**name);
            !is_skipped
                && entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir())
        });
        below.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, entry) in below {
            if visited.len() >= FOLDERS_MAX {
                let message = format!("only the first {FOLDERS_MAX} folders were searched for hosts");
                return self.obstacles.push((place, message));
            }
            let prefix = format!("{}{}/", place.prefix, printable(&name));
            self.search(Place { path: entry.path(), prefix }, depth + 1, visited);
        }
    }
}

/// Whether a host of any release has run in this folder.
fn is_hosts(folder: &Path) -> bool {
    [SERVERS, ".writing"].into_iter().any(|name| folder.join(name).is_dir())
}

impl Place {
    pub fn name(&self) -> &str {
        self.prefix.strip_suffix('/').unwrap_or(".")
    }

    /// The name under which a server of this folder is reported.
    pub fn name_of(&self, server: &str) -> String {
        format!("{}{}", self.prefix, printable(server))
    }

    /// Every server that has a status file, a ledger or an open demo here.
    pub fn servers(&self) -> Result<BTreeMap<String, Traces>, Error> {
        let mut files = status_files(&self.path.join(SERVERS))?;
        files.extend(ledger::all_in(&self.path.join(ledger::FOLDER))?);
        let name_of = |path: &PathBuf| Some(path.file_stem()?.to_str()?.strip_prefix(SERVER_PREFIX)?.to_owned());
        let mut servers: BTreeMap<_, _> = files.iter().filter_map(name_of).map(|it| (it, Traces::default())).collect();
        let folder = Folder::new(&Config::default().with_dir(&self.path));
        for marker in folder.markers()? {
            let Some(name) = names::parse(&marker) else { continue };
            let traces = servers.entry(name.server.into()).or_default();
            if folder.is_live(&marker) {
                traces.open_demos += 1;
            } else {
                traces.abandoned_demos += 1;
            }
        }
        Ok(servers)
    }

    pub fn push_files(&self) -> Result<BTreeSet<PathBuf>, Error> {
        status_files(&self.path.join(PUSHES))
    }

    /// The lesser free space of the folder's disk and that of its `matches`.
    pub fn free_bytes(&self) -> Option<u64> {
        [self.path.clone(), self.path.join("matches")].iter().filter_map(|it| fs4::available_space(it).ok()).min()
    }
}

fn status_files(folder: &Path) -> Result<BTreeSet<PathBuf>, Error> {
    if !folder.is_dir() {
        return Ok(BTreeSet::new());
    }
    let paths = entries(folder)?.into_iter().filter_map(|(_, entry)| status_path_of(&entry.path()));
    Ok(paths.filter(|path| is_in_use(path)).collect())
}
