//! A demo's ending: the index, the reason, the final hash and its signature.
//!
//! Each index entry has two halves. The first describes the recording (ticks, links, gaps and a digest of the marks),
//! and goes into the final hash. The second describes this file (lengths, and what is withheld), and does not. That is
//! why a cut or redacted copy has a different seal block, but the same final hash.

mod marks;

use self::marks::{MarkReader, MarkWriter};
use super::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    bounds,
    chain::Hasher,
    chunk::{CONTINUES, KEYFRAME_BITS, KeyframeKind},
    index::{Absent, Segment, stretch},
    preamble::Preamble,
    wire::{Put, Reader},
};
use crate::{
    Digest, SecretKey,
    gap::{put_gaps, read_gaps},
    key::{Signature, has_signed, sign},
    limits,
};

const END_MAGIC: &[u8; 4] = b"SEAL";
/// The size of the trailer: the seal block's length and the end magic, by which a reader finds the seal from the file's
/// end.
pub const TRAILER_BYTES: usize = 8;

/// Why a demo ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SealReason {
    /// The game finished the recording or stopped the file.
    Finished = 1,
    /// The demo is a clip.
    Clip = 2,
    /// The file reached its cap of size or time. A match continues in its next part.
    SizeCap = 3,
    /// The game dropped its recorder without finishing it.
    Dropped = 4,
}

const REASONS: [SealReason; 4] = [SealReason::Finished, SealReason::Clip, SealReason::SizeCap, SealReason::Dropped];

impl SealReason {
    /// `finished`, `clip`, `size_cap` or `dropped`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Clip => "clip",
            Self::SizeCap => "size_cap",
            Self::Dropped => "dropped",
        }
    }
}

/// The part of a seal that every copy of a demo shares.
#[derive(Clone, Debug)]
pub struct Seal {
    /// Why the demo ended.
    pub reason: SealReason,
    /// The hash that names the demo.
    pub final_hash: Digest,
    /// Present if the recording is keyed.
    pub signature: Option<Signature>,
    index_digest: Digest,
}

impl Seal {
    /// Seals these segments.
    pub fn new(root: &Digest, segments: &[Segment], reason: SealReason, key: Option<&SecretKey>) -> Self {
        let index_digest = put_index(&mut Vec::new(), root, segments);
        let final_hash = final_hash(root, reason, &index_digest);
        let signature = key.map(|key| sign(key, &signed_message(root, &final_hash)));
        Self { reason, final_hash, signature, index_digest }
    }

    /// The seal's block, for a file that holds `segments`.
    pub fn to_block(&self, root: &Digest, segments: &[Segment]) -> Vec<u8> {
        let mut body = vec![self.reason as u8];
        put_index(&mut body, root, segments);
        body.extend(self.signature.iter().flat_map(|signature| signature.0));
        body.extend(short_check(root, &body));
        body.extend(((HEAD_BYTES + body.len() + TRAILER_BYTES) as u32).to_le_bytes());
        body.extend(END_MAGIC);
        block::frame(BlockKind::Seal, &body)
    }

    /// Reads a seal block's body, and checks its signature against the header's key.
    pub fn parse(body: &[u8], preamble: &Preamble) -> Result<(Self, Vec<Segment>), Fault> {
        let root = &preamble.root;
        let split = body.split_last_chunk().and_then(|(rest, trailer)| Some((rest.split_last_chunk::<4>()?, trailer)));
        let ((content, check), trailer) = split.ok_or_else(|| Fault::new("the seal is too short"))?;
        let is_valid = block_len(trailer) == Some(HEAD_BYTES + body.len()) && short_check(root, content) == *check;
        Fault::unless(is_valid, "the seal fails its check")?;

        let mut reader = Reader::new(content);
        let reason = reader.u8()?;
        let reason = REASONS.into_iter().find(|known| *known as u8 == reason);
        let reason = reason.ok_or_else(|| Fault::new("the seal gives an unknown reason"))?;
        let (segments, index_digest) = read_index(&mut reader, preamble)?;
        let final_hash = final_hash(root, reason, &index_digest);
        let mut signature = None;
        if let Some(signer) = preamble.header.signer() {
            Fault::unless(reader.remaining() > 0, "the header names a key, but the seal is not signed")?;
            let signature = signature.insert(Signature(reader.array()?));
            let is_valid = has_signed(&signer, &signed_message(root, &final_hash), signature);
            Fault::unless(is_valid, "the seal is not signed by the key that the header names")?;
        }
        reader.finish()?;
        Ok((Self { reason, final_hash, signature, index_digest }, segments))
    }

