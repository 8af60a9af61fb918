//! The start of a file: magic, version and header.

use std::{io, time::SystemTime};

use super::{
    Fault,
    block::{self, BlockKind},
    chain::Hasher,
};
use crate::{Digest, Header, PublicKey, RecordingId, hash::random, limits};

/// The first bytes of every demo.
pub const MAGIC: &[u8; 8] = b"\x89REEL\r\n\x1a";
/// The magic and then the format's version.
pub const LEAD: &[u8; 10] = b"\x89REEL\r\n\x1a\x01\x00";

/// A header, with its bytes and the root of the chain that they give.
#[derive(Clone, Debug)]
pub struct Preamble {
    /// The decoded header.
    pub header: Header,
    /// The header's hash, from which the chain starts.
    pub root: Digest,
    /// The file's bytes up to the first chunk.
    pub bytes: Vec<u8>,
}

impl Preamble {
    /// Starts a new recording with a random id.
    pub fn new(mut header: Header, start: SystemTime, signer: Option<PublicKey>) -> io::Result<Self> {
        header.stamp(RecordingId(random()?), start, signer);
        let map = header.encode().map_err(io::Error::other)?;
        if map.len() > limits::HEADER_BYTES {
            let message = format!("the header takes {} bytes, over the limit of {}", map.len(), limits::HEADER_BYTES);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let root = root(&map);
        let bytes = [LEAD, &block::frame(BlockKind::Header, &[&map, &root.0[..4]].concat())[..]].concat();
        Ok(Self { header, root, bytes })
    }

    /// Reads the body of a header block.
    pub fn parse(body: &[u8]) -> Result<Self, Fault> {
        let (map, check) = body.split_last_chunk::<4>().ok_or_else(|| Fault::new("the header is too short"))?;
        let root = root(map);
        Fault::unless(root.0.starts_with(check), "the header fails its check")?;
        let bytes = [LEAD, &block::frame(BlockKind::Header, body)[..]].concat();
        Ok(Self { header: Header::decode(map)?, root, bytes })
    }
}

fn root(map: &[u8]) -> Digest {
    Hasher::new("root").part(LEAD).part(map).finish()
}
