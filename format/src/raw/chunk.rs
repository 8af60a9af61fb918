//! A chunk as stored, and its place on the hash chain.
//!
//! A chunk's link hashes the previous link, the chunk's fields and each section's digest. It does not hash the
//! sections' bytes directly, so a copy can replace a section by its digest and keep the same link.

use std::io;

use super::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    bounds,
    chain::Hasher,
    preamble::Preamble,
    section::{Section, Stored, put_section},
    wire::{Put, Reader},
};
use crate::{
    Audience, Digest, Gap, SecretKey,
    gap::{put_gaps, read_gaps},
    key::{Signature, has_signed, sign},
    limits,
};

/// The sync marker. It follows the flags of a segment's first chunk, so that recovery can search for the next segment.
pub const SYNC: &[u8; 8] = b"\xF5tickrl\x9A";

// The bits of a chunk's flags byte.
const SEGMENT: u8 = 0x01;
const KEYFRAME: u8 = 0x02;
const RESET: u8 = 0x04;
pub(super) const CONTINUES: u8 = 0x08;
const HAS_GAPS: u8 = 0x10;
const NAMES_DICTIONARY: u8 = 0x20;
pub(super) const KEYFRAME_BITS: u8 = KEYFRAME | RESET;

/// When playback applies a keyframe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyframeKind {
    /// Only when it seeks.
    Plain,
    /// Also when it plays straight through.
    Reset,
}

impl KeyframeKind {
    pub(super) fn to_flags(kind: Option<Self>) -> u8 {
        kind.map_or(0, |kind| if kind == Self::Reset { KEYFRAME | RESET } else { KEYFRAME })
    }

    pub(super) fn from_flags(flags: u8) -> Result<Option<Self>, Fault> {
        match flags & KEYFRAME_BITS {
            0 => Ok(None),
            KEYFRAME => Ok(Some(Self::Plain)),
            RESET => Err(Fault::new("a reset is flagged without a keyframe")),
            _ => Ok(Some(Self::Reset)),
        }
    }
}

/// The fields that only a segment's first chunk has.
#[derive(Clone, Copy, Debug)]
pub struct SegmentStart {
    /// The chain's link before the segment.
    pub previous: Digest,
    /// The server's clock at the segment's first tick, in milliseconds since 1970.
    pub wall_ms: u64,
    /// The kind of keyframe that the segment starts with, if any.
    pub keyframe: Option<KeyframeKind>,
    /// The hash of the dictionary that the keyframe is compressed against.
    pub dictionary: Option<Digest>,
}

/// The fields at the start of a chunk, which are never withheld.
#[derive(Clone, Debug)]
pub struct Fields {
    /// Present if the chunk starts a segment.
    pub start: Option<SegmentStart>,
    /// The chunk's first tick.
    pub first_tick: u64,
    /// The chunk's last tick.
    pub last_tick: u64,
    /// Whether the last tick continues in the next chunk.
    pub continues: bool,
    /// The records that were lost on the chunk's ticks.
    pub gaps: Vec<Gap>,
}

/// The end of a hash chain so far, which the next chunk must follow.
#[derive(Clone, Copy, Debug)]
pub struct Tip {
    /// The last link.
    pub link: Digest,
    /// The last tick.
    pub last_tick: u64,
    /// Whether the last tick continues in the next chunk.
    pub continues: bool,
}

impl Tip {
    /// Checks that the next chunk or segment may start on `first_tick`, with or without a keyframe.
    pub fn admits(&self, first_tick: u64, keyframe: bool) -> Result<(), Fault> {
        let is_valid =
            if self.continues { first_tick == self.last_tick && !keyframe } else { first_tick > self.last_tick };
        Fault::unless(is_valid, "its ticks do not follow the ticks before it")
    }
}

impl Fields {
    /// The keyframe that the chunk starts with.
    pub fn keyframe(&self) -> Option<KeyframeKind> {
        self.start?.keyframe
    }

    /// The hash of the dictionary that the chunk's keyframe is compressed against.
    pub fn dictionary(&self) -> Option<Digest> {
        self.start?.dictionary
    }

    /// The chain's end after this chunk, whose link is `link`.
    pub fn tip(&self, link: Digest) -> Tip {
        Tip { link, last_tick: self.last_tick, continues: self.continues }
    }

