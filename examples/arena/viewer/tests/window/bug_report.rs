//! The playable client's bug report, from the key to the file.

use arena_net::Live;
use arena_viewer::BugReportPlugin;
use bevy::prelude::*;
use bevy_tickreel::player::Demo;
use tickreel_review::client::{ClientRecording, LineKind};
use tickreel_suite::wait_until;
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

use crate::{
    Check, checks,
    client::{self, play_until, serve},
    demos::Folder,
    viewer::{SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![the_key_saves_a_report_whose_screenshot_shows_the_game];

/// The pictures are compared as a grid of so many cells across and down.
const CELLS: usize = 20;

pub fn build(app: &mut App, folder: &Folder) {
    client::build(app, folder);
    app.add_plugins(BugReportPlugin { name: "Ada".into(), folder: folder.path("reports") });
}

/// The mean of each colour in each cell.
fn grid(rgb: &[u8], (width, height): (usize, usize)) -> Vec<f32> {
    let mut sums = vec![0.0; 3 * CELLS * CELLS];
    for (index, value) in rgb.iter().enumerate() {
        let (x, y) = (index / 3 % width, index / 3 / width);
        sums[3 * (y * CELLS / height * CELLS + x * CELLS / width) + index % 3] += f32::from(*value);
    }
    sums.iter().map(|sum| sum / (width * height / CELLS / CELLS) as f32).collect()
}

fn window_grid(viewer: &Viewer) -> Vec<f32> {
    let picture = viewer.picture(Rect::from_corners(Vec2::ZERO, SIZE.as_vec2()));
    grid(picture.as_flattened(), (SIZE.x as usize, SIZE.y as usize))
}

fn greatest_difference(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| (one - other).abs()).fold(0.0, f32::max)
}

fn the_key_saves_a_report_whose_screenshot_shows_the_game(viewer: &Viewer) {
    viewer.until_text("bug report", "F9: report a bug");
    let (folder, empty) = (tempfile::tempdir().unwrap(), window_grid(viewer));
    let mut server = serve(viewer, folder.path());
    play_until(&mut server, viewer, "she has joined", 1, |me, _| me.is_some());
    // The server now stands still, so the client shows one tick from here on.
    viewer.pass(100);
    viewer.keys("w p");
    let (tick, playing) = (viewer.ask(|world| world.resource::<Live>().0.tick.unwrap()), window_grid(viewer));

    viewer.keys("F9");
    viewer.until_text("bug report", "Saving");
    viewer.pass(3000);
    wait_until("the report is saved", || viewer.pass(20).text("bug report").starts_with("Bug report saved as "));
    drop(server);

    let only_file = |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let path = only_file(viewer.folder.path("reports"));
    assert!(viewer.look().text("bug report").ends_with(path.to_str().unwrap()));
    let [report, demo] = [path, only_file(folder.path().join("matches"))].map(|path| Demo::open_file(path).unwrap());
    let beside = ClientRecording::read(&report).unwrap().beside(&demo).unwrap();
    let of_kind = |kind| beside.lines.iter().filter(move |line| line.kind == kind);
    assert_eq!(Vec::from_iter(of_kind(LineKind::Mark).map(|line| line.tick)), [tick]);
    let keys = of_kind(LineKind::Input).filter_map(|line| line.text.strip_prefix("key "));
    assert_eq!(Vec::from_iter(keys), ["KeyW down", "KeyW up", "F9 down", "F9 up"]);

    // No regular screenshot was due in the first second of this tick, so this one is the key's.
    let shot = beside.shots.iter().find(|shot| shot.tick == tick && shot.unheard.is_none()).unwrap();
    let jpeg = shot.jpeg(&report).unwrap();
    let mut decoder = JpegDecoder::new(ZCursor::new(&jpeg));
    let rgb = decoder.decode().unwrap();
    assert_eq!(decoder.dimensions(), Some((640, 400)));
    let [like, unlike] = [playing, empty].map(|window| greatest_difference(&grid(&rgb, (640, 400)), &window));
    assert!(like < 10.0 && unlike > 30.0, "it differs by {like} from the match, and by {unlike} from the empty window");
}
