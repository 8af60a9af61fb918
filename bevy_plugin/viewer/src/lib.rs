//! A finished replay UI for any Bevy game: timeline, controls, channels, log, integrity badge and screenshots.
//!
//! Everything here needs the `window` feature. The game draws its world from `bevy_tickreel`'s playback events, and
//! adds [`ViewerPlugin`] for the rest.
#![cfg(feature = "window")]
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin};
//!
//! fn main() -> AppExit {
//!     let args = ViewerArgs::from_env();
//!     App::new()
//!         .add_plugins((DefaultPlugins, ViewerPlugin::new(args)))
//!         .add_systems(Startup, |mut commands: Commands| {
//!             commands.spawn(Camera2d);
//!         })
//!         .run()
//! }
//! ```

mod action;
mod args;
mod capture;
mod integrity;
mod job;
mod keys;
mod log;
mod overview;
mod session;
mod state;
mod survey;
mod ui;

pub use action::ViewerAction;
pub use args::{ArgsError, ViewerArgs, ViewerOption};
use bevy::{prelude::*, window::PrimaryWindow};
use bevy_tickreel::{PlaybackPlugin, PlaybackSystems};
pub use keys::{Shortcut, ViewerKeys};
pub use overview::OverviewPlugin;
pub use state::{ViewerStage, ViewerState};
pub use ui::ViewerFonts;

/// Adds the replay controls, and does what the command line asks. Add it after `DefaultPlugins`.
///
/// It adds a default `PlaybackPlugin` unless the app has one already. The game spawns its own camera.
#[derive(Debug, Default)]
pub struct ViewerPlugin {
    args: ViewerArgs,
}

impl ViewerPlugin {
    /// The controls, starting as `args` say.
    pub fn new(args: ViewerArgs) -> Self {
        Self { args }
    }
}

/// The viewer's systems, in `Update`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewerSystems {
    /// Before `PlaybackSystems`: turns keys and drags into commands, and updates [`ViewerState`]. A game's own input goes
    /// after it.
    Input,
    /// After `PlaybackSystems`: brings the controls up to date.
    Show,
}

/// The steps of [`ViewerSystems::Show`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Show {
    /// Takes in what background work has found.
    Gather,
    Update,
    /// What the updates asked for: hover styles, the tooltip, a screenshot.
    Finish,
}

impl Plugin for ViewerPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<PlaybackPlugin>() {
            app.add_plugins(PlaybackPlugin::default());
        }
        if let Some(size) = self.args.size {
            let mut windows = app.world_mut().query_filtered::<&mut Window, With<PrimaryWindow>>();
            for mut window in windows.iter_mut(app.world_mut()) {
                // In real pixels, since it is for screenshots and video.
                window.resolution = size.into();
                window.resolution.set_scale_factor_override(Some(1.0));
            }
        }
        app.insert_resource(self.args.clone())
            .insert_resource(ViewerState::new(self.args.hide_ui))
            .init_resource::<ViewerKeys>()
            .configure_sets(Update, (ViewerSystems::Input, PlaybackSystems, ViewerSystems::Show).chain())
            .configure_sets(Update, (Show::Gather, Show::Update, Show::Finish).chain().in_set(ViewerSystems::Show))
            .add_plugins((session::plugin, action::plugin, integrity::plugin, survey::plugin, log::plugin))
            .add_plugins((ui::plugin, capture::plugin));
    }
}
