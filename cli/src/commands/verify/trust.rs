//! What the user trusts: the options that `verify` and `report` share.

use std::path::{Path, PathBuf};

use tickreel_player::{Checks, Digest, Evidence, PublicKey, Report, SecretKey};

use crate::{failure::Failure, small_file};

#[derive(clap::Args)]
pub struct TrustArgs {
    /// It must be sealed with this final hash; a named ledger must have a line with this hash
    // A string, because a usage error would repeat it, and 64 hex digits may be a secret key.
    #[arg(long, value_name = "HASH")]
    expect: Option<String>,
    /// It must hold what this evidence names
    #[arg(long, value_name = "FILE")]
    pub evidence: Option<PathBuf>,
    /// It must have been recorded with this secret key
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// It must be signed with this key; repeat it to accept any of several
    #[arg(long, value_name = "FILE")]
    pub public_key: Vec<PathBuf>,
}

/// The checks, and what is needed to talk about them.
pub struct Trust {
    pub checks: Checks,
    /// Never shown unless it is the demo's, since it may be a secret key pasted by mistake.
    pub expected: Option<Digest>,
    pub evidence: Option<Evidence>,
    /// The public keys, and that of the secret key.
    pub signers: Vec<PublicKey>,
    public_keys: Vec<(PublicKey, PathBuf)>,
}

impl TrustArgs {
    pub fn read(&self) -> Result<Trust, Failure> {
        let mut trust = Trust {
            checks: Checks::new(),
            expected: None,
            evidence: None,
            signers: Vec::new(),
            public_keys: Vec::new(),
        };
        if let Some(hash) = &self.expect {
            let hash = hash.parse().map_err(|error| Failure::usage(format_args!("--expect: {error}")))?;
            trust.checks = trust.checks.final_hash(hash);
            trust.expected = Some(hash);
        }
        if let Some(path) = &self.evidence {
            let evidence = small_file::read("--evidence", path, Evidence::parse)?;
            trust.checks = trust.checks.evidence(evidence.clone());
            trust.evidence = Some(evidence);
        }
        if let Some(path) = &self.key {
            let key = small_file::read("--key", path, SecretKey::parse)?;
            trust.signers.push(key.public_key());
            trust.checks = trust.checks.key(key);
        }
        for path in &self.public_key {
            let key = small_file::read("--public-key", path, PublicKey::parse)?;
            trust.checks = trust.checks.public_key(key);
            trust.signers.push(key);
            trust.public_keys.push((key, path.clone()));
        }
        Ok(trust)
    }
}

impl Trust {
    /// The file with the public key that the demo names as its signer.
    pub fn signer_file(&self, report: &Report) -> Option<&Path> {
        let signer = report.header()?.signer()?;
        self.public_keys.iter().find(|(key, _)| *key == signer).map(|(_, path)| path.as_path())
    }

    /// Forgets the folders of its files, for text that leaves this computer.
    pub fn without_folders(mut self) -> Self {
        for (_, path) in &mut self.public_keys {
            *path = path.file_name().unwrap_or_default().into();
        }
        self
    }
}
