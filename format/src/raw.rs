//! The byte level, shared by the recorder and the player. It is not a public API and may change in any release.

pub mod block;
pub mod bounds;
pub mod chain;
pub mod chunk;
pub mod decoder;
pub mod dictionary;
pub mod encoder;
pub mod entries;
mod fault;
pub mod index;
mod pack;
mod patcher;
pub mod preamble;
pub mod scan;
pub mod seal;
pub mod section;
mod stream;
pub mod transform;
mod unpack;
pub mod wire;
pub mod writer;

pub use fault::Fault;

pub use crate::{
    evidence::{Stretch, issue_evidence},
    mark::put_mark,
    time::{from_unix_ms, to_unix_ms},
};
