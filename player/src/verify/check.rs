//! What a demo can be checked against, and how each check came out.

use std::{fmt, ops::RangeInclusive};

use tickreel_format::{Digest, Evidence, PublicKey, SecretKey};

/// What the caller trusts. Without any check, [`verify`](crate::verify) finds accidents but not a deliberate editor.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Checks {
    pub(super) final_hash: Option<Digest>,
    pub(super) evidence: Option<Evidence>,
    pub(super) key: Option<SecretKey>,
    pub(super) public_keys: Vec<PublicKey>,
    pub(super) claim: Option<Evidence>,
}

impl Checks {
    /// No checks.
    pub fn new() -> Self {
        Self::default()
    }

    /// The demo must be sealed with this final hash.
    pub fn final_hash(self, hash: Digest) -> Self {
        Self { final_hash: Some(hash), ..self }
    }

    /// The demo must hold the stretch that this evidence names.
    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { evidence: Some(evidence), ..self }
    }

    /// The demo must also match this evidence, which came with it, as in an export. Whoever made the demo may have made
    /// the evidence too, so it vouches for nothing: a report lists this check only if it fails.
    ///
    /// It also fails if it names another moment or subject than the trusted [`evidence`](Self::evidence) does.
    pub fn claim(self, evidence: Evidence) -> Self {
        Self { claim: Some(evidence), ..self }
    }

    /// Every chunk must bear this key's tag.
    pub fn key(self, key: SecretKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// The demo must be signed with this key or, if several are given, with one of them.
    pub fn public_key(mut self, key: PublicKey) -> Self {
        self.public_keys.push(key);
        self
    }

    /// Whether the claim and the trusted evidence both name a moment, or both a subject, and those differ.
    pub(super) fn claim_contradicts_evidence(&self) -> bool {
        fn differ<T: PartialEq>(claimed: Option<T>, filed: Option<T>) -> bool {
            claimed.is_some() && filed.is_some() && claimed != filed
        }
        self.claim.as_ref().zip(self.evidence.as_ref()).is_some_and(|(claim, filed)| {
            differ(claim.moment(), filed.moment()) || differ(claim.subject(), filed.subject())
        })
    }

    /// Whether the expected hash, or the evidence, names this final hash.
    pub(super) fn names(&self, hash: Digest) -> bool {
        [self.final_hash, self.evidence.as_ref().and_then(Evidence::final_hash)].contains(&Some(hash))
    }

    pub(super) fn kinds(&self) -> impl Iterator<Item = CheckKind> + use<> {
        let asked = [
            (CheckKind::FinalHash, self.final_hash.is_some()),
            (CheckKind::Evidence, self.evidence.is_some()),
            (CheckKind::Key, self.key.is_some()),
            (CheckKind::PublicKey, !self.public_keys.is_empty()),
        ];
        asked.into_iter().filter_map(|(kind, asked)| asked.then_some(kind))
    }
}

/// Which of the [`Checks`] a [`Check`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckKind {
    /// [`Checks::final_hash`].
    FinalHash,
    /// [`Checks::evidence`].
    Evidence,
    /// [`Checks::key`].
    Key,
    /// [`Checks::public_key`].
    PublicKey,
    /// [`Checks::claim`]. A report has such a check only if it fails.
    Claim,
}

impl CheckKind {
    /// `final_hash`, `evidence`, `key`, `public_key` or `claim`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FinalHash => "final_hash",
            Self::Evidence => "evidence",
            Self::Key => "key",
            Self::PublicKey => "public_key",
            Self::Claim => "claim",
        }
    }
}

impl fmt::Display for CheckKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FinalHash => "hash",
            Self::Evidence => "evidence",
            Self::Key => "secret key",
            Self::PublicKey => "public key",
            Self::Claim => "evidence that came with it",
        })
    }
}

/// Why a check failed, or could not be made. It prints as a plain clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckFailure {
    /// The demo is damaged, so the check cannot be made.
    Damaged,
    /// The demo has no seal, and so no final hash.
    NoSeal,
    /// The demo has a different final hash.
    OtherHash,
    /// The demo was recorded without a key.
    Unsigned,
    /// The demo was recorded with a different key.
    OtherKey,
    /// The key is the one that the header names, but it vouches for no tick that is there.
    NothingVouched,
    /// The evidence belongs to another recording.
    OtherRecording,
    /// The evidence fails its signature, or contradicts the chain that it names.
    EvidenceAltered,
    /// The demo starts later or ends sooner than the evidence.
    ShorterThanEvidence,
    /// The demo has the evidence's ticks, and other content on them.
    OtherContent,
    /// All the evidence's ticks are withheld from this copy.
    EvidenceWithheld,
    /// This copy withholds the moment that the evidence [names](Evidence::is_moment_named).
    MomentWithheld,
    /// The [claim](Checks::claim) names another moment or subject than the trusted evidence.
    OtherClaim,
}

impl CheckFailure {
    /// The failure's name in snake case, such as `other_key`.
    pub const fn name(self) -> &'static str {
        self.texts().0
    }

    const fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::Damaged => ("damaged", "the demo is damaged, so this cannot be confirmed"),
            Self::NoSeal => ("no_seal", "the demo is unfinished, so it has no final hash to compare"),
            Self::OtherHash => ("other_hash", "the demo has a different hash"),
            Self::Unsigned => ("unsigned", "the demo was recorded without a key, so nobody has signed it"),
            Self::OtherKey => ("other_key", "the demo was signed with a different key"),
            Self::NothingVouched => ("nothing_vouched", "the demo names this key, but nothing in it is signed"),
            Self::OtherRecording => ("other_recording", "the evidence is for a different recording"),
            Self::EvidenceAltered => ("evidence_altered", "the evidence is not as this demo's server issued it"),
            Self::ShorterThanEvidence => ("shorter_than_evidence", "the demo lacks part of what the evidence covers"),
            Self::OtherContent => ("other_content", "the demo's content is not what the evidence was issued for"),
            Self::EvidenceWithheld => {
                ("evidence_withheld", "everything that the evidence covers is withheld from this copy")
            }
            Self::OtherClaim => {
                ("other_claim", "the evidence that came with the demo names another moment or player than was filed")
            }
            Self::MomentWithheld => {
                ("moment_withheld", "the moment that the evidence names is withheld from this copy")
            }
        }
    }
}

impl fmt::Display for CheckFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.texts().1)
    }
}

/// How one requested check came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub(super) kind: CheckKind,
    pub(super) outcome: Result<Vec<RangeInclusive<u64>>, CheckFailure>,
}

impl Check {
    /// The kind of check.
    pub fn kind(&self) -> CheckKind {
        self.kind
    }

    /// Why the check failed; `None` if it holds.
    pub fn failure(&self) -> Option<CheckFailure> {
        self.outcome.as_ref().err().copied()
    }

    /// The ticks in this copy that the check vouches for: one range, unless the copy has holes. There is none if it
    /// failed, or if the demo is sealed and empty.
    pub fn vouched_ticks(&self) -> &[RangeInclusive<u64>] {
        self.outcome.as_deref().unwrap_or_default()
    }
}
