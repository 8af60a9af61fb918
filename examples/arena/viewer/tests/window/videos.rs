//! Saving the loop as a video, in a game whose picture spells out its tick and its clock.

use std::{
    env, fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tickreel::{
    player::{Demo, Source},
    prelude::*,
};
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin, ViewerStage};

use crate::{
    Check,
    capture::{folder_with_match, run},
    checks,
    clips::{change_args, press, saved, set_loop},
    demos::{FIRST, Folder, HZ},
    display::Display,
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![
    each_frame_is_its_moment_whatever_the_user_does,
    waiting_for_bytes_loses_no_time,
    cancelling_or_closing_leaves_no_file_and_gives_playback_back,
    what_is_wrong_with_ffmpeg_is_told,
];
pub const FLAG_CHECKS: &[Check<Display>] = checks![a_script_gets_its_video_or_a_cause];

/// Both sides are odd, which the encoder does not take.
const SIZE: UVec2 = UVec2::new(601, 561);
const BITS: u32 = 16;
const CELL: u32 = 32;
/// The row under the digits, whose first cell is a HUD on the stage.
const HUD_ROW: u32 = 3;

/// A square that is white if this bit is set in the number of this row: the tick, the milliseconds of `Time<Virtual>`,
/// or how many keys the game has seen.
#[derive(Component)]
struct Digit(usize, u32);

pub fn build(app: &mut App, _: &Folder) {
    app.add_plugins(ViewerPlugin::in_game().with_args(ViewerArgs::default().with_size(SIZE)))
        .insert_resource(ClearColor(Color::BLACK))
        .add_systems(Startup, spawn)
        .add_systems(Update, draw.after(PlaybackSystems));
}

fn spawn(stage: Single<Entity, With<ViewerStage>>, mut commands: Commands) {
    // With Bevy's default multisampling, which the viewer's own cameras have to match.
    commands.spawn(Camera2d);
    for (row, bit) in (0..3).flat_map(|row| (0..BITS).map(move |bit| (row, bit))) {
        let from_corner = (UVec2::new(bit, row) * CELL + CELL / 2).as_vec2() - SIZE.as_vec2() / 2.0;
        let place = Transform::from_xyz(from_corner.x, -from_corner.y, 0.0);
        commands.spawn((Digit(row as usize, bit), Sprite::from_color(Color::BLACK, Vec2::splat(CELL as f32)), place));
    }
    let hud = Node { top: px(HUD_ROW * CELL), width: px(CELL), height: px(CELL), ..default() };
    commands.spawn((hud, BackgroundColor(Color::WHITE), ChildOf(*stage)));
}

fn draw(
    (playback, time, keys): (Res<Playback>, Res<Time<Virtual>>, Res<ButtonInput<KeyCode>>),
    mut digits: Query<(&Digit, &mut Sprite)>,
    mut presses: Local<u64>,
) {
    *presses += keys.get_just_pressed().count() as u64;
    let numbers = [playback.tick().unwrap_or(0), time.elapsed().as_millis() as u64, *presses];
    for (Digit(row, bit), mut sprite) in &mut digits {
        sprite.color = if numbers[*row] >> bit & 1 == 1 { Color::WHITE } else { Color::BLACK };
    }
}

/// `REEL_FFMPEG` names the program, and makes it a must. `ffprobe` is taken from beside it.
fn ffmpeg() -> Option<PathBuf> {
    let wanted = env::var_os("REEL_FFMPEG").map(PathBuf::from);
    let program = wanted.clone().unwrap_or("ffmpeg".into());
    if process::Command::new(&program).arg("-version").output().is_ok() {
        return Some(program);
    }
    assert!(wanted.is_none(), "REEL_FFMPEG is set, and does not start");
    tickreel_suite::left_out("a test of videos needs ffmpeg");
    None
}

/// The width, height, frame rate, seconds and number of frames.
fn probe(ffmpeg: &Path, video: &Path) -> String {
    let entries = "stream=width,height,avg_frame_rate,duration,nb_read_frames";
    let mut command = process::Command::new(ffmpeg.with_file_name("ffprobe"));
    let output =
        command.args(["-count_frames", "-of", "csv=p=0", "-show_entries", entries]).arg(video).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The three numbers of each frame. It fails unless the frame has the HUD, and nothing below that.
fn read_frames(ffmpeg: &Path, video: &Path) -> Vec<[u64; 3]> {
    let UVec2 { x: width, y: height } = SIZE - 1;
    let output =
        process::Command::new(ffmpeg).arg("-i").arg(video).args(["-f", "rawvideo", "-pix_fmt", "gray", "-"]).output();
    let read = |frame: &[u8]| {
        let is_set =
            |row: u32, bit: u32| frame[((row * CELL + CELL / 2) * width + bit * CELL + CELL / 2) as usize] > 128;
        assert!(is_set(HUD_ROW, 0), "the HUD is missing");
        assert!(frame[((HUD_ROW + 2) * CELL * width) as usize..].iter().all(|grey| *grey < 8), "the controls show");
        [0, 1, 2].map(|row| (0..BITS).map(|bit| u64::from(is_set(row, bit)) << bit).sum())
    };
    output.unwrap().stdout.chunks((width * height) as usize).map(read).collect()
}

/// Opens the plain demo with a loop, to be saved in a new folder by `program`.
fn prepare(viewer: &Viewer, name: &str, program: &Path, ticks: u64) -> PathBuf {
    let (folder, program) = (viewer.folder.path(name), program.to_owned());
    fs::create_dir_all(&folder).unwrap();
    let chosen = folder.clone();
    change_args(viewer, |args| args.with_save_folder(chosen).with_ffmpeg(program));
    viewer.open(&viewer.folder.plain().path);
    set_loop(viewer, FIRST + 100, FIRST + 99 + ticks);
    folder
}

fn script(viewer: &Viewer, name: &str, body: &str) -> PathBuf {
    let path = viewer.folder.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
    path
}

/// A stand-in that lists an encoder, and does `work` when it is to encode.
fn fake_ffmpeg(viewer: &Viewer, name: &str, work: &str) -> PathBuf {
    script(viewer, name, &format!("[ \"$2\" = -encoders ] && echo ' V..... libx264 H.264' && exit\n{work}"))
}

fn each_frame_is_its_moment_whatever_the_user_does(viewer: &Viewer) {
    let Some(ffmpeg) = ffmpeg() else { return };
    // This ffmpeg takes no picture until it is let, so that the input surely comes in the middle of the video.
    let gate = viewer.folder.path("gate");
    let wait = format!("[ \"$2\" = -encoders ] || until [ -e {gate:?} ]; do sleep 0.05; done");
    let gated = script(viewer, "gated", &format!("{wait}\nexec {ffmpeg:?} \"$@\""));
    prepare(viewer, "exact", &gated, HZ * 3 / 2);
    viewer.go_to(FIRST + 7);
    let before = viewer.keys("Up e");
    assert_eq!(before.speed, 1.5);
    press(viewer, "SaveVideo");
    viewer.until_text("video progress", "4 of 30 frames");
    viewer.keys("space Right h x Up");
    viewer.resize_window(UVec2::new(320, 240));
    viewer.until("the progress has the new size", |seen| seen.rect("video screen").size() == Vec2::new(320.0, 240.0));
    fs::write(gate, "").unwrap();
    let video = saved(viewer, "plain-video-0m05s-0m06s.mp4");
    let after = viewer.resize(SIZE);

    assert_eq!(probe(&ffmpeg, &video), "600,560,30/1,1.000000,30");
    let frames = read_frames(&ffmpeg, &video);
    let [_, start, presses] = frames[0];
    assert_eq!(frames, Vec::from_iter((0..30).map(|nth| [FIRST + 100 + nth, start + nth * 50, presses])));
    assert_eq!((after.tick, after.speed, after.status, after.looped), (before.tick, 1.5, before.status, before.looped));
    assert!(after.stage == before.stage && viewer.keys("Escape period").tick() == FIRST + 8);
}

/// Once it `stalls`, each read is refused twice as not ready.
struct Stalling {
    bytes: Vec<u8>,
    stalls: Arc<AtomicBool>,
    refused: Mutex<Vec<u64>>,
}

impl Source for Stalling {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut refused = self.refused.lock().unwrap();
        let is_a_job = std::thread::current().name() == Some("tickreel-viewer");
        if self.stalls.load(SeqCst) && !is_a_job && refused.iter().filter(|at| **at == offset).count() < 2 {
            refused.push(offset);
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.bytes.read_at(offset, buffer)
    }
}

fn waiting_for_bytes_loses_no_time(viewer: &Viewer) {
    let Some(ffmpeg) = ffmpeg() else { return };
    prepare(viewer, "stalled", &ffmpeg, 2);
    let stalls = Arc::new(AtomicBool::new(false));
    let source = Stalling { bytes: viewer.folder.plain().bytes(), stalls: stalls.clone(), refused: default() };
    let demo = Demo::from_source(source).unwrap();
    let first = demo.keyframe_ticks().nth(1).unwrap() - 9;
    viewer.ask(|world| PlaybackCommand::Load(demo).apply(world));
    set_loop(viewer, first, first + 31);
    stalls.store(true, SeqCst);
    viewer.ask(|world| PlaybackCommand::SetSpeed(8.0).apply(world));
    viewer.keys("e");
    press(viewer, "SaveVideo");
    let frames = read_frames(&ffmpeg, &saved(viewer, "s.mp4"));
    // Each step is longer than the 250 ms to which Bevy would cut `Time<Virtual>`'s at normal speed.
    let expected = (0..6).map(|nth| (first + nth * 16 / 3, nth * 800 / 3));
    for ([tick, millis, _], (due_tick, due_millis)) in frames.iter().zip(expected) {
        assert!(*tick == due_tick && (millis - frames[0][1]).abs_diff(due_millis) <= 1, "{frames:?}");
    }
    assert_eq!(frames.len(), 6);
}

fn cancelling_or_closing_leaves_no_file_and_gives_playback_back(viewer: &Viewer) {
    let id_file = viewer.folder.path("process");
    let hanging = fake_ffmpeg(viewer, "hanging", &format!("echo $$ > {id_file:?}; exec sleep 600"));
    let folder = prepare(viewer, "cancelled", &hanging, 60 * HZ);
    let budget = Duration::from_millis(77);
    viewer.ask(move |world| world.resource_mut::<Playback>().set_frame_budget(budget));
    viewer.go_to(FIRST + 7);
    viewer.keys("space e");
    let stop_by = |stop: &dyn Fn()| {
        press(viewer, "SaveVideo");
        viewer.until_text("video progress", "4 of 1800 frames");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        stop();
        viewer.until("the file is gone", |_| fs::read_dir(&folder).unwrap().count() == 0);
        assert!(!Path::new("/proc").join(fs::read_to_string(&id_file).unwrap().trim()).exists());
    };
    stop_by(&|| drop(viewer.click("CancelSave")));
    let seen = viewer.until_text("save sheet", "Cancelled. No video was saved.");
    assert!(seen.tick() == FIRST + 7 && seen.is_playing() && seen.looped.is_some() && !seen.shows("video screen"));
    assert_eq!(viewer.ask(|world| world.resource::<Playback>().frame_budget()), budget);

    viewer.keys("space");
    viewer.ask(|world| world.insert_resource(TimeUpdateStrategy::Automatic));
    stop_by(&|| drop(viewer.keys("Escape")));
    viewer.until_text("save sheet", "Cancelled");
    assert!(viewer.ask(|world| matches!(world.resource(), TimeUpdateStrategy::Automatic)));

    stop_by(&|| viewer.ask(|world| PlaybackCommand::Close.apply(world)));
    viewer.until("the game has its window", |seen| !seen.shows("video screen") && !seen.shows("viewer"));
    viewer.ask(|world| world.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO)));
    assert!(viewer.open(&viewer.folder.plain().path).shows("TogglePause"));
    viewer.keys("e");
    viewer.until_text("save sheet", "No video was saved: the demo was closed");
}

