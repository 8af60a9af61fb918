//! The client in its window, with clocks around the parts that are measured.

use std::{
    env, fs,
    path::Path,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use arena_net::{Me, connect};
use arena_viewer::{ArenaClientPlugin, BugReportPlugin};
use bevy::{
    app::MainScheduleOrder,
    ecs::schedule::ScheduleLabel,
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
        mouse::MouseMotion,
    },
    log::LogPlugin,
    prelude::*,
    render::{
        Render, RenderApp, RenderSystems,
        view::screenshot::{CapturedScreenshots, Capturing, Screenshot, trigger_screenshots},
    },
    winit::WinitSettings,
};
use bevy_tickreel::{
    client::{BugReportFailed, BugReportSaved, ReportBug, log_layer},
    player::Demo,
};
use rustix::time::{ClockId, clock_gettime};
use tickreel_review::client::ClientRecording;

use crate::peers;

/// The time after joining in which shaders are compiled, and which is not measured.
const WARM_UP: Duration = Duration::from_secs(5);
const FRAME_AT_60_HZ_MICROS: f64 = 1e6 / 60.0;

/// One frame's costs, in microseconds.
#[derive(Clone, Copy, Default)]
struct Frame {
    is_measured: bool,
    wall: f64,
    main_thread: f64,
    schedule: f64,
    delivery: f64,
    extraction: f64,
    rendering: f64,
    requests_shot: bool,
    delivers_shot: bool,
}

type Frames = Arc<Mutex<Vec<Frame>>>;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Measure;

fn thread_micros() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
}

