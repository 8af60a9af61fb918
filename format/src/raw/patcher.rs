//! Decides when a keyframe is stored against a dictionary, and when it becomes the next one.

use std::{io, sync::Arc};

use super::dictionary::{DictionaryBlock, compress};

/// Under this, a keyframe gains too little to be worth depending on another block.
pub(super) const KEYFRAME_BYTES_MIN: usize = 16 << 10;
/// The most keyframes that are stored whole between two tries, in a game whose world is never the same twice.
const REST_MAX: u32 = 32;

/// A keyframe's large public parts, as one zstd frame that refers to a dictionary.
pub(super) struct Patch {
    pub dictionary: Arc<DictionaryBlock>,
    pub frame: Vec<u8>,
}

struct Current {
    block: Arc<DictionaryBlock>,
    content: Vec<u8>,
    /// The keyframes stored against it, its own included, and the bytes of their patches.
    uses: usize,
    patch_bytes: usize,
}

#[derive(Default)]
pub(super) struct Patcher {
    current: Option<Current>,
    /// Dictionaries in a row that served only their own keyframe.
    failures: u32,
    rest: u32,
}

impl Patcher {
    /// The dictionary that the next keyframe is likely to name.
    pub fn dictionary(&self) -> Option<&DictionaryBlock> {
        self.current.as_ref().map(|current| &*current.block)
    }

    /// The patch for a keyframe's `parts`, unless it is better stored whole.
    pub fn patch(&mut self, parts: Vec<u8>, reset: bool, level: i32) -> io::Result<Option<Patch>> {
        if self.rest > 0 && !reset {
            self.rest -= 1;
            return Ok(None);
        }
        let mut alone = None;
        if let Some(current) = &mut self.current {
            let frame = compress(&parts, &current.content, level)?;
            if reset || current.is_in_doubt(frame.len(), parts.len()) {
                alone = Some(compress(&parts, &[], level)?);
            }
            let saves_half = alone.as_ref().is_none_or(|alone| frame.len() <= alone.len() / 2);
            if saves_half && !current.has_drifted(frame.len()) {
                (current.uses, current.patch_bytes) = (current.uses + 1, current.patch_bytes + frame.len());
                self.failures = 0;
                return Ok(Some(Patch { dictionary: current.block.clone(), frame }));
            }
            self.failures += u32::from(current.uses == 1 && !reset);
            if self.failures > 1 && !reset {
                (self.current, self.rest) = (None, 2u32.saturating_pow(self.failures).min(REST_MAX));
                return Ok(None);
            }
        }
        let alone = alone.map_or_else(|| compress(&parts, &[], level), Ok)?;
        let block = Arc::new(DictionaryBlock::new(parts.len(), &alone));
        // zstd ignores a prefix that lies in the same memory as its input.
        let frame = compress(&parts.clone(), &parts, level)?;
        self.current = Some(Current { block: block.clone(), content: parts, uses: 1, patch_bytes: frame.len() });
        self.rest = 0;
        Ok(Some(Patch { dictionary: block, frame }))
    }
}

impl Current {
    /// Whether a patch is large enough that the world may be another, going by how well this one compressed.
    fn is_in_doubt(&self, patch_len: usize, parts_len: usize) -> bool {
        4 * patch_len as u64 * self.content.len() as u64 > parts_len as u64 * self.block.bytes.len() as u64
    }

    /// Whether patches have grown past the mean cost of a keyframe so far, which a fresh start would bring down. They
    /// must also have cost as much as the dictionary, so that one busy moment does not buy a new one.
    fn has_drifted(&self, patch_len: usize) -> bool {
        let mean = (self.block.bytes.len() + self.patch_bytes) / self.uses;
        self.patch_bytes >= self.block.bytes.len() && patch_len > mean + mean / 4
    }
}
