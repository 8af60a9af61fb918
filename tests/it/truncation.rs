//! A demo that is cut short is unfinished, and plays exactly its whole chunks.

use tickreel_player::{Checks, Demo, ErrorKind, Verdict, verify};
use tickreel_suite::game::{Made, Match};

use crate::{
    forge::Pieces,
    helpers::{Viewer, key, open, records, report, secs, verdict},
};

/// Short, with two segments, both audiences and marks.
pub fn small_match(keyed: bool) -> Match {
    Match::record(
        |builder| if keyed { builder.key(key('1')) } else { builder }.keyframe_interval(secs(2)),
        |game| game.play(36),
    )
}

fn records_through(played: &Match, last_tick: Option<u64>) -> Vec<Made> {
    played.records.iter().filter(|(tick, ..)| Some(*tick) <= last_tick).cloned().collect()
}

#[test]
fn cut_at_every_byte() {
    for keyed in [false, true] {
        let played = small_match(keyed);
        let pieces = Pieces::of(&played.bytes);
        for len in 1..played.bytes.len() {
            let cut = &played.bytes[..len];
            let last_tick = pieces.chunks.iter().rfind(|piece| piece.span.end <= len).map(|p| p.chunk.fields.last_tick);
            let report = report(cut, Checks::new());
            assert_eq!((report.verdict(), report.final_hash()), (Verdict::Unfinished, None), "cut at {len}");
            assert_eq!(report.ticks().map(|ticks| *ticks.end()), last_tick);
            if len < pieces.preamble.bytes.len() {
                assert_eq!(Demo::from_source(cut.to_vec()).unwrap_err().kind(), ErrorKind::Unfinished);
                continue;
            }
            assert_eq!(records(&open(cut)), records_through(&played, last_tick), "cut at {len}");
            let mut viewer = Viewer::new(open(cut));
            viewer.play(secs(60));
            assert_eq!(viewer.state, last_tick.map(|tick| played.truth[&tick]).unwrap_or_default());
        }
    }
}

#[test]
fn a_zeroed_tail_from_any_byte_is_unfinished() {
    let played = small_match(false);
    let pieces = Pieces::of(&played.bytes);
    for start in 1..played.bytes.len() {
        let mut bytes = played.bytes[..start].to_vec();
        bytes.resize(played.bytes.len() + 100, 0);
        assert_eq!(verdict(&bytes), Verdict::Unfinished, "zeros from {start}");
        if start >= pieces.preamble.bytes.len() {
            let last = pieces.chunks.iter().take_while(|piece| bytes[piece.span.clone()] == piece.block).last();
            assert_eq!(
                records(&open(&bytes)),
                records_through(&played, last.map(|piece| piece.chunk.fields.last_tick))
            );
        }
    }
}

#[test]
fn zeros_with_anything_after_them_are_damage() {
    let played = small_match(false);
    let mut bytes = played.bytes[..Pieces::of(&played.bytes).chunks[2].span.start + 9].to_vec();
    bytes.resize(bytes.len() + 1_000_000, 0);
    bytes.push(1);
    assert_eq!(verdict(&bytes), Verdict::Damaged);
}

#[test]
fn an_unfinished_demo_has_its_marks_and_keyframes() {
    let played = Match::plain(500);
    let (sealed, unsealed) = (played.demo(), open(&Pieces::of(&played.bytes).unsealed()));
    assert!(sealed.marks().count() > 5 && sealed.marks().all(|mark| mark.audience().is_public()));
    assert!(unsealed.marks().eq(sealed.marks()) && unsealed.keyframe_ticks().eq(sealed.keyframe_ticks()));
}

#[test]
fn other_files_are_no_demos() {
    for bytes in [&b""[..], b"{\"tick\":1}\n", &[0; 4096], b"\x89REEL\n\x1a\x01\x00 copied as text"] {
        assert_eq!(verify(&bytes.to_vec(), &Checks::new()).unwrap_err().kind(), ErrorKind::NotADemo);
    }
}
