//! Makes a video: borrows playback and the window, passes the pictures on to ffmpeg, and gives both back.

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, SyncSender, TrySendError},
};

use bevy::{prelude::*, window::PrimaryWindow};
use bevy_tickreel::{
    player::{ChannelFilter, Demo, DemoPlayer, Timecode},
    prelude::*,
};
use tickreel_review::words;

use super::{
    canvas::Canvas,
    encoder::{self, Piece},
    ffmpeg::{Ffmpeg, video_size},
    place::Place,
    private::Private,
    saving::{Kind, Outcome, Saved, Saving, Task},
};
use crate::{
    args::ViewerArgs,
    capture::{
        plan::Plan,
        stepper::{Stepper, Subject},
    },
    job::{Job, Worker},
    state::{Sheet, ViewerState},
};

/// A name with the extension of the videos that the sheet saves. It only chooses the container and the encoder.
pub(super) const USUAL_NAME: &str = "video.mp4";

/// Exists while a video's pictures are taken.
#[derive(Resource)]
struct Filming {
    queue: SyncSender<Piece>,
    /// A piece for which the queue had no room.
    unsent: Option<Piece>,
    before: Before,
}

/// What the user gets back afterwards.
struct Before {
    hidden: bool,
    /// The loop's ends. It is cleared meanwhile, or playback would repeat it.
    loop_ends: (Option<u64>, Option<u64>),
    /// The commands that bring playback back. There are none once the demo has been closed.
    playback: Vec<PlaybackCommand>,
}

/// The background's part of the work.
struct Encoding {
    program: Option<PathBuf>,
    name: PathBuf,
    place: Place,
    plan: Plan,
    size: UVec2,
    demo: Demo,
    channels: ChannelFilter,
}

/// Starts a video of the open demo. Its `name` tells the format. It has the window's size, unless one is given.
pub(super) fn start(
    world: &mut World,
    plan: Plan,
    place: Place,
    name: &Path,
    size: Option<UVec2>,
) -> Result<(), String> {
    let window =
        world.query_filtered::<&Window, With<PrimaryWindow>>().single(world).map_err(|_| "there is no window")?;
    let mut resolution = window.resolution.clone();
    if let Some(size) = size {
        resolution.set_physical_resolution(size.x, size.y);
    }
    let size = resolution.physical_size();
    if video_size(size).min_element() == 0 {
        return Err("the window is minimised".into());
    }
    let player = world.resource::<Playback>().player().ok_or("no demo is open")?;
    let encoding = Encoding {
        program: world.resource::<ViewerArgs>().ffmpeg.clone(),
        name: name.into(),
        place,
        plan: plan.clone(),
        size,
        demo: player.demo().clone(),
        channels: player.channels().clone(),
    };
    let playback = way_back(player);
    let (queue, pieces) = encoder::queue();
    let job = Job::spawn(async move |worker| worker.publish(encoding.run(pieces, worker).await));
    world.resource_mut::<Saving>().task = Some(Task::new(Kind::Video, job));

    let mut state = world.resource_mut::<ViewerState>();
    let before = Before { hidden: state.hidden, loop_ends: (state.loop_start, state.loop_end), playback };
    clear_the_stage(&mut state);
    let canvas = Canvas::new(resolution, &mut world.resource_mut());
    Stepper::start(world, plan, Subject::Game(canvas.target()));
    world.insert_resource(canvas);
    world.insert_resource(Filming { queue, unsent: None, before });
    Ok(())
}

/// The commands that restore the player's present place, speed and pause.
fn way_back(player: &DemoPlayer) -> Vec<PlaybackCommand> {
    let place = if player.keeps_up() { PlaybackCommand::GoLive } else { PlaybackCommand::Seek(player.target()) };
    let pause = if player.is_paused() { PlaybackCommand::Pause } else { PlaybackCommand::Play };
    vec![place, PlaybackCommand::SetSpeed(player.speed()), pause]
}