    /// Whether a demo with the same chunks as this one could have `hash`, with any reason in its seal.
    pub fn could_have(&self, root: &Digest, hash: &Digest) -> bool {
        REASONS.into_iter().any(|reason| final_hash(root, reason, &self.index_digest) == *hash)
    }
}

/// The length of the seal block that a file's last bytes point to, if they look like a seal's.
pub fn block_len(trailer: &[u8; TRAILER_BYTES]) -> Option<usize> {
    let [a, b, c, d, magic @ ..] = *trailer;
    (magic == *END_MAGIC).then(|| u32::from_le_bytes([a, b, c, d]) as usize)
}

/// What the seal of a copy keeps of a segment's marks when it leaves the segment out.
pub fn marks_digest(segment: &Segment) -> Digest {
    match &segment.absent {
        Absent::Everything(Some(digest)) => **digest,
        _ => marks::digest(&segment.marks, segment.first_tick),
    }
}

/// Encodes an index as a seal does. With it, a reader of a demo that has no seal need not scan these segments.
pub fn index_to_bytes(root: &Digest, segments: &[Segment]) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_index(&mut bytes, root, segments);
    bytes
}

/// Reads what [`index_to_bytes`] has made.
pub fn parse_index(bytes: &[u8], preamble: &Preamble) -> Result<Vec<Segment>, Fault> {
    let mut reader = Reader::new(bytes);
    let (segments, _) = read_index(&mut reader, preamble)?;
    reader.finish().map(|()| segments)
}

/// Appends the index, and returns the digest of the halves of its entries that every copy shares.
fn put_index(out: &mut Vec<u8>, root: &Digest, segments: &[Segment]) -> Digest {
    let start_link = stretch(segments, *root).start_link;
    let mut hasher = Hasher::new("index").part(&start_link.0);
    out.extend(start_link.0);
    out.put_varint(segments.len() as u64);
    let (mut previous_tick, mut mark_writer) = (0, MarkWriter::default());
    for segment in segments {
        let entry = out.len();
        out.push(KeyframeKind::to_flags(segment.keyframe) | if segment.continues { CONTINUES } else { 0 });
        out.put_varint(segment.first_tick - previous_tick);
        out.put_varint(segment.last_tick - segment.first_tick);
        out.put_varint(segment.wall_ms);
        out.extend(segment.end_link.0);
        put_gaps(out, &segment.gaps, segment.first_tick);
        let marks_digest = marks_digest(segment);
        hasher = hasher.part(&out[entry..]).part(&marks_digest.0);
        previous_tick = segment.last_tick;

        out.put_varint(segment.dictionary_len);
        out.put_varint(segment.len);
        match &segment.absent {
            Absent::Everything(_) => out.extend([2].into_iter().chain(marks_digest.0)),
            Absent::Audiences(audiences) => {
                out.push(u8::from(!audiences.is_empty()));
                if !audiences.is_empty() {
                    out.put_varint(audiences.len() as u64);
                    for audience in audiences {
                        out.put_bytes(audience.stored());
                    }
                }
                mark_writer.put(out, &segment.marks, segment.first_tick);
            }
        }
    }
    hasher.finish()
}

