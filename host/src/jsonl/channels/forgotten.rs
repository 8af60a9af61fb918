//! The names of the private channels that have been forgotten, in a fixed amount of memory.
//!
//! This is a Bloom filter: it never misses a name that was added, and now and then claims one that was not. That error
//! keeps a public channel private, with a warning, and never publishes a private one.

use std::hash::{BuildHasher, RandomState};

/// 8 MiB. With [`BITS_PER_NAME`], a false match has a chance of 1 in 40 million after a million names, and of 1 in 600
/// after five million.
const BITS: usize = 1 << 26;
const BITS_PER_NAME: u8 = 8;

#[derive(Default)]
pub(super) struct ForgottenNames {
    /// Empty until the first name is added.
    bytes: Vec<u8>,
    /// Random, so that players cannot choose names that cause false matches.
    hasher: RandomState,
}

impl ForgottenNames {
    pub fn add(&mut self, name: &str) {
        if self.bytes.is_empty() {
            self.bytes = vec![0; BITS / 8];
        }
        for round in 0..BITS_PER_NAME {
            let (byte, mask) = self.bit(name, round);
            self.bytes[byte] |= mask;
        }
    }

    pub fn may_contain(&self, name: &str) -> bool {
        let mut bits = (0..BITS_PER_NAME).map(|round| self.bit(name, round));
        !self.bytes.is_empty() && bits.all(|(byte, mask)| self.bytes[byte] & mask != 0)
    }

    /// The byte and the mask of one of a name's bits.
    fn bit(&self, name: &str, round: u8) -> (usize, u8) {
        let bit = self.hasher.hash_one((name, round)) as usize % BITS;
        (bit / 8, 1 << (bit % 8))
    }
}
