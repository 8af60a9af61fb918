//! What a demo means to a person. The command, the server and the viewer all ask this crate, so they cannot disagree.
//!
//! | Question | Answer |
//! |---|---|
//! | Who played, on which maps, when, and how did it end? | [`Summary`] |
//! | What do its channels hold? | [`Contents`] |
//! | Is it genuine, and what is missing? | [`Assessment`], from a verification and the user's [`Trust`] |
//! | What was said and done? | [`transcript`], [`grep`], and the [`page`] for an appeal |
//! | Is this the demo that I am looking for? | [`Query`] |
//! | Is this zip an export, and what is in it? | [`export`] |
//! | Is this text a key, evidence or a hash? | [`given`] |
//! | What does it hold about one player? | [`PlayerLines`], and [`mentions`] |
//! | Where do two demos differ? | [`diff`] |
//! | Has a download renamed one of its parts? | [`renamed_parts`] |
//! | What did a client see, on this match's ticks? | [`client`] |
//! | Which tick was 21:40? | [`clock`] |
//!
//! It opens no file, starts no thread, reads no clock and writes to no terminal, so it also runs in a browser. The text
//! that it returns is raw: whoever shows it must escape it, with `printable` or [`html`].
//!
//! tickreel's own crates share this one. It is not a public API and may change in any release.

mod assessment;
pub mod client;
pub mod clock;
mod contents;
pub mod diff;
pub mod export;
pub mod given;
pub mod grep;
pub mod html;
pub mod json;
pub mod mentions;
pub mod page;
mod player_lines;
mod query;
pub mod renamed_parts;
mod summary;
pub mod transcript;
mod trust;
#[doc(hidden)]
pub mod watch;
pub mod words;

pub use assessment::{Assessment, Finding, Tone};
pub use contents::{Contents, Tally, Usage};
pub use player_lines::{Ambiguous, PlayerLines};
pub use query::{Found, Query, Surveyed};
pub use summary::{Ending, MapHistory, Summary, Survey};
pub use trust::Trust;
