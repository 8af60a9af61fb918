//! The error for hashes, keys and other text that people type or paste.

use std::fmt;

/// Why a hash, key, evidence file, tick rate, time or outline could not be read.
///
/// The message never repeats a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(String);

impl ParseError {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// The error for a key or evidence file that is not usable text.
    pub(crate) fn undecodable(cause: tickreel_text::DecodeError) -> Self {
        Self::new(cause.to_string())
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParseError {}
