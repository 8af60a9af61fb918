//! One line of a ledger, as `docs/format.md` specifies it.

use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tickreel_format::{
    Digest, PublicKey, SecretKey,
    signing::{Hasher, Signature, has_signed, sign},
};

use crate::names::{self, Subfolder};

/// The newest version of a line. A line is written in it only if it has [`Details`].
const VERSION_MAX: u64 = 2;
pub(super) const LINE_BYTES_MAX: usize = 4096;
const NO_LINE: Digest = Digest::from_bytes([0; 32]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Sealed = 1,
    Unfinished = 2,
    Deleted = 3,
}

/// What a ledger line says about a demo.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub time: String,
    pub event: Event,
    /// The demo's path inside the host's folder, with a forward slash.
    pub file: String,
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_hash: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// [`Line::parse`] reads these only from a line whose hash covers them.
    #[serde(flatten, skip_deserializing)]
    pub details: Details,
}

/// The fields that version 2 adds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Details {
    /// The SHA-256 of a demo that has no final hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_hash: Option<Digest>,
    /// Who deleted the demo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Why that person deleted the demo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Entry {
    /// The most bytes that a signed line of retention takes.
    pub const LINE_BYTES: u64 = 800;

    pub fn new(event: Event, subfolder: Subfolder, name: &str, bytes: u64) -> Self {
        let time = format!("{:.0}", Timestamp::try_from(SystemTime::now()).unwrap_or_default());
        let file = format!("{}/{name}", subfolder.name());
        Self { time, event, file, bytes, final_hash: None, reason: None, details: Details::default() }
    }

    /// `None` if `time` is not in RFC 3339.
    pub fn system_time(&self) -> Option<SystemTime> {
        SystemTime::try_from(self.time.parse::<Timestamp>().ok()?).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Line {
    version: u64,
    pub number: u64,
    pub server: String,
    #[serde(flatten)]
    pub entry: Entry,
    previous: Digest,
    pub hash: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<PublicKey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
}

impl Line {
    /// The line for `entry` that follows `last` in the chain, signed if there is a key.
    pub fn after(last: Option<&Self>, server: &str, entry: &Entry, key: Option<&SecretKey>) -> Self {
        let (number, previous) = Self::next_place(last);
        let mut line = Self {
            version: if entry.details == Details::default() { 1 } else { 2 },
            number,
            server: server.into(),
            entry: entry.clone(),
            previous,
            hash: NO_LINE,
            signer: key.map(SecretKey::public_key),
            signature: None,
        };
        line.hash = line.own_hash();
        line.signature = key.map(|key| sign(key, &line.hash));
        line
    }

    /// The number and the `previous` hash that the line after `last` must have.
    fn next_place(last: Option<&Self>) -> (u64, Digest) {
        last.map_or((1, NO_LINE), |last| (last.number.saturating_add(1), last.hash))
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("a line holds only strings and numbers")
    }

    /// Parses a line, and makes every check that needs no other line: its version, file name, hash and signature. The
    /// error is a clause, for the caller to put into a sentence.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }

        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let invalid = |error: serde_json::Error| format!("it is not a ledger's line (column {})", error.column());
        let Version { version } = serde_json::from_slice(text).map_err(invalid)?;
        if !(1..=VERSION_MAX).contains(&version) {
            return Err(format!("it is of version {version}, and this tickreel reads versions 1 to {VERSION_MAX}"));
        }
        let mut line: Self = serde_json::from_slice(text).map_err(invalid)?;
        if version > 1 {
            line.entry.details = serde_json::from_slice(text).map_err(invalid)?;
        }
        let place = line.entry.file.split_once('/');
        if !place.is_some_and(|(subfolder, name)| Subfolder::named(subfolder).is_some() && names::parse(name).is_some())
        {
            return Err("it names a file that no host makes".into());
        }
        let is_signed_right = match (&line.signer, &line.signature) {
            (Some(signer), Some(signature)) => has_signed(signer, &line.hash, signature),
            (signer, signature) => signer.is_none() && signature.is_none(),
        };
        if line.hash != line.own_hash() || !is_signed_right {
            return Err("it is not as it was written".into());
        }
        let Entry { event, final_hash, details, .. } = &line.entry;
        if final_hash.is_some() != (*event == Event::Sealed)
            || details.content_hash.is_some() != (*event == Event::Unfinished && version > 1)
        {
            return Err("its hashes do not fit its event".into());
        }
        Ok(line)
    }

    /// Whether the bytes after a ledger's last line break are what a crash leaves of a line.
    pub fn is_torn(unended: &[u8]) -> bool {
        let written = &unended[..unended.iter().position(|byte| *byte == 0).unwrap_or(unended.len())];
        let is_json_start = serde_json::from_slice::<serde::de::IgnoredAny>(written).is_err_and(|error| error.is_eof());
        unended.len() <= LINE_BYTES_MAX && is_json_start
    }

    pub fn follows(&self, last: Option<&Self>) -> bool {
        (self.number, self.previous) == Self::next_place(last)
    }

    pub fn is_signed(&self) -> bool {
        self.signer.is_some()
    }

    pub fn is_signed_by_one_of(&self, keys: &[PublicKey]) -> bool {
        self.signer.is_some_and(|signer| keys.contains(&signer))
    }

    fn own_hash(&self) -> Digest {
        let Entry { time, event, file, bytes, final_hash, reason, details } = &self.entry;
        let hasher = Hasher::new("ledger")
            .number(self.version)
            .number(self.number)
            .part(self.server.as_bytes())
            .part(time.as_bytes())
            .part(&[*event as u8])
            .part(file.as_bytes())
            .number(*bytes)
            .part(final_hash.as_ref().map_or(&[], |hash| hash.as_bytes()))
            .part(reason.as_deref().unwrap_or_default().as_bytes())
            .part(self.previous.as_bytes())
            .part(self.signer.map(|signer| signer.to_string()).unwrap_or_default().as_bytes());
        if self.version == 1 {
            return hasher.finish();
        }
        hasher
            .part(details.content_hash.as_ref().map_or(&[], |hash| hash.as_bytes()))
            .part(details.by.as_deref().unwrap_or_default().as_bytes())
            .part(details.note.as_deref().unwrap_or_default().as_bytes())
            .finish()
    }
}
