//! The JSON that the tools write. Programs rely on these field names: add to them, and never change them.
//!
//! `docs/cli.md` specifies each field. This file has the shapes that several reports share.

mod diff;
mod find;
mod info;
mod lines;
mod listing;
mod verify;

use std::ops::RangeInclusive;

use serde::Serialize;

pub use self::{
    diff::diff,
    find::found,
    info::{Channel, channels, info},
    lines::LineWriter,
    listing::listed,
    verify::{unchecked, verification},
};
use crate::Summary;

/// The fields that `info`, `find` and the server's listing share, to flatten into an object.
///
/// For a demo that ends inside its header there is no summary. Every field is still there, as null or zero.
fn facts(summary: Option<&Summary>) -> impl Serialize {
    #[derive(Serialize)]
    struct Facts<'a> {
        recording_id: Option<tickreel_player::RecordingId>,
        final_hash: Option<tickreel_player::Digest>,
        seal_reason: Option<&'static str>,
        game: Option<&'a str>,
        map: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        maps: Option<&'a [String]>,
        start_time: Option<String>,
        duration_seconds: f64,
        #[serde(flatten)]
        extent: Extent,
    }

    Facts {
        recording_id: summary.map(|summary| summary.recording_id),
        final_hash: summary.and_then(|summary| summary.final_hash),
        seal_reason: summary.and_then(|summary| summary.ending.seal_name()),
        game: summary.map(|summary| &*summary.game),
        map: summary.map(Summary::first_map),
        maps: summary.map(|summary| &*summary.maps).filter(|maps| maps.len() > 1),
        start_time: summary.map(|summary| format!("{:.3}", summary.start)),
        duration_seconds: summary.map_or(0.0, |summary| summary.duration.as_secs_f64()),
        extent: summary.and_then(|summary| summary.ticks.clone()).into(),
    }
}

#[derive(Serialize)]
struct Ticks {
    first_tick: u64,
    last_tick: u64,
}

impl From<RangeInclusive<u64>> for Ticks {
    fn from(ticks: RangeInclusive<u64>) -> Self {
        Self { first_tick: *ticks.start(), last_tick: *ticks.end() }
    }
}

/// A demo's first and last tick, to flatten into an object. Both are null if it is empty.
#[derive(Serialize)]
struct Extent {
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
struct Gap {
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
struct Withheld {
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
struct LaterPart {
    number: u32,
    match_first_tick: u64,
}

impl From<tickreel_player::LaterPart> for LaterPart {
    fn from(part: tickreel_player::LaterPart) -> Self {
        Self { number: part.number(), match_first_tick: part.match_first_tick() }
    }
}

#[derive(Serialize)]
struct Damage {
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
struct Mark<'a> {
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
struct Part {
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
struct Stray {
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
struct Files {
    parts: Vec<Part>,
    strays: Vec<Stray>,
}

impl Files {
    fn new(parts: &[tickreel_player::Part], strays: &[tickreel_player::StrayFile]) -> Self {
        Self { parts: list(parts), strays: list(strays) }
    }

    /// The same as [`Files::new`], but `None` for a file that stands alone.
    fn if_several(parts: &[tickreel_player::Part], strays: &[tickreel_player::StrayFile]) -> Option<Self> {
        (parts.len() + strays.len() > 1).then(|| Self::new(parts, strays))
    }
}

/// Converts each item to its JSON shape.
fn list<'a, T, J: From<&'a T>>(items: &'a [T]) -> Vec<J> {
    items.iter().map(J::from).collect()
}
