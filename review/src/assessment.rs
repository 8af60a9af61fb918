//! A verification's report, put into words for someone who is no programmer.

mod badge;
mod claim;
mod findings;
mod headline;
mod moment;
mod parts;
mod timeline;
mod vouching;

use tickreel_player::{Report, Verdict};

pub(crate) use self::{
    findings::gap,
    parts::is_match,
    timeline::Timeline,
    vouching::{is_partly_vouched, is_unvouched},
};
use crate::Trust;

/// How good the news is. Every tool picks its colour by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    /// The demo is whole, but nothing was given to check it against. Shown in grey.
    #[default]
    Neutral,
    /// The demo is whole, and all of it is vouched for. Shown in green.
    Good,
    /// What is there holds, but something is missing or is not vouched for. Shown in amber.
    Caution,
    /// The demo is damaged, or a check fails. Shown in red.
    Bad,
}

/// One topic of an [`Assessment`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The topic, such as `Missing`.
    pub label: &'static str,
    /// What was found, as clauses.
    pub lines: Vec<String>,
}

/// Whether a demo is genuine and complete. It says no more than was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assessment {
    /// How good the news is.
    pub tone: Tone,
    /// The verdict in one line: whether what is shown is genuine and who vouches for it, then what is left out.
    pub headline: String,
    /// The verdict in a few words: `Whole`, `Genuine excerpt`, `Damaged at 1:23`.
    pub state: String,
    /// What vouches for the demo, in a few words: `matches the evidence`. `None` if the tone is bad.
    pub vouching: Option<String>,
    /// What is intact, what is missing, what vouches for it and what the evidence is about; and for a match, the files
    /// left out and whether its parts chain.
    pub findings: Vec<Finding>,
    /// Lines that list the parts of a match, to follow the findings. There may be hundreds. A single file has none.
    pub part_list: Vec<String>,
}

impl Assessment {
    /// Assesses a report that was made with `trust`'s checks.
    pub fn new(report: &Report, trust: &Trust) -> Self {
        let tone = match report.verdict() {
            Verdict::Whole if parts::lacks_start(report) || moment::is_lacking(report) => Tone::Caution,
            Verdict::Whole if report.checks().is_empty() => Tone::Neutral,
            Verdict::Whole if !is_partly_vouched(report) => Tone::Good,
            Verdict::Whole | Verdict::Unfinished | Verdict::Incomplete => Tone::Caution,
            _ => Tone::Bad,
        };
        let topics = [
            ("Origin", findings::origin(report)),
            ("Intact", findings::intact(report)),
            ("Missing", findings::missing(report)),
            ("Vouched for", vouching::lines(report, trust)),
            ("Moment", moment::lines(report)),
            ("Subject", Vec::from_iter(moment::subject(report))),
            ("Claimed", claim::lines(report)),
            ("Not checked", report.strays().iter().map(ToString::to_string).collect()),
            ("Parts", Vec::from_iter(parts::chaining(report))),
        ];
        let findings = topics.into_iter().filter(|(_, lines)| !lines.is_empty());
        let (state, vouching) = badge::badge(report);
        Self {
            tone,
            headline: headline::headline(report),
            state,
            vouching,
            findings: findings.map(|(label, lines)| Finding { label, lines }).collect(),
            part_list: parts::list(report),
        }
    }
}
