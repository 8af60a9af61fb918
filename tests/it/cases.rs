//! A case's evidence: made from any demo, without the key, for just the stretch that was asked for.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use serde_json::json;
use tickreel_player::{
    CheckFailure, Checks, Demo, Edit, ErrorKind, Evidence, PartSource, Verdict, case_evidence, recover, verify_match,
};
use tickreel_suite::{game::Match, parts::Parts};

use crate::{
    forge::{ONE_RECORD, Pieces, plain},
    helpers::{failure, key, open, report},
};

pub fn keyed_match() -> Match {
    Match::record(|builder| builder.key(key('1')), |game| game.play(600))
}

pub fn excerpt(bytes: &[u8], ticks: std::ops::RangeInclusive<u64>) -> Vec<u8> {
    let mut copy = Vec::new();
    Edit::new().cut(ticks).write(&open(bytes), &mut copy).unwrap();
    copy
}

#[test]
fn it_pins_the_fewest_chunks_that_cover_the_ticks() {
    for played in [keyed_match(), Match::plain(600)] {
        let (demo, pieces) = (played.demo(), Pieces::of(&played.bytes));
        let starts: Vec<_> = pieces.chunks.iter().map(|piece| piece.chunk.fields.first_tick).collect();
        let ends: Vec<_> = pieces.chunks.iter().map(|piece| piece.chunk.fields.last_tick).collect();
        for first in (0..120).chain(590..600) {
            let last = (first + first % 7 * 9).min(599);
            let evidence = case_evidence(&demo, first..=last, first, Some("7")).unwrap();
            let start = *starts.iter().rfind(|start| **start <= first).unwrap();
            let end = *ends.iter().find(|end| **end >= last).unwrap();
            assert_eq!(evidence.ticks(), Some(start..=end));
            assert_eq!((evidence.is_case(), evidence.moment(), evidence.subject()), (true, Some(first), Some("7")));
            assert_eq!(Evidence::parse(evidence.to_json()), Ok(evidence.clone()));
            if first % 10 == 0 {
                let report = report(&played.bytes, Checks::new().evidence(evidence));
                assert_eq!((report.verdict(), report.authenticated_ticks()), (Verdict::Whole, Some(start..=end)));
            }
        }
    }
}

#[test]
fn it_reaches_across_parts_and_to_the_end_of_a_crashed_demo() {
    let parts = Parts::record(|builder| builder.key(key('1')), |game| game.play(3000));
    let demo = Demo::from_parts(parts.sources()).unwrap();
    let joint = *demo.parts()[1].ticks().unwrap().start();
    let evidence = case_evidence(&demo, joint - 30..=joint + 30, joint, None).unwrap();
    let checks = Checks::new().evidence(evidence.clone());
    assert_eq!(verify_match(&parts.sources(), &checks).unwrap().authenticated_ticks(), evidence.ticks());
    assert_eq!(failure(&parts.files[1].1, checks), Some(CheckFailure::ShorterThanEvidence));

    let crashed = Pieces::of(&keyed_match().bytes).unsealed();
    let evidence = case_evidence(&open(&crashed), 550..=9000, 599, None).unwrap();
    assert_eq!(report(&crashed, Checks::new().evidence(evidence)).authenticated_ticks().unwrap().end(), &599);
}

#[test]
fn it_stops_at_a_break() {
    let played = keyed_match();
    let pieces = Pieces::of(&played.bytes);
    let (lost, mut damaged, mut recovered) = (&pieces.index[4], played.bytes.clone(), Vec::new());
    damaged[lost.offset as usize + 60] ^= 1;
    recover(&damaged, &mut recovered).unwrap();
    let evidence = case_evidence(&open(&recovered), 0..=599, 500, None).unwrap();
    assert_eq!(evidence.ticks(), Some(pieces.index[5].first_tick..=599));
    assert_eq!(failure(&recovered, Checks::new().evidence(evidence)), None);
    let error = case_evidence(&open(&recovered), 0..=599, lost.first_tick + 1, None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfRange);
}

#[test]
fn a_moment_that_is_not_there_is_refused() {
    let played = keyed_match();
    let copy = open(&excerpt(&played.bytes, 300..=350));
    for (demo, ticks, moment) in [(&played.demo(), 0..=9, 10), (&played.demo(), 0..=700, 600), (&copy, 0..=599, 10)] {
        let error = case_evidence(demo, ticks, moment, None).unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfRange && error.cause().contains(&format!("tick {moment}")), "{error}");
    }
}

#[test]
fn only_the_stretch_is_read_and_damage_in_it_is_refused() {
    let played = keyed_match();
    let segment = &Pieces::of(&played.bytes).index[6];
    let mut damaged = played.bytes.clone();
    damaged[(segment.offset + segment.len) as usize - 30] ^= 1;
    let at = segment.first_tick;
    assert_eq!(case_evidence(&open(&damaged), at..=at + 5, at, None).unwrap_err().kind(), ErrorKind::Damaged);

    let reads = Arc::new(AtomicU64::new(0));
    let counter = reads.clone();
    let source = PartSource::new("m.reel", damaged).watched(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
    let demo = Demo::from_parts([source]).unwrap();
    reads.store(0, Ordering::Relaxed);
    case_evidence(&demo, 110..=120, 115, None).unwrap();
    assert_eq!(reads.load(Ordering::Relaxed), 2, "its segment, and the next for the signature");
}

#[test]
fn a_segment_that_another_key_signed_is_refused_in_the_stretch_and_right_after_it() {
    let mut pieces = Pieces::of(&keyed_match().bytes);
    pieces.append(plain(ONE_RECORD), true, Some(&key('2')));
    for at in [599, 600] {
        let error = case_evidence(&open(&pieces.unsealed()), at..=at, at, None).unwrap_err();
        assert!(error.cause().contains("not signed by the key"), "{error}");
    }
}

#[test]
fn a_case_cannot_pass_for_the_servers_evidence_or_name_a_moment_outside_it() {
    let played = keyed_match();
    let evidence = case_evidence(&played.demo(), 100..=200, 150, None).unwrap();
    let as_version_1 = crate::evidence::edited(&evidence, "version", json!(1));
    assert_eq!(failure(&played.bytes, Checks::new().evidence(as_version_1)), Some(CheckFailure::EvidenceAltered));
    for (old, new) in [("\"tick\": 150", "\"tick\": 999"), ("\"case\"", "\"other\"")] {
        let error = Evidence::parse(evidence.to_json().replace(old, new)).unwrap_err();
        assert!(error.to_string().contains("version 2"), "{error}");
    }
}
