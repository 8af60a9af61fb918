//! Verifies the open demo in the background, and keeps what the badge is to show.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{Demo, Error, Report, Verification},
    prelude::*,
};
use tickreel_review::{Assessment, Tone, Trust};

use crate::{
    args::ViewerArgs,
    job::{Job, Worker},
    renamed_parts,
    schedule::Show,
    session::Session,
    state::{Sheet, ViewerState},
    text::{IN_PAGE, sentence},
};

enum Progress {
    Percent(u64),
    /// The result, and a hint if a download has renamed parts of the match.
    Done(Box<Result<Report, Error>>, Option<String>),
}

/// The badge, and the lines behind it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Finding {
    pub tone: Tone,
    /// The first half of the label, which is all that a narrow window shows.
    pub state: String,
    /// The second half of the label, if it has one.
    pub remark: Option<String>,
    pub details: Vec<(&'static str, String)>,
    pub damaged_tick: Option<u64>,
}

impl Finding {
    pub fn label(&self) -> String {
        self.remark.as_ref().map_or_else(|| self.state.clone(), |remark| format!("{} · {remark}", self.state))
    }
}

#[derive(Resource)]
pub(crate) struct Integrity {
    trusted: Trust,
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
    pub fn change_trust(&mut self, change: impl FnOnce(&mut Trust)) {
        change(&mut self.trusted);
        self.stale = true;
    }

    /// The evidence that the user has given.
    #[cfg(not(target_family = "wasm"))]
    pub fn evidence(&self) -> Option<&bevy_tickreel::player::Evidence> {
        self.trusted.evidence.as_ref()
    }

    pub fn has_checks(&self) -> bool {
        !self.trusted.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        (self.stale && !self.postponed) || self.job.is_some()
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
        true => Some(unknown("Live", Some("checked when it ends"), "The match is still being recorded.")),
        false => (session.is_remote && !is_asked)
            .then(|| unknown("Not checked", Some("click to check"), "That downloads it.")),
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
        let checks = integrity.trusted.checks_with_claim(session.claim.as_ref());
        let verification = match demo.part_sources() {
            [] => Verification::of_file(demo.clone(), &checks),
            parts => Verification::of_match(parts.to_vec(), &checks),
        };
        let file: Option<PathBuf> = session.path.clone().filter(|_| !session.is_remote && !session.one_file);
        integrity.job = Some(Job::spawn(async move |worker| run(verification, file.as_deref(), worker).await));
        Some(Progress::Percent(0))
    } else {
        Job::poll(&mut integrity.job)
    };
    shown.finding = match progress {
        None => return,
        Some(Progress::Percent(percent)) => {
            unknown(&format!("Checking… {percent}%"), None, "Every byte is being hashed.")
        }
        Some(Progress::Done(result, renamed)) => match *result {
            Ok(report) => {
                let mut finding = describe(demo, &report, &integrity.trusted);
                finding.details.extend(renamed.map(|hint| ("Renamed", sentence(&hint))));
                finding
            }
            Err(error) => unknown("Not checked", None, &sentence(&error.to_string())),
        },
    };
}

/// Verifies the demo. `file` is where it was opened, if its other parts should lie beside it.
async fn run(mut verification: Verification, file: Option<&Path>, worker: &Worker<Progress>) {
    while let Some(step) = worker.step(|| verification.step()).await {
        if let Some(result) = step.transpose() {
            let renamed = match (file, &result) {
                (Some(file), Ok(report)) if !IN_PAGE => renamed_parts::hint(file, report),
                _ => None,
            };
            return worker.publish(Progress::Done(Box::new(result), renamed));
        }
        let progress = verification.progress();
        worker.publish(Progress::Percent(progress.done_bytes().saturating_mul(100) / progress.total_bytes().max(1)));
    }
}

/// The badge for a demo that has no verdict.
fn unknown(state: &str, remark: Option<&str>, why: &str) -> Finding {
    let details = vec![("Intact", format!("Not known. {why}"))];
    Finding { state: state.into(), remark: remark.map(String::from), details, ..default() }
}

