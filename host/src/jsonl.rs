//! Recording from JSON Lines, for servers in other languages. `docs/any-language.md` specifies the lines.
//!
//! A [`Session`] drives a [`Host`](crate::Host) and answers the server. An [`Import`] fills a single demo. Both take
//! bytes in blocks of any size and leave all input and output to their caller.
//!
//! A block is cut into lines (`split`), a line into fields (`fields`), and the fields are read as a record, mark or
//! tick (`parse`) or as one of the host's own types (`typed`). `feed` then makes the calls on the recorder.
//! When a session skips a line, `loss` says what the demo lacks because of it.
//!
//! tickreel's own crates share this module. It is not a public API and may change in any release.

mod answer;
mod bad_lines;
mod channels;
mod feed;
mod fields;
mod import;
mod keyframes;
mod leap;
mod loss;
mod parse;
mod positions;
mod queue;
mod repeated_outline;
mod roster_check;
mod session;
mod sink;
mod split;
mod tick_clock;
mod typed;

pub use self::{
    import::Import,
    queue::{LineQueue, Priority},
    session::{Client, OutOfOrder, Session},
};

/// The highest tick that a session takes.
pub const TICK_MAX: u64 = crate::host::TICK_MAX;

/// Enough for the largest keyframe as base64, and for the largest record as text with every byte escaped. It is
/// defined outside `split`, so that the fuzz target can include that module with a limit that it can reach.
const LINE_BYTES_MAX: usize = 100 << 20;
