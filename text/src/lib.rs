//! Text on its way in and out of tickreel: decoding small files, mending pasted text, and escaping what players wrote.
//!
//! tickreel's own crates share this one. It is not a public API and may change in any release.

mod decode;
pub mod json;
pub mod loose_json;
pub mod paste;
mod terminal;

pub use decode::{DecodeError, FILE_BYTES_MAX, decode};
pub use terminal::{acts_on_terminal, printable};