fn describe(demo: &Demo, report: &Report, trust: &Trust) -> Finding {
    let same = report.header() == Some(demo.header())
        && report.parts() == demo.parts()
        && (report.final_hash(), report.ticks()) == (demo.final_hash(), demo.ticks());
    if !same && report.damage().is_none() {
        if IN_PAGE {
            return unknown("Changed", None, "The demo has changed since it was opened. Open it again to check it.");
        }
        return unknown(
            "Changed on disk",
            None,
            "The file has changed since it was opened. Drop it here again to check it.",
        );
    }
    let Assessment { tone, state, vouching, findings, .. } = Assessment::new(report, trust);
    let mut details = Vec::new();
    for finding in findings {
        for (nth, line) in finding.lines.iter().enumerate() {
            details.push((if nth == 0 { finding.label } else { "" }, sentence(line)));
        }
    }
    // The report covers only the parts that play, so it does not know of the files that opening left out.
    details.extend(demo.strays().first().map(|stray| ("Not checked", format!("{stray}."))));
    if IN_PAGE && (report.lacks_parts() || report.starts_late()) {
        details.push(("Other parts", "To join a match's files, drop them all at once.".into()));
    }
    if trust.is_empty() {
        let how = match IN_PAGE {
            true => "Drop evidence or a public key on the page, or paste either or the final hash.",
            false => "Drop evidence or a public key on the window.",
        };
        details.push(("To check it", how.into()));
    }
    Finding { tone, state, remark: vouching, details, damaged_tick: report.damage().and_then(Error::tick) }
}

#[cfg(test)]
mod tests {
    use bevy_tickreel::player::{PartSource, SecretKey, verify, verify_match};
    use tickreel_suite::{awkward::awkward_demos, game::Match, parts::Parts};

    use super::*;

    fn badge(bytes: &[u8], trust: &Trust) -> (Tone, String) {
        let demo = Demo::from_source(bytes.to_vec()).unwrap();
        let finding = describe(&demo, &verify(&demo, &trust.checks()).unwrap(), trust);
        (finding.tone, finding.label())
    }

    fn trusting(key: &SecretKey) -> Trust {
        Trust { public_keys: vec![(key.public_key(), "key.pub".into())], ..default() }
    }

    #[test]
    fn the_badge_has_the_colour_that_the_command_and_its_page_give() {
        for awkward in awkward_demos() {
            let demo = Demo::from_parts(awkward.sources()).unwrap();
            let trust = Trust { evidence: awkward.evidence, ..default() };
            let colour =
                match describe(&demo, &verify_match(demo.part_sources(), &trust.checks()).unwrap(), &trust).tone {
                    Tone::Neutral => "grey",
                    Tone::Good => "green",
                    Tone::Caution => "amber",
                    Tone::Bad => "red",
                };
            assert_eq!(colour, awkward.colour, "{}", awkward.about);
        }
    }

    #[test]
    fn the_badge_says_no_more_than_was_checked() {
        let key = SecretKey::generate().unwrap();
        let played = Match::record(|builder| builder.key(key.clone()), |game| game.play(200));
        let (whole, none, signed) = (&played.bytes, Trust::default(), trusting(&key));
        let other = trusting(&SecretKey::generate().unwrap());
        let mut damaged = whole.clone();
        damaged[whole.len() / 2] ^= 1;

        assert_eq!(badge(whole, &none), (Tone::Neutral, "Whole · not authenticated".into()));
        let both = Trust { evidence: Some(played.evidence.clone()), ..signed.clone() };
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
        let badge = |parts: &[PartSource], trust: &Trust| {
            let demo = Demo::from_parts(parts.to_vec()).unwrap();
            let finding = describe(&demo, &verify_match(demo.part_sources(), &trust.checks()).unwrap(), trust);
            (finding.tone, finding.label())
        };
        let (all, hash) = (played.sources(), Trust { final_hash: Some(played.hash(0)), ..default() });
        let (tone, label) = badge(&all, &hash);
        assert!(tone == Tone::Caution && label.starts_with("Whole · 0:00–"), "{label}");
        let both = Trust { final_hash: hash.final_hash, ..trusting(&key) };
        assert_eq!(badge(&all, &both), (Tone::Good, "Whole · matches the public key".into()));
        assert_eq!(
            badge(&all[..2], &Trust::default()),
            (Tone::Caution, "Next part missing · not authenticated".into())
        );
    }

    #[test]
    fn a_report_on_other_bytes_than_those_that_play_vouches_for_nothing() {
        let (playing, on_disk) = (Match::plain(20), Match::plain(20));
        let trust = Trust { evidence: Some(on_disk.evidence), ..default() };
        let report = verify(&on_disk.bytes, &trust.checks()).unwrap();
        assert_eq!(describe(&playing.demo(), &report, &trust).label(), "Changed on disk");
    }
}
