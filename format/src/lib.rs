//! The tickreel demo format: blocks, chunks, the hash chain, keys and evidence.
//!
//! This crate touches no file, thread or clock. Programs get its types through
//! `tickreel-recorder` and `tickreel-player`, which re-export them. The bytes
//! are specified in the project's `docs/format.md`.

mod channel;
mod error;
mod evidence;
mod gap;
mod hash;
mod header;
mod hex_text;
mod key;
pub mod limits;
mod mark;
mod outline;
mod position;
#[doc(hidden)]
pub mod raw;
#[doc(hidden)]
pub mod signing;
mod time;

pub use channel::{Audience, ChannelSpec, Encoding};
pub use error::ParseError;
pub use evidence::Evidence;
pub use gap::{Gap, GapCause};
pub use hash::{Digest, RecordingId};
pub use header::{Header, Participant};
pub use key::{PublicKey, SecretKey};
pub use mark::Mark;
pub use outline::Outline;
#[doc(hidden)]
pub use position::listed::ListedPositions;
pub use position::{Label, Position, PositionFault};
pub use raw::seal::SealReason;
pub use tickreel_text::printable;
pub use time::TickRate;
