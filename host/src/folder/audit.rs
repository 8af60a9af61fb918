//! Checks a host's folder as a whole: its ledgers, and which of its demos they account for.
//!
//! This is for the `tickreel` command. It is not a public API and may change in any release.

mod routine;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::File,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tickreel_files::{has_extension, is_contended};
use tickreel_player::{Digest, PublicKey};

pub use self::routine::{Finding, Judgement, LOSS_WINDOW};
use super::{HOLDS, LOCK, WRITING, entries, writing::ending};
use crate::{
    Error, LedgerReport,
    ledger::{self, Event, is_believable},
    names::{self, Subfolder},
};

/// A running server enters a sealed demo within moments, unless a long sweep or a slow disk holds it up.
const ENTRY_DELAY_MAX: Duration = Duration::from_secs(300);

/// What the ledgers and the markers say about a demo in the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// A ledger enters the demo as sealed.
    Sealed,
    /// A ledger enters the demo as unfinished.
    Crashed,
    /// A server has the demo open, or has sealed it and is about to enter it.
    Running,
    /// The demo is closed, and waits to be entered at its server's next start. Until then nothing pins it.
    NotEntered,
    /// A host named the demo, and no ledger names it or is going to.
    Unlisted,
    /// The demo has no name that a host gives, so no ledger can name it.
    Foreign,
}

/// A host's folder at one moment. It is only read, so it may be a read-only copy, or in use by servers.
#[derive(Debug)]
pub struct Audit {
    root: PathBuf,
    now: SystemTime,
    ledgers: Vec<(PathBuf, Result<LedgerReport, Error>)>,
    /// The demos by their paths inside the folder, each with the time of its line if it has one.
    demos: BTreeMap<PathBuf, (Standing, Option<SystemTime>)>,
    deleted: HashSet<PathBuf>,
    has_expected: Option<bool>,
}

impl Audit {
    /// Whether a folder has the subfolders of a host's, as a copy of only its demos does too.
    pub fn applies_to(folder: &Path) -> bool {
        Subfolder::ALL.map(Subfolder::name).into_iter().chain([ledger::FOLDER]).any(|name| folder.join(name).is_dir())
    }

    /// Checks each ledger as [`verify_ledger`](crate::verify_ledger) does, except that only one must have `expect`.
    pub fn new(root: &Path, trusted: &[PublicKey], expect: Option<Digest>, now: SystemTime) -> Result<Self, Error> {
        // A demo's marker is made before the demo, and removed after its line is written. So with the demos read first,
        // then the markers, and the ledgers last, a running server's demo cannot seem to have neither.
        let mut demos = BTreeMap::new();
        for subfolder in Subfolder::ALL {
            let folder = root.join(subfolder.name());
            // `verify` reports a subfolder that cannot be listed when it walks the folder for demos.
            for (name, entry) in entries(&folder).unwrap_or_default() {
                if has_extension(Path::new(&name), "reel") && entry.path().is_file() {
                    let standing = standing_without_line(root, &entry.path(), &name, now);
                    demos.insert(subfolder.path_of(&name), (standing, None));
                }
            }
        }
        let paths = ledger::named_in(&tickreel_files::join(root, ledger::FOLDER))?;
        let checked = ledger::check_all(&paths, trusted, expect);
        let has_expected = expect.map(|_| checked.iter().flatten().any(|it| it.report.has_expected() == Some(true)));

        let mut ledgers = Vec::new();
        let mut deleted = HashSet::new();
        for (path, checked) in paths.into_iter().zip(checked) {
            let report = checked.map(|mut checked| {
                for (demo, pin) in &checked.pins {
                    if let Some(known) = demos.get_mut(demo) {
                        *known =
                            (if pin.event == Event::Sealed { Standing::Sealed } else { Standing::Crashed }, pin.time);
                    }
                }
                deleted.extend(checked.report.deleted().iter().map(|deletion| deletion.path().to_owned()));
                if has_expected == Some(true) && checked.report.has_expected() == Some(false) {
                    checked.report.forget_expected();
                }
                checked.report
            });
            ledgers.push((path, report));
        }
        // Retention removes a demo's marker along with the demo, and may have done so since the listing.
        demos.retain(|demo, (standing, _)| *standing != Standing::Unlisted || root.join(demo).exists());
        Ok(Self { root: root.into(), now, ledgers, demos, deleted, has_expected })
    }

    /// The folder, as it was given.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Each ledger's path and result.
    pub fn ledgers(&self) -> &[(PathBuf, Result<LedgerReport, Error>)] {
        &self.ledgers
    }

    /// If a hash was expected, whether a line of some ledger has it.
    pub fn has_expected(&self) -> Option<bool> {
        self.has_expected
    }

    /// Whether the folder has any of the files that a host keeps beside its demos. A copy of only the demos has none.
    pub fn has_host_files(&self) -> bool {
        [ledger::FOLDER, HOLDS, WRITING, LOCK].iter().any(|name| self.root.join(name).symlink_metadata().is_ok())
    }

    /// The paths inside the folder of the demos that have this standing, sorted.
    pub fn demos(&self, standing: Standing) -> Vec<PathBuf> {
        self.demos.iter().filter(|(_, (own, _))| *own == standing).map(|(demo, _)| demo.clone()).collect()
    }

    /// The standing of the demo at `path`, which starts with [`path`](Self::path).
    pub fn standing(&self, path: &Path) -> Option<Standing> {
        self.demos.get(path.strip_prefix(&self.root).ok()?).map(|(standing, _)| *standing)
    }

    /// The paths inside the folder of the ledgers that unlisted demos should be in, and that are not there.
    pub fn missing_ledgers(&self) -> Vec<PathBuf> {
        let unlisted = self.demos(Standing::Unlisted);
        let servers = unlisted.iter().filter_map(|demo| Some(names::parse(demo.file_name()?.to_str()?)?.server));
        let ledgers = servers.collect::<BTreeSet<_>>().into_iter().map(ledger::path_of);
        ledgers.filter(|ledger| !self.root.join(ledger).exists()).collect()
    }
}

/// A demo's standing in case that no ledger names it.
///
/// Anyone who can write to the folder can make a marker, so a marker alone does not make a demo pass as running.
fn standing_without_line(root: &Path, demo: &Path, name: &str, now: SystemTime) -> Standing {
    if names::parse(name).is_none() {
        return Standing::Foreign;
    }
    let marker = root.join(WRITING).join(name);
    if !marker.is_file() {
        return Standing::Unlisted;
    }
    let is_locked = File::open(&marker).is_ok_and(|file| file.try_lock_shared().is_err_and(|it| is_contended(&it)));
    let is_running = if ending(demo).is_ok_and(|(_, ends_in_seal)| ends_in_seal) {
        let written = demo.metadata().and_then(|file| file.modified());
        written.is_ok_and(|written| is_believable(written, now) && !is_older(written, ENTRY_DELAY_MAX, now))
    } else {
        is_locked
    };
    if is_running { Standing::Running } else { Standing::NotEntered }
}

fn is_older(time: SystemTime, limit: Duration, now: SystemTime) -> bool {
    now.duration_since(time).is_ok_and(|age| age > limit)
}
