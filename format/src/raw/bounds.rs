//! The limits that a reader enforces and a recorder keeps by itself, so that games never meet them.

const MIB: usize = 1 << 20;

/// Gap notes in a chunk.
pub const CHUNK_GAPS: usize = 64;
/// Chunks in a segment.
pub const SEGMENT_CHUNKS: usize = 4096;
/// Records, keyframe parts and marks in a segment.
pub const SEGMENT_ENTRIES: usize = 1 << 21;
/// Decoded bytes in a segment.
pub const SEGMENT_DECODED_BYTES: usize = 128 * MIB;
/// Bytes of payloads in a segment, once transforms and patches are undone.
pub const SEGMENT_PAYLOAD_BYTES: usize = 128 * MIB;
/// Bytes of transformed payloads in a segment. Undoing a transform takes a few times their size in memory.
pub const SEGMENT_TRANSFORMED_BYTES: usize = 16 * MIB;
/// Stored bytes in a segment.
pub const SEGMENT_STORED_BYTES: usize = 160 * MIB;
/// The base-2 logarithm of the zstd window.
pub const WINDOW_LOG: u32 = 23;
/// Bytes in a dictionary's body.
pub const DICTIONARY_BYTES: usize = 65 * MIB;
/// Segments in a demo. The same limit applies to its public marks, and to its gaps.
pub const INDEX_ITEMS: usize = 1 << 20;
/// Bytes in a seal's body.
pub const SEAL_BYTES: usize = 64 * MIB;
/// The most that a mark takes in a seal, beside its texts.
pub const SEAL_MARK_BYTES: usize = 22;
