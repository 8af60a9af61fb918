//! Ways to cheat at an appeal. Each forgery is right in everything but the one guard that it names.

use tickreel_format::raw::{
    block::{BlockKind, HEAD_BYTES},
    chunk::{ChunkBuilder, Fields, SegmentStart, Tip},
    preamble::Preamble,
    seal::Seal,
    section::Stored,
};
use tickreel_player::{Audience, ChannelFilter, CheckFailure, Checks, Edit, Evidence, Mark, SealReason, Verdict};
use tickreel_recorder::Clip;
use tickreel_suite::{
    Memory,
    game::{self, Game},
};

use crate::{
    edits::edited,
    forge::{ONE_RECORD, Pieces, plain},
    helpers::{assert_damaged, failure, key, open, readable, report, secs, verdict},
};

/// A keyed match, and two clips of it with their evidence.
struct Case {
    whole: Vec<u8>,
    clips: [(Vec<u8>, Evidence); 2],
}

fn case() -> Case {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).key(key('1')).file("match.reel"));
    let clips = ["first.reel", "second.reel"].map(|name| {
        game.play(130);
        game.recorder.save_clip(name, Clip::last(secs(10))).unwrap()
    });
    game.play(30);
    game.recorder.finish().wait().unwrap();
    let clips =
        clips.map(|clip| clip.wait().unwrap()).map(|evidence| (memory.bytes(evidence.path().unwrap()), evidence));
    Case { whole: memory.bytes("match.reel"), clips }
}

fn server() -> Checks {
    Checks::new().public_key(key('1').public_key())
}

/// A last byte that is not zero, so that a failing last block does not pass for a crash.
fn crashed(pieces: &Pieces) -> Vec<u8> {
    [pieces.unsealed(), vec![1]].concat()
}

/// A recording with no chunk yet, whose header names this key.
fn invented(like: &Pieces, signer: char) -> Pieces {
    let preamble =
        Preamble::new(like.preamble.header.clone(), std::time::UNIX_EPOCH, Some(key(signer).public_key())).unwrap();
    let mut pieces = Pieces { preamble, ..like.clone() };
    pieces.chunks.clear();
    pieces.index.clear();
    pieces
}

#[test]
fn resealing_a_shortened_demo_with_another_key() {
    let mut pieces = Pieces::of(&case().whole);
    pieces.chunks.truncate(pieces.segment(3).start);
    pieces.index.truncate(3);
    assert_eq!(report(&pieces.resealed(Some(&key('1'))), server()).verdict(), Verdict::Whole);
    assert_damaged(&pieces.resealed(Some(&key('2'))), "the seal is not signed by the key");
}

#[test]
fn signing_everything_anew_with_another_key() {
    let mut pieces = invented(&Pieces::of(&case().whole), '2');
    pieces.append(plain(ONE_RECORD), true, Some(&key('2')));
    let forged = pieces.resealed(Some(&key('2')));
    assert_eq!(verdict(&forged), Verdict::Whole);
    assert_eq!(failure(&forged, server()), Some(CheckFailure::OtherKey));
}

#[test]
fn a_real_public_key_in_an_invented_unsealed_demo() {
    let mut pieces = invented(&Pieces::of(&case().whole), '1');
    assert_eq!(failure(&pieces.unsealed(), server()), Some(CheckFailure::NothingVouched));
    pieces.append(plain(ONE_RECORD), true, Some(&key('2')));
    assert_damaged(&crashed(&pieces), "a segment is not signed");
    assert_eq!(report(&crashed(&pieces), server()).authenticated_ticks(), None);
}

#[test]
fn trimming_a_clips_front() {
    let Case { clips: [(clip, evidence), _], .. } = case();
    let mut pieces = Pieces::of(&clip);
    pieces.chunks.drain(pieces.segment(0));
    assert_damaged(&pieces.sealed(), "not the one that the seal covers");
    // Without its seal the rest is sound and signed, and only the evidence knows of the front.
    assert_eq!(report(&pieces.unsealed(), server()).verdict(), Verdict::Unfinished);
    assert_eq!(failure(&pieces.unsealed(), Checks::new().evidence(evidence)), Some(CheckFailure::ShorterThanEvidence));
}

#[test]
fn invented_chunks_between_two_stubs() {
    let whole = case().whole;
    let honest = Pieces::of(&edited(&whole, Edit::new().cut(110..=120)));
    let kept = honest.segment(2);
    // The segment's signed first chunk stays. Its others are invented, and need no signature.
    let mut pieces = honest.clone();
    pieces.chunks.truncate(kept.start + 1);
    pieces.index.truncate(3);
    let (first, segment) = (&pieces.chunks[kept.start], &mut pieces.index[2]);
    (segment.end_link, segment.last_tick) = (first.chunk.link, first.chunk.fields.last_tick);
    let signed_through = segment.last_tick;
    pieces.append(plain(b"\x00\x01\x00\x01\x00\x06forged"), false, Some(&key('2')));
    pieces.chunks.extend_from_slice(&honest.chunks[kept.end..]);
    pieces.index = honest.index.clone();
    for bytes in [crashed(&pieces), pieces.sealed()] {
        assert_damaged(&bytes, "does not follow from the chunk before it");
        assert_eq!(report(&bytes, server()).authenticated_ticks().map(|ticks| *ticks.end()), Some(signed_through));
    }
    assert!(readable(&pieces.sealed()).0.iter().all(|(.., payload)| payload != b"forged"));
}

