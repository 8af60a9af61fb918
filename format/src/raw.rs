//! The byte level, shared by the recorder and the player. It is not a public API and may change in any release.
//!
//! Writing a chunk: the tick thread collects `entries`. The `encoder` splits them by audience, `pack` lays each
//! audience's out in columns, `transform` and `patcher` make the payloads smaller, and `stream` compresses the result
//! into a `section` of a `chunk`.
//!
//! Reading a chunk: `chunk` parses and hashes it. The `decoder` then decompresses each section, reads its columns with
//! `unpack`, undoes the transforms, and merges the sections back into the order of recording.
//!
//! Throughout, `root` is the hash of the header. The chain starts from it, and most other hashes include it, so that
//! they fit only one recording. It is not the root of a Merkle tree.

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
pub mod part_mark;
mod patcher;
pub mod positions;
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
    evidence::{Stretch, issue_case_evidence, issue_evidence},
    mark::put_mark,
    time::{from_unix_ms, to_unix_ms},
};