/// Gives the game the whole picture. The open sheet is not drawn, but keeps the cursor free.
fn clear_the_stage(state: &mut ViewerState) {
    state.hidden = true;
    state.sheet = Some(Sheet::Save);
    state.field = None;
    state.clear_loop();
}

/// Leaves the next demo's playhead and loop alone.
pub(super) fn forget_demo(world: &mut World) {
    if let Some(mut filming) = world.get_resource_mut::<Filming>() {
        filming.before.playback.clear();
        filming.before.loop_ends = (None, None);
    }
}

/// Passes on the pictures that have arrived, and ends the filming after the last, or once the task has stopped.
pub(super) fn proceed(world: &mut World) {
    let Some(mut filming) = world.remove_resource::<Filming>() else { return };
    let is_wanted = world.resource::<Saving>().task.as_ref().is_some_and(|task| !task.is_stopping());
    match is_wanted.then(|| filming.pass_on(&mut world.resource_mut())) {
        Some(Ok(false)) => {
            // An action that the game has triggered may have brought the controls or the loop back.
            clear_the_stage(world.resource_mut::<ViewerState>().bypass_change_detection());
            return world.insert_resource(filming);
        }
        Some(Err(cause)) => {
            if let Some(task) = &mut world.resource_mut::<Saving>().task {
                task.stop(Outcome::Failed(Kind::Video, cause));
            }
        }
        Some(Ok(true)) | None => {}
    }
    Stepper::stop(world);
    world.remove_resource::<Canvas>();
    let Before { hidden, loop_ends, playback } = filming.before;
    let mut state = world.resource_mut::<ViewerState>();
    state.hidden = hidden;
    (state.loop_start, state.loop_end) = loop_ends;
    for command in playback {
        command.apply(world);
    }
}

impl Filming {
    /// Returns whether there is nothing more to send.
    fn pass_on(&mut self, stepper: &mut Stepper) -> Result<bool, String> {
        // A failure must not wait for room in the queue.
        stepper.outcome().transpose()?;
        loop {
            let picture = || stepper.take().map(|(_, picture)| Piece::Picture(picture.data.unwrap_or_default()));
            let piece = match self.unsent.take().or_else(picture) {
                Some(piece) => piece,
                None if stepper.outcome().is_some() => Piece::End,
                None => return Ok(false),
            };
            let is_end = matches!(piece, Piece::End);
            match self.queue.try_send(piece) {
                Ok(()) if !is_end => {}
                Err(TrySendError::Full(piece)) => {
                    self.unsent = Some(piece);
                    return Ok(false);
                }
                // If the background has given up, its result says why.
                Ok(()) | Err(TrySendError::Disconnected(_)) => return Ok(true),
            }
        }
    }
}

impl Encoding {
    async fn run(&self, pieces: Receiver<Piece>, worker: &Worker<Result<Saved, String>>) -> Result<Saved, String> {
        let is_cancelled = || worker.is_cancelled();
        let ffmpeg = Ffmpeg::find(self.program.as_deref(), &self.name, is_cancelled)?;
        let mut started = self.place.create("mp4")?;
        let temporary = started.file.written().map(PathBuf::from).map_err(|error| started.blame(&error))?;
        let running = ffmpeg.encode(self.size, self.plan.fps, &temporary)?;
        let pictures = encoder::run(running, pieces, &temporary, encoder::STALL_TIME_MAX, is_cancelled)?;

        let exposure =
            Private::scan(&self.demo, &self.plan.ticks, &self.channels, worker).await.exposure(&self.channels);
        if is_cancelled() {
            return Err("cancelled".into());
        }
        let mut saved = started.commit(exposure.is_some())?;
        let (size, length) = (video_size(self.size), Timecode::new(self.plan.time_of(pictures)));
        let frames = words::count(pictures, "frame");
        saved
            .facts
            .push(format!("It lasts {length:.2}: {frames} of {}×{}, {} a second.", size.x, size.y, self.plan.fps));
        if pictures < self.plan.count() {
            saved.facts.push("Like playback, it skips the stretches in which the demo has no ticks.".into());
        }
        saved.cautions.extend(exposure);
        Ok(saved)
    }
}
