//! Clicking, dragging and hovering on the timeline.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tickreel::Playback;

use crate::{
    Check, checks,
    demos::{BAN, FIRST, HZ, KILLS, LAST, header},
    probe::Seen,
    viewer::{SIZE, Viewer, move_to},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_click_seeks_and_keeps_playing_or_paused,
    a_drag_is_followed_live_even_outside_the_window,
    a_drag_holds_playback_and_then_resumes_it,
    a_drag_queues_no_stale_seeks,
    hovering_tells_the_time_and_the_mark,
    a_click_on_a_mark_goes_to_its_very_tick,
];

/// The point of `area` that stands for `tick`, at this share of its height.
fn point(area: Rect, tick: u64, down: f32) -> Vec2 {
    area.min + area.size() * Vec2::new((tick - FIRST) as f32 / (LAST - FIRST) as f32, down)
}

pub fn on_track(seen: &Seen, tick: u64) -> Vec2 {
    point(seen.rect("timeline"), tick, 0.7)
}

fn among_marks(seen: &Seen, tick: u64) -> Vec2 {
    point(seen.rect("timeline"), tick, 0.2)
}

/// Asserts that two ticks are as close as whole pixels allow.
#[track_caller]
fn assert_near(tick: u64, wanted: u64) {
    assert!(tick.abs_diff(wanted) <= 3, "tick {tick} is not near {wanted}");
}

#[track_caller]
fn assert_playhead(seen: &Seen, tick: u64) {
    let (x, wanted) = (seen.rect("playhead").center().x, on_track(seen, tick).x);
    assert!((x - wanted).abs() <= 1.5, "the playhead is at {x}, not {wanted}");
}

fn a_click_seeks_and_keeps_playing_or_paused(viewer: &Viewer) {
    let seen = viewer.open_plain();
    let paused = viewer.click_at(on_track(&seen, 2500));
    assert_near(paused.tick(), 2500);
    assert_playhead(&paused, 2500);
    assert!(!paused.is_playing());
    viewer.keys("space");
    let playing = viewer.click_at(on_track(&seen, 1300));
    assert_near(playing.tick(), 1300);
    assert_eq!(viewer.pass(1000).tick(), playing.tick() + HZ);
    assert_near(viewer.click_at(point(seen.rect("lane world"), 3000, 0.5)).tick(), 3000);
}

fn a_drag_is_followed_live_even_outside_the_window(viewer: &Viewer) {
    let seen = viewer.open_plain();
    assert_near(viewer.input(&format!("{} mousedown 1", move_to(on_track(&seen, 1500)))).tick(), 1500);
    for (tick, y) in [(3000, on_track(&seen, 3000).y), (1700, 50.0), (2300, SIZE.y as f32 + 60.0)] {
        let dragged = viewer.hover(on_track(&seen, tick).with_y(y));
        assert_near(dragged.tick(), tick);
        assert_playhead(&dragged, tick);
        assert!(
            dragged.text("tooltip text").ends_with(&format!("tick {}", dragged.tick())) && !dragged.pointer_is_free
        );
    }
    assert_eq!(viewer.hover(Vec2::new(SIZE.x as f32 + 80.0, 300.0)).tick(), LAST);
    assert_eq!(viewer.hover(Vec2::new(-80.0, 300.0)).tick(), FIRST);
    viewer.input("mouseup 1");
    let after = viewer.hover(on_track(&seen, 2000));
    assert_eq!((after.tick(), after.is_playing()), (FIRST, false), "a release outside the window ends the drag");
}

fn a_drag_holds_playback_and_then_resumes_it(viewer: &Viewer) {
    let seen = viewer.open_plain();
    viewer.keys("space");
    viewer.input(&format!("{} mousedown 1", move_to(on_track(&seen, 1500))));
    viewer.hover(on_track(&seen, LAST) + Vec2::X * 8.0);
    let held = viewer.hover(on_track(&seen, 2200)).tick();
    assert_near(held, 2200);
    assert_eq!(viewer.pass(1000).tick(), held);
    assert!(viewer.input("mouseup 1").is_playing());
    assert_eq!(viewer.pass(1000).tick(), held + HZ);
}

fn a_drag_queues_no_stale_seeks(viewer: &Viewer) {
    // Without keyframes and at one tick a frame, a seek takes thousands of frames: until the budget is put back.
    let demo = viewer.folder.record("slow.reel", header(), |recorder| {
        let world = recorder.channel("world").unwrap();
        for tick in FIRST..=LAST {
            recorder.advance(tick, |_| {});
            recorder.record(world, [1]);
        }
    });
    let budget = |budget| viewer.ask(move |world| world.resource_mut::<Playback>().set_frame_budget(budget));
    for releases in [false, true] {
        let seen = viewer.open(&demo.path);
        viewer.seeks();
        budget(Duration::ZERO);
        viewer.send(&format!("{} mousedown 1", move_to(on_track(&seen, 3300))));
        for tick in [3200, 3100, 3000] {
            let dragged = viewer.send(&move_to(on_track(&seen, tick)));
            assert!(dragged.busy);
            assert_playhead(&dragged, tick);
        }
        if releases {
            viewer.send("mouseup 1");
        }
        budget(Duration::MAX);
        viewer.until("it has arrived", |seen| !seen.busy && seen.tick().abs_diff(3000) <= 3);
        let (seeks, wanted) = (viewer.seeks(), if releases { &[3000][..] } else { &[3300, 3000] });
        assert_eq!(seeks.len(), wanted.len(), "{seeks:?}");
        seeks.iter().zip(wanted).for_each(|(tick, wanted)| assert_near(*tick, *wanted));
        viewer.input("mouseup 1");
    }
}

fn hovering_tells_the_time_and_the_mark(viewer: &Viewer) {
    let seen = viewer.open_plain();
    viewer.hover(on_track(&seen, FIRST + 75 * HZ + HZ / 2));
    let tooltip = viewer.until_text("tooltip text", "tick");
    assert!(tooltip.text("tooltip text").starts_with("1:15."), "{}", tooltip.text("tooltip text"));
    viewer.hover(among_marks(&seen, BAN + 8));
    let tooltip = viewer.until_text("tooltip text", "ban");
    assert_eq!(tooltip.text("tooltip text"), "ban: aim snaps (account-7)\n1:30.5  ·  tick 2811");
    assert_eq!(tooltip.tick(), FIRST);

    viewer.hover(on_track(&seen, LAST - 4));
    viewer.until("the tooltip is inside the window", |seen| {
        seen.text("tooltip text").starts_with("1:59") && seen.rect("tooltip text").max.x < SIZE.x as f32
    });
    assert!(!viewer.hover(seen.rect("title").center()).shows("tooltip text"));
}

fn a_click_on_a_mark_goes_to_its_very_tick(viewer: &Viewer) {
    let seen = viewer.open_plain();
    assert_eq!(viewer.click_at(among_marks(&seen, KILLS[1] + 9)).tick(), KILLS[1]);
    assert_eq!(viewer.click_at(among_marks(&seen, BAN - 9)).tick(), BAN);
    assert_near(viewer.click_at(on_track(&seen, KILLS[0] + 9)).tick(), KILLS[0] + 9);
    viewer.click("kind kill");
    assert_near(viewer.click_at(among_marks(&seen, KILLS[1] + 9)).tick(), KILLS[1] + 9);
}
