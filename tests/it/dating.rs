//! Damage is dated from the last point that is vouched for, and recovery says which ticks nothing vouches for.

use tickreel_player::{Checks, recover};
use tickreel_suite::game::Match;

use crate::{
    cases::keyed_match,
    forge::{ONE_RECORD, Pieces, plain},
    helpers::{key, open, report},
};

/// The tick of the damage as verifying, playing and recovering give it.
fn dates(bytes: &[u8]) -> [Option<u64>; 3] {
    let played = open(bytes).read().find_map(Result::err).unwrap();
    let recovery = recover(&bytes.to_vec(), Vec::new()).unwrap();
    [report(bytes, Checks::new()).damage().unwrap().tick(), played.tick(), recovery.damage().unwrap().tick()]
}

/// A keyed match in which the end of segment 3 is replaced by a chunk with a correct check.
fn forged() -> (Pieces, Pieces) {
    let original = Pieces::of(&keyed_match().bytes);
    let mut forged = original.clone();
    forged.chunks.truncate(original.segment(3).start + 1);
    forged.index.truncate(4);
    let kept = &forged.chunks.last().unwrap().chunk;
    forged.index[3].end_link = kept.link;
    forged.index[3].last_tick = kept.fields.last_tick;
    forged.append(plain(b"\x00\x01\x00\x01\x00\x06forged"), false, Some(&key('2')));
    forged.chunks.extend_from_slice(&original.chunks[original.segment(4).start..]);
    forged.index.clone_from(&original.index);
    (original, forged)
}

#[test]
fn a_forged_chunk_is_never_dated_after_itself() {
    let (original, forged) = forged();
    for bytes in [forged.sealed(), forged.unsealed()] {
        assert_eq!(dates(&bytes), [Some(original.index[3].first_tick); 3]);
    }
}

#[test]
fn a_forged_end_cannot_pass_for_a_damaged_seal() {
    let mut pieces = Pieces::of(&keyed_match().bytes);
    let last_signed = pieces.index.last().unwrap().first_tick;
    pieces.append(plain(b"\x00\x01\x00\x01\x00\x06forged"), false, Some(&key('2')));
    assert_eq!(dates(&pieces.sealed()), [Some(last_signed); 3]);
}

#[test]
fn a_flipped_bit_has_one_date_for_every_reader() {
    let played = Match::plain(200);
    let pieces = Pieces::of(&played.bytes);
    for piece in &pieces.chunks {
        let own = pieces.index.iter().rfind(|segment| segment.offset <= piece.span.start as u64).unwrap();
        for at in [piece.span.start, piece.span.end - 6] {
            let mut bytes = played.bytes.clone();
            bytes[at] ^= 1;
            assert_eq!(dates(&bytes), [Some(own.first_tick); 3], "at {at}");
        }
    }
}

#[test]
fn recovery_names_the_ticks_that_no_signature_covers() {
    let unvouched = |bytes: Vec<u8>| recover(&bytes, Vec::new()).unwrap().unvouched_ticks().to_vec();
    let (original, forged) = forged();
    let after_signature = |nth| original.chunks[original.segment(nth).start].chunk.fields.last_tick + 1;
    let (forged_tick, last) = (after_signature(3), original.index.len() - 1);
    assert_eq!(unvouched(forged.sealed()), [forged_tick..=forged_tick, after_signature(last)..=599]);
    assert_eq!(unvouched(original.sealed()), []);

    let mut unkeyed = Pieces::of(&Match::plain(100).bytes);
    assert_eq!(unvouched(unkeyed.sealed()), []);
    unkeyed.append(plain(ONE_RECORD), true, None);
    assert_eq!(unvouched(unkeyed.unsealed()), [0..=100]);
}
