//! No changed, added or removed byte leaves a demo whole, and a sealed one never plays a wrong record.

use tickreel_format::raw::{chain::Hasher, index::Segment};
use tickreel_player::{CheckFailure, Checks, Mark, Verdict, verify};
use tickreel_suite::game::Match;

use crate::{
    forge::{ONE_RECORD, Pieces, plain},
    helpers::{assert_damaged, failure, key, open, readable, report, verdict},
    truncation::small_match,
};

/// The records that play are a start of the true ones, and an error says so if they are not all.
#[track_caller]
fn assert_plays_nothing_wrong(bytes: &[u8], played: &Match) {
    let (records, failed) = readable(bytes);
    assert!(played.records.starts_with(&records));
    assert!(failed || records == played.records);
}

#[test]
fn a_flipped_bit_in_any_byte() {
    for keyed in [false, true] {
        let played = small_match(keyed);
        for at in 0..played.bytes.len() {
            // Every bit where that is quick; signatures are slow to check.
            for bit in (0..8).filter(|bit| !keyed || *bit == at % 8) {
                let mut bytes = played.bytes.clone();
                bytes[at] ^= 1 << bit;
                let verdict = verify(&bytes, &Checks::new()).map(|report| report.verdict());
                // A block's head has a check of two bytes, which one change in 65,536 passes.
                assert!(matches!(verdict, Ok(Verdict::Damaged | Verdict::Unfinished)) || (at < 10 && verdict.is_err()));
                assert_plays_nothing_wrong(&bytes, &played);
            }
        }
    }
}

#[test]
fn a_flipped_bit_in_a_bulk_stream_shows_to_whoever_reads_it() {
    let played = Match::record(
        |builder| builder,
        |game| {
            game.bulky = true;
            game.play(100);
        },
    );
    let pieces = Pieces::of(&played.bytes);
    let mut bytes = played.bytes.clone();
    bytes[pieces.chunks.iter().find(|piece| piece.block.len() > 20_000).unwrap().span.start + 10_000] ^= 1;
    assert_damaged(&bytes, "bulk stream");
    assert_plays_nothing_wrong(&bytes, &played);
    let fails =
        |name: &str| open(&bytes).read().channels(tickreel_player::ChannelFilter::only([name])).any(|e| e.is_err());
    assert!(fails("blob") && !fails("moves"));
}

#[test]
fn an_added_or_removed_byte_anywhere() {
    let played = small_match(false);
    for at in 0..played.bytes.len() {
        let (mut longer, mut shorter) = (played.bytes.clone(), played.bytes.clone());
        longer.insert(at, 0x55);
        shorter.remove(at);
        for bytes in [longer, shorter] {
            assert_ne!(verify(&bytes, &Checks::new()).map(|report| report.verdict()), Ok(Verdict::Whole), "at {at}");
            assert!(played.records.starts_with(&readable(&bytes).0));
        }
    }
}

#[test]
fn anything_after_the_seal() {
    let played = small_match(false);
    for junk in [&b"junk"[..], &[0; 4096], &played.bytes] {
        let bytes = [&played.bytes, junk].concat();
        assert_damaged(&bytes, "follow the seal");
        assert_eq!(readable(&bytes), (played.records.clone(), true));
    }
}

#[test]
fn chunks_dropped_repeated_or_swapped() {
    let played = Match::plain(120);
    let original = Pieces::of(&played.bytes);
    for at in 0..original.chunks.len() - 1 {
        let [mut dropped, mut repeated, mut swapped] = std::array::from_fn(|_| original.clone());
        dropped.chunks.remove(at);
        repeated.chunks.insert(at, original.chunks[at].clone());
        swapped.chunks.swap(at, at + 1);
        for pieces in [dropped, repeated, swapped] {
            assert_eq!(verdict(&pieces.sealed()), Verdict::Damaged, "at {at}");
            assert_plays_nothing_wrong(&pieces.sealed(), &played);
        }
    }
}

#[test]
fn a_chunk_from_the_same_place_in_another_recording() {
    // The same game and so the same ticks and public records: only the root tells the two apart.
    let (ours, theirs) = (Match::plain(120), Pieces::of(&Match::plain(120).bytes));
    for at in 0..theirs.chunks.len() {
        let mut pieces = Pieces::of(&ours.bytes);
        pieces.chunks[at] = theirs.chunks[at].clone();
        // Unsealed too, where no index can catch it; the byte after it keeps a last zero from passing for a crash.
        for bytes in [pieces.sealed(), [pieces.unsealed(), vec![1]].concat()] {
            assert_damaged(&bytes, "hash chain");
            assert!(readable(&bytes).1);
        }
    }
}

