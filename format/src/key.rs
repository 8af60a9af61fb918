//! A server's secret key, and the public key that checks its signatures.

use std::{fmt, io, str::FromStr};

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tickreel_text::paste::{is_fence, significant_chars};
use zeroize::Zeroizing;

use crate::{
    Digest, ParseError,
    hash::random,
    hex_text::{hex_form, unhex},
};

const SECRET_PREFIX: &str = "tickreel-secret-key:";
const PUBLIC_PREFIX: &str = "tickreel-public-key:";

/// A server's secret key. With it a recorder authenticates every chunk, and signs segments, seals and evidence.
///
/// ```
/// # use tickreel_format::SecretKey;
/// let key = SecretKey::generate()?;
/// let again = SecretKey::parse(key.to_file_text())?;
/// assert_eq!(again.public_key(), key.public_key());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SecretKey {
    secret: Zeroizing<[u8; 32]>,
    mac: Hmac<Sha256>,
    signing: SigningKey,
}

impl SecretKey {
    /// Makes a new key from the operating system's random source.
    pub fn generate() -> io::Result<Self> {
        random().map(Self::derive)
    }

    /// Reads the content of a key file.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, ParseError> {
        let line = key_line(file.as_ref())?;
        match line.strip_prefix(SECRET_PREFIX) {
            Some(digits) => unhex(digits, "secret key").map(Self::derive),
            None if line.starts_with(PUBLIC_PREFIX) => {
                Err(ParseError::new("it is a public key, and the secret one is needed"))
            }
            None => Err(ParseError::new(format!("it is not a key file, which starts with {SECRET_PREFIX}"))),
        }
    }

    /// Derives separate HMAC and Ed25519 keys from the one secret.
    fn derive(secret: [u8; 32]) -> Self {
        let secret = Zeroizing::new(secret);
        let part = |label: &[u8]| -> Zeroizing<[u8; 32]> {
            Zeroizing::new(new_hmac(&secret).chain_update(label).finalize().into_bytes().into())
        };
        let mac = new_hmac(&part(b"tickreel/1/hmac-key"));
        let signing = SigningKey::from_bytes(&part(b"tickreel/1/signing-key"));
        Self { secret, mac, signing }
    }

    /// The content of the key file. **This is the secret itself.**
    pub fn to_file_text(&self) -> String {
        format!("{SECRET_PREFIX}{}\n", *Zeroizing::new(hex::encode(*self.secret)))
    }

    /// The public key, which is safe to publish.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.signing.verifying_key().to_bytes())
    }

    /// A chunk's tag: the first 16 bytes of the HMAC of its link.
    pub(crate) fn tag(&self, link: &Digest) -> [u8; 16] {
        let full = self.mac.clone().chain_update(link.0).finalize().into_bytes();
        std::array::from_fn(|i| full[i])
    }

    /// Whether `tag` is this key's tag for `link`, compared in constant time.
    pub(crate) fn has_tagged(&self, link: &Digest, tag: &[u8; 16]) -> bool {
        self.mac.clone().chain_update(link.0).verify_truncated_left(tag).is_ok()
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKey").field("public_key", &self.public_key()).finish_non_exhaustive()
    }
}

/// Signs a hash that a [`Hasher`](crate::signing::Hasher) has made.
pub fn sign(key: &SecretKey, message: &Digest) -> Signature {
    Signature(key.signing.sign(&message.0).to_bytes())
}

/// Whether `signature` is `key`'s signature of `message`.
pub fn has_signed(key: &PublicKey, message: &Digest, signature: &Signature) -> bool {
    let signature = ed25519_dalek::Signature::from_bytes(&signature.0);
    VerifyingKey::from_bytes(&key.0).is_ok_and(|key| key.verify_strict(&message.0, &signature).is_ok())
}

fn new_hmac(key: &[u8; 32]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes a key of any length")
}

/// A key file's text in lower case, without comment lines, Markdown fences or white space.
fn key_line(file: &[u8]) -> Result<Zeroizing<String>, ParseError> {
    let text = tickreel_text::decode(file).map_err(ParseError::undecodable)?;
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#') && !is_fence(line));
    // The buffer gets its full size at once: growing it would leave an unwiped copy of a secret key behind.
    let mut line = Zeroizing::new(String::with_capacity(text.len()));
    line.extend(lines.flat_map(significant_chars));
    if line.is_empty() { Err(ParseError::new("it is empty")) } else { Ok(line) }
}

/// The public half of a [`SecretKey`]: enough to check a demo, and not to forge one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey(pub(crate) [u8; 32]);

impl PublicKey {
    /// Reads the content of a `.pub` file, or 64 hex digits.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, ParseError> {
        let line = key_line(file.as_ref())?;
        if line.starts_with(SECRET_PREFIX) {
            return Err(ParseError::new("it is a secret key; give its .pub file and keep this one private"));
        }
        unhex(line.strip_prefix(PUBLIC_PREFIX).unwrap_or(&line), "public key").map(Self)
    }

    /// The content of the key's `.pub` file.
    pub fn to_file_text(&self) -> String {
        format!("{PUBLIC_PREFIX}{self}\n")
    }
}

impl FromStr for PublicKey {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text)
    }
}

hex_form!(PublicKey);

/// An Ed25519 signature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signature(pub [u8; 64]);

impl FromStr for Signature {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        unhex(&significant_chars(text).collect::<String>(), "signature").map(Self)
    }
}

hex_form!(Signature);
