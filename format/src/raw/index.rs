//! What is known of each segment without reading it, and the rules that apply across a segment's chunks.

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};

use super::{
    Fault, Stretch, bounds,
    chunk::{Chunk, Fields, KeyframeKind, SegmentStart, Tip},
    section::Piece,
};
use crate::{Audience, Digest, Gap, Mark, limits};

/// What a copy leaves out of a segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absent {
    /// These audiences, in ascending order; usually none.
    Audiences(Vec<Audience>),
    /// The whole segment. The digest of the segment's marks is known only if this comes from a seal.
    Everything(Option<Box<Digest>>),
}

/// One segment of a demo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The segment's first tick.
    pub first_tick: u64,
    /// The segment's last tick.
    pub last_tick: u64,
    /// Whether the last tick continues in the next segment.
    pub continues: bool,
    /// The kind of keyframe that the segment starts with, if any.
    pub keyframe: Option<KeyframeKind>,
    /// The server's clock at the first tick, in milliseconds since the Unix epoch.
    pub wall_ms: u64,
    /// The chain's link before the segment.
    pub start_link: Digest,
    /// The chain's link after the segment.
    pub end_link: Digest,
    /// The gaps noted in the segment.
    pub gaps: Vec<Gap>,
    /// The segment's public marks.
    pub marks: Vec<Mark>,
    /// Where the segment starts in this file.
    pub offset: u64,
    /// The segment's length in this file.
    pub len: u64,
    /// The bytes of the dictionary block right before the segment in this file; usually 0.
    pub dictionary_len: u64,
    /// Whether this file has lost the dictionary that the segment's keyframe needs. Only a file without a seal can
    /// have.
    pub lacks_dictionary: bool,
    /// What this file leaves out of the segment.
    pub absent: Absent,
}

impl Segment {
    /// A segment that [`Segment::extend`] is about to give its first chunk.
    pub fn new(start: SegmentStart, first_tick: u64, offset: u64) -> Self {
        Self {
            first_tick,
            last_tick: first_tick,
            continues: false,
            keyframe: start.keyframe,
            wall_ms: start.wall_ms,
            start_link: start.previous,
            end_link: start.previous,
            gaps: Vec::new(),
            marks: Vec::new(),
            offset,
            len: 0,
            dictionary_len: 0,
            lacks_dictionary: false,
            absent: Absent::Audiences(Vec::new()),
        }
    }

    /// Adds a chunk whose block has `len` bytes.
    pub fn extend(&mut self, fields: &Fields, link: Digest, len: usize) {
        self.last_tick = fields.last_tick;
        self.continues = fields.continues;
        self.end_link = link;
        self.gaps.extend_from_slice(&fields.gaps);
        self.len += len as u64;
    }

    /// Adds a chunk that was read from a file, which may withhold some of it.
    pub fn extend_read(&mut self, chunk: &Chunk, len: usize) {
        self.extend(&chunk.fields, chunk.link, len);
        if chunk.stub {
            self.absent = Absent::Everything(None);
        } else if let Absent::Audiences(absent) = &mut self.absent {
            for section in chunk.sections.iter().filter(|section| section.content.is_none()) {
                if let Err(at) = absent.binary_search(&section.audience) {
                    absent.insert(at, section.audience.clone());
                }
            }
        }
    }

    /// Whether this file leaves the whole segment out.
    pub fn is_stub(&self) -> bool {
        matches!(self.absent, Absent::Everything(_))
    }

    /// Whether the segment starts with a keyframe that this file can give.
    pub fn has_keyframe(&self) -> bool {
        self.keyframe.is_some() && !self.lacks_dictionary
    }

    /// Where the dictionary block right before the segment lies in this file, if there is one.
    pub fn dictionary_place(&self) -> Option<Range<u64>> {
        (self.dictionary_len > 0).then(|| self.offset - self.dictionary_len..self.offset)
    }

    /// The segment's ticks.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.first_tick..=self.last_tick
    }

    /// The chain's end after the segment.
    pub fn tip(&self) -> Tip {
        Tip { link: self.end_link, last_tick: self.last_tick, continues: self.continues }
    }

    /// Checks that an index `entry` tells the truth about this segment, as read from its chunks. Marks are the
    /// caller's to compare, since they take decoding.
    pub fn check_entry(&self, entry: &Self) -> Result<(), Fault> {
        let links = |segment: &Self| (segment.start_link, segment.end_link);
        Fault::unless(links(self) == links(entry), "a segment is not the one that the seal covers")?;
        let facts = |segment: &Self| (segment.ticks(), segment.continues, segment.keyframe, segment.wall_ms);
        Fault::unless(
            facts(self) == facts(entry) && self.gaps == entry.gaps,
            "the seal's index disagrees with the chunks",
        )?;
        Fault::unless(
            (self.offset, self.len) == (entry.offset, entry.len),
            "the seal gives a wrong length for a segment",
        )?;
        let absent_alike = self.absent == entry.absent || (self.is_stub() && entry.is_stub());
        Fault::unless(absent_alike, "the seal misstates what is withheld")
    }
}

