//! The labelled hash that everything in the format is built from.

use sha2::{Digest as _, Sha256};

use super::wire::{Put, varint_bytes};
use crate::Digest;

const DOMAIN: &str = "tickreel/1/";

/// `H(label, ...)`: SHA-256 over length-prefixed parts.
pub struct Hasher(Sha256);

impl Hasher {
    /// Starts a hash for the use that `label` names.
    pub fn new(label: &str) -> Self {
        Self(Sha256::new().chain_update([(DOMAIN.len() + label.len()) as u8]).chain_update(DOMAIN).chain_update(label))
    }

    /// Adds one part.
    #[must_use]
    pub fn part(mut self, bytes: &[u8]) -> Self {
        varint_bytes(bytes.len() as u64, |byte| self.0.update([byte]));
        self.0.update(bytes);
        self
    }

    /// Adds one part that holds `value` as a varint.
    #[must_use]
    pub fn number(self, value: u64) -> Self {
        let mut bytes = Vec::new();
        bytes.put_varint(value);
        self.part(&bytes)
    }

    /// The hash.
    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }

    /// The hash's first bytes, as a check against accidents.
    pub fn check<const N: usize>(self) -> [u8; N] {
        let digest = self.finish();
        std::array::from_fn(|i| digest.0[i])
    }
}
