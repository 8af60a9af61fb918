//! Decides when a keyframe is stored against a dictionary, and when it becomes the next one.

use std::{io, sync::Arc};

use super::dictionary::{DictionaryBlock, compress};

/// Under this, a keyframe gains too little to be worth depending on another block.
pub(super) const KEYFRAME_BYTES_MIN: usize = 16 << 10;
/// The most keyframes that are stored whole between two tries, in a game whose world is never the same twice.
const REST_MAX: u32 = 8;

/// A keyframe's large public parts, as one zstd frame that refers to a dictionary.
pub(super) struct Patch {
    pub dictionary: Arc<DictionaryBlock>,
    pub frame: Vec<u8>,
}

struct Current {
    block: Arc<DictionaryBlock>,
    content: Vec<u8>,
    /// The bytes of the first and the last patch after its own keyframe's.
    patches: Option<(usize, usize)>,
    /// What patches have cost over what they would against a fresh dictionary.
    excess: usize,
}

#[derive(Default)]
pub(super) struct Patcher {
    current: Option<Current>,
    /// The first patch against the dictionary before, if that was of the same world.
    earlier_first_patch: Option<usize>,
    /// Dictionaries in a row that served only their own keyframe.
    failures: u32,
    rest: u32,
}

impl Patcher {
    /// The dictionary that the next keyframe is likely to name.
    pub fn dictionary(&self) -> Option<&DictionaryBlock> {
        self.current.as_ref().map(|current| &*current.block)
    }

    /// Makes the next large keyframe a dictionary.
    pub fn forget(&mut self) {
        self.current = None;
    }

    /// The patch for a keyframe's `parts`, unless it is better stored whole.
    pub fn patch(&mut self, parts: Vec<u8>, reset: bool, level: i32) -> io::Result<Option<Patch>> {
        if self.rest > 0 && !reset {
            self.rest -= 1;
            return Ok(None);
        }
        let mut alone = None;
        if let Some(mut current) = self.current.take() {
            let frame = compress(&parts, &current.content, level)?;
            // A patch that leaps may be of another world, which only compressing it alone can tell.
            if reset || current.patches.is_none_or(|(_, last)| frame.len() > last + last / 2) {
                alone = Some(compress(&parts, &[], level)?);
            }
            let is_same_world = alone.as_ref().is_none_or(|alone| frame.len() <= alone.len() / 2);
            if is_same_world && current.still_pays(frame.len(), self.earlier_first_patch) {
                let dictionary = self.current.insert(current).block.clone();
                self.failures = 0;
                return Ok(Some(Patch { dictionary, frame }));
            }
            self.earlier_first_patch = current.patches.filter(|_| is_same_world).map(|(first, _)| first);
            self.failures += u32::from(current.patches.is_none() && !reset);
            if self.failures > 2 && !reset {
                self.rest = 2u32.saturating_pow(self.failures - 2).min(REST_MAX);
                return Ok(None);
            }
        }
        let alone = alone.map_or_else(|| compress(&parts, &[], level), Ok)?;
        let block = Arc::new(DictionaryBlock::new(parts.len(), &alone));
        drop(alone);
        // zstd ignores a prefix that lies in the same memory as its input.
        let frame = compress(&parts.clone(), &parts, level)?;
        (self.current, self.rest) =
            (Some(Current { block: block.clone(), content: parts, patches: None, excess: 0 }), 0);
        Ok(Some(Patch { dictionary: block, frame }))
    }
}

impl Current {
    /// Counts a patch. Once the excess would have bought a new dictionary, it is time for one.
    ///
    /// A dictionary's first patch shows what changes between any two keyframes, which a fresh one would not save. But
    /// it may also hold a lasting change, so a large one is believed only the second time.
    fn still_pays(&mut self, len: usize, earlier_first_patch: Option<usize>) -> bool {
        let first = self.patches.map_or(len, |(first, _)| first);
        let unavoidable = first.min(earlier_first_patch.unwrap_or(self.block.bytes.len() / 64));
        self.patches = Some((first, len));
        self.excess += len.saturating_sub(unavoidable);
        self.excess < self.block.bytes.len()
    }
}
