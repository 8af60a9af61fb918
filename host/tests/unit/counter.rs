//! Which of the demo's ticks each of the game's goes on.

use tickreel_recorder::TickRate;

use super::{Counter, Step, TICK_MAX};

/// Follows ticks like `100 101 0k`, at 10 Hz, where `k` stands for a keyframe. Gives the demo's tick after each, with
/// `L` if it was late, `?` if that was open, `W` if it was wild, and `R` where the numbering changed.
fn follow(ticks: &str) -> String {
    let mut counter = Counter::new(TickRate::hz(10));
    let mut begun = 0;
    let mut outcomes = Vec::new();
    for word in ticks.split(' ') {
        let (tick, note) = match counter.step(word.trim_end_matches('k').parse().unwrap(), begun, word.ends_with('k')) {
            Step::Next(tick) => (tick, ""),
            Step::Same => (begun, ""),
            Step::Late => (begun, "L"),
            Step::Doubtful => (begun, "?"),
            Step::Wild => (begun, "W"),
            Step::Renumber { demo, .. } => (demo.max(begun), "R"),
        };
        begun = tick;
        outcomes.push(format!("{tick}{note}"));
    }
    outcomes.join(" ")
}

#[test]
fn a_tick_up_to_a_second_back_is_late() {
    assert_eq!(follow("100 101 98 99 100 101 102"), "100 101 101L 101L 101L 101 102");
    assert_eq!(follow("100 90 91 101"), "100 100L 100L 101");
}

#[test]
fn a_tick_further_back_is_late_if_the_old_count_carries_on() {
    assert_eq!(follow("100 89 101"), "100 100? 101");
    assert_eq!(follow("100 3 3 100 101"), "100 100? 100 100 101");
    assert_eq!(follow("100 3 98 5000"), "100 100? 100L 5000");
}

#[test]
fn any_other_lower_tick_is_a_restart() {
    assert_eq!(follow("100 0 1 2"), "100 100? 102R 103");
    assert_eq!(follow("100 89 90 91"), "100 100? 102R 103");
    assert_eq!(follow("100 50 0 1"), "100 100? 101R 102");
    assert_eq!(follow("100 0 0k 1"), "100 100? 101R 102");
    assert_eq!(follow("100 0k 1"), "100 101R 102");
    assert_eq!(follow("100 99k 100 101"), "100 101R 102 103");
}

#[test]
fn a_stray_tick_with_a_keyframe_adds_no_time() {
    assert_eq!(follow("5000 3k 5001 5002"), "5000 5001R 5001R 5002");
    assert_eq!(follow("5000 3k 5000 5001 5002"), "5000 5001R 5001R 5001 5002");
}

#[test]
fn a_wild_tick_is_not_begun() {
    assert_eq!(follow(&format!("5 {} 6", 6 + TICK_MAX)), "5 5W 6");
    assert_eq!(follow(&format!("{} 0k", u64::MAX)), format!("{0} {0}W", u64::MAX));
}
