//! Hostile bytes behind correct hashes, where only the parsers stand between them and the reader.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tickreel_format::raw::{
    block::{self, BlockKind},
    chain::Hasher,
    preamble::{LEAD, Preamble},
    section::Stored,
};
use tickreel_player::{Checks, Demo, ErrorKind, Verdict, verify};
use tickreel_suite::game::Match;

use crate::{
    forge::{ONE_RECORD, Pieces, plain},
    helpers::{assert_damaged, open, readable, verdict},
};

fn base() -> Pieces {
    Pieces::of(&Match::plain(5).bytes)
}

fn with_stream(main: Stored<'_>) -> Vec<u8> {
    let mut pieces = base();
    pieces.append(main, true, None);
    pieces.resealed(None)
}

#[track_caller]
fn assert_refused(main: Stored<'_>, cause: &str) {
    let bytes = with_stream(main);
    assert_damaged(&bytes, cause);
    assert!(readable(&bytes).1);
}

/// The start of a zstd frame, as a recorder leaves it.
fn deflate(bytes: &[u8], window_log: u32) -> Vec<u8> {
    use std::io::Write;
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(window_log).unwrap();
    encoder.write_all(bytes).and_then(|()| encoder.flush()).unwrap();
    encoder.get_ref().clone()
}

#[test]
fn a_chunk_that_declares_gigabytes() {
    assert_eq!(verdict(&with_stream(plain(ONE_RECORD))), Verdict::Whole);
    let stored = deflate(ONE_RECORD, 20);
    assert_refused(Stored { bytes: &stored, inflated_len: Some(3 << 30) }, "3221225472 decoded bytes");
    assert_refused(plain(b"\x00\xff\xff\xff\xff\x0f"), "4294967295 more records");
    assert_refused(plain(b"\xff\xff\xff\xff\x0f"), "4294967295 more channels");
    assert_refused(plain(b"\x01\x01m\x00\x00\x01\x00\x01\x00\xff\xff\xff\xff\x7f"), "more bytes of payloads");
    assert_refused(plain(b"\x01\x01m\x00\x00\x01\x00\x01\x00\xff\xff\xff\x07"), "do not match their lengths");

    let mut bytes = base().unsealed();
    bytes.extend(block::head(BlockKind::Chunk, (1 << 28) - 1).into_iter().chain([1]));
    assert_damaged(&bytes, "bytes in a block");
}

/// One check in 256 ends in a zero, as a block does that a crash has torn.
#[test]
fn a_last_chunk_that_passes_its_check_is_not_taken_for_torn() {
    let bytes = include_bytes!("../found/check_ends_in_zero.reel");
    assert!(bytes.ends_with(&[0]));
    assert_damaged(bytes, "not one zstd frame");
}

#[test]
fn zstd_that_breaks_its_bounds() {
    let len = Some(ONE_RECORD.len());
    assert_eq!(verdict(&with_stream(Stored { bytes: &deflate(ONE_RECORD, 23), inflated_len: len })), Verdict::Whole);
    assert_refused(Stored { bytes: &deflate(ONE_RECORD, 24), inflated_len: len }, "cannot be decompressed");
    assert_refused(Stored { bytes: &deflate(&vec![0; 50 << 20], 20), inflated_len: len }, "declared length");
    assert_refused(Stored { bytes: &deflate(ONE_RECORD, 20), inflated_len: Some(100 << 20) }, "declared length");
    assert_refused(Stored { bytes: &zstd::encode_all(ONE_RECORD, 1).unwrap(), inflated_len: len }, "frame ends");
}

#[test]
fn a_segment_that_adds_up_to_too_much_is_refused_before_it_is_decompressed() {
    let mut pieces = base();
    for new_segment in [true, false] {
        pieces.append(Stored { bytes: b"not zstd", inflated_len: Some(100 << 20) }, new_segment, None);
    }
    let error = open(&pieces.resealed(None)).records().find_map(Result::err).unwrap();
    assert!(error.cause().contains("decoded bytes in a segment"), "{error}");
}