/// Reads what [`put_index`] wrote, and returns the same digest.
fn read_index(reader: &mut Reader<'_>, preamble: &Preamble) -> Result<(Vec<Segment>, Digest), Fault> {
    let mut start_link = reader.digest()?;
    let mut hasher = Hasher::new("index").part(&start_link.0);
    let count = reader.count(bounds::INDEX_ITEMS, "segments")?;
    Fault::unless(count > 0 || start_link == preamble.root, "an empty demo does not start at its recording's start")?;
    let mut segments: Vec<Segment> = Vec::new();
    let mut offset = preamble.bytes.len() as u64;
    let (mut gaps_left, mut mark_reader) = (bounds::INDEX_ITEMS, MarkReader::default());
    let no_marks = marks::digest(&[], 0);
    for _ in 0..count {
        let entry = reader.position();
        let flags = reader.u8()?;
        Fault::unless(flags & !(KEYFRAME_BITS | CONTINUES) == 0, "the seal's index has unknown flags")?;
        let (keyframe, continues) = (KeyframeKind::from_flags(flags)?, flags & CONTINUES != 0);
        let first_tick = reader.tick_after(segments.last().map_or(0, |previous| previous.last_tick))?;
        segments.last().map_or(Ok(()), |previous| previous.tip().admits(first_tick, keyframe.is_some()))?;
        let last_tick = reader.tick_after(first_tick)?;
        let (wall_ms, end_link) = (reader.varint()?, reader.digest()?);
        let gaps = read_gaps(reader, first_tick..=last_tick, gaps_left)?;
        hasher = hasher.part(reader.since(entry));

        let dictionary_len =
            Fault::within(reader.varint()?, HEAD_BYTES + bounds::DICTIONARY_BYTES, "bytes in a dictionary")? as u64;
        offset += dictionary_len;
        let len = Fault::within(reader.varint()?, bounds::SEGMENT_STORED_BYTES, "stored bytes in a segment")? as u64;
        let absent = read_absent(reader)?;
        let (marks, marks_digest) = match &absent {
            Absent::Everything(Some(digest)) => (Vec::new(), **digest),
            _ => {
                let marks = mark_reader.read(reader, first_tick, last_tick)?;
                let digest = if marks.is_empty() { no_marks } else { marks::digest(&marks, first_tick) };
                (marks, digest)
            }
        };
        hasher = hasher.part(&marks_digest.0);
        gaps_left -= gaps.len();
        segments.push(Segment {
            first_tick,
            last_tick,
            continues,
            keyframe,
            wall_ms,
            start_link,
            end_link,
            gaps,
            marks,
            offset,
            len,
            dictionary_len,
            lacks_dictionary: false,
            absent,
        });
        start_link = end_link;
        offset += len;
    }
    Ok((segments, hasher.finish()))
}

fn read_absent(reader: &mut Reader<'_>) -> Result<Absent, Fault> {
    match reader.u8()? {
        0 => Ok(Absent::Audiences(Vec::new())),
        1 => {
            let count = reader.count(limits::AUDIENCES, "withheld audiences")?;
            let audiences = (0..count).map(|_| reader.audience()).collect::<Result<Vec<_>, _>>()?;
            let is_valid =
                audiences.first().is_some_and(|first| !first.is_public()) && audiences.is_sorted_by(|a, b| a < b);
            Fault::unless(is_valid, "the seal's list of withheld audiences is malformed")
                .map(|()| Absent::Audiences(audiences))
        }
        2 => Ok(Absent::Everything(Some(Box::new(reader.digest()?)))),
        _ => Err(Fault::new("the seal has an unknown kind of withholding")),
    }
}

/// The hash that identifies a sealed demo. `root` is the hash of its header.
fn final_hash(root: &Digest, reason: SealReason, index_digest: &Digest) -> Digest {
    Hasher::new("final").part(&root.0).part(&[reason as u8]).part(&index_digest.0).finish()
}

/// What a seal's signature covers. `root`, the hash of the header, ties the signature to one recording.
fn signed_message(root: &Digest, final_hash: &Digest) -> Digest {
    Hasher::new("seal").part(&root.0).part(&final_hash.0).finish()
}

fn short_check(root: &Digest, content: &[u8]) -> [u8; 4] {
    Hasher::new("seal-check").part(&root.0).part(content).check()
}
