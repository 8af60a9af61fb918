//! A match that outgrows its size cap goes on in the next part.

use tickreel_player::{Checks, Evidence, SealReason, Verdict};
use tickreel_recorder::{Clip, ErrorKind, Notice};
use tickreel_suite::{
    Fault, Memory,
    game::{self, Game},
};

use crate::helpers::{open, records, report, secs, wait_for_encoder};

const CAP: u64 = 32 << 10;

/// Plays a long match at the encoder's pace, checks its parts, and says how many start on a keyframe and how many do not.
fn parts(keyframes: bool, keyframe_secs: u64) -> (usize, usize) {
    let memory = Memory::default();
    let builder = game::builder(&memory).file("match.reel").file_bytes_max(Some(CAP));
    let mut game = Game::new(builder.keyframe_interval(secs(keyframe_secs)));
    game.keyframes = keyframes;
    for _ in 0..600 {
        game.play(10);
        wait_for_encoder(&game.recorder);
    }
    let late = game.recorder.late_notices();
    let last = game.recorder.finish().wait().unwrap();
    let finished = |notice| if let Notice::FileFinished(evidence) = notice { *evidence } else { panic!("{notice}") };
    let parts: Vec<Evidence> = late.map(finished).collect();
    assert!(parts.len() >= 4 && parts.last() == Some(&last));
    assert_eq!(parts[1].path(), Some("match.part2.reel".as_ref()));
    assert!(parts.is_sorted_by(|a, b| a.end_link() == b.start_link()));

    let (mut all, mut on_keyframe) = (Vec::new(), 0);
    for part in &parts {
        let bytes = memory.synced_bytes(part.path().unwrap());
        let report = report(&bytes, Checks::new().evidence(part.clone()));
        let reason = if *part == last { SealReason::Finished } else { SealReason::SizeCap };
        assert_eq!((report.verdict(), report.seal_reason()), (Verdict::Whole, Some(reason)));
        assert!(bytes.len() as u64 <= CAP && (*part == last || bytes.len() as u64 > CAP / 2), "{}", bytes.len());
        on_keyframe += usize::from(open(&bytes).keyframe_ticks().next() == part.ticks().map(|ticks| *ticks.start()));
        all.extend(records(&open(&bytes)));
    }
    assert!(all == game.records);
    (on_keyframe, parts.len() - on_keyframe)
}

#[test]
fn parts_start_on_keyframes_which_the_cap_asks_for() {
    assert_eq!(parts(true, 5).1, 0);
    assert_eq!(parts(true, 100_000).1, 0);
}

#[test]
fn without_keyframes_parts_still_keep_the_cap_and_lose_nothing() {
    assert_eq!(parts(false, 5).0, 0);
}

#[test]
fn a_part_that_cannot_be_made_fails_the_match() {
    let memory = Memory::default();
    memory.inject("match.part2.reel", 0, Fault::Fail);
    let mut game = Game::new(game::builder(&memory).file("match.reel").file_bytes_max(Some(CAP)));
    game.play(2000);
    assert_eq!(game.recorder.finish().wait().unwrap_err().path(), Some("match.part2.reel".as_ref()));
}

#[test]
fn parts_that_are_smaller_than_the_queue_cannot_pile_up_on_a_hung_disk() {
    let memory = Memory::default();
    memory.inject("match.reel", 2, Fault::Hang);
    let mut game = Game::new(game::builder(&memory).blocking(false).file("match.reel").file_bytes_max(Some(CAP)));
    game.bulky = true;
    for _ in 0..200 {
        game.play(10);
        wait_for_encoder(&game.recorder);
    }
    assert!(game.recorder.stats().open_files() <= 16, "{:?}", game.recorder.stats());
    let clip = game.recorder.save_clip("elsewhere.reel", Clip::last(secs(10))).unwrap();
    assert_eq!(game.recorder.finish().wait().unwrap_err().kind(), ErrorKind::Overflow);
    clip.wait().unwrap();
    memory.wake();
}