    /// Appends the fields. Inside a segment, the first tick is stored relative to `previous_tick`.
    fn put(&self, out: &mut Vec<u8>, previous_tick: u64) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        out.push(
            flag(self.start.is_some(), SEGMENT)
                | KeyframeKind::to_flags(self.keyframe())
                | flag(self.continues, CONTINUES)
                | flag(!self.gaps.is_empty(), HAS_GAPS)
                | flag(self.dictionary().is_some(), NAMES_DICTIONARY),
        );
        if let Some(start) = self.start {
            out.extend_from_slice(SYNC);
            out.extend_from_slice(&start.previous.0);
            out.put_varint(start.wall_ms);
            if let Some(hash) = start.dictionary {
                out.extend_from_slice(&hash.0);
            }
        }
        out.put_varint(self.first_tick - if self.start.is_some() { 0 } else { previous_tick });
        out.put_varint(self.last_tick - self.first_tick);
        if !self.gaps.is_empty() {
            put_gaps(out, &self.gaps, self.first_tick);
        }
    }

    /// Reads the fields, and returns them with the chain's link before the chunk.
    fn read(reader: &mut Reader<'_>, tip: Option<&Tip>) -> Result<(Self, Digest), Fault> {
        let flags = reader.u8()?;
        Fault::unless(flags < NAMES_DICTIONARY << 1, "a chunk has unknown flags")?;
        let keyframe = KeyframeKind::from_flags(flags)?;
        let names_dictionary = flags & NAMES_DICTIONARY != 0;
        Fault::unless(!names_dictionary || keyframe.is_some(), "a dictionary is named without a keyframe")?;
        let (start, previous, first_tick) = if flags & SEGMENT != 0 {
            Fault::unless(reader.array()? == *SYNC, "a segment's sync marker is wrong")?;
            let (previous, wall_ms) = (reader.digest()?, reader.varint()?);
            let dictionary = names_dictionary.then(|| reader.digest()).transpose()?;
            (Some(SegmentStart { previous, wall_ms, keyframe, dictionary }), previous, reader.varint()?)
        } else {
            let tip = tip.ok_or_else(|| Fault::new("a chunk stands outside any segment"))?;
            Fault::unless(keyframe.is_none(), "a keyframe does not start a segment")?;
            let first_tick = reader.tick_after(tip.last_tick)?;
            tip.admits(first_tick, false)?;
            (None, tip.link, first_tick)
        };
        let last_tick = reader.tick_after(first_tick)?;
        let mut gaps = Vec::new();
        if flags & HAS_GAPS != 0 {
            gaps = read_gaps(reader, first_tick..=last_tick, bounds::CHUNK_GAPS)?;
            Fault::unless(!gaps.is_empty(), "a chunk is flagged for gaps and notes none")?;
        }
        Ok((Self { start, first_tick, last_tick, continues: flags & CONTINUES != 0, gaps }, previous))
    }
}

/// A parsed chunk whose computed link matches its four-byte check. Its ranges point into the body that it was read
/// from.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The chunk's ticks, flags and gaps.
    pub fields: Fields,
    /// Whether this is a stub: a chunk with every section withheld.
    pub stub: bool,
    /// The chunk's sections, sorted by audience.
    pub sections: Vec<Section>,
    /// The chain's link before the chunk.
    pub previous: Digest,
    /// The chain's link after the chunk.
    pub link: Digest,
    tag: Option<[u8; 16]>,
    signature: Option<Signature>,
}

impl Chunk {
    /// Reads a chunk or stub block's body and computes its link.
    ///
    /// A chunk that starts a segment states its previous link. The caller must compare that with `tip`.
    pub fn parse(kind: BlockKind, body: &[u8], preamble: &Preamble, tip: Option<&Tip>) -> Result<Self, Fault> {
        let stub = kind == BlockKind::Stub;
        Fault::unless(stub || kind == BlockKind::Chunk, "another kind of block stands where a chunk should")?;
        let mut reader = Reader::new(body);
        let (fields, previous) = Fields::read(&mut reader, tip)?;
        let mut link = start_link(&preamble.root, &previous, reader.since(0));
        let count = Fault::within(reader.u8()?.into(), limits::AUDIENCES, "sections")?;
        let mut sections: Vec<Section> = Vec::with_capacity(count);
        for _ in 0..count {
            let section = Section::read(&mut reader)?;
            Fault::unless(
                sections.last().is_none_or(|last| last.audience < section.audience),
                "sections are out of order",
            )?;
            link = link.part(section.audience.stored()).part(&section.digest.0);
            sections.push(section);
        }
        let link = link.finish();
        let sections_end = reader.position();
        let keyed = preamble.header.signer().is_some();
        let tag = keyed.then(|| reader.array()).transpose()?;
        let signature = (keyed && fields.start.is_some()).then(|| reader.array().map(Signature)).transpose()?;
        let check = short_check(&link, reader.since(sections_end));
        Fault::unless(reader.array()? == check, "a chunk does not match the hash chain")?;
        reader.finish()?;
        for section in &sections {
            let present = section.content.is_some();
            Fault::unless(!(stub && present), "a stub holds records")?;
            Fault::unless(stub || present || !section.audience.is_public(), "public records are hidden from a chunk")?;
        }
        let has_public = sections.first().is_some_and(|section| section.audience.is_public());
        Fault::unless(has_public || fields.dictionary().is_none(), "a dictionary is named without public records")?;
        Ok(Self { fields, stub, sections, previous, link, tag, signature })
    }