#[test]
fn sections_that_break_the_rules() {
    for (main, cause) in [
        (&b"\x00\x00"[..], "section is empty"),
        (b"\x00\x01\x00\x01\x00\x00", "never declared"),
        (b"\x01\x01m\x00\x00\x01\x05\x01\x00\x00", "outside its chunk's ticks"),
        (b"\x01\x01m\x00\x00\x01\x00\x02\x00\x00", "keyframe part is out of place"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x01\x00", "bulk stream"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x03\x00", "unknown way"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x10\x00", "unknown way"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x02\x00", "unknown way"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x01\x03\x00\x00", "transformed in an unknown way"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x09\x00\x00\x02\x00\x00", "masks are cut short"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x01\x00\x00\x02\x00\x01", "do not match its masks"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x01\x08\x00\x01\x00", "mostly padding"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x81\x80\x80\x08\x00\x00\x00", "more transformed bytes"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x01\x00\x00\x04\x01\x00\x00\x00", "1 jumps"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x10\x00\x00\x05\x01\x10\x00\x00\x00", "outside its records"),
        (b"\x01\x01m\x00\x00\x01\x00\x01\x08\x10\x00\x00\x09\x01\x00\xff\xff\xff\xff\x7f\x00\x00", "too far"),
        (b"\x01\x01\xff\x00\x00\x01\x00\x01\x00\x00", "not UTF-8"),
        (b"\x00\x01\x00\x00\x00\x04\x00\x00\x00\x00", "left over"),
    ] {
        assert_refused(plain(main), cause);
    }
}

/// A demo of just a header with this map.
fn with_header(map: &[u8]) -> Vec<u8> {
    let check: [u8; 4] = Hasher::new("root").part(LEAD).part(map).check();
    [LEAD, &block::frame(BlockKind::Header, &[map, &check].concat())[..], &[1]].concat()
}

/// A real header's map with one more key and value.
fn header_plus(pair: &[u8]) -> Vec<u8> {
    let Preamble { bytes, .. } = base().preamble;
    let map = &bytes[LEAD.len() + block::HEAD_BYTES..bytes.len() - 4];
    with_header(&[&[map[0] + 1], &map[1..], pair].concat())
}

#[test]
fn a_future_version_or_required_feature_is_refused_by_name() {
    let mut future = base().sealed();
    future[8] = 2;
    for (bytes, name) in [(future, "version 2"), (header_plus(b"\xa8requires\x91\xa9holograms"), "holograms")] {
        for error in [verify(&bytes, &Checks::new()).unwrap_err(), Demo::from_source(bytes.clone()).unwrap_err()] {
            assert!(error.kind() == ErrorKind::NewerFormat && error.to_string().contains(name), "{error}");
        }
    }
}

#[test]
fn unknown_header_keys_are_passed_over_and_hostile_ones_refused() {
    assert_eq!(open(&header_plus(b"\xa5later\x92\x01\x81\xa1a\xc0")).header().game(), "fold");
    assert_damaged(&header_plus(&[b"\xa4deep", &[0x91; 100_000][..], &[0]].concat()), "header");
    assert_damaged(&header_plus(b"\xa4huge\xdb\xff\xff\xff\xff"), "header");
    assert_damaged(&header_plus(b"\xa4game\xa5other"), "duplicate");
    assert_damaged(&with_header(b"\x90"), "not a MessagePack map");
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn verify_and_the_reader_agree_on_any_section(edits in prop::collection::vec((0..30usize, 0..6u8), 1..4)) {
        let mut main = b"\x02\x01a\x00\x00\x01b\x01\x00\x03\x00\x00\x00\x01\x03\x01\x00\x01\x02\x00\x03abcdef\x00\x00\x00".to_vec();
        edits.into_iter().for_each(|(at, byte)| main[at] = byte);
        main.truncate(27 + usize::from(main[29]) % 4);
        let bytes = with_stream(plain(&main));
        let damage = verify(&bytes, &Checks::new()).unwrap().damage().cloned();
        // Only verifying compares the marks in the seal.
        prop_assert_eq!(readable(&bytes).1, damage.is_some_and(|damage| !damage.cause().contains("marks disagree")));
    }
}
