//! A finished replay UI for any Bevy game: timeline, controls, channels, log, integrity badge and screenshots.
//!
//! Everything here needs the `window` feature. The game draws its world from `bevy_tickreel`'s playback events, and
//! adds [`ViewerPlugin`] for the rest.
//!
//! The default feature `urls` lets the viewer open `http(s)://`, `s3://` and `file://` URLs. Without it, tokio and TLS
//! are left out of the build.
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

// The modules form four layers. Each module imports from its own layer and those before it, never in a cycle, and never
// through the re-exports below. `tests/layers.rs` checks that there is no cycle and that nothing else imports the UI.

// 1. Helpers, and the command line.
mod args;
mod axis;
mod job;
mod renamed_parts;
mod schedule;
mod text;
mod url;

// 2. State: resources, and the systems that keep them in step with playback.
mod integrity;
mod log;
mod session;
mod state;
mod survey;
mod toast;
mod tracks;

// 3. Commands: what the user's keys, files and flags do to the state.
mod action;
mod capture;
mod keys;
mod open;

// 4. The UI: nodes that show the state and trigger the commands.
mod overview;
mod ui;

pub use action::ViewerAction;
pub use args::{ArgsError, ViewerArgs, ViewerOption};
use bevy::{prelude::*, window::PrimaryWindow};
use bevy_tickreel::{PlaybackPlugin, PlaybackSystems};
pub use keys::{Shortcut, ViewerKeys};
pub use overview::OverviewPlugin;
use schedule::Show;
pub use schedule::ViewerSystems;
pub use state::{ViewerStage, ViewerState};
pub use ui::theme::ViewerFonts;

/// Adds the replay controls, and does what the command line asks. Add this plugin after `DefaultPlugins`.
///
/// It adds a default `PlaybackPlugin` unless the app has one already. The game spawns its own camera.
#[derive(Debug, Default)]
pub struct ViewerPlugin {
    args: ViewerArgs,
}

impl ViewerPlugin {
    /// A plugin whose viewer starts with the file and settings in `args`.
    pub fn new(args: ViewerArgs) -> Self {
        Self { args }
    }
}

impl Plugin for ViewerPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<PlaybackPlugin>() {
            app.add_plugins(PlaybackPlugin::default());
        }
        if let Some(size) = self.args.size {
            let mut windows = app.world_mut().query_filtered::<&mut Window, With<PrimaryWindow>>();
            for mut window in windows.iter_mut(app.world_mut()) {
                // `--size` is in physical pixels, since it is meant for screenshots and video.
                window.resolution = size.into();
                window.resolution.set_scale_factor_override(Some(1.0));
            }
        }
        app.insert_resource(self.args.clone())
            .insert_resource(ViewerState::new(self.args.hide_ui))
            .init_resource::<ViewerKeys>()
            .init_resource::<toast::Toast>()
            .configure_sets(Update, (ViewerSystems::Input, PlaybackSystems, ViewerSystems::Show).chain())
            .configure_sets(Update, (Show::Gather, Show::Update, Show::Finish).chain().in_set(ViewerSystems::Show))
            .add_plugins((
                session::plugin,
                open::plugin,
                action::plugin,
                integrity::plugin,
                survey::plugin,
                log::plugin,
            ))
            .add_plugins((ui::plugin, capture::plugin));
    }
}
