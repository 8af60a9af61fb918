//! A large world is stored once, in every demo that needs it, and its loss costs no record.

use std::ops::Range;

use tickreel_format::raw::block::{self, BlockKind, HEAD_BYTES};
use tickreel_player::{ChannelFilter, Checks, DemoPlayer, Edit, GapCause, PlaybackEvent, Verdict, recover};
use tickreel_recorder::{ChannelSpec, Clip, Notice};
use tickreel_suite::{Memory, Trace, TraceEntry, game, noise, shapes};

use crate::helpers::{assert_damaged, entries, open, recorded, report, secs, verdict, wait_for_encoder};

const WORLD_BYTES: usize = 400_000;
const KEYFRAME_TICKS: u64 = 640;

/// Where a demo's dictionary blocks lie.
fn dictionaries(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut at, mut found) = (10, Vec::new());
    while let Some(head) = bytes[at..].first_chunk() {
        let (kind, len) = block::read_head(head).unwrap();
        found.extend((kind == BlockKind::Dictionary).then_some(at..at + HEAD_BYTES + len));
        at += HEAD_BYTES + len;
    }
    found
}

/// Only the keyframes and one record in a hundred, so that the size is the keyframes'.
fn maps(maps: &[u64], seconds: u64) -> Trace {
    let map = |(map, number): (&u64, u64)| {
        let entries = shapes::large_keyframes(*map, seconds).entries.into_iter();
        let kept = entries.filter(|entry| entry.keyframe || entry.tick.is_multiple_of(100));
        kept.map(move |entry| TraceEntry { tick: entry.tick + number * seconds * 64, ..entry })
    };
    Trace { entries: maps.iter().zip(0..).flat_map(map).collect(), ..shapes::large_keyframes(0, 0) }
}

fn with_keyframes(keyframes: impl Iterator<Item = Vec<u8>>) -> Trace {
    let entry =
        |(payload, number): (_, u64)| TraceEntry { tick: number * KEYFRAME_TICKS, channel: 1, keyframe: true, payload };
    Trace { entries: keyframes.zip(0..).map(entry).collect(), ..shapes::large_keyframes(0, 0) }
}

/// Checks that a demo holds a stretch of `trace` with these many dictionaries, at under 10 KB for each keyframe.
#[track_caller]
fn assert_stored_once(trace: &Trace, bytes: &[u8], dictionary_count: usize) {
    let demo = open(bytes);
    let expected = trace.entries.iter().filter(|entry| demo.ticks().unwrap().contains(&entry.tick));
    assert!(entries(trace, demo.records()).iter().eq(expected));
    assert_eq!(dictionaries(bytes).len(), dictionary_count);
    let later_keyframes = demo.keyframe_ticks().count() - 1;
    assert!(later_keyframes >= 2 && bytes.len() < dictionary_count * WORLD_BYTES + (1 + later_keyframes) * 10_000);
    assert!(report(bytes, Checks::new()).damage().is_none());
}

#[test]
fn a_mostly_static_world_is_stored_once_for_each_map() {
    let trace = maps(&[1, 2], 60);
    let bytes = recorded(&trace, |builder| builder);
    assert_stored_once(&trace, &bytes, 2);
    assert_eq!(verdict(&bytes), Verdict::Whole);

    let mut player = DemoPlayer::new(open(&bytes));
    for keyframe in [9, 2, 6, 5].map(|nth| trace.entries.iter().filter(|entry| entry.keyframe).nth(nth).unwrap()) {
        player.seek(keyframe.tick + 1);
        let mut events = std::iter::from_fn(|| player.next_event().unwrap());
        let part = events.find_map(|event| if let PlaybackEvent::Record(part) = event { Some(part) } else { None });
        assert!(part.unwrap().payload() == keyframe.payload);
    }
}

