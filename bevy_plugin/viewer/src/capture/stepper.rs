//! Moves playback from picture to picture, and collects the pictures in order.
//!
//! A picture takes a few frames to come back from the graphics card, and the next ones are drawn meanwhile. So unless
//! something is busy, each frame makes one picture.

use std::{collections::BTreeMap, time::Duration};

use bevy::{
    camera::RenderTarget,
    platform::time::Instant,
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
};
use bevy_tickreel::{
    player::{DemoPlayer, PlaybackStatus},
    prelude::*,
};

use super::{
    clock::{self, HeldClock},
    plan::Plan,
    shaders::Shaders,
};
use crate::{
    args::ViewerArgs,
    camera::ViewerCamera,
    client::ClientWork,
    integrity::Integrity,
    log::Log,
    schedule::{Show, ViewerSystems},
    session::Session,
    survey::Survey,
    tracks::Tracks,
};

/// How many frames layout, text and the renderer take to show a change. The first picture waits for more, while the
/// window finds its size and the controls come or go.
const SETTLE_FRAMES: u32 = 3;
const FIRST_SETTLE_FRAMES: u32 = 8;
/// The most pictures that may be on their way or waiting to be taken. It bounds their memory.
const AHEAD_MAX: u64 = 5;
/// A picture that has not come back after both this many frames and this long never will.
const LOST_AFTER: (u32, Duration) = (300, Duration::from_secs(30));

/// What the pictures are of.
pub(crate) enum Subject {
    /// The window. Its controls follow playback a few frames late, and each picture waits for them. The game may pause,
    /// change the speed or skip ahead meanwhile, and the pictures follow.
    Window,
    /// An image that holds only the game's picture. It is for a video of an exact length, so the game must leave playback
    /// alone.
    Game(RenderTarget),
}

/// Exists while pictures are taken.
#[derive(Resource)]
pub(crate) struct Stepper {
    plan: Plan,
    subject: Subject,
    phase: Phase,
    /// The tick of the latest picture, or of the coming one once the clock has been moved.
    tick: u64,
    /// How many pictures have been asked of the renderer, and how many of those have been handed on.
    requested: u64,
    taken: u64,
    arrived: BTreeMap<u64, Image>,
    /// For how many frames, and since when, pictures have been due and none has come.
    silence: (u32, Instant),
}

#[derive(PartialEq)]
enum Phase {
    /// The next picture is taken after this many more frames in which nothing is busy.
    Settling(u32),
    /// The clock moves on as soon as there is room for another picture.
    Resting,
    /// The last picture has been requested.
    Over,
    Failed(String),
}

/// On a screenshot's entity: the picture's number.
#[derive(Component)]
struct Number(u64);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(notice_seek)
        .add_observer(notice_closing)
        .add_systems(Update, step.run_if(resource_exists::<Stepper>).in_set(ViewerSystems::Show).after(Show::Finish));
}

impl Stepper {
    /// Holds the clock, and goes to the first picture.
    pub fn start(world: &mut World, plan: Plan, subject: Subject) {
        clock::hold(world);
        let tick = *plan.ticks.start();
        PlaybackCommand::Pause.apply(world);
        PlaybackCommand::Seek(tick).apply(world);
        world.insert_resource(Self {
            plan,
            subject,
            phase: Phase::Settling(FIRST_SETTLE_FRAMES),
            tick,
            requested: 0,
            taken: 0,
            arrived: BTreeMap::new(),
            silence: (0, Instant::now()),
        });
    }

    /// Gives the clock back, and drops the pictures that are still on their way. Playback stays where it is.
    pub fn stop(world: &mut World) {
        world.remove_resource::<Self>();
        for shot in world.query_filtered::<Entity, With<Number>>().iter(world).collect::<Vec<_>>() {
            world.entity_mut(shot).remove::<Number>();
        }
        clock::release(world);
    }

    /// The next picture with its number, if it has arrived. Playback waits for pictures to be taken from here.
    pub fn take(&mut self) -> Option<(u64, Image)> {
        let picture = self.arrived.remove_entry(&self.taken)?;
        self.taken += 1;
        Some(picture)
    }

    /// How many pictures have been taken from here, and how many are planned.
    pub fn progress(&self) -> (u64, u64) {
        (self.taken, self.plan.count())
    }

    /// `None` until the last picture has been taken from here, or no more can be made.
    pub fn outcome(&self) -> Option<Result<(), String>> {
        match &self.phase {
            Phase::Failed(cause) => Some(Err(cause.clone())),
            Phase::Over if self.taken == self.requested => Some(Ok(())),
            _ => None,
        }
    }

    fn fail(&mut self, cause: &str) {
        if !matches!(self.phase, Phase::Over | Phase::Failed(_)) {
            self.phase = Phase::Failed(cause.into());
        }
    }

    fn has_lost_a_picture(&self) -> bool {
        self.silence.0 > LOST_AFTER.0 && self.silence.1.elapsed() > LOST_AFTER.1
    }

    /// The tick of the picture after the latest. Playback may skip further ahead, over a stretch without ticks.
    fn next_tick(&self) -> u64 {
        self.tick.saturating_add(self.plan.ticks_before(self.requested) - self.plan.ticks_before(self.requested - 1))
    }

