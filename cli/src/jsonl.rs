//! The JSON Lines that `record` reads and `cat --json` writes.

mod fields;
mod parse;
mod split;
mod write;

pub use parse::{Line, RecordLine, parse};
pub use split::Splitter;
pub use write::LineWriter;

/// Holds the largest keyframe as base64, and the largest record as text with every byte escaped.
const LINE_BYTES_MAX: usize = 100 << 20;
