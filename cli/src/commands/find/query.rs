//! The conditions of `find`.

use std::fmt::Display;

use tickreel_player::{CheckFailure, Checks, Demo, Digest, Error, Evidence, Mark, RecordingId, verify_match};

use super::Args;
use crate::{
    console,
    failure::Failure,
    range::calendar::{Period, Zone},
    roster::{self, Player},
    small_file,
};

pub struct Query<'a> {
    args: &'a Args,
    pub hash: Option<Digest>,
    evidence: Option<(RecordingId, Checks)>,
    day: Option<Period>,
}

impl<'a> Query<'a> {
    pub fn new(args: &'a Args, zone: &Zone) -> Result<Self, Failure> {
        // An unset shell variable must not pass for a search that matches everyone.
        if args.player.as_deref() == Some("") {
            return Err(Failure::usage("--player is empty"));
        }
        let hash = args.hash.as_deref().map(str::parse).transpose();
        let hash = hash.map_err(|error| Failure::usage(format_args!("--hash: {error}")))?;
        let day = args.date.map(|day| day.period(zone).ok_or_else(|| Failure::usage("--date is beyond the calendar")));
        let mut evidence = None;
        if let Some(path) = &args.evidence {
            let filed = small_file::read("--evidence", path, Evidence::parse)?;
            // Said here, since no demo gets as far as saying so if it is the recording id that was altered.
            if filed.signer().is_some_and(|signer| !filed.is_signed_by(&signer)) {
                console::warn(format_args!(
                    "{}: the evidence has been altered: it fails its signature",
                    path.display()
                ));
            }
            evidence = Some((filed.recording_id(), Checks::new().evidence(filed)));
        }
        Ok(Self { args, hash, evidence, day: day.transpose()? })
    }

    /// That of the evidence.
    pub fn recording(&self) -> Option<RecordingId> {
        self.evidence.as_ref().map(|(recording, _)| *recording)
    }

    /// The demo's maps, if it matches. The first damage that this comes across is left in `damage`.
    pub fn try_on(&self, demo: &Demo, damage: &mut Option<Error>, warn: impl Fn(&dyn Display)) -> Option<Vec<String>> {
        if !self.fits_index(demo) {
            return None;
        }
        let is_wanted = |mark: &Mark| mark.subject() == self.args.subject.as_deref();
        // The index has the public marks even of a damaged segment.
        let mut has_subject = self.args.subject.is_none() || demo.marks().any(is_wanted);
        let survey = roster::survey(demo, |mark| has_subject |= is_wanted(mark));
        *damage = damage.take().or(survey.damage);
        let fits = has_subject && self.fits_players(&survey.players) && self.fits_maps(&survey.maps);
        (fits && self.holds_evidence(demo, damage, warn)).then_some(survey.maps)
    }

    /// The conditions that need no more reading.
    fn fits_index(&self, demo: &Demo) -> bool {
        self.hash.is_none_or(|hash| demo.parts().iter().any(|part| part.final_hash() == Some(hash)))
            && self.evidence.as_ref().is_none_or(|(recording, _)| *recording == demo.header().recording_id())
            && self.day.is_none_or(|day| day.touches(Period::of(demo)))
    }

    fn fits_players(&self, players: &[Player]) -> bool {
        self.args.player.as_ref().is_none_or(|wanted| {
            let part = fold(wanted);
            players.iter().any(|player| player.id == *wanted || fold(&player.name).contains(&part))
        })
    }

    fn fits_maps(&self, maps: &[String]) -> bool {
        self.args.map.as_deref().map(fold).is_none_or(|wanted| maps.iter().any(|map| fold(map) == wanted))
    }

    fn holds_evidence(&self, demo: &Demo, damage: &mut Option<Error>, warn: impl Fn(&dyn Display)) -> bool {
        let Some((_, checks)) = &self.evidence else { return true };
        let Ok(report) = verify_match(demo.part_sources(), checks).inspect_err(|error| warn(error)) else {
            return false;
        };
        *damage = damage.take().or_else(|| report.damage().cloned());
        match report.checks().iter().find_map(|check| check.failure()) {
            None => return true,
            // Other clips, parts and cuts of the same match are no cause for alarm.
            Some(CheckFailure::ShorterThanEvidence | CheckFailure::EvidenceWithheld) => {}
            Some(failure) => warn(&format_args!("it is of the evidence's recording, but {failure}")),
        }
        false
    }
}

/// Letter by letter and by way of upper case, so that both Greek sigmas match, and `ß` matches `SS`.
fn fold(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}
