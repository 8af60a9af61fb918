//! Playing, stepping, speed, marks and the loop: each by its button and by each of its keys.

use bevy_tickreel::player::PlaybackStatus;

use crate::{
    Check, checks,
    demos::{BAN, FIRST, HZ, KILLS, LAST, header},
    probe::Seen,
    viewer::{Viewer, move_to, output_of},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    play_and_pause,
    jumps_and_steps,
    speed_steps_and_stops_at_its_limits,
    the_ends_hold_and_play_starts_again,
    previous_and_next_mark,
    the_loop_by_keys,
    the_loop_by_its_button,
    a_loop_may_end_among_skipped_ticks,
    only_a_whole_left_click_counts,
];

/// Clicks the button of this name, or presses the keys in `key NAME...`.
fn work(viewer: &Viewer, control: &str) -> Seen {
    control.strip_prefix("key ").map_or_else(|| viewer.click(control), |key| viewer.keys(key))
}

fn play_and_pause(viewer: &Viewer) {
    viewer.open_plain();
    for (nth, control) in (1..).zip(["TogglePause", "key space", "key k"]) {
        assert!(work(viewer, control).is_playing(), "{control}");
        assert_eq!(viewer.pass(1000).tick(), FIRST + nth * HZ, "{control}");
        assert!(!work(viewer, control).is_playing(), "{control}");
        assert_eq!(viewer.pass(1000).tick(), FIRST + nth * HZ, "{control}");
    }
    let seen = viewer.look();
    assert_eq!((seen.text("elapsed"), seen.text("total")), ("0:03.00", "/ 2:00.00"));
    assert!(seen.text("tick").ends_with("1060"), "{}", seen.text("tick"));
}

fn jumps_and_steps(viewer: &Viewer) {
    viewer.open_plain();
    let (mut tick, jump) = (viewer.go_to(2000).tick(), 5 * HZ as i64);
    for (ticks, controls) in [
        (jump, &["JumpForward", "key Right", "key l"][..]),
        (-jump, &["JumpBack", "key Left", "key j"]),
        (1, &["StepForward", "key period"]),
        (-1, &["StepBack", "key comma"]),
        (3 * jump - 2, &["key Right Right comma Right comma"]),
    ] {
        for control in controls {
            tick = tick.checked_add_signed(ticks).unwrap();
            let seen = work(viewer, control);
            assert_eq!((seen.tick(), seen.is_playing()), (tick, false), "{control}");
        }
    }
    assert!(viewer.keys("space Right").is_playing(), "a jump plays on");
    assert!(!viewer.keys("period").is_playing(), "a step pauses");
}

fn speed_steps_and_stops_at_its_limits(viewer: &Viewer) {
    viewer.open_plain();
    let steps = |controls: &[&str]| controls.iter().map(|control| work(viewer, control).speed).collect::<Vec<_>>();
    let faster = ["Faster", "key Up", "key greater", "key Up", "key Up", "key Up"];
    assert_eq!(steps(&faster), [1.5, 2.0, 3.0, 4.0, 8.0, 8.0]);
    assert_eq!(viewer.keys("space").text("speed"), "8×");
    assert_eq!(viewer.pass(1000).tick(), FIRST + 8 * HZ);
    assert_eq!(steps(&["Slower", "NormalSpeed", "key Down", "key less", "key Down"]), [4.0, 1.0, 0.5, 0.25, 0.25]);
    assert_eq!(viewer.pass(1000).tick(), FIRST + 8 * HZ + HZ / 4);
    assert_eq!(steps(&["key BackSpace"]), [1.0]);
}

fn the_ends_hold_and_play_starts_again(viewer: &Viewer) {
    viewer.open_plain();
    assert_eq!(viewer.keys("Left comma").tick(), FIRST);
    assert_eq!(viewer.keys("End").tick(), LAST);
    assert_eq!(viewer.keys("Right period").tick(), LAST);
    assert_eq!(viewer.keys("comma").tick(), LAST - 1);
    viewer.keys("space");
    let ended = viewer.pass(3000);
    assert_eq!((ended.tick(), ended.status), (LAST, Some(PlaybackStatus::Finished)));
    let again = viewer.click("TogglePause");
    assert_eq!((again.tick(), again.is_playing()), (FIRST, true));
    assert_eq!(viewer.keys("Right Home").tick(), FIRST);
}

