//! An offence to keep evidence of.

use std::{ops::RangeInclusive, time::Duration};

use tickreel_format::RecordingId;
use tickreel_recorder::{Audience, Evidence, SecretKey, TickRate, limits};

/// A ban, kick or report, for [`Host::save_evidence`](crate::Host::save_evidence).
///
/// ```
/// # use tickreel_host::Offence;
/// let ban = Offence::ban("ban-4711").with_subject("account-7").with_reason("aim snap").by("anti-cheat");
/// let late_report = Offence::report("report-112").with_subject("account-7").at_tick(81_920);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Offence {
    pub(crate) kind: String,
    pub(crate) hold: String,
    pub(crate) subject: String,
    pub(crate) reason: String,
    pub(crate) by: String,
    pub(crate) audience: Audience,
    pub(crate) when: When,
    pub(crate) before: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum When {
    Now,
    /// As the game counts.
    Tick(u64),
    Ago(Duration),
}

impl Offence {
    /// An offence of any `kind`, which becomes the kind of its mark. `hold` names its case and the hold on its
    /// evidence: give the id of the punishment record.
    ///
    /// The kind `report` is for the audience `staff`, since it is only an accusation. Any other kind is public.
    pub fn new(kind: &str, hold: &str) -> Self {
        Self {
            kind: fit(kind),
            hold: hold.into(),
            subject: String::new(),
            reason: String::new(),
            by: String::new(),
            audience: if kind.eq_ignore_ascii_case("report") { "staff".into() } else { Audience::PUBLIC },
            when: When::Now,
            before: None,
        }
    }

    /// An offence of the kind `ban`, whose evidence is held under the name `hold`.
    pub fn ban(hold: &str) -> Self {
        Self::new("ban", hold)
    }

    /// An offence of the kind `kick`, whose evidence is held under the name `hold`.
    pub fn kick(hold: &str) -> Self {
        Self::new("kick", hold)
    }

    /// An offence of the kind `report`, whose evidence is held under the name `hold`. It is for the audience `staff`.
    pub fn report(hold: &str) -> Self {
        Self::new("report", hold)
    }

    /// Sets whom the offence concerns, such as an account id. The subject goes into the offence's mark and its evidence.
    pub fn with_subject(self, subject: &str) -> Self {
        Self { subject: fit(subject), ..self }
    }

    /// Sets the reason. It goes into the case, and into a mark for the audience `staff`, since it may name a reporter or
    /// reveal how a cheat was detected.
    pub fn with_reason(self, reason: &str) -> Self {
        Self { reason: fit(reason), ..self }
    }

    /// Sets who gave the ban or made the report. That goes into the case, and into no demo.
    pub fn by(self, who: &str) -> Self {
        Self { by: fit(who), ..self }
    }

    /// Sets who may see the mark with the offence's name and subject. Unless it is public, the name is also kept out of
    /// the clip's file name.
    pub fn with_audience(self, audience: impl Into<Audience>) -> Self {
        Self { audience: audience.into(), ..self }
    }

    /// Says that the offence was on an earlier tick, as the game counts them. If the counter has restarted since, the
    /// latest tick with that number is meant.
    pub fn at_tick(self, tick: u64) -> Self {
        Self { when: When::Tick(tick), ..self }
    }

    /// Says that the offence was this much game time ago.
    pub fn ago(self, time: Duration) -> Self {
        Self { when: When::Ago(time), ..self }
    }

    /// Makes the evidence reach this far back from the offence, in place of the setting `clip_seconds`.
    pub fn with_last(self, time: Duration) -> Self {
        Self { before: Some(time), ..self }
    }
}

/// An offence, placed in a recording.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub offence: Offence,
    pub recording: RecordingId,
    pub rate: TickRate,
    /// The demo's tick of the offence.
    pub tick: u64,
    /// Whether the game named an earlier tick, and the offence is not simply where the ban was given.
    pub is_named: bool,
    /// The ticks that the evidence should have, as far as they had been played when it was asked for.
    pub wanted_ticks: RangeInclusive<u64>,
    /// `None` if the host no longer remembers it.
    pub map: Option<String>,
}

impl Facts {
    /// Adds the offence's moment and subject to evidence, under the server's signature.
    pub fn name_in(&self, evidence: Evidence, key: Option<&SecretKey>) -> Evidence {
        let subject = Some(&*self.offence.subject).filter(|subject| !subject.is_empty());
        evidence.for_ban(self.tick, self.is_named, subject, key)
    }

    /// What evidence with these ticks lacks, as a sentence; `None` if it has all that was asked for.
    pub fn shortfall(&self, ticks: &RangeInclusive<u64>) -> Option<String> {
        let seconds = |ticks: u64| self.rate.duration_of(ticks).as_secs_f64();
        let side = |word: &str, has: u64, wanted: u64| {
            (has < wanted).then(|| format!("{:.1} s {word} it, of {:.1} s", seconds(has), seconds(wanted)))
        };
        let before = side("before", self.tick.saturating_sub(*ticks.start()), self.tick - self.wanted_ticks.start());
        let after = side("after", ticks.end().saturating_sub(self.tick), self.wanted_ticks.end() - self.tick);
        let sides: Vec<_> = before.into_iter().chain(after).collect();
        (!sides.is_empty())
            .then(|| format!("the evidence has the offence, but only {} that were asked for", sides.join(", and ")))
    }
}

/// Cuts a text to what a mark can hold.
pub(crate) fn fit(text: &str) -> String {
    text[..text.floor_char_boundary(limits::MARK_TEXT_BYTES)].into()
}