#[test]
fn a_cut_carries_the_dictionaries_that_it_needs_and_no_other() {
    let trace = maps(&[1, 2], 60);
    let original = open(&recorded(&trace, |builder| builder));
    for (keyframes, dictionary_count) in [(2..=4, 1), (4..=8, 2), (8..=10, 1)] {
        let (mut cut, mut again) = (Vec::new(), Vec::new());
        let ticks = keyframes.start() * KEYFRAME_TICKS..=keyframes.end() * KEYFRAME_TICKS;
        Edit::new().cut(ticks).write(&original, &mut cut).unwrap();
        assert_stored_once(&trace, &cut, dictionary_count);
        let report = report(&cut, Checks::new().final_hash(original.final_hash().unwrap()));
        assert_eq!((report.verdict(), report.checks()[0].failure()), (Verdict::Incomplete, None));
        Edit::new().redact().write(&open(&cut), &mut again).unwrap();
        assert!(again == cut);
    }
}

#[test]
fn a_clip_carries_a_dictionary_that_is_older_than_the_ring() {
    let (trace, memory) = (maps(&[1], 200), Memory::default());
    let mut recorder = trace.recorder().storage(memory.clone()).start().unwrap();
    trace.record(&mut recorder);
    wait_for_encoder(&recorder);
    let ring_bytes = recorder.stats().ring_bytes();
    assert!((WORLD_BYTES..WORLD_BYTES + 100_000).contains(&ring_bytes), "the ring counts it once: {ring_bytes}");
    let clip = recorder.save_clip("clip.reel", Clip::last(secs(30))).unwrap();
    recorder.finish().wait().unwrap();
    let (evidence, bytes) = (clip.wait().unwrap(), memory.bytes("clip.reel"));
    assert_stored_once(&trace, &bytes, 1);
    assert_eq!(report(&bytes, Checks::new().evidence(evidence)).verdict(), Verdict::Whole);
}

#[test]
fn each_part_has_its_own_copy_and_keeps_under_the_cap() {
    const CAP: usize = 1_000_000;
    let (mut trace, memory) = (maps(&[1], 150), Memory::default());
    trace.entries.iter_mut().filter(|entry| !entry.keyframe).for_each(|entry| entry.payload = noise(entry.tick, 9000));
    let builder = trace.recorder().storage(memory.clone()).file("t.reel").file_bytes_max(Some(CAP as u64));
    let mut recorder = builder.start().unwrap();
    trace.record(&mut recorder);
    let notices = recorder.late_notices();
    recorder.finish().wait().unwrap();
    let mut all = Vec::new();
    for notice in notices {
        let Notice::FileFinished(evidence) = notice else { panic!("{notice}") };
        let bytes = memory.bytes(evidence.path().unwrap());
        assert!(bytes.len() <= CAP && dictionaries(&bytes).len() == 1 && verdict(&bytes) == Verdict::Whole);
        all.push(entries(&trace, open(&bytes).records()));
    }
    assert!(all.len() > 1 && all.concat() == trace.entries);
}

#[test]
fn non_public_parts_stay_out_of_it() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("t.reel").start().unwrap();
    let specs = [ChannelSpec::from("world"), ChannelSpec::from("fog").with_audience("staff")];
    let [world, fog] = specs.map(|spec| recorder.channel(spec).unwrap());
    let (public, secret) = (noise(1, 50_000), noise(2, 50_000));
    for tick in [0, 1000, 2000] {
        recorder.advance(tick, |keyframe| {
            [(fog, &secret), (world, &public)].into_iter().for_each(|(on, part)| keyframe.put(on, part))
        });
    }
    recorder.finish().wait().unwrap();
    let (bytes, mut redacted) = (memory.bytes("t.reel"), Vec::new());
    Edit::new().redact().write(&open(&bytes), &mut redacted).unwrap();
    let leaks = |bytes: &[u8]| bytes.windows(32).any(|window| window == &secret[1000..1032]);
    assert!(leaks(&bytes) && !leaks(&redacted) && dictionaries(&redacted).len() == 1 && redacted.len() < 53_000);
    assert_eq!(open(&redacted).records().filter(|part| part.as_ref().unwrap().payload() == public).count(), 3);
}

