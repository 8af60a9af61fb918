//! Reads, verifies, recovers and plays tickreel demos.
//!
//! | To | Use |
//! |---|---|
//! | go through records | [`Demo::records`] or [`Demo::read`] |
//! | play with a clock, pause and seek | [`DemoPlayer`] |
//! | keep up with a match that is still being recorded | [`Follower`] |
//! | check a demo against a hash, evidence or key | [`verify`] |
//! | take the parts of a long match as one | [`Demo::open`] and [`verify_match`] |
//! | get evidence for a stretch of a match, after the fact | [`case_evidence`] |
//! | make an excerpt or a redacted copy that still verifies | [`Edit`] |
//! | save what is left of a damaged demo | [`recover`] |
//! | open or verify in steps, without blocking | [`Opening`] and [`Verification`] |
//!
//! ```no_run
//! use tickreel_player::Demo;
//!
//! let demo = Demo::open("match.reel")?;
//! for record in demo.records() {
//!     let record = record?;
//!     println!("{} {}", record.tick(), record.readable());
//! }
//! # Ok::<(), tickreel_player::Error>(())
//! ```

mod absent;
mod activity;
mod case;
#[doc(hidden)]
pub mod client;
mod cursor;
mod demo;
mod edit;
mod error;
mod filter;
mod input;
mod loaded;
mod part;
mod player;
mod positions;
mod progress;
mod readable;
mod reader;
mod record;
mod recover;
mod redact;
mod roster;
mod scan;
mod source;
mod time;
mod verify;

pub use absent::Withheld;
pub use activity::Activity;
pub use case::case_evidence;
pub use demo::{Demo, Follower, Opening};
pub use edit::{Edit, Edited, PartCopy};
pub use error::{Error, ErrorKind};
pub use filter::ChannelFilter;
pub use part::{LaterPart, Part, PartSource, StrayFile};
pub use player::{DemoPlayer, PlaybackEvent, PlaybackStatus};
pub use positions::Positions;
pub use progress::Progress;
pub use reader::{Entry, Reader};
pub use record::{Record, from_msgpack};
pub use recover::{Recovery, recover};
#[doc(hidden)]
pub use redact::RedactedView;
pub use source::{FileSource, Source};
pub use tickreel_format::{
    Audience, ChannelSpec, Digest, Encoding, Evidence, Gap, GapCause, Header, Label, Mark, Outline, ParseError,
    Participant, Position, PositionFault, PublicKey, RecordingId, SealReason, SecretKey, TickRate, limits, printable,
};
pub use time::{Moment, Timecode};
pub use verify::{Check, CheckFailure, CheckKind, Checks, Report, Verdict, Verification, verify, verify_match};
