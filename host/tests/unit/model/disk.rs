//! A disk that stalls, fills and fails. Its files are real, and it keeps a copy of each demo after it is deleted.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tickreel_recorder::{Storage, StorageFile};

use crate::folder::{Disks, Room};

pub const CAPACITY_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Health {
    #[default]
    Sound,
    Stalled(Calls),
    Failing(Calls),
}

/// The calls that a fault affects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Calls {
    All,
    Syncs,
    /// Those on files in this subfolder.
    In(&'static str),
}

#[derive(Default)]
pub struct State {
    pub health: Health,
    /// What other programs have put on the disk.
    pub foreign_bytes: u64,
    pub demos: BTreeMap<PathBuf, Written>,
    /// How many turns the keeper has had. It cannot tell the order of what happens between two of them.
    pub turns: u64,
}

pub struct Written {
    pub bytes: Vec<u8>,
    /// The number of the keeper's turns before it was closed.
    pub closed: Option<u64>,
    pub is_deleted: bool,
}

#[derive(Clone, Default)]
pub struct SimulatedDisk(Arc<Mutex<State>>);

struct SimulatedFile {
    disk: SimulatedDisk,
    path: PathBuf,
    file: File,
}

impl SimulatedDisk {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, path: &Path, is_sync: bool) -> io::Result<()> {
        let affects = |calls| match calls {
            Calls::All => true,
            Calls::Syncs => is_sync,
            Calls::In(subfolder) => path.parent().unwrap().ends_with(subfolder),
        };
        match self.state().health {
            Health::Stalled(calls) if affects(calls) => Err(io::ErrorKind::WouldBlock.into()),
            Health::Failing(calls) if affects(calls) => Err(io::Error::other("a simulated fault")),
            _ => Ok(()),
        }
    }
}

impl State {
    pub fn free_bytes(&self) -> u64 {
        let kept = self.demos.values().filter(|demo| !demo.is_deleted);
        CAPACITY_BYTES.saturating_sub(self.foreign_bytes + kept.map(|demo| demo.bytes.len() as u64).sum::<u64>())
    }

    pub fn notice_deletions(&mut self) {
        for (path, demo) in self.demos.iter_mut().filter(|(_, demo)| !demo.is_deleted) {
            demo.is_deleted = !path.exists();
        }
    }
}

impl Disks for SimulatedDisk {
    fn room(&self, _folder: &Path) -> Option<Room> {
        let mut state = self.state();
        state.notice_deletions();
        let free_bytes = state.free_bytes();
        Some(Room { device: 0, available_bytes: free_bytes, free_bytes, free_inodes: 0, total_inodes: 0 })
    }
}

impl Storage for SimulatedDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        self.admit(path, false)?;
        let file = File::create_new(path)?;
        let mut state = self.state();
        if path.extension().is_some_and(|extension| extension == "reel") {
            let written = Written { bytes: Vec::new(), closed: None, is_deleted: false };
            state.demos.insert(path.into(), written);
        }
        Ok(Box::new(SimulatedFile { disk: self.clone(), path: path.into(), file }))
    }
}

impl StorageFile for SimulatedFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.disk.admit(&self.path, false)?;
        let mut state = self.disk.state();
        let fitting = &bytes[..bytes.len().min(state.free_bytes() as usize)];
        self.file.write_all(fitting)?;
        if let Some(demo) = state.demos.get_mut(&self.path) {
            demo.bytes.extend(fitting);
        }
        if fitting.len() < bytes.len() { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn sync(&mut self) -> io::Result<()> {
        self.disk.admit(&self.path, true)
    }
}

impl Drop for SimulatedFile {
    fn drop(&mut self) {
        let mut state = self.disk.state();
        let now = state.turns;
        if let Some(demo) = state.demos.get_mut(&self.path) {
            demo.closed = Some(now);
        }
    }
}

/// The holds in a host's folder, each as its demo's file name and its own name.
pub fn holds(root: &Path) -> Vec<(String, String)> {
    let names = fs::read_dir(root.join("holds")).into_iter().flatten().map(|entry| entry.unwrap().file_name());
    let split = |name: &str| name.split_once('@').map(|(demo, hold)| (demo.into(), hold.into()));
    names.filter_map(|name| split(name.to_str().unwrap())).collect()
}
