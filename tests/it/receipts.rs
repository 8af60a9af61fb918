//! Evidence in mid-match, which needs no disk.

use tickreel_player::{CheckFailure, Checks, Verdict};
use tickreel_recorder::{ErrorKind, Notice};
use tickreel_suite::{
    Fault, Memory,
    game::{self, Game},
    wait_until,
};

use crate::helpers::{failure, key, report};

#[test]
fn a_receipt_comes_while_the_disk_hangs_and_holds_against_the_match_crashed_or_sealed() {
    let memory = Memory::default();
    memory.inject("match.reel", 2, Fault::Hang);
    let mut game = Game::new(game::builder(&memory).key(key('1')).file("match.reel").blocking(false));
    assert_eq!(game.recorder.receipt().unwrap_err().kind(), ErrorKind::Invalid);
    game.play(77);
    game.begin_tick();
    let receipt = game.recorder.receipt().unwrap();
    game.recorder.flush();
    game.act(1);
    game.end_tick();
    game.play(1);
    let receipt = receipt.wait().unwrap();
    assert_eq!((receipt.ticks(), receipt.final_hash(), receipt.path()), (Some(0..=77), None, None));
    assert!(receipt.is_signed_by(&key('1').public_key()));

    let checks = Checks::new().evidence(receipt);
    assert_eq!(failure(&memory.bytes("match.reel"), checks.clone()), Some(CheckFailure::ShorterThanEvidence));
    memory.wake();
    game.play(15);
    wait_until("the disk has caught up", || game.recorder.stats().last_written_tick() > Some(77));
    let crashed = report(&memory.bytes("match.reel"), checks.clone());
    assert_eq!((crashed.verdict(), crashed.authenticated_ticks()), (Verdict::Unfinished, Some(0..=77)));
    game.recorder.finish().wait().unwrap();
    assert_eq!(report(&memory.bytes("match.reel"), checks).verdict(), Verdict::Whole);
}

#[test]
fn a_receipt_matches_the_part_that_holds_its_tick_in_a_file_that_started_late() {
    let memory = Memory::default();
    let mut game = Game::new(game::builder(&memory).file_bytes_max(Some(16 << 10)));
    game.play(300);
    game.recorder.start_file("match.reel").unwrap();
    let mut receipts = Vec::new();
    for _ in 0..40 {
        game.play(61);
        receipts.push((game.tick - 1, game.recorder.receipt().unwrap()));
    }
    let late = game.recorder.late_notices();
    game.recorder.finish().wait().unwrap();
    let parts: Vec<_> =
        late.map(|notice| if let Notice::FileFinished(part) = notice { part } else { panic!("{notice}") }).collect();
    assert!(parts.len() > 2);
    for (tick, receipt) in receipts {
        let part = parts.iter().find(|part| part.ticks().unwrap().contains(&tick)).unwrap();
        let report = report(&memory.bytes(part.path().unwrap()), Checks::new().evidence(receipt.wait().unwrap()));
        assert_eq!(
            (report.verdict(), report.authenticated_ticks()),
            (Verdict::Whole, Some(*part.ticks().unwrap().start()..=tick))
        );
    }
}
