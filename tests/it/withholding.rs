//! Copies that replace sections by their digests.

use tickreel_format::raw::{block::BlockKind, index::Absent};
use tickreel_player::{Audience, ChannelFilter, CheckFailure, Checks, Entry, PlaybackEvent, Verdict};
use tickreel_recorder::{ChannelSpec, Clip};
use tickreel_suite::{
    Memory,
    game::{self, Game, Match},
};

use crate::{
    forge::Pieces,
    helpers::{Viewer, assert_damaged, failure, key, open, records, report, resets, secs},
    seek::assert_exact,
};

fn keyed_match() -> Match {
    Match::record(|builder| builder.key(key('1')).compression(None), |game| game.play(300))
}

fn all_checks(played: &Match) -> Checks {
    let checks = Checks::new().key(key('1')).public_key(key('1').public_key());
    checks.final_hash(played.evidence.final_hash().unwrap()).evidence(played.evidence.clone())
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_copy_without_the_staff_audience_keeps_every_proof_and_says_what_is_absent() {
    let played = keyed_match();
    let mut pieces = Pieces::of(&played.bytes);
    (0..pieces.index.len()).for_each(|nth| pieces.withhold(nth, false));
    let bytes = pieces.sealed();
    for text in ["whisper", "staff mark"] {
        assert!(contains(&played.bytes, text) && !contains(&bytes, text));
    }
    let report = report(&bytes, all_checks(&played));
    assert_eq!((report.verdict(), report.authenticated_ticks()), (Verdict::Incomplete, Some(0..=299)));
    let withheld: Vec<_> = report.withheld().iter().map(|part| (part.ticks(), part.audience().cloned())).collect();
    assert_eq!(withheld, [(0..=299, Some(Audience::new("staff")))]);
    assert_eq!(open(&bytes).withheld(), report.withheld());
    assert!(records(&open(&bytes)).iter().eq(played.records.iter().filter(|(_, channel, _)| channel != "whisper")));
    assert_exact(&open(&bytes), &played.truth, &ChannelFilter::except(["whisper"]));
}

#[test]
fn stubs_keep_every_proof_and_playback_passes_over_them() {
    let played = keyed_match();
    let mut pieces = Pieces::of(&played.bytes);
    let ticks: Vec<_> = pieces.index.iter().map(|segment| segment.ticks()).collect();
    let stubs = [0, 2, 5];
    stubs.into_iter().for_each(|nth| pieces.withhold(nth, true));
    let bytes = pieces.sealed();
    let report = report(&bytes, all_checks(&played));
    assert_eq!((report.verdict(), report.ticks()), (Verdict::Incomplete, Some(*ticks[1].start()..=*ticks[4].end())));
    assert!(report.withheld().iter().map(|part| part.ticks()).eq(stubs.map(|nth| ticks[nth].clone())));
    for check in report.checks() {
        assert_eq!(check.vouched_ticks(), [ticks[1].clone(), *ticks[3].start()..=*ticks[4].end()]);
    }
    for mark in played.demo().marks() {
        let kept = !stubs.iter().any(|nth| ticks[*nth].contains(&mark.tick()));
        assert_eq!(open(&bytes).marks().any(|other| other == mark), kept);
    }

    let mut viewer = Viewer::new(open(&bytes));
    let events = [viewer.play(secs(6)), viewer.play(secs(60))].concat();
    assert_eq!(resets(&events), [*ticks[1].start(), *ticks[3].start()]);
    assert_eq!(events.iter().filter(|event| matches!(event, PlaybackEvent::Skipped { .. })).count(), 1);
    assert_eq!(viewer.state, played.truth[ticks[4].end()]);
}

/// Each text record, and a line for each withheld stretch.
fn transcript(reader: tickreel_player::Reader) -> Vec<String> {
    let line = |entry| match entry {
        Entry::Record(record) if !record.is_keyframe() => record.text().map(String::from),
        Entry::Withheld(withheld) => Some(format!("withheld {:?}", withheld.ticks())),
        _ => None,
    };
    reader.map(Result::unwrap).filter_map(line).collect()
}

#[test]
fn a_reader_gives_each_withheld_stretch_in_its_place_under_any_filter() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("match.reel").start().unwrap();
    let chat = recorder.channel(ChannelSpec::text("chat")).unwrap();
    for (tick, text) in [(0, "hello"), (10, "aimbot?"), (20, "no. wifi?"), (30, "yes"), (40, "bye")] {
        recorder.request_keyframe();
        recorder.advance(tick, |keyframe| keyframe.put(chat, "state"));
        recorder.record(chat, text);
        recorder.advance(tick + 9, |_| {});
    }
    recorder.finish().wait().unwrap();
    let mut pieces = Pieces::of(&memory.bytes("match.reel"));
    [0, 2, 4].into_iter().for_each(|nth| pieces.withhold(nth, true));
    let demo = open(&pieces.sealed());

    assert_eq!(transcript(demo.read()), ["aimbot?", "yes"], "a reader gives them only if it is asked to");
    let all = ["withheld 0..=9", "aimbot?", "withheld 20..=29", "yes", "withheld 40..=49"];
    assert_eq!(transcript(demo.read().with_withheld()), all);
    assert_eq!(transcript(demo.read().with_withheld().ticks(25..=35)), all[2..4]);
    assert_eq!(transcript(demo.read().with_withheld().ticks(10..=19)), all[1..2]);
    assert_eq!(transcript(demo.read().with_withheld().ticks(22..=23)), all[2..3]);
    let nothing = ChannelFilter::only(["other"]);
    assert_eq!(transcript(demo.read().with_withheld().channels(nothing)), [all[0], all[2], all[4]]);
}

