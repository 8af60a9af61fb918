//! Verifies the open demo in the background, and puts the result in words that say no more than was checked.

use std::{io, ops::RangeInclusive, sync::Arc};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{
        Check, Checks, Demo, Error, PartSource, Report, SealReason, Source, Timecode, Verdict, printable, verify,
        verify_match,
    },
    prelude::*,
};

use crate::{
    args::{Trusted, ViewerArgs},
    job::{Job, Worker},
    schedule::Show,
    session::Session,
    state::{Sheet, ViewerState},
    text::sentence,
};

/// How many gaps or withheld ranges are spelt out.
const LISTED_MAX: usize = 4;

enum Progress {
    Percent(u64),
    Done(Box<Result<Report, Error>>),
}

/// How good the news is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    /// Not known yet, or sound with nothing to vouch for it.
    #[default]
    Neutral,
    Good,
    Caution,
    Bad,
}

/// The badge, and the lines behind it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Finding {
    pub tone: Tone,
    pub label: String,
    pub details: Vec<(&'static str, String)>,
    pub damaged_tick: Option<u64>,
}

#[derive(Resource)]
pub(crate) struct Integrity {
    trusted: Trusted,
    job: Option<Job<Progress>>,
    /// Whether the demo or what is trusted has changed since the last check began.
    stale: bool,
    /// Whether a check is due but has to wait: the demo is live, or is remote and the user has not asked for one.
    postponed: bool,
    pub finding: Finding,
}

pub(crate) fn plugin(app: &mut App) {
    let trusted = app.world().resource::<ViewerArgs>().trusted.clone();
    app.insert_resource(Integrity { trusted, job: None, stale: false, postponed: false, finding: default() })
        .add_observer(|_: On<DemoOpened>, mut integrity: ResMut<Integrity>| integrity.stale = true)
        .add_systems(Update, follow.in_set(Show::Gather));
}

impl Integrity {
    pub fn change_trust(&mut self, change: impl FnOnce(&mut Trusted)) {
        change(&mut self.trusted);
        self.stale = true;
    }

    pub fn has_checks(&self) -> bool {
        self.trusted.final_hash.is_some() || self.trusted.evidence.is_some() || !self.trusted.public_keys.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        (self.stale && !self.postponed) || self.job.is_some()
    }

    fn checks(&self) -> Checks {
        let Trusted { final_hash, evidence, public_keys } = self.trusted.clone();
        let checks = public_keys.into_iter().fold(Checks::new(), Checks::public_key);
        evidence.into_iter().fold(final_hash.into_iter().fold(checks, Checks::final_hash), Checks::evidence)
    }
}

fn follow(playback: Res<Playback>, session: Res<Session>, state: Res<ViewerState>, mut shown: ResMut<Integrity>) {
    let integrity = shown.bypass_change_detection();
    let Some(demo) = playback.demo() else {
        integrity.job = None;
        return;
    };
    let is_asked = integrity.has_checks() || state.sheet == Some(Sheet::Integrity);
    let reason = match demo.is_live() {
        true => Some(unknown("Live · checked when it ends".into(), "The match is still being recorded.")),
        false => (session.is_remote && !is_asked)
            .then(|| unknown("Not checked · click to check".into(), "That downloads it.")),
    };
    integrity.postponed = integrity.stale && reason.is_some();
    if let Some(reason) = reason.filter(|_| integrity.stale) {
        integrity.job = None;
        if integrity.finding != reason {
            shown.finding = reason;
        }
        return;
    }
    let progress = if std::mem::take(&mut integrity.stale) {
        let (demo, checks) = (demo.clone(), integrity.checks());
        integrity.job = Some(Job::spawn(move |worker| {
            worker.publish(Progress::Done(Box::new(check(&demo, &checks, worker))));
        }));
        Some(Progress::Percent(0))
    } else {
        Job::poll(&mut integrity.job)
    };
    shown.finding = match progress {
        None => return,
        Some(Progress::Percent(percent)) => unknown(format!("Checking… {percent}%"), "Every byte is being hashed."),
        Some(Progress::Done(result)) => match *result {
            Ok(report) => describe(demo, &report),
            Err(error) => unknown("Not checked".into(), &sentence(&error.to_string())),
        },
    };
}

/// Verifies what plays: one file, or the parts that were joined.
fn check(demo: &Demo, checks: &Checks, worker: &Arc<Worker<Progress>>) -> Result<Report, Error> {
    let mut parts = demo.part_sources().to_vec();
    let is_one_file = parts.is_empty();
    parts.extend(is_one_file.then(|| PartSource::new("", demo.clone())));
    // The parts are read in order, so the offset of a read tells how far the check has got.
    let (total, mut after) = (parts.iter().map(|part| part.size().unwrap_or(0)).fold(0, u64::saturating_add), 0_u64);
    for part in &mut parts {
        let (before, worker) = (after, worker.clone());
        after = after.saturating_add(part.size().unwrap_or(0));
        *part = part.clone().watched(move |offset| {
            worker.publish(Progress::Percent(
                (before.saturating_add(offset).saturating_mul(100) / total.max(1)).min(100),
            ));
            if worker.is_cancelled() { Err(io::Error::other("cancelled")) } else { Ok(()) }
        });
    }
    if is_one_file {
        return verify(&parts[0], checks);
    }
    verify_match(&parts, checks)
}

