//! The system sets and schedules that order the viewer's work within a frame.

use bevy::{
    app::MainScheduleOrder,
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};
use bevy_tickreel::PlaybackSystems;

/// The viewer's systems, in `Update`. Unlike a game's other systems, those in `Input` and `Show` see the controls' entities.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewerSystems {
    /// Before `PlaybackSystems`: turns keys and drags into commands, and updates [`ViewerState`](crate::ViewerState). A
    /// game's own input goes after this set.
    Input,
    /// After `PlaybackSystems`: brings the controls up to date.
    Show,
    /// Between `PlaybackSystems` and `Show`: aims a [`MapCamera`](crate::MapCamera).
    Camera,
}

/// The steps of [`ViewerSystems::Show`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Show {
    /// Collects the results of background jobs.
    Gather,
    /// Updates the UI nodes from the state.
    Update,
    /// Does what depends on the updated nodes: hover styles, the tooltip, a screenshot.
    Finish,
}

/// The schedule right after `PreUpdate`, before any of the game's simulation.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AfterPicking;

/// The schedule right before `Last`, in which Bevy passes changes of the window on to the system.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BeforeLast;

/// The schedule after `Last`, when the game has made its last change to what the renderer takes.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AfterLast;

pub(crate) fn plugin(app: &mut App) {
    app.configure_sets(
        Update,
        (ViewerSystems::Input, PlaybackSystems, ViewerSystems::Camera, ViewerSystems::Show).chain(),
    )
    .configure_sets(Update, (Show::Gather, Show::Update, Show::Finish).chain().in_set(ViewerSystems::Show));
    for label in [AfterPicking.intern(), BeforeLast.intern(), AfterLast.intern()] {
        // Their few systems take less time than waking another thread would.
        app.edit_schedule(label, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    }
    let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
    order.insert_after(PreUpdate, AfterPicking);
    order.insert_before(Last, BeforeLast);
    order.insert_after(Last, AfterLast);
}

/// In [`AfterLast`], points the window's cameras at the image of a video.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RedirectCameras;
