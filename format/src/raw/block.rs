//! Blocks, the frame around everything in a demo.
//!
//! A block's head is a little-endian word with the kind in its top 4 bits and the body's length in the other 28, and
//! then 2 bytes of that word's hash.

use super::{Fault, bounds, chain::Hasher};
use crate::{Digest, limits};

/// Bytes before a block's body.
pub const HEAD_BYTES: usize = 6;

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// The recording's header.
    Header = 1,
    /// A chunk that plays.
    Chunk = 2,
    /// A chunk with every section withheld.
    Stub = 3,
    /// The demo's ending.
    Seal = 4,
    /// The place where recovery left damaged chunks out.
    Break = 5,
    /// The bytes that large keyframes are stored as patches against.
    Dictionary = 6,
}

impl BlockKind {
    const ALL: [Self; 6] = [Self::Header, Self::Chunk, Self::Stub, Self::Seal, Self::Break, Self::Dictionary];

    fn body_bytes_max(self) -> usize {
        match self {
            Self::Header => limits::HEADER_BYTES + 4,
            Self::Chunk | Self::Stub => bounds::SEGMENT_STORED_BYTES,
            Self::Seal => bounds::SEAL_BYTES,
            Self::Break => 4,
            Self::Dictionary => bounds::DICTIONARY_BYTES,
        }
    }
}

/// The head of a block with a body of `len` bytes.
pub fn head(kind: BlockKind, len: usize) -> [u8; HEAD_BYTES] {
    let word = ((kind as u32) << 28 | len as u32).to_le_bytes();
    let check: [u8; 2] = Hasher::new("block").part(&word).check();
    [word[0], word[1], word[2], word[3], check[0], check[1]]
}

/// Reads a block's kind and the length of its body.
pub fn read_head(bytes: &[u8; HEAD_BYTES]) -> Result<(BlockKind, usize), Fault> {
    let [word @ .., a, b] = *bytes;
    Fault::unless(Hasher::new("block").part(&word).check() == [a, b], "a block's type and length fail their check")?;
    let word = u32::from_le_bytes(word);
    let kind = BlockKind::ALL.into_iter().find(|kind| *kind as u32 == word >> 28);
    let kind = kind.ok_or_else(|| Fault::new(format!("a block has the unknown type {}", word >> 28)))?;
    Ok((kind, Fault::within((word & 0x0FFF_FFFF).into(), kind.body_bytes_max(), "bytes in a block")?))
}

/// A whole block.
pub fn frame(kind: BlockKind, body: &[u8]) -> Vec<u8> {
    [&head(kind, body.len()), body].concat()
}

/// The body of a break block.
pub fn break_body(root: &Digest) -> [u8; 4] {
    Hasher::new("break").part(&root.0).check()
}
