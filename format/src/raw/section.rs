//! A section: one audience's entries in a chunk, as stored.
//!
//! A section has a main stream and may have a bulk stream for its large payloads. The section's digest covers the bulk
//! stream only through a second hash, so a reader that wants none of those payloads need not hash them.

use std::{io, ops::Range};

use super::{
    Fault, bounds,
    chain::Hasher,
    wire::{Put, Reader},
};
use crate::{Audience, Digest, hash::random};

// The values and bits of a section's form byte.
const WITHHELD: u8 = 0;
const PRESENT: u8 = 0x01;
const COMPRESSED: u8 = 0x02;
const HAS_BULK: u8 = 0x04;
/// A non-public section is hashed with a random salt, so that nobody can confirm a guess at a withheld one.
const SALT_BYTES: usize = 16;

/// A section whose digest has been computed, or read if it is withheld.
#[derive(Clone, Debug)]
pub struct Section {
    /// Who may see the section.
    pub audience: Audience,
    /// The section's hash, which goes into the chunk's link.
    pub digest: Digest,
    /// The section's streams; `None` if it is withheld.
    pub content: Option<Content>,
    /// Where the whole section lies in the chunk's body.
    pub span: Range<usize>,
}

/// The streams of a section that is not withheld.
#[derive(Clone, Debug)]
pub struct Content {
    /// Channel declarations, columns and small payloads.
    pub main: Piece,
    /// Large payloads, and the hash that their stored bytes should have.
    pub bulk: Option<(Piece, Digest)>,
}

/// The piece of a segment's stream that one chunk holds.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Where the piece lies in the chunk's body.
    pub stored: Range<usize>,
    /// The piece's decoded length, if it is compressed.
    pub inflated_len: Option<usize>,
}

impl Piece {
    /// The piece's length once decoded.
    pub fn decoded_len(&self) -> usize {
        self.inflated_len.unwrap_or(self.stored.len())
    }
}

impl Section {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, Fault> {
        let start = reader.position();
        let audience = reader.audience()?;
        let hashed_from = reader.position();
        let form = reader.u8()?;
        if form == WITHHELD {
            return Ok(Self { audience, digest: reader.digest()?, content: None, span: start..reader.position() });
        }
        Fault::unless(form & !(COMPRESSED | HAS_BULK) == PRESENT, "a section has an unknown form")?;
        if !audience.is_public() {
            reader.span(SALT_BYTES as u64)?;
        }
        let lengths = |reader: &mut Reader<'_>| -> Result<(Option<usize>, u64), Fault> {
            let mut inflated = || Fault::within(reader.varint()?, bounds::SEGMENT_DECODED_BYTES, "decoded bytes");
            Ok(((form & COMPRESSED != 0).then(&mut inflated).transpose()?, reader.varint()?))
        };
        let (inflated_len, stored_len) = lengths(reader)?;
        let main = Piece { stored: reader.span(stored_len)?, inflated_len };
        let bulk = if form & HAS_BULK != 0 { Some((lengths(reader)?, reader.digest()?)) } else { None };
        // The digest ends before the stored bulk stream, and covers the bulk stream's hash instead.
        let digest = digest(reader.since(hashed_from));
        let bulk = match bulk {
            Some(((inflated_len, len), digest)) => Some((Piece { stored: reader.span(len)?, inflated_len }, digest)),
            None => None,
        };
        Ok(Self { audience, digest, content: Some(Content { main, bulk }), span: start..reader.position() })
    }

    /// The section's piece of the bulk stream, if it has one.
    pub fn bulk(&self) -> Option<&Piece> {
        self.content.as_ref()?.bulk.as_ref().map(|(piece, _)| piece)
    }

    /// Hashes the bulk stream, which reading the section leaves out.
    pub fn check_bulk(&self, body: &[u8]) -> Result<(), Fault> {
        let bulk = self.content.as_ref().and_then(|content| content.bulk.as_ref());
        let is_valid = bulk.is_none_or(|(piece, digest)| bulk_digest(&body[piece.stored.clone()]) == *digest);
        Fault::unless(is_valid, "a chunk's bulk stream does not match its hash")
    }

    /// Appends the section in its withheld form: the audience and the digest.
    pub fn put_withheld(&self, out: &mut Vec<u8>) {
        out.put_bytes(self.audience.stored());
        out.push(WITHHELD);
        out.extend_from_slice(&self.digest.0);
    }
}

/// A stream's bytes, ready to store.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// The bytes to store.
    pub bytes: &'a [u8],
    /// The decoded length, if the bytes are compressed.
    pub inflated_len: Option<usize>,
}

/// Appends a section and returns its digest. Both streams are compressed, or neither.
pub fn put_section(
    out: &mut Vec<u8>,
    audience: &Audience,
    main: Stored<'_>,
    bulk: Option<Stored<'_>>,
) -> io::Result<Digest> {
    let put_lengths = |out: &mut Vec<u8>, stream: Stored<'_>| {
        for len in stream.inflated_len.into_iter().chain([stream.bytes.len()]) {
            out.put_varint(len as u64);
        }
    };
    out.put_bytes(audience.stored());
    let hashed_from = out.len();
    out.push(PRESENT | main.inflated_len.map_or(0, |_| COMPRESSED) | bulk.map_or(0, |_| HAS_BULK));
    if !audience.is_public() {
        out.extend_from_slice(&random::<SALT_BYTES>()?);
    }
    put_lengths(out, main);
    out.extend_from_slice(main.bytes);
    if let Some(bulk) = bulk {
        put_lengths(out, bulk);
        out.extend_from_slice(&bulk_digest(bulk.bytes).0);
    }
    let digest = digest(&out[hashed_from..]);
    out.extend_from_slice(bulk.map_or(&[], |bulk| bulk.bytes));
    Ok(digest)
}

fn digest(bytes: &[u8]) -> Digest {
    Hasher::new("section").part(bytes).finish()
}

fn bulk_digest(bytes: &[u8]) -> Digest {
    Hasher::new("bulk").part(bytes).finish()
}
