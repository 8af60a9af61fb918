//! What is known of a match as soon as it is open.

use std::{collections::BTreeMap, time::SystemTime};

use serde::Serialize;
use tickreel_player::{Demo, Digest, ErrorKind, Part, Participant, PublicKey, RecordingId, SealReason};
use tickreel_review::{Ending, words};

use super::entry::{Gap, Tick};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    recording_id: RecordingId,
    game: &'a str,
    map: &'a str,
    build: &'a str,
    server: &'a str,
    tick_rate: f64,
    /// In milliseconds since 1970.
    start_time: u128,
    players: &'a [Participant],
    metadata: &'a BTreeMap<String, String>,
    signer: Option<PublicKey>,
}

pub(super) fn header(demo: &Demo) -> impl Serialize {
    let header = demo.header();
    Header {
        recording_id: header.recording_id(),
        game: header.game(),
        map: header.map(),
        build: header.build(),
        server: header.server(),
        tick_rate: header.tick_rate().as_hz(),
        start_time: header.start_time().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis(),
        players: header.players(),
        metadata: header.metadata(),
        signer: header.signer(),
    }
}

/// What changes as a live match grows.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Facts {
    first_tick: Option<Tick>,
    last_tick: Option<Tick>,
    duration_seconds: f64,
    is_live: bool,
    final_hash: Option<Digest>,
    gaps: Vec<Gap>,
    warnings: Vec<String>,
}

impl Facts {
    pub fn new(demo: &Demo) -> Self {
        let (lost, withheld) = (demo.gaps(), demo.withheld());
        let mut gaps = Vec::from_iter(missing_start(demo));
        gaps.extend(lost.iter().map(Gap::from).chain(withheld.iter().map(Gap::from)).chain(missing_end(demo)));
        gaps.sort_by_key(|gap| gap.first_tick.0);

        let first_part = demo.later_part().map(|later| later.number()).or(named_later_part(demo));
        let starts_late = |number| format!("the start of the match is not here: this demo starts with part {number}");
        let mut warnings = Vec::from_iter(first_part.map(starts_late));
        warnings.extend(words::listed(&lost, words::gap, "gaps"));
        warnings.extend(words::listed(&withheld, words::withheld, "withheld parts"));
        warnings.extend(words::listed(demo.strays(), ToString::to_string, "files left out"));
        warnings.extend(demo.damage().map(ToString::to_string));
        match Ending::of(demo) {
            Ending::Unfinished => warnings.push(format!("the demo is {}", Ending::Unfinished.explanation())),
            Ending::Sealed(SealReason::SizeCap) => warnings.push("the match goes on in a part that is not here".into()),
            _ => {}
        }
        Self {
            first_tick: demo.ticks().map(|ticks| Tick(*ticks.start())),
            last_tick: demo.ticks().map(|ticks| Tick(*ticks.end())),
            duration_seconds: demo.duration().as_secs_f64(),
            is_live: demo.is_live(),
            final_hash: demo.final_hash(),
            gaps,
            warnings,
        }
    }
}

/// The earlier parts of the match, if the demo starts with a later one.
pub(super) fn missing_start(demo: &Demo) -> Option<Gap> {
    // Without a mark of its own, only a part's name tells that it is a later one, and not where the match began.
    let first = demo.later_part().map(|later| later.match_first_tick()).or(named_later_part(demo).map(|_| 0))?;
    let last = demo.ticks().map_or(first, |ticks| ticks.start().saturating_sub(1).max(first));
    Some(Gap::new("missing_part", first..=last))
}

/// The number in the name of the demo's first file, if that names a later part and the recording did begin earlier.
fn named_later_part(demo: &Demo) -> Option<u32> {
    demo.parts().first().map(Part::number).filter(|number| *number > 1 && !demo.holds_recording_start())
}

/// The rest of the match, if the demo ends before the match did.
pub(super) fn missing_end(demo: &Demo) -> Option<Gap> {
    let cause = match Ending::of(demo) {
        Ending::Sealed(SealReason::SizeCap) => "missing_part",
        Ending::Unfinished => "unfinished",
        // A follower that has lost its server knows nothing bad of the file.
        Ending::Damaged if demo.damage().is_some_and(|error| error.kind() == ErrorKind::Io) => "unfinished",
        Ending::Damaged => "damage",
        Ending::Live | Ending::Sealed(_) => return None,
    };
    Some(Gap::open_ended(cause, demo.ticks().map_or(0, |ticks| ticks.end().saturating_add(1))))
}
