//! The top of the page: who is accused, when, and why.

use maud::{Markup, html};
use tickreel_player::{CheckFailure, CheckKind, Demo, Mark, Report, SealReason};

use super::{channels::Census, times::Times};
use crate::{Trust, html::text, words};

/// The moment and the subject that the page is about.
#[derive(Default)]
pub struct Incident {
    /// The game's tick.
    pub moment: Option<u64>,
    /// The accused player's id.
    pub subject: Option<String>,
    /// Whether only the evidence that came with the demo names them.
    pub is_claim: bool,
    origin: Origin,
}

/// Who named the moment and the subject.
#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    /// A moderator, afterwards, in a case.
    #[default]
    Case,
    /// A ban that named an earlier tick as the offence's.
    BanOfEarlierTick,
    /// A ban that named no tick, so that the moment is when it was given.
    Ban,
    /// The only ban that a clip has a mark for, when no evidence names a moment.
    Mark,
}

impl Incident {
    /// From the trusted evidence, or else an export's own, or else a clip's ban mark.
    pub fn of(demo: &Demo, report: &Report, trust: &Trust) -> Self {
        Self::in_evidence(report, trust).or_else(|| Self::in_clip(demo)).unwrap_or_default()
    }

    /// Evidence that was altered, or that belongs to other content, says nothing about this demo and is passed over.
    fn in_evidence(report: &Report, trust: &Trust) -> Option<Self> {
        use CheckFailure::{Damaged, EvidenceWithheld, MomentWithheld, ShorterThanEvidence};
        let check = report.checks().iter().find(|check| check.kind() == CheckKind::Evidence);
        let applies = matches!(
            check.map(|check| check.failure()),
            Some(None | Some(Damaged | EvidenceWithheld | MomentWithheld | ShorterThanEvidence))
        );
        let recording = report.header().map(|header| header.recording_id());
        let evidence = trust.evidence.as_ref().filter(|it| applies && Some(it.recording_id()) == recording);
        // An export's own evidence is shown only if the demo matches it, and only as a claim.
        let is_refuted = report.checks().iter().any(|check| check.kind() == CheckKind::Claim);
        let claim = report.claim().filter(|_| trust.evidence.is_none() && !is_refuted);
        let evidence = evidence.or(claim)?;
        let origin = match (evidence.is_case() || claim.is_some(), evidence.is_moment_named()) {
            (true, _) => Origin::Case,
            (false, true) => Origin::BanOfEarlierTick,
            (false, false) => Origin::Ban,
        };
        let subject = evidence.subject().map(String::from);
        Some(Self { moment: Some(evidence.moment()?), subject, is_claim: claim.is_some(), origin })
    }

    fn in_clip(demo: &Demo) -> Option<Self> {
        let mut bans = demo.marks().filter(|mark| mark.kind() == "ban");
        let ban = bans.next().filter(|_| bans.next().is_none() && demo.seal_reason() == Some(SealReason::Clip))?;
        let subject = ban.subject().map(String::from);
        Some(Self { moment: Some(ban.tick()), subject, is_claim: false, origin: Origin::Mark })
    }

    /// What the moment is, and who says so.
    pub fn moment_in_words(&self) -> &'static str {
        match self.origin {
            Origin::Case => "the moment of the offence, by the moderator's claim",
            Origin::BanOfEarlierTick => "the moment of the offence, by the ban's evidence",
            Origin::Ban => "the moment at which the ban was given",
            Origin::Mark => "the moment of the demo's ban mark",
        }
    }

    /// Who says that the subject is the accused.
    pub fn subject_in_words(&self) -> &'static str {
        match self.origin {
            Origin::Case => "the moderator's claim",
            Origin::BanOfEarlierTick | Origin::Ban => "named in the ban's evidence",
            Origin::Mark => "named in the demo's ban mark",
        }
    }

    /// The card that says who, when and why. It is empty if nothing is known.
    pub(super) fn card(&self, census: &Census<'_>, times: &Times<'_>, reason: Option<&str>) -> Markup {
        let reason = reason.filter(|reason| !reason.is_empty());
        // The server's own words for it are in the mark that it made with the ban.
        let is_of_ban = |mark: &&Mark| mark.kind() == "ban" || Some(mark.tick()) == self.moment;
        let mark =
            census.marks.iter().rfind(is_of_ban).filter(|_| self.subject.is_some() && self.origin != Origin::Case);
        html! {
            @if self.subject.is_some() || self.moment.is_some() || reason.is_some() {
                dl.incident {
                    @if let Some(id) = &self.subject { dt { "Who" } dd { (self.who(id, census)) } }
                    @if let Some(tick) = self.moment { dt { "When" } dd { (self.when(tick, times)) } }
                    @if let Some(reason) = reason {
                        dt { "Why" } dd { strong { (text(reason)) } small { "the moderator's words" } }
                    } @else if let Some(mark) = mark {
                        dt { "Why" }
                        dd {
                            strong { (text(&words::mark(mark))) }
                            small { "as the server marked it at " (times.clock(mark.tick())) }
                        }
                    }
                }
            }
        }
    }

    fn who(&self, id: &str, census: &Census<'_>) -> Markup {
        let players = census.summary.players.iter().filter(|player| player.id() == id && !player.name().is_empty());
        let names: Vec<_> = players.collect();
        let names = words::listed(&names, |player| player.name().into(), "names");
        html! {
            strong {
                @for (number, name) in names.iter().enumerate() { @if number > 0 { ", " } (text(name)) }
                @if names.is_empty() { "A player whom this demo does not name" }
            }
            small { "id " (text(id)) " · " (self.subject_in_words()) }
        }
    }

    fn when(&self, tick: u64, times: &Times<'_>) -> Markup {
        html! {
            strong { @if times.is_known(tick) { (times.full(tick)) } @else { "Tick " (tick) } }
            small {
                @if times.is_held(tick) {
                    a href="#moment" { (times.place(tick)) }
                } @else {
                    em.tag { "this copy does not show that moment" }
                }
                " · " (self.moment_in_words())
            }
        }
    }
}
