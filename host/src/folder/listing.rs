//! What is in the folder, and how much of the budget it takes.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::PoisonError,
    time::SystemTime,
};

use tickreel_player::Demo;

use super::{Disks, Folder, SystemDisks, disk::freeable_bytes, entries, order::oldest_first};
use crate::{
    Error,
    config::Key,
    ledger,
    names::{self, Subfolder},
    units::size,
};

/// One of tickreel's own demos in a [`Folder`].
#[derive(Clone, Debug)]
pub struct StoredDemo {
    pub(super) subfolder: Subfolder,
    pub(super) name: String,
    pub(super) bytes: u64,
    /// The size of the evidence file beside the demo.
    pub(super) evidence_bytes: u64,
    /// What deleting the demo should free; `None` if it has another hard link.
    pub(super) freeable_bytes: Option<u64>,
    pub(super) modified: SystemTime,
    pub(super) holds: Vec<String>,
    pub(super) live: bool,
}

impl StoredDemo {
    /// The demo's path inside the folder, such as `matches/NAME.reel`.
    pub fn path(&self) -> PathBuf {
        self.subfolder.path_of(&self.name)
    }

    /// The demo's size, with that of the evidence file beside it if it has one.
    pub fn bytes(&self) -> u64 {
        self.bytes + self.evidence_bytes
    }

    /// When the demo was last written to, which is what its age counts from.
    ///
    /// This is the file's date unless the ledger or the demo's name contradicts that, as in a copied folder.
    pub fn modified(&self) -> SystemTime {
        self.modified
    }

    /// The names of the holds that protect the demo.
    pub fn holds(&self) -> &[String] {
        &self.holds
    }

    /// Whether a server has the demo open. True if that cannot be told, so that the demo is not deleted.
    pub fn is_live(&self) -> bool {
        self.live
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}

/// A [`Folder`] at one moment.
#[derive(Clone, Debug)]
pub struct Listing {
    pub(super) demos: Vec<StoredDemo>,
    ledger_bytes: u64,
    budget_bytes: u64,
    hold_percent: f64,
    free_bytes: Option<u64>,
}

impl Listing {
    /// The demos, oldest first.
    pub fn demos(&self) -> &[StoredDemo] {
        &self.demos
    }

    /// What counts against the budget: demos, evidence files and ledgers.
    pub fn used_bytes(&self) -> u64 {
        self.ledger_bytes + self.demos.iter().map(StoredDemo::bytes).sum::<u64>()
    }

    /// The bytes of the demos that are held, with their evidence files.
    pub fn held_bytes(&self) -> u64 {
        self.demos.iter().filter(|demo| !demo.holds.is_empty()).map(StoredDemo::bytes).sum()
    }

    /// The size that the folder is pruned to.
    pub fn budget_bytes(&self) -> u64 {
        self.budget_bytes
    }

    /// The free space on the folder's disk, if the system tells. If `matches` is on another disk, it is the lesser of the
    /// two.
    pub fn free_bytes(&self) -> Option<u64> {
        self.free_bytes
    }

    /// A sentence for the operator, if holds fill their share of the budget.
    pub fn hold_warning(&self) -> Option<String> {
        let (held, percent) = (self.held_bytes(), self.hold_percent);
        (held as f64 >= self.budget_bytes as f64 * percent / 100.0).then(|| {
            let (held, budget) = (size(held), size(self.budget_bytes));
            format!("holds take {held}, which fills their {percent}% of the budget of {budget}; release some or raise budget_mib")
        })
    }

    /// The demos that are neither held nor being written, oldest first.
    pub(super) fn deletable(&self) -> impl Iterator<Item = &StoredDemo> {
        self.demos.iter().filter(|demo| demo.holds.is_empty() && !demo.live)
    }

    /// Whether held demos and ledgers, which retention never deletes, fill the whole budget.
    pub(crate) fn is_all_held(&self) -> bool {
        self.held_bytes() + self.ledger_bytes >= self.budget_bytes
    }
}

impl Folder {
    /// Lists tickreel's own demos: regular files in `matches`, `clips` and `evidence` with a name that a host gives.
    pub fn list(&self) -> Result<Listing, Error> {
        self.list_on(&SystemDisks)
    }

    pub(super) fn list_on(&self, disks: &dyn Disks) -> Result<Listing, Error> {
        let mut demos = Vec::new();
        for subfolder in Subfolder::ALL {
            for (name, entry) in
                entries(&self.subfolder(subfolder))?.into_iter().filter(|(name, _)| names::parse(name).is_some())
            {
                // Another server may just have deleted the file. This call does not follow a link.
                let Some(file) = entry.metadata().ok().filter(|file| file.is_file()) else { continue };
                let evidence =
                    (subfolder == Subfolder::Evidence).then(|| entry.path().with_extension("json").symlink_metadata());
                demos.push(StoredDemo {
                    subfolder,
                    name,
                    bytes: file.len(),
                    evidence_bytes: evidence.and_then(Result::ok).map_or(0, |file| file.len()),
                    freeable_bytes: freeable_bytes(&file),
                    modified: file.modified().map_err(Error::io("read its date", &entry.path()))?,
                    holds: Vec::new(),
                    live: false,
                });
            }
        }
        // Markers and holds are read after the demos. A demo's marker and its first hold are made before the demo, so a
        // listed demo cannot be taken for closed or unheld by mistake.
        let marked: HashSet<String> = self.markers()?.into_iter().collect();
        let mut holds = self.holds_by_demo()?;
        for demo in &mut demos {
            demo.holds = holds.remove(&demo.name).unwrap_or_default();
            demo.live = marked.contains(&demo.name) && self.is_live(&demo.name);
        }
        let ledgers = ledger::all_in(&self.root.join(ledger::FOLDER))?;
        let (mut history, now) = (self.history.lock().unwrap_or_else(PoisonError::into_inner), SystemTime::now());
        history.update(&ledgers, now);
        let available = [&self.root, &self.subfolder(Subfolder::Matches)].map(|folder| disks.available_bytes(folder));
        Ok(Listing {
            demos: oldest_first(demos, &history, &marked, now),
            ledger_bytes: ledgers.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum(),
            budget_bytes: self.config.mebibytes(Key::BudgetMib),
            hold_percent: self.config.number(Key::HoldPercent),
            free_bytes: available.into_iter().flatten().min(),
        })
    }
}

/// Whether a file starts as a demo does, as far as it goes, or with the zeros that a power cut can leave.
pub(super) fn starts_as_demo(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(Demo::MAGIC_BYTES as u64).read_to_end(&mut start)?;
    Ok(Demo::could_start_with(&start) || start.iter().all(|byte| *byte == 0))
}