#[test]
fn a_forged_chain_under_the_original_seal_never_plays() {
    let played = Match::plain(120);
    let original = Pieces::of(&played.bytes);
    let mut forged = original.clone();
    forged.chunks.truncate(original.segment(2).start);
    forged.index.truncate(2);
    forged.append(plain(ONE_RECORD), true, None);
    assert_eq!(verdict(&forged.resealed(None)), Verdict::Whole, "the forgery is sound by itself");
    assert!(failure(&forged.resealed(None), Checks::new().evidence(played.evidence.clone())).is_some());

    let forged_len = forged.index[2].len;
    // With lengths that fit, opening trusts the seal; with the old ones, it scans.
    for len in [forged_len, original.index[2].len] {
        forged.index = original.index.clone();
        forged.index[2].len = len;
        assert_damaged(&forged.sealed(), "not the one that the seal covers");
        assert_plays_nothing_wrong(&forged.sealed(), &played);
    }
}

#[test]
fn an_index_that_disagrees_with_the_chunks() {
    let original = Pieces::of(&Match::plain(300).bytes);
    let edits: [(&str, fn(&mut Vec<Segment>)); 7] = [
        ("index disagrees", |index| index[1].last_tick -= 1),
        ("index disagrees", |index| index[1].keyframe = None),
        ("index disagrees", |index| index[1].wall_ms += 1),
        ("marks disagree", |index| index[0].marks.insert(0, Mark::new("ban", "invented"))),
        ("wrong length", |index| (index[1].len, index[2].len) = (index[1].len + 1, index[2].len - 1)),
        ("does not cover", |index| drop(index.pop())),
        ("not the one", |index| drop(index.remove(0))),
    ];
    for (cause, edit) in edits {
        let mut pieces = original.clone();
        edit(&mut pieces.index);
        assert_damaged(&pieces.resealed(None), cause);
    }
    let mut pieces = original.clone();
    pieces.chunks.truncate(original.segment(4).start);
    assert_damaged(&pieces.sealed(), "is missing");
}

#[test]
fn a_wrong_key_and_a_key_against_an_unkeyed_demo() {
    let (keyed, unkeyed) = (small_match(true).bytes, small_match(false).bytes);
    let ways = [|digit| Checks::new().key(key(digit)), |digit| Checks::new().public_key(key(digit).public_key())];
    for checks in ways {
        assert_eq!(report(&keyed, checks('1')).authenticated_ticks(), Some(0..=35));
        assert_eq!(failure(&keyed, checks('2')), Some(CheckFailure::OtherKey));
        assert_eq!(failure(&unkeyed, checks('1')), Some(CheckFailure::Unsigned));
        assert_eq!(report(&unkeyed, checks('1')).verdict(), Verdict::Failed);
    }
    assert_eq!(failure(&keyed, ways[1]('2').public_key(key('1').public_key())), None);
    assert_eq!(report(&keyed, Checks::new()).authenticated_ticks(), None, "the header's key vouches for nothing");
}

#[test]
fn a_keyed_demo_resealed_without_its_key() {
    let pieces = Pieces::of(&small_match(true).bytes);
    assert_eq!(verdict(&pieces.resealed(Some(&key('1')))), Verdict::Whole);
    assert_damaged(&pieces.resealed(None), "the seal is not signed");
    assert_damaged(&pieces.resealed(Some(&key('2'))), "not signed by the key");
}

#[test]
fn a_tag_that_was_replaced_along_with_its_check() {
    let mut pieces = Pieces::of(&small_match(true).bytes);
    let piece = &mut pieces.chunks[1];
    let check: [u8; 4] = Hasher::new("check").part(piece.chunk.link.as_bytes()).part(&[7; 16]).check();
    piece.block.truncate(piece.block.len() - 20);
    piece.block.extend([7; 16].iter().chain(&check));
    let report = report(&pieces.sealed(), Checks::new().key(key('1')));
    let tick = pieces.chunks[1].chunk.fields.first_tick;
    assert_eq!((report.damage().unwrap().tick(), report.authenticated_ticks()), (Some(tick), None));
}

#[test]
fn a_crashed_demo_is_vouched_for_only_as_far_as_it_is_signed() {
    let mut pieces = Pieces::of(&small_match(true).bytes);
    let signed_through = pieces.chunks[pieces.segment(1).start].chunk.fields.last_tick;
    let (public, secret) = (Checks::new().public_key(key('1').public_key()), Checks::new().key(key('1')));
    let by_secret = report(&pieces.unsealed(), secret.clone());
    assert_eq!((by_secret.verdict(), by_secret.authenticated_ticks()), (Verdict::Unfinished, Some(0..=35)));

    pieces.append(plain(b"\x00\x01\x00\x01\x00\x06forged"), false, Some(&key('2')));
    let by_public = report(&pieces.unsealed(), public.clone());
    assert_eq!((by_public.ticks(), by_public.authenticated_ticks()), (Some(0..=36), Some(0..=signed_through)));
    assert_eq!(report(&pieces.unsealed(), secret).verdict(), Verdict::Damaged);
    assert_eq!(failure(&pieces.preamble.bytes, public), Some(CheckFailure::NothingVouched));

    pieces.append(plain(ONE_RECORD), true, Some(&key('2')));
    assert_damaged(&[pieces.unsealed(), vec![1]].concat(), "a segment is not signed");
}
