//! Keeps the index of a demo while its chunks are written, and seals it.

use std::{path::Path, sync::Arc};

use super::{
    encoder::EncodedChunk,
    index::{Segment, stretch},
    issue_evidence,
    preamble::Preamble,
    seal::Seal,
};
use crate::{Digest, Evidence, SealReason, SecretKey};

/// A demo that is being written. The caller does the writing: the preamble's bytes, each chunk's blocks, then the seal.
pub struct DemoWriter {
    preamble: Arc<Preamble>,
    segments: Vec<Segment>,
    /// The hash of the last dictionary in the file.
    dictionary: Option<Digest>,
}

impl DemoWriter {
    /// A demo with no chunk yet.
    pub fn new(preamble: Arc<Preamble>) -> Self {
        Self { preamble, segments: Vec::new(), dictionary: None }
    }

    /// Adds the next chunk to the index, and returns the blocks to write: its dictionary if the file lacks that, then
    /// the chunk. The first chunk must start a segment.
    pub fn push<'a>(&mut self, chunk: &'a EncodedChunk) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let dictionary = chunk.dictionary_after(&mut self.dictionary);
        if let Some(start) = chunk.fields.start {
            let end = self.segments.last().map_or(self.preamble.bytes.len() as u64, |last| last.offset + last.len);
            let dictionary_len = dictionary.map_or(0, <[u8]>::len) as u64;
            let segment = Segment::new(start, chunk.fields.first_tick, end + dictionary_len);
            self.segments.push(Segment { dictionary_len, ..segment });
        }
        let segment = self.segments.last_mut().expect("a demo's first chunk starts a segment");
        segment.extend(&chunk.fields, chunk.link, chunk.block.len());
        segment.marks.extend_from_slice(&chunk.marks);
        dictionary.into_iter().chain([&chunk.block[..]])
    }

    /// The seal's block, and the evidence to hand out once the seal is safely in the file at `path`.
    pub fn seal(self, reason: SealReason, key: Option<&SecretKey>, path: &Path) -> (Vec<u8>, Evidence) {
        let Preamble { header, root, .. } = &*self.preamble;
        let seal = Seal::new(root, &self.segments, reason, key);
        let evidence =
            issue_evidence(header.recording_id(), stretch(&self.segments, *root), Some((seal.final_hash, path)), key);
        (seal.to_block(root, &self.segments), evidence)
    }
}
