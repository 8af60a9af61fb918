//! The moment and the subject that evidence names.

use serde::{Deserialize, Serialize};

use super::fields::whole;
use crate::{
    Digest, PublicKey,
    key::{Signature, has_signed},
    limits,
    raw::chain::Hasher,
};

/// When, and about whom. The signature of version 1 covers no added field, so a ban's moment has its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Moment {
    #[serde(deserialize_with = "whole")]
    pub tick: u64,
    /// Whether somebody named this tick. If not, a ban was given on it.
    pub named: bool,
    pub subject: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
}

impl Moment {
    /// An unsigned moment. The subject is cut as a mark's is, so that the evidence stays within a file's size limit.
    pub fn new(tick: u64, named: bool, subject: Option<&str>) -> Self {
        let subject = subject.filter(|subject| !subject.is_empty());
        let subject = subject.map(|subject| subject[..subject.floor_char_boundary(limits::MARK_TEXT_BYTES)].into());
        Self { tick, named, subject, signature: None }
    }

    /// The hash to sign. `evidence` is the hash that the first signature covers, which keeps the moment from being
    /// moved to other evidence.
    pub fn message(&self, evidence: &Digest) -> Digest {
        Hasher::new("moment")
            .part(&evidence.0)
            .number(self.tick)
            .number(self.named.into())
            .part(self.subject.as_deref().unwrap_or_default().as_bytes())
            .finish()
    }

    pub fn is_signed_by(&self, key: &PublicKey, evidence: &Digest) -> bool {
        self.signature.is_some_and(|signature| has_signed(key, &self.message(evidence), &signature))
    }
}
