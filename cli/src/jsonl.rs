//! The JSON Lines that `record` and `host` read, and `cat --json` writes.

mod channels;
mod feed;
mod fields;
mod input;
mod parse;
mod split;
mod typed;

pub use channels::Channels;
pub use feed::{Feed, Sink};
pub use input::{Event, Input, Stream};
pub use parse::{Line, RecordLine, parse};
pub use split::Splitter;
pub use typed::{Action, Request, Typed};

/// Holds the largest keyframe as base64, and the largest record as text with every byte escaped.
const LINE_BYTES_MAX: usize = 100 << 20;
