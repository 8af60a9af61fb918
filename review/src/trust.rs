//! What the user trusts, and wants a demo checked against.

use std::path::{Path, PathBuf};

use tickreel_player::{Checks, Digest, Evidence, ParseError, PublicKey, Report, SecretKey};

/// The hash, evidence and keys that the user has from a source they trust.
#[derive(Clone, Debug, Default)]
pub struct Trust {
    /// A filed final hash. Show it only if it is the demo's, since it may be a secret key pasted by mistake.
    pub final_hash: Option<Digest>,
    /// Filed evidence.
    pub evidence: Option<Evidence>,
    /// The key that the server records with.
    pub secret_key: Option<SecretKey>,
    /// Public keys, any of which may have signed, each with the name of its file. That is empty for a key that was given
    /// as text.
    pub public_keys: Vec<(PublicKey, PathBuf)>,
}

impl Trust {
    /// Reads an option's value that names no file as the text of a public key. `None` if it is not meant as one.
    ///
    /// Nothing may repeat the value, since 64 hex digits may be a secret key's.
    pub fn public_key_in_text(value: &Path) -> Option<Result<PublicKey, ParseError>> {
        let text = value.to_string_lossy();
        let key: Result<PublicKey, _> = text.parse();
        (key.is_ok() || text.to_ascii_lowercase().contains("tickreel-public-key:")).then_some(key)
    }

    /// Whether there is nothing to check against.
    pub fn is_empty(&self) -> bool {
        self.final_hash.is_none() && self.evidence.is_none() && self.secret_key.is_none() && self.public_keys.is_empty()
    }

    /// The checks to verify a demo with.
    pub fn checks(&self) -> Checks {
        let mut checks = self.public_keys.iter().fold(Checks::new(), |checks, (key, _)| checks.public_key(*key));
        if let Some(hash) = self.final_hash {
            checks = checks.final_hash(hash);
        }
        if let Some(evidence) = &self.evidence {
            checks = checks.evidence(evidence.clone());
        }
        if let Some(key) = &self.secret_key {
            checks = checks.key(key.clone());
        }
        checks
    }

    /// The checks for a demo that may have come with evidence of its own, as an export does. That is never trusted.
    pub fn checks_with_claim(&self, claim: Option<&Evidence>) -> Checks {
        claim.into_iter().cloned().fold(self.checks(), Checks::claim)
    }

    /// The public keys, and the public half of the secret key.
    pub fn signers(&self) -> Vec<PublicKey> {
        let own = self.secret_key.as_ref().map(SecretKey::public_key);
        own.into_iter().chain(self.public_keys.iter().map(|(key, _)| *key)).collect()
    }

    /// The file of the trusted public key that the demo names as its signer.
    pub(crate) fn signer_file(&self, report: &Report) -> Option<&Path> {
        let signer = report.header()?.signer()?;
        self.public_keys.iter().find(|(key, _)| *key == signer).map(|(_, file)| file.as_path())
    }
}
