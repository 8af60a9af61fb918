//! The one redaction: how a chunk is copied with some of its sections replaced by their digests.
//!
//! The chain hashes each section's digest and not its bytes, so the copy keeps the original's links and final hash.

mod splices;
mod view;

use std::{collections::BTreeSet, ops::Range};

use tickreel_format::{
    Audience,
    raw::{
        block::{self, BlockKind, HEAD_BYTES},
        chunk::Chunk,
        index::{Absent, Segment},
    },
};

pub use self::view::RedactedView;

/// One piece of a chunk's copy.
pub(crate) enum Splice<'a> {
    /// These bytes of the original block, counted from its head.
    Original(Range<usize>),
    New(&'a [u8]),
}

/// What the index of a copy must say about one segment, as far as its chunks have been copied.
#[derive(Default)]
pub(crate) struct SegmentCopy {
    len: u64,
    withheld: BTreeSet<Audience>,
}

impl SegmentCopy {
    /// Copies the segment's next chunk, whose block has `block_len` bytes, by calling `put` with each piece in order.
    ///
    /// Only the audiences that `keeps` accepts stay readable. If it refuses the public, the copy is a stub.
    pub fn add_chunk(
        &mut self,
        chunk: &Chunk,
        block_len: usize,
        keeps: impl Fn(&Audience) -> bool,
        mut put: impl FnMut(Splice<'_>),
    ) {
        let mut replacements = Vec::new();
        let mut len = block_len;
        for section in chunk.sections.iter().filter(|section| section.content.is_none() || !keeps(&section.audience)) {
            self.withheld.insert(section.audience.clone());
            if section.content.is_some() {
                let mut digest = Vec::new();
                section.put_withheld(&mut digest);
                len = len + digest.len() - section.span.len();
                replacements.push((&section.span, digest));
            }
        }
        let is_stub = chunk.stub || !keeps(&Audience::PUBLIC);
        let mut copied_to = 0;
        if len != block_len || is_stub != chunk.stub {
            put(Splice::New(&block::head(if is_stub { BlockKind::Stub } else { BlockKind::Chunk }, len - HEAD_BYTES)));
            copied_to = HEAD_BYTES;
        }
        for (span, digest) in replacements {
            put(Splice::Original(copied_to..HEAD_BYTES + span.start));
            put(Splice::New(&digest));
            copied_to = HEAD_BYTES + span.end;
        }
        put(Splice::Original(copied_to..block_len));
        self.len += len as u64;
    }

    /// The segment's entry in the copy's index, given its entry in the original's.
    pub fn entry(&self, original: &Segment) -> Segment {
        let mut entry = Segment { len: self.len, ..original.clone() };
        if !original.is_stub() {
            entry.absent = Absent::Audiences(self.withheld.iter().cloned().collect());
        }
        entry
    }
}