pub fn timed(work: impl FnOnce()) -> f64 {
    let start = thread_micros();
    work();
    thread_micros() - start
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn run() {
    let length = Duration::from_secs(env::args().find_map(|arg| arg.parse().ok()).unwrap_or(60));
    let (folder, frames) = (tempfile::tempdir().unwrap(), Frames::default());
    let ((tell_address, address), (stop, stopped)) = (mpsc::channel(), mpsc::channel());
    let (path, reports) = (folder.path().to_owned(), folder.path().join("reports"));
    let peers = thread::spawn(move || peers::run(path, tell_address, stopped));

    let mut app = App::new();
    let window = Window { resolution: (1280, 720).into(), ..default() };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(LogPlugin { custom_layer: log_layer, ..default() });
    app.add_plugins((plugins, ArenaClientPlugin("Ada".into())))
        .add_plugins(BugReportPlugin { name: "Ada".into(), folder: reports.clone() })
        .insert_resource(WinitSettings::continuous())
        .add_systems(First, play)
        .add_observer(|_: On<BugReportSaved>, mut exit: MessageWriter<AppExit>| _ = exit.write(AppExit::Success))
        .add_observer(|failed: On<BugReportFailed>| -> Result { Err(failed.reason.clone().into()) });
    time_main_schedule(&mut app, frames.clone(), length);
    time_renderer(&mut app, frames.clone());
    connect(app.world_mut(), address.recv().unwrap()).unwrap();
    app.run();
    drop(stop);

    let frames: Vec<_> = frames.lock().unwrap().iter().copied().filter(|frame| frame.is_measured).collect();
    print_costs(&frames, peers.join().unwrap());
    print_size(&reports.read_dir().unwrap().next().unwrap().unwrap().path());
}

/// Moves the mouse in every frame, and walks up and down with a change of keys four times a second.
fn play(
    time: Res<Time<Real>>,
    (mut keys, mut mouse): (MessageWriter<KeyboardInput>, MessageWriter<MouseMotion>),
    mut held: Local<Option<KeyCode>>,
) {
    mouse.write(MouseMotion { delta: Vec2::from_angle(time.elapsed_secs()) * 9.0 });
    let key = [KeyCode::KeyW, KeyCode::KeyS][(time.elapsed().as_millis() / 250 % 2) as usize];
    if let Some(before) = held.replace(key).filter(|before| *before != key) {
        for (key_code, state) in [(before, ButtonState::Released), (key, ButtonState::Pressed)] {
            let (logical_key, window) = (Key::Dead(None), Entity::PLACEHOLDER);
            keys.write(KeyboardInput { key_code, logical_key, state, text: None, repeat: false, window });
        }
    }
}

fn time_main_schedule(app: &mut App, frames: Frames, length: Duration) {
    let world = app.world_mut();
    let labels = &mut world.resource_mut::<MainScheduleOrder>().into_inner().labels;
    let plugin_schedule = std::mem::replace(labels.last_mut().unwrap(), Measure.intern());
    assert_eq!(format!("{plugin_schedule:?}"), "RecordClientFrame");
    // Bevy's own run of `trigger_screenshots` gets an empty queue, so that the run from here delivers every picture.
    let mut pictures = Arc::new(Mutex::new(mpsc::channel().1));
    let mut swap =
        move |world: &mut World| std::mem::swap(&mut world.resource_mut::<CapturedScreenshots>().0, &mut pictures);
    swap(world);
    let deliver = world.register_system(trigger_screenshots);
    let mut requested = world.query_filtered::<(), (With<Screenshot>, Without<Capturing>)>();
    let mut capturing = world.query_filtered::<(), With<Capturing>>();
    let (mut joined, mut is_over, mut last) = (None, false, (Instant::now(), thread_micros()));

    app.add_systems(Measure, move |world: &mut World| {
        let under_way = capturing.iter(world).count();
        swap(world);
        let delivery = timed(|| world.run_system(deliver).unwrap());
        swap(world);
        let delivers_shot = capturing.iter(world).count() < under_way;
        if delivers_shot {
            // The plugin then records the shot in this frame, and not in one that is unknown. The wait does not count.
            let start = Instant::now();
            last.1 += timed(wait_for_encoder);
            last.0 += start.elapsed();
        }
        let schedule = timed(|| world.run_schedule(plugin_schedule));

        if world.contains_resource::<Me>() {
            joined.get_or_insert_with(Instant::now);
        }
        let played = joined.map_or(Duration::ZERO, |joined| joined.elapsed());
        let before = std::mem::replace(&mut last, (Instant::now(), thread_micros()));
        frames.lock().unwrap().push(Frame {
            is_measured: played > WARM_UP && !is_over,
            wall: (last.0 - before.0).as_secs_f64() * 1e6,
            main_thread: last.1 - before.1,
            schedule,
            delivery,
            requests_shot: requested.iter(world).count() > 0,
            delivers_shot,
            ..default()
        });
        if played > WARM_UP + length && !std::mem::replace(&mut is_over, true) {
            world.trigger(ReportBug::default());
        }
    });
}

fn wait_for_encoder() {
    let is_busy = |task: fs::DirEntry| {
        let status = fs::read_to_string(task.path().join("stat")).unwrap_or_default();
        status.contains("(tickreel-screen)") && !status.contains("(tickreel-screen) S")
    };
    while fs::read_dir("/proc/self/task").unwrap().flatten().any(is_busy) {
        thread::sleep(Duration::from_millis(10));
    }
}

fn time_renderer(app: &mut App, frames: Frames) {
    /// The number of the frame that is being rendered, and the render thread's clock at its start.
    #[derive(Resource, Default)]
    struct Rendering(usize, f64);

    let renderer = app.sub_app_mut(RenderApp);
    let (mut extract, extracted) = (renderer.take_extract().unwrap(), frames.clone());
    renderer.init_resource::<Rendering>().set_extract(move |main, render| {
        let extraction = timed(|| extract(main, render));
        let mut frames = extracted.lock().unwrap();
        frames.last_mut().unwrap().extraction = extraction;
        render.resource_mut::<Rendering>().0 = frames.len() - 1;
    });
    // Exclusive systems run on the render thread itself.
    let begin = |world: &mut World| world.resource_mut::<Rendering>().1 = thread_micros();
    let end = move |world: &mut World| {
        let Rendering(number, began) = *world.resource();
        frames.lock().unwrap()[number].rendering = thread_micros() - began;
    };
    renderer.add_systems(Render, (begin.before(RenderSystems::ExtractCommands), end.after(RenderSystems::PostCleanup)));
}

fn print_costs(frames: &[Frame], receiving: f64) {
    let all = || frames.iter();
    if all().any(|it| it.requests_shot && it.delivers_shot) {
        println!("frames are so slow that some end one shot and ask for the next, and count for both");
    }
    let (requesting, delivering) = (|| all().filter(|it| it.requests_shot), || all().filter(|it| it.delivers_shot));
    let plain = || all().filter(|it| !it.requests_shot && !it.delivers_shot);
    let shots = requesting().count() as f64;
    assert!(shots > 0.0, "no screenshot was taken");
    let extra = |cost: fn(&Frame) -> f64| median(requesting().map(cost)) - median(plain().map(cost));

    // Against the median of the other frames, so that their occasional work, such as closing a chunk, hides nothing.
    let (usual_schedule, usual_delivery) =
        (median(plain().map(|it| it.schedule)), median(plain().map(|it| it.delivery)));
    let request = mean(requesting().map(|it| it.schedule)) - usual_schedule;
    let delivery = mean(delivering().map(|it| it.delivery)) - usual_delivery;
    let recording = mean(delivering().map(|it| it.schedule)) - usual_schedule;
    let extraction = extra(|it| it.extraction);
    let per_shot: f64 = [request, delivery, recording, extraction].map(|part| part.max(0.0)).iter().sum();
    let schedule = mean(all().map(|it| it.schedule));
    let per_frame = schedule + receiving.max(0.0) + (delivery + extraction.max(0.0)) * shots / frames.len() as f64;
    let (wall, main_thread) = (mean(all().map(|it| it.wall)), mean(all().map(|it| it.main_thread)));
    let longest = all().map(|it| it.schedule + it.delivery).fold(0.0, f64::max);

    let profile = if cfg!(debug_assertions) { "unoptimised" } else { "optimised" };
    println!("{} frames and {shots} shots, {profile}", frames.len());
    println!("mean frame: {:.1} ms, of which the main thread runs for {:.1} ms", wall / 1e3, main_thread / 1e3);
    println!("main thread, for each shot: {:.3} ms (target: under 0.5)", per_shot / 1e3);
    println!(
        "  asking {request:+.0} µs, extraction {extraction:+.0}, delivery {delivery:+.0}, recording {recording:+.0}"
    );
    println!("  also Bevy's render thread, if the game has one: {:+.0} µs", extra(|it| it.rendering));
    println!("main thread, for each frame: {per_frame:.0} µs");
    println!("  the plugin {schedule:.0} µs (longest {longest:.0}), receiving ticks with replicon {receiving:+.0} µs");
    let shares = [wall, main_thread, FRAME_AT_60_HZ_MICROS].map(|whole| 100.0 * per_frame / whole);
    println!("  {:.2}% of the mean frame (target: under 1)", shares[0]);
    println!("  {:.2}% of the main thread's time, and {:.2}% of a frame at 60 Hz", shares[1], shares[2]);
}

fn print_size(path: &Path) {
    let report = Demo::open_file(path).unwrap();
    let all = ClientRecording::read(&report).unwrap().alone();
    let time = report.header().tick_rate().duration_of(all.ticks.end() - all.ticks.start());
    let (megabytes, minutes) = (fs::metadata(path).unwrap().len() as f64 / 1e6, time.as_secs_f64() / 60.0);
    let shot = mean(all.shots.iter().map(|shot| shot.jpeg(&report).unwrap().len() as f64));
    println!("size: {:.2} MB a minute", megabytes / minutes);
    println!(
        "  {:.0} shots a minute of {:.1} kB each, and {} lines",
        all.shots.len() as f64 / minutes,
        shot / 1e3,
        all.lines.len()
    );
}
