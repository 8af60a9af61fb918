//! The flags that name what the user trusts, which `verify` and `report` share.

use std::path::PathBuf;

use tickreel_player::{Digest, Evidence, PublicKey, SecretKey};
use tickreel_review::Trust;

use crate::{failure::Failure, small_file};

#[derive(clap::Args)]
pub struct TrustArgs {
    /// The demo must be sealed with this final hash; a named ledger must have a line with this hash
    #[arg(long, value_name = "HASH")]
    expect: Option<String>,
    /// The demo must hold what this evidence names
    #[arg(long, value_name = "FILE")]
    pub evidence: Option<PathBuf>,
    /// The demo must have been recorded with this secret key
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// The demo must be signed with this key; repeat it to accept any of several
    #[arg(long, value_name = "FILE")]
    public_key: Vec<PathBuf>,
}

impl TrustArgs {
    /// Reads the files that the flags name.
    pub fn read(&self) -> Result<Trust, Failure> {
        let evidence = |path| small_file::read("--evidence", path, Evidence::parse);
        let secret_key = |path| small_file::read("--key", path, SecretKey::parse);
        let public_key = |path: &PathBuf| Ok((small_file::read("--public-key", path, PublicKey::parse)?, path.clone()));
        Ok(Trust {
            final_hash: parse_hash("--expect", self.expect.as_deref())?,
            evidence: self.evidence.as_deref().map(evidence).transpose()?,
            secret_key: self.key.as_deref().map(secret_key).transpose()?,
            public_keys: self.public_key.iter().map(public_key).collect::<Result<_, Failure>>()?,
        })
    }
}

/// Parses a flag's hash. clap must not do that: its error repeats the value, and 64 hex digits may be a secret key.
pub fn parse_hash(flag: &str, text: Option<&str>) -> Result<Option<Digest>, Failure> {
    text.map(str::parse).transpose().map_err(|error| Failure::usage(format_args!("{flag}: {error}")))
}
