//! Scrubs through a long match of 64 players, and through a short one: `cargo bench -p arena --bench scrub`.
//!
//! A headless app with the default frame budget runs at 60 frames a second. A frame's work is the time spent in
//! [`PlaybackSystems`]: reading, hashing and decoding, and the arena's own replay. Each demo is scrubbed by a process of
//! its own, so that the peak memory is that demo's alone. The file is in the page cache.
//!
//! Times are the wall clock's. On a busy machine, "waited" counts the frames that were over budget only by time that
//! the kernel gave to other processes.

use std::{
    env, fs,
    path::Path,
    process, thread,
    time::{Duration, Instant},
};

use arena::{BUILD, Error, PayloadErrors, Replay, ReplayPlugin, Settings, record_match};
use bevy::{prelude::*, time::TimePlugin};
use bevy_tickreel::{player::Demo, prelude::*};

const MINUTES: [u64; 2] = [6, 60];
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const JUMPS: usize = 1000;
const SWEEPS: usize = 24;
const SWEEP_FRAMES: u64 = 40;
/// The width of the timeline that is dragged along.
const TIMELINE_PIXELS: u64 = 1200;
/// The 99th percentile of seeks should be on screen within so many frames.
const FRAMES_TARGET: u32 = 3;
/// A seek that takes this many has hung.
const FRAMES_MAX: u32 = 600;

fn main() -> Result<(), Error> {
    if let [_, flag, path] = &env::args().collect::<Vec<_>>()[..]
        && flag == "--scrub"
    {
        return scrub(Path::new(path));
    }
    let folder = tempfile::tempdir()?;
    for minutes in MINUTES {
        let path = folder.path().join(format!("{minutes}.reel"));
        record_match(Settings { bots: 64, seed: 1 }, minutes * 60, &path)?;
        println!("\n{minutes} minutes of 64 players, {:.1} MiB:", path.metadata()?.len() as f64 / f64::from(1 << 20));
        if !process::Command::new(env::current_exe()?).arg("--scrub").arg(&path).status()?.success() {
            return Err("scrubbing failed".into());
        }
    }
    Ok(())
}

fn scrub(path: &Path) -> Result<(), Error> {
    let mut viewer = Viewer::new();
    let (empty, start) = (memory_mib("VmRSS:"), Instant::now());
    let demo = Demo::open_file(path)?;
    let (opening, opened) = (start.elapsed(), memory_mib("VmRSS:"));
    let (keyframes, marks) = (demo.keyframe_ticks().count(), demo.marks().count());
    println!("  opened in {:.1} ms, with {keyframes} keyframes and {marks} marks", millis(opening));

    let ticks = demo.ticks().ok_or("the demo is empty")?.end() + 1;
    PlaybackCommand::Load(demo).apply(viewer.app.world_mut());
    PlaybackCommand::Pause.apply(viewer.app.world_mut());

    let mut dice = Dice(1);
    let jumps: Vec<_> = (0..JUMPS).map(|_| vec![dice.below(ticks)]).collect();
    let pixel = ticks / TIMELINE_PIXELS;
    let fast: Vec<_> = (0..SWEEPS).map(|index| sweep(index, ticks, 12 * pixel, &mut dice)).collect();
    let slow: Vec<_> = (0..SWEEPS).map(|index| sweep(index, ticks, 16, &mut dice)).collect();
    println!("  {:14}{:>6}   work per frame, ms    over budget   frames to show", "", "");
    println!("  {:14}{:>6}     p50    p99    max    all waited    p50  p99  max", "", "seeks");
    for (name, gestures) in [("random jumps", jumps), ("fast drags", fast), ("slow drags", slow)] {
        let mut samples = Samples::default();
        for gesture in gestures {
            viewer.perform(&gesture, &mut samples)?;
        }
        samples.print(name, viewer.app.world().resource::<Playback>().frame_budget());
    }

    match (empty, opened, memory_mib("VmHWM:")) {
        (Some(empty), Some(opened), Some(peak)) => println!(
            "  memory: peak {peak:.1} MiB = app {empty:.1} + opening (the index) {:.1} + scrubbing {:.1}",
            opened - empty,
            peak - opened
        ),
        _ => println!("  memory: not measured on this system"),
    }
    Ok(())
}

