//! Text that players and servers choose cannot move the controls.

use bevy::prelude::*;
use bevy_tickreel::recorder::{ChannelSpec, Header, Mark, TickRate};

use crate::{
    Check, checks,
    demos::{FIRST, HZ, LAST},
    probe::Seen,
    viewer::{SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![hostile_text_leaves_the_layout_in_place];

const FIXED: [&str; 8] =
    ["stage", "timeline", "TogglePause", "NextMark", "Faster", "ToggleHelp", "TogglePanel", "ToggleIntegrity"];
const NARROW: UVec2 = UVec2::new(420, 600);

/// Texts that could break a layout, each of at most `bytes` bytes.
pub fn hostile_texts(bytes: usize) -> Vec<String> {
    let zalgo = format!("Z{}", "\u{301}\u{316}\u{352}".repeat(20));
    let seeds = [
        "W",
        "a\nb\r\n\u{2028}\t",
        "مرحبا שלום \u{202e}abc",
        &zalgo,
        "👨‍👩‍👧‍👦🏳️‍🌈😀",
        "你好こんにちは안녕",
        "สวัสดีनमस्ते﷽",
        "\0\u{1b}[2J\u{200b}",
    ];
    let fill = |seed: &str| {
        let text = seed.repeat(bytes.div_ceil(seed.len()));
        text[..text.floor_char_boundary(bytes)].to_owned()
    };
    seeds.map(fill).into()
}

fn layout(seen: &Seen) -> [(&'static str, Rect); 8] {
    FIXED.map(|name| (name, seen.rect(name)))
}

#[track_caller]
fn assert_inside(seen: &Seen, name: &str, outer: Rect) {
    assert!(seen.shows(name), "{name:?} does not show");
    for node in seen.all(name) {
        assert!(node.rect.min.x >= outer.min.x && node.rect.max.x <= outer.max.x, "{node:?} spills out of {outer:?}");
    }
}

fn hostile_text_leaves_the_layout_in_place(viewer: &Viewer) {
    let (names, lines) = (hostile_texts(60), hostile_texts(20_000));
    let header = Header::new(&names[0], &names[1], TickRate::hz(HZ as u32)).with_server(&names[2]);
    let header =
        names.iter().enumerate().fold(header, |header, (nth, name)| header.with_player(&nth.to_string(), name));
    let demo = viewer.folder.record(&format!("{}\n.reel", "名".repeat(70)), header, |recorder| {
        let channels: Vec<_> = names.iter().filter_map(|name| recorder.channel(ChannelSpec::text(name)).ok()).collect();
        for (tick, nth) in (FIRST..=LAST).step_by(200).zip((0..lines.len()).cycle()) {
            recorder.advance(tick, |_| {});
            recorder.record(channels[nth % channels.len()], &lines[nth]);
            recorder.mark(&Mark::new(&names[nth], &hostile_texts(1000)[nth]).with_subject(&names[nth]));
        }
    });
    let checked = |seen: &Seen| seen.text("badge label").starts_with("Whole");
    viewer.open_plain();
    let wide = viewer.until("it is checked", checked);
    let narrow = viewer.resize(NARROW);
    assert!(!narrow.shows("panel"));
    FIXED.iter().for_each(|name| assert_inside(&narrow, name, narrow.rect("viewer")));

    viewer.open(&demo.path);
    let hostile = viewer.until("it is checked", checked);
    // Before any assertion, so that a failure does not leave the next check a narrow window.
    viewer.resize(SIZE);
    assert_eq!(layout(&hostile), layout(&narrow));
    for tick in [FIRST, 1800, 2400] {
        viewer.go_to(tick);
        let seen = viewer.until("the log is read", |seen| seen.all("log row").count() > 2);
        assert_eq!((layout(&seen), seen.rect("panel")), (layout(&wide), wide.rect("panel")));
        assert!(seen.all("log row").all(|row| row.rect.size() == wide.rect("log row").size()));
        assert_inside(&seen, "log text", seen.rect("panel"));
        assert_inside(&seen, "fact", seen.stage);

        let line = seen.rect("timeline");
        viewer.hover(seen.rect("playhead").center().with_y(line.min.y + 6.0) + Vec2::X);
        viewer.until("the mark's tooltip is inside the window", |seen| {
            let fits = |rect: Rect| rect.intersect(seen.rect("viewer")) == rect;
            seen.text("tooltip text").lines().count() == 2 && fits(seen.rect("tooltip text"))
        });
    }
}
