//! Decides when a keyframe is stored as a patch against the current dictionary, and when it becomes a new dictionary.
//!
//! A dictionary is the large public parts of one keyframe. A patch is a keyframe compressed with the dictionary as its
//! zstd prefix, so it holds little more than what has changed. As the world drifts from the dictionary, patches grow. A
//! new dictionary is made in two cases:
//!
//! - The world has been replaced, as by a new map: the patch is over half the size of the keyframe compressed alone.
//! - The patches' growth has added up to the size of a dictionary.
//!
//! If dictionaries keep serving only their own keyframe, the patcher backs off and stores some keyframes whole.

use std::{io, sync::Arc};

use super::dictionary::{DictionaryBlock, compress};

/// A keyframe under this size gains too little to be worth depending on another block.
pub(super) const KEYFRAME_BYTES_MIN: usize = 16 << 10;
/// The longest back-off: how many keyframes are stored whole before a dictionary is tried again.
const BACK_OFF_MAX: u32 = 8;

/// A keyframe's large public parts, as one zstd frame that refers to a dictionary.
pub(super) struct Patch {
    pub dictionary: Arc<DictionaryBlock>,
    pub frame: Vec<u8>,
}

/// The dictionary in use.
struct Current {
    block: Arc<DictionaryBlock>,
    content: Vec<u8>,
    /// The sizes of the first and the latest patch, not counting that of the dictionary's own keyframe.
    patches: Option<(usize, usize)>,
    /// The estimated bytes that the patches so far would have saved against a fresh dictionary.
    excess: usize,
}

#[derive(Default)]
pub(super) struct Patcher {
    current: Option<Current>,
    /// The size of the first patch against the previous dictionary, unless the world has been replaced since.
    earlier_first_patch: Option<usize>,
    /// How many dictionaries in a row have served only their own keyframe.
    failures: u32,
    /// How many more keyframes to store whole before trying a dictionary again.
    back_off: u32,
}

impl Patcher {
    /// The dictionary that the next keyframe is likely to name.
    pub fn dictionary(&self) -> Option<&DictionaryBlock> {
        self.current.as_ref().map(|current| &*current.block)
    }

    /// Drops the current dictionary, so that the next large keyframe becomes a new one.
    pub fn forget(&mut self) {
        self.current = None;
    }

    /// The patch for a keyframe's concatenated `parts`; `None` if the keyframe is better stored whole.
    pub fn patch(&mut self, parts: Vec<u8>, reset: bool, level: i32) -> io::Result<Option<Patch>> {
        if self.back_off > 0 && !reset {
            self.back_off -= 1;
            return Ok(None);
        }
        let mut alone = None;
        if let Some(mut current) = self.current.take() {
            let frame = compress(&parts, &current.content, level)?;
            // A patch that is suddenly larger may mean a new world. To tell, compress the keyframe alone as well.
            if reset || current.patches.is_none_or(|(_, last)| frame.len() > last + last / 2) {
                alone = Some(compress(&parts, &[], level)?);
            }
            let is_same_world = alone.as_ref().is_none_or(|alone| frame.len() <= alone.len() / 2);
            if is_same_world && current.count_patch(frame.len(), self.earlier_first_patch) {
                let dictionary = self.current.insert(current).block.clone();
                self.failures = 0;
                return Ok(Some(Patch { dictionary, frame }));
            }
            self.earlier_first_patch = current.patches.filter(|_| is_same_world).map(|(first, _)| first);
            self.failures += u32::from(current.patches.is_none() && !reset);
            if self.failures > 2 && !reset {
                self.back_off = 2u32.saturating_pow(self.failures - 2).min(BACK_OFF_MAX);
                return Ok(None);
            }
        }
        // This keyframe becomes the new dictionary, and its own patch is against itself.
        let alone = alone.map_or_else(|| compress(&parts, &[], level), Ok)?;
        let block = Arc::new(DictionaryBlock::new(parts.len(), &alone));
        drop(alone);
        // Clone the input, because zstd ignores a prefix that lies in the same memory.
        let frame = compress(&parts.clone(), &parts, level)?;
        self.current = Some(Current { block: block.clone(), content: parts, patches: None, excess: 0 });
        self.back_off = 0;
        Ok(Some(Patch { dictionary: block, frame }))
    }
}

impl Current {
    /// Counts a patch of `len` bytes, and returns whether to keep the dictionary. It is kept until the patches' excess
    /// adds up to the size of a dictionary.
    ///
    /// A patch's excess is its size beyond what changes between any two keyframes, which a fresh dictionary would not
    /// save. The first patch is the estimate of that. But a first patch may also hold a one-time change, so the
    /// estimate is capped by the previous dictionary's first patch, or without one by a 64th of the dictionary.
    fn count_patch(&mut self, len: usize, earlier_first_patch: Option<usize>) -> bool {
        let first = self.patches.map_or(len, |(first, _)| first);
        let unavoidable = first.min(earlier_first_patch.unwrap_or(self.block.bytes.len() / 64));
        self.patches = Some((first, len));
        self.excess += len.saturating_sub(unavoidable);
        self.excess < self.block.bytes.len()
    }
}