#[test]
fn invented_chunks_after_a_crashed_demos_last_signature() {
    let mut pieces = Pieces::of(&case().whole);
    let signed_through = pieces.chunks[pieces.segment(pieces.index.len() - 1).start].chunk.fields.last_tick;
    pieces.append(plain(b"\x00\x01\x00\x01\x00\x06forged"), false, Some(&key('2')));
    let report = report(&pieces.unsealed(), server());
    assert_eq!((report.ticks(), report.authenticated_ticks()), (Some(0..=290), Some(0..=signed_through)));
    assert!(signed_through < 289);
}

#[test]
fn removing_a_segment_without_a_stub() {
    let mut pieces = Pieces::of(&case().whole);
    pieces.chunks.drain(pieces.segment(2));
    for bytes in [crashed(&pieces), pieces.sealed()] {
        assert_damaged(&bytes, "does not follow from the chunk before it");
    }
}

#[test]
fn hiding_a_public_section() {
    let mut pieces = Pieces::of(&case().whole);
    pieces.withhold_chunks(pieces.segment(2), BlockKind::Chunk, |audience| !audience.is_public());
    assert_damaged(&crashed(&pieces), "public records are hidden");
}

#[test]
fn swapping_audience_labels() {
    // Even in a withheld section, whose digest leaves its label out, the label is under the link.
    let mut pieces = Pieces::of(&edited(&case().whole, Edit::new().redact()));
    for piece in &mut pieces.chunks {
        if let Some(section) = piece.chunk.sections.iter().find(|section| !section.audience.is_public()) {
            piece.block[HEAD_BYTES + section.span.start + 1..][..5].copy_from_slice(b"admin");
        }
    }
    assert_damaged(&crashed(&pieces), "does not match the hash chain");
}

#[test]
fn a_seal_from_another_clip_of_the_same_match() {
    let Case { clips: [(ours, _), (theirs, evidence)], .. } = case();
    let theirs = Pieces::of(&theirs);
    let forged = Pieces { seal: theirs.seal, index: theirs.index, ..Pieces::of(&ours) }.sealed();
    assert_damaged(&forged, "not the one that the seal covers");
    assert!(failure(&forged, Checks::new().final_hash(evidence.final_hash().unwrap())).is_some());
    assert_eq!(readable(&forged), (Vec::new(), true));
}

#[test]
fn an_index_that_disagrees_with_the_chunks_even_under_the_servers_signature() {
    let original = Pieces::of(&case().whole);
    let (mut later, mut marked) = (original.clone(), original);
    later.index[1].first_tick += 1;
    marked.index[0].marks.insert(0, Mark::new("ban", "invented"));
    for (pieces, cause) in [(later, "index disagrees"), (marked, "marks disagree")] {
        let seal = Seal::new(&pieces.preamble.root, &pieces.index, SealReason::Finished, Some(&key('1')));
        assert_damaged(&Pieces { seal, ..pieces.clone() }.sealed(), cause);
        assert_damaged(&pieces.sealed(), "the seal is not signed by the key");
    }
}

#[test]
fn hiding_a_record_from_a_filtered_reading() {
    // A filter has no hint to trust: it reads every section's own declarations. What is left to try is a second channel
    // of the same name, in the bulk stream or another audience.
    let mut pieces = invented(&Pieces::of(&case().whole), '1');
    let (root, tick) = (pieces.preamble.root, 1);
    let start = Some(SegmentStart { previous: root, wall_ms: 0, keyframe: None, dictionary: None });
    let fields = Fields { start, first_tick: tick, last_tick: tick, continues: false, gaps: Vec::new() };
    let public = plain(b"\x02\x04chat\x01\x00\x04chat\x00\x00\x02\x00\x00\x01\x03\x00\x05\x01\x06shown");
    let staff = plain(b"\x01\x04chat\x01\x00\x01\x00\x01\x02\x00\x00\x05third");
    let (block, link) = ChunkBuilder::new(&root, &Tip { link: root, last_tick: 0, continues: false }, &fields)
        .section(&Audience::PUBLIC, public, Some(Stored { bytes: b"second", inflated_len: None }))
        .and_then(|builder| builder.section(&"staff".into(), staff, None))
        .unwrap()
        .finish(Some(&key('1')));
    pieces.push(fields, block, link);
    let mut bytes = pieces.resealed(Some(&key('1')));
    let chat = |bytes: &[u8]| -> Result<Vec<_>, _> {
        open(bytes)
            .read()
            .channels(ChannelFilter::only(["chat"]))
            .records()
            .map(|record| record.map(|r| r.payload().to_vec()))
            .collect()
    };
    assert_eq!(chat(&bytes).unwrap(), [&b"shown"[..], b"second", b"third"]);

    // A filter leaves bulk streams unhashed until it needs them. Then it must hash them.
    let at = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[at..at + 6].copy_from_slice(b"benign");
    assert!(chat(&bytes).is_err());
}