fn previous_and_next_mark(viewer: &Viewer) {
    viewer.open_plain();
    let ticks = |controls: [&str; 4]| controls.map(|control| work(viewer, control).tick());
    assert_eq!(ticks(["NextMark", "key Next", "key bracketright", "key Next"]), [KILLS[0], KILLS[1], BAN, BAN]);
    viewer.keys("End");
    let back = ticks(["PreviousMark", "key Prior", "key bracketleft", "key Prior"]);
    assert_eq!(back, [BAN, KILLS[1], KILLS[0], KILLS[0]]);

    viewer.keys("Next space");
    assert_eq!(viewer.pass(500).tick(), KILLS[1] + HZ / 2);
    assert_eq!(viewer.keys("Prior").tick(), KILLS[0], "a mark that has only just played is passed over");
    viewer.click("kind kill");
    assert_eq!(viewer.keys("Next").tick(), BAN, "hidden marks are passed over");
}

fn the_loop_by_keys(viewer: &Viewer) {
    viewer.open_plain();
    viewer.go_to(2000);
    let seen = viewer.keys("a Right b");
    assert_eq!((seen.looped.clone(), seen.shows("loop range")), (Some(2000..=2100), true));
    viewer.keys("space");
    assert_eq!(viewer.pass(50).tick(), 2000, "playing on from B");
    assert_eq!(viewer.pass(4950).tick(), 2099);
    let again = viewer.pass(3000);
    assert_eq!((again.tick(), again.is_playing()), (2000, true));

    viewer.keys("Right Right");
    assert_eq!(viewer.pass(1000).tick(), 2220, "a seek leaves the loop");
    let cleared = viewer.keys("Left Left x");
    assert_eq!((cleared.looped.clone(), cleared.shows("loop range")), (None, false));
    assert_eq!(viewer.pass(5000).tick(), 2120);

    assert_eq!(viewer.keys("End b Left a").looped, Some(LAST - 5 * HZ..=LAST));
    assert_eq!(viewer.pass(6000).tick(), LAST - 5 * HZ, "B may be the last tick");
}

fn the_loop_by_its_button(viewer: &Viewer) {
    viewer.open_plain();
    viewer.go_to(2000);
    assert_eq!(viewer.click("loop").text("loop"), "Set B");
    assert_eq!(viewer.click("loop").looped, None, "a loop of one tick would look like a hang");
    viewer.keys("Left");
    assert_eq!(viewer.click("loop").looped, Some(1900..=2000));
    let cleared = viewer.click("loop");
    assert_eq!((cleared.looped.clone(), cleared.text("loop")), (None, "Loop"));
}

fn a_loop_may_end_among_skipped_ticks(viewer: &Viewer) {
    let demo = viewer.folder.record("skips.reel", header(), |recorder| {
        let world = recorder.channel("world").unwrap();
        for tick in (0..100).chain(50_000..50_100) {
            recorder.advance(tick, |keyframe| keyframe.put(world, [0]));
            recorder.record(world, [1]);
        }
    });
    viewer.open(&demo.path);
    viewer.go_to(20_000);
    viewer.keys("b");
    viewer.go_to(90);
    assert_eq!(viewer.keys("a space").looped, Some(90..=20_000));
    assert_eq!(viewer.pass(1000).tick(), 90);
}

fn only_a_whole_left_click_counts(viewer: &Viewer) {
    let seen = viewer.open_plain();
    let (button, away) = (move_to(seen.rect("JumpForward").center()), move_to(seen.rect("title").center()));
    assert_eq!(viewer.input(&format!("{button} click --delay 0 3")).tick(), FIRST);
    assert!(viewer.until_text("tooltip text", "Forward 5 seconds").text("tooltip text").contains("→ or L"));
    viewer.input("mousedown 1");
    viewer.input(&away);
    assert_eq!(viewer.input("mouseup 1").tick(), FIRST, "released elsewhere");

    // From inside a frame, so that the next one gets the move, the press and the release together.
    viewer.ask(move |_| output_of("xdotool", &format!("{button} click --delay 0 1")));
    assert_eq!(viewer.input("").tick(), FIRST + 5 * HZ);
    assert_eq!(viewer.input("click --repeat 2 --delay 0 1").tick(), FIRST + 15 * HZ);
}
