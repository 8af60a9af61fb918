//! The view from above in `tickreel-view`.

use std::{f64::consts::FRAC_PI_2, path::PathBuf};

use bevy::prelude::*;
use bevy_tickreel::recorder::{ChannelSpec, Outline, Position};

use crate::{
    Check, checks,
    demos::{HZ, header},
    probe::Seen,
    viewer::{Viewer, move_to},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    players_have_their_place_facing_name_and_team,
    a_seek_shows_the_picture_that_playing_there_does,
    the_wheel_zooms_a_drag_pans_and_a_right_click_fits,
    positions_can_be_turned_off_and_are_never_in_the_log,
    without_an_outline_one_stray_place_does_not_shrink_the_view,
];

/// Ada walks right from the origin at a unit a second, facing up, and becomes Grace on tick 300.
///
/// Keyframes come every 200 ticks and hold none of this. Positions come every half second, never on a keyframe's tick, and
/// stop on tick 595.
fn record(viewer: &Viewer, name: &str, has_outline: bool) -> PathBuf {
    let demo = viewer.folder.record(name, header(), |recorder| {
        let roster = ChannelSpec::json("roster").with_schema("tickreel.roster/1");
        let specs = [ChannelSpec::bytes("world"), roster, ChannelSpec::positions("positions"), ChannelSpec::outline()];
        let [world, roster, positions, outline] = specs.map(|spec| recorder.channel(spec).unwrap());
        for tick in 0..1000 {
            recorder.advance(tick, |keyframe| keyframe.put(world, "state"));
            if let Some(name) = [(0, "Ada"), (300, "Grace")].iter().find(|(at, _)| *at == tick).map(|(_, name)| name) {
                recorder.record(roster, format!(r#"{{"event":"join","id":7,"name":"{name}"}}"#));
            }
            if tick == 0 && has_outline {
                let wall = [[-40.0, -20.0], [40.0, -20.0], [1e12, 1e12]];
                recorder.record_value(outline, &Outline::new([-40.0, -20.0, 40.0, 20.0], [wall]).unwrap());
            }
            if tick % 10 == 5 && tick < 600 {
                let ada = Position::new(7, tick as f64 / HZ as f64, 0).with_yaw(FRAC_PI_2).with_team("red");
                let ball = Position::new("b", -10, if tick == 505 { -1e9 } else { 10.0 }).with_kind("ball");
                let others = [Position::new(1, -20, -10).with_team("blue"), Position::new(9, -30, -10), ball];
                recorder.record_positions(positions, others.into_iter().chain([ada]));
            }
        }
    });
    demo.path
}

fn place(seen: &Seen, name: &str) -> Option<Vec2> {
    seen.all("marker").find(|marker| marker.text == name).map(|marker| marker.rect.center())
}

/// Waits until the picture is of the playhead's tick, has this name in it, and has been laid out.
fn showing(viewer: &Viewer, name: &str) -> Seen {
    viewer.until(name, |seen| place(seen, name).is_some() && seen.text("view note").starts_with("Wheel"));
    viewer.look();
    viewer.look()
}

fn open_at(viewer: &Viewer, name: &str, has_outline: bool, tick: u64) -> Seen {
    viewer.open(&record(viewer, name, has_outline));
    viewer.go_to(tick);
    showing(viewer, "Ada")
}

fn players_have_their_place_facing_name_and_team(viewer: &Viewer) {
    let seen = open_at(viewer, "places.reel", true, 205);
    let [ada, from_header, unnamed, ball] = ["Ada", "Somebody", "#9", "ball"].map(|name| place(&seen, name).unwrap());
    let (origin, unit) = (seen.rect("from above").center(), (from_header.x - unnamed.x) / 10.0);
    assert!(unit > 4.0);
    for (found, x, y) in [(ada, 10.25, 0.0), (from_header, -20.0, -10.0), (ball, -10.0, 10.0)] {
        assert!(found.distance(origin + Vec2::new(x, -y) * unit) < 3.0, "{found} is not at {x}, {y}");
    }
    assert_eq!(seen.all("facing").count(), 1);
    assert!(seen.rect("facing").center().distance(ada - Vec2::Y * 8.0) < 2.0, "she faces up");
    assert_eq!(seen.text("teams"), "blue|red");
    let colour_at = |point: Vec2| viewer.picture(Rect::from_center_size(point, Vec2::splat(2.0)))[0];
    assert!(matches!((colour_at(ada), colour_at(from_header)), ([200..=255, _, 0..150], [0..150, _, 200..=255])));
    let across_wall = viewer.picture(Rect::from_center_size(origin + Vec2::Y * 20.0 * unit, Vec2::new(2.0, 10.0)));
    assert!(across_wall.iter().any(|pixel| pixel[0] > across_wall[0][0] + 40), "{across_wall:?}");
}

fn a_seek_shows_the_picture_that_playing_there_does(viewer: &Viewer) {
    open_at(viewer, "seeks.reel", true, 195);
    viewer.keys("space");
    // To just after a keyframe, before the next list of positions.
    assert_eq!(viewer.pass(207 * 1000 / HZ).tick(), 402);
    viewer.keys("space");
    let area = showing(viewer, "Grace").rect("from above");
    let played = viewer.picture(area);
    for (elsewhere, note) in [(900, "No positions"), (20, "Wheel")] {
        viewer.go_to(elsewhere);
        viewer.until("the picture has moved", |seen| {
            seen.text("view note").starts_with(note) && place(seen, "Grace").is_none()
        });
        assert!(viewer.picture(area) != played);
        viewer.go_to(402);
        showing(viewer, "Grace");
        assert!(viewer.picture(area) == played, "after tick {elsewhere}");
    }
}

fn the_wheel_zooms_a_drag_pans_and_a_right_click_fits(viewer: &Viewer) {
    let places = |seen: Seen| ["Ada", "ball"].map(|name| place(&seen, name).unwrap());
    let [ada, ball] = places(open_at(viewer, "gestures.reel", true, 20));
    viewer.input(&format!("{} click 4", move_to(ada)));
    let [zoomed_ada, zoomed_ball] = places(showing(viewer, "Ada"));
    assert!(zoomed_ada.distance(ada) < 2.0 && zoomed_ada.distance(zoomed_ball) > 1.2 * ada.distance(ball));
    viewer.input("mousedown 1");
    viewer.hover(ada + Vec2::splat(30.0));
    viewer.input("mouseup 1");
    assert!(places(showing(viewer, "Ada"))[1].distance(zoomed_ball + Vec2::splat(30.0)) < 2.0);
    viewer.input("click 3");
    assert_eq!(places(showing(viewer, "Ada")), [ada, ball]);
}

fn positions_can_be_turned_off_and_are_never_in_the_log(viewer: &Viewer) {
    open_at(viewer, "channels.reel", true, 20);
    viewer.click("bytes");
    let seen = viewer.until("the log is there", |seen| seen.all("log row").any(|row| row.text.contains("Ada joined")));
    assert_eq!(seen.all("log row").count(), 2);
    viewer.click("bytes");
    viewer.click("channel positions");
    viewer.until("the markers are gone", |seen| !seen.shows("marker"));
    viewer.click("channel positions");
    showing(viewer, "Ada");
    viewer.open_plain();
    assert!(!viewer.look().shows("from above"));
}

fn without_an_outline_one_stray_place_does_not_shrink_the_view(viewer: &Viewer) {
    let seen = open_at(viewer, "fitted.reel", false, 20);
    let view = seen.rect("from above");
    assert!(seen.all("marker").all(|marker| view.contains(marker.rect.center())) && !seen.shows("outline"));
    assert!(place(&seen, "Ada").unwrap().x - place(&seen, "#9").unwrap().x > view.width() / 3.0);
}
