//! The arena in a window: its demos under tickreel's replay controls, and a client to play it. It needs the `window` feature.
//!
//! No effect is started by an event. The picture follows from the match at one tick and from where the spectator looks,
//! so a seek shows exactly what playing there and pausing would, and has no effects to mute.

#![cfg(feature = "window")]

mod cameras;
mod canvas;
mod field;
mod hud;
mod input;
mod labels;
mod layout;
#[cfg(not(target_family = "wasm"))]
mod play;
mod scene;
mod style;
mod traces;
mod view;

use arena::{BUILD, ReplayPlugin};
use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerOption, ViewerPlugin, ViewerSystems};
pub use hud::ScoreboardRow;
#[cfg(not(target_family = "wasm"))]
pub use play::{ArenaClientPlugin, BugReportPlugin};
pub use view::View;

/// The whole viewer: playback, the controls, the map and the HUD. Add it after `DefaultPlugins`.
pub struct ArenaViewerPlugin {
    args: ViewerArgs,
    /// Adds the plugin that rebuilds the match from the demo.
    add_replay: fn(&mut App),
}

impl ArenaViewerPlugin {
    /// A viewer that starts as `args` say. Parse them with [`options`](Self::options).
    pub fn new(args: ViewerArgs) -> Self {
        Self { args, add_replay: |app| _ = app.add_plugins(ReplayPlugin) }
    }

    /// Plays the stream that a dedicated server has recorded, through the client's code, in place of the arena's channels.
    #[cfg(not(target_family = "wasm"))]
    #[must_use]
    pub fn with_stream(self) -> Self {
        Self { add_replay: |app| _ = app.add_plugins(arena_net::StreamReplayPlugin), ..self }
    }

    /// The flags that this viewer adds to those of the controls.
    pub fn options() -> [ViewerOption; 1] {
        [ViewerOption::new("follow", "NAME_OR_ACCOUNT", "Keep this player in view")]
    }
}

impl Plugin for ArenaViewerPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(PlaybackPlugin::default().require_build(BUILD));
        (self.add_replay)(app);
        app.add_plugins((ViewerPlugin::new(self.args.clone()), drawing, cameras::plugin))
            .insert_resource(View::new(None))
            .add_observer(scene::index_marks)
            .add_observer(scene::index_new_marks)
            .add_systems(Startup, input::describe)
            .add_systems(Update, (scene::capture, input::choose).chain().in_set(Look));
    }
}

/// Decides what the scene is and where the view goes, between playback and drawing.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Look;

/// The map and the HUD, for the viewer and the client alike.
fn drawing(app: &mut App) {
    let draw = ((field::draw, labels::show).chain(), hud::systems());
    app.insert_resource(ClearColor(style::BACKGROUND))
        .init_resource::<scene::Scene>()
        .init_resource::<layout::Layout>()
        .init_resource::<labels::Labels>()
        .init_resource::<hud::Scrolled>()
        .add_observer(scene::capture_arrival)
        .add_systems(Startup, field::spawn)
        .configure_sets(Update, Look.after(PlaybackSystems))
        .add_systems(Update, (layout::measure, view::aim.after(ViewerSystems::Camera), draw).chain().after(Look))
        .add_systems(Last, labels::snap_glyphs);
}
