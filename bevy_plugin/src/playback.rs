//! The viewer's plugin: a demo player as a resource, which takes commands and triggers events.

mod command;
pub(crate) mod drive;
mod events;
mod opener;

use std::{path::PathBuf, time::Duration};

use bevy::{
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};
pub use command::PlaybackCommand;
#[cfg(feature = "determinism")]
pub(crate) use drive::deliver;
pub use events::{
    DemoGrew, DemoOpened, Finished, GapReached, MarkPlayed, PlaybackFailed, RecordPlayed, Seeked, ShowingTick,
    StateReset, TicksSkipped,
};
use tickreel_player::{Demo, DemoPlayer};

use self::opener::Opener;

/// Adds the [`Playback`] resource and the [`PlaybackTick`] schedule.
///
/// Events are triggered in the demo's order, and the commands of one observer are applied before the next event.
#[derive(Debug)]
pub struct PlaybackPlugin {
    frame_budget: Duration,
    build: Option<String>,
}

impl Default for PlaybackPlugin {
    fn default() -> Self {
        Self { frame_budget: Duration::from_millis(4), build: None }
    }
}

impl PlaybackPlugin {
    /// Sets how much of a frame playback may take, the game's observers and [`PlaybackTick`] included. Default 4 ms.
    ///
    /// A frame always plays at least one due tick, and ends on a whole tick. A longer seek continues in the next frames.
    #[must_use]
    pub fn with_frame_budget(self, frame_budget: Duration) -> Self {
        Self { frame_budget, ..self }
    }

    /// Refuses demos of any other build of the game, with a [`PlaybackFailed`].
    #[must_use]
    pub fn require_build(self, build: &str) -> Self {
        Self { build: Some(build.into()), ..self }
    }
}

impl Plugin for PlaybackPlugin {
    fn build(&self, app: &mut App) {
        let playback = Playback {
            state: State::Closed,
            opener: None,
            frame_budget: self.frame_budget,
            build: self.build.clone(),
            backlog: Duration::ZERO,
            keeps_time_while_buffering: false,
            tick: None,
            has_closed: false,
            has_game_aside: false,
        };
        app.insert_resource(playback)
            .edit_schedule(PlaybackTick, |schedule| {
                // A seek runs this schedule hundreds of times in a frame, so waking other threads would cost more than
                // it saves.
                schedule.set_executor(SingleThreadedExecutor::new());
            })
            .add_systems(Update, drive::drive.in_set(PlaybackSystems));
    }
}

/// The system set in `Update` that plays the ticks that are due. Put systems that queue [`PlaybackCommand`]s before it,
/// and those that draw after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaybackSystems;

/// Runs once for each tick of the demo, after its records, at any speed and while seeking. Step the simulation here.
///
/// In this schedule, `Time` is the demo's: its delta is one tick, and its elapsed time counts from the demo's start.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaybackTick;

/// What is playing. Change it with [`PlaybackCommand`]s.
#[derive(Resource)]
pub struct Playback {
    state: State,
    /// The background work, while a demo is opening or live.
    opener: Option<Opener>,
    frame_budget: Duration,
    build: Option<String>,
    /// Real time that has passed, but has not been given to the player yet.
    backlog: Duration,
    keeps_time_while_buffering: bool,
    tick: Option<u64>,
    /// Whether a demo has been closed whose registered types are still in the world.
    has_closed: bool,
    /// Whether `ReplayPlugin` has set the live game aside.
    pub(crate) has_game_aside: bool,
}

enum State {
    Closed,
    Opening { path: PathBuf, queued: Vec<PlaybackCommand> },
    Open(Box<DemoPlayer>),
}

impl Playback {
    /// The open demo's player, for its status, speed, target and channels.
    pub fn player(&self) -> Option<&DemoPlayer> {
        match &self.state {
            State::Open(player) => Some(player),
            _ => None,
        }
    }

    /// The open demo.
    pub fn demo(&self) -> Option<&Demo> {
        self.player().map(DemoPlayer::demo)
    }

    /// Whether a file is being opened.
    pub fn is_opening(&self) -> bool {
        matches!(self.state, State::Opening { .. })
    }

    /// The tick of the latest event. In an observer or in [`PlaybackTick`] that is the tick that is playing; elsewhere
    /// it is the tick that the world's state is at.
    pub fn tick(&self) -> Option<u64> {
        self.tick
    }

    /// Whether a seek is under way, so that sounds and effects should stay off.
    pub fn is_catching_up(&self) -> bool {
        self.player().is_some_and(DemoPlayer::is_catching_up)
    }

    /// How far time has got towards the next tick, from 0 up to 1, for interpolation.
    pub fn fraction(&self) -> f32 {
        self.player().map_or(0.0, |player| player.fraction() as f32)
    }

    /// How much of a frame playback may take.
    pub fn frame_budget(&self) -> Duration {
        self.frame_budget
    }

    /// Sets how much of a frame playback may take; see [`PlaybackPlugin::with_frame_budget`].
    pub fn set_frame_budget(&mut self, frame_budget: Duration) {
        self.frame_budget = frame_budget;
    }

    /// Whether the rest of a frame's time is played after a wait for bytes, and not dropped. The viewer needs that for
    /// pictures at exact times.
    #[doc(hidden)]
    pub fn set_keeps_time_while_buffering(&mut self, keeps_time: bool) {
        self.keeps_time_while_buffering = keeps_time;
    }

    #[cfg(feature = "determinism")]
    pub(crate) fn set_apply_keyframes(&mut self, applies_keyframes: bool) {
        if let State::Open(player) = &mut self.state {
            player.set_apply_keyframes(applies_keyframes);
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed)
    }

    /// Whether a demo is opening or open, or the game has not been given back yet.
    pub(crate) fn is_replaying(&self) -> bool {
        self.has_game_aside || !self.is_closed()
    }

    pub(crate) fn take_closed(&mut self) -> bool {
        std::mem::take(&mut self.has_closed)
    }
}
