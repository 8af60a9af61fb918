//! A finished replay UI for any Bevy game: timeline, controls, channels, log, integrity badge and screenshots.
//!
//! Everything here needs the `window` feature. The game draws its world from `bevy_tickreel`'s playback events, and
//! adds [`ViewerPlugin`] for the rest.
//!
//! The default feature `urls` lets the viewer open `http(s)://`, `s3://` and `file://` URLs. Without it, tokio and TLS
//! are left out of the build.
//!
//! The same code builds for `wasm32-unknown-unknown`. In a page, the link takes the place of the command line, and URLs
//! open with or without that feature. The folder `web` of this crate has a page to load the viewer in.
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
//!
//! A game that plays and replays in one binary adds [`ViewerPlugin::in_game`] instead.

// The modules form four layers. Each module imports from its own layer and those before it, never in a cycle, and never
// through the re-exports below. `tests/layers.rs` checks that there is no cycle and that nothing else imports the UI.

// 1. Helpers, and the command line.
mod args;
mod axis;
mod camera_flags;
mod camera_view;
mod from_env;
mod job;
#[cfg(target_family = "wasm")]
mod later;
#[cfg(any(target_family = "wasm", test))]
mod link;
mod renamed_parts;
mod schedule;
mod text;
mod ui_target;
mod url;

// 2. State: resources, and the systems that keep them in step with playback.
#[cfg(not(target_family = "wasm"))]
mod bookmarks;
#[cfg(not(target_family = "wasm"))]
mod folder;
mod integrity;
mod log;
mod own;
mod presence;
mod session;
mod state;
mod survey;
mod toast;
mod tracks;
mod warnings;

// 3. Commands: what the user's keys, files and flags do to the state.
mod action;
mod camera;
// A page saves no videos, and so uses only some of it.
#[cfg_attr(target_family = "wasm", allow(dead_code))]
mod capture;
mod client;
mod clipboard;
mod fit;
#[cfg(not(target_family = "wasm"))]
mod keep;
mod keys;
mod open;
#[cfg(target_family = "wasm")]
mod page;

// 4. The UI: nodes that show the state and trigger the commands.
mod overview;
mod ui;

use std::path::PathBuf;

pub use action::ViewerAction;
pub use args::{ArgsError, ViewerArgs, ViewerOption};
use bevy::{prelude::*, window::PrimaryWindow};
use bevy_tickreel::{PlaybackPlugin, ReplayPlugin};
pub use camera::{MapCamera, SteeredCamera, ViewerCamera};
pub use camera_view::{CameraMode, CameraView};
pub use keys::{Shortcut, ViewerKeys};
pub use open::OpenDemo;
pub use overview::OverviewPlugin;
pub use schedule::ViewerSystems;
pub use state::{ViewerStage, ViewerState};
pub use ui::theme::ViewerFonts;

/// Adds the replay controls.
///
/// Add this plugin after `DefaultPlugins`, and before the game's own plugins and observers. The controls' entities are
/// hidden from the game's queries, but not from those of an observer that was added earlier.
#[derive(Debug, Default)]
pub struct ViewerPlugin {
    args: ViewerArgs,
    in_game: bool,
    fits_game: bool,
    lacks_bookmarks: bool,
    lacks_demo_list: bool,
    demo_folder: Option<PathBuf>,
    lacks_saving: bool,
}

impl ViewerPlugin {
    /// A plugin for a program that only shows demos. Its viewer is always there, and starts with the file and settings
    /// in `args`.
    ///
    /// It adds a default `PlaybackPlugin` unless the app has one already. The game spawns its own camera.
    pub fn new(args: ViewerArgs) -> Self {
        Self { args, ..default() }
    }

    /// A plugin for a game that is also played. Its viewer is absent until a demo opens, and again once that is closed.
    ///
    /// A demo is opened by dropping its file on the window, by [`OpenDemo`] or `PlaybackCommand::Open`, or by
    /// [`with_args`](Self::with_args). The plugin reads no command line. It [fits the game](Self::fit_game) to the
    /// stage, binds Q to [`ViewerAction::CloseDemo`], and adds a default `ReplayPlugin` unless the app has one already.
    pub fn in_game() -> Self {
        Self { in_game: true, fits_game: true, ..default() }
    }

