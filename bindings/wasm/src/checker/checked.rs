//! The result for one match, as the checker shows it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tickreel_player::{CheckKind, Demo, Report, Timecode};
use tickreel_review::{Assessment, Trust, page::Incident, watch::tone_class};

use crate::failure::Failure;

/// It serialises to `Checked` of `js/worker/check.js`.
#[derive(Default, Serialize)]
pub(super) struct Checked {
    name: PathBuf,
    /// The given files that it is about.
    pub files: Vec<PathBuf>,
    /// `None` if there is no verdict.
    tone: Option<&'static str>,
    headline: String,
    findings: Vec<(&'static str, Vec<String>)>,
    pub notes: Vec<String>,
    is_against_nothing: bool,
    /// The key that signed it, if that is one of the trusted ones.
    signer: Option<String>,
    can_play: bool,
    case: Option<Case>,
}

#[derive(Serialize)]
struct Case {
    tick: String,
    /// The moment's time in this copy; `None` if the copy does not show it.
    time: Option<String>,
    moment_source: &'static str,
    subject: Option<String>,
    subject_source: &'static str,
    is_claim: bool,
}

impl Checked {
    /// `demo` is `None` if the files cannot be opened for playing.
    pub fn new(name: &Path, report: &Report, trust: &Trust, demo: Option<&Demo>) -> Self {
        let assessment = Assessment::new(report, trust);
        let mut findings: Vec<_> = assessment.findings.into_iter().map(|it| (it.label, it.lines)).collect();
        match report.final_hash() {
            _ if !assessment.part_list.is_empty() => findings.push(("Files", assessment.part_list)),
            Some(hash) => findings.push(("Final hash", vec![hash.to_string()])),
            None => {}
        }
        let is_signed = report.checks().iter().any(|it| it.kind() == CheckKind::PublicKey && it.failure().is_none());
        Self {
            name: name.into(),
            tone: Some(tone_class(assessment.tone)),
            headline: assessment.headline,
            findings,
            is_against_nothing: trust.is_empty(),
            signer: report.header().and_then(|header| header.signer()).filter(|_| is_signed).map(|key| key.to_string()),
            can_play: demo.is_some(),
            case: demo.and_then(|demo| Case::of(demo, Incident::of(demo, report, trust))),
            ..Self::default()
        }
    }

    /// For files that give no report. A zip's damage is a verdict all the same.
    pub fn failure(name: &Path, failure: Failure) -> Self {
        let (kind, message) = match failure {
            Failure::Ours { kind, message } => (kind, message),
            Failure::Thrown(_) => ("internal", "the check stopped because of a bug in the checker".into()),
        };
        let cause = message.strip_prefix(&format!("{}: ", name.display())).unwrap_or(&message);
        let notes = (kind == "newer_format").then(|| "a later release of the checker can check it".into());
        let tone = (kind == "damaged").then_some("bad");
        Self { name: name.into(), tone, headline: cause.into(), notes: Vec::from_iter(notes), ..Self::default() }
    }
}

impl Case {
    fn of(demo: &Demo, incident: Incident) -> Option<Self> {
        let tick = incident.moment?;
        let is_withheld = demo.withheld().iter().any(|it| it.audience().is_none() && it.ticks().contains(&tick));
        let is_shown = demo.ticks().is_some_and(|ticks| ticks.contains(&tick)) && !is_withheld;
        Some(Self {
            tick: tick.to_string(),
            time: is_shown.then(|| format!("{:.1}", Timecode::new(demo.time_of(tick)))),
            moment_source: incident.moment_in_words(),
            subject_source: incident.subject_in_words(),
            is_claim: incident.is_claim,
            subject: incident.subject,
        })
    }
}