fn what_is_wrong_with_ffmpeg_is_told(viewer: &Viewer) {
    let folder = prepare(viewer, "failed", &viewer.folder.path("absent"), HZ);
    let open_with = |program: PathBuf| {
        let folder = folder.clone();
        change_args(viewer, |args| args.with_save_folder(folder).with_ffmpeg(program));
        viewer.keys("Escape");
        viewer.keys("e");
    };
    viewer.keys("e");
    let seen = viewer.until_text("save sheet", "A video needs ffmpeg");
    assert!(seen.text("save sheet").contains("ffmpeg.org") && !seen.shows("SaveVideo") && seen.shows("SaveClip"));
    open_with(script(viewer, "bare", "echo ' V..... gif GIF'"));
    viewer.until_text("save sheet", "none of the encoders libx264");

    // More than a pipe holds, before it reads anything.
    open_with(fake_ffmpeg(viewer, "dying", "yes noise | head -n 99999 >&2; echo 'No space left' >&2; exit 3"));
    press(viewer, "SaveVideo");
    viewer.until_text("save sheet", "3): noise / noise / No space left");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

fn a_script_gets_its_video_or_a_cause(display: &Display) {
    let Some(ffmpeg) = ffmpeg() else { return };
    let folder = folder_with_match();
    let flags = format!("match.reel --size 321x201 --ffmpeg {} --at 2s --video=-a:%d.mp4", ffmpeg.display());
    let demo = Demo::open(folder.path("match.reel")).unwrap();
    let last = demo.ticks().unwrap().start() + demo.header().tick_rate().ticks_in(Duration::from_secs(3)) - 1;
    let (code, log) = run(display, &folder, &format!("{flags} --to {last} --fps 5 --speed 0.5"));
    assert_eq!(code, Some(0), "{log}");
    let (code, log) = run(display, &folder, &flags);
    assert!(code == Some(1) && log.contains("never overwritten"), "{code:?}: {log}");
    assert_eq!(probe(&ffmpeg, &folder.path("-a:%d.mp4")), "320,200,5/1,2.000000,10");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
