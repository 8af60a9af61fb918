//! Where the soak's files are, and the servers' settings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tickreel_host::{Config, PublicKey};
use tickreel_recorder::SecretKey;

use crate::{Result, plan::Server};

pub const MIB: u64 = 1 << 20;
pub const BUDGET_BYTES: u64 = 24 * MIB;
pub const FLOOR_BYTES: u64 = 2 * MIB;
pub const DISK_BYTES: u64 = 32 * MIB;

/// Files that are not tickreel's, some of them made to look so.
const FOREIGN: [&str; 7] = [
    "notes.txt",
    "matches/final.reel",
    "matches/2020-01-01_000000Z_steady_dm-box_3fa2c1d07b-1 (copy).reel",
    "matches/2020-01-01_000000Z_steady_dm-box_3fa2c1d07b-2.reel",
    "clips/best/2020-01-01_000000Z_rough_clip_3fa2c1d07b-3.reel",
    "evidence/appeal.json",
    "ledgers/README",
];
const FOREIGN_TEXT: &str = "This belongs to the operator.";

#[derive(Clone, Serialize, Deserialize)]
pub struct Site(PathBuf);

impl Site {
    pub fn create(root: &Path) -> Result<Self> {
        let site = Self(root.into());
        [site.disk(), site.outbox()].iter().try_for_each(fs::create_dir)?;
        for server in Server::ALL {
            fs::write(site.key_file(server), SecretKey::generate()?.to_file_text())?;
        }
        Ok(site)
    }

    /// The small disk. All else is off it.
    pub fn disk(&self) -> PathBuf {
        self.0.join("disk")
    }

    pub fn folder(&self) -> PathBuf {
        self.disk().join("replays")
    }

    /// Where a server puts a copy of each demo as it closes it, since retention may be quicker than the audit.
    pub fn outbox(&self) -> PathBuf {
        self.0.join("outbox")
    }

    pub fn copy_of(&self, demo: &Path) -> PathBuf {
        self.outbox().join(demo.file_name().unwrap_or_default())
    }

    /// While this exists, the servers' quota is used up.
    pub fn quota_flag(&self) -> PathBuf {
        self.0.join("over-quota")
    }

    pub fn ledger(&self, server: Server) -> PathBuf {
        self.folder().join(format!("ledgers/server-{}.ledger", server.name()))
    }

    fn key_file(&self, server: Server) -> PathBuf {
        self.0.join(format!("{}.key", server.name()))
    }

    pub fn public_key(&self, server: Server) -> Result<PublicKey> {
        Ok(SecretKey::parse(fs::read(self.key_file(server))?)?.public_key())
    }

    pub fn config(&self, server: Server) -> Result<Config> {
        let layers = Config::layers()
            .set("dir", self.folder())
            .set("server", server.name())
            .set("key_file", self.key_file(server))
            .set("budget_mib", (BUDGET_BYTES / MIB).to_string())
            .set("min_free_mib", (FLOOR_BYTES / MIB).to_string())
            .set("part_mib", "0.75")
            .set("part_minutes", "45")
            .set("chunk_seconds", "5")
            .set("ring_seconds", "120")
            .set("post_roll_seconds", "10")
            // The tick waits when a queue is full, so a short one keeps the game from running far ahead of the disk.
            .set("queue_mib", "0.02");
        Ok(layers.load()?)
    }

    pub fn foreign_files(&self) -> [PathBuf; FOREIGN.len()] {
        FOREIGN.map(|name| self.folder().join(name))
    }

    pub fn plant_foreign_files(&self) -> Result {
        for path in self.foreign_files() {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, FOREIGN_TEXT)?;
        }
        Ok(())
    }

    pub fn harmed_foreign_files(&self) -> impl Iterator<Item = PathBuf> {
        self.foreign_files().into_iter().filter(|path| !fs::read_to_string(path).is_ok_and(|text| text == FOREIGN_TEXT))
    }

    /// The size of all in the folder that is not foreign, found without the host's own listing.
    pub fn used_bytes(&self) -> u64 {
        fn walk(folder: &Path, foreign: &[PathBuf]) -> u64 {
            let size = |entry: fs::DirEntry| match entry.metadata() {
                Ok(file) if file.is_dir() => walk(&entry.path(), foreign),
                Ok(file) if !foreign.contains(&entry.path()) => file.len(),
                _ => 0,
            };
            fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
        }
        walk(&self.folder(), &self.foreign_files())
    }
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.2} MiB", bytes as f64 / MIB as f64)
}
