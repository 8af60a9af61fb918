//! `--screenshot` and `--frames`. Each picture is taken once seeks, background jobs and shaders have all finished.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use bevy::{
    picking::PickingSettings,
    prelude::*,
    render::{
        Render, RenderApp, RenderSystems,
        render_resource::PipelineCache,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::PrimaryWindow,
    winit::WinitSettings,
};
use bevy_tickreel::{
    player::{Demo, Moment, printable},
    prelude::*,
};

use crate::{
    args::{Output, ViewerArgs},
    camera::ViewerCamera,
    client::ClientWork,
    integrity::Integrity,
    log::Log,
    schedule::Show,
    session::Session,
    survey::Survey,
    tracks::Tracks,
};

/// How many frames layout, text and the renderer take to show a change. The first picture waits for more, while the
/// window finds its size.
const SETTLE_FRAMES: u32 = 3;
const FIRST_SETTLE_FRAMES: u32 = 8;

#[derive(Resource)]
struct Capture {
    output: Output,
    phase: Phase,
    saved: u32,
    /// Whether the renderer is still compiling shaders, and so leaves out whatever needs them.
    compiling: Arc<AtomicBool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Waiting for the picture to settle. Holds the number of frames in a row in which nothing was busy.
    Settling(u32),
    /// A screenshot has been requested, and has not arrived yet.
    Shooting,
    /// The next frame advances the clock by the time between two pictures.
    Advancing,
    Over,
}

pub(crate) fn plugin(app: &mut App) {
    let Some(output) = app.world().resource::<ViewerArgs>().output.clone() else { return };
    let compiling = Arc::new(AtomicBool::new(true));
    if let Some(renderer) = app.get_sub_app_mut(RenderApp) {
        let compiling = compiling.clone();
        let watch =
            move |cache: Res<PipelineCache>| compiling.store(cache.waiting_pipelines().next().is_some(), SeqCst);
        renderer.add_systems(Render, watch.in_set(RenderSystems::Cleanup));
    }
    // Time passes only between pictures, so a slow machine makes the same ones as a fast one.
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
        .insert_resource(WinitSettings::continuous())
        // The pointer must not highlight anything in the pictures, wherever it happens to be.
        .insert_resource(PickingSettings { is_enabled: false, ..default() })
        .insert_resource(Capture { output, phase: Phase::Settling(0), saved: 0, compiling })
        .add_systems(Startup, |mut playback: ResMut<Playback>| playback.set_frame_budget(Duration::MAX))
        .add_systems(Update, step.pipe(exit_on_failure).in_set(Show::Finish));
}

fn step(
    args: Res<ViewerArgs>,
    playback: Res<Playback>,
    (session, camera): (Res<Session>, Res<ViewerCamera>),
    time: Res<Time<Real>>,
    (integrity, survey, log, tracks): (Res<Integrity>, Res<Survey>, Res<Log>, Option<Res<Tracks>>),
    client: ClientWork,
    window: Query<(), With<PrimaryWindow>>,
    mut capture: ResMut<Capture>,
    mut clock: ResMut<TimeUpdateStrategy>,
    mut commands: Commands,
) -> Result<(), String> {
    if capture.phase == Phase::Over {
        return Ok(());
    }
    if let Some(notice) = &session.notice {
        return Err(format!("{}. {}", notice.heading, notice.sentence));
    }
    if window.is_empty() {
        return Err("the window was closed before the pictures were saved".into());
    }
    let Some(player) = playback.player() else { return Ok(()) };
    let busy = integrity.is_busy()
        || survey.is_busy()
        || log.is_busy()
        || client.is_busy()
        || tracks.is_some_and(|tracks| tracks.is_busy())
        || capture.compiling.load(SeqCst);
    let needed = if capture.saved == 0 { FIRST_SETTLE_FRAMES } else { SETTLE_FRAMES };
    capture.phase = match capture.phase {
        // `save` may have run earlier in this same frame, and then the clock has not advanced yet.
        Phase::Advancing if !time.delta().is_zero() => {
            *clock = TimeUpdateStrategy::ManualDuration(Duration::ZERO);
            Phase::Settling(0)
        }
        Phase::Settling(_) if busy || player.is_catching_up() => Phase::Settling(0),
        Phase::Settling(frames) if frames < needed => Phase::Settling(frames + 1),
        Phase::Settling(_) => {
            if capture.saved == 0 {
                camera.check(&args.camera)?;
                prepare(&capture.output, args.at, player.demo())?;
            }
            commands.spawn(Screenshot::primary_window()).observe(save.pipe(exit_on_failure));
            Phase::Shooting
        }
        other => other,
    };
    Ok(())
}

