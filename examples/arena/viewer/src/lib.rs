//! Draws the arena's demos under tickreel's replay controls. It needs the `window` feature.
//!
//! No effect is started by an event. The picture follows from the match at one tick and from where the spectator looks,
//! so a seek shows exactly what playing there and pausing would, and has no effects to mute.

#![cfg(feature = "window")]

mod canvas;
mod field;
mod hud;
mod input;
mod labels;
mod layout;
mod scene;
mod style;
mod traces;
mod view;

use arena::{BUILD, ReplayPlugin};
use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerOption, ViewerPlugin};
pub use hud::ScoreboardRow;
pub use view::View;

/// The whole viewer: playback, the controls, the map and the HUD. Add it after `DefaultPlugins`.
pub struct ArenaViewerPlugin {
    args: ViewerArgs,
}

impl ArenaViewerPlugin {
    /// A viewer that starts as `args` say. Parse them with [`options`](Self::options).
    pub fn new(args: ViewerArgs) -> Self {
        Self { args }
    }

    /// The flags that it adds to those of the controls.
    pub fn options() -> [ViewerOption; 1] {
        [ViewerOption::new("follow", "NAME_OR_ACCOUNT", "Keep this player in view")]
    }
}

impl Plugin for ArenaViewerPlugin {
    fn build(&self, app: &mut App) {
        let view = View::new(self.args.option("follow"));
        let first_view = view.clone();
        let look = (scene::capture, layout::measure, input::steer, view::aim).chain();
        let draw = ((field::draw, labels::show).chain(), hud::systems());
        app.add_plugins((PlaybackPlugin::default().require_build(BUILD), ReplayPlugin))
            .add_plugins(ViewerPlugin::new(self.args.clone()))
            .insert_resource(ClearColor(style::BACKGROUND))
            .insert_resource(view)
            .init_resource::<scene::Scene>()
            .init_resource::<layout::Layout>()
            .init_resource::<labels::Labels>()
            .init_resource::<hud::Scrolled>()
            .add_observer(scene::index_marks)
            .add_observer(scene::capture_arrival)
            .add_observer(move |_: On<DemoOpened>, mut view: ResMut<View>| *view = first_view.clone())
            .add_systems(Startup, (field::spawn, input::describe))
            .add_systems(Update, (look, draw).chain().after(PlaybackSystems))
            .add_systems(Last, labels::snap_glyphs);
    }
}