    /// Starts with the file and settings in `args`, such as [`ViewerArgs::from_env`].
    #[must_use]
    pub fn with_args(self, args: ViewerArgs) -> Self {
        Self { args, ..self }
    }

    /// Whether the game's whole picture, with its UI, is scaled down to the part of the window that the controls leave
    /// free. This is on after [`in_game`](Self::in_game), and otherwise off.
    #[must_use]
    pub fn fit_game(self, fits_game: bool) -> Self {
        Self { fits_game, ..self }
    }

    /// Whether the user can keep bookmarks with notes, in a file beside the demo. This is on by default, and a web page
    /// never has them.
    #[must_use]
    pub fn bookmarks(self, has_bookmarks: bool) -> Self {
        Self { lacks_bookmarks: !has_bookmarks, ..self }
    }

    /// Whether the viewer can list a folder's demos. This is on by default, and a web page never has the list.
    #[must_use]
    pub fn demo_list(self, has_list: bool) -> Self {
        Self { lacks_demo_list: !has_list, ..self }
    }

    /// Lists this folder's demos in place of the current folder's, until the user names another. Inside a game the list
    /// shows only on [`ViewerAction::ListDemos`].
    #[must_use]
    pub fn with_demo_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { demo_folder: Some(folder.into()), ..self }
    }

    /// Whether the user can save the A-B loop as a clip or a video. This is on by default, and a web page never has it.
    #[must_use]
    pub fn saving(self, offers_saving: bool) -> Self {
        Self { lacks_saving: !offers_saving, ..self }
    }
}

impl Plugin for ViewerPlugin {
    fn build(&self, app: &mut App) {
        if self.in_game && !app.is_plugin_added::<ReplayPlugin>() {
            app.add_plugins(ReplayPlugin::default());
        }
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
            .insert_resource(presence::Presence::new(self.in_game, self.fits_game))
            .init_resource::<ViewerKeys>()
            .init_resource::<toast::Toast>();
        if self.in_game {
            app.world_mut().resource_mut::<ViewerKeys>().bind_if_free('q', ViewerAction::CloseDemo);
        }
        if self.lacks_bookmarks {
            app.world_mut().resource_mut::<ViewerKeys>().unbind(ViewerAction::Bookmarks);
        }
        if self.lacks_demo_list || (self.in_game && self.demo_folder.is_none()) {
            app.world_mut().resource_mut::<ViewerKeys>().unbind(ViewerAction::ListDemos);
        }
        if self.lacks_saving || cfg!(target_family = "wasm") {
            app.world_mut().resource_mut::<ViewerKeys>().unbind(ViewerAction::ToggleSave);
        } else {
            app.insert_resource(presence::OffersSaving);
        }

        let scope = own::OwnScope::begin(app.world_mut());
        app.add_plugins((schedule::plugin, own::plugin, session::plugin, presence::plugin, warnings::plugin))
            .add_plugins((open::plugin, action::plugin, integrity::plugin, survey::plugin, log::plugin))
            .add_plugins(camera::plugin)
            .add_plugins((fit::plugin, ui::plugin, capture::plugin));
        app.add_plugins(client::plugin);
        #[cfg(not(target_family = "wasm"))]
        if !self.lacks_bookmarks {
            app.add_plugins((bookmarks::plugin, ui::bookmarks_plugin));
        }
        #[cfg(not(target_family = "wasm"))]
        if !self.lacks_demo_list {
            app.insert_resource(folder::DemoList::new(self.demo_folder.clone()))
                .add_plugins((folder::plugin, ui::demo_list_plugin));
        }
        #[cfg(not(target_family = "wasm"))]
        app.add_plugins((keep::plugin, ui::saving_plugin));
        #[cfg(target_family = "wasm")]
        app.add_plugins((later::plugin, page::plugin));
        scope.end(app.world_mut());
    }
}
