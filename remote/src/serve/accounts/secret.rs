//! The random secrets in sign-in links and cookies.

use std::fmt;

use tickreel_format::{Digest, signing::Hasher};

use crate::{Error, ErrorKind};

/// 256 random bits. They cannot be guessed, so a fast hash protects them in storage, and trying them needs no limit.
#[derive(Clone)]
pub(crate) struct Secret(Digest);

impl Secret {
    pub fn generate() -> Result<Self, Error> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)
            .map_err(|error| Error::new(ErrorKind::Io, format_args!("no random bytes: {error}")))?;
        Ok(Self(Digest::from_bytes(bytes)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().ok().map(Self)
    }

    /// The secret itself, as 64 hex digits.
    pub fn reveal(&self) -> String {
        self.0.to_string()
    }

    /// What is stored. Hashes may be compared in variable time, since knowing one does not lead to its secret.
    pub fn hash(&self) -> String {
        Hasher::new("desk secret").part(self.0.as_bytes()).finish().to_string()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
