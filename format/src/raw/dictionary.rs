//! A dictionary: a large keyframe that is stored once, so that later ones need only say how they differ.
//!
//! This module has the block and its compression. `patcher` decides when to make a dictionary.

use std::{io, sync::OnceLock};

use zstd::zstd_safe::{CCtx, CParameter, DCtx, compress_bound, find_frame_compressed_size, get_error_name};

use super::{
    Fault,
    block::{self, BlockKind, HEAD_BYTES},
    chain::Hasher,
    chunk::SYNC,
    stream::failure,
    wire::{Put, Reader},
};
use crate::{Digest, limits};

const CHECK_BYTES: usize = 4;
const FRAME_MAGIC: &[u8; 4] = b"\x28\xB5\x2F\xFD";

/// A dictionary's block.
#[derive(Debug)]
pub struct DictionaryBlock {
    /// The hash by which segments refer to the dictionary.
    pub hash: Digest,
    /// The whole block.
    pub bytes: Vec<u8>,
}

impl DictionaryBlock {
    /// Makes the block from `frame`, which [`compress`] has made of `len` bytes of content.
    pub fn new(len: usize, frame: &[u8]) -> Self {
        // The body starts like a segment's first chunk, so that recovery finds both with one search.
        let mut body = [&[0], &SYNC[..]].concat();
        body.put_varint(len as u64);
        body.extend_from_slice(frame);
        let hash = hash(&body);
        body.extend_from_slice(&hash.0[..CHECK_BYTES]);
        Self { hash, bytes: block::frame(BlockKind::Dictionary, &body) }
    }

    /// Checks a dictionary block's body.
    pub fn parse(body: &[u8]) -> Result<Self, Fault> {
        let split = body.split_last_chunk::<CHECK_BYTES>().map(|(hashed, check)| (hash(hashed), check));
        let hash = split.and_then(|(hash, check)| hash.0.starts_with(check).then_some(hash));
        let hash = hash.ok_or_else(|| Fault::new("the keyframes' dictionary fails its check"))?;
        let dictionary = Self { hash, bytes: block::frame(BlockKind::Dictionary, body) };
        dictionary.frame()?;
        Ok(dictionary)
    }

    /// The content's length, and the zstd frame that holds the content.
    fn frame(&self) -> Result<(usize, &[u8]), Fault> {
        let body = &self.bytes[HEAD_BYTES..self.bytes.len() - CHECK_BYTES];
        let mut reader = Reader::new(body);
        Fault::unless(reader.u8()? == 0 && reader.array()? == *SYNC, "a dictionary's sync marker is wrong")?;
        let len = Fault::within(reader.varint()?, limits::KEYFRAME_BYTES, "bytes in a dictionary")?;
        Ok((len, &body[reader.position()..]))
    }
}

/// A dictionary as a reader holds it. It is decompressed, and any damage is reported, only once a keyframe needs it.
pub struct Dictionary {
    block: Result<DictionaryBlock, Fault>,
    content: OnceLock<Result<Vec<u8>, Fault>>,
}

impl Dictionary {
    /// Wraps the result of [`DictionaryBlock::parse`], error included.
    pub fn new(block: Result<DictionaryBlock, Fault>) -> Self {
        Self { block, content: OnceLock::new() }
    }

    /// The dictionary's block, if it is intact and has the hash `named`.
    pub fn block(&self, named: &Digest) -> Result<&DictionaryBlock, Fault> {
        let block = self.block.as_ref().map_err(Fault::clone)?;
        Fault::unless(block.hash == *named, "the dictionary before a keyframe is not the one that it names")?;
        Ok(block)
    }

    /// Decompresses `patch` to its `len` bytes, against this dictionary, which must have the hash `named`.
    pub(super) fn expand(&self, named: &Digest, patch: &[u8], len: usize) -> Result<Vec<u8>, Fault> {
        decompress(patch, self.content(named)?, len)
    }

    /// The keyframe parts that the dictionary was made of, whether or not any keyframe names it.
    pub fn unchecked_content(&self) -> Result<&[u8], Fault> {
        self.content(&self.block.as_ref().map_err(Fault::clone)?.hash)
    }

    /// The keyframe parts that the dictionary was made of. It must have the hash `named`.
    pub(super) fn content(&self, named: &Digest) -> Result<&[u8], Fault> {
        let (len, frame) = self.block(named)?.frame()?;
        self.content.get_or_init(|| decompress(frame, &[], len)).as_deref().map_err(Fault::clone)
    }
}

fn hash(bytes: &[u8]) -> Digest {
    Hasher::new("dictionary").part(bytes).finish()
}

/// Compresses `input` into one complete zstd frame, which may refer to any of `prefix`.
pub fn compress(input: &[u8], prefix: &[u8], level: i32) -> io::Result<Vec<u8>> {
    let mut context = CCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
    // The window must span the prefix and the input. 2^10 is zstd's smallest window.
    let window_log = (input.len() + prefix.len()).next_power_of_two().ilog2().max(10);
    // Without long-distance matching, zstd's match tables forget most of a large prefix.
    let long_distance = CParameter::EnableLongDistanceMatching(!prefix.is_empty());
    for parameter in [CParameter::CompressionLevel(level), CParameter::WindowLog(window_log), long_distance] {
        context.set_parameter(parameter).map_err(failure)?;
    }
    context.ref_prefix(prefix).map_err(failure)?;
    let mut frame = Vec::with_capacity(compress_bound(input.len()));
    context.compress2(&mut frame, input).map_err(failure)?;
    Ok(frame)
}

/// Decompresses one frame to exactly `len` bytes. The caller has checked `len` against its limit, and `len` bounds the
/// memory whatever window the frame asks for.
fn decompress(frame: &[u8], prefix: &[u8], len: usize) -> Result<Vec<u8>, Fault> {
    let broken = |code| Fault::new(format!("a keyframe cannot be decompressed ({})", get_error_name(code)));
    let is_one = frame.starts_with(FRAME_MAGIC) && find_frame_compressed_size(frame).map_err(broken)? == frame.len();
    Fault::unless(is_one, "a keyframe's patch or dictionary is not one zstd frame")?;
    let mut context = DCtx::try_create().ok_or_else(|| Fault::new("no memory is left to decompress it"))?;
    context.ref_prefix(prefix).map_err(broken)?;
    let mut output = Vec::with_capacity(len);
    context.decompress(&mut output, frame).map_err(broken)?;
    Fault::unless(output.len() == len, "a keyframe does not decompress to its declared length").map(|()| output)
}
