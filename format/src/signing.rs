//! Labelled hashes and signatures for things that are not demos, such as ledger lines and the names of holds.
//!
//! tickreel's own crates share this module. It is not a public API and may change in any release.

pub use crate::{
    key::{Signature, has_signed, sign},
    raw::chain::Hasher,
};