#[test]
fn a_world_that_is_never_the_same_twice_costs_next_to_nothing_more() {
    let trace = with_keyframes((0..40).map(|seed| noise(seed, 20_000)));
    let bytes = recorded(&trace, |builder| builder);
    assert!(entries(&trace, open(&bytes).records()) == trace.entries);
    assert!(dictionaries(&bytes).len() <= 10 && bytes.len() < 40 * 20_250, "{}", bytes.len());
}

#[test]
fn a_world_that_drifts_gets_a_new_dictionary_now_and_then() {
    let mut world = noise(0, 100_000);
    let trace = with_keyframes((1..=90).map(|number| {
        world[number as usize * 500..][..500].copy_from_slice(&noise(number, 500));
        world.clone()
    }));
    let bytes = recorded(&trace, |builder| builder);
    assert!(entries(&trace, open(&bytes).records()) == trace.entries);
    // Against the first alone, they would take 2.1 MB.
    assert!((2..=5).contains(&dictionaries(&bytes).len()) && bytes.len() < 1_200_000, "{}", bytes.len());
}

#[test]
fn a_lasting_change_gets_a_new_dictionary_and_steady_churn_does_not() {
    let changed = |seed: u64, len: usize| [noise(seed, len), noise(0, 100_000).split_off(len)].concat();
    let sparse: Vec<u8> = noise(9, 10_000).into_iter().chain([0; 90_000]).collect();
    let cases: [(&str, &dyn Fn(u64) -> Vec<u8>, usize); 5] = [
        ("a map that compresses better", &|nth| if nth < 3 { changed(0, 0) } else { sparse.clone() }, 130_000),
        ("a change soon after the start", &|nth| changed(1, if nth < 3 { 0 } else { 10_000 }), 330_000),
        ("a change at once", &|nth| changed(1, if nth < 1 { 0 } else { 10_000 }), 350_000),
        ("a restless start", &|nth| noise(nth.min(2), 100_000), 330_000),
        ("steady churn", &|nth| changed(nth + 1, 20_000), 60 * 20_000 + 200_000),
    ];
    for (name, keyframe, bytes_max) in cases {
        let bytes = recorded(&with_keyframes((0..60).map(keyframe)), |builder| builder);
        assert!(bytes.len() < bytes_max, "{name}: {}", bytes.len());
    }
}

#[test]
fn a_part_starts_with_a_fresh_dictionary_so_that_its_keyframe_fits() {
    let keyframe = |nth: u64| [noise(nth + 1, 40_000), noise(0, 60_000)].concat();
    let (trace, memory) = (with_keyframes((0..3).map(keyframe)), Memory::default());
    let mut recorder =
        trace.recorder().storage(memory.clone()).file("t.reel").file_bytes_max(Some(120_000)).start().unwrap();
    trace.record(&mut recorder);
    recorder.finish().wait().unwrap();
    for name in ["t.reel", "t.part2.reel", "t.part3.reel"] {
        assert!((100_000..=120_000).contains(&memory.bytes(name).len()), "{name}");
    }
}

#[test]
fn recovery_does_not_repeat_a_dictionary_that_comes_back() {
    let trace = with_keyframes([1, 1, 2, 1, 1].into_iter().map(|map| noise(map, 20_000)));
    let (mut bytes, mut copy) = (recorded(&trace, |builder| builder), Vec::new());
    let lost = dictionaries(&bytes)[1].end + 100;
    bytes[lost] ^= 1;
    recover(&bytes, &mut copy).unwrap();
    assert_eq!((verdict(&copy), open(&copy).keyframe_ticks().count()), (Verdict::Unfinished, 4));
}

