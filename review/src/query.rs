//! Decides whether a demo is one that the user is looking for.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use tickreel_player::{
    CheckFailure, Checks, Demo, Digest, Error, Evidence, Mark, Part, SealReason, StrayFile, Withheld, verify_match,
};

use crate::{
    Ending, Summary, Survey,
    clock::Period,
    words::{self, fold_case},
};

/// Conditions that must all hold. With none, every demo matches.
#[derive(Debug, Default)]
pub struct Query {
    /// A part is sealed with this final hash.
    pub final_hash: Option<Digest>,
    /// The demo holds what this evidence names.
    pub evidence: Option<Evidence>,
    /// A player has this id, or has this in their name in any letter case.
    pub player: Option<String>,
    /// The demo is played on this map at some point, in any letter case.
    pub map: Option<String>,
    /// A mark of any audience has this subject.
    pub subject: Option<String>,
    /// The demo ran at some time in this period.
    pub period: Option<Period>,
}

/// A demo that matches a [`Query`]. It holds no file open, since a search may find thousands.
#[derive(Debug)]
pub struct Found {
    /// The demo's first file.
    pub path: PathBuf,
    /// The demo's summary, without its players, which would take much memory in a long list.
    pub summary: Summary,
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) parts: Vec<Part>,
    pub(crate) strays: Vec<StrayFile>,
    is_damaged: bool,
}

impl Query {
    /// Tests the demo that starts at `path`. `warn` is told of damage and other trouble, whether it matches or not.
    pub fn try_on(&self, path: &Path, demo: &Demo, warn: impl Fn(&dyn Display)) -> Option<Found> {
        let mut damage = demo.damage().cloned();
        let summary = self.summary_if_matching(demo, &mut damage, &warn);
        if let (Some(_), Some(stray)) = (&summary, demo.strays().first()) {
            warn(stray);
        }
        if let Some(damage) = &damage {
            warn(damage);
        }
        summary.map(|summary| Found {
            path: path.into(),
            summary: Summary { players: Vec::new(), ..summary },
            withheld: demo.withheld(),
            parts: demo.parts().into(),
            strays: demo.strays().into(),
            is_damaged: damage.is_some(),
        })
    }

    /// Tests the cheapest conditions first. The first damage that it comes across is left in `damage`.
    fn summary_if_matching(
        &self,
        demo: &Demo,
        damage: &mut Option<Error>,
        warn: impl Fn(&dyn Display),
    ) -> Option<Summary> {
        if !self.fits_index(demo) {
            return None;
        }
        let is_wanted = |mark: &Mark| mark.subject() == self.subject.as_deref();
        // The index has the public marks, even those of a damaged segment. The others are only in the chunks.
        let mut has_subject = self.subject.is_none() || demo.marks().any(is_wanted);
        let mut survey = Survey::default();
        let error = survey.read(demo, 0..=u64::MAX, |mark| has_subject |= is_wanted(mark));
        *damage = damage.take().or(error);
        let summary = Summary::new(demo, &survey);
        (has_subject && self.fits_summary(&summary) && self.fits_evidence(demo, damage, warn)).then_some(summary)
    }

    /// The conditions that need only the header and the index.
    fn fits_index(&self, demo: &Demo) -> bool {
        self.final_hash.is_none_or(|hash| demo.parts().iter().any(|part| part.final_hash() == Some(hash)))
            && self.evidence.as_ref().is_none_or(|evidence| evidence.recording_id() == demo.header().recording_id())
            && self.period.is_none_or(|period| period.touches(Period::of(demo)))
    }

    fn fits_summary(&self, summary: &Summary) -> bool {
        let has_player = |wanted: &str| {
            let folded = fold_case(wanted);
            summary.players.iter().any(|player| player.id() == wanted || fold_case(player.name()).contains(&folded))
        };
        let has_map = |wanted: &str| summary.maps.iter().any(|map| fold_case(map) == fold_case(wanted));
        self.player.as_deref().is_none_or(has_player) && self.map.as_deref().is_none_or(has_map)
    }

    fn fits_evidence(&self, demo: &Demo, damage: &mut Option<Error>, warn: impl Fn(&dyn Display)) -> bool {
        let Some(evidence) = &self.evidence else { return true };
        let checks = Checks::new().evidence(evidence.clone());
        let Ok(report) = verify_match(demo.part_sources(), &checks).inspect_err(|error| warn(error)) else {
            return false;
        };
        *damage = damage.take().or_else(|| report.damage().cloned());
        match report.checks().iter().find_map(|check| check.failure()) {
            None => return true,
            // Other clips, parts and cuts of the same match are no cause for alarm.
            Some(CheckFailure::ShorterThanEvidence | CheckFailure::EvidenceWithheld | CheckFailure::MomentWithheld) => {
            }
            Some(failure) => warn(&format_args!("it is of the evidence's recording, but {failure}")),
        }
        false
    }
}

impl Found {
    /// The demo's state for a list: `sealed, redacted, 3 parts`.
    pub fn state(&self) -> String {
        let ending = self.summary.ending;
        let parts = words::count(self.parts.len() as u64, "part");
        let states = [
            ("sealed", matches!(ending, Ending::Sealed(reason) if reason != SealReason::Clip)),
            ("clip", ending == Ending::Sealed(SealReason::Clip)),
            ("unfinished", ending == Ending::Unfinished),
            ("cut", self.withheld.iter().any(|withheld| withheld.audience().is_none())),
            ("redacted", self.withheld.iter().any(|withheld| withheld.audience().is_some())),
            ("damaged", self.is_damaged),
            (&parts, self.parts.len() > 1),
        ];
        let states: Vec<_> = states.into_iter().filter(|(_, applies)| *applies).map(|(state, _)| state).collect();
        states.join(", ")
    }
}
