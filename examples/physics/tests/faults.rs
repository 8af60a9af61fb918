//! The clean game passes, and each planted fault is caught on its first tick.

use physics::{BUILD, Fault, Findings, Game, examine, record};
use tickreel_determinism::{InputPlayer, ReplayOptions, player::Demo};
use tickreel_suite::mix;

const TICKS: u64 = 250;

fn played(fault: Option<Fault>) -> (Demo, Vec<Vec<u32>>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.reel");
    let truth = record(&path, fault, TICKS).unwrap();
    (Demo::from_source(std::fs::read(path).unwrap()).unwrap(), truth)
}

#[test]
fn the_clean_game_passes_every_check_and_its_seeks_are_exact_to_the_bit() {
    let (demo, truth) = played(None);
    let Findings { replay, audit, sync_test } = examine(&demo, None);
    assert_eq!(replay.unwrap().to_string(), "250 ticks, 250 checksums compared, 0 different");
    assert_eq!((audit.unwrap(), sync_test.unwrap()), (4, TICKS));

    assert!(truth.windows(2).all(|pair| pair[0] != pair[1]), "something moves on every tick");
    let mut player =
        InputPlayer::new(demo, Game::new(None), &ReplayOptions::new(BUILD).tolerate_differences()).unwrap();
    for tick in (0..24).map(|number| mix(number) % TICKS).chain([240, 239, 120, 0]) {
        player.seek(tick).unwrap();
        assert!(player.game().bits() == truth[tick as usize], "after a seek to {tick}");
    }
}

#[test]
fn what_a_step_takes_from_outside_is_caught_on_that_tick() {
    for fault in [Fault::WallClock, Fault::UnseededRandom, Fault::HashMapOrder] {
        let Findings { replay, sync_test, .. } = examine(&played(Some(fault)).0, Some(fault));
        for error in [replay.unwrap_err(), sync_test.unwrap_err()] {
            assert_eq!((error.tick(), error.parts()), (Some(fault.first_tick()), &["bodies".into()][..]), "{error}");
        }
    }
}

#[test]
fn state_that_a_keyframe_lacks_passes_a_replay_and_is_caught_by_the_other_two() {
    let fault = Some(Fault::MissingState);
    let (demo, _) = played(fault);
    let Findings { replay, audit, sync_test } = examine(&demo, fault);
    assert_eq!(replay.unwrap().different, 0);
    assert_eq!(sync_test.unwrap_err().tick(), fault.map(Fault::first_tick));
    let error = audit.unwrap_err();
    assert_eq!(error.tick(), demo.keyframe_ticks().find(|tick| Some(*tick) >= fault.map(Fault::first_tick)), "{error}");
}
