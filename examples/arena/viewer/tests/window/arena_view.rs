//! The arena's viewer under the controls.

use std::path::PathBuf;

use arena::{
    ChatLine, Member, PlayerId, Replay, RosterEvent, Settings, TICK_HZ,
    channels::{CHAT, ROSTER},
};
use arena_viewer::{ArenaViewerPlugin, ScoreboardRow, View};
use bevy::prelude::*;
use bevy_tickreel::player::Demo;

use crate::{
    Check, checks,
    demos::Folder,
    probe::rect_of,
    scripts::hostile_texts,
    viewer::{self, Viewer, move_to},
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_seek_shows_the_very_frame_that_playing_does,
    following_panning_and_zooming_work_while_paused,
    another_build_is_refused_and_the_next_demo_plays,
    hostile_names_and_chat_leave_the_scoreboard_in_place,
];

const SETTINGS: Settings = Settings { bots: 8, seed: 1 };
const SECOND: u64 = TICK_HZ as u64;

pub fn build(app: &mut App, folder: &Folder) {
    arena::record_match(SETTINGS, 30, &folder.path("match.reel")).unwrap();
    app.add_plugins(ArenaViewerPlugin::new(viewer::args([], &ArenaViewerPlugin::options())));
}

/// Opens a demo with the panel closed, which leaves room for the scoreboard.
fn open(viewer: &Viewer, path: PathBuf) -> Rect {
    viewer.open(&path);
    viewer.keys("p");
    viewer.look().stage
}

fn view(viewer: &Viewer) -> View {
    viewer.ask(|world| world.resource::<View>().clone())
}

fn rows(viewer: &Viewer) -> Vec<(PlayerId, Rect)> {
    let mut rows = viewer.ask(|world| {
        let mut rows = world.query::<(&ScoreboardRow, &ComputedNode, &UiGlobalTransform)>();
        Vec::from_iter(rows.iter(world).map(|(row, node, transform)| (row.0, rect_of(node, transform))))
    });
    rows.sort_by_key(|(id, _)| *id);
    rows
}

pub fn differing(a: &[[u8; 3]], b: &[[u8; 3]]) -> usize {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| a != b).count()
}

fn a_seek_shows_the_very_frame_that_playing_does(viewer: &Viewer) {
    let path = viewer.folder.path("match.reel");
    // Just after a kill and past a keyframe, so that there is a feed, an effect and a history to get wrong.
    let demo = Demo::open_file(&path).unwrap();
    let kill = demo.marks().find(|mark| mark.kind() == "kill" && mark.tick() > 11 * SECOND).unwrap().tick();
    let stage = open(viewer, path);
    viewer.seeks();
    viewer.keys("space");
    let mut tick = 0;
    while tick <= kill {
        tick = viewer.pass(if kill - tick > 2 * SECOND { 1510 } else { 210 }).tick();
    }
    assert_eq!((viewer.keys("space").tick(), viewer.seeks()), (tick, vec![]));
    let played = viewer.picture(stage);

    for from in ["End", "Home"] {
        viewer.keys(from);
        viewer.go_to(tick);
        assert_eq!(differing(&viewer.picture(stage), &played), 0, "pixels differ after a seek from {from}");
    }
    viewer.keys("period");
    assert!(differing(&viewer.picture(stage), &played) > 50, "the next tick looks the same");
    viewer.keys("comma");
    assert_eq!(differing(&viewer.picture(stage), &played), 0, "pixels differ after a step back");
}

fn following_panning_and_zooming_work_while_paused(viewer: &Viewer) {
    let stage = open(viewer, viewer.folder.path("match.reel"));
    viewer.go_to(8 * SECOND);
    // The one nearest the middle, since the camera stops at the map's edges.
    let (id, position) = viewer.ask(|world| {
        let living = world.resource::<Replay>().players().filter(|view| view.player.is_alive());
        let places = living.map(|view| (view.id, view.position_at(1.0)));
        places.min_by(|a, b| a.1.length().total_cmp(&b.1.length())).unwrap()
    });
    let (whole, before) = (view(viewer), viewer.picture(stage));
    viewer.hover(whole.to_window(position));
    viewer.click_at(whole.to_window(position));
    viewer.input("click --repeat 6 --delay 0 4");
    let close = view(viewer);
    assert_eq!((close.following(), close.centre()), (Some(id), position));
    assert!(close.zoom() > 3.0 && differing(&viewer.picture(stage), &before) > 1000);

    let grip = close.to_window(position).round();
    viewer.hover(grip);
    viewer.input(&format!("mousedown 1 {} mouseup 1", move_to(grip + Vec2::new(60.0, -40.0))));
    let panned = view(viewer);
    assert_eq!(panned.following(), None);
    assert!((panned.to_window(position) - close.to_window(position)).abs_diff_eq(Vec2::new(60.0, -40.0), 0.5));

    viewer.keys("r");
    assert_eq!(view(viewer), whole);
    let (other, row) = rows(viewer).into_iter().find(|(other, _)| *other != id).unwrap();
    let seen = viewer.click_at(row.center());
    assert_eq!((view(viewer).following(), seen.tick(), seen.is_playing()), (Some(other), 8 * SECOND, false));
    viewer.keys("slash r Escape");
    assert_eq!(view(viewer).following(), Some(other), "typing is not a shortcut");
}

fn another_build_is_refused_and_the_next_demo_plays(viewer: &Viewer) {
    let refused = viewer.drop_file(&viewer.folder.plain().path);
    assert_eq!((refused.text("message heading"), refused.tick), ("Cannot open plain.reel", None));
    let message = refused.text("message");
    assert!(message.contains("fixture-1") && message.contains(arena::BUILD), "{message}");
    assert!(!viewer.drop_file(&viewer.folder.path("match.reel")).shows("message"));
    assert_eq!(viewer.pass(1000).tick(), SECOND);
}

fn hostile_names_and_chat_leave_the_scoreboard_in_place(viewer: &Viewer) {
    let start = Demo::open_file(viewer.folder.path("match.reel")).unwrap();
    let parts: Vec<_> = start.records().map(Result::unwrap).take_while(|record| record.is_keyframe()).collect();
    open(viewer, viewer.folder.path("match.reel"));
    let members = viewer.ask(|world| world.resource::<Replay>().state.roster.clone());
    let demo = viewer.folder.record("hostile.reel", SETTINGS.header(), |recorder| {
        let channels: Vec<_> = parts.iter().map(|part| recorder.channel(part.channel().clone()).unwrap()).collect();
        recorder
            .advance(0, |keyframe| parts.iter().zip(channels).for_each(|(part, id)| keyframe.put(id, part.payload())));
        recorder.advance(1, |_| {});
        let [roster, chat] = [ROSTER, CHAT].map(|spec| recorder.channel(spec).unwrap());
        for ((member, name), text) in members.into_values().zip(hostile_texts(120)).zip(hostile_texts(400)) {
            recorder.record_value(chat, &ChatLine { tick: 1, from: name.clone(), team: member.team, text });
            recorder.record_value(roster, &RosterEvent::Joined(Member { name, ..member }));
        }
    });
    let calm = viewer.open(&demo.path);
    let (before, picture) = (rows(viewer), viewer.picture(calm.stage));
    let hostile = viewer.keys("period");
    assert!(hostile.text("stage").contains("你好") && !calm.text("stage").contains("你好"));
    assert_eq!((before.len(), rows(viewer), hostile.stage), (8, before, calm.stage));
    assert!(differing(&viewer.picture(calm.stage), &picture) > 100);
}
