//! The object of `diff --json`.

use serde::Serialize;
use tickreel_player::Record;

use crate::diff::{self, Comparison, Difference};

/// The object for a comparison of two demos.
pub fn diff(comparison: &Comparison) -> impl Serialize {
    let difference = comparison.difference.as_ref();
    let first = difference.map(Difference::record);
    let excerpt = |side: usize| difference?.records[side].as_ref().map(diff::excerpt);
    Report {
        same: difference.is_none(),
        tick: first.map(Record::tick),
        channel: first.map(|record| record.channel().name()),
        kind: difference.map(|difference| difference.kind),
        keyframe: first.is_some_and(Record::is_keyframe),
        a: excerpt(0),
        b: excerpt(1),
        records_same: comparison.records_same,
    }
}

#[derive(Serialize)]
struct Report<'a> {
    same: bool,
    tick: Option<u64>,
    channel: Option<&'a str>,
    kind: Option<diff::Kind>,
    keyframe: bool,
    a: Option<String>,
    b: Option<String>,
    records_same: u64,
}
