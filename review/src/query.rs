//! Decides whether a demo is one that the user is looking for.

use std::{
    collections::BTreeSet,
    fmt::Display,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tickreel_player::{
    CheckFailure, Checks, Demo, Digest, Error, Evidence, Mark, Part, RecordingId, SealReason, StrayFile, Withheld,
    verify_match,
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

/// What a [`Query`] learns by reading a demo to its end. A cache keeps it, so that the demo is read only once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Surveyed {
    /// The players and maps.
    pub survey: Survey,
    /// The subjects of the marks of every audience.
    pub subjects: BTreeSet<String>,
}

impl Surveyed {
    /// Adds what was found in the next part of the match.
    pub fn append(&mut self, next: Self) {
        self.survey.append(&next.survey);
        self.subjects.extend(next.subjects);
    }
}

impl Query {
    /// Tests the demo that starts at `path`. `warn` is told of damage and other trouble, whether it matches or not.
    ///
    /// With `surveyed`, which must come from a reading that met no damage, the demo's records are not read again.
    pub fn try_on(
        &self,
        path: &Path,
        demo: &Demo,
        surveyed: Option<Surveyed>,
        warn: impl Fn(&dyn Display),
    ) -> Option<Found> {
        let mut damage = demo.damage().cloned();
        let summary = self.summary_if_matching(demo, surveyed, &mut damage, &warn);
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

    /// Whether a demo of this recording has to be opened, because it is to be checked against evidence.
    pub fn must_open(&self, recording: RecordingId) -> bool {
        self.evidence.as_ref().is_some_and(|evidence| evidence.recording_id() == recording)
    }

    /// Tests a demo by what a cache knows of it. The demo must be one file, with nothing damaged or withheld, that
    /// [need not be opened](Self::must_open).
    pub fn try_on_summary(&self, path: &Path, summary: Summary, ran: Period, surveyed: &Surveyed) -> Option<Found> {
        let is_match = self.evidence.is_none()
            && self.final_hash.is_none_or(|hash| summary.final_hash == Some(hash))
            && self.period.is_none_or(|period| period.touches(ran))
            && self.fits_subjects(&surveyed.subjects)
            && self.fits_summary(&summary);
        is_match.then(|| Found {
            path: path.into(),
            summary: Summary { players: Vec::new(), ..summary },
            withheld: Vec::new(),
            parts: Vec::new(),
            strays: Vec::new(),
            is_damaged: false,
        })
    }

    /// Tests the cheapest conditions first. The first damage that it comes across is left in `damage`.
    fn summary_if_matching(
        &self,
        demo: &Demo,
        surveyed: Option<Surveyed>,
        damage: &mut Option<Error>,
        warn: impl Fn(&dyn Display),
    ) -> Option<Summary> {
        if !self.fits_index(demo) {
            return None;
        }
        let Surveyed { survey, subjects } = surveyed.unwrap_or_else(|| self.survey(demo, damage));
        let summary = Summary::new(demo, &survey);
        let is_match =
            self.fits_subjects(&subjects) && self.fits_summary(&summary) && self.fits_evidence(demo, damage, warn);
        is_match.then_some(summary)
    }

    /// Reads all of a demo. Of its marks' subjects, only the wanted one is kept.
    fn survey(&self, demo: &Demo, damage: &mut Option<Error>) -> Surveyed {
        let Surveyed { mut survey, mut subjects } = Surveyed::default();
        let mut see_mark = |mark: &Mark| {
            if mark.subject() == self.subject.as_deref() {
                subjects.extend(self.subject.clone());
            }
        };
        // The index has the public marks, even those of a damaged segment. The others are only in the chunks.
        demo.marks().for_each(&mut see_mark);
        let error = survey.read(demo, 0..=u64::MAX, see_mark);
        *damage = damage.take().or(error);
        Surveyed { survey, subjects }
    }

    fn fits_subjects(&self, subjects: &BTreeSet<String>) -> bool {
        self.subject.as_ref().is_none_or(|wanted| subjects.contains(wanted))
    }

    /// The conditions that need only the header and the index.
    fn fits_index(&self, demo: &Demo) -> bool {
        self.final_hash.is_none_or(|hash| demo.parts().iter().any(|part| part.final_hash() == Some(hash)))
            && (self.evidence.is_none() || self.must_open(demo.header().recording_id()))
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
