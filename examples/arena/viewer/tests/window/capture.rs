//! `--screenshot` and `--frames`, through the real `arena-viewer`.

use std::{collections::HashSet, fs, io::read_to_string, path::Path, process::Stdio, sync::mpsc, thread};

use arena::Settings;
use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};

use crate::{Check, checks, demos::Folder, display::Display, probe::PATIENCE};

pub const CHECKS: &[Check<Display>] = checks![
    frames_are_numbered_and_each_is_the_screenshot_of_its_moment,
    a_failure_exits_with_its_cause_and_no_picture
];

pub fn folder_with_match() -> Folder {
    let folder = Folder::new();
    arena::record_match(Settings { bots: 6, seed: 1 }, 4, &folder.path("match.reel")).unwrap();
    folder
}

/// Runs `arena-viewer`, and returns its exit code and error output.
pub fn run(display: &Display, folder: &Folder, args: &str) -> (Option<i32>, String) {
    let mut command = display.command(env!("CARGO_BIN_EXE_arena-viewer"));
    command.current_dir(folder.path("")).args(args.split(' ')).env_remove("RUST_LOG").stderr(Stdio::piped());
    let mut viewer = command.spawn().unwrap();
    let (stderr, (sender, ended)) = (viewer.stderr.take().unwrap(), mpsc::channel());
    thread::spawn(move || sender.send(read_to_string(stderr).unwrap()));
    let complaints = ended.recv_timeout(3 * PATIENCE).unwrap_or_else(|_| {
        viewer.kill().unwrap();
        "it never exited".into()
    });
    (viewer.wait().unwrap().code(), complaints)
}

pub fn load(path: &Path) -> Image {
    let (bytes, format) = (fs::read(path).unwrap(), ImageType::Extension("png"));
    let usage = RenderAssetUsages::default();
    Image::from_buffer(&bytes, format, CompressedImageFormats::NONE, true, ImageSampler::Default, usage).unwrap()
}

fn frames_are_numbered_and_each_is_the_screenshot_of_its_moment(display: &Display) {
    let folder = folder_with_match();
    for args in ["--at 2s --to 3s --fps 2 --speed 0.5 --frames out", "--at 2s --screenshot shot.png"] {
        let (code, complaints) = run(display, &folder, &format!("match.reel --size 640x360 --hide-ui {args}"));
        assert_eq!(code, Some(0), "{args}: {complaints}");
    }
    let mut names: Vec<_> = fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["000000.png", "000001.png", "000002.png", "000003.png", "000004.png"]);
    let frames: Vec<_> = names.iter().map(|name| load(&folder.path("out").join(name))).collect();
    assert!(frames.iter().all(|frame| frame.size() == UVec2::new(640, 360)));
    assert_eq!(frames.iter().map(|frame| &frame.data).collect::<HashSet<_>>().len(), 5, "time passes between them");
    assert!(load(&folder.path("shot.png")).data == frames[0].data);
}

fn a_failure_exits_with_its_cause_and_no_picture(display: &Display) {
    let folder = folder_with_match();
    folder.write("notes.txt", "not a demo at all, but long enough to be one");
    fs::create_dir(folder.path("used")).unwrap();
    folder.write("used/000000.png", "old");
    for (args, code, cause) in [
        ("notes.txt --screenshot shot.png", 1, "Cannot open notes.txt"),
        ("match.reel --at 1:00 --screenshot shot.png", 1, "the demo has ticks 0 to"),
        ("match.reel --screenshot nowhere/shot.png", 1, "nowhere/shot.png"),
        ("used --screenshot shot.png", 1, "Cannot open used"),
        ("match.reel --frames used", 1, "not empty"),
        ("match.reel --at soon --screenshot shot.png", 2, "neither a tick"),
    ] {
        let outcome = run(display, &folder, &format!("--size 200x200 {args}"));
        assert!(outcome.0 == Some(code) && outcome.1.contains(cause), "{args}: {outcome:?}");
        assert!(!folder.path("shot.png").exists());
    }
    assert_eq!(fs::read(folder.path("used/000000.png")).unwrap(), b"old");
}
