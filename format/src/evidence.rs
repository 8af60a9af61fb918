//! The record that is filed with a ban.

use std::{fmt, ops::RangeInclusive, path::Path};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, Unexpected, Visitor},
};

use crate::{
    Digest, ParseError, PublicKey, RecordingId, SecretKey,
    key::{Signature, has_signed, sign},
    raw::{chain::Hasher, wire::Put},
};

const VERSION: u64 = 1;

/// The small record to file with a ban. It identifies a stretch of one recording by its hashes.
///
/// Evidence matches the demo that it was made for and any other demo that holds the same stretch, so a clip's evidence
/// also verifies against the full match. Store it where whoever can edit the demo cannot edit it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    #[serde(deserialize_with = "whole")]
    version: u64,
    recording_id: RecordingId,
    final_hash: Option<Digest>,
    start_link: Digest,
    end_link: Digest,
    #[serde(default, deserialize_with = "optional_whole")]
    first_tick: Option<u64>,
    #[serde(default, deserialize_with = "optional_whole")]
    last_tick: Option<u64>,
    path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signer: Option<PublicKey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
}

/// A run of chunks, identified by the chain's links at its two ends.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The link before the first chunk.
    pub start_link: Digest,
    /// The link after the last chunk.
    pub end_link: Digest,
    /// The ticks that the chunks cover; `None` if there is no chunk.
    pub ticks: Option<RangeInclusive<u64>>,
}

/// Makes the evidence for a stretch. `file` is the final hash and path of the sealed demo that holds it, if any.
pub fn issue_evidence(
    recording_id: RecordingId,
    stretch: Stretch,
    file: Option<(Digest, &Path)>,
    key: Option<&SecretKey>,
) -> Evidence {
    let mut evidence = Evidence {
        version: VERSION,
        recording_id,
        final_hash: file.map(|(hash, _)| hash),
        start_link: stretch.start_link,
        end_link: stretch.end_link,
        first_tick: stretch.ticks.as_ref().map(|ticks| *ticks.start()),
        last_tick: stretch.ticks.as_ref().map(|ticks| *ticks.end()),
        path: file.map(|(_, path)| path.to_string_lossy().into_owned()),
        signer: key.map(SecretKey::public_key),
        signature: None,
    };
    evidence.signature = key.map(|key| sign(key, &evidence.message()));
    evidence
}

impl Evidence {
    /// Reads the content of an evidence file. This checks no signature; verifying a demo against the evidence does.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, ParseError> {
        #[derive(Deserialize)]
        struct Version {
            #[serde(deserialize_with = "whole")]
            version: u64,
        }

        let mut text = tickreel_text::decode(file.as_ref()).map_err(ParseError::undecodable)?;
        // Evidence has often been pasted through a ban list or a ticket, which adds fences and curly quotes. Repair
        // only text that is not valid JSON, so that such characters in a valid file's path are left alone.
        if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err() {
            *text = tickreel_text::paste::mend(&text);
        }
        if text.trim().is_empty() {
            return Err(ParseError::new("it is empty"));
        }
        let invalid = |error: serde_json::Error| ParseError::new(format!("it is not tickreel evidence: {error}"));
        let Version { version } =
            serde_json::from_str(&text).map_err(|error| match text.contains("\"evidence\":") {
                true => ParseError::new("it is not tickreel evidence itself: save just the object under \"evidence\""),
                false => invalid(error),
            })?;
        if version != VERSION {
            return Err(ParseError::new(format!(
                "it is evidence version {version}, and this tickreel reads version {VERSION}"
            )));
        }
        serde_json::from_str(&text).map_err(invalid)
    }

    /// The content of an evidence file: indented JSON, without a final line break.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("evidence holds only strings and numbers")
    }

    /// The id of the recording that the evidence belongs to.
    pub fn recording_id(&self) -> RecordingId {
        self.recording_id
    }

    /// The final hash of the demo that the evidence was made for; `None` if no file was sealed.
    pub fn final_hash(&self) -> Option<Digest> {
        self.final_hash
    }

    /// The chain's link before the first chunk that the evidence covers.
    pub fn start_link(&self) -> Digest {
        self.start_link
    }

    /// The chain's link after the last chunk that the evidence covers.
    pub fn end_link(&self) -> Digest {
        self.end_link
    }

    /// The ticks that the evidence covers; `None` for an empty demo.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        Some(self.first_tick?..=self.last_tick?)
    }

    /// Where the server wrote the demo.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref().map(Path::new)
    }

    /// The key that the evidence claims to be signed with. [`Evidence::is_signed_by`] checks the claim.
    pub fn signer(&self) -> Option<PublicKey> {
        self.signer
    }

    /// Whether `key` signed the evidence, and none of its fields has changed since.
    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        self.signer == Some(*key)
            && self.signature.is_some_and(|signature| has_signed(key, &self.message(), &signature))
    }

    /// The hash that the signature covers. An absent field is hashed as the empty string.
    fn message(&self) -> Digest {
        let number = |value: Option<u64>| {
            let mut bytes = Vec::new();
            if let Some(value) = value {
                bytes.put_varint(value);
            }
            bytes
        };
        Hasher::new("evidence")
            .part(&number(Some(self.version)))
            .part(&self.recording_id.0)
            .part(self.final_hash.as_ref().map_or(&[], |hash| &hash.0))
            .part(&self.start_link.0)
            .part(&self.end_link.0)
            .part(&number(self.first_tick))
            .part(&number(self.last_tick))
            .part(self.path.as_deref().unwrap_or_default().as_bytes())
            .part(self.signer.as_ref().map_or(&[], |key| &key.0))
            .finish()
    }
}

/// Reads a whole number that may be written as `7.0`. Evidence passes through the game's own JSON library on its way
/// to a ban list, and some of those have only floats.
fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    /// Above this, a float no longer tells neighbouring whole numbers apart.
    const EXACT_MAX: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

    struct Whole;

    impl Visitor<'_> for Whole {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a whole number")
        }

        fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
            Ok(number)
        }

        fn visit_i64<E: de::Error>(self, number: i64) -> Result<u64, E> {
            number.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
        }

        fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
            if number.fract() != 0.0 || !(0.0..=EXACT_MAX).contains(&number) {
                return Err(E::invalid_value(Unexpected::Float(number), &self));
            }
            Ok(number as u64)
        }
    }

    deserializer.deserialize_u64(Whole)
}

fn optional_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Number(#[serde(deserialize_with = "whole")] u64);

    Ok(Option::deserialize(deserializer)?.map(|Number(number)| number))
}