/// Checks `--at` and `--to`, and creates the folder. A moment outside the demo is an error and is not clamped, so that
/// a picture of another moment cannot pass for the one asked for.
fn prepare(output: &Output, at: Option<Moment>, demo: &Demo) -> Result<(), String> {
    let ticks = demo.ticks().unwrap_or(0..=0);
    let first = at.map_or(*ticks.start(), |at| at.tick_in(demo));
    if !ticks.contains(&first) {
        return Err(format!("--at is tick {first}, and the demo has ticks {} to {}", ticks.start(), ticks.end()));
    }
    let Output::Frames { folder, to, .. } = output else { return Ok(()) };
    if to.is_some_and(|to| to.tick_in(demo) < first) {
        return Err("--to is before --at".into());
    }
    let mut entries =
        fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(|error| at_path(folder, error))?;
    if entries.next().is_some() {
        return Err(at_path(folder, "the folder is not empty, and old frames would end up in the video"));
    }
    Ok(())
}

fn save(
    shot: On<ScreenshotCaptured>,
    playback: Res<Playback>,
    mut capture: ResMut<Capture>,
    mut clock: ResMut<TimeUpdateStrategy>,
    mut exit: MessageWriter<AppExit>,
    mut commands: Commands,
) -> Result<(), String> {
    let path: PathBuf = match &capture.output {
        Output::Screenshot(path) => path.clone(),
        Output::Frames { folder, .. } => folder.join(format!("{:06}.png", capture.saved)),
    };
    let picture = shot.image.clone().try_into_dynamic().map_err(|error| at_path(&path, error))?;
    picture.to_rgb8().save(&path).map_err(|error| at_path(&path, error))?;
    capture.saved += 1;

    if let (Output::Frames { to, fps, .. }, Some(player)) = (&capture.output, playback.player()) {
        // Each picture's time is counted from the first, so that rounding errors do not add up.
        let time_of = |frame: u32| Duration::from_nanos((u64::from(frame) * 1_000_000_000).div_ceil((*fps).into()));
        let delta = time_of(capture.saved) - time_of(capture.saved - 1);
        let ahead =
            player.fraction() + delta.as_secs_f64() * player.speed() * player.demo().header().tick_rate().as_hz();
        let end = player.demo().ticks().map_or(0, |ticks| *ticks.end());
        let last = to.map_or(end, |to| to.tick_in(player.demo()).min(end));
        if player.target() < end && player.target().saturating_add((ahead + 1e-6) as u64) <= last {
            commands.queue(PlaybackCommand::Play);
            *clock = TimeUpdateStrategy::ManualDuration(delta);
            capture.phase = Phase::Advancing;
            return Ok(());
        }
    }
    capture.phase = Phase::Over;
    exit.write(AppExit::Success);
    Ok(())
}

fn at_path(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}

fn exit_on_failure(In(result): In<Result<(), String>>, mut capture: ResMut<Capture>, mut exit: MessageWriter<AppExit>) {
    if let Err(message) = result {
        error!("{}", printable(&message));
        capture.phase = Phase::Over;
        exit.write(AppExit::error());
    }
}
