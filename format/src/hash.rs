//! Hashes and ids as users see them.

use std::{io, str::FromStr};

use tickreel_text::paste::significant_chars;

use crate::{
    ParseError,
    hex_text::{hex_form, unhex},
};

/// A SHA-256 value: a demo's final hash, or a link of its chain.
///
/// It prints as 64 lower-case hex digits, and parses the way people paste it.
///
/// ```
/// # use tickreel_format::Digest;
/// let pasted = format!("SHA256: {}", "AB 01 ".repeat(16));
/// assert_eq!(pasted.parse::<Digest>()?.to_string(), "ab01".repeat(16));
/// assert!("ab01ab01".parse::<Digest>().is_err());
/// # Ok::<(), tickreel_format::ParseError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub(crate) [u8; 32]);

impl Digest {
    /// The hash with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The hash's 32 bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl FromStr for Digest {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text: String = significant_chars(text).collect();
        let text = text.trim_matches(['"', '\'', '`']);
        let digits = ["sha256:", "sha-256:", "0x"].iter().find_map(|prefix| text.strip_prefix(prefix));
        unhex(digits.unwrap_or(text), "hash").map(Self)
    }
}

hex_form!(Digest);

/// The random id of a recording, shared by its match file, parts and clips.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordingId(pub(crate) [u8; 16]);

impl FromStr for RecordingId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        unhex(&significant_chars(text).collect::<String>(), "recording id").map(Self)
    }
}

hex_form!(RecordingId);

/// Bytes from the operating system's random source.
pub(crate) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(format!("no random bytes: {error}")))?;
    Ok(bytes)
}