    /// The chain's end after this chunk.
    pub fn tip(&self) -> Tip {
        self.fields.tip(self.link)
    }

    /// Hashes the bulk streams, which [`Chunk::parse`] leaves out.
    pub fn check_bulk(&self, body: &[u8]) -> Result<(), Fault> {
        self.sections.iter().try_for_each(|section| section.check_bulk(body))
    }

    /// Checks the chunk's signature, if it has one, against the header's key. Returns whether it has one.
    pub fn check_signature(&self, preamble: &Preamble) -> Result<bool, Fault> {
        let Some((signature, signer)) = self.signature.zip(preamble.header.signer()) else { return Ok(false) };
        let is_valid = has_signed(&signer, &segment_message(&preamble.root, &self.link), &signature);
        Fault::unless(is_valid, "a segment is not signed by the key that the header names").map(|()| true)
    }

    /// Whether `key` made the chunk's HMAC tag.
    pub fn is_tagged_by(&self, key: &SecretKey) -> bool {
        self.tag.is_some_and(|tag| key.has_tagged(&self.link, &tag))
    }
}

/// Writes one chunk block, a section at a time.
pub struct ChunkBuilder {
    block: Vec<u8>,
    /// Where in `block` the number of sections is.
    count_at: usize,
    link: Hasher,
    root: Digest,
    starts_segment: bool,
}

impl ChunkBuilder {
    /// Starts the chunk that follows `tip`.
    pub fn new(root: &Digest, tip: &Tip, fields: &Fields) -> Self {
        let mut block = vec![0; HEAD_BYTES];
        fields.put(&mut block, tip.last_tick);
        let link = start_link(root, &tip.link, &block[HEAD_BYTES..]);
        let count_at = block.len();
        block.push(0);
        Self { block, count_at, link, root: *root, starts_segment: fields.start.is_some() }
    }

    /// Adds a section. Sections must be added in rising order of audience.
    pub fn section(mut self, audience: &Audience, main: Stored<'_>, bulk: Option<Stored<'_>>) -> io::Result<Self> {
        let digest = put_section(&mut self.block, audience, main, bulk)?;
        self.block[self.count_at] += 1;
        self.link = self.link.part(audience.stored()).part(&digest.0);
        Ok(self)
    }

    /// Tags and signs the chunk if there is a key, and returns its block and its link.
    pub fn finish(self, key: Option<&SecretKey>) -> (Vec<u8>, Digest) {
        let (mut block, link) = (self.block, self.link.finish());
        let tail = block.len();
        if let Some(key) = key {
            block.extend_from_slice(&key.tag(&link));
            if self.starts_segment {
                block.extend_from_slice(&sign(key, &segment_message(&self.root, &link)).0);
            }
        }
        let check = short_check(&link, &block[tail..]);
        block.extend_from_slice(&check);
        let head = block::head(BlockKind::Chunk, block.len() - HEAD_BYTES);
        block[..HEAD_BYTES].copy_from_slice(&head);
        // The ring counts a block's length as its memory, so leave no spare capacity.
        block.shrink_to_fit();
        (block, link)
    }
}

fn start_link(root: &Digest, previous: &Digest, fields: &[u8]) -> Hasher {
    Hasher::new("link").part(&root.0).part(&previous.0).part(fields)
}

/// The four bytes at a chunk's end, which detect accidental damage without a seal or a key.
fn short_check(link: &Digest, tag_and_signature: &[u8]) -> [u8; 4] {
    Hasher::new("check").part(&link.0).part(tag_and_signature).check()
}

/// The hash that is signed in a segment's first chunk.
fn segment_message(root: &Digest, link: &Digest) -> Digest {
    Hasher::new("segment").part(&root.0).part(&link.0).finish()
}
