//! What the targets do with a demo, whatever its bytes.

use std::time::Duration;

use tickreel_format::raw::{
    block::HEAD_BYTES,
    preamble::{LEAD, Preamble},
};
use tickreel_player::{
    ChannelFilter, Checks, Demo, DemoPlayer, Edit, Entry, Error, Verdict, case_evidence, recover, verify,
};

/// A sealed demo without a key.
pub const PLAIN: &[u8] = include_bytes!("../../tests/golden/v1/plain.reel");
/// Stands between the pieces of an input that has several.
pub const JOINT: &[u8] = b"~~~";

/// That demo's header.
pub fn preamble() -> Preamble {
    let len = usize::from(u16::from_le_bytes([PLAIN[LEAD.len()], PLAIN[LEAD.len() + 1]]));
    Preamble::parse(&PLAIN[LEAD.len() + HEAD_BYTES..][..len]).unwrap()
}

/// The pieces of an input.
pub fn pieces(mut rest: &[u8]) -> Vec<&[u8]> {
    let mut all = Vec::new();
    while let Some(at) = rest.windows(JOINT.len()).position(|bytes| bytes == JOINT) {
        all.push(&rest[..at]);
        rest = &rest[at + JOINT.len()..];
    }
    all.push(rest);
    all
}

/// A number of ticks that is small, or far out.
pub fn ticks(byte: u8) -> u64 {
    if byte < 192 { byte.into() } else { u64::MAX >> (byte - 192) }
}

/// Verifies, reads, plays, edits and recovers it. Beside not failing, these must agree with each other.
pub fn exercise(bytes: Vec<u8>) {
    let Ok(report) = verify(&bytes, &Checks::new()) else { return };
    let damage = |bytes: &Vec<u8>| verify(bytes, &Checks::new()).unwrap().damage().cloned();
    let mut recovered = Vec::new();
    assert!(recover(&bytes, &mut recovered).is_err() || damage(&recovered).is_none());
    let Ok(demo) = Demo::from_source(bytes) else { return };
    let holds = |what: &str, error: Option<Error>| {
        assert!(error.is_none() || report.verdict() == Verdict::Damaged, "it verifies, and {what} fails: {error:?}");
    };
    for entry in demo.read().past_damage().take(10_000) {
        holds("reading", entry.clone().err());
        if let Ok(Entry::Record(record)) = entry {
            drop((
                record.readable(),
                record.roster(),
                record.map_name(),
                record.positions().map(Iterator::count),
                record.outline(),
            ));
        }
    }
    holds("filtering", demo.read().channels(ChannelFilter::only(["a", "chat"])).take(10_000).find_map(Result::err));
    let Some(ticks) = demo.ticks() else { return };
    let middle = ticks.start().midpoint(*ticks.end());
    drop((
        demo.gaps(),
        demo.withheld(),
        demo.duration(),
        demo.wall_time_of(middle).map(|time| demo.tick_at_wall_time(time)),
    ));
    if let Ok(evidence) = case_evidence(&demo, 0..=u64::MAX, middle, None) {
        let checked = verify(&demo, &Checks::new().evidence(evidence)).unwrap();
        // A break can take a shared tick from what is vouched for, and that may be the only tick.
        assert!(checked.shows_moment() || checked.damage().is_some() || !demo.gaps().is_empty(), "{checked:?}");
    }
    let mut player = DemoPlayer::new(demo.clone());
    for target in [middle, 0, u64::MAX] {
        player.seek(target);
        player.advance(Duration::from_secs(1));
        holds("playing", std::iter::from_fn(|| player.next_event().transpose()).take(2000).find_map(Result::err));
    }
    let mut copy = Vec::new();
    let edited = Edit::new().cut(middle..=u64::MAX).redact().write(&demo, &mut copy);
    holds("editing", edited.err().or_else(|| damage(&copy)));
}