/// The stretch of chain that these segments cover, in the recording with this `root`.
pub fn stretch(segments: &[Segment], root: Digest) -> Stretch {
    match segments.first().zip(segments.last()) {
        Some((first, last)) => Stretch {
            start_link: first.start_link,
            end_link: last.end_link,
            ticks: Some(first.first_tick..=last.last_tick),
        },
        None => Stretch { start_link: root, end_link: root, ticks: None },
    }
}

/// Checks a segment's limits and its withholding, a chunk at a time and before any is decompressed.
#[derive(Default)]
pub struct SegmentRules {
    chunks: u64,
    stored_bytes: u64,
    decoded_bytes: u64,
    stub: bool,
    /// Whether each audience seen so far is present.
    audiences: BTreeMap<Audience, bool>,
}

impl SegmentRules {
    /// Checks the next chunk, whose block has `len` bytes. A segment's first chunk starts the counts afresh.
    pub fn admit(&mut self, chunk: &Chunk, len: usize) -> Result<(), Fault> {
        if chunk.fields.start.is_some() {
            *self = Self { stub: chunk.stub, ..Self::default() };
        }
        Fault::unless(self.stub == chunk.stub, "only part of a segment is stubs")?;
        for section in &chunk.sections {
            let present = section.content.is_some();
            let so_far = *self.audiences.entry(section.audience.clone()).or_insert(present);
            Fault::unless(so_far == present, "an audience is withheld from only part of a segment")?;
            if let Some(content) = &section.content {
                let bulk = section.bulk().map_or(0, Piece::decoded_len);
                self.decoded_bytes += (content.main.decoded_len() + bulk) as u64;
            }
        }
        self.chunks += 1;
        self.stored_bytes += len as u64;
        Fault::within(self.audiences.len() as u64, limits::AUDIENCES, "audiences in a segment")?;
        Fault::within(self.chunks, bounds::SEGMENT_CHUNKS, "chunks in a segment")?;
        Fault::within(self.stored_bytes, bounds::SEGMENT_STORED_BYTES, "stored bytes in a segment")?;
        Fault::within(self.decoded_bytes, bounds::SEGMENT_DECODED_BYTES, "decoded bytes in a segment").map(drop)
    }
}

/// How much of an index's limits a demo has used.
#[derive(Clone, Copy, Debug, Default)]
pub struct IndexLoad {
    segments: usize,
    marks: usize,
    gaps: usize,
    /// The bytes of the marks' texts, counting every repeat.
    text_bytes: usize,
    /// The bytes that the seal of a redacted copy needs on top, to list each segment's withheld audiences.
    withheld_bytes: usize,
}

impl IndexLoad {
    /// The load once a chunk with these fields and public marks is added.
    #[must_use]
    pub fn with(self, fields: &Fields, marks: &[Mark]) -> Self {
        let text = |mark: &Mark| mark.kind().len() + mark.label().len() + mark.subject().map_or(0, str::len);
        Self {
            segments: self.segments + usize::from(fields.start.is_some()),
            marks: self.marks + marks.len(),
            gaps: self.gaps + fields.gaps.len(),
            text_bytes: self.text_bytes + marks.iter().map(text).sum::<usize>(),
            ..self
        }
    }

    /// The load once room is kept for `bytes` more of withheld audiences, so that a full demo can still be redacted.
    #[must_use]
    pub fn with_withheld(self, bytes: usize) -> Self {
        Self { withheld_bytes: self.withheld_bytes + bytes, ..self }
    }

    /// A bound on the bytes of the recorder's seal.
    pub fn seal_bytes(self) -> usize {
        128 + self.segments * 80 + self.marks * bounds::SEAL_MARK_BYTES + self.gaps * 31 + self.text_bytes
    }

    /// Whether the index would still fit in a seal after one more chunk, with this many public marks and bytes of text.
    pub fn has_room_for(self, marks: usize, mark_bytes: usize) -> bool {
        let after = Self {
            segments: self.segments + 1,
            marks: self.marks + marks,
            gaps: self.gaps + bounds::CHUNK_GAPS,
            text_bytes: self.text_bytes + mark_bytes,
            withheld_bytes: self.withheld_bytes + limits::AUDIENCES * (1 + limits::AUDIENCE_BYTES),
        };
        after.seal_bytes() + after.withheld_bytes <= bounds::SEAL_BYTES && after.check().is_ok()
    }

    /// Fails if the index is too large for any seal. This bounds the memory for scanning a demo without a seal.
    pub fn check(self) -> Result<(), Fault> {
        Fault::within(self.segments as u64, bounds::INDEX_ITEMS, "segments")?;
        Fault::within(self.marks as u64, bounds::INDEX_ITEMS, "public marks")?;
        Fault::within(self.gaps as u64, bounds::INDEX_ITEMS, "gaps")?;
        Fault::within(self.text_bytes as u64, bounds::SEAL_BYTES, "bytes of public marks").map(drop)
    }
}