fn unknown(label: String, why: &str) -> Finding {
    Finding { label, details: vec![("Intact", format!("Not known. {why}"))], ..default() }
}

fn describe(demo: &Demo, report: &Report) -> Finding {
    let same = report.header() == Some(demo.header())
        && report.parts() == demo.parts()
        && (report.final_hash(), report.ticks()) == (demo.final_hash(), demo.ticks());
    if !same && report.damage().is_none() {
        return unknown(
            "Changed on disk".into(),
            "The file has changed since it was opened. Drop it here again to check it.",
        );
    }
    let time = |tick: u64| Timecode::new(demo.time_of(tick));
    let damaged_tick = report.damage().and_then(Error::tick);
    let failed: Vec<String> =
        report.checks().iter().filter(|c| c.failure().is_some()).map(|c| c.kind().to_string()).collect();
    let lack = match report.verdict() {
        Verdict::Damaged => Some(damaged_tick.map_or("Damaged".into(), |tick| format!("Damaged at {}", time(tick)))),
        Verdict::Failed => Some(format!("Does not match the {}", listed(&failed, "or"))),
        Verdict::Unfinished => Some("Unfinished".into()),
        Verdict::Incomplete if report.lacks_parts() => Some("Next part missing".into()),
        Verdict::Incomplete if report.gaps().is_empty() => Some("Parts withheld".into()),
        Verdict::Incomplete if report.withheld().is_empty() => Some("Has gaps".into()),
        Verdict::Whole => None,
        _ => Some("Gaps and parts withheld".into()),
    };
    let all_vouched = report.authenticated_ticks() == report.ticks();
    let tone = match report.verdict() {
        Verdict::Damaged | Verdict::Failed => Tone::Bad,
        Verdict::Whole if report.checks().is_empty() => Tone::Neutral,
        Verdict::Whole if demo.parts().len() > 1 && !all_vouched => Tone::Neutral,
        Verdict::Whole => Tone::Good,
        _ => Tone::Caution,
    };
    // Of a match, a hash covers one part where a key covers all: only a check that covers the named ticks is named.
    let covers = |check: &&Check| {
        demo.parts().len() < 2
            || check.vouched_ticks().iter().any(|run| Some(run) == report.authenticated_ticks().as_ref())
    };
    let mut held: Vec<String> = report.checks().iter().filter(covers).map(|check| check.kind().to_string()).collect();
    if held.is_empty() && !report.checks().is_empty() {
        held.push("checks between them".into());
    }
    let vouching = match report.authenticated_ticks() {
        _ if tone == Tone::Bad => String::new(),
        _ if held.is_empty() => " · not authenticated".into(),
        None if !all_vouched => " · not authenticated".into(),
        Some(ticks) if !all_vouched => format!(" · {} matches the {}", span(demo, &ticks), listed(&held, "and")),
        _ => format!(" · matches the {}", listed(&held, "and")),
    };
    let label = format!("{}{vouching}", lack.as_deref().unwrap_or("Whole"));
    Finding { tone, label, details: details(demo, report), damaged_tick }
}

fn details(demo: &Demo, report: &Report) -> Vec<(&'static str, String)> {
    let intact = report
        .damage()
        .map_or("Yes: every byte fits the hash chain.".into(), |damage| format!("No: {}.", damage.cause()));
    let gaps =
        report.gaps().iter().map(|gap| format!("Records are lost at {}: {}.", span(demo, &gap.ticks()), gap.cause()));
    let withheld = report.withheld().iter().map(|part| match part.audience() {
        Some(audience) => format!("The audience \"{audience}\" is withheld at {}.", span(demo, &part.ticks())),
        None => format!("Ticks {} to {} are cut out of this copy.", part.ticks().start(), part.ticks().end()),
    });
    let count = report.gaps().len() + report.withheld().len();
    let more = (count > LISTED_MAX).then(|| format!("And {} more.", count - LISTED_MAX));
    let ending = match report.seal_reason() {
        Some(_) if report.lacks_parts() => "No: the match goes on in a part that is not here.",
        Some(SealReason::SizeCap) if count == 0 => "This file is, but the match goes on in the next part.",
        Some(_) if count == 0 => "Yes: it is sealed, with nothing lost or withheld.",
        Some(_) => "No.",
        None if report.is_unfinished() => {
            "No: it has no seal. Its recorder was killed or is still running, or its end was cut off."
        }
        None => "Not known, because of the damage.",
    };
    let mut lines = vec![("Intact", intact), ("Complete", ending.into())];
    lines.extend(gaps.chain(withheld).take(LISTED_MAX).chain(more).map(|line| ("", line)));
    if let ([first, .., last], None) = (report.parts(), report.damage()) {
        lines.push((
            "Parts",
            format!(
                "{} to {}, each starting where the one before it ends. The final hash is the last one's.",
                first.number(),
                last.number()
            ),
        ));
    }
    lines.extend(demo.strays().first().map(|stray| ("Not checked", format!("{}.", printable(&stray.to_string())))));
    if report.checks().is_empty() {
        let nothing = "By nothing, so a deliberate edit would not show. Drop evidence or a public key on the window.";
        lines.push(("Vouched for", nothing.into()));
    }
    lines.extend(
        report
            .checks()
            .iter()
            .enumerate()
            .map(|(nth, check)| (if nth == 0 { "Vouched for" } else { "" }, vouches(demo, check))),
    );
    lines
}

