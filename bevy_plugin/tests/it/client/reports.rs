//! Saving reports: their length, their size, and what can go wrong.

use std::{fs, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{client::ReportBug, player::Demo, prelude::*};
use tickreel_review::client::LineKind;
use tickreel_suite::noise;

use super::{
    game::{Game, HZ, lines, read},
    tick,
};

#[test]
fn a_report_reaches_back_by_the_budgets_time_even_to_before_the_first_connection() {
    let mut game = Game::new(|plugin| plugin.with_budget(Duration::from_secs(40), 1 << 20));
    for second in 0..200 {
        if second > 180 {
            game.recording().set_server_tick(tick(second));
        }
        game.pass(1000);
    }
    let ticks = game.report().ticks().unwrap();
    assert!((40..=50).contains(&((ticks.end() - ticks.start()) / HZ)), "{ticks:?}");
}

#[test]
fn a_report_stays_within_the_budgets_bytes_and_keeps_the_newest() {
    const BUDGET: u64 = 256 << 10;
    let mut game = Game::new(|plugin| plugin.with_budget(Duration::from_secs(600), BUDGET as usize));
    for step in 0..500 {
        game.recording().record(RecordChannel::bytes("noise"), noise(step, 4096));
        game.recording().input(format!("step {step}"));
        game.pass(100);
    }
    game.world().trigger(ReportBug::default());
    let path = game.outcome().unwrap();
    let bytes = fs::metadata(&path).unwrap().len();
    assert!((BUDGET / 2..=BUDGET).contains(&bytes), "{bytes} bytes");
    assert_eq!(lines(&Demo::open_file(path).unwrap(), LineKind::Input).last().unwrap(), "step 499");
}

#[test]
fn a_second_mark_during_the_post_roll_extends_the_same_report() {
    let mut game = Game::new(|plugin| plugin.with_post_roll(Duration::from_secs(3)));
    for seconds in [2, 3] {
        game.tap(&[KeyCode::F9]);
        game.pass(0);
        for _ in 0..seconds {
            assert!(game.recording().is_saving());
            game.pass(1000);
        }
    }
    let report = Demo::open_file(game.outcome().unwrap()).unwrap();
    let marks = read(&report).lines.into_iter().filter(|line| line.kind == LineKind::Mark).map(|line| line.tick);
    assert_eq!((marks.collect(), report.ticks()), (vec![0, 2 * HZ], Some(0..=5 * HZ)));
}

#[test]
fn exiting_right_after_the_key_still_saves_the_report() {
    for is_orderly in [true, false] {
        let mut game = Game::new(|plugin| plugin.with_post_roll(Duration::MAX));
        game.tap(&[KeyCode::F9]);
        if is_orderly {
            game.app.add_systems(Last, |mut exit: MessageWriter<AppExit>| _ = exit.write(AppExit::Success));
        }
        game.pass(20);
        assert_eq!(game.told().outcomes.iter().flatten().count(), usize::from(is_orderly));
        drop(game.app);
        let path = game.folder.path().join("reports").read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!(lines(&Demo::open_file(path).unwrap(), LineKind::Mark).len(), 1);
    }
}

#[test]
fn a_report_is_saved_if_its_frame_never_ends() {
    let mut game = Game::new(|plugin| plugin);
    game.world().trigger(ReportBug::new("about to panic"));
    drop(game.app);
    let path = game.folder.path().join("reports").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(lines(&Demo::open_file(path).unwrap(), LineKind::Mark).len(), 1);
}

#[test]
fn a_report_just_before_a_new_beginning_gets_the_past_and_the_next_gets_none_of_it() {
    let mut game = Game::new(|plugin| plugin);
    game.recording().input("before the kick");
    game.pass(20);
    game.world().trigger(ReportBug::new("kicked"));
    game.recording().input("of the last player");
    game.recording().begin(super::game::header());
    let report = Demo::open_file(game.outcome().unwrap()).unwrap();
    assert_eq!(lines(&report, LineKind::Input), ["before the kick"]);
    assert_eq!(lines(&report, LineKind::Mark).len(), 1);
    assert_eq!(lines(&game.report(), LineKind::Input), [""; 0]);
}

#[test]
fn a_full_folder_refuses_a_report_and_deletes_none() {
    let mut game = Game::new(|plugin| plugin.with_folder_bytes_max(100));
    let folder = game.folder.path().join("reports");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("savegame.reel"), [0; 1000]).unwrap();
    let save = |game: &mut Game| {
        game.tap(&[KeyCode::F9]);
        game.outcome()
    };
    let first = save(&mut game).unwrap();
    let failed = save(&mut game).unwrap_err();
    assert!(failed.is_folder_full && failed.reason.contains("the limit is 100"), "{failed:?}");
    assert_eq!(folder.read_dir().unwrap().count(), 2);

    fs::remove_file(first).unwrap();
    assert_eq!(lines(&Demo::open_file(save(&mut game).unwrap()).unwrap(), LineKind::Mark).len(), 3);
}

#[test]
fn a_folder_that_cannot_be_made_and_a_header_that_cannot_be_stored_fail_the_report_and_not_the_game() {
    let mut game = Game::new(|plugin| plugin);
    fs::write(game.folder.path().join("reports"), "a file").unwrap();
    game.tap(&[KeyCode::F9]);
    let failed = game.outcome().unwrap_err();
    assert!(!failed.is_folder_full && failed.reason.contains("reports"), "{failed:?}");

    game.recording().begin(super::game::header().with_metadata("huge", &"x".repeat(32 << 20)));
    game.tap(&[KeyCode::F9]);
    assert!(game.outcome().unwrap_err().reason.starts_with("nothing is being recorded"));
}
