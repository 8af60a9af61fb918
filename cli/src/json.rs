//! The JSON shapes that several commands share.

use std::ops::RangeInclusive;

use serde::Serialize;
pub use tickreel_text::json::{escaped, write, write_escaped, write_line};

#[derive(Serialize)]
pub struct Ticks {
    first_tick: u64,
    last_tick: u64,
}

impl From<RangeInclusive<u64>> for Ticks {
    fn from(ticks: RangeInclusive<u64>) -> Self {
        Self { first_tick: *ticks.start(), last_tick: *ticks.end() }
    }
}

/// A demo's first and last tick, to flatten into an object. Both are null if it is empty.
#[derive(Default, Serialize)]
pub struct Extent {
    first_tick: Option<u64>,
    last_tick: Option<u64>,
}

impl From<Option<RangeInclusive<u64>>> for Extent {
    fn from(ticks: Option<RangeInclusive<u64>>) -> Self {
        let (first_tick, last_tick) = ticks.map(RangeInclusive::into_inner).unzip();
        Self { first_tick, last_tick }
    }
}

#[derive(Serialize)]
pub struct Gap {
    #[serde(flatten)]
    ticks: Ticks,
    records_lost: Option<u64>,
    cause: &'static str,
}

impl From<&tickreel_player::Gap> for Gap {
    fn from(gap: &tickreel_player::Gap) -> Self {
        Self { ticks: gap.ticks().into(), records_lost: gap.records(), cause: gap.cause().name() }
    }
}

#[derive(Serialize)]
pub struct Withheld {
    #[serde(flatten)]
    ticks: Ticks,
    /// Null if everything is withheld.
    audience: Option<String>,
}

impl From<&tickreel_player::Withheld> for Withheld {
    fn from(withheld: &tickreel_player::Withheld) -> Self {
        Self { ticks: withheld.ticks().into(), audience: withheld.audience().map(ToString::to_string) }
    }
}

#[derive(Serialize)]
pub struct Damage {
    cause: String,
    tick: Option<u64>,
    offset: Option<u64>,
}

impl From<&tickreel_player::Error> for Damage {
    fn from(error: &tickreel_player::Error) -> Self {
        Self { cause: error.cause().into(), tick: error.tick(), offset: error.offset() }
    }
}

#[derive(Serialize)]
pub struct Mark<'a> {
    tick: u64,
    kind: &'a str,
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audience: Option<&'a str>,
}

impl<'a> From<&'a tickreel_player::Mark> for Mark<'a> {
    fn from(mark: &'a tickreel_player::Mark) -> Self {
        let audience = (!mark.audience().is_public()).then(|| mark.audience().label());
        Self { tick: mark.tick(), kind: mark.kind(), label: mark.label(), subject: mark.subject(), audience }
    }
}

#[derive(Serialize)]
pub struct Part {
    number: u32,
    path: String,
    #[serde(flatten)]
    extent: Extent,
    final_hash: Option<tickreel_player::Digest>,
    seal_reason: Option<&'static str>,
    after_break: bool,
    damage: Option<Damage>,
}

impl From<&tickreel_player::Part> for Part {
    fn from(part: &tickreel_player::Part) -> Self {
        Self {
            number: part.number(),
            path: part.path().display().to_string(),
            extent: part.ticks().into(),
            final_hash: part.final_hash(),
            seal_reason: part.seal_reason().map(tickreel_player::SealReason::name),
            after_break: part.is_after_break(),
            damage: part.damage().map(Into::into),
        }
    }
}

#[derive(Serialize)]
pub struct Stray {
    path: String,
    cause: String,
}

impl From<&tickreel_player::StrayFile> for Stray {
    fn from(stray: &tickreel_player::StrayFile) -> Self {
        Self { path: stray.path().display().to_string(), cause: stray.cause().into() }
    }
}

/// A match's files, to flatten into an object.
#[derive(Serialize)]
pub struct Files {
    parts: Vec<Part>,
    strays: Vec<Stray>,
}

impl Files {
    pub fn new(parts: &[tickreel_player::Part], strays: &[tickreel_player::StrayFile]) -> Self {
        Self { parts: list(parts), strays: list(strays) }
    }

    /// `None` for a file that stands alone.
    pub fn of(demo: &tickreel_player::Demo) -> Option<Self> {
        (demo.parts().len() + demo.strays().len() > 1).then(|| Self::new(demo.parts(), demo.strays()))
    }
}

/// Each item in its JSON shape.
pub fn list<'a, T, J: From<&'a T>>(items: &'a [T]) -> Vec<J> {
    items.iter().map(J::from).collect()
}
