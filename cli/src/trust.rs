//! The flags that name what the user trusts, which `verify` and `report` share.

use std::path::{Path, PathBuf};

use tickreel_player::{Digest, Evidence, PublicKey, SecretKey};
use tickreel_review::Trust;

use crate::{failure::Failure, small_file};

#[derive(clap::Args)]
pub struct TrustArgs {
    /// The demo must be sealed with this final hash; a named ledger, or one under --routine, must have a line with it
    #[arg(long, value_name = "HASH")]
    expect: Option<String>,
    /// The demo must hold what this evidence names
    #[arg(long, value_name = "FILE")]
    pub evidence: Option<PathBuf>,
    /// The demo must have been recorded with this secret key
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// The demo must be signed with this key, given as its file or its text; repeat it to accept any of several
    #[arg(long, value_name = "KEY")]
    public_key: Vec<PathBuf>,
}

impl TrustArgs {
    /// Reads the files that the flags name.
    pub fn read(&self) -> Result<Trust, Failure> {
        let evidence = |path| small_file::read("--evidence", path, Evidence::parse);
        let secret_key = |path| small_file::read("--key", path, SecretKey::parse);
        Ok(Trust {
            final_hash: parse_hash("--expect", self.expect.as_deref())?,
            evidence: self.evidence.as_deref().map(evidence).transpose()?,
            secret_key: self.key.as_deref().map(secret_key).transpose()?,
            public_keys: self.public_key.iter().map(|given| public_key(given)).collect::<Result<_, _>>()?,
        })
    }
}

/// Reads a public key from its file, or else from `given` itself, and returns it with the file's path.
///
/// For a key's text the path is empty, so that nothing repeats it: 64 hex digits may be a secret key's.
fn public_key(given: &Path) -> Result<(PublicKey, PathBuf), Failure> {
    if !given.exists()
        && let Some(key) = Trust::public_key_in_text(given)
    {
        let key = key.map_err(|error| Failure::usage(format_args!("--public-key: {error}")))?;
        return Ok((key, PathBuf::new()));
    }
    Ok((small_file::read("--public-key", given, PublicKey::parse)?, given.into()))
}

/// Parses a flag's hash. clap must not do that: its error repeats the value, and 64 hex digits may be a secret key.
pub fn parse_hash(flag: &str, text: Option<&str>) -> Result<Option<Digest>, Failure> {
    text.map(str::parse).transpose().map_err(|error| Failure::usage(format_args!("{flag}: {error}")))
}