    fn shoot(&mut self, player: &DemoPlayer, commands: &mut Commands) {
        let last = *self.plan.ticks.end();
        // The player itself slows down at the end of a live match.
        let has_other_speed = player.speed() != self.plan.speed && !player.demo().is_live();
        if self.requested > 0 && (player.target() < self.tick || has_other_speed) {
            match self.subject {
                Subject::Window => self.plan.speed = player.speed(),
                Subject::Game(_) => return self.fail("the game has paused playback or changed its speed"),
            }
        }
        self.tick = player.target();
        if self.tick > last && self.requested > 0 {
            self.phase = Phase::Over;
            return;
        }
        let screenshot = match &self.subject {
            Subject::Window => Screenshot::primary_window(),
            Subject::Game(target) => Screenshot(target.clone()),
        };
        commands.spawn((screenshot, Number(self.requested))).observe(collect);
        self.requested += 1;
        // The demo's last tick gets one picture of the window, since nothing moves after it. A video gives it its full time.
        let is_at_end = matches!(self.subject, Subject::Window) && player.status() == PlaybackStatus::Finished;
        self.phase = if is_at_end || self.next_tick() > last { Phase::Over } else { Phase::Resting };
    }

    fn advance(&mut self, clock: &mut HeldClock) {
        clock.due = self.plan.time_of(self.requested) - self.plan.time_of(self.requested - 1);
        self.tick = self.next_tick();
        self.phase = Phase::Settling(if matches!(self.subject, Subject::Window) { SETTLE_FRAMES } else { 0 });
    }
}

fn step(
    (playback, session, shaders): (Res<Playback>, Res<Session>, Res<Shaders>),
    (integrity, survey, log, tracks): (Res<Integrity>, Res<Survey>, Res<Log>, Option<Res<Tracks>>),
    (client, camera, args): (ClientWork, Res<ViewerCamera>, Res<ViewerArgs>),
    #[cfg(not(target_family = "wasm"))] bookmarks: Option<Res<crate::bookmarks::Bookmarks>>,
    #[cfg(not(target_family = "wasm"))] list: Option<Res<crate::folder::DemoList>>,
    mut stepper: ResMut<Stepper>,
    mut clock: ResMut<HeldClock>,
    mut commands: Commands,
) {
    let is_awaiting = stepper.taken + (stepper.arrived.len() as u64) < stepper.requested;
    stepper.silence = if is_awaiting { (stepper.silence.0 + 1, stepper.silence.1) } else { (0, Instant::now()) };
    if stepper.has_lost_a_picture() {
        stepper.phase = Phase::Failed("the renderer has stopped giving pictures".into());
    }
    let Some(player) = playback.player() else { return };
    if player.status() == PlaybackStatus::Failed {
        let notice = session.notice.as_ref().map(|notice| format!("{}. {}", notice.heading, notice.sentence));
        return stepper.fail(notice.as_deref().unwrap_or("playback has failed"));
    }

    let is_loading = integrity.is_busy() || log.is_busy() || client.is_busy();
    #[cfg(not(target_family = "wasm"))]
    let is_loading = is_loading || bookmarks.is_some_and(|it| it.is_busy()) || list.is_some_and(|it| it.is_busy());
    let are_controls_busy = matches!(stepper.subject, Subject::Window) && is_loading;
    // The view from above takes its channels and its outline from the survey.
    let is_overview_busy = tracks.as_ref().is_some_and(|tracks| tracks.is_busy());
    let needs_survey = tracks.is_some() || matches!(stepper.subject, Subject::Window);
    let is_busy = player.is_catching_up()
        || player.status() == PlaybackStatus::Buffering
        || shaders.are_missing()
        || are_controls_busy
        || is_overview_busy
        || (needs_survey && survey.is_busy());
    match stepper.phase {
        Phase::Settling(_) if is_busy => {
            stepper.phase = Phase::Settling(if stepper.requested == 0 { FIRST_SETTLE_FRAMES } else { SETTLE_FRAMES });
        }
        Phase::Settling(0) => {
            // A script must not get pictures through another camera than its flags name.
            let is_first_of_script = stepper.requested == 0 && args.output.is_some();
            match is_first_of_script.then(|| camera.check(&args.camera)) {
                Some(Err(cause)) => stepper.fail(&cause),
                _ => stepper.shoot(player, &mut commands),
            }
        }
        Phase::Settling(frames) => stepper.phase = Phase::Settling(frames - 1),
        _ => {}
    }
    if stepper.phase != Phase::Resting {
        return;
    }
    if player.is_paused() {
        // No time passes in the next frame yet. `ReplayPlugin` needs that frame to start `Time<Virtual>` as well.
        commands.queue(PlaybackCommand::Play);
    } else if stepper.requested - stepper.taken < AHEAD_MAX {
        stepper.advance(&mut clock);
    }
}

fn collect(mut shot: On<ScreenshotCaptured>, numbers: Query<&Number>, stepper: Option<ResMut<Stepper>>) {
    if let Some((Number(number), mut stepper)) = numbers.get(shot.entity).ok().zip(stepper) {
        // A game's observer of all screenshots has run before this one, which watches one entity.
        stepper.arrived.insert(*number, std::mem::take(&mut shot.image));
        stepper.silence = (0, Instant::now());
    }
}

fn notice_seek(seeked: On<Seeked>, stepper: Option<ResMut<Stepper>>) {
    let Some(mut stepper) = stepper.filter(|stepper| stepper.requested > 0) else { return };
    // A game that goes back, as one that repeats the demo does, could fill the disk with pictures.
    if seeked.tick < stepper.tick || matches!(stepper.subject, Subject::Game(_)) {
        stepper.fail("the game has moved the playhead");
    }
}

fn notice_closing(reset: On<StateReset>, stepper: Option<ResMut<Stepper>>) {
    if let Some(mut stepper) = stepper.filter(|_| reset.tick.is_none()) {
        stepper.fail("the demo was closed");
    }
}