fn vouches(demo: &Demo, check: &Check) -> String {
    match (check.failure(), check.vouched_ticks()) {
        (Some(failure), _) => format!("Not by the {}: {failure}.", check.kind()),
        (None, [ticks]) if Some(ticks) != demo.ticks().as_ref() => {
            format!("By the {}: only {}.", check.kind(), span(demo, ticks))
        }
        (None, []) if demo.parts().len() > 1 => format!("By the {}: only a share of one tick.", check.kind()),
        (None, [_]) if demo.parts().len() > 1 => format!("By the {}: all that these parts hold.", check.kind()),
        (None, [] | [_]) => format!("By the {}: all that this file holds.", check.kind()),
        (None, several) => format!("By the {}: only {} separate stretches.", check.kind(), several.len()),
    }
}

/// `hash, evidence and public key`
fn listed(names: &[String], conjunction: &str) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => names.concat(),
    }
}

/// `0:20–0:41`
fn span(demo: &Demo, ticks: &RangeInclusive<u64>) -> String {
    match [ticks.start(), ticks.end()].map(|tick| Timecode::new(demo.time_of(*tick)).to_string()) {
        [first, last] if first == last => first,
        [first, last] => format!("{first}–{last}"),
    }
}

#[cfg(test)]
mod tests {
    use bevy_tickreel::player::SecretKey;
    use tickreel_suite::{game::Match, parts::Parts};

    use super::*;

    fn badge(bytes: &[u8], checks: &Checks) -> (Tone, String) {
        let demo = Demo::from_source(bytes.to_vec()).unwrap();
        let finding = describe(&demo, &verify(&demo, checks).unwrap());
        (finding.tone, finding.label)
    }

    #[test]
    fn the_badge_says_no_more_than_was_checked() {
        let key = SecretKey::generate().unwrap();
        let played = Match::record(|builder| builder.key(key.clone()), |game| game.play(200));
        let (whole, none, signed) = (&played.bytes, Checks::new(), Checks::new().public_key(key.public_key()));
        let other = Checks::new().public_key(SecretKey::generate().unwrap().public_key());
        let mut damaged = whole.clone();
        damaged[whole.len() / 2] ^= 1;

        assert_eq!(badge(whole, &none), (Tone::Neutral, "Whole · not authenticated".into()));
        let both = signed.clone().evidence(played.evidence.clone());
        assert_eq!(badge(whole, &both), (Tone::Good, "Whole · matches the evidence and public key".into()));
        assert_eq!(badge(whole, &other), (Tone::Bad, "Does not match the public key".into()));
        let crashed = badge(&whole[..whole.len() - 1], &signed);
        assert!(crashed.0 == Tone::Caution && crashed.1.starts_with("Unfinished · 0:00–0:1"), "{crashed:?}");
        let damaged = badge(&damaged, &signed);
        assert!(
            damaged.0 == Tone::Bad && damaged.1.starts_with("Damaged at 0:") && !damaged.1.contains("match"),
            "{damaged:?}"
        );
    }

    #[test]
    fn the_badge_of_a_match_says_which_ticks_a_hash_covers_and_that_a_part_is_missing() {
        let key = SecretKey::generate().unwrap();
        let played = Parts::record(|builder| builder.key(key.clone()), |game| game.play(3000));
        let badge = |parts: &[PartSource], checks: &Checks| {
            let demo = Demo::from_parts(parts.to_vec()).unwrap();
            let finding = describe(&demo, &verify_match(demo.part_sources(), checks).unwrap());
            (finding.tone, finding.label)
        };
        let (all, hash) = (played.sources(), Checks::new().final_hash(played.hash(0)));
        let (tone, label) = badge(&all, &hash);
        assert!(tone == Tone::Neutral && label.starts_with("Whole · 0:00–"), "{label}");
        let both = hash.public_key(key.public_key());
        assert_eq!(badge(&all, &both), (Tone::Good, "Whole · matches the public key".into()));
        assert_eq!(badge(&all[..2], &Checks::new()), (Tone::Caution, "Next part missing · not authenticated".into()));
    }

    #[test]
    fn a_report_on_other_bytes_than_those_that_play_vouches_for_nothing() {
        let (playing, on_disk) = (Match::plain(20), Match::plain(20));
        let report = verify(&on_disk.bytes, &Checks::new().evidence(on_disk.evidence)).unwrap();
        assert_eq!(describe(&playing.demo(), &report).label, "Changed on disk");
    }
}