#[test]
fn the_same_whisper_never_has_the_same_digest() {
    let digests = |played: Match| -> Vec<_> {
        let sections = Pieces::of(&played.bytes).chunks.swap_remove(0).chunk.sections;
        sections.into_iter().map(|section| section.digest).collect()
    };
    let (ours, theirs) = (digests(keyed_match()), digests(keyed_match()));
    assert_eq!(ours[0], theirs[0], "the games are the same");
    assert_ne!(ours[1], theirs[1]);
}

#[test]
fn withholding_that_hides_itself_is_damage() {
    let original = Pieces::of(&keyed_match().bytes);
    let segment = original.segment(1);
    let part = segment.start..segment.start + 1;
    for (chunks, kind, public_kept, staff_kept, cause) in [
        (segment.clone(), BlockKind::Chunk, false, true, "public records are hidden"),
        (segment.clone(), BlockKind::Stub, false, true, "a stub holds records"),
        (part.clone(), BlockKind::Stub, false, false, "only part of a segment is stubs"),
        (part, BlockKind::Chunk, true, false, "withheld from only part"),
    ] {
        let mut pieces = original.clone();
        pieces.withhold_chunks(chunks, kind, |audience| if audience.is_public() { public_kept } else { staff_kept });
        assert_damaged(&pieces.sealed(), cause);
    }
    for everything in [false, true] {
        let mut pieces = original.clone();
        pieces.withhold(1, everything);
        pieces.index[1].absent = Absent::Audiences(Vec::new());
        pieces.index[1].marks = original.index[1].marks.clone();
        assert!(matches!(report(&pieces.sealed(), Checks::new()).verdict(), Verdict::Damaged));
        assert!(open(&pieces.sealed()).read().any(|entry| entry.is_err()));
    }
}

#[test]
fn evidence_does_not_match_a_copy_that_withholds_all_of_its_ticks() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).file("match.reel"));
    game.play(70);
    let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(1))).unwrap();
    game.play(100);
    game.recorder.finish().wait().unwrap();
    let mut pieces = Pieces::of(&memory.bytes("match.reel"));
    pieces.withhold(1, true);
    let checks = Checks::new().evidence(clip.wait().unwrap());
    assert_eq!(failure(&pieces.sealed(), checks), Some(CheckFailure::EvidenceWithheld));
}
