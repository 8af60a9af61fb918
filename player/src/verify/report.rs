//! What verifying found.

use std::ops::RangeInclusive;

use tickreel_format::{Digest, Evidence, Gap, Header, SealReason};

use crate::{Check, CheckFailure, Checks, Error, LaterPart, Part, StrayFile, Withheld};

/// A [`Report`] in one word: the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Some bytes are not as the recorder wrote them.
    Damaged,
    /// A requested check fails or cannot be made.
    Failed,
    /// The demo has no seal: its recorder was killed or is still running, or its end was cut off.
    Unfinished,
    /// The demo has gaps, this copy withholds something, or the match lacks one of its parts.
    Incomplete,
    /// The demo is intact, sealed and complete, and every requested check holds.
    Whole,
}

impl Verdict {
    /// `damaged`, `failed`, `unfinished`, `incomplete` or `whole`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Damaged => "damaged",
            Self::Failed => "failed",
            Self::Unfinished => "unfinished",
            Self::Incomplete => "incomplete",
            Self::Whole => "whole",
        }
    }
}

/// What [`verify`](crate::verify) found. It keeps three things apart: is the demo intact, is it complete, and what
/// vouches for it.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) header: Option<Header>,
    pub(super) ticks: Option<RangeInclusive<u64>>,
    pub(super) starts_late: bool,
    pub(super) later_part: Option<LaterPart>,
    pub(super) evidence: Option<Evidence>,
    pub(super) shows_moment: bool,
    pub(super) seal: Option<(Digest, SealReason)>,
    pub(super) damage: Option<Error>,
    pub(super) gaps: Vec<Gap>,
    pub(super) withheld: Vec<Withheld>,
    pub(super) checks: Vec<Check>,
    pub(super) claim: Option<Box<Evidence>>,
    pub(super) parts: Vec<Part>,
    pub(super) strays: Vec<StrayFile>,
    pub(super) missing_parts: Vec<RangeInclusive<u32>>,
    pub(super) lacks_parts: bool,
}

impl Report {
    pub(super) fn without_header(damage: Option<Error>, checks: &Checks) -> Self {
        let failure = if damage.is_some() { CheckFailure::Damaged } else { CheckFailure::NothingVouched };
        Self {
            header: None,
            ticks: None,
            starts_late: false,
            later_part: None,
            evidence: checks.evidence.clone(),
            shows_moment: false,
            seal: None,
            damage,
            gaps: Vec::new(),
            withheld: Vec::new(),
            checks: checks.kinds().map(|kind| Check { kind, outcome: Err(failure) }).collect(),
            claim: checks.claim.clone().map(Box::new),
            parts: Vec::new(),
            strays: Vec::new(),
            missing_parts: Vec::new(),
            lacks_parts: false,
        }
    }

    /// The whole report in one word.
    pub fn verdict(&self) -> Verdict {
        if self.damage.is_some() {
            Verdict::Damaged
        } else if self.checks.iter().any(|check| check.failure().is_some()) {
            Verdict::Failed
        } else if self.is_unfinished() {
            Verdict::Unfinished
        } else if !self.gaps.is_empty() || !self.withheld.is_empty() || self.lacks_parts {
            Verdict::Incomplete
        } else {
            Verdict::Whole
        }
    }

    /// The header, unless the file ends or is damaged inside it.
    pub fn header(&self) -> Option<&Header> {
        self.header.as_ref()
    }

    /// The ticks that could be read.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.ticks.clone()
    }

    /// Whether the recording began before this file does: the file is a clip or a later part or, if it has no seal, may
    /// have lost its front.
    pub fn starts_late(&self) -> bool {
        self.starts_late
    }

    /// Which part of its match the demo starts with, if it says that this is not the first.
    ///
    /// It is `None` for a match's first part and for a clip. It is also `None` where the demo does not say: in a copy
    /// that withholds its first segment, and in a demo from before recorders marked their parts.
    pub fn later_part(&self) -> Option<LaterPart> {
        self.later_part
    }

    /// The evidence that the demo was checked against.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.evidence.as_ref()
    }

    /// Whether the evidence holds, names a [moment](Evidence::moment) within its ticks, and this copy shows that moment.
    /// Some audiences may still be [withheld](Self::withheld) there.
    pub fn shows_moment(&self) -> bool {
        self.shows_moment
    }

    /// The final hash, if there is a seal and the chunks lead to it. For a match it is the last part's.
    pub fn final_hash(&self) -> Option<Digest> {
        self.seal.map(|(hash, _)| hash)
    }

    /// Why the recorder ended the demo, if there is a seal and the chunks lead to it.
    pub fn seal_reason(&self) -> Option<SealReason> {
        self.seal.map(|(_, reason)| reason)
    }

    /// The first damage; `None` if the demo is intact.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    /// Whether the demo is intact and has no seal.
    pub fn is_unfinished(&self) -> bool {
        self.seal.is_none() && self.damage.is_none()
    }

    /// Where records were lost.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// What this copy leaves out.
    pub fn withheld(&self) -> &[Withheld] {
        &self.withheld
    }

    /// The parts that [`verify_match`](crate::verify_match) checked, in order.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The files that [`verify_match`](crate::verify_match) was given and did not take as parts.
    pub fn strays(&self) -> &[StrayFile] {
        &self.strays
    }

    /// Whether the match lacks something between two parts, the seal of one before the last, or the part that the
    /// last one's seal announces; or lacks earlier parts although its first file's name does not say so.
    pub fn lacks_parts(&self) -> bool {
        self.lacks_parts
    }

    /// The numbers of the parts that the match lacks, as far as file names tell. Parts before the first that was given
    /// count only if that one is named as an earlier part than it is. After the last only the next can be known.
    pub fn missing_parts(&self) -> &[RangeInclusive<u32>] {
        &self.missing_parts
    }

    /// The requested checks.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// The evidence that [came with the demo](Checks::claim). Show its moment and subject only as a claim.
    pub fn claim(&self) -> Option<&Evidence> {
        self.claim.as_deref()
    }

    /// The longest unbroken run of ticks that one of the checks vouches for.
    pub fn authenticated_ticks(&self) -> Option<RangeInclusive<u64>> {
        let mut all: Vec<_> = self.checks.iter().flat_map(Check::vouched_ticks).cloned().collect();
        all.sort_by_key(|ticks| *ticks.start());
        all.dedup_by(|next, run| {
            let joins = *next.start() <= run.end().saturating_add(1);
            if joins {
                *run = *run.start()..=*run.end().max(next.end());
            }
            joins
        });
        all.into_iter().max_by_key(|ticks| ticks.end() - ticks.start())
    }
}
