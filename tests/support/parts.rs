//! A match of the fold game that its size cap has split into parts.

use std::{collections::BTreeMap, fs, path::Path};

use tickreel_player::PartSource;
use tickreel_recorder::{Evidence, RecorderBuilder};

use crate::{
    Memory,
    game::{self, Game, Made, State},
};

/// A finished match in parts of up to 16 KiB.
pub struct Parts {
    /// Each part's name and bytes.
    pub files: Vec<(String, Vec<u8>)>,
    /// The state after each tick.
    pub truth: BTreeMap<u64, State>,
    /// Its records, without keyframe parts.
    pub records: Vec<Made>,
    /// Where it and any clips were written.
    pub memory: Memory,
    /// What finishing it gave, which is the last part's.
    pub evidence: Evidence,
}

impl Parts {
    /// Records what `play` does with the game.
    pub fn record(setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder, play: impl FnOnce(&mut Game)) -> Self {
        let memory = Memory::default();
        let mut game = Game::new(setup(game::builder(&memory).file_bytes_max(Some(16 << 10))).file("match.reel"));
        play(&mut game);
        let evidence = game.recorder.finish().wait().unwrap();
        let name = |number| if number == 1 { "match.reel".into() } else { format!("match.part{number}.reel") };
        let last = PartSource::file(evidence.path().unwrap()).number();
        assert!(last >= 4, "only {last} parts");
        let files = (1..=last).map(name).map(|name: String| (name.clone(), memory.bytes(&name))).collect();
        Self { files, truth: game.truth, records: game.records, memory, evidence }
    }

    /// A match of five minutes, with nothing special about it.
    pub fn plain() -> Self {
        Self::record(|builder| builder, |game| game.play(3000))
    }

    /// Its parts in memory.
    pub fn sources(&self) -> Vec<PartSource> {
        self.files.iter().map(|(name, bytes)| PartSource::new(name, bytes.clone())).collect()
    }

    /// The final hash of the part at this place in `files`.
    pub fn hash(&self, place: usize) -> tickreel_player::Digest {
        tickreel_player::Demo::from_source(self.files[place].1.clone()).unwrap().final_hash().unwrap()
    }

    /// Writes its parts into a folder.
    pub fn save(&self, folder: &Path) {
        for (name, bytes) in &self.files {
            fs::write(folder.join(name), bytes).unwrap();
            crate::growing::backdate(&folder.join(name));
        }
    }
}
