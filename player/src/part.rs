//! The parts of a match, and the rule by which one follows another.

mod source;

use std::{
    fmt,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

pub use source::PartSource;
use tickreel_format::{
    Digest, SealReason,
    raw::{index::Segment, part_mark::PartMark, seal::Seal},
};

use crate::{Error, absent};

pub(crate) const OTHER_RECORDING: &str = "it belongs to another recording";
pub(crate) const AFTER_THE_END: &str = "the match ends before it";
pub(crate) const NO_PART: &str = "it is a clip or an empty demo, and not a part";
pub(crate) const OUT_OF_ORDER: &str = "its ticks do not come after those of the part before it";

/// One file of a match, as opening or verifying found it. Two parts are equal only if they hold the same stretch of
/// chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    number: u32,
    path: PathBuf,
    ticks: Option<RangeInclusive<u64>>,
    end_link: Option<Digest>,
    seal: Option<(Digest, SealReason)>,
    damage: Option<Error>,
    pub(crate) after_break: bool,
}

impl Part {
    pub(crate) fn new(source: &PartSource, segments: &[Segment], seal: Option<&Seal>, damage: Option<Error>) -> Self {
        Self {
            number: source.number(),
            path: source.path().into(),
            ticks: absent::present_ticks(segments),
            end_link: segments.last().map(|last| last.end_link),
            seal: seal.map(|seal| (seal.final_hash, seal.reason)),
            damage: damage.map(|damage| damage.in_file(source.path())),
            after_break: false,
        }
    }

    /// The part's number; a match starts with 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The part's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The part's first to last tick. Two neighbouring parts share a tick if the first ends in the middle of it.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.ticks.clone()
    }

    /// The final hash in the part's own seal; `None` without a seal.
    pub fn final_hash(&self) -> Option<Digest> {
        self.seal.map(|(hash, _)| hash)
    }

    /// Why the recorder ended the part; `None` without a seal.
    pub fn seal_reason(&self) -> Option<SealReason> {
        self.seal.map(|(_, reason)| reason)
    }

    /// The first damage that was found in the part.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    /// Whether something is missing between this part and the one listed before it. Only a report lists such a part.
    pub fn is_after_break(&self) -> bool {
        self.after_break
    }

    /// Whether the part's seal says that no part follows.
    pub(crate) fn ends_match(&self) -> bool {
        self.seal_reason().is_some_and(|reason| reason != SealReason::SizeCap)
    }
}

/// What a demo that starts after the first part of its match says of that. The recorder has put it on the hash chain,
/// so it holds whatever the files are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaterPart(PartMark);

impl LaterPart {
    /// What the segments of a demo with this `seal` say of its start. A clip is no part, wherever it starts.
    pub(crate) fn of(segments: &[Segment], seal: Option<SealReason>) -> Option<Self> {
        PartMark::of_start(segments).filter(|part| part.number > 1 && seal != Some(SealReason::Clip)).map(Self)
    }

    /// The number that the recorder gave the part that the demo starts with: 2 or more.
    pub fn number(&self) -> u32 {
        self.0.number
    }

    /// The first tick of the match, in its first part.
    pub fn match_first_tick(&self) -> u64 {
        self.0.match_first_tick
    }
}

/// Whether a file with this seal can be a later part. A clip or an empty demo cannot, or one could be renamed to
/// hide that a match's end is gone.
pub(crate) fn can_follow(seal: Option<&Seal>, segments: &[Segment]) -> bool {
    seal.is_none_or(|seal| seal.reason != SealReason::Clip && !segments.is_empty())
}

/// A file that is named like a part of a match, and was not taken as one. It prints as a sentence that names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StrayFile {
    path: PathBuf,
    cause: String,
}

impl StrayFile {
    pub(crate) fn new(source: &PartSource, cause: impl ToString) -> Self {
        Self { path: source.path().into(), cause: cause.to_string() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why the file was left out, as a clause.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for StrayFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is left out: {}", name_of(&self.path), self.cause)
    }
}

/// A file's name for a message, without the folder, which all parts share.
pub(crate) fn name_of(path: &Path) -> impl fmt::Display {
    path.file_name().unwrap_or(path.as_os_str()).display()
}
