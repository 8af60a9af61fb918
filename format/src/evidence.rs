//! The record that is filed with a ban or a case.

mod fields;
mod moment;

use std::{ops::RangeInclusive, path::Path};

use serde::{Deserialize, Serialize};

use self::{
    fields::{optional_whole, ours, whole},
    moment::Moment,
};
use crate::{
    Digest, ParseError, PublicKey, RecordingId, SecretKey,
    key::{Signature, has_signed, sign},
    raw::{chain::Hasher, wire::Put},
};

/// The version of the evidence that a server issues.
const VERSION: u64 = 1;
/// The version of a case's evidence. It is unsigned even for a keyed demo, which a reader of version 1 would take for
/// tampering, so it has a version that such a reader refuses.
const CASE_VERSION: u64 = 2;

/// The small record to file with a ban or a case. It identifies a stretch of one recording by its hashes.
///
/// Evidence matches the demo that it was made for and any other demo that holds the same stretch, so a clip's evidence
/// also verifies against the full match. Store it where whoever can edit the demo cannot edit it.
///
/// A server issues evidence for its files, clips and bans, and signs it if it has a key. The evidence of a
/// [case](Self::is_case) is made later from the demo, without the key.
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
    #[serde(default, deserialize_with = "ours", skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    #[serde(default, deserialize_with = "ours", skip_serializing_if = "Option::is_none")]
    moment: Option<Moment>,
}

/// What evidence of version 2 is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Case,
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
        signer: None,
        signature: None,
        kind: None,
        moment: None,
    };
    if let Some(key) = key {
        evidence.sign(key);
    }
    evidence
}

/// Makes a case's evidence for a stretch that holds the tick `moment`.
pub fn issue_case_evidence(
    recording_id: RecordingId,
    stretch: Stretch,
    moment: u64,
    subject: Option<&str>,
) -> Evidence {
    Evidence {
        version: CASE_VERSION,
        kind: Some(Kind::Case),
        moment: Some(Moment::new(moment, true, subject)),
        ..issue_evidence(recording_id, stretch, None, None)
    }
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
        if version != VERSION && version != CASE_VERSION {
            return Err(ParseError::new(format!(
                "it is evidence version {version}, and this tickreel reads versions {VERSION} and {CASE_VERSION}"
            )));
        }
        let invalid_case = |cause: &str| ParseError::new(format!("it is evidence version {CASE_VERSION}, but {cause}"));
        let evidence: Self = serde_json::from_str(&text).map_err(|error| match version {
            CASE_VERSION => invalid_case(&error.to_string()),
            _ => invalid(error),
        })?;
        if evidence.is_case() && evidence.kind.is_none() {
            return Err(invalid_case("its \"kind\" is not \"case\", the only one that this tickreel reads"));
        }
        let holds_moment = || evidence.ticks().zip(evidence.moment()).is_some_and(|(ticks, at)| ticks.contains(&at));
        if evidence.is_case() && (evidence.ticks().is_none() || (evidence.moment().is_some() && !holds_moment())) {
            return Err(invalid_case("it has no ticks, or its \"moment\" is not within them"));
        }
        Ok(evidence)
    }

    /// Makes a case's evidence name no moment and no subject, for a match next to the one that has the offence.
    #[doc(hidden)]
    pub fn without_moment(self) -> Self {
        Self { moment: None, ..self }
    }

    /// Turns the evidence of a clip, a receipt or a case into a ban's, which names the ban's moment and subject.
    ///
    /// `is_named` says that the ban named the past tick `moment`, and was not just given on it. `key` must be the key
    /// of the recording, and `None` only if it has none.
    #[doc(hidden)]
    #[must_use]
    pub fn for_ban(self, moment: u64, is_named: bool, subject: Option<&str>, key: Option<&SecretKey>) -> Self {
        let mut evidence = Self { version: VERSION, kind: None, ..self };
        let mut moment = Moment::new(moment, is_named, subject);
        if let Some(key) = key {
            evidence.sign(key);
            moment.signature = Some(sign(key, &moment.message(&evidence.message())));
        }
        Self { moment: Some(moment), ..evidence }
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

    /// Whether this is a case's evidence. No server has signed it, so it pins its stretch only once it is filed out of
    /// an editor's reach, and its moment and subject are the moderator's claim.
    pub fn is_case(&self) -> bool {
        self.version == CASE_VERSION
    }

    /// The tick that the ban or the case is about; `None` if the evidence names none. Signed evidence names only a
    /// moment that its signer has signed too.
    pub fn moment(&self) -> Option<u64> {
        self.valid_moment().map(|moment| moment.tick)
    }

    /// Whether somebody named the [moment](Self::moment) as the time of the offence, so that a copy without it fails
    /// this evidence. If not, it is only the tick on which the ban was given.
    pub fn is_moment_named(&self) -> bool {
        self.valid_moment().is_some_and(|moment| moment.named || self.is_case())
    }

    /// The id of the player that the ban or the case is about, if the evidence names one with its
    /// [moment](Self::moment). An id of over 1,024 bytes is cut to that length.
    pub fn subject(&self) -> Option<&str> {
        self.valid_moment()?.subject.as_deref().filter(|subject| !subject.is_empty())
    }

    /// The moment, unless the evidence has a signer who has not signed it.
    fn valid_moment(&self) -> Option<&Moment> {
        self.moment.as_ref().filter(|moment| self.signer.is_none_or(|key| moment.is_signed_by(&key, &self.message())))
    }

    /// The key that the evidence claims to be signed with. [`Evidence::is_signed_by`] checks the claim.
    pub fn signer(&self) -> Option<PublicKey> {
        self.signer
    }

    /// Whether `key` signed the evidence, and none of its fields has changed since.
    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        let message = self.message();
        // A moment without a signature is an added field like any other. One with a wrong signature was changed.
        let is_moment_changed = |moment: &Moment| moment.signature.is_some() && !moment.is_signed_by(key, &message);
        self.signer == Some(*key)
            && self.signature.is_some_and(|signature| has_signed(key, &message, &signature))
            && !self.moment.as_ref().is_some_and(is_moment_changed)
    }

    fn sign(&mut self, key: &SecretKey) {
        self.signer = Some(key.public_key());
        self.signature = Some(sign(key, &self.message()));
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