/// A demo with small keyframes on two maps, so that every byte of a dictionary can be tried.
fn small() -> (Trace, Vec<u8>) {
    let mut trace = maps(&[1, 2], 30);
    for entry in trace.entries.iter_mut().filter(|entry| entry.keyframe) {
        entry.payload = noise(entry.tick / (30 * 64), 200).repeat(100);
    }
    let bytes = recorded(&trace, |builder| builder);
    assert_eq!(dictionaries(&bytes).len(), 2);
    (trace, bytes)
}

#[test]
fn a_dictionary_that_is_changed_moved_repeated_or_removed_is_damage() {
    let (_, bytes) = small();
    let [first, second] = dictionaries(&bytes).try_into().unwrap();
    for at in first.clone() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert_eq!(verdict(&changed), Verdict::Damaged, "byte {at}");
        assert!(open(&changed).records().next().unwrap().is_err(), "byte {at}");
    }
    let replaced =
        |old: Range<usize>, new: Range<usize>| [&bytes[..old.start], &bytes[new], &bytes[old.end..]].concat();
    assert_damaged(&replaced(first.clone(), second.clone()), "not followed by a keyframe that names it");
    assert!(open(&replaced(first.clone(), second.clone())).records().next().unwrap().is_err());
    assert_damaged(&replaced(second.start..second.start, first.clone()), "stored twice");
    assert_damaged(&replaced(second.start..second.start, second.clone()), "not followed");
    assert_damaged(&replaced(second.clone(), 0..0), "not where the seal says");
    for len in second.start..=second.end + 1 {
        assert_eq!(verdict(&bytes[..len]), Verdict::Unfinished, "cut at {len}");
    }
}

#[test]
fn a_damaged_dictionary_costs_its_keyframes_and_no_record() {
    let (trace, mut bytes) = small();
    let first = dictionaries(&bytes)[0].clone();
    bytes[first.start + 100] ^= 1;
    let records: Vec<_> = trace.entries.iter().filter(|entry| !entry.keyframe).cloned().collect();
    assert!(entries(&trace, open(&bytes).read().channels(ChannelFilter::only(["moves"])).records()) == records);
    assert!(Edit::new().write(&open(&bytes), Vec::new()).is_err());

    let (mut copy, mut cut) = (Vec::new(), Vec::new());
    let recovery = recover(&bytes, &mut copy).unwrap();
    let demo = open(&copy);
    let lost = [0, 1, 2].map(|nth| (nth * KEYFRAME_TICKS..=nth * KEYFRAME_TICKS, GapCause::Damage));
    assert!(recovery.gaps().iter().map(|gap| (gap.ticks(), gap.cause())).eq(lost) && demo.gaps() == recovery.gaps());
    assert_eq!(recovery.skipped_bytes() as usize, bytes.len() - copy.len());
    assert_eq!(verdict(&copy), Verdict::Unfinished);
    let kept = trace.entries.iter().filter(|entry| !entry.keyframe || entry.tick >= 3 * KEYFRAME_TICKS);
    assert!(entries(&trace, demo.records()).iter().eq(kept));
    assert!(demo.keyframe_ticks().eq([3, 4, 5].map(|nth| nth * KEYFRAME_TICKS)));
    assert!(!Edit::new().write(&demo, &mut cut).unwrap().has_start() && cut == copy);
}

#[test]
fn recovery_keeps_a_dictionary_whose_first_segment_is_lost() {
    let (trace, mut bytes) = small();
    let second = dictionaries(&bytes)[1].clone();
    bytes[second.start - 10] ^= 1;
    bytes[second.end + 100] ^= 1;
    let mut copy = Vec::new();
    let recovery = recover(&bytes, &mut copy).unwrap();
    assert_eq!((recovery.gaps().len(), verdict(&copy)), (1, Verdict::Unfinished));
    let later = trace.entries.iter().filter(|entry| entry.tick >= 4 * KEYFRAME_TICKS);
    assert!(entries(&trace, open(&copy).read().ticks(4 * KEYFRAME_TICKS..).records()).iter().eq(later));
}
