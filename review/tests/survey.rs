//! What a survey says of a demo that it cannot read all of.

use std::io;

use tickreel_player::{Demo, ErrorKind};
use tickreel_review::Survey;
use tickreel_suite::awkward::awkward_demos;

#[test]
fn damage_does_not_hide_a_later_failure_to_read() {
    let damaged = awkward_demos().into_iter().find(|demo| demo.about == "players join after damage").unwrap();
    let size = damaged.files[0].1.len() as u64;
    let trouble = |unreadable: std::ops::Range<u64>| {
        let on_read =
            move |offset| if unreadable.contains(&offset) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) };
        let demo = Demo::from_source(damaged.sources().remove(0).watched(on_read)).unwrap();
        Survey::default().read(&demo, 0..=u64::MAX, |_| {}).unwrap().kind()
    };
    assert_eq!(trouble(0..0), ErrorKind::Damaged);
    assert_eq!(trouble(size / 2..size * 3 / 4), ErrorKind::Io);
}