/// Where a drag is on each frame, moving up to `step_max` ticks at a time. Every other one goes backwards.
fn sweep(index: usize, ticks: u64, step_max: u64, dice: &mut Dice) -> Vec<u64> {
    let mut tick = dice.below(ticks - SWEEP_FRAMES * step_max);
    let mut step = |_| {
        tick += 1 + dice.below(step_max);
        tick
    };
    let mut targets: Vec<_> = (0..SWEEP_FRAMES).map(&mut step).collect();
    if index % 2 == 1 {
        targets.reverse();
    }
    targets
}

#[derive(Resource)]
struct Stopwatch {
    started: Instant,
    work: Duration,
    waited_before: Duration,
    /// How much of `work` the thread spent waiting for a core.
    waited: Duration,
}

struct Viewer {
    app: App,
}

impl Viewer {
    fn new() -> Self {
        let start = |mut watch: ResMut<Stopwatch>| (watch.waited_before, watch.started) = (waited(), Instant::now());
        let stop = |mut watch: ResMut<Stopwatch>| {
            (watch.work, watch.waited) = (watch.started.elapsed(), waited().saturating_sub(watch.waited_before));
        };
        let zero = Duration::ZERO;
        let mut app = App::new();
        app.add_plugins((TimePlugin, PlaybackPlugin::default().require_build(BUILD), ReplayPlugin))
            .insert_resource(Stopwatch { started: Instant::now(), work: zero, waited_before: zero, waited: zero })
            .add_systems(Update, (start.before(PlaybackSystems), stop.after(PlaybackSystems)));
        app.finish();
        app.cleanup();
        app.update();
        Self { app }
    }

    /// Seeks to one target on each frame, and then waits for the last.
    ///
    /// A seek replaces one that has not arrived. That one counts as shown only once a later one is.
    fn perform(&mut self, targets: &[u64], samples: &mut Samples) -> Result<(), Error> {
        let mut waiting = Vec::new();
        for frame in 0..FRAMES_MAX {
            let (start, target) = (Instant::now(), targets.get(frame as usize));
            if let Some(target) = target {
                PlaybackCommand::Seek(*target).apply(self.app.world_mut());
                waiting.push(frame);
            } else if waiting.is_empty() {
                return Ok(());
            }
            self.app.update();
            let world = self.app.world();
            let (watch, budget) = (world.resource::<Stopwatch>(), world.resource::<Playback>().frame_budget());
            samples.work.push(watch.work);
            samples.waited += u32::from(watch.work > budget && watch.work.saturating_sub(watch.waited) <= budget);
            if !world.resource::<Playback>().is_catching_up() {
                let wanted = target.or(targets.last()).copied();
                if world.resource::<Replay>().tick != wanted || world.resource::<PayloadErrors>().count > 0 {
                    return Err(format!("the seek to {wanted:?} went wrong").into());
                }
                samples.frames.extend(waiting.drain(..).map(|asked| frame - asked + 1));
            }
            thread::sleep(FRAME.saturating_sub(start.elapsed()));
        }
        Err("a seek never arrived".into())
    }
}

#[derive(Default)]
struct Samples {
    /// For each frame.
    work: Vec<Duration>,
    /// For each seek; 1 if it was shown in the frame that asked for it.
    frames: Vec<u32>,
    /// The frames that were over budget only by waiting for a core.
    waited: u32,
}

impl Samples {
    fn print(mut self, name: &str, budget: Duration) {
        let over = self.work.iter().filter(|work| **work > budget).count();
        let (work, frames) = (spread(&mut self.work), spread(&mut self.frames));
        let verdict = if work[1] <= budget && frames[1] <= FRAMES_TARGET { "met" } else { "MISSED" };
        let work = work.map(|work| format!("{:7.2}", millis(work))).concat();
        let frames = frames.map(|frames| format!("{frames:5}")).concat();
        println!(
            "  {name:14}{:6} {work}{over:7}{:7}  {frames}   p99 targets {verdict}",
            self.frames.len(),
            self.waited
        );
    }
}

/// The median, the 99th percentile and the maximum.
fn spread<T: Copy + Ord>(samples: &mut [T]) -> [T; 3] {
    samples.sort_unstable();
    [50, 99, 100].map(|percent| samples[(samples.len() * percent).div_ceil(100) - 1])
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// One of the kernel's figures for this process. Only Linux gives them.
fn memory_mib(field: &str) -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

/// How long this thread has waited for a core so far; zero where the kernel does not say.
fn waited() -> Duration {
    let figures = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    Duration::from_nanos(figures.split_whitespace().nth(1).and_then(|nanos| nanos.parse().ok()).unwrap_or(0))
}

/// The same seeks on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }
}
