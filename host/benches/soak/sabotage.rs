//! Faults made on purpose half way through, to show that the checks can fail.

use std::{
    fs::{self, File},
    hint::black_box,
    mem, thread,
};

use serde::{Deserialize, Serialize};
use tickreel_host::{Folder, StoredDemo};

use crate::{Result, game::Game, plan::Server, site::Site};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sabotage {
    DeleteHeld,
    DamageHeld,
    DeleteOpen,
    DeleteForeign,
    CutLedger,
    Overfill,
    DropRecord,
    LeakMemory,
    LeakThread,
    LeakDescriptor,
}

impl Sabotage {
    /// The part that is done inside the long-lived server.
    pub fn commit_in(self, game: &mut Game) -> Result {
        match self {
            Self::DropRecord => game.drops_record = true,
            Self::LeakMemory => mem::forget(black_box(vec![1_u8; 2 << 20])),
            Self::LeakThread => drop(thread::spawn(|| {
                loop {
                    thread::park();
                }
            })),
            Self::LeakDescriptor => mem::forget(File::open("/dev/null")?),
            _ => {}
        }
        Ok(())
    }

    /// The part that is done to the folder.
    pub fn commit_on(self, site: &Site, folder: &Folder) -> Result {
        let listing = folder.list()?;
        let newest = |fits: fn(&StoredDemo) -> bool| {
            let demo = listing.demos().iter().rfind(|demo| fits(demo));
            demo.map(|demo| folder.path().join(demo.path())).ok_or("there is no demo to sabotage")
        };
        let held = || newest(|demo| !demo.holds().is_empty() && !demo.is_live());
        match self {
            Self::DeleteHeld => fs::remove_file(held()?)?,
            Self::DamageHeld => {
                let mut bytes = fs::read(held()?)?;
                let middle = bytes.len() / 2;
                bytes[middle] ^= 1;
                fs::write(held()?, bytes)?;
            }
            Self::DeleteOpen => fs::remove_file(newest(StoredDemo::is_live)?)?,
            Self::DeleteForeign => fs::remove_file(&site.foreign_files()[0])?,
            Self::CutLedger => {
                let text = fs::read_to_string(site.ledger(Server::Steady))?;
                fs::write(site.ledger(Server::Steady), text.split_once('\n').unwrap_or_default().1)?;
            }
            // Sparse, and under a name that the hosts do not count.
            Self::Overfill => File::create(folder.path().join("stray"))?.set_len(listing.budget_bytes())?,
            _ => {}
        }
        Ok(())
    }
}
